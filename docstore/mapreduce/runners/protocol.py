"""What a runner does: map the parts of a job's input somewhere, and turn the groups into rows."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable
from contextlib import AbstractContextManager, closing

from docstore.errors import Code, LoadWarning, MapReduceError, failure, warn
from docstore.formats import describe_skipped
from docstore.mapreduce.finish import Finisher
from docstore.mapreduce.groups import Groups, Page
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.languages.protocol import Combiner
from docstore.mapreduce.monitor import Monitor
from docstore.mapreduce.planner import Strategy
from docstore.mapreduce.reports import report_rows
from docstore.mapreduce.rows.shuffle import Shuffle
from docstore.mapreduce.rows.spool import Spool
from docstore.mapreduce.sources import Input
from docstore.mapreduce.spec import Spec
from docstore.values.records import Record


class Runner(ABC):
    """Runs a job's map somewhere. A subclass needs only `groups`, and overrides `rows` to reduce there too.

    Reduce is proven a fold only for some values, such as numbers. At the first other value `combiner` is
    turned off, and nothing that comes later in the input may be combined."""

    def __init__(
        self,
        spec: Spec,
        program: Program,
        strategy: Strategy,
        input: Input,
        monitor: Monitor,
        combiner: Combiner | None = None,
    ) -> None:
        """Pass an earlier run's `combiner` if this run's values are to join that one's."""
        self.spec, self.program, self.strategy, self.input, self.monitor = (
            spec,
            program,
            strategy,
            input,
            monitor,
        )
        # Reducing two or three values saves less than it costs, unless batches are tiny.
        fewest_values = 2 if (spec.batch_size or 1_000) < 1_000 else 4
        self.combiner = combiner or Combiner(strategy.combining.is_on, spec.combine is None, fewest_values)

    def started(self) -> AbstractContextManager[None]:
        """Inside, the monitor and the progress bar follow this runner."""
        return self.monitor.following(self.input.parts.count, self.spec.progress)

    @abstractmethod
    def groups(self) -> Generator[tuple[int, Groups], None, None]:
        """What map emits, in input order, with the number of its part. A part may give several, or none.

        It counts in the monitor, and the groups have been through the combiner."""

    def rows(self, spool: Spool) -> Iterable[Page]:
        """Map everything now. The pages of rows that it returns are in key order, and may be made lazily."""
        shuffle = Shuffle(self.program, self.monitor.tally, self.combiner, spool)
        with closing(self.groups()) as mapped:
            for _, groups in mapped:
                shuffle.add(groups)
        self.check_mapped()
        return Finisher(self.spec, self.program).finish(shuffle.pages(), self.monitor.tally)

    def check_mapped(self) -> None:
        """Report what shows only when map has seen all the input."""
        tally = self.monitor.tally
        if tally.returned_pair and not tally.emit:
            message = (
                f"map returned {tally.returned_pair} and never emitted. What map returns is ignored: "
                "call emit(key, value), or yield key, value"
            )
            raise failure(Code.BadValue, message, MapReduceError)
        if skipped := [*self.input.skipped, *tally.skipped]:
            warn(describe_skipped(skipped), LoadWarning)

    def report(self, ran: str) -> Record:
        """The result's `plan`: what has happened so far, and why. `ran` is the verb to use."""
        return report_rows(self.strategy, self.combiner.is_on, ran)

"""Running a job on columns in this process. Polars uses the other cores by itself."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import count, repeat

from docstore.columns.run import KeyedValues
from docstore.mapreduce.columnar.parts import ColumnPart, sorted_part
from docstore.mapreduce.finish import Finisher
from docstore.mapreduce.groups import Groups, Page
from docstore.mapreduce.planner import column_paths, strategy_for_rows
from docstore.mapreduce.reports import RAN, report_columns
from docstore.mapreduce.rows.shuffle import Shuffle
from docstore.mapreduce.rows.spool import Spool
from docstore.mapreduce.runners import runner_class
from docstore.mapreduce.runners.column_mapper import ColumnMapper
from docstore.mapreduce.runners.protocol import Runner
from docstore.mapreduce.sources import CutInput, Parts
from docstore.values.records import Record

_COMBINED_SHARE = 0.5  # Of the shuffle's memory limit. A row group's own keys take the rest.
_UNCOMBINED_SHARE = 0.1  # Values that nothing combines gain little from waiting in memory.


class OnColumns(Runner):
    _row_workers = 1  # The most that the row engine has used for declined documents.
    _whole: KeyedValues | None = None  # The job's keys and values, if they needed no shuffle.

    @contextmanager
    def started(self) -> Iterator[None]:
        assert self.strategy.map_plan
        paths = column_paths(self.spec, self.strategy.map_plan)
        with (
            self.input.columns(paths, self.monitor) as self._columns,
            self.monitor.following(self._columns.batches, self.spec.progress),
        ):
            yield

    def groups(self) -> Generator[tuple[int, Groups], None, None]:
        """For an incremental report, which needs each slice's groups. A whole input goes through `rows`."""
        for number, mapped in self._mapped():
            assert not isinstance(mapped, KeyedValues)
            yield number, mapped

    def rows(self, spool: Spool) -> Iterable[Page]:
        tally, finisher = self.monitor.tally, Finisher(self.spec, self.program)
        share = _COMBINED_SHARE if self.combiner.is_on else _UNCOMBINED_SHARE
        shuffle = Shuffle(self.program, tally, self.combiner, spool, share)
        with closing(self._mapped()) as results:
            for _, mapped in results:
                if isinstance(mapped, KeyedValues):
                    self._whole = mapped
                else:
                    shuffle.add(mapped)
        self.check_mapped()
        if self._whole is None:
            return finisher.finish(shuffle.pages(), tally)
        return finisher.finish_decoded(self._whole, tally)

    def report(self, ran: str) -> Record:
        origin, workers = self._columns.describe()
        origin = origin if ran == RAN else "columns"  # Whether they are stored shows only as they are read.
        is_combined = self.combiner.is_on if self._whole is None else self._whole.as_column is None
        workers = max(workers, self._row_workers)
        return report_columns(self.strategy, origin, workers, is_combined, self.monitor.tally, ran)

    def _mapped(self) -> Generator[tuple[int, Groups | KeyedValues], None, None]:
        """What each part emits, with its number: groups, or `KeyedValues` if the part is the whole input."""
        spec, strategy, tally, numbers = self.spec, self.strategy, self.monitor.tally, count()
        assert strategy.map_plan
        mapper = ColumnMapper(
            spec,
            self.program,
            strategy.map_plan,
            strategy.fold,
            tally,
            self.combiner,
            self._on_rows,
            may_restart=True,
        )
        parts: Iterable[ColumnPart] = self._columns.parts
        if spec.query.sort:  # A limit counts the documents of a sample, which is drawn later.
            chosen = strategy.map_plan if spec.sample_rate is None else replace(strategy.map_plan, limit=0)
            parts = [sorted_part(parts, chosen, spec.query.sort)]
        for part in parts:
            yield from zip(repeat(next(numbers)), mapper.map(part))
            del part  # Free its columns before the next part is read.
        tally.skipped += self._columns.skipped

    def _on_rows(self, parts: Parts, why: str) -> Iterator[Groups]:
        """Map some documents with the row engine, on workers if they are many."""
        spec, program = self.spec, self.program
        strategy = strategy_for_rows(spec, program, parts, why).with_combining(self.strategy.combining)
        runner: Runner = runner_class(strategy.placement.runner)(
            spec, program, strategy, CutInput(parts), self.monitor.within_part(), self.combiner
        )
        self._row_workers = max(self._row_workers, strategy.placement.workers)
        with closing(runner.groups()) as mapped:
            yield from (groups for _, groups in mapped)

"""One job, from its spec to its outcome."""

import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace

from docstore.crud.write import Writer
from docstore.errors import Code, LoadWarning, MapReduceError, ReduceWarning, failure, warn
from docstore.formats import describe_skipped
from docstore.mapreduce.guard import NotCombinable, NotRepeatable
from docstore.mapreduce.local import run_locally
from docstore.mapreduce.monitor import Monitor
from docstore.mapreduce.outcome import Fields, Outcome
from docstore.mapreduce.output import Destination, as_documents, write_rows
from docstore.mapreduce.phases import Row
from docstore.mapreduce.sources import Input, Source
from docstore.mapreduce.spec import Spec
from docstore.mapreduce.spool import Spool
from docstore.mapreduce.strategy import choose_strategy, in_this_process
from docstore.mapreduce.task import NeedsThisProcess, SharedState, Strategy, Task
from docstore.runtime import deadline
from docstore.runtime.progress import progress_bar
from docstore.values.codec import Document


def map_reduce(
    spec: Spec, source: Source, destination: Destination, monitor: Monitor | None = None
) -> Outcome:
    run = _Run(spec, destination, monitor or Monitor())
    with deadline.time_limit(spec.max_time_ms), deadline.interrupting():
        try:
            declined = run.columns_decline(source)
            if isinstance(declined, Outcome):
                return declined
            with source.open(spec) as input:
                return run.rows(input, declined)
        except (NotCombinable, NotRepeatable) as error:
            raise _refusal(error) from error.__cause__


class _Run:
    def __init__(self, spec: Spec, destination: Destination, monitor: Monitor) -> None:
        self._spec = spec
        self._destination = destination
        self._monitor = monitor
        self._started = time.perf_counter()

    def rows(self, input: Input, why_rows: str) -> Outcome:
        """Each restart removes its own cause, so there are few."""
        spec = self._spec
        strategy = choose_strategy(spec, input)
        warning = None
        while True:
            try:
                return self._attempt(input, strategy, why_rows, warning)
            except NeedsThisProcess as obstacle:
                strategy = in_this_process(spec, strategy, str(obstacle))
            except SharedState as change:
                reason = f"in one context, since {change}"
                combine = spec.combine is True
                strategy = replace(
                    strategy, workers=1, is_remote=False, one_context=True, combine=combine, reason=reason
                )
            except NotCombinable as difference:
                if spec.reduces_onto_stored:
                    raise
                strategy = replace(strategy, combine=False)
                warning = (
                    f"reduce cannot take its own output: {difference}. The job ran again with combine=False, "
                    "so its rows are right. Pass combine=False, or return the shape that map emits"
                )

    def _attempt(self, input: Input, strategy: Strategy, why_rows: str, warning: str | None) -> Outcome:
        spec, monitor = self._spec, self._monitor
        plan = Fields(engine="rows", workers=strategy.workers, reason=f"{why_rows} Ran {strategy.reason}.")
        task = Task(spec, strategy)
        with (
            closing(task.program),
            Spool() as spool,
            progress_bar(spec.progress, "mapReduce", input.count, " batches") as advance,
            task.restartable(),
        ):
            monitor.begin(input.count, advance)
            if spec.executor is not None and strategy.is_remote:
                from docstore.mapreduce.cluster import run_on_cluster

                slices = run_on_cluster(task, input, monitor, spool)
            else:
                slices = run_locally(task, input, monitor, spool)
            if spec.out.mode == "inline" and not self._destination.sink:
                slices = iter(list(slices))
            else:
                slices = spool.write(slices)  # So that no function runs, or fails, with the store locked.
            if skipped := [*input.skipped, *monitor.tally.skipped]:
                monitor.tally.counters["skipped records"] = len(skipped)
                warn(describe_skipped(skipped), LoadWarning)
            if warning:
                warn(warning, ReduceWarning)
            return self._publish(task, slices, plan)

    def _publish(self, task: Task, slices: Iterable[list[Row]], plan: Fields) -> Outcome:
        spec, destination = self._spec, self._destination
        if spec.out.mode == "inline":
            return self._deliver(as_documents(slices), plan)
        with destination.store.write() as transaction:
            writer = Writer(transaction, spec.out.namespace(destination.db), spec.validate)
            return self._complete(None, write_rows(writer, task, slices, self._monitor.tally), plan)

    def _deliver(self, documents: Iterable[Document], plan: Fields) -> Outcome:
        if self._destination.sink:
            return self._complete(None, self._destination.sink(documents), plan)
        rows = documents if isinstance(documents, list) else list(documents)
        return self._complete(rows, len(rows), plan)

    def _complete(self, rows: list[Document] | None, output: int, plan: Fields) -> Outcome:
        tally = self._monitor.tally
        counts = Fields(input=tally.input, emit=tally.emit, reduce=tally.reduce, output=output)
        milliseconds = round(1000 * (time.perf_counter() - self._started))
        outcome = Outcome(self._spec.out, rows, counts, dict(tally.counters), plan, milliseconds)
        self._monitor.completed(outcome)
        return outcome

    def columns_decline(self, source: Source) -> Outcome | str:
        return "Rows."


def _refusal(error: Exception) -> Exception:
    culprit = (
        "reduce cannot take its own output"
        if isinstance(error, NotCombinable)
        else ("reduce cannot carry on from a finalized value")
    )
    message = (
        f"out={{'reduce': ...}} would give wrong rows, since {culprit}: {error}. Nothing was written. "
        "Keep the running figures in the value, such as {'sum': ..., 'count': ...}, and let finalize add to them"
    )
    return failure(Code.BadValue, message, MapReduceError)

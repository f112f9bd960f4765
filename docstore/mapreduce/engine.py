"""One job, from its spec to its outcome."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from docstore.errors import Code, MapReduceError, failure
from docstore.mapreduce.driver import run_in_full
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.monitor import Monitor
from docstore.mapreduce.outcome import Outcome
from docstore.mapreduce.output import Destination, Publisher
from docstore.mapreduce.sources import CollectionSource, Source
from docstore.mapreduce.spec import Spec
from docstore.runtime import deadline
from docstore.runtime.garbage import patient_collector
from docstore.storage import Transaction
from docstore.values.records import Record


def map_reduce(
    spec: Spec, source: Source, destination: Destination, monitor: Monitor | None = None
) -> Outcome:
    """Run a job to its end: check it, run it in full or incrementally, and publish its rows."""
    check_input(spec, source, destination)
    if isinstance(source, CollectionSource):
        spec = source.prepared(spec)
    try:
        with (
            deadline.time_limit(spec.max_time_ms),
            deadline.interrupting() as stop_interrupting,
            patient_collector(),
            closing(Program(spec)) as program,
        ):
            # Interrupted during its commit, a job would report a failure and yet have changed its target.
            publisher = Publisher(spec, destination, monitor or Monitor(), before_commit=stop_interrupting)
            publisher.check_target = partial(_protect_totals, spec, source, destination)
            if spec.incremental:
                from docstore.mapreduce.incremental import run_incrementally

                assert isinstance(source, CollectionSource)
                return run_incrementally(spec, program, source, publisher)
            return run_in_full(spec, program, source, publisher)
    except MapReduceError as error:
        # The message holds the user's own frames, and the engine's would only bury them.
        raise error.with_traceback(None) from error.__cause__


def explain(spec: Spec, source: Source, destination: Destination) -> Record:
    """How the job would run. It starts the job, and stops it just before any function is called."""
    try:
        map_reduce(replace(spec, progress=False), source, destination, _Explaining())
    except _Explained as explained:
        return explained.report
    raise AssertionError("every job is planned")


class _Explained(Exception):
    def __init__(self, report: Record) -> None:
        self.report = report


class _Explaining(Monitor):
    def planned(self, describe: Callable[[], Record]) -> None:
        raise _Explained(describe())


def check_input(spec: Spec, source: Source, destination: Destination) -> None:
    """Refuse an input or a target that the job cannot have."""
    spec.out.check(destination.db)
    if spec.out.mode != "inline":
        with destination.store.read() as transaction:
            _protect_totals(spec, source, destination, transaction)
    if not spec.incremental:
        return
    if not isinstance(source, CollectionSource):
        message = (
            "incremental=True needs a collection, since files and inline rows keep no record of what is new. "
            "Put them in one first, with load or out"
        )
        raise failure(Code.InvalidOptions, message)
    if source.namespace == spec.out.namespace(destination.db):
        raise failure(Code.InvalidOptions, "with incremental=True, a job cannot write to its own input")


def _protect_totals(spec: Spec, source: Source, destination: Destination, transaction: Transaction) -> None:
    """Checked as a job starts, and again as it writes: meanwhile, its target may have come to hold totals."""
    ruinous_mode = "replace" if spec.incremental else "reduce"
    if isinstance(source, CollectionSource) and spec.out.mode == ruinous_mode:
        from docstore.mapreduce.incremental.totals.refusals import protect_totals

        protect_totals(spec, source.namespace, spec.out.namespace(destination.db), transaction)

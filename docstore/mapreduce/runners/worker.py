"""A job inside a worker process, on this machine or on a cluster."""

import threading
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from docstore.columns.threshold import require_polars
from docstore.errors import Code, MapReduceError, failure
from docstore.mapreduce.files import FilePart
from docstore.mapreduce.groups import Groups, Tally
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.languages.protocol import Combiner
from docstore.mapreduce.languages.python.pickling import unpickle_code
from docstore.mapreduce.planner import Placement, check_rows_allowed, lower_job
from docstore.mapreduce.rows.mapper import Mapper
from docstore.mapreduce.rows.shuffle import Buffer
from docstore.mapreduce.sources import Part, Parts
from docstore.plans.plan import Declined, Plan

BUFFER_BYTES = 16 * 2**20


@dataclass(frozen=True)
class PickledJob:
    data: bytes
    engine: str
    placement: Placement
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


class MapTask(NamedTuple):
    parts: Sequence[tuple[int, Part]]  # Consecutive parts, with their numbers.
    combiner: Combiner


class MapResult(NamedTuple):
    tally: Tally
    combiner: bytes  # The task's combiner as it ended, pickled.
    output: Any  # The groups, in whatever form the runner moves them.


class Worker:
    def __init__(self, job: PickledJob) -> None:
        try:
            (self.spec, selection), self.value_codec = unpickle_code(job.data)
        except Exception as error:
            raise cannot_leave(job.placement, f"a worker cannot load its functions ({error!r})") from None
        self.job = job
        self.program = Program(self.spec)
        self._mapper = Mapper(self.spec, self.program, selection)
        self._map_plan: Plan | None = None
        self._why_rows = ""
        if job.engine == "columns":  # A plan holds the job's own functions, so it is made again here.
            try:
                require_polars()
                self._map_plan = lower_job(self.spec, self.program)
            except Declined as why:
                check_rows_allowed(self.spec, str(why))
                self._why_rows = str(why)
        self._first_state = self._state()
        self._last_number = 0

    def map(self, task: MapTask, tally: Tally) -> Iterator[Groups]:
        """The task's groups, merged as far as a small buffer allows."""
        if task.parts[0][0] < self._last_number:
            # Among equal keys the first in the input gives `_id` its type, so later parts must not.
            self.program.mapper.forget_keys()
        self._last_number = task.parts[-1][0]
        buffer = Buffer(self.program, tally, task.combiner)
        for number, part in task.parts:
            for groups in self._map_part(part, number, tally, task.combiner):
                buffer.add(groups)
                if buffer.outgrows(BUFFER_BYTES):
                    yield buffer.take()
        self.check_state()
        yield buffer.take()

    def _map_part(self, part: Part, number: int, tally: Tally, combiner: Combiner) -> Iterator[Groups]:
        if self._map_plan is None:
            tally.declined = self._why_rows
            yield from self._mapper.map(part, number, tally, combiner)
            return
        from docstore.mapreduce.columnar.on_files import file_parts
        from docstore.mapreduce.runners.column_mapper import ColumnMapper

        def on_rows(declined: Parts, why: str) -> Iterator[Groups]:
            mapper = Mapper(self.spec, self.program, declined.selection)
            for batch in declined.read():
                yield from mapper.map(batch, number, tally, combiner)

        assert isinstance(part, FilePart)
        plan, program = self._map_plan, self.program
        mapper = ColumnMapper(self.spec, program, plan, program.fold, tally, combiner, on_rows)
        for columns in file_parts([part.split], plan.paths(), tally.skipped):
            for groups in mapper.map(replace(columns, is_whole_input=False)):
                assert isinstance(groups, dict)
                yield groups

    def check_state(self) -> None:
        """Fail rather than lose a change that a function made to this process's copy of a variable."""
        if self._state() != self._first_state:
            raise cannot_leave(self.job.placement, "a function changes a global, closure or scope value")

    def _state(self) -> list[object]:
        return [] if self.job.placement.is_pure else [it.state() for it in self.program.languages]

    def dumps(self, value: object) -> bytes:
        try:
            return self.value_codec.dumps(value)
        except Exception as error:
            message = f"a value cannot be pickled, to leave its worker: {error}. Use workers=1"
            raise failure(Code.BadValue, message, MapReduceError) from None


def cannot_leave(placement: Placement, obstacle: str) -> Exception:
    asked = "an executor" if placement.runner == "dask" else f"workers={placement.workers}"
    message = (
        f"this job cannot use {asked}: {obstacle}, so it must run in this process. "
        "Use workers=1, or gather results with emit or increment_counter"
    )
    return failure(Code.InvalidOptions, message, MapReduceError)


_thread = threading.local()


def worker_for(job: PickledJob) -> Worker:
    """A worker unpickles a job once, and keeps it until the next job comes."""
    worker: Worker | None = getattr(_thread, "worker", None)
    if worker is None or worker.job.id != job.id:
        if worker:
            worker.program.close()
        _thread.worker = None
        worker = _thread.worker = Worker(job)
    return worker

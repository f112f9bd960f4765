"""Running a job on this machine's cores. Workers map and combine, and this process does the rest."""

import shutil
import tempfile
import uuid
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from docstore.errors import Code, MapReduceError, failure
from docstore.mapreduce.failures import cut_short
from docstore.mapreduce.groups import Groups, Tally
from docstore.mapreduce.planner import Placement
from docstore.mapreduce.rows.spool import no_room
from docstore.mapreduce.runners.in_process import InProcess
from docstore.mapreduce.runners.remote import RemoteRunner
from docstore.mapreduce.runners.worker import MapResult, MapTask, PickledJob, worker_for
from docstore.runtime import deadline
from docstore.runtime.garbage import patient_collector
from docstore.runtime.pool import WorkerLost, lease_pool


class Cores(RemoteRunner, InProcess):
    def groups(self) -> Generator[tuple[int, Groups], None, None]:
        next_part = 0
        try:
            with closing(self._on_workers()) as mapped:
                for number, groups in mapped:
                    next_part = number + 1
                    yield number, groups
            return
        except WorkerLost as error:
            raise failure(Code.InternalError, f"map failed: {error}", MapReduceError) from None
        except MapReduceError as error:
            if self.spec.workers:
                raise error from None  # The pool gave it the worker's whole stack as a cause.
            deadline.check()
            reason = f"in process from batch {next_part} on, since a worker failed ({cut_short(str(error))})"
        # The user did not ask for workers, so a failure that only they have, such as a value that cannot be
        # pickled, must not fail the job. The functions are pure, so it is safe to go on in this process.
        self.strategy = replace(self.strategy, placement=Placement("process", reason))
        yield from self.groups_from(next_part)

    def _on_workers(self) -> Generator[tuple[int, Groups], None, None]:
        job, _ = self.pickled
        folder = Path(tempfile.gettempdir(), f"docstore-{uuid.uuid4().hex}")  # A worker makes it if needed.
        with ExitStack() as stack:
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            pool = stack.enter_context(lease_pool(self.strategy.placement.workers))

            def run(tasks: Iterable[MapTask]) -> Iterator[MapResult]:
                return stack.enter_context(closing(pool.map(partial(_map, job, folder), tasks)))

            for number, pickles in self.results(run, self.single_parts()):
                for pickle in pickles:
                    yield number, self.received(_take_file(pickle) if isinstance(pickle, Path) else pickle)


@patient_collector()
def _map(job: PickledJob, folder: Path, task: MapTask) -> MapResult:
    """Run a task in a worker, and give its groups as pickles.

    Only the last pickle travels as bytes. The others wait in files, so that no process holds them all."""
    worker, tally = worker_for(job), Tally()
    pickles: list[bytes | Path] = []
    for pickle in map(worker.dumps, worker.map(task, tally)):
        if pickles and isinstance(pickles[-1], bytes):
            pickles[-1] = _make_file(folder, pickles[-1])
        pickles.append(pickle)
    return MapResult(tally, worker.dumps(task.combiner), pickles)


def _make_file(folder: Path, data: bytes) -> Path:
    path = folder / uuid.uuid4().hex
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise no_room(error) from None
    return path


def _take_file(path: Path) -> bytes:
    data = path.read_bytes()
    path.unlink()
    return data

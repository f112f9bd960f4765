"""Worker processes. A piece of work leases a whole pool, so killing its workers harms no other."""

import os
import random
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from pymongo.errors import OperationFailure

from docstore.errors import Code, failure
from docstore.runtime import deadline
from docstore.runtime.region import Region

Item = TypeVar("Item")
Result = TypeVar("Result")

IDLE_SECONDS = 30
POLL_SECONDS = 0.02
REPLACEMENTS = 2

# If each worker had its own seed, they would disagree on `hash(text)`.
_HASH_SEED = {
    "PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED") or str(random.SystemRandom().getrandbits(32))
}

_idle: list["Pool"] = []
_idle_lock = threading.Lock()


def core_count() -> int:
    from loky import cpu_count

    return int(cpu_count())


def worker_count(asked: int | None, is_large: bool, tasks: int | None = None) -> int:
    """How many processes share some work: as many as asked, or else one for each core if it is large.

    1 means this process alone. `tasks` is the number of pieces that the work has, if that is known."""
    if asked:
        return asked
    # A daemon process cannot start others.
    is_daemon = "multiprocessing" in sys.modules and sys.modules["multiprocessing"].current_process().daemon
    return 1 if is_daemon or not is_large else min(core_count(), tasks or sys.maxsize)


class _Surroundings(NamedTuple):
    """What a task may depend on, and the parent may have changed since its workers started."""

    folder: str
    import_path: list[str]
    environment: dict[str, str]
    region: Region

    @classmethod
    def current(cls) -> "_Surroundings":
        return cls(os.getcwd(), list(sys.path), dict(os.environ), Region.current())


def _run_in(surroundings: _Surroundings, task: Callable[[Item], Result], item: Item) -> Result:
    os.chdir(surroundings.folder)
    sys.path[:] = surroundings.import_path
    if os.environ != surroundings.environment:
        os.environ.clear()
        os.environ.update(surroundings.environment)
    try:
        return surroundings.region.run(task, item)
    finally:
        sys.stdout.flush()  # An idle worker may be killed before it would flush.


class Pool:
    def __init__(self, size: int) -> None:
        self.size = size
        self._executor: Any = None

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
        """The results in order, with only a few items in flight. A lost worker's items run again."""
        task = partial(_run_in, _Surroundings.current(), task)
        pending: deque[tuple[Item, Future[Result]]] = deque()
        try:
            for item in items:
                pending.append((item, self._submit(task, item)))
                if len(pending) > self.size:
                    yield self._next_result(task, pending)
            while pending:
                yield self._next_result(task, pending)
        finally:
            if not all(future.done() for _, future in pending):
                self.kill()

    def _submit(self, task: Callable[[Item], Result], item: Item) -> Future[Result]:
        future: Future[Result] = Future()
        try:
            self._executor = self._executor or _new_executor(self.size)
            future = self._executor.submit(task, item)
        except BrokenExecutor as error:
            future.set_exception(error)
        except RuntimeError:
            # Python is exiting, and executors take no more work. A background job still has to finish.
            future.set_result(task(item))
        return future

    def _next_result(
        self, task: Callable[[Item], Result], pending: deque[tuple[Item, Future[Result]]]
    ) -> Result:
        losses = 0
        while isinstance(error := _await_future(pending[0][1]).exception(), BrokenExecutor):
            self.kill()
            losses += 1
            if losses > REPLACEMENTS:
                message = (
                    f"a worker process died {losses} times on the same batch: {str(error).splitlines()[-1]}"
                )
                raise failure(Code.InternalError, message, WorkerLost) from error
            for position, (item, future) in enumerate(list(pending)):
                if not future.done() or future.exception():
                    pending[position] = item, self._submit(task, item)
        return pending.popleft()[1].result()

    def kill(self) -> None:
        if self._executor is not None:
            executor, self._executor = self._executor, None
            executor.shutdown(kill_workers=True)


def _new_executor(size: int) -> Any:
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        size, timeout=IDLE_SECONDS, initializer=_start_worker, initargs=(os.getpid(),), env=_HASH_SEED
    )


class WorkerLost(OperationFailure):
    """A task's worker died, and so did its replacements."""


def _await_future(future: Future[Result]) -> Future[Result]:
    deadline.check()
    while not wait([future], POLL_SECONDS).done:
        deadline.check()
    return future


@contextmanager
def lease_pool(size: int) -> Iterator[Pool]:
    """Give a pool for the caller alone. The last one used is kept, so that its workers serve again."""
    with _idle_lock:
        pool = _idle.pop() if _idle else None
    if pool is None or pool.size != size:
        if pool:
            pool.kill()
        pool = Pool(size)
    try:
        yield pool
    finally:
        if not threading.main_thread().is_alive():
            pool.kill()  # Python is exiting, and would wait for idle workers to time out.
        with _idle_lock:
            spare, _idle[:] = _idle[:], [pool]
        for other in spare:
            other.kill()


def _start_worker(parent: int) -> None:
    # Ctrl-C reaches the whole process group, and the parent decides what follows.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, args=(parent,), daemon=True).start()


def exit_with_parent(parent: int) -> None:
    """End this process when its parent has gone, since a parent that is killed cannot stop its workers."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)

"""A job on its own thread, which keeps its record up to date and obeys what others write there."""

import atexit
import os
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from weakref import WeakValueDictionary

from pymongo.errors import PyMongoError

from docstore.errors import Code, MapReduceError, failure
from docstore.jobs import records
from docstore.jobs.turns import Turns
from docstore.mapreduce.engine import map_reduce
from docstore.mapreduce.failures import error_record
from docstore.mapreduce.languages.python.scope import Frozen
from docstore.mapreduce.monitor import Monitor
from docstore.mapreduce.outcome import Outcome
from docstore.mapreduce.output import Destination
from docstore.mapreduce.sources import CollectionSource, Source
from docstore.mapreduce.spec import Spec
from docstore.plans.python.purity import why_impure
from docstore.runtime import deadline
from docstore.runtime.threads import is_exiting
from docstore.values.codec import Document

_SYNC_SECONDS = 0.1
_STOP_SECONDS = 2
_MOST_ERRORS = 100

running: dict[str, "BackgroundJob"] = {}
"""This process's jobs that have not ended, by id."""

_turns: WeakValueDictionary[object, Turns] = WeakValueDictionary()
_lock = threading.Lock()


def cancellation(id: str) -> Exception:
    return failure(Code.Interrupted, f"job {id} was cancelled", MapReduceError)


class BackgroundJob(Monitor):
    def __init__(self, id: str, spec: Spec, source: Source, destination: Destination, priority: int) -> None:
        super().__init__()
        self.id = id
        self.priority = priority
        self.outcome: Outcome | None = None
        self.error: BaseException | None = None
        self.ended = threading.Event()
        self._store = destination.store
        self._is_cancelled = False
        self._next_read = self._next_write = 0.0
        self._reading_orders = threading.RLock()  # Without it, an older reading could replace a newer one.
        self._is_enlisted = threading.Event()
        # A job started inside another cannot wait for that one's turn to end.
        self._is_nested = threading.current_thread().name.removeprefix("job ") in running
        try:
            self._start(spec, source, destination)
        except BaseException:
            self._is_cancelled = True
            self._record_end("cancelled")
            raise

    def _start(self, spec: Spec, source: Source, destination: Destination) -> None:
        # The job gets its own copy of its globals and scope, which the caller may go on to change.
        functions = {phase: it for phase, it in spec.functions.items() if callable(it)}
        self._may_restart = spec.executor is not None and not why_impure(functions, spec.scope)
        self._frozen = Frozen(functions, spec.scope)
        scope = {name: self._frozen.copy(value) for name, value in spec.scope.items()}
        spec = replace(spec, scope=scope, **self._frozen.functions())
        if not running:
            _wait_at_exit()
        # The thread is a daemon, so that Ctrl-C can still end a script that is waiting for it.
        threading.Thread(
            target=self._run, args=(spec, source, destination), name=f"job {self.id}", daemon=True
        ).start()
        self._is_enlisted.wait()

    def _enlist(self) -> None:
        """Join the queue for turns. The job's own thread does it, since Ctrl-C cannot interrupt that one."""
        store = self._store
        with _lock:
            self._turns = Turns() if self._is_nested else _turns.setdefault(store.path or store, Turns())
        running[self.id] = self
        self._turns.join(self)
        store.before_close.append(self.finish)
        self._is_enlisted.set()

    def _run(self, spec: Spec, source: Source, destination: Destination) -> None:
        self._enlist()
        try:
            with deadline.watching(self._obey):
                self.await_turn()
                records.update(self._store, self.id, state="running")
                self.outcome = self._map_reduce(spec, source, destination)
        except BaseException as error:
            # A job's own error holds the user's frames, and this thread's would only bury them.
            self.error = error.with_traceback(None) if isinstance(error, MapReduceError) else error
            errors = [*self.tally.errors, *(getattr(error, "attempts", ()) or [error_record(error, None)])]
            with suppress(Exception):  # A counter that the store cannot hold may be what failed.
                records.update(self._store, self.id, **self.figures())
            state = "cancelled" if self._is_cancelled else "failed"
            self._record_end(state, errors=errors[-_MOST_ERRORS:], code=getattr(error, "code", None))
        finally:
            self._frozen.keep_effects()
            self._turns.leave(self)
            if isinstance(source, CollectionSource) and source.snapshot:
                source.snapshot.close()  # An error's traceback would keep it open.
            with suppress(ValueError):  # `Store.close` has taken the hook, and is waiting in it.
                self._store.before_close.remove(self.finish)
            del running[self.id]
            self.ended.set()

    def _map_reduce(self, spec: Spec, source: Source, destination: Destination) -> Outcome:
        try:
            return map_reduce(spec, source, destination, self)
        except RuntimeError:
            # Once the script has ended, Dask cannot fetch a large result.
            if not (self._may_restart and is_exiting()):
                raise
        return map_reduce(replace(spec, executor=None), source, destination, self)

    def _record_end(self, state: str, **fields: object) -> None:
        with suppress(PyMongoError):  # The store itself may be what failed.
            records.update(self._store, self.id, state=state, finished=records.now(), **fields)

    def finish(self) -> None:
        """Wait for the job, or cancel it if the user has pressed Ctrl-C."""
        try:
            if not _is_interrupted():
                self.ended.wait()
        finally:
            if not self.ended.is_set():
                self._is_cancelled = True
                if not self.ended.wait(_STOP_SECONDS):
                    self._record_end("cancelled")

    def figures(self) -> Document:
        """The job's progress so far, as fields of its record."""
        tally = self.tally
        return {
            "batches": {"done": self.done, "total": self.total},
            "counts": {"input": tally.input, "emit": tally.emit, "reduce": tally.reduce, "output": 0},
            "counters": dict(tally.counters),
            "errors": tally.errors[-_MOST_ERRORS:],
        }

    def read_orders(self) -> None:
        """Take the priority, and any cancellation, from the record, which any process may change."""
        self._next_read = time.monotonic() + _SYNC_SECONDS
        with self._reading_orders:
            record = records.read(self._store, self.id)
            self.priority = record["priority"]
            self._is_cancelled |= record["state"] == "cancelled"

    def _obey(self) -> None:
        if self._store.path and time.monotonic() > self._next_read:
            self.read_orders()
        if self._is_cancelled:
            raise cancellation(self.id)

    def await_turn(self) -> None:
        self._turns.take(self)

    def changed(self) -> None:
        if time.monotonic() > self._next_write:
            records.update(self._store, self.id, **self.figures())
            self._next_write = time.monotonic() + _SYNC_SECONDS

    def completed(self, outcome: Outcome) -> None:
        """Record the job's success, in the output's own transaction, so that the two never disagree."""
        self._frozen.check()
        store = self._store
        fields = self.figures() | {
            "counts": outcome.counts,
            "plan": outcome.plan,
            "timeMillis": outcome.milliseconds,
        }
        with store.write():
            if outcome.rows is not None:
                fields |= records.save_rows(store, self.id, outcome.rows)
            if not records.update(store, self.id, state="completed", finished=records.now(), **fields):
                raise cancellation(self.id)


def _is_interrupted() -> bool:
    """Whether Ctrl-C is ending a block or the script. At a prompt, the last error may be an old one."""
    ending = None if hasattr(sys, "ps1") else getattr(sys, "last_value", None)
    return isinstance(sys.exc_info()[1] or ending, KeyboardInterrupt)


def _wait_at_exit() -> None:
    """Register the wait last, so that it runs before the exit handlers of the libraries that a job uses."""
    # These modules cannot be imported once Python has begun to exit.
    import concurrent.futures.thread  # noqa: F401

    import loky.process_executor  # noqa: F401

    atexit.unregister(_finish_running_jobs)
    atexit.register(_finish_running_jobs)


def _finish_running_jobs() -> None:
    jobs = list(running.values())
    try:
        for job in jobs:
            if not _is_interrupted():
                print(f"docstore: waiting for job {job.id} to finish. Ctrl-C cancels it", file=sys.stderr)
            job.finish()
    except KeyboardInterrupt:
        for job in jobs:
            job.finish()
    for job in jobs:
        if not job.outcome:
            print(f"docstore: job {job.id} did not complete: {job.error or 'cancelled'}", file=sys.stderr)


def _forget_jobs() -> None:
    """A forked child has none of the jobs' threads, and must not wait for them."""
    for job in running.values():
        job.ended = threading.Event()
        job.ended.set()
    running.clear()
    _turns.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_jobs)

"""The `with` blocks around every use of SQLite. No exception, at any instruction, leaves one of them open.

Ctrl-C can strike after a block's last statement and before `__exit__` has begun to clean up, where no `try`
can cover it. But Python then drops the `__exit__` that it fetched on entry. So each block hands out one that
nothing else refers to, and ends when that dies. Ending is safe to repeat, wherever it was interrupted.
"""

import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import RLock
from typing import TYPE_CHECKING, Any

import apsw

from docstore.runtime import deadline
from docstore.storage.admission import IN_PROGRESS, Use, admit
from docstore.storage.connection import execute_waiting, store_error
from docstore.storage.connections import Connections
from docstore.storage.table import Table
from docstore.storage.transaction import Transaction

_POLL_SECONDS = 0.05

holds: "Callable[[RLock], bool]" = type(RLock())._is_owned  # type: ignore[attr-defined]
"""Whether this thread holds the lock. The lock itself knows, even just after an interrupted `acquire`."""


class _WatchedExit:
    def __get__(self, access: "Access | None", kind: "type[Access]") -> Callable[..., None]:
        if access is None:  # `ExitStack` asks the class, and so goes without the watch.
            return kind._leave
        leave = partial(access._leave)  # No frame holds this, so no traceback keeps it alive.
        access._watch = weakref.ref(leave, access._release)
        return leave


class Access(Use):
    """Refuses a closed store, holds the lock if there is one, and turns SQLite's errors into docstore's."""

    _waits = True

    def __init__(self, connections: Connections, lock: "RLock | None" = None) -> None:
        self.path = connections.path
        self.connections = connections
        self._lock = None if lock is None or holds(lock) else lock
        self._watch: object = None

    def __enter__(self) -> Any:
        try:
            admit(self)
            self.connections.check()
            if self._lock and not self._lock.acquire(False):
                self._wait_for(self._lock)
            return self._begin()
        except BaseException as error:
            self._leave(None, error, None)
            raise

    def _wait_for(self, lock: RLock) -> None:
        if not self._waits:
            raise apsw.BusyError("another thread is using it")
        while not lock.acquire(timeout=_POLL_SECONDS):
            deadline.check()
        self.connections.check()

    def _leave(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if error is None:
                self._succeed()
        except apsw.Error as failure:
            error = failure
        finally:
            self._release()
        if isinstance(error, apsw.Error):
            raise store_error(error, self.connections.path) from error

    if TYPE_CHECKING:

        def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None: ...
    else:
        __exit__ = _WatchedExit()

    def _release(self, dead_exit: object = None) -> None:
        if not self.connections.is_unsafe:
            self._end()
        if self._lock and holds(self._lock):
            self._lock.release()
        IN_PROGRESS.pop(self, None)
        self._watch = None

    def _begin(self) -> Transaction | None:
        return self.connections.transaction

    def _succeed(self) -> None:
        """The block has ended without an exception."""

    def _end(self) -> None:
        """Undo whatever is left of `_begin`, however far that came."""


class FileRead(Access):
    _connection: apsw.Connection | None = None

    def _begin(self) -> Transaction:
        return Transaction(self.connections.take_reader(partial(setattr, self, "_connection")), refuse_change)

    def _end(self) -> None:
        if connection := self._connection:
            if connection in self.connections.opened and connection.in_transaction:
                connection.execute("ROLLBACK")
            self._connection = None
            self.connections.return_reader(connection)


class Write(Access):
    _transaction: Transaction | None = None
    _is_committed = False

    def __init__(
        self, connections: Connections, is_durable: bool, waits: bool, after_commit: Callable[[], None]
    ) -> None:
        super().__init__(connections, connections.lock)
        self._is_durable = is_durable
        self._waits = waits
        self._after_commit = after_commit

    def _begin(self) -> Transaction:
        connections = self.connections
        transaction = connections.transaction or Transaction(connections.writer(), lambda table: None)
        connections.transaction = self._transaction = transaction
        connections.depth = 1
        connection = transaction.connection
        if self._is_durable:
            connection.execute("PRAGMA synchronous = FULL")
        if self._waits and connections.path:
            execute_waiting(connection, "BEGIN IMMEDIATE")
        else:
            connection.execute("BEGIN IMMEDIATE")
        return transaction

    def _succeed(self) -> None:
        self.connections.check()
        transaction = self._transaction
        assert transaction
        if self._is_durable:  # SQLite syncs only if a page has changed, and earlier writes must be safe too.
            transaction.connection.pragma("user_version", transaction.connection.pragma("user_version"))
        transaction.commit()
        self._is_committed = True
        if self.connections.path:
            self._after_commit()
            self.connections.has_erased |= bool(transaction.erased)
            if self.connections.has_erased:
                with suppress(apsw.Error):  # While a reader needs the log, it stays until a later write.
                    transaction.connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
                    self.connections.has_erased = False

    def _end(self) -> None:
        transaction, connections = self._transaction, self.connections
        if transaction is None or connections.is_closed:
            return
        if transaction.connection.in_transaction:
            transaction.connection.execute("ROLLBACK")
        if self._is_durable:
            transaction.connection.execute("PRAGMA synchronous = NORMAL")
        transaction.end(self._is_committed)
        connections.depth = 0
        if connections.path:
            connections.transaction = None
        self._transaction = None


class InnerWrite(Access):
    """A savepoint, which can fail on its own."""

    def __init__(self, connections: Connections) -> None:
        super().__init__(connections)
        assert connections.transaction
        self._transaction = connections.transaction
        self._depth = connections.depth
        self._undo: str | None = None

    def _begin(self) -> Transaction:
        self._undo = "ROLLBACK"  # If the tables' counts are half written, the outer write must fail too.
        self._transaction.flush()
        self._transaction.connection.execute(f"SAVEPOINT depth_{self._depth}")
        self._undo = f"ROLLBACK TO depth_{self._depth}"
        self.connections.depth = self._depth + 1
        return self._transaction

    def _succeed(self) -> None:
        self.connections.check()
        self._undo = None
        self._transaction.connection.execute(f"RELEASE depth_{self._depth}")

    def _end(self) -> None:
        if self._undo and not self.connections.is_closed:
            if self._transaction.connection.in_transaction:  # A full disk has rolled everything back.
                self._transaction.connection.execute(self._undo)
            self._transaction.reload()
        self._undo = None
        self.connections.depth = self._depth


def refuse_change(table: Table) -> None:
    raise RuntimeError("a read transaction cannot change a table")

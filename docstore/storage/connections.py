"""A store's connections: one that writers take turns on and, for a file, others for its readers."""

import atexit
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import apsw
from pymongo.errors import InvalidOperation

from docstore.errors import Code, StoreError, failure
from docstore.storage import presence
from docstore.storage.admission import run_admitted
from docstore.storage.connection import begin_reading, connect, create_file
from docstore.storage.in_memory import close_memory, open_memory
from docstore.storage.opening import is_backup, open_file, start_log, stop_log
from docstore.storage.transaction import Transaction

_IDLE_READERS = 8
_BACKUPS: "weakref.WeakSet[Connections]" = weakref.WeakSet()


class Connections:
    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.lock = threading.RLock()  # For the writer's connection, which in memory is the only one.
        self.depth = 0  # How many writes the lock's holder is inside.
        # The transaction of the thread that holds the lock. A store in memory reuses one.
        self.transaction: Transaction | None = None
        self.has_erased = False  # The files may still hold text that a drop has removed.
        self.is_closed = False
        self.is_unsafe = False  # A fork caught it in use, so this process must not touch it.
        self.before_close: list[Callable[[], None]] = []
        self.local: dict[str, Any] = {}
        # Each is closed explicitly. A fork would not know to wait for one that Python closes as garbage.
        self.opened: set[apsw.Connection] = set()
        self._writer: apsw.Connection | None = None
        self._idle: list[apsw.Connection] = []
        self._presence: presence.Presence | None = None
        self._close_all: Callable[[], object] = lambda: None

    def open(self) -> apsw.Connection:
        if self.path is None:
            self._close_when_dropped(partial(_close_all, self.opened, close_memory))
            self._writer = self.keep(open_memory())
            return self._writer
        with suppress(FileExistsError):
            create_file(self.path)
        was_backup = is_backup(self.path)
        self._presence = file = presence.join(self.path)
        file.was_backup |= was_backup
        close = partial(_close_all, self.opened, partial(_close_file, file))
        self._close_when_dropped(partial(file.leave, close))
        self._writer = self._connect(open_file)
        if file.was_backup:
            _BACKUPS.add(self)
        return self._writer

    def _close_when_dropped(self, close: Callable[[], None]) -> None:
        """A transaction and its tables refer to each other, so only this closes a dropped store promptly."""
        self._close_all = finalizer = weakref.finalize(self, run_admitted, self.path, close)
        finalizer.atexit = False  # A thread may still be at work when exit handlers run.

    def check(self) -> None:
        if self.is_closed:
            raise InvalidOperation("the store is closed")
        if self.is_unsafe:
            raise forked(f"the store {self.path or 'in memory'}", "while a store was being read or written")

    def keep(self, connection: apsw.Connection) -> apsw.Connection:
        """The connection will close with the store, unless it is discarded first."""
        self.opened.add(connection)
        return connection

    def discard(self, connection: apsw.Connection) -> None:
        if connection in self.opened and not self.is_unsafe:
            self.opened.discard(connection)
            connection.close()

    def _connect(self, open: Callable[[Path], apsw.Connection] = connect) -> apsw.Connection:
        assert self.path and self._presence
        if not self._presence.is_in_place():
            message = (
                f"the store {self.path} has been deleted or replaced: close this client, and connect again"
            )
            raise failure(Code.IllegalOperation, message, StoreError)
        connection = self.keep(open(self.path))
        start_log(connection)
        self._presence.show()
        return connection

    def writer(self) -> apsw.Connection:
        if self._writer is None:
            self._writer = self._connect()
        return self._writer

    def take_reader(self, hold: Callable[[apsw.Connection], None]) -> apsw.Connection:
        """A connection in a read transaction. `hold` gets it first, so that Ctrl-C cannot lose it."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
        hold(connection)
        begin_reading(connection)
        return connection

    def return_reader(self, connection: apsw.Connection) -> None:
        if connection not in self.opened or self.is_unsafe:
            return
        if connection.in_transaction:
            connection.execute("ROLLBACK")
        if len(self._idle) < _IDLE_READERS:
            self._idle.append(connection)
        else:
            self.discard(connection)

    def close(self) -> None:
        self.is_closed = True
        self._idle.clear()
        self._close_all()

    def disconnect(self) -> None:
        """A forked child calls this: SQLite takes the parent's locks for its own until all are closed."""
        for connection in self.opened:
            connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)  # The log is still the parent's.
        self._close_for_now(apsw.Connection.close)

    def put_back(self) -> None:
        """Leave a backup's file as `close` would, but keep the store usable."""
        if self._presence and not (self.is_closed or self.is_unsafe):
            self._presence.unlock()
            self._close_for_now(partial(_close_file, self._presence))

    def _close_for_now(self, close: Callable[[apsw.Connection], None]) -> None:
        _close_all(self.opened, close)
        self._idle.clear()
        self._writer = None


@atexit.register
def _put_back_backups() -> None:
    """A script that looks into a backup seldom closes it, and the file must stay marked as one."""
    if threading.active_count() == 1:  # Otherwise a connection may be in use.
        for connections in list(_BACKUPS):
            connections.put_back()


def _close_all(opened: set[apsw.Connection], close: Callable[[apsw.Connection], None]) -> None:
    with suppress(KeyError):
        while True:
            close(opened.pop())


def _close_file(file: presence.Presence, connection: apsw.Connection) -> None:
    """The last connection to a backup leaves it with no log, so that it is still known as a backup."""
    # If the file has been replaced, SQLite would delete the log of whatever has taken its path.
    if file.was_backup and file.is_in_place():
        stop_log(connection)
    connection.close()


def forked(what: str, when: str) -> Exception:
    message = (
        f"cannot use {what} in this process, which was made by a fork {when}: "
        "fork when the store is idle, or use multiprocessing's 'spawn' or 'forkserver'"
    )
    return failure(Code.IllegalOperation, message, StoreError)

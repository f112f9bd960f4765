"""A store in memory or on a file, shared by threads and, as a file, by processes."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pymongo.errors import InvalidOperation

from docstore.storage.connection import connect, execute_waiting, open_store, store_error
from docstore.storage.snapshot import Snapshot
from docstore.storage.table import Namespace, Table
from docstore.storage.transaction import Transaction

_IDLE_READERS = 8


class _Guard:
    """Around every use of SQLite: refuses a closed store, and turns SQLite's errors into docstore's."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.is_closed = False

    def __enter__(self) -> None:
        if self.is_closed:
            raise InvalidOperation("the store is closed")

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, sqlite3.Error):
            raise store_error(error, self.path) from error


class Store:
    """Writers take turns on one connection. Readers of a file have their own, and never wait for a writer."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = None if path is None else Path(path).expanduser().resolve()
        self._guard = _Guard(self.path)
        self.before_close: list[Callable[[], None]] = []  # Background work waits here.
        self.cursors: set[object] = set()  # Unfinished results, which live no longer than their store.
        self._lock = threading.RLock()
        self._writing: dict[int, Transaction] = {}  # By thread.
        self._readers: list[sqlite3.Connection] = []
        self._snapshots: weakref.WeakSet[Snapshot] = weakref.WeakSet()
        self._connections: list[sqlite3.Connection] = []
        self._close_connections = weakref.finalize(self, _close_all, self._connections)
        # A thread may still be at work when exit handlers run.
        self._close_connections.atexit = False
        with self._guard:
            self._writer: sqlite3.Connection | None = open_store(self.path)
        self._connections.append(self._writer)
        self._only_transaction: Transaction | None = None
        if self.path:
            _FILE_STORES.add(self)
        else:
            # Nobody else changes a store in memory, so what it has read of its catalog stays true.
            self._only_transaction = Transaction(self._writer, partial(_detach, self._snapshots))

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """One consistent view. In memory it holds writers up, so long reads take a `snapshot`."""
        if self._only_transaction:
            with self._lock, self._guard:
                yield self._only_transaction
        elif writing := self._writing.get(threading.get_ident()):
            yield writing
        else:
            with self._guard:
                connection = self._take_reader()
                try:
                    yield Transaction(connection, _refuse_change)
                finally:
                    _return_reader(self._readers, self._connections, connection)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """All or nothing. Inside another write it is a savepoint, which can fail on its own."""
        thread = threading.get_ident()
        with self._lock, self._guard:
            if thread in self._writing:
                yield from _savepoint(self._writing[thread])
                return
            connection = self._writer = self._writer or self._connect()
            # A reader of a file has its own view, so only snapshots in memory need to hear of a change.
            transaction = self._only_transaction or Transaction(connection, lambda table_id: None)
            try:
                execute_waiting(connection, "BEGIN IMMEDIATE")
                self._writing[thread] = transaction
                yield transaction
                transaction.flush()
                connection.execute("COMMIT")
            except BaseException:
                connection.rollback()
                transaction.forget()
                raise
            finally:
                self._writing.pop(thread, None)

    def snapshot(
        self, namespace: Namespace, select: Callable[[Table], Sequence[int] | None] = lambda table: None
    ) -> Snapshot:
        """The rows whose ascending numbers `select` gives, or all. A missing collection is an empty one."""
        if self.path is None:
            with self.read() as transaction:
                table = transaction.table(namespace)
                snapshot = Snapshot(table, select(table) if table else None, self.read, lambda: None)
                self._snapshots.add(snapshot)
                if self._writing:
                    snapshot.detach()
                    snapshot.version = None  # The write may yet be undone.
                return snapshot
        with self._guard:
            connection = self._take_reader()
            release = partial(_return_reader, self._readers, self._connections, connection)
            try:
                table = Transaction(connection, _refuse_change).table(namespace)
                return Snapshot(table, select(table) if table else None, lambda: self._guard, release)
            except BaseException:
                release()
                raise

    def sync(self) -> None:
        """Wait until every commit is on the disk, where it also survives a loss of power."""
        if self.path:
            with self._guard, open(f"{self.path}-wal", "ab") as log:
                os.fsync(log.fileno())

    def close(self) -> None:
        while self.before_close:
            self.before_close.pop()()
        with self._lock:
            self._guard.is_closed = True
            self.cursors.clear()
            self._readers.clear()
            self._close_connections()

    def _connect(self) -> sqlite3.Connection:
        connection = connect(self.path)
        self._connections.append(connection)
        return connection

    def _take_reader(self) -> sqlite3.Connection:
        try:
            connection = self._readers.pop()
        except IndexError:
            connection = self._connect()
        connection.execute("BEGIN")
        execute_waiting(connection, "PRAGMA schema_version").fetchone()  # The first read fixes the view.
        return connection

    def _forget_connections(self) -> None:
        """After a fork. Using or even closing the parent's connections could corrupt the file."""
        _INHERITED.extend(self._connections)
        self._connections.clear()
        self._readers.clear()
        self._writer, self._writing, self._lock = None, {}, threading.RLock()


def _savepoint(transaction: Transaction) -> Iterator[Transaction]:
    connection = transaction.connection
    transaction.flush()
    connection.execute("SAVEPOINT inner")
    try:
        yield transaction
    except BaseException:
        if connection.in_transaction:  # A full disk rolls everything back.
            connection.execute("ROLLBACK TO inner")
            transaction.reload()
        raise
    finally:
        if connection.in_transaction:
            connection.execute("RELEASE inner")


def _detach(snapshots: Iterable[Snapshot], table_id: int) -> None:
    for snapshot in list(snapshots) if snapshots else ():
        if snapshot.table_id == table_id:
            snapshot.detach()


def _return_reader(
    idle: list[sqlite3.Connection], owned: list[sqlite3.Connection], connection: sqlite3.Connection
) -> None:
    if connection not in owned:
        return
    connection.rollback()
    if len(idle) < _IDLE_READERS:
        idle.append(connection)
    else:
        owned.remove(connection)
        connection.close()


def _close_all(connections: list[sqlite3.Connection]) -> None:
    while connections:
        connections.pop().close()


def _refuse_change(table_id: int) -> None:
    raise RuntimeError("a read transaction cannot change a table")


def _after_fork() -> None:
    for store in _FILE_STORES:
        store._forget_connections()


_FILE_STORES: weakref.WeakSet[Store] = weakref.WeakSet()
_INHERITED: list[sqlite3.Connection] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)

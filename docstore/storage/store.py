"""A store in memory or on a file, shared by threads and, as a file, by processes."""

import os
import weakref
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from copy import copy
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pymongo.errors import InvalidOperation

from docstore.errors import StoreError
from docstore.runtime import deadline
from docstore.storage import forks, upkeep
from docstore.storage.access import Access, FileRead, InnerWrite, Write, holds, refuse_change
from docstore.storage.catalog import Namespace
from docstore.storage.connection import LOG_BYTES, store_error
from docstore.storage.connections import Connections
from docstore.storage.in_memory import MEMORY_LOCK
from docstore.storage.moment import Chosen, Moment
from docstore.storage.snapshot import Snapshot
from docstore.storage.table import Table
from docstore.storage.transaction import Transaction

Moments = set[weakref.ref[Moment]]  # Unlike a WeakSet, one thread can list it while another adds to it.

_FILE_MOMENTS: weakref.WeakValueDictionary[Path, Moments] = weakref.WeakValueDictionary()
_COMMITS_BEFORE_DETACHING = 4


class Store:
    """Writers take turns on one connection. Readers of a file have their own, and never wait for a writer.

    Enter `read()` and `write()` with a plain `with`, in a plain function. Behind an `ExitStack` or in a
    generator, Ctrl-C could leave them open.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = None if path is None else Path(path).expanduser().resolve()
        self.cursors: set[object] = set()  # Unfinished results, which live no longer than their store.
        self.state: dict[str, Any] = {}  # What the layers above remember about this store while it is open.
        self._is_durable = False
        self._connections = connections = Connections(self.path)
        # A forked child starts with these two empty.
        self.before_close = connections.before_close  # Background work waits here.
        self.local = connections.local  # As `state`, for what has threads or locks.
        self._moments = _FILE_MOMENTS.setdefault(self.path, set()) if self.path else set()
        forks.watch(connections)
        try:
            with Access(connections, None if self.path else MEMORY_LOCK):
                connection = connections.open()
        except OSError as error:
            raise store_error(error, self.path) from error
        if self.path is None:
            announce = partial(_announce_change, self._moments)
            connections.transaction = Transaction(connection, announce, in_memory=True)

    def honouring(self, write_concern: Mapping[str, Any] | None) -> "Store":
        """The same store, whose writes meet the concern. With one copy of the data, only `j` matters."""
        asks = write_concern and (write_concern.get("j") or write_concern.get("fsync"))
        return self._durable if asks and self.path and not self._is_durable else self

    @cached_property
    def _durable(self) -> "Store":
        twin = copy(self)
        twin._is_durable = True
        return twin

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Store) and other._connections is self._connections

    def __hash__(self) -> int:
        return hash(self._connections)

    def read(self) -> AbstractContextManager[Transaction, None]:
        """A read transaction. In memory it holds writers up, so long reads take a `snapshot`."""
        connections = self._connections
        if self.path is None or self.is_writing:
            return Access(connections, connections.lock)
        return FileRead(connections)

    def write(self) -> AbstractContextManager[Transaction, None]:
        """All or nothing. Inside another write it is a savepoint, which can fail on its own."""
        if self.is_writing:
            return InnerWrite(self._connections)
        return Write(self._connections, self._is_durable, True, self._limit_log)

    @property
    def is_writing(self) -> bool:
        """Whether this thread is inside `write`."""
        return bool(self._connections.depth) and holds(self._connections.lock)

    def try_write(self, work: Callable[[Transaction], object]) -> bool:
        """Try a write that is optional, such as storing columns. Returns whether it was done.

        It gives up at once if anyone is writing, this thread included, or if the store cannot be written.
        """
        if holds(self._connections.lock):
            return False
        try:
            with Write(self._connections, False, False, lambda: None) as transaction:
                work(transaction)
        except (StoreError, InvalidOperation):
            return False
        return True

    def snapshot(
        self, namespace: Namespace, select: Callable[[Table], Chosen] = lambda table: None
    ) -> Snapshot:
        """The rows that `select` chooses. Inside a write, it shows that write."""
        connections, moment = self._connections, Moment(self._connections)
        if self.path is None or self.is_writing:
            with self.read() as transaction:
                table = transaction.table(namespace)
                if is_uncommitted := table in transaction.changed or table is None:
                    moment.show(table, select)
                    moment.detach()  # The write may yet be undone.
                elif self.path is None:
                    moment.show(table, select)
                    self._track(moment)
            if is_uncommitted or self.path is None:
                return Snapshot(moment, moment.rows)
        try:
            with Access(connections):
                transaction = Transaction(connections.take_reader(moment.hold), refuse_change)
                moment.show(transaction.table(namespace), select)
                self._track(moment)
                return Snapshot(moment, moment.rows)
        except BaseException:
            moment.close()
            raise

    def _track(self, moment: Moment) -> None:
        self._moments.add(weakref.ref(moment, self._moments.discard))

    def _limit_log(self) -> None:
        """Move long-lived snapshots to private copies, once the write-ahead log has grown large.

        SQLite cannot start the log again while a snapshot reads the file.
        """
        for moment in _alive(self._moments):
            moment.commits += 1
            if moment.commits >= _COMMITS_BEFORE_DETACHING and (table := moment.original):
                with suppress(OSError, StoreError, InvalidOperation):  # The write itself has succeeded.
                    copy_bytes = min(table.count * table.largest, os.path.getsize(str(self.path)))
                    if os.path.getsize(f"{self.path}-wal") > LOG_BYTES + copy_bytes // 8:
                        self._moments.discard(weakref.ref(moment))
                        moment.detach()

    def back_up(self, path: str | os.PathLike[str]) -> None:
        upkeep.back_up(self._connections, Path(path).expanduser().absolute())

    def free_bytes(self) -> int:
        return upkeep.free_bytes(self._connections)

    def compact(self) -> int:
        """Pack what an older format has left loose, and give the free space back. Returns the bytes saved."""
        before = upkeep.size(self._connections)
        while self._pack_some():
            deadline.check()
        upkeep.shrink(self._connections)
        return max(0, before - upkeep.size(self._connections))

    def _pack_some(self) -> bool:
        """Pack up to one segment, and return whether there was any to pack.

        Each call is one transaction, so other writers get their turns, and the log stays small.
        """
        with self.write() as transaction:
            tables = map(transaction.table, transaction.namespaces())
            return any(table.pack_some() for table in tables if table)

    def close(self) -> None:
        while self.before_close:
            self.before_close.pop()()
        self.cursors.clear()
        connections = self._connections
        if not (connections.is_closed or connections.is_unsafe):
            with suppress(InvalidOperation), Access(connections, connections.lock):
                connections.close()


def _alive(moments: Moments) -> list[Moment]:
    return [moment for reference in list(moments) if (moment := reference())]


def _announce_change(moments: Moments, table: Table) -> None:
    for moment in _alive(moments) if moments else ():
        moment.before_change(table)

"""A private store that starts as one moment of another, and logs what is written to it.

It holds no lock on the other store, so it makes nobody wait. Rows and keys are copied in as they are needed.
"""

import weakref
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from apsw import Connection
from pymongo.errors import OperationFailure

from docstore.errors import Code, failure
from docstore.storage.access import Access, refuse_change
from docstore.storage.connection import fetch
from docstore.storage.connections import Connections
from docstore.storage.store import Store
from docstore.storage.table import OWN_KEYS, KeyRange, Namespace, Table
from docstore.storage.transaction import Transaction
from docstore.storage.view import View
from docstore.values import codec
from docstore.values.order import sort_key

_FIRST_NEW_ID = 2**26  # Copies keep their ids, which are all below this.
_DOCUMENTS = -1  # Stands for the rows, beside the numbers of indexes.


class LoggedWrite(NamedTuple):
    """An insert has no `old` body, and a delete no `new` one."""

    namespace: Namespace
    key: bytes
    old: bytes | None
    new: bytes | None


class Workspace(Store):
    def __init__(self, base: Store) -> None:
        super().__init__()
        connections = self._connections
        if base.path is None:  # Each store calls into the other, which with two locks could deadlock.
            connections.lock = base._connections.lock
        with Access(connections, connections.lock):
            self._catalog = connections.transaction = _Catalog(connections, base)
            self.log = self._catalog.log
            self.emptied = self._catalog.emptied
            weakref.finalize(self, self._catalog.moment.close).atexit = False
            base._track(self._catalog.moment)

    def originals(self) -> dict[Namespace, int | None]:
        """The collections that have been used, and their ids in the other store, where it had them."""
        return {namespace: table.id if table else None for namespace, table in self._catalog.used.items()}

    def release(self) -> None:
        """Let go of the other store. What has been copied can still be read."""
        self._catalog.moment.close()


class _Moment(View):
    """The other store's catalog. In memory it is the live one, so a table is copied before it changes."""

    def __init__(self, base: Store, catalog: "_Catalog", own: Connections) -> None:
        super().__init__(base._connections)
        self._own: Connections | None = own
        self._catalog = catalog
        with self.access() as live:
            if base.path:
                live = Transaction(base._connections.take_reader(self.hold), refuse_change)
            self.transaction: Transaction = live

    def access(self) -> Access:
        if self._is_closed:
            raise failure(Code.CursorNotFound, "the cursor has ended with its transaction")
        return super().access()

    def before_change(self, table: Table) -> None:
        """Another thread may end the transaction at any point of this, which must not fail the write."""
        own = self._own  # This keeps the workspace's connection open.
        try:
            if own:
                self._catalog.keep_whole(table)
        except OperationFailure:
            if not self._is_closed:
                raise

    def close(self) -> None:
        self._own = None
        super().close()


class _Catalog(Transaction):
    def __init__(self, own: Connections, base: Store) -> None:
        assert own.transaction
        super().__init__(own.transaction.connection, own.transaction._before_change, in_memory=True)
        self.connection.execute("INSERT INTO sqlite_sequence VALUES ('collections', ?)", (_FIRST_NEW_ID,))
        self._has_every_table = False
        self.log: list[LoggedWrite] = []
        self.emptied: set[Namespace] = set()  # The collections that must forget their notes at the commit.
        self.used: dict[Namespace, Table | None] = {}
        self.copied: dict[int, _Copied] = {}
        self._settled: set[int] = set()  # The other store's tables that can change freely.
        self.moment = _Moment(base, self, own)

    def table(self, namespace: Namespace) -> Table | None:
        if namespace not in self.used:
            with self.moment.access():
                original = self.moment.transaction.table(namespace)
                if original and original.id in self._settled:  # It has been renamed since.
                    original = None
                if original:
                    self.copied[original.id] = _Copied(original, self.moment, self.connection)
                self.used[namespace] = original
        return super().table(namespace)

    def keep_whole(self, original: Table) -> None:
        if original.id not in self._settled:
            self.table(original.namespace)
            if copied := self.copied.get(original.id):
                copied.everything()
            self._settled.add(original.id)

    def _open(self, record: Sequence[Any]) -> Table:
        return _LoggedTable(self, record)


class _Copied:
    """What has been copied of one table. Nothing is copied twice, so what is deleted here stays deleted."""

    def __init__(self, original: Table, moment: _Moment, connection: Connection) -> None:
        self._original = original
        self._moment = moment
        self._connection = connection
        self._done: dict[int, set[Any]] = {}
        self._whole: set[int] = set()
        self._is_complete = False
        record = original.connection.execute("SELECT * FROM collections WHERE id = ?", (original.id,)).get
        connection.execute("REPLACE INTO collections VALUES (?1, ?2, ?3, 0, ?5, ?6, ?7, ?8, ?9, ?10)", record)

    def rows(self, numbers: Iterable[int] | None) -> None:
        if self._is_complete or _DOCUMENTS in self._whole:
            return
        with self._moment.access():
            done = self._done.setdefault(_DOCUMENTS, set())
            wanted = None if numbers is None else [row for row in numbers if row not in done]
            found = (row for row in self._original.rows(wanted) if row[0] not in done)
            with self._connection:
                self._connection.executemany(
                    "INSERT OR IGNORE INTO documents_0 (row, body) VALUES (?, ?)", found
                )
            if wanted is None:
                self._whole.add(_DOCUMENTS)
            else:
                done.update(wanted)

    def keys(self, index: int, ranges: Iterable[KeyRange] | None) -> None:
        if self._is_complete or index in self._whole:
            return
        original = self._original
        target = "keys_0 VALUES ({0}, ?, ?)" if index == OWN_KEYS else "entries_0 VALUES ({0}, {1}, ?, ?)"
        with self._moment.access():
            query = f"SELECT key, row {original.keys_of(index)}"
            if ranges is None:
                found = set(fetch(original.connection, f"{query} 1"))
            else:
                query += " key >= ? AND key < ?"
                found = {entry for bounds in ranges for entry in fetch(original.connection, query, bounds)}
            done = self._done.setdefault(index, set())
            with self._connection:
                self._connection.executemany(
                    f"INSERT OR IGNORE INTO {target.format(original.id, index)}", found - done
                )
            if ranges is None:
                self._whole.add(index)
            else:
                done.update(found)

    def everything(self) -> None:
        if self._is_complete:
            return
        original = self._original
        query = f"SELECT DISTINCT number FROM entries_{original.shelf} WHERE collection = {original.id}"
        with self._moment.access():
            self.rows(None)
            for (index,) in [(OWN_KEYS,), *fetch(original.connection, query)]:
                self.keys(index, None)
        self._is_complete = True


class _LoggedTable(Table):
    def __init__(self, catalog: _Catalog, record: Sequence[Any]) -> None:
        super().__init__(catalog.connection, record, catalog._changing)
        self._log = catalog.log
        self._emptied = catalog.emptied
        self._copied = catalog.copied.get(self.id)

    def documents(self, numbers: Iterable[int] | None = None) -> str:
        if self._copied:
            self._copied.rows(numbers)
        return super().documents(numbers)

    def keys_of(self, index: int, needed: Iterable[bytes | KeyRange] | None = None) -> str:
        if self._copied:
            ranges = (
                None
                if needed is None
                else (KeyRange.of(each) if isinstance(each, bytes) else each for each in needed)
            )
            self._copied.keys(index, ranges)
        return super().keys_of(index, needed)

    def get(self, key: bytes) -> tuple[int, bytes] | None:
        return self._get_in_two_steps(key)

    def insert(self, keys: Sequence[bytes], bodies: Sequence[bytes]) -> None:
        self.keys_of(OWN_KEYS, keys)  # This copies the keys that are taken.
        before = self.count
        try:
            super().insert(keys, bodies)
        finally:
            inserted = zip(keys[: self.count - before], bodies, strict=False)
            self._log += [LoggedWrite(self.namespace, key, None, body) for key, body in inserted]

    def replace(self, row: int, body: bytes) -> None:
        self._log_rewrite([row], body)
        super().replace(row, body)

    def delete(self, row: int, key: bytes) -> None:
        self._log_rewrite([row], None)
        super().delete(row, key)

    def clear(self) -> None:
        if self._copied:
            self._copied.everything()
        self._log_rewrite(None, None)
        super().clear()

    def forget(self) -> None:
        self._emptied.add(self.namespace)
        super().forget()

    def _log_rewrite(self, rows: list[int] | None, new: bytes | None) -> None:
        for _, old in self.rows(rows):
            self._log.append(LoggedWrite(self.namespace, sort_key(codec.decode(old)["_id"]), old, new))

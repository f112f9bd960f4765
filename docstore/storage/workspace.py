"""Where a user's transaction works: a private store in memory that starts as one moment of the real store.

Rows and keys are copied in as they are needed, and writes are logged, for the commit to replay. It holds no
lock on the other store, so it makes nobody wait.
"""

import weakref
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from pymongo.errors import OperationFailure

from docstore.errors import Code, failure
from docstore.storage.access import Access, refuse_change
from docstore.storage.catalog import Namespace
from docstore.storage.connections import Connections
from docstore.storage.derived import WHOLE_DOCUMENT, FieldPath
from docstore.storage.keys import EVERY_KEY, OWN_KEYS, Entry, KeyRange, Keys
from docstore.storage.moment import Moment
from docstore.storage.rows import Numbers, Rows
from docstore.storage.segments import Segment
from docstore.storage.store import Store
from docstore.storage.table import Table
from docstore.storage.transaction import Transaction
from docstore.values import codec
from docstore.values.order import sort_key

_FIRST_NEW_ID = 2**26  # Copies keep their ids, which are all below this.
_MOST_COPIED_SINGLY = 10_000  # A longer range of rows is a scan, which copies them all.


class LoggedWrite(NamedTuple):
    """An insert has no `old` body, and a delete no `new` one."""

    namespace: Namespace
    key: bytes
    old: bytes | None
    new: bytes | None
    row: int = 0  # The row that had the `old` body, and its revision then.
    revision: int = 0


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

    def overtaken(self, live: Transaction, writes: Iterable[LoggedWrite]) -> LoggedWrite | None:
        """One of the writes whose document somebody has written in the other store since the moment.

        Each write must be the workspace's first to its document. A document that has been changed and
        changed back counts, and so does one that has been inserted and deleted.
        """
        has_departed: dict[Namespace, Callable[[bytes], bool]] = {}
        for write in writes:
            table = live.table(write.namespace)
            row = table.row_of(write.key) if table else None
            if table and row:
                if row != write.row or next(table.revised([row]))[2] != write.revision:
                    return write
            elif write.old is not None:
                return write
            elif table:
                if write.namespace not in has_departed:
                    copied = self._catalog.copied.get(table.id)
                    first_new = copied.next_row if copied else table.all_rows.start
                    has_departed[write.namespace] = table.deleted_since(first_new)
                if has_departed[write.namespace](write.key):
                    return write
        return None

    def release(self) -> None:
        """Let go of the other store. What has been copied can still be read."""
        self._catalog.moment.close()


class _StartingMoment(Moment):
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
        self.copied: dict[int, CopiedTable] = {}
        self._settled: set[int] = set()  # The other store's tables that can change freely.
        self.moment = _StartingMoment(base, self, own)

    def table(self, namespace: Namespace) -> Table | None:
        if namespace not in self.used:
            with self.moment.access():
                original = self.moment.transaction.table(namespace)
                if original and original.id in self._settled:  # It has been renamed since.
                    original = None
                if original:
                    self.copied[original.id] = CopiedTable(original, self)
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


class CopiedTable:
    """What has been copied of one table. Nothing is copied twice, so what is deleted here stays deleted."""

    def __init__(self, original: Table, catalog: _Catalog) -> None:
        self._original = original
        self._moment = catalog.moment
        self._connection = connection = catalog.connection
        self.next_row = original.next_row()
        self.removed: Counter[int] = Counter()  # How many entries of each index the workspace has removed.
        self._rows: set[int] | None = set()  # None once all have been copied.
        self._entries: dict[int, set[Entry]] = defaultdict(set)
        self._whole_indexes: set[int] = set()
        self._is_complete = False
        connection.execute("DELETE FROM collections WHERE id = ?", (original.id,))  # Ctrl-C may have left it.
        original.record()._replace(shelf=0).insert(connection)
        self._own_rows = Rows(connection, original.id, 0, 0, range(0))
        self._own_keys = Keys(connection, original.id, 0, has_runs=False)

    def rows(self, wanted: Numbers) -> None:
        if (done := self._rows) is None:
            return
        is_scan = isinstance(wanted, range) and len(wanted) > _MOST_COPIED_SINGLY
        new = [] if is_scan else [row for row in wanted if row not in done and row < self.next_row]
        if not (is_scan or new):
            return
        with self._moment.access(), self._connection:
            found = self._original.revised(self._original.all_rows if is_scan else new)
            self._own_rows.loose.restore(row for row in found if row[0] not in done)
        done.update(new)
        self._rows = None if is_scan else done

    def keys(self, index: int, ranges: Iterable[KeyRange], most: int = -1, descending: bool = False) -> None:
        """Copy the keys in the ranges, or the first `most` of each that the workspace has not removed."""
        if self._is_complete or index in self._whole_indexes:
            return
        ranges, done = list(ranges), self._entries[index]
        most = -1 if most < 0 else min(most + self.removed[index], 2**62)
        with self._moment.access(), self._connection:
            found = {
                entry for keys in ranges for entry in self._original.entries(index, keys, most, descending)
            }
            self._own_keys.add(index, found - done)
        done |= found
        if most < 0 and EVERY_KEY in ranges:
            self._whole_indexes.add(index)
            done.clear()

    def leave_out(self, index: int, entries: Sequence[Entry]) -> None:
        """The workspace has removed these entries, so they must never be copied."""
        self._entries[index].update(entries)
        self.removed[index] += len(entries)

    def everything(self) -> None:
        if not self._is_complete:
            with self._moment.access():
                self.rows(range(2**62))
                for index in self._original.indexes():
                    self.keys(index, [EVERY_KEY])
            self._is_complete = True


class _LoggedTable(Table):
    def __init__(self, catalog: _Catalog, record: Sequence[Any]) -> None:
        super().__init__(catalog.connection, record, catalog._changing)
        self._log = catalog.log
        self._emptied = catalog.emptied
        self._copied = catalog.copied.get(self.id)

    def _rows_for(self, wanted: Numbers) -> Rows:
        if self._copied:
            self._copied.rows(wanted)
        return self._rows

    def _keys_for(
        self, index: int, keys: Iterable[KeyRange], most: int = -1, descending: bool = False
    ) -> Keys:
        if self._copied:
            self._copied.keys(index, keys, most, descending)
        return self._keys

    def _begin_packing(self) -> None:
        """A workspace never packs, since rows are copied into it in any order."""

    def get(self, key: bytes) -> tuple[int, bytes] | None:
        return self._get_in_two_steps(key)

    def insert(self, keys: Sequence[bytes], bodies: Sequence[bytes]) -> None:
        self._keys_for(OWN_KEYS, map(KeyRange.of, keys))  # This copies the keys that are taken.
        before = self.count
        try:
            super().insert(keys, bodies)
        finally:
            inserted = zip(keys[: self.count - before], bodies, strict=False)
            self._log += [LoggedWrite(self.namespace, key, None, body) for key, body in inserted]

    def replace(self, row: int, body: bytes, changed: Collection[FieldPath] = (WHOLE_DOCUMENT,)) -> None:
        self._log_rewrite([row], body)
        super().replace(row, body, changed)

    def delete(self, rows: Sequence[int], keys: Sequence[bytes]) -> None:
        self._log_rewrite(rows, None)
        super().delete(rows, keys)
        if self._copied:
            self._copied.leave_out(OWN_KEYS, list(zip(keys, rows, strict=True)))

    def current(self, name: str, segment: Segment) -> None:
        """Gives no derived data. With extremes, a delete could drop whole segments, which is not logged."""

    def remove_entries(self, index: int, entries: Sequence[Entry] | None = None) -> None:
        if self._copied and entries is None:
            self._copied.keys(index, [EVERY_KEY])
        elif self._copied and entries:
            self._copied.leave_out(index, entries)
        super().remove_entries(index, entries)

    def clear(self) -> None:
        if self._copied:
            self._copied.everything()
        self._log_rewrite(self.all_rows, None)
        super().clear()

    def forget(self) -> None:
        self._emptied.add(self.namespace)
        super().forget()

    def _log_rewrite(self, rows: Numbers, new: bytes | None) -> None:
        for row, old, revision in self.revised(rows):
            key = sort_key(codec.decode(old)["_id"])
            self._log.append(LoggedWrite(self.namespace, key, old, new, row, revision))

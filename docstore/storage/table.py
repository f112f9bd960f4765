"""One collection's rows and index entries, inside a transaction."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

from apsw import Connection, carray

from docstore.storage import schema, segments
from docstore.storage.anchors import Anchors
from docstore.storage.connection import damaged, fetch
from docstore.storage.notes import DerivedData, Notes
from docstore.storage.segments import SEGMENT_ROWS, Segment

OWN_KEYS = 0
"""The number that stands for the rows' own keys where an index is asked for."""

_ROWS_PER_PAGE = 400
# SQLite keeps a body of this size, and at least this much of a key, on one page, where a checksum is enough.
_BODY_IN_PLACE = 8_000
_KEY_IN_PLACE = 900


class Namespace(NamedTuple):
    db: str
    name: str

    def __str__(self) -> str:
        return f"{self.db}.{self.name}"


class KeyRange(NamedTuple):
    """The keys from `low` up to, and without, `high`."""

    low: bytes
    high: bytes

    @classmethod
    def of(cls, key: bytes) -> "KeyRange":
        return cls(key, key + b"\0")


class KeyConflict(Exception):
    """The key at `position` of an insert is taken. The rows before it were inserted."""

    def __init__(self, position: int) -> None:
        self.position = position


class Table:
    """Each row has a number, which gives the natural order; a unique key, for its `_id`; and a BSON body."""

    def __init__(
        self, connection: Connection, record: Sequence[Any], before_change: Callable[["Table"], None]
    ) -> None:
        self.connection = connection
        self.id: int = record[0]
        self.shelf: int = record[3]
        self._before_change = before_change
        self._read(record)

    def _read(self, record: Sequence[Any]) -> None:
        self.namespace = Namespace(record[1], record[2])
        self.settings: bytes = record[4]  # BSON: the collection's options and indexes.
        self.version: int = record[5]  # Grows with every transaction that changes the table.
        self.count: int = record[6]
        self.largest: int = record[7]  # No body is longer than this.
        self._segments: bytes = record[8]
        self._next_row: int = record[9] or damaged()
        self._is_changed = False
        self._may_have_derived = self.version > 0  # In memory, this spares most updates a statement.
        # What has been done to segments since the last `flush`.
        self._growth: dict[int, int] = {}
        self._rewritten: set[int] = set()

    def documents(self, numbers: Iterable[int] | None = None) -> str:
        """SQLite's table for the rows. A query says which it needs, for a workspace to copy first."""
        return f"documents_{self.shelf}"

    def keys_of(self, index: int, needed: Iterable[bytes | KeyRange] | None = None) -> str:
        """SQL for the index's `key` and `row`, up to a test. As with rows, None means that all are needed."""
        if index == OWN_KEYS:
            return f"FROM keys_{self.shelf} WHERE collection = {self.id} AND"
        return f"FROM entries_{self.shelf} WHERE collection = {self.id} AND number = {index:d} AND"

    @property
    def body(self) -> str:
        """SQL for a row's body."""
        return "body" if self.largest <= _BODY_IN_PLACE else schema.SEALED_BODY

    def get(self, key: bytes) -> tuple[int, bytes] | None:
        if len(key) > _KEY_IN_PLACE:
            return self._get_in_two_steps(key)
        row = f"SELECT row FROM keys_{self.shelf} WHERE collection = ? AND key = ?"
        query = f"SELECT row, {self.body} FROM {self.documents()} WHERE row = ({row})"
        found: tuple[int, bytes] | None = self.connection.execute(query, (self.id, key)).get
        return found

    def _get_in_two_steps(self, key: bytes) -> tuple[int, bytes] | None:
        return next(self.rows(self.lookup(OWN_KEYS, [KeyRange.of(key)])), None)

    def rows(self, numbers: Iterable[int] | None = None) -> Iterator[tuple[int, bytes]]:
        """All rows, or those of the ascending `numbers`. The table may be changed between two of them."""
        return chain.from_iterable(self.pages(numbers))

    def pages(
        self, numbers: Iterable[int] | None = None, expect_few: bool = False, holding: Sequence[bytes] = ()
    ) -> Iterator[list[tuple[int, bytes]]]:
        """The same rows, some at a time. `expect_few` is for a reader that may stop at one of the first.

        Without `numbers`, `holding` leaves out the bodies that hold none of those runs of bytes.
        """
        most = max(1, min(_ROWS_PER_PAGE, 2**24 // (self.largest or 1)))
        sizes = _growing(most) if expect_few else repeat(most)
        if numbers is None:
            query = _scan_query(self.documents(), self.body, len(holding))
            start, stop = self.bounds(None)
            return self._paged(query, sizes, start - 1, *holding, stop)
        return self._chosen(iter(numbers), sizes)

    def _chosen(self, numbers: Iterator[int], sizes: Iterator[int]) -> Iterator[list[Any]]:
        while page := list(islice(numbers, next(sizes))):
            select = f"SELECT row, {self.body} FROM {self.documents(page)} WHERE"
            query = f"{select} row IN ({','.join('?' * len(page))}) ORDER BY row"
            yield fetch(self.connection, query, page)

    def _paged(self, query: str, sizes: Iterable[int], last: int, *values: Any) -> Iterator[list[Any]]:
        """The query's last two parameters are the row to start after, and the size of the page.

        A limit is spelt `+?`, because SQLite compiles a query again for each value of a plain one.
        """
        for size in sizes:
            if found := fetch(self.connection, query, (*values, last, size)):
                yield found
            if len(found) < size:
                return
            last = found[-1][0]

    def numbers(self, rows: range) -> list[int]:
        """The row numbers in the range that are in use."""
        query = f"SELECT row FROM {self.documents()} WHERE row >= ? AND row < ? ORDER BY row"
        return [row for (row,) in fetch(self.connection, query, self.bounds(rows))]

    def bounds(self, rows: range | None) -> tuple[int, int]:
        """The part of the range that is this table's, since other tables may be on its shelf."""
        start, stop = self.id << schema.ROW_BITS, (self.id + 1) << schema.ROW_BITS
        return (start, stop) if rows is None else (max(rows.start, start), min(rows.stop, stop))

    def lookup(self, index: int, ranges: Sequence[KeyRange]) -> list[int]:
        """The ascending numbers of the rows with a key in the ranges."""
        query = f"SELECT row {self.keys_of(index, ranges)} key >= ? AND key < ?"
        found: set[int] = set()
        for bounds in ranges:
            self._check_key_before(index, bounds.low)
            found.update(chain.from_iterable(fetch(self.connection, query, bounds)))
        return damaged() if 0 in found else sorted(found)

    def seek(self, index: int, key: bytes) -> Iterator[int]:
        """The ascending numbers of the rows with just this key, read as they are asked for."""
        if len(key) > _KEY_IN_PLACE:
            return iter(self.lookup(index, [KeyRange.of(key)]))
        query = f"SELECT row {self.keys_of(index, [key])} key = ? AND row > ? ORDER BY row LIMIT +?"
        return (row for page in self._paged(query, _growing(_ROWS_PER_PAGE), 0, key) for (row,) in page)

    def _check_key_before(self, index: int, key: bytes) -> None:
        """A long key that has lost its end compares lower than it should, so a search stops just after it."""
        if len(key) > _KEY_IN_PLACE:
            query = f"SELECT row {self.keys_of(index, ())} key < ? ORDER BY key DESC LIMIT 1"
            if self.connection.execute(query, (key,)).get == 0:
                damaged()

    def has_entry(self, index: int, key: bytes, row: int | None = None) -> bool:
        self._check_key_before(index, key)
        test, values = ("key = ?", (key,)) if row is None else ("key = ? AND row = ?", (key, row))
        query = f"SELECT 1 {self.keys_of(index, [key])} {test} LIMIT 1"
        return bool(self.connection.execute(query, values).get)

    def rows_in_order(self, index: int, keys: KeyRange, most: int, descending: bool) -> list[int]:
        """The rows of the first so many keys in the range."""
        self._check_key_before(index, keys.low)
        query = f"SELECT row {self.keys_of(index, [keys])} key >= ? AND key < ?"
        found = fetch(self.connection, f"{query} ORDER BY key {'DESC' * descending} LIMIT +?", (*keys, most))
        return [row or damaged() for (row,) in found]

    def count_keys(self, index: int, ranges: Sequence[KeyRange], most: int) -> int:
        """How many keys lie in the ranges, counting no further than `most`."""
        keys = self.keys_of(index, ranges)
        query = f"SELECT count(*) FROM (SELECT row {keys} key >= ? AND key < ? LIMIT +?)"
        count = 0
        for bounds in ranges:
            count += self.connection.execute(query, (*bounds, most - count)).get
            if count == most:
                break
        return count

    def data_size(self, rows: range | None = None) -> int:
        query = f"SELECT total(length(body)) FROM {self.documents()} WHERE row >= ? AND row < ?"
        return int(self.connection.execute(query, self.bounds(rows)).get)

    def index_size(self, index: int) -> int:
        return int(self.connection.execute(f"SELECT total(length(key)) {self.keys_of(index)} 1").get)

    def segments(self) -> list[Segment]:
        """The segments in order, as they are after the changes so far."""
        self.flush()
        return segments.unpack(self._segments)

    def anchors(self) -> Anchors:
        return Anchors(self.connection, self.id)

    def notes(self, topic: str) -> Notes:
        return Notes(self.connection, f"notes_{self.shelf}", self.id, topic)

    @property
    def derived(self) -> DerivedData:
        self._may_have_derived = True
        return DerivedData(self.connection, f"notes_{self.shelf}", self.id)

    def next_row(self) -> int:
        """The number that the next inserted row gets. The rows of one insert are numbered in sequence."""
        return self._next_row

    def insert(self, keys: Sequence[bytes], bodies: Sequence[bytes]) -> None:
        self._change()
        if len(keys) == 1:
            self._insert_one(keys[0], bodies[0])
            return
        first, count = self._next_row, self._claim(keys)
        if count:
            # SQLite takes a whole array in one step, without the GIL and twice as fast as from `executemany`.
            insert = f"INSERT OR FAIL INTO documents_{self.shelf} (row, body)"
            values = (first - 1, carray(tuple(bodies), stop=count))
            self.connection.execute(f"{insert} SELECT rowid + ?, value FROM carray(?)", values)
        self.largest = max((self.largest, *map(len, bodies)))
        self.count += count
        while left := first + count - self._next_row:
            segment, offset = divmod(self._next_row, SEGMENT_ROWS)
            taken = min(left, SEGMENT_ROWS - offset)
            self._growth[segment] = self._growth.get(segment, 0) + taken
            self._next_row += taken
        if count < len(keys):
            raise KeyConflict(count)

    def _insert_one(self, key: bytes, body: bytes) -> None:
        row = self._next_row
        if not self._claim_one(key, row):
            raise KeyConflict(0)
        self.connection.execute(f"INSERT INTO documents_{self.shelf} (row, body) VALUES (?, ?)", (row, body))
        if len(body) > self.largest:
            self.largest = len(body)
        self.count += 1
        self._next_row = row + 1
        segment = row // SEGMENT_ROWS
        self._growth[segment] = self._growth.get(segment, 0) + 1

    def _claim_one(self, key: bytes, row: int) -> bool:
        connection = self.connection
        connection.execute(f"INSERT OR IGNORE INTO keys_{self.shelf} VALUES (?, ?, ?)", (self.id, key, row))
        return connection.changes() == 1

    def _claim(self, keys: Sequence[bytes]) -> int:
        """Give the keys to the next rows, up to the first that is taken. Returns how many that is."""
        connection, first = self.connection, self._next_row
        if keys:
            insert = f"INSERT OR IGNORE INTO keys_{self.shelf}"
            values = (self.id, first - 1, carray(tuple(keys)))
            connection.execute(f"{insert} SELECT ?, value, rowid + ? FROM carray(?)", values)
            if connection.changes() == len(keys):
                return len(keys)
            undo = f"DELETE {self.keys_of(OWN_KEYS, ())} key IN (SELECT value FROM carray(?)) AND row >= ?"
            connection.execute(undo, (carray(tuple(keys)), first))
        for position, key in enumerate(keys):
            if not self._claim_one(key, first + position):
                return position
        return len(keys)

    def replace(self, row: int, body: bytes) -> None:
        self._change()
        self.largest = max(self.largest, len(body))
        self.connection.execute(f"UPDATE {self.documents([row])} SET body = ? WHERE row = ?", (body, row))
        self._note_rewrite(row, 0)

    def delete(self, row: int, key: bytes) -> None:
        """The caller removes the row's index entries."""
        self._change()
        self.connection.execute(f"DELETE {self.keys_of(OWN_KEYS, [key])} key = ? AND row = ?", (key, row))
        if not self.connection.changes():  # The key came from an _id that BSON gives back as another value.
            self.connection.execute(f"DELETE {self.keys_of(OWN_KEYS)} row = ?", (row,))
        self.connection.execute(f"DELETE FROM {self.documents([row])} WHERE row = ?", (row,))
        if self.connection.changes():
            self.count -= 1
            self._note_rewrite(row, -1)
        if not self.count:
            self.clear()

    def _note_rewrite(self, row: int, growth: int) -> None:
        segment = row // SEGMENT_ROWS
        self._growth[segment] = self._growth.get(segment, 0) + growth
        self._rewritten.add(segment)

    def clear(self) -> None:
        """Remove every row and index entry, and the data derived from them. The notes stay."""
        self._change()
        is_alone = schema.tenants(self.connection, self.shelf) == 1
        for name in schema.shelf_tables(self.shelf):
            if name == f"notes_{self.shelf}":
                self.derived.clear_all()
            elif is_alone:  # Without a test, SQLite frees whole pages.
                self.connection.execute(f"DELETE FROM {name}")
            elif name == self.documents():
                self.connection.execute(f"DELETE FROM {name} WHERE row >= ? AND row < ?", self.bounds(None))
            else:
                self.connection.execute(f"DELETE FROM {name} WHERE collection = ?", (self.id,))
        self._segments, self._growth, self._rewritten = b"", {}, set()
        self.count = self.largest = 0

    def forget(self) -> None:
        """Remove the notes and anchors, such as the record of what the collection has loaded."""
        self._change()
        self.connection.execute(f"DELETE FROM notes_{self.shelf} WHERE collection = ?", (self.id,))
        self.connection.execute("DELETE FROM anchors WHERE collection = ?", (self.id,))

    def add_entries(self, index: int, entries: Iterable[tuple[bytes, int]]) -> None:
        """Entries are (key, row) pairs."""
        self._change()
        query = f"INSERT INTO entries_{self.shelf} VALUES ({self.id}, {index:d}, ?, ?)"
        self.connection.executemany(query, entries)

    def remove_entries(self, index: int, entries: Sequence[tuple[bytes, int]] | None = None) -> None:
        """Remove these entries, or all of the index's."""
        self._change()
        if entries is None:
            self.connection.execute(f"DELETE {self.keys_of(index)} 1")
        else:
            keys = self.keys_of(index, (key for key, _ in entries))
            self.connection.executemany(f"DELETE {keys} key = ? AND row = ?", entries)

    def configure(self, settings: bytes) -> None:
        self._change()
        self.settings = settings

    def rename(self, namespace: Namespace) -> None:
        self._change()
        self.connection.execute("UPDATE collections SET db = ?, name = ? WHERE id = ?", (*namespace, self.id))
        self.namespace = namespace

    def _change(self) -> None:
        if not self._is_changed:
            self._before_change(self)
            self._is_changed = True

    def flush(self) -> None:
        """Write the figures that have changed to the catalog, as a new version."""
        if not self._is_changed:
            return
        self.version += 1
        for segment, growth in self._growth.items():
            is_rewritten = segment in self._rewritten
            self._segments = segments.with_write(self._segments, segment, growth, self.version, is_rewritten)
            if is_rewritten and self._may_have_derived:
                self.derived.clear(segment)
        self._growth.clear()
        self._rewritten.clear()
        self.connection.execute(
            "UPDATE collections SET settings = ?, version = ?, count = ?, largest = ?, segments = ?,"
            " next_row = ? WHERE id = ?",
            (self.settings, self.version, self.count, self.largest, self._segments, self._next_row, self.id),
        )
        self._is_changed = False

    def reload(self) -> bool:
        """Read the catalog again after a partial rollback. Returns whether the table still exists."""
        self._is_changed = False
        if record := self.connection.execute("SELECT * FROM collections WHERE id = ?", (self.id,)).get:
            self._read(record)
        return bool(record)


@cache
def _scan_query(documents: str, body: str, needles: int) -> str:
    test = f"({' OR '.join([f'instr({body}, ?)'] * needles)}) AND" if needles else ""
    return f"SELECT row, {body} FROM {documents} WHERE {test} row < ? AND row > ? ORDER BY row LIMIT +?"


def _growing(most: int) -> Iterator[int]:
    return chain((min(4, most), min(32, most)), repeat(most))

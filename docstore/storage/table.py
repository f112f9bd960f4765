"""One collection's rows and index entries, inside a transaction."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

from docstore.storage.notes import Notes

# Old SQLite builds take 999 parameters in a statement.
ROWS_PER_STATEMENT = 400

OWN_KEYS = 0
"""The number that stands for the rows' own keys where an index is asked for."""


class Namespace(NamedTuple):
    db: str
    name: str

    def __str__(self) -> str:
        return f"{self.db}.{self.name}"


class KeyRange(NamedTuple):
    """The keys from `low` up to, and without, `high`."""

    low: bytes
    high: bytes


class KeyConflict(Exception):
    """The key at `position` of an insert is taken. The rows before it were inserted."""

    def __init__(self, position: int) -> None:
        self.position = position


class Table:
    """Each row has a number, which gives the natural order; a unique key, for its `_id`; and a BSON body."""

    def __init__(
        self, connection: sqlite3.Connection, record: Sequence[Any], before_change: Callable[["Table"], None]
    ) -> None:
        self.connection = connection
        self.id: int = record[0]
        self.namespace = Namespace(record[1], record[2])
        self.settings: bytes = record[3]  # BSON: the collection's options and indexes.
        self.version: int = record[4]  # Grows with every transaction that changes the table.
        self.count: int = record[5]
        self.largest: int = record[6]  # No body is longer than this.
        self.sql_name = f"documents_{self.id}"
        self._before_change = before_change

    def get(self, key: bytes) -> tuple[int, bytes] | None:
        query = f"SELECT row, body FROM {self.sql_name} WHERE key = ?"
        found: tuple[int, bytes] | None = self.connection.execute(query, (key,)).fetchone()
        return found

    def rows(self, numbers: Iterable[int] | None = None) -> Iterator[tuple[int, bytes]]:
        """All rows, or those of the ascending `numbers`. The table may be changed between two of them."""
        return chain.from_iterable(self.pages(numbers))

    def pages(
        self, numbers: Iterable[int] | None = None, expect_few: bool = False, holding: Sequence[bytes] = ()
    ) -> Iterator[list[tuple[int, bytes]]]:
        """The same rows, some at a time. `expect_few` is for a reader that may stop at one of the first.

        Without `numbers`, `holding` leaves out the bodies that hold none of those runs of bytes.
        """
        select = f"SELECT row, body FROM {self.sql_name} WHERE"
        most = max(1, min(ROWS_PER_STATEMENT, 2**24 // (self.largest or 1)))
        sizes = _growing(most) if expect_few else repeat(most)
        if numbers is None:
            test = f"({' OR '.join(['instr(body, ?)'] * len(holding))}) AND" if holding else ""
            return self._paged(f"{select} {test} row > ? ORDER BY row LIMIT ?", sizes, *holding)
        return self._chosen(select, iter(numbers), sizes)

    def _chosen(self, select: str, numbers: Iterator[int], sizes: Iterator[int]) -> Iterator[list[Any]]:
        while page := list(islice(numbers, next(sizes))):
            query = f"{select} row IN ({','.join('?' * len(page))}) ORDER BY row"
            yield self.connection.execute(query, page).fetchall()

    def _paged(self, query: str, sizes: Iterable[int], *values: bytes) -> Iterator[list[Any]]:
        """The query's last two parameters are the row to start after, and the size of the page."""
        last = 0
        for size in sizes:
            if found := self.connection.execute(query, (*values, last, size)).fetchall():
                yield found
            if len(found) < size:
                return
            last = found[-1][0]

    def lookup(self, index: int, ranges: Iterable[KeyRange]) -> list[int]:
        """The ascending numbers of the rows with a key in the ranges."""
        query = f"SELECT row {self._keys_of(index)} key >= ? AND key < ?"
        return sorted({row for bounds in ranges for (row,) in self.connection.execute(query, bounds)})

    def seek(self, index: int, key: bytes) -> Iterator[int]:
        """The ascending numbers of the rows with just this key, read as they are asked for."""
        query = f"SELECT row {self._keys_of(index)} key = ? AND row > ? ORDER BY row LIMIT ?"
        return (row for page in self._paged(query, _growing(ROWS_PER_STATEMENT), key) for (row,) in page)

    def has_entry(self, index: int, key: bytes, row: int | None = None) -> bool:
        test, values = ("key = ?", (key,)) if row is None else ("key = ? AND row = ?", (key, row))
        query = f"SELECT 1 {self._keys_of(index)} {test} LIMIT 1"
        return bool(self.connection.execute(query, values).fetchall())

    def first_keys(self, index: int, count: int, from_end: bool) -> KeyRange:
        """The range of the lowest or highest `count` keys, and any that equal the last of them."""
        query = f"SELECT key {self._keys_of(index)} 1 ORDER BY key {'DESC' * from_end} LIMIT 1 OFFSET ?"
        (key,) = self.connection.execute(query, (count - 1,)).fetchone()
        return KeyRange(key, b"\xff") if from_end else KeyRange(b"", key + b"\0")

    def count_keys(self, index: int, ranges: Iterable[KeyRange], most: int) -> int:
        """How many keys lie in the ranges, counting no further than `most`."""
        query = f"SELECT count(*) FROM (SELECT row {self._keys_of(index)} key >= ? AND key < ? LIMIT ?)"
        count = 0
        for bounds in ranges:
            count += self.connection.execute(query, (*bounds, most - count)).fetchone()[0]
            if count == most:
                break
        return count

    def _keys_of(self, index: int) -> str:
        if index == OWN_KEYS:
            return f"FROM {self.sql_name} WHERE"
        return f"FROM entries WHERE collection = {self.id} AND number = {index:d} AND"

    def data_size(self) -> int:
        (size,) = self.connection.execute(f"SELECT total(length(body)) FROM {self.sql_name}").fetchone()
        return int(size)

    def index_size(self, index: int) -> int:
        (size,) = self.connection.execute(f"SELECT total(length(key)) {self._keys_of(index)} 1").fetchone()
        return int(size)

    def next_row(self) -> int:
        """The number that the next inserted row gets. The rows of one insert are numbered in sequence."""
        (last,) = self.connection.execute(f"SELECT max(row) FROM {self.sql_name}").fetchone()
        return int(last or 0) + 1

    def insert(self, keys: Sequence[bytes], bodies: Sequence[bytes]) -> None:
        self._before_change(self)
        self.largest = max((self.largest, *map(len, bodies)))
        # OR FAIL keeps the rows before a conflict, so SQLite needs no journal for the statement.
        insert = f"INSERT OR FAIL INTO {self.sql_name} (key, body) VALUES (?, ?)"
        connection = self.connection
        changes, done = connection.total_changes, 0
        try:
            while (end := done + ROWS_PER_STATEMENT) <= len(keys):
                # sqlite3 binds a bytearray at once, but looks for an adapter for each bytes object.
                values = [bytearray()] * (2 * ROWS_PER_STATEMENT)
                values[::2], values[1::2] = map(bytearray, keys[done:end]), map(bytearray, bodies[done:end])
                connection.execute(insert + ", (?, ?)" * (ROWS_PER_STATEMENT - 1), values)
                done = end
            for position in range(done, len(keys)):
                connection.execute(insert, (keys[position], bodies[position]))
        except sqlite3.IntegrityError:
            raise KeyConflict(connection.total_changes - changes) from None
        finally:
            self.count += connection.total_changes - changes

    def replace(self, row: int, body: bytes) -> None:
        self._before_change(self)
        self.largest = max(self.largest, len(body))
        self.connection.execute(f"UPDATE {self.sql_name} SET body = ? WHERE row = ?", (body, row))

    def delete(self, row: int) -> None:
        """The caller removes the row's index entries."""
        self._before_change(self)
        self.count -= self.connection.execute(f"DELETE FROM {self.sql_name} WHERE row = ?", (row,)).rowcount
        if not self.count:
            self.clear()

    def clear(self) -> None:
        """Remove every row and index entry, and the notes, which speak of the rows."""
        self._before_change(self)
        self.connection.execute(f"DELETE FROM {self.sql_name}")
        self.connection.execute("DELETE FROM entries WHERE collection = ?", (self.id,))
        self.connection.execute("DELETE FROM notes WHERE collection = ?", (self.id,))
        self.count = self.largest = 0

    def add_entries(self, index: int, entries: Iterable[tuple[bytes, int]]) -> None:
        """Entries are (key, row) pairs."""
        rows = [(bytearray(key), row) for key, row in entries]
        self.connection.executemany(f"INSERT INTO entries VALUES ({self.id}, {index:d}, ?, ?)", rows)

    def remove_entries(self, index: int, entries: Iterable[tuple[bytes, int]] | None = None) -> None:
        """Remove these entries, or all of the index's."""
        query = f"DELETE FROM entries WHERE collection = {self.id} AND number = {index:d}"
        if entries is None:
            self.connection.execute(query)
        else:
            self.connection.executemany(f"{query} AND key = ? AND row = ?", entries)

    def configure(self, settings: bytes) -> None:
        self._before_change(self)
        self.settings = settings

    def notes(self, topic: str) -> Notes:
        return Notes(self.connection, self.id, topic)


def _growing(most: int) -> Iterator[int]:
    return chain((min(4, most), min(32, most)), repeat(most))

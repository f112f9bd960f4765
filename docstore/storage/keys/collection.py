"""All of a collection's keys. Each has a record of its own, but for the `_id`s that are in runs."""

import heapq
from array import array
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from apsw import Connection, carray

from docstore.storage import segments
from docstore.storage.connection import damaged, fetch
from docstore.storage.keys.ranges import Entry, KeyRange
from docstore.storage.keys.runs import KEY_BYTES, Runs, as_key, id_key_in, runs_among
from docstore.storage.packing import PACKING

OWN_KEYS = 0
"""The number that stands for the rows' own keys where an index is asked for."""

LONGEST_IN_PLACE = 900
"""SQLite keeps at least this much of a key on one page, where a checksum is enough."""

_IN_RANGE = "key >= ? AND key < ?"


class Keys:
    def __init__(self, connection: Connection, collection: int, shelf: int, has_runs: bool) -> None:
        self._connection = connection
        self._collection = collection
        self._shelf = shelf
        self.runs = Runs(connection, collection) if has_runs else None

    def _of(self, index: int) -> str:
        """SQL of the form "FROM ... WHERE ... AND" for the index's `key` and `row`. A test must follow."""
        if index == OWN_KEYS:
            return f"FROM keys_{self._shelf} WHERE collection = {self._collection} AND"
        return f"FROM entries_{self._shelf} WHERE collection = {self._collection} AND number = {index:d} AND"

    def row_of(self, key: bytes) -> int | None:
        if self.runs and (row := self.runs.row_of(key)):
            return row
        self._check_key_before(OWN_KEYS, key)
        found: int | None = self._connection.execute(f"SELECT row {self._of(OWN_KEYS)} key = ?", (key,)).get
        return damaged() if found == 0 else found

    def lookup(self, index: int, ranges: Sequence[KeyRange]) -> list[int]:
        query = f"SELECT row {self._of(index)} {_IN_RANGE}"
        found: set[int] = set()
        for keys in ranges:
            self._check_key_before(index, keys.low)
            found.update(chain.from_iterable(fetch(self._connection, query, keys)))
            if self.runs and index == OWN_KEYS:
                found.update(*(run.rows for run in self.runs.within(keys)))
        return damaged() if 0 in found else sorted(found)

    def entries(self, index: int, keys: KeyRange, most: int = -1, descending: bool = False) -> list[Entry]:
        """The first `most` in the range, or all, in the order of their keys and then of their rows."""
        self._check_key_before(index, keys.low)
        way = "DESC" * descending
        order = f"key {way}" if index == OWN_KEYS else f"key {way}, row {way}"
        query = f"SELECT key, row {self._of(index)} {_IN_RANGE} ORDER BY {order} LIMIT +?"
        found: list[Entry] = fetch(self._connection, query, (*keys, most))
        if self.runs and index == OWN_KEYS:
            step = -1 if descending else 1
            runs = self.runs.within(keys, most, descending)
            more = (zip(map(as_key, run.ids[::step]), run.rows[::step], strict=True) for run in runs)
            merged = heapq.merge(found, chain.from_iterable(more), reverse=descending)
            return list(islice(merged, None if most < 0 else most))
        return found

    def count(self, index: int, keys: KeyRange, most: int) -> int:
        query = f"SELECT count(*) FROM (SELECT row {self._of(index)} {_IN_RANGE} LIMIT +?)"
        count: int = self._connection.execute(query, (*keys, most)).get
        if self.runs and index == OWN_KEYS:
            count += sum(len(run.ids) for run in self.runs.within(keys, min(most, 2**62)))
        return min(count, most)

    def has(self, index: int, key: bytes, row: int | None) -> bool:
        if self.runs and index == OWN_KEYS and (found := self.runs.row_of(key)):
            return row in (None, found)
        self._check_key_before(index, key)
        test, values = ("key = ?", (key,)) if row is None else ("key = ? AND row = ?", (key, row))
        return bool(self._connection.execute(f"SELECT 1 {self._of(index)} {test} LIMIT 1", values).get)

    def _check_key_before(self, index: int, key: bytes) -> None:
        """Fail if damage has made a search for this key miss it.

        A long key whose last page has been zeroed sorts lower than it should, and its row reads as 0.
        """
        if len(key) > LONGEST_IN_PLACE:
            query = f"SELECT row {self._of(index)} key < ? ORDER BY key DESC LIMIT 1"
            if self._connection.execute(query, (key,)).get == 0:
                damaged()

    def size(self, index: int) -> int:
        """The length of all the keys, as if none were in a run."""
        size = int(self._connection.execute(f"SELECT total(length(key)) {self._of(index)} 1").get)
        return size + (KEY_BYTES * self.runs.count() if self.runs and index == OWN_KEYS else 0)

    def indexes(self) -> list[int]:
        """The numbers of the indexes that have keys."""
        query = f"SELECT DISTINCT number FROM entries_{self._shelf} WHERE collection = {self._collection}"
        return [OWN_KEYS, *chain.from_iterable(fetch(self._connection, query))]

    def claim(self, keys: Sequence[bytes], first: int) -> int:
        """Give own keys to the rows from `first` on, up to one that is taken. Returns how many that is."""
        if len(keys) == 1:
            return int(not (self.runs and self.runs.row_of(keys[0])) and self._claim_one(keys[0], first))
        done = 0
        if self.runs:
            for run in runs_among(keys, range(first, first + len(keys)), PACKING.shortest_run):
                done += self._claim_each(keys[done : run.row - first], first + done)
                if done < run.row - first:
                    return done
                if self.count(OWN_KEYS, run.keys, 1):
                    break
                self.runs.add([run])
                done += len(run.ids)
        return done + self._claim_each(keys[done:], first + done)

    def _claim_each(self, keys: Sequence[bytes], first: int) -> int:
        if keys and self.runs:
            keys = keys[: self.runs.first_taken(keys)]
        if not keys:
            return 0
        connection, listed = self._connection, carray(tuple(keys))
        query = f"INSERT OR IGNORE INTO keys_{self._shelf} SELECT ?, value, rowid + ? FROM carray(?)"
        connection.execute(query, (self._collection, first - 1, listed))
        if connection.changes() == len(keys):
            return len(keys)
        undo = f"DELETE {self._of(OWN_KEYS)} key IN (SELECT value FROM carray(?)) AND row >= ?"
        connection.execute(undo, (listed, first))
        return next(
            (done for done, key in enumerate(keys) if not self._claim_one(key, first + done)), len(keys)
        )

    def _claim_one(self, key: bytes, row: int) -> bool:
        query = f"INSERT OR IGNORE INTO keys_{self._shelf} VALUES (?, ?, ?)"
        self._connection.execute(query, (self._collection, key, row))
        return self._connection.changes() == 1

    def gather(self, rows: Sequence[int], bodies: Sequence[bytes]) -> None:
        """Turn the own keys of these rows into runs, where they make any."""
        assert self.runs
        for run in runs_among(list(map(id_key_in, bodies)), rows, PACKING.shortest_run):
            self._connection.execute(f"DELETE {self._of(OWN_KEYS)} {_IN_RANGE}", run.keys)
            if self._connection.changes() + self.runs.remove(run.ids) != len(run.ids):
                damaged("the index of _id does not match the documents")
            self.runs.add([run])

    def add(self, index: int, entries: Iterable[Entry]) -> None:
        table, number = (
            (f"keys_{self._shelf}", "") if index == OWN_KEYS else (f"entries_{self._shelf}", f"{index:d},")
        )
        self._connection.executemany(
            f"INSERT OR IGNORE INTO {table} VALUES ({self._collection}, {number} ?, ?)", entries
        )

    def remove(self, index: int, entries: Iterable[Entry] | None) -> None:
        """Remove these entries of an index, or all of them."""
        if entries is None:
            self._connection.execute(f"DELETE {self._of(index)} 1")
        else:
            self._connection.executemany(f"DELETE {self._of(index)} key = ? AND row = ?", entries)

    def release(self, keys: Sequence[bytes], rows: Sequence[int]) -> bool:
        """Remove the rows' own keys. Returns whether all were found."""
        left = len(keys)
        if self.runs:
            left -= sum(self.runs.remove(run.ids) for run in runs_among(keys, rows, 1))
        if left:
            before = self._connection.total_changes()
            self.remove(OWN_KEYS, zip(keys, rows, strict=True))
            left -= self._connection.total_changes() - before
        return not left

    def release_by_row(self, rows: Sequence[int]) -> None:
        """As `release`, for keys that are not known and not in runs. This reads every own key."""
        query = f"DELETE {self._of(OWN_KEYS)} row IN (SELECT value FROM carray(?))"
        self._connection.execute(query, (carray(array("q", rows)),))

    def remove_segments(self, numbers: Sequence[int]) -> None:
        """Remove every key of the rows in these segments. This reads all the keys."""
        test = f"collection = ? AND row / {segments.SEGMENT_ROWS} IN (SELECT value FROM carray(?))"
        for table in "keys", "entries":
            query = f"DELETE FROM {table}_{self._shelf} WHERE {test}"
            self._connection.execute(query, (self._collection, carray(array("q", numbers))))
        if self.runs:
            self.runs.remove_segments(numbers, segments.SEGMENT_ROWS)

"""Rows that each have a record of their own in SQLite, which makes them quick to change."""

import json
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any

from apsw import Connection, carray

from docstore.storage import seals
from docstore.storage.connection import fetch
from docstore.storage.rows.numbers import Chunk, Numbers, Revised, is_span

_FEW = 16  # Up to this many rows are quicker to fetch one by one than to join in SQLite.
_IN_SPAN = "row >= ? AND row <= ?"
_IN_LIST = "row IN (SELECT value FROM carray(?))"


class LooseRows:
    """Reads and writes a shelf's table of documents. The row numbers passed to it must not be empty."""

    def __init__(self, connection: Connection, shelf: int, largest: int) -> None:
        self._connection = connection
        self._shelf = shelf
        self._table = f"documents_{shelf}"
        self.largest = largest  # No body of the collection is longer than this.

    @property
    def body(self) -> str:
        """SQL for a row's body."""
        return "body" if self.largest <= seals.LONGEST_UNSEALED else seals.CHECKED_BODY

    def by_own_key(self, collection: int, key: bytes) -> tuple[int, bytes] | None:
        """A row and its body in one statement, for the commonest query of small collections."""
        row = f"SELECT row FROM keys_{self._shelf} WHERE collection = ? AND key = ?"
        query = f"SELECT row, {self.body} FROM {self._table} WHERE row = ({row})"
        found: tuple[int, bytes] | None = self._connection.execute(query, (collection, key)).get
        return found

    def page(self, wanted: Numbers, most: int, holding: Sequence[bytes]) -> tuple[list[Any], int]:
        """Up to `most` rows with their bodies, and the row number to go on from."""
        test, values = _test(wanted)
        query = _page_query(self._table, self.body, test, len(holding))
        found = fetch(self._connection, query, (*values, *holding, most))
        return found, 1 + (found[-1][0] if len(found) == most else wanted[-1])

    def chunk(self, wanted: Numbers, most: int, room: int) -> tuple[Chunk, int]:
        """Up to `most` bodies that fit in `room` bytes, and the row number to go on from."""
        test, values = _test(wanted)
        rows, start = f"FROM {self._table} WHERE {test} ORDER BY row LIMIT +?", wanted[0]
        if most * self.largest > room:
            lengths = fetch(self._connection, f"SELECT length(body) {rows}", (*values, most))
            fitting = bisect_right(list(accumulate(length for (length,) in lengths)), room)
            if lengths and not fitting:
                return Chunk(b"", 0), start
            most = fitting or most
        if min(most, len(wanted)) <= _FEW:
            found, rest = self.page(wanted, most, ())
            return Chunk(b"".join([body for _, body in found]), len(found)), rest
        # Joining inside SQLite takes one step, where fetching rows would give up the GIL for each. SQLite
        # does not promise the order of the join, so that is checked. Asking it to sort takes twice as long.
        joined = "SELECT CAST(group_concat(body, ''{0}) AS BLOB), json_group_array(row - ?{0}) FROM "
        joined += f"(SELECT row, {self.body} AS body {rows})"
        for order in "", " ORDER BY row":
            data, listed = self._connection.execute(joined.format(order), (start, *values, most)).get
            is_consecutive = listed == _consecutive(count := listed.count(",") + 1)  # This needs no parsing.
            offsets = range(count) if is_consecutive else json.loads(listed)
            if is_consecutive or offsets == sorted(offsets):
                break
        rest = 1 + (start + offsets[-1] if len(offsets) == most else wanted[-1])
        return Chunk(data or b"", len(offsets)), rest

    def revised(self, wanted: Numbers, most: int) -> tuple[list[Revised], int]:
        """As `page`, with each row's revision."""
        test, values = _test(wanted)
        query = _page_query(self._table, f"{self.body}, {seals.REVISION}", test, 0)
        found = fetch(self._connection, query, (*values, most))
        return found, 1 + (found[-1][0] if len(found) == most else wanted[-1])

    def numbers(self, span: Numbers) -> list[int]:
        query = f"SELECT row FROM {self._table} WHERE {_IN_SPAN} ORDER BY row"
        return [row for (row,) in fetch(self._connection, query, (span[0], span[-1]))]

    def size(self, span: Numbers) -> int:
        query = f"SELECT total(length(body)) FROM {self._table} WHERE {_IN_SPAN}"
        return int(self._connection.execute(query, (span[0], span[-1])).get)

    def append(self, first: int, bodies: Sequence[bytes]) -> None:
        insert = f"INSERT OR FAIL INTO {self._table}"
        if self.largest > seals.LONGEST_UNSEALED:
            self.restore((row, body, 0) for row, body in enumerate(bodies, first))
        elif len(bodies) == 1:
            self._connection.execute(f"{insert} (row, body) VALUES (?, ?)", (first, bodies[0]))
        else:
            # SQLite takes a whole array in one step, without the GIL and twice as fast as from `executemany`.
            query = f"{insert} (row, body) SELECT rowid + ?, value FROM carray(?)"
            self._connection.execute(query, (first - 1, carray(tuple(bodies))))

    def restore(self, rows: Iterable[Revised]) -> None:
        """Add rows under the numbers that they have, unless those are in use."""
        records = ((row, body, seals.seal(body, revision)) for row, body, revision in rows)
        self._connection.executemany(f"INSERT OR IGNORE INTO {self._table} VALUES (?, ?, ?)", records)

    def replace(self, row: int, body: bytes) -> None:
        query = f"UPDATE {self._table} SET body = ?, seal = ? + {seals.NEXT_REVISION} WHERE row = ?"
        self._connection.execute(query, (body, seals.seal(body), row))

    def delete(self, wanted: Numbers) -> int:
        """Returns how many rows there were."""
        test, values = _test(wanted)
        self._connection.execute(f"DELETE FROM {self._table} WHERE {test}", values)
        return self._connection.changes()


def _test(wanted: Numbers) -> tuple[str, tuple[Any, ...]]:
    if is_span(wanted):
        return _IN_SPAN, (wanted[0], wanted[-1])
    return _IN_LIST, (carray(array("q", wanted)),)


@cache
def _page_query(table: str, columns: str, test: str, needles: int) -> str:
    """The limit is spelt `+?`, because SQLite compiles a query again for each value of a plain one."""
    holding = f"AND ({' OR '.join([f'instr({columns}, ?)'] * needles)})" if needles else ""
    return f"SELECT row, {columns} FROM {table} WHERE {test} {holding} ORDER BY row LIMIT +?"


@lru_cache(maxsize=16)
def _consecutive(count: int) -> str:
    return json.dumps(list(range(count)), separators=(",", ":"))

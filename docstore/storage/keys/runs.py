"""Consecutive ObjectIds on consecutive rows, as generated `_id`s are. One record stands for a whole run.

An "id" here is an ObjectId's sort key, read as one big number. If ids 500 to 599 are on rows 20 to 119, the
run is `Run(range(500, 600), 20)`. A run has no gaps, so deleting a row from its middle leaves two runs.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, groupby
from operator import sub
from typing import NamedTuple

from apsw import Connection, carray

from docstore.storage.connection import fetch
from docstore.storage.keys.ranges import KeyRange
from docstore.values import order

KEY_BYTES = 13
_IDS = range(order.OBJECT_ID[0] << 96, (order.OBJECT_ID[0] + 1) << 96)
_ID_FIELD = b"\x07_id\x00"
# The two bytes of each 16-bit number in turn.
_HIGH_BYTES = b"".join(bytes([byte]) * 256 for byte in range(256))
_LOW_BYTES = bytes(range(256)) * 256


class Run(NamedTuple):
    ids: range
    row: int  # The row of the first id.

    @property
    def rows(self) -> range:
        return range(self.row, self.row + len(self.ids))

    @property
    def keys(self) -> KeyRange:
        return KeyRange(as_key(self.ids.start), as_key(self.ids.stop))

    def within(self, start: int, stop: int) -> "Run":
        ids = range(max(start, self.ids.start), min(stop, self.ids.stop))
        return Run(ids, self.row + ids.start - self.ids.start)


def as_key(id: int) -> bytes:
    return id.to_bytes(KEY_BYTES, "big")


def _first_from(bound: bytes) -> int:
    """The lowest id whose key is not below the bound."""
    id = int.from_bytes(bound[:KEY_BYTES].ljust(KEY_BYTES, b"\0"), "big") + (len(bound) > KEY_BYTES)
    return min(max(id, _IDS.start), _IDS.stop)


def id_key_in(body: bytes) -> bytes:
    """The key of a body that starts with an ObjectId as its `_id`, or else nothing."""
    return order.OBJECT_ID + body[9:21] if body[4:9] == _ID_FIELD else b""


def runs_among(keys: Sequence[bytes], rows: Sequence[int], shortest: int) -> Iterator[Run]:
    """The runs of at least `shortest` ids among these rows' keys, in the order given."""
    if isinstance(rows, range) and len(keys) >= shortest and (whole := _as_one_run(keys)):
        yield Run(whole, rows.start)
        return
    for stretch in [slice(0, len(rows))] if isinstance(rows, range) else _stretches(rows, shortest):
        ids = [int.from_bytes(key, "big") for key in keys[stretch]]
        for part in _stretches(ids, shortest):
            if ids[part.start] in _IDS and ids[part.stop - 1] in _IDS:
                yield Run(range(ids[part.start], ids[part.stop - 1] + 1), rows[stretch.start + part.start])


def _as_one_run(keys: Sequence[bytes]) -> range | None:
    """The ids, if they are consecutive and differ only in their last two bytes.

    This is the usual case in a load. Comparing all the bytes at once is much quicker than a loop over keys.
    """
    first = int.from_bytes(keys[0], "big")
    low, length = first % 2**16, len(keys)
    if first not in _IDS or low + length > 2**16:
        return None
    expected = bytearray(keys[0] * length)
    expected[KEY_BYTES - 2 :: KEY_BYTES] = _HIGH_BYTES[low : low + length]
    expected[KEY_BYTES - 1 :: KEY_BYTES] = _LOW_BYTES[low : low + length]
    return range(first, first + length) if expected == b"".join(keys) else None


def _stretches(numbers: Iterable[int], shortest: int) -> Iterator[slice]:
    """Where the numbers go up by one at each step: [7, 8, 9, 4] gives 0:3, and 3:4."""
    start = 0
    for _, same in groupby(map(sub, numbers, count())):
        stop = start + len(list(same))
        if stop - start >= shortest:
            yield slice(start, stop)
        start = stop


class Runs:
    def __init__(self, connection: Connection, collection: int) -> None:
        self._connection = connection
        self._table = f"runs_{collection}"

    def row_of(self, key: bytes) -> int | None:
        if key[:1] != order.OBJECT_ID:
            return None
        query = f"SELECT first, row FROM {self._table} WHERE last >= ? ORDER BY last LIMIT 1"
        found: tuple[bytes, int] | None = self._connection.execute(query, (key,)).get
        if found is None or found[0] > key:
            return None
        return found[1] + int.from_bytes(key, "big") - int.from_bytes(found[0], "big")

    def first_taken(self, keys: Sequence[bytes]) -> int:
        """The position of the first key that a run holds, or else the number of keys."""
        first = f"SELECT first FROM {self._table} WHERE last >= value ORDER BY last LIMIT 1"
        query = f"SELECT min(rowid) FROM carray(?) WHERE ({first}) <= value"
        taken: int | None = self._connection.execute(query, (carray(tuple(keys)),)).get
        return len(keys) if taken is None else taken - 1

    def within(self, keys: KeyRange, most: int = -1, descending: bool = False) -> list[Run]:
        """The parts of runs that lie in the range: all, or at least enough for `most` keys."""
        start, stop = _first_from(keys.low), _first_from(keys.high)
        runs = (
            self._overlapping(start, stop, -1 if most < 0 else most + 1, descending) if start < stop else ()
        )
        return [part for run in runs if (part := run.within(start, stop)).ids]

    def _overlapping(self, start: int, stop: int, most: int = -1, descending: bool = False) -> list[Run]:
        """The runs with ids in the range. The first run after the range may be among them too."""
        end = f"ifnull((SELECT min(last) FROM {self._table} WHERE last >= ?2), ?2)"
        query = f"SELECT first, last, row FROM {self._table} WHERE last >= ?1 AND last <= {end}"
        query += f" ORDER BY last {'DESC' * descending} LIMIT +?3"
        return [
            Run(range(int.from_bytes(first, "big"), int.from_bytes(last, "big") + 1), row)
            for first, last, row in fetch(self._connection, query, (as_key(start), as_key(stop - 1), most))
        ]

    def add(self, runs: Iterable[Run]) -> None:
        records = [(as_key(ids[-1]), as_key(ids[0]), row, len(ids)) for ids, row in runs if ids]
        self._connection.executemany(f"INSERT INTO {self._table} VALUES (?, ?, ?, ?)", records)

    def remove(self, ids: range) -> int:
        """Returns how many of them the runs held."""
        runs = [run for run in self._overlapping(ids.start, ids.stop) if run.ids.start < ids.stop]
        self._delete(runs)
        for run in runs:
            self.add([run.within(_IDS.start, ids.start), run.within(ids.stop, _IDS.stop)])
        return sum(len(run.within(ids.start, ids.stop).ids) for run in runs)

    def remove_segments(self, numbers: Sequence[int], segment_rows: int) -> None:
        """Remove the ids of every row in these segments. This reads all the runs."""
        touches = "value BETWEEN run.row / ?2 AND (run.row + run.count - 1) / ?2"
        query = f"SELECT first, row, count FROM {self._table} AS run"
        query += f" WHERE EXISTS (SELECT 1 FROM carray(?1) WHERE {touches})"
        gone = set(numbers)
        for first, row, length in fetch(self._connection, query, (carray(array("q", numbers)), segment_rows)):
            start = int.from_bytes(first, "big")
            self._delete([run := Run(range(start, start + length), row)])
            kept = set(range(row // segment_rows, run.rows[-1] // segment_rows + 1)) - gone
            starts = (start - row + number * segment_rows for number in kept)
            self.add(run.within(id, id + segment_rows) for id in starts)

    def _delete(self, runs: Iterable[Run]) -> None:
        lasts = [(as_key(run.ids[-1]),) for run in runs]
        self._connection.executemany(f"DELETE FROM {self._table} WHERE last = ?", lasts)

    def count(self) -> int:
        return int(self._connection.execute(f"SELECT total(count) FROM {self._table}").get)

"""A collection's blocks in SQLite, laid out so as to waste little of its pages.

SQLite puts the end of a long record on pages of its own, and the rest beside other records, where anything
over half a page wastes the other half. So a block's record keeps as much of its compressed bodies as fills
whole pages, and the remainder goes to short records in a second table.
"""

from collections.abc import Iterable
from typing import Any

from apsw import Connection

from docstore.storage import schema
from docstore.storage.connection import damaged, fetch
from docstore.storage.rows.block import BlockRecord
from docstore.storage.rows.numbers import Numbers

_PIECE_BYTES = 1_000  # SQLite keeps about this much of a long record in place, whatever its length.
_OWN_PAGE_BYTES = schema.PAGE_BYTES - schema.CHECKSUM_BYTES - 4
_PLACES = 16  # Each block has this many numbers for its pieces.


def _places(first_row: int, last_row: int) -> tuple[int, int]:
    """The first and last numbers for pieces of the blocks that end at these rows."""
    start, stop = (row % 2**schema.ROW_BITS * _PLACES for row in (first_row, last_row))
    return start, stop + _PLACES - 1


class BlockTable:
    def __init__(self, connection: Connection, collection: int) -> None:
        self._connection = connection
        self._blocks, self._pieces = f"blocks_{collection}", f"pieces_{collection}"

    def first_from(self, row: int) -> BlockRecord | None:
        """The first block that ends at or after the row."""
        query = f"SELECT * FROM {self._blocks} WHERE last >= ? ORDER BY last LIMIT 1"
        if (found := self._connection.execute(query, (row,)).get) is None:
            return None
        last, rows, size, details, start = found
        if last < row:
            damaged("a block of documents is out of place")
        query = f"SELECT piece FROM {self._pieces} WHERE place BETWEEN ? AND ? ORDER BY place"
        pieces = [piece for (piece,) in fetch(self._connection, query, _places(last, last))]
        return BlockRecord(last, rows, size, details, b"".join([start, *pieces]))

    def overlapping(self, columns: str, span: Numbers) -> list[Any]:
        """Some columns of each block that may have rows in the span."""
        end = f"ifnull((SELECT min(last) FROM {self._blocks} WHERE last >= ?2), ?2)"
        query = f"SELECT {columns} FROM {self._blocks} WHERE last >= ?1 AND last <= {end} ORDER BY last"
        return fetch(self._connection, query, (span[0], span[-1]))

    def add(self, blocks: Iterable[BlockRecord]) -> None:
        records: list[BlockRecord] = []
        pieces: list[tuple[int, bytes]] = []
        for block in blocks:
            frame, place = block.bodies, _places(block.last, block.last)[0]
            remainder = (len(frame) + len(block.details or b"") - _PIECE_BYTES) % _OWN_PAGE_BYTES
            cut = max(0, len(frame) - remainder) if _PIECE_BYTES < remainder < len(frame) else len(frame)
            records.append(block._replace(bodies=frame[:cut]))
            starts = range(cut, len(frame), _PIECE_BYTES)
            pieces += enumerate((frame[start : start + _PIECE_BYTES] for start in starts), place)
        self._connection.executemany(f"REPLACE INTO {self._blocks} VALUES (?, ?, ?, ?, ?)", records)
        self._connection.executemany(f"REPLACE INTO {self._pieces} VALUES (?, ?)", pieces)

    def delete(self, first_row: int, last_row: int) -> int:
        """Delete the blocks that end from one row to the other. Returns how many rows they had."""
        blocks, ends = f"FROM {self._blocks} WHERE last BETWEEN ? AND ?", (first_row, last_row)
        rows = int(self._connection.execute(f"SELECT total(rows) {blocks}", ends).get)
        self._connection.execute(f"DELETE {blocks}", ends)
        self._connection.execute(f"DELETE FROM {self._pieces} WHERE place BETWEEN ? AND ?", _places(*ends))
        return rows

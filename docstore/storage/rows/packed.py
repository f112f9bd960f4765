"""Rows in compressed blocks. A change to one row writes its whole block again."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from math import ceil
from typing import Any

from apsw import Connection

from docstore.storage import segments
from docstore.storage.connection import damaged
from docstore.storage.packing import PACKING
from docstore.storage.rows.block import Block, pack, unpack_details
from docstore.storage.rows.block_table import BlockTable
from docstore.storage.rows.numbers import Chunk, Numbers, Revised, is_span, within

_BLOCK_BYTES = 2**18  # Long documents make blocks of fewer rows, so that one row stays quick to reach.
UNWRITTEN_BYTES = 32 * 2**20  # Changed blocks are written once they hold this much.


class PackedRows:
    """Has the methods of `LooseRows`, but each read gives rows of only one block.

    The block that was used last stays unpacked. So do those that have been changed, until `flush` or until
    they take too much memory. So a write to many rows packs each block once, whatever their order.
    """

    def __init__(self, connection: Connection, collection: int) -> None:
        self._table = BlockTable(connection, collection)
        self._open: Block | None = None
        self._unwritten: dict[int, Block] = {}  # The changed blocks, by the `last` of their stored records.
        self._unwritten_bytes = 0

    def _find(self, wanted: Numbers) -> tuple[Block, Sequence[int]] | None:
        """The first block that ends at or after the first number, and where it has wanted rows."""
        block, row = self._open, wanted[0]
        if block is None or not block.first <= row <= block.last:
            if (record := self._table.first_from(row)) is None:
                return None
            block = self._open = self._unwritten.get(record.last) or Block(record)
        return block, block.positions(within(wanted, block.first, block.last + 1))

    def page(self, wanted: Numbers, most: int, holding: Sequence[bytes]) -> tuple[list[Any], int]:
        if not (found := self._find(wanted)):
            return [], wanted[-1] + 1
        block, positions = found
        if holding and not block.may_hold(holding):
            return [], block.last + 1
        taken = positions[:most]
        rows = list(zip(map(block.numbers.__getitem__, taken), block.chosen(taken), strict=True))
        if holding:
            rows = sorted({row for needle in holding for row in rows if needle in row[1]})
        return rows, _rest(block, positions, len(taken))

    def chunk(self, wanted: Numbers, most: int, room: int) -> tuple[Chunk, int]:
        if not (found := self._find(wanted)):
            return Chunk(b"", 0), wanted[-1] + 1
        block, positions = found
        taken = positions[:most]
        if len(data := block.joined(taken)) > room:
            taken = taken[: bisect_right(list(accumulate(map(len, block.chosen(taken)))), room)]
            data = block.joined(taken)
        return Chunk(data, len(taken)), _rest(block, positions, len(taken))

    def revised(self, wanted: Numbers, most: int) -> tuple[list[Revised], int]:
        if not (found := self._find(wanted)):
            return [], wanted[-1] + 1
        block, positions = found
        taken = positions[:most]
        bodies = zip(taken, block.chosen(taken), strict=True)
        rows = [(block.numbers[place], body, block.revisions[place]) for place, body in bodies]
        return rows, _rest(block, positions, len(taken))

    def _overlapping(self, columns: str, span: Numbers) -> list[Any]:
        """The blocks that may have rows in the span."""
        self.flush()
        return self._table.overlapping(columns, span)

    def numbers(self, span: Numbers) -> list[int]:
        listed = (unpack_details(*block)[0] for block in self._overlapping("last, rows, details", span))
        return list(chain.from_iterable(within(numbers, span[0], span[-1] + 1) for numbers in listed))

    def size(self, span: Numbers) -> int:
        blocks = self._overlapping("last, size", span)
        total = sum(size for _, size in blocks[1:-1])
        for last in {last for last, _ in blocks[:1] + blocks[-1:]}:  # These may reach beyond the span.
            if found := self._find([last]):
                total += len(found[0].joined(found[0].positions(span)))
        return total

    def add(self, numbers: Numbers, bodies: Sequence[bytes], revisions: Sequence[int]) -> None:
        """Store the rows as new blocks. No existing block may have a row between the first and the last."""
        self._table.add(pack(numbers[cut], bodies[cut], revisions[cut]) for cut in _cuts(numbers, bodies))

    def copy_to(self, other: "PackedRows", span: Numbers) -> None:
        """Copy the blocks that may have rows in the span."""
        for (last,) in self._overlapping("last", span):
            other._table.add([self._table.first_from(last) or damaged()])

    def replace(self, row: int, body: bytes) -> None:
        if (found := self._find([row])) and found[1]:
            found[0].replace(found[1][0], body)
            self._write_later(found[0], len(body))

    def delete(self, wanted: Numbers) -> int:
        """Returns how many rows there were."""
        deleted = 0
        while wanted and (found := self._find(wanted)):
            block, positions = found
            if positions:
                block.delete(positions)
                self._write_later(block)
            deleted += len(positions)
            wanted = within(wanted, block.last + 1, wanted[-1] + 1)
            if is_span(wanted) and wanted[0] == block.last + 1:
                # The blocks that end within the span also begin in it, so they go without being unpacked.
                self.flush()
                deleted += self._table.delete(wanted[0], wanted[-1])
        return deleted

    def _write_later(self, block: Block, new_bytes: int = 0) -> None:
        self._unwritten_bytes += new_bytes + (0 if block.last in self._unwritten else block.size)
        self._unwritten[block.last] = block
        if self._unwritten_bytes > UNWRITTEN_BYTES:
            self.flush()

    def flush(self) -> None:
        """Write the changed blocks."""
        if not self._unwritten:
            return
        for last, block in sorted(self._unwritten.items()):
            self._table.delete(last, last)
            self.add(block.numbers, block.bodies, block.revisions)
        self._open, self._unwritten, self._unwritten_bytes = None, {}, 0


def _rest(block: Block, positions: Sequence[int], taken: int) -> int:
    """The row number to go on from."""
    return block.numbers[positions[taken]] if taken < len(positions) else block.last + 1


def _cuts(numbers: Numbers, bodies: Sequence[bytes]) -> Iterator[slice]:
    """Divide rows into blocks of about equal length. No block reaches across the end of a segment."""
    start = 0
    while start < len(numbers):
        stop = bisect_right(numbers, numbers[start] | (segments.SEGMENT_ROWS - 1), start)
        rows = ceil((stop - start) / max(1, round((stop - start) / PACKING.block_rows)))
        if sum(lengths := list(map(len, bodies[start : start + rows]))) > _BLOCK_BYTES:
            rows = max(1, bisect_right(list(accumulate(lengths)), _BLOCK_BYTES))
        yield slice(start, start + rows)
        start += rows

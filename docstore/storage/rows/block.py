"""A block: some hundreds of neighbouring rows, whose bodies are compressed together."""

import struct
import sys
from bisect import bisect_left
from collections.abc import Sequence
from itertools import repeat
from operator import sub
from typing import NamedTuple

from docstore.storage.connection import damaged
from docstore.storage.rows.numbers import Numbers, is_span

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.checksum_flag: 1,
}
_read_length = struct.Struct("<i").unpack_from


class BlockRecord(NamedTuple):
    """A block as it is stored."""

    last: int  # The number of its last row.
    rows: int
    size: int  # The length of its bodies.
    # Each row's distance from the last, then each row's revision, as 32-bit numbers in a Zstandard frame.
    # It is None if the rows are consecutive, and none has been replaced.
    details: bytes | None
    bodies: bytes  # End to end, in a Zstandard frame with a checksum.


def pack(numbers: Numbers, bodies: Sequence[bytes], revisions: Sequence[int]) -> BlockRecord:
    data, last, details = b"".join(bodies), numbers[-1], None
    if not is_span(numbers) or any(revisions):
        listed = struct.pack(f"<{2 * len(numbers)}I", *map(sub, repeat(last), numbers), *revisions)
        details = zstd.compress(listed, options=_OPTIONS)
    return BlockRecord(last, len(numbers), len(data), details, zstd.compress(data, options=_OPTIONS))


def unpack_details(last: int, rows: int, details: bytes | None) -> tuple[Numbers, list[int]]:
    """The numbers and the revisions of a block's rows."""
    if details is None:
        return range(last - rows + 1, last + 1), [0] * rows
    listed = struct.unpack(f"<{2 * rows}I", _decompress(details, 8 * rows))
    return list(map(sub, repeat(last), listed[:rows])), list(listed[rows:])


def _decompress(frame: bytes, size: int) -> bytes:
    try:
        data = zstd.ZstdDecompressor().decompress(frame, size + 1)
    except zstd.ZstdError:
        data = b""
    return data if len(data) == size else damaged("a block of documents cannot be unpacked")


class Block:
    """An unpacked block. Its bodies are cut apart only when that is needed, as scans take them whole."""

    def __init__(self, record: BlockRecord) -> None:
        self.numbers, self.revisions = unpack_details(record.last, record.rows, record.details)
        # These three are as it is stored, whatever has changed since.
        self.first, self.last, self.size = self.numbers[0], record.last, record.size
        self.is_changed = False
        self._data = _decompress(record.bodies, record.size)
        self._bodies: list[bytes] | None = None

    @property
    def bodies(self) -> list[bytes]:
        if self._bodies is None:
            data, end = self._data, 0
            self._bodies = [data[end : (end := end + _read_length(data, end)[0])] for _ in self.numbers]
        return self._bodies

    def positions(self, wanted: Numbers) -> Sequence[int]:
        """The positions in the block of those wanted rows that it has."""
        numbers = self.numbers
        if is_span(wanted):
            return range(bisect_left(numbers, wanted[0]), bisect_left(numbers, wanted[-1] + 1))
        places = ((bisect_left(numbers, row), row) for row in wanted)
        return [place for place, row in places if place < len(numbers) and numbers[place] == row]

    def chosen(self, positions: Sequence[int]) -> list[bytes]:
        if len(positions) == 1:
            return [self.joined(positions)]
        return list(map(self.bodies.__getitem__, positions))

    def joined(self, positions: Sequence[int]) -> bytes:
        if self._bodies is not None or not is_span(positions):
            return b"".join(map(self.bodies.__getitem__, positions))
        start = self._after(0, positions[0])
        is_to_end = positions[-1] == len(self.numbers) - 1
        return self._data[start : None if is_to_end else self._after(start, len(positions))]

    def _after(self, offset: int, bodies: int) -> int:
        data = self._data
        for _ in range(bodies):
            offset += _read_length(data, offset)[0]
        return offset

    def may_hold(self, needles: Sequence[bytes]) -> bool:
        return self.is_changed or any(needle in self._data for needle in needles)

    def replace(self, position: int, body: bytes) -> None:
        self.is_changed = True
        self.bodies[position] = body
        self.revisions[position] = (self.revisions[position] + 1) % 2**31

    def delete(self, positions: Sequence[int]) -> None:
        self.is_changed = True
        bodies, numbers = self.bodies, list(self.numbers)
        for position in reversed(positions):
            del bodies[position], numbers[position], self.revisions[position]
        self.numbers = numbers

"""The rows that a collection deleted last. They show a transaction that a key has come and gone.

Each is a row number and a checksum of its key, in the collection's record, so a delete needs no further page.
"""

import struct
from collections.abc import Callable, Sequence
from zlib import crc32

_DEPARTURE = struct.Struct(">qI")
_MOST = 100


def add(packed: bytes, rows: Sequence[int], keys: Sequence[bytes]) -> bytes:
    new = b"".join(map(_DEPARTURE.pack, rows[-_MOST:], map(crc32, keys[-_MOST:])))
    return (packed + new)[-_MOST * _DEPARTURE.size :]


def since(packed: bytes, first_row: int, deleted: int) -> Callable[[bytes], bool]:
    """A test of whether a key may be that of one of the `deleted` rows from `first_row` on."""
    known = [checksum for row, checksum in _DEPARTURE.iter_unpack(packed) if row >= first_row]
    return lambda key: len(known) < deleted or crc32(key) in known

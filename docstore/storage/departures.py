"""The last 100 rows that a collection has deleted.

A transaction that inserts an `_id` conflicts with anyone who has inserted and deleted it in the meantime, and
only this list shows that. Each entry is a row number and a checksum of its key. The list is kept in the
collection's record in the catalog, so it costs a delete no further page.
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
    """Gives a function that says whether a key may belong to one of the `deleted` rows from `first_row` on.

    If the list no longer has them all, any key may.
    """
    known = [checksum for row, checksum in _DEPARTURE.iter_unpack(packed) if row >= first_row]
    return lambda key: len(known) < deleted or crc32(key) in known

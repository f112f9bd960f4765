"""The rows of a Polars frame as BSON, with no dict or value made in Python.

Every document is the same sequence of pieces. Each piece is picked from a pool of byte strings: a column's
texts, a field's possible heads, or the 65,536 pairs of bytes that numbers are made of. One gather puts the
pieces in order, which leaves the documents end to end in one buffer.
"""

import struct
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

import polars as pl

from docstore.values.types import INT32

_DOUBLE, _STRING, _OBJECT_ID, _BOOLEAN, _DATE, _NULL, _INT32, _INT64 = (
    bytes([code]) for code in b"\x01\x02\x07\x08\x09\x0a\x10\x12"
)
_NO_BYTES = 2**16  # Its place in the pool of pairs.
_ROWS_AT_ONCE = 2**14


class _Piece(NamedTuple):
    pool: pl.Series
    place: pl.Expr


def encode_frame(frame: pl.DataFrame, optional: Collection[str]) -> list[bytes]:
    """What `bson.encode` gives for each row. The types are those of a `RecordFrame`."""
    if not frame.height:
        return []
    pieces = list(_pieces(frame, optional))
    pools = {id(piece.pool): piece.pool for piece in pieces}
    starts = dict(zip(pools, accumulate(map(len, pools.values()), initial=0), strict=False))
    pool = pl.concat(pools.values(), rechunk=True)
    pool_sizes = pool.bin.size()
    places = pl.concat_arr((piece.place + starts[id(piece.pool)]).cast(pl.UInt32) for piece in pieces)
    bodies: list[bytes] = []
    for rows in frame.rechunk().select_seq(places).iter_slices(_ROWS_AT_ONCE):
        flat = rows.to_series().explode()
        sizes = pool_sizes.gather(flat).reshape((-1, len(pieces))).arr.sum()
        firsts = pl.int_range(0, len(flat), len(pieces), dtype=pl.UInt32, eager=True)
        flat.scatter(firsts, sizes % 2**16).scatter(firsts + 1, sizes // 2**16)
        bodies += _cut(pool.gather(flat), sizes)
    return bodies


def _cut(pieces: pl.Series, sizes: pl.Series) -> list[bytes]:
    """Polars joins only texts, but its cast to lists of bytes lays binary values end to end."""
    joined = pieces.cast(pl.List(pl.UInt8)).explode(empty_as_null=False).implode().cast(pl.Binary)
    whole, size = pl.lit(joined.new_from_index(0, len(sizes))), pl.lit(sizes)
    return pl.select(whole.bin.slice(size.cum_sum() - size, size)).to_series().to_list()


def _pieces(frame: pl.DataFrame, optional: Collection[str]) -> Iterator[_Piece]:
    """The first two stand for the document's size, which is known only once all the others are."""
    zero = pl.repeat(0, pl.len(), dtype=pl.UInt32)
    yield from [_Piece(_all_pairs(), zero)] * 2
    owed = b""  # The NUL that ends a text goes out with the next head.
    for column in frame:
        name, value = column.name.encode() + b"\0", pl.nth(frame.get_column_index(column.name))
        is_present = value.is_not_null().cast(pl.UInt32)
        absent = b"" if column.name in optional else _NULL + name
        if column.null_count() == len(column):
            owed += absent
        elif column.dtype == pl.String:
            length_bits = int(column.str.len_bytes().max()).bit_length()  # type: ignore[arg-type]
            pool = _text_heads(owed, absent[:-1], name, length_bits)
            yield _Piece(pool, (value.str.len_bytes() + 1).fill_null(0))
            yield _own_values(column.cast(pl.Binary))
            owed = absent[-1:]  # A null ends in a NUL too.
            if not absent:
                yield _Piece(pl.Series([b"", b"\0"]), is_present)
        else:
            heads, choice, rest = _fixed_size(column, value, name)
            pool = pl.Series([owed + head for head in (absent, *heads)])
            yield _Piece(pool, is_present + choice.cast(pl.UInt32).fill_null(0))
            yield from rest
            owed = b""
    yield _Piece(pl.Series([owed + b"\0"]), zero)


def _fixed_size(column: pl.Series, value: pl.Expr, name: bytes) -> tuple[list[bytes], pl.Expr, list[_Piece]]:
    """The heads that a value may have, whether it has the second, and the pieces that follow."""
    if column.dtype == pl.Boolean:
        return [_BOOLEAN + name + b"\0", _BOOLEAN + name + b"\1"], value, []
    if column.dtype == pl.Int64:
        if column.min() in INT32 and column.max() in INT32:
            return [_INT32 + name], pl.lit(False), _pairs(value, 2)
        is_long = ~value.is_between(INT32.start, INT32.stop - 1)
        pairs = _pairs(value, 2) + _pairs(pl.when(is_long).then(value), 4)[2:]
        return [_INT32 + name, _INT64 + name], is_long, pairs
    if column.dtype == pl.Binary:
        return [_OBJECT_ID + name], pl.lit(False), [_own_values(column)]
    if column.dtype == pl.Float64:
        return [_DOUBLE + name], pl.lit(False), _pairs(value, 4)
    return [_DATE + name], pl.lit(False), _pairs(value.to_physical(), 4)


def _own_values(column: pl.Series) -> _Piece:
    return _Piece(
        column.fill_null(b"") if column.has_nulls() else column, pl.int_range(pl.len(), dtype=pl.UInt32)
    )


def _pairs(number: pl.Expr, count: int) -> list[_Piece]:
    """The lowest bytes of a 64-bit number, in little-endian order. A null has none."""
    bits = number.reinterpret(dtype=pl.UInt64)
    pairs = ((bits // 2 ** (16 * place)).cast(pl.UInt16, wrap_numerical=True) for place in range(count))
    return [_Piece(_all_pairs(), pair.cast(pl.UInt32).fill_null(_NO_BYTES)) for pair in pairs]


@cache
def _all_pairs() -> pl.Series:
    return pl.Series([*map(struct.Struct("<H").pack, range(2**16)), b""])


@lru_cache(256)
def _text_heads(owed: bytes, absent: bytes, name: bytes, length_bits: int) -> pl.Series:
    """The head of a null, and then that of a text of each length."""
    heads = (owed + _STRING + name + struct.pack("<i", length + 1) for length in range(2**length_bits))
    return pl.Series([owed + absent, *heads])

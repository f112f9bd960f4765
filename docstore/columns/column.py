"""The three forms of a column. Each gives back exactly the Python values that went in."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any

import polars as pl
from bson import Int64

from docstore.columns.packing import Packed, PackedLists, PackedNumbers, deduplicate, object_bytes, pack

_DTYPES = {"q": pl.Int64, "d": pl.Float64, "I": pl.UInt32}
_MOST_COMBINATIONS = 2**62
_FEW_CODES = 128  # For so few, `unique` is quicker than marking a table.


@dataclass(frozen=True, eq=False)
class Coded:
    """Row `i` holds `values[codes[i]]`. Every one of `values` is held by some row."""

    codes: pl.Series
    values: list[Any]

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: pl.Series) -> "Coded":
        if len(self.values) == 1:
            return constant(self.values[0], len(rows))
        codes, used = renumber(self.codes.gather(rows), len(self.values))
        return Coded(codes, self.values if len(used) == len(self.values) else pick(self.values, used))

    def coded(self) -> "Coded":
        return self

    def truth(self) -> pl.Series:
        return pl.Series(list(map(bool, self.values))).gather(self.codes)

    def size(self) -> int:
        return 4 * len(self) + object_bytes(self.values)


@dataclass(frozen=True, eq=False)
class Vector:
    """Values of one type: int, Int64, bool, finite float, or datetime as microseconds."""

    kind: type
    data: pl.Series

    def __len__(self) -> int:
        return len(self.data)

    def take(self, rows: pl.Series) -> "Vector":
        return Vector(self.kind, self.data.gather(rows))

    def coded(self) -> Coded:
        # By their bits, 0.0 and -0.0 stay apart.
        whole = self.data.reinterpret(dtype=pl.Int64) if self.kind is float else self.data.cast(pl.Int64)
        codes, used = number_distinct(whole)
        used = used.reinterpret(dtype=pl.Float64) if self.kind is float else used.cast(self.data.dtype)
        return Coded(codes, Vector(self.kind, used).to_list())

    def truth(self) -> pl.Series:
        if self.kind is datetime:
            return self.data.is_not_null()
        return self.data if self.kind is bool else self.data != 0

    def to_list(self) -> list[Any]:
        values = (self.data.cast(pl.Datetime("us")) if self.kind is datetime else self.data).to_list()
        return list(map(Int64, values)) if self.kind is Int64 else values

    def magnitude(self) -> Any:
        """The largest absolute value."""
        low, high = bounds(self.data)
        return max(-low, high)

    def size(self) -> int:
        return 8 * len(self)


@dataclass(frozen=True, eq=False)
class Lists:
    """Row `i` holds the list of `lengths[i]` items from `starts[i]`."""

    starts: pl.Series
    lengths: pl.Series
    items: "Column"

    @staticmethod
    def of(lengths: pl.Series, items: "Column") -> "Lists":
        return Lists(lengths.cum_sum() - lengths, lengths, items)

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, rows: pl.Series) -> "Lists":
        return Lists(self.starts.gather(rows), self.lengths.gather(rows), self.items)

    def flatten(self) -> tuple[pl.Series, "Column"]:
        """The row of each item, and the items."""
        filled = self.truth().arg_true()
        starts, lengths = self.starts.gather(filled), self.lengths.gather(filled)
        offsets = lengths.cum_sum() - lengths
        owners = zeros(int(lengths.sum())).scatter(offsets[1:], 1).cum_sum()
        if len(owners) == len(self.items) and starts.equals(offsets):
            return filled.gather(owners), self.items
        places = (starts - offsets).gather(owners) + row_numbers(len(owners))
        return filled.gather(owners), self.items.take(places)

    def coded(self) -> Coded:
        items = self.items.coded() if len(self.items) else None
        flat = pick(items.values, items.codes) if items else []
        spans = zip(self.starts.to_list(), self.lengths.to_list(), strict=True)
        return Coded(row_numbers(len(self)), [flat[start : start + length] for start, length in spans])

    def truth(self) -> pl.Series:
        return self.lengths > 0

    def size(self) -> int:
        return 16 * len(self) + self.items.size()


Column = Coded | Vector | Lists


def constant(value: Any, rows: int) -> Coded:
    return Coded(zeros(rows), [value])


def unpack(packed: Packed) -> Column:
    match packed:
        case PackedNumbers(kind, data):
            return Vector(kind, _series(data))
        case PackedLists(lengths, items):
            return Lists.of(_series(lengths), unpack(items))
    return Coded(_series(packed.codes), packed.values)


def as_vector(column: Column) -> Vector | None:
    if not isinstance(column, Coded):
        return column if isinstance(column, Vector) else None
    distinct = unpack(pack(column.values))
    return distinct.take(column.codes) if isinstance(distinct, Vector) else None


def concatenate(columns: Sequence[Column]) -> Column:
    columns = [column for column in columns if len(column)] or columns[:1]
    if len(columns) == 1:
        return columns[0]
    lists = [column for column in columns if isinstance(column, Lists)]
    if len(lists) == len(columns):
        lengths = _join([column.lengths for column in lists])
        return Lists.of(lengths, concatenate([column.flatten()[1] for column in lists]))
    if any(isinstance(column, Vector) for column in columns):
        vectors = [vector for vector in map(as_vector, columns) if vector]
        if len(vectors) == len(columns) and len({vector.kind for vector in vectors}) == 1:
            return Vector(vectors[0].kind, _join([vector.data for vector in vectors]))
    return _concatenate_coded([column.coded() for column in columns])


def _concatenate_coded(columns: list[Coded]) -> Coded:
    merged = deduplicate(list(chain.from_iterable(column.values for column in columns)))
    new_codes, start, parts = _series(merged.codes), 0, []
    for column in columns:
        parts.append(new_codes.slice(start, len(column.values)).gather(column.codes))
        start += len(column.values)
    return Coded(_join(parts), merged.values)


def combine(parts: Sequence[tuple[pl.Series, int]]) -> tuple[pl.Series, int]:
    """One code that sorts as the parts do in turn. Each is given, and it is returned, with its range."""
    combined, span = parts[0]
    for codes, size in parts[1:]:
        if span * size > _MOST_COMBINATIONS:
            combined, used = renumber(combined, span)
            span = len(used)
        span *= size
        combined = (combined if span < 2**32 else combined.cast(pl.Int64)) * size + codes
    return combined, span


def renumber(codes: pl.Series, span: int) -> tuple[pl.Series, pl.Series]:
    """Codes below `span` as ranks from 0, and the codes that were in use, ascending."""
    if span > 8 * len(codes):
        return _ranks(codes)
    codes = codes.cast(pl.UInt32)
    table = zeros(span)
    used = codes.unique().sort() if span <= _FEW_CODES else (table.scatter(codes, 1) > 0).arg_true()
    return codes if len(used) == span else table.scatter(used, row_numbers(len(used))).gather(codes), used


def number_distinct(numbers: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Whole numbers as ranks from 0, and the distinct ones, ascending."""
    low, high = bounds(numbers)
    if high - low > 8 * len(numbers):
        return _ranks(numbers)
    codes, used = renumber(numbers - low, high - low + 1)
    return codes, used.cast(pl.Int64) + low


def _ranks(numbers: pl.Series) -> tuple[pl.Series, pl.Series]:
    return numbers.rank("dense") - 1, numbers.unique().sort()


def bounds(numbers: pl.Series) -> tuple[Any, Any]:
    return numbers.min(), numbers.max()


def pick(values: list[Any], codes: pl.Series) -> list[Any]:
    return list(map(values.__getitem__, codes.to_list()))


def zeros(count: int) -> pl.Series:
    return pl.Series([0], dtype=pl.UInt32).new_from_index(0, count)


def row_numbers(count: int) -> pl.Series:
    return pl.int_range(count, dtype=pl.UInt32, eager=True)


def _join(parts: list[pl.Series]) -> pl.Series:
    return pl.concat(parts, rechunk=True)


def _series(data: "array[Any]") -> pl.Series:
    dtype = _DTYPES[data.typecode]
    if not data:
        return pl.Series(dtype=dtype)
    return pl.Series([data.tobytes()]).bin.reinterpret(dtype=pl.Array(dtype, len(data))).explode()

"""Series of whole numbers that stand for values, rows or groups."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import polars as pl

_MOST_COMBINATIONS = 2**62
_TABLE_SLOTS_PER_ROW = 8  # A sparser range of codes is hashed instead of marked in a table.
MANY_VALUES = 60_000
_SAMPLE = 4000


class Codes(NamedTuple):
    """A number from 0 to below `span` for each row. Some numbers may be unused."""

    numbers: pl.Series
    span: int


def offsets_of(numbers: pl.Series) -> Codes:
    """Small codes that sort and compare as these integers do: 1007, 1005, 1007 give 2, 0, 2."""
    low, high = bounds(numbers)
    if high - low < 2**32 - 1:
        return Codes((numbers - low).cast(pl.UInt32), high - low + 1)
    if high - low < _MOST_COMBINATIONS:
        return Codes(numbers - low, high - low + 1)
    ranks, distinct = rank(numbers)
    return Codes(ranks, len(distinct))


def combine(parts: Sequence[Codes]) -> Codes:
    """One code for several, which sorts by the first, then by the second, and so on, as digits do."""
    (combined, span), *others = [part for part in parts if part.span > 1] or parts[:1]
    for numbers, size in others:
        if span * size > _MOST_COMBINATIONS:
            combined, span = _dense(Codes(combined, span))
        if span * size > _MOST_COMBINATIONS:
            numbers, size = _dense(Codes(numbers, size))
        span *= size
        combined = (combined if span < 2**32 else combined.cast(pl.Int64)) * size + numbers
    return Codes(combined, span)


def _dense(codes: Codes) -> Codes:
    ranks, used = renumber(codes)
    return Codes(ranks, len(used))


def renumber(codes: Codes) -> tuple[pl.Series, pl.Series]:
    """Close the gaps between codes. 7, 2, 7 give the ranks 1, 0, 1, and the codes in use, 2 and 7."""
    numbers, span = codes
    if span > _TABLE_SLOTS_PER_ROW * len(numbers):
        return _rank_sparse(numbers)
    numbers, table = numbers.cast(pl.UInt32), zeros(span)
    used = rows_where(table.scatter(numbers, 1) > 0)
    return numbers if len(used) == span else table.scatter(used, row_numbers(len(used))).gather(numbers), used


def rank(data: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The rank of each value from 0, and the distinct values, ascending."""
    if data.dtype.is_integer() and len(data):
        low, high = bounds(data)
        if high - low <= _TABLE_SLOTS_PER_ROW * len(data):
            ranks, used = renumber(Codes(data - low, high - low + 1))
            return ranks, used.cast(data.dtype) + low
    return _rank_sparse(data)


def _rank_sparse(data: pl.Series) -> tuple[pl.Series, pl.Series]:
    if has_many_values(data):
        order = stable_sort(data)
        ordered = data.gather(order)
        is_new = changes(ordered)
        return zeros(len(data)).scatter(order, is_new.cum_sum() - 1), ordered.filter(is_new)
    distinct = data.unique().sort()
    return data.replace_strict(distinct, row_numbers(len(distinct)), return_dtype=pl.UInt32), distinct


def has_many_values(data: pl.Series) -> bool:
    """Whether sorting is likely to be quicker than hashing. It judges by the repeats in a sample."""
    if len(data) < MANY_VALUES:
        return False
    repeats = data.gather_every(max(1, len(data) // _SAMPLE)).unique_counts()
    once, twice = int((repeats == 1).sum()), int((repeats == 2).sum())
    return len(repeats) + once * once / (2 * twice + 1) >= MANY_VALUES  # Chao's estimate.


def stable_sort(data: pl.Series) -> pl.Series:
    """The row numbers, sorted by their values. Ties keep their order."""
    shift = 2 ** len(data).bit_length()
    low, high = bounds(data) if data.dtype.is_integer() and len(data) else (0, _MOST_COMBINATIONS)
    if (high - low + 1) * shift > _MOST_COMBINATIONS:
        return as_rows(data.to_frame("key").select(pl.arg_sort_by("key", maintain_order=True)).to_series())
    # One sort of both as a single number is much quicker.
    both = (data - low).cast(pl.Int64) * shift + row_numbers(len(data))
    rows: pl.Series = both.sort() & (shift - 1)
    return rows.cast(pl.UInt32)


def changes(data: pl.Series) -> pl.Series:
    """Whether each value differs from the one before it. The first value counts as a change."""
    return (data != data.shift(1)).fill_null(True)


def examples(ranks: pl.Series, count: int) -> pl.Series:
    """For each of `count` ranks, a row that has it."""
    return zeros(count).scatter(ranks, row_numbers(len(ranks)))


def chosen(series: pl.Series, rows: pl.Series) -> pl.Series:
    """The series' values in these rows, given as row numbers or as a flag for each row."""
    return series.filter(rows) if rows.dtype == pl.Boolean else series.gather(rows)


def count_of(rows: pl.Series) -> int:
    return int(rows.sum()) if rows.dtype == pl.Boolean else len(rows)


def divide(dividends: pl.Series, divisors: pl.Series) -> pl.Series:
    """Divide as Python does. Polars would multiply by a single divisor's reciprocal, which rounds twice."""
    count = max(len(dividends), len(divisors))
    both = [it if len(it) == count > 1 else it.new_from_index(0, count + 1) for it in (dividends, divisors)]
    return (both[0].head(max(count, 2)) / both[1].head(max(count, 2))).head(count)


def bounds(numbers: pl.Series) -> tuple[Any, Any]:
    return numbers.min(), numbers.max()


def pick(values: list[Any], codes: pl.Series) -> list[Any]:
    places = codes.to_list()
    return list(itemgetter(*places)(values)) if len(places) > 1 else [values[place] for place in places]


def zeros(count: int) -> pl.Series:
    return pl.Series([0], dtype=pl.UInt32).new_from_index(0, count)


def row_numbers(count: int) -> pl.Series:
    return pl.int_range(count, dtype=pl.UInt32, eager=True)


def as_rows(positions: pl.Series) -> pl.Series:
    """Positions that Polars has found, as UInt32, the type of all row numbers and codes here.

    `polars[rt64]` gives UInt64, which cannot be joined with those, and makes Int128 of an Int64."""
    return positions if positions.dtype == pl.UInt32 else positions.cast(pl.UInt32)


def rows_where(flags: pl.Series) -> pl.Series:
    """The numbers of the rows whose flag is true."""
    return as_rows(flags.arg_true())


def join(parts: Sequence[pl.Series]) -> pl.Series:
    return pl.concat(parts, rechunk=True)

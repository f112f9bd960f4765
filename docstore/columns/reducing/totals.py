"""`$sum` and `$avg` of many groups or windows at once, with MongoDB's types, and rounded only at the end."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import reduce
from itertools import accumulate
from typing import Any, NamedTuple

import polars as pl
from bson import Decimal128, Int64

from docstore.columns.forms.building import interleave
from docstore.columns.forms.codes import divide, join, row_numbers, rows_where
from docstore.columns.forms.column import Column, Dictionary, Vector, holds, is_constant
from docstore.columns.kernels.aggregation.documents import has_kind, where
from docstore.columns.kernels.aggregation.numbers import integers
from docstore.columns.reducing.grouping import Grouping
from docstore.columns.reducing.sums import exact_slices, magnitude, numbers_by_kind
from docstore.plans.plan import Declined
from docstore.values.numbers import DECIMAL_CONTEXT
from docstore.values.types import INT32

Later = Callable[[], pl.Series]
"""A result that is worked out when called. Waiting lets several aggregates share one pass over the rows."""

_NUMBERS = frozenset({int, Int64, float})
_PLACES = 10  # Decimals are added as whole numbers of this many places.
_TOO_LARGE = "the sum is too large for columns"


class Decimals(NamedTuple):
    """The sum in units of the tenth place, and the most places that a term had.

    `magnitude` bounds the units of any part of the sum. Below 34 digits, the row engine rounds nothing.
    """

    units: pl.Series
    places: pl.Series
    magnitude: int


@dataclass(frozen=True)
class Totals:
    """How many numbers of each type there were, the sum of the whole ones, and exact terms of the floats'."""

    size: int
    counts: dict[type, pl.Series]
    whole: pl.Series | None = None
    terms: Sequence[pl.Series] = ()
    decimals: Decimals | None = None

    def merge(self, states: Sequence["Totals"], grouping: Grouping) -> "Totals":
        def merged(parts: list[pl.Series | None], dtype: Any, function: str = "sum") -> Later:
            filled = [
                pl.zeros(state.size, dtype, eager=True) if part is None else part.cast(dtype)
                for state, part in zip(states, parts, strict=True)
            ]
            return grouping.aggregate(join(filled), function)

        kinds = {kind for state in states for kind in state.counts}
        counts = {kind: merged([state.counts.get(kind) for state in states], pl.Int64) for kind in kinds}
        whole = merged([state.whole for state in states], pl.Int128) if kinds & {int, Int64} else None
        decimals = None
        if Decimal128 in kinds:
            own = [state.decimals for state in states]
            units = merged([it.units if it else None for it in own], pl.Int128)
            places = merged([it.places if it else None for it in own], pl.Int64, "max")
            decimals = _checked(Decimals(units(), places(), sum(it.magnitude for it in own if it)))
        terms = _merged_terms(states, grouping) if float in kinds else []
        found = {kind: count() for kind, count in counts.items()}
        return Totals(grouping.count(), found, whole() if whole else None, terms, decimals)

    def result(self, function: str) -> Column:
        none = pl.zeros(self.size, pl.Int64, eager=True)
        longs, doubles, decimals = (self.counts.get(kind, none) for kind in (Int64, float, Decimal128))
        whole = none if self.whole is None else self.whole
        if function == "$sum" and self.counts.keys() == {int} and whole.dtype == pl.Int64:
            return integers(whole)
        counts = sum(self.counts.values(), none)
        is_decimal, is_float = decimals > 0, doubles > 0
        if (is_decimal & is_float).any():
            raise Declined("columns do not add decimals to doubles")
        if whole.dtype == pl.Int128:
            is_float |= whole.cast(pl.Int64, strict=False).is_null()

        def binary_mean(rows: pl.Series) -> Column:
            means = divide(self._as_float(), counts.cast(pl.Float64))
            return where(counts > 0, Vector(float, means), None).take(rows)

        cases: list[tuple[pl.Series, Callable[[pl.Series], Column]]] = [
            (is_decimal, lambda rows: self._as_decimals(rows, whole, counts if function == "$avg" else None))
        ]
        if function == "$avg":
            cases.append((~is_decimal, binary_mean))
        else:
            cases.append((is_float & ~is_decimal, lambda rows: Vector(float, self._as_float().filter(rows))))
            is_whole = ~is_float & ~is_decimal
            cases.append(
                (is_whole, lambda rows: integers(whole.filter(rows).cast(pl.Int64), longs.filter(rows) > 0))
            )
        return interleave([(rows_where(rows), make(rows)) for rows, make in cases if rows.any()])

    def as_decimals(self) -> "Totals":
        """The totals of the same whole numbers, had each been converted by `$toDecimal`."""
        if self.whole is None:
            return self
        units = self.whole.cast(pl.Int128) * pl.Series([10**_PLACES], dtype=pl.Int128)
        counts = reduce(pl.Series.__add__, self.counts.values())
        decimals = Decimals(units, pl.zeros(self.size, pl.Int64, eager=True), 0)
        return Totals(self.size, {Decimal128: counts}, decimals=decimals)

    def with_each_raised(self, step: int) -> "Totals":
        """The totals of the same ints, had `step` been added to each."""
        assert self.whole is not None
        return replace(self, whole=self.whole + self.counts[int] * step)

    def _as_float(self) -> pl.Series:
        """The exact sum, rounded once."""
        terms = self.terms if self.whole is None else [self.whole.cast(pl.Float64), *self.terms]
        if self.terms and self.whole is not None and magnitude(self.whole) >= 2**53:
            raise Declined(_TOO_LARGE)
        if len(terms) > 2:
            rows = zip(*(term.to_list() for term in terms), strict=True)
            return pl.Series(list(map(math.fsum, rows)), dtype=pl.Float64)
        return sum(terms, pl.zeros(self.size, eager=True))

    def _as_decimals(self, rows: pl.Series, whole: pl.Series, counts: pl.Series | None) -> Column:
        assert self.decimals
        units, places, wholes = (it.filter(rows).to_list() for it in (*self.decimals[:2], whole))
        sums = [
            DECIMAL_CONTEXT.add(Decimal(f"{count // 10 ** (_PLACES - own)}E-{own}"), other)
            for count, own, other in zip(units, places, wholes, strict=True)
        ]
        if counts is not None:
            sums = list(map(DECIMAL_CONTEXT.divide, sums, counts.filter(rows).to_list()))
        return Dictionary(row_numbers(len(sums)), list(map(Decimal128, sums)))


def add_up(column: Column, add: Callable[[pl.Series, str], Later], sizes: Later) -> Callable[[], Totals]:
    """`add` gives the "sum" or the "max" of a series over each group or window, and `sizes` their lengths."""
    if is_constant(column) and column.kinds == {int} and (step := column.dictionary().values[0]) in INT32:
        return lambda: Totals(len(sizes()), {int: sizes()}, sizes() * step)
    numbers = numbers_in(column)
    counts = {
        kind: add(series.is_not_null().cast(pl.Int64), "sum") if series.has_nulls() else sizes
        for kind, series in numbers.items()
    }
    whole = decimals = None
    if wholes := [series for kind, series in numbers.items() if kind is not float]:
        joined = wholes[0] if len(wholes) == 1 else pl.select(pl.coalesce(wholes)).to_series()
        largest = column.magnitude() if isinstance(column, Vector) else magnitude(joined)
        whole = add(joined if largest * len(joined) < 2**63 else joined.cast(pl.Int128), "sum")
    terms = [add(term, "sum") for term in _slices(numbers[float])] if float in numbers else []
    if holds(column, Decimal128):
        counts[Decimal128] = add(has_kind(column, Decimal128).cast(pl.Int64), "sum")
        own = _decimals_in(column)
        decimals = Decimals(add(own.units, "sum")(), add(own.places, "max")(), own.magnitude)
    return lambda: Totals(
        len(sizes()),
        {kind: count() for kind, count in counts.items()},
        whole() if whole else None,
        [term() for term in terms],
        decimals,
    )


def numbers_in(column: Column) -> dict[type, pl.Series]:
    """For each of int, Int64 and float in the column, a series that is null in the other rows."""
    if (numbers := numbers_by_kind(column, _NUMBERS)) is None:
        raise Declined("columns add no NaN or infinities")
    return numbers


def _decimals_in(column: Column) -> Decimals:
    """Each row's decimal as units and places. A row that holds no decimal has zeros."""
    distinct, units, places = column.dictionary(), [], []
    for value in distinct.values:
        exact = value.to_decimal() if type(value) is Decimal128 else Decimal(0)
        exponent = exact.as_tuple().exponent
        if not isinstance(exponent, int) or exponent < -_PLACES or exact.adjusted() > 18:
            raise Declined(f"columns add only decimals below 10 ** 19, with at most {_PLACES} places")
        units.append(int(exact.scaleb(_PLACES, DECIMAL_CONTEXT)))
        places.append(max(0, -exponent))
    each = pl.Series(units, dtype=pl.Int128).gather(distinct.codes), pl.Series(places).gather(distinct.codes)
    return _checked(Decimals(*each, max(map(abs, units)) * len(column)))


def _checked(decimals: Decimals) -> Decimals:
    if decimals.magnitude >= 10**34:
        raise Declined(_TOO_LARGE)
    return decimals


def _merged_terms(states: Sequence[Totals], grouping: Grouping) -> list[pl.Series]:
    """Add up the float terms of several batches by group, giving new exact terms."""
    rows, floats = [], []
    for start, state in zip(accumulate((it.size for it in states), initial=0), states, strict=False):
        for term in state.terms or [pl.zeros(state.size, eager=True)]:
            rows.append(row_numbers(state.size) + start)
            floats.append(term)
    stacked = Grouping(grouping.within(join(rows)))
    sums = [stacked.aggregate(term, "sum") for term in _slices(join(floats))]
    return [term() for term in sums]


def _slices(floats: pl.Series) -> list[pl.Series]:
    if (slices := exact_slices(floats)) is None:
        raise Declined(_TOO_LARGE)
    return slices

"""MongoDB's accumulators that work out a value, for every group at once.

Each has a state with a row for each group. `merge` joins the states of several batches, given how their rows
fall into the groups of the whole.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate, pairwise
from types import NoneType
from typing import Any, Protocol

import polars as pl
from bson import Decimal128, Int64

from docstore.columns.forms.building import interleave
from docstore.columns.forms.codes import Codes, divide, join, row_numbers
from docstore.columns.forms.column import Column, Containers, Vector, holds, is_constant
from docstore.columns.forms.tidying import appended
from docstore.columns.kernels.aggregation.documents import has_kind, or_null, where
from docstore.columns.kernels.aggregation.numbers import integers
from docstore.columns.reducing.grouping import Grouping
from docstore.columns.reducing.sums import exact_slices, magnitude, numbers_by_kind
from docstore.plans.plan import Declined
from docstore.values.types import INT32, Missing

Later = Callable[[], pl.Series]
"""Waiting for a result lets several aggregates share one pass over the rows."""

_NUMBERS = frozenset({int, Int64, float})
_LARGE_GROUP = 1000


class State(Protocol):
    def merge(self, states: Sequence[Any], grouping: Grouping) -> "State": ...

    def result(self, function: str) -> Column: ...


def summarise(
    function: str, column: Column, grouping: Grouping, fractions: Sequence[float]
) -> Callable[[], State]:
    if function in ("$sum", "$avg"):
        return add_up(column, lambda series: grouping.aggregate(series, "sum"), grouping.sizes)
    if function in ("$min", "$max"):
        return _extremes(function, column, grouping)
    if function in ("$stdDevPop", "$stdDevSamp"):
        return _spread(_as_floats(column), grouping)
    numbers = _as_floats(column)
    rows = numbers.is_not_null().arg_true() if numbers.has_nulls() else None
    return lambda: _Numbers(numbers.drop_nulls(), grouping.numbers(rows), grouping.count(), fractions)


def _numbers_in(column: Column) -> dict[type, pl.Series]:
    numbers = None if holds(column, Decimal128) else numbers_by_kind(column, _NUMBERS)
    if numbers is None:
        raise Declined("columns add no decimals, NaN or infinities")
    return numbers


def _as_floats(column: Column) -> pl.Series:
    """Null where a row holds no number."""
    parts = [series.cast(pl.Float64) for series in _numbers_in(column).values()]
    return pl.select(pl.coalesce(parts)).to_series() if parts else _nulls(len(column))


def _nulls(count: int) -> pl.Series:
    return pl.repeat(None, count, dtype=pl.Float64, eager=True)


def _choose(*cases: tuple[pl.Series, Callable[[pl.Series], Column]]) -> Column:
    """Each case has flags for its rows, and makes their values from those flags."""
    return interleave([(flags.arg_true(), make(flags)) for flags, make in cases if flags.any()])


def _or_none(floats: pl.Series, is_known: pl.Series) -> Column:
    return where(is_known, Vector(float, floats), None)


@dataclass(frozen=True)
class Totals:
    """How many numbers of each type there were, the sum of the whole ones, and exact terms of the others'."""

    size: int
    counts: dict[type, pl.Series]
    whole: pl.Series | None
    terms: list[pl.Series]

    def merge(self, states: Sequence["Totals"], grouping: Grouping) -> "Totals":
        def added(parts: list[pl.Series | None], dtype: Any) -> Later:
            filled = [
                pl.zeros(state.size, dtype, eager=True) if part is None else part.cast(dtype)
                for state, part in zip(states, parts, strict=True)
            ]
            return grouping.aggregate(join(filled), "sum")

        kinds = {kind for state in states for kind in state.counts}
        counts = {kind: added([state.counts.get(kind) for state in states], pl.Int64) for kind in kinds}
        whole = added([state.whole for state in states], pl.Int128) if kinds - {float} else None
        terms: list[Later] = []
        if float in kinds:  # Every term becomes a row, and every group has at least one.
            starts = accumulate((state.size for state in states), initial=0)
            rows, floats = [], []
            for start, state in zip(starts, states, strict=False):
                for term in state.terms or [pl.zeros(state.size, eager=True)]:
                    rows.append(row_numbers(state.size) + start)
                    floats.append(term)
            stacked = Grouping(grouping.within(join(rows)))
            terms = [stacked.aggregate(term, "sum") for term in _slices(join(floats))]
        found = {kind: count() for kind, count in counts.items()}
        return Totals(grouping.count(), found, whole and whole(), [term() for term in terms])

    def result(self, function: str) -> Column:
        none = pl.zeros(self.size, pl.Int64, eager=True)
        ints, longs, doubles = (self.counts.get(kind, none) for kind in (int, Int64, float))
        whole = none if self.whole is None else self.whole
        if function == "$avg":
            counts = ints + longs + doubles
            return _or_none(divide(self._as_float(), counts.cast(pl.Float64)), counts > 0)
        is_float = doubles > 0
        if whole.dtype == pl.Int128:
            is_float |= whole.cast(pl.Int64, strict=False).is_null()
        return _choose(
            (is_float, lambda rows: Vector(float, self._as_float().filter(rows))),
            (~is_float, lambda rows: integers(whole.filter(rows).cast(pl.Int64), longs.filter(rows) > 0)),
        )

    def _as_float(self) -> pl.Series:
        """The exact sum, rounded once."""
        terms = self.terms if self.whole is None else [self.whole.cast(pl.Float64), *self.terms]
        if self.terms and self.whole is not None and magnitude(self.whole) >= 2**53:
            raise Declined("the sum is too large for columns")
        if len(terms) > 2:
            rows = zip(*(term.to_list() for term in terms), strict=True)
            return pl.Series(list(map(math.fsum, rows)), dtype=pl.Float64)
        return sum(terms, pl.zeros(self.size, eager=True))


def add_up(column: Column, add: Callable[[pl.Series], Later], sizes: Later) -> Callable[[], Totals]:
    """`add` sums a series over each group or window, and `sizes` counts their rows."""
    if is_constant(column) and column.kinds == {int} and (step := column.dictionary().values[0]) in INT32:
        return lambda: Totals(len(sizes()), {int: sizes()}, sizes() * step, [])
    numbers = _numbers_in(column)
    counts = {
        kind: add(series.is_not_null().cast(pl.Int64)) if series.has_nulls() else sizes
        for kind, series in numbers.items()
    }
    whole = None
    if wholes := [series for kind, series in numbers.items() if kind is not float]:
        joined = wholes[0] if len(wholes) == 1 else pl.select(pl.coalesce(wholes)).to_series()
        largest = column.magnitude() if isinstance(column, Vector) else magnitude(joined)
        whole = add(joined if largest * len(joined) < 2**63 else joined.cast(pl.Int128))
    terms = list(map(add, _slices(numbers[float]))) if float in numbers else []
    return lambda: Totals(
        len(sizes()), {kind: it() for kind, it in counts.items()}, whole and whole(), [it() for it in terms]
    )


def _slices(floats: pl.Series) -> list[pl.Series]:
    if (slices := exact_slices(floats)) is None:
        raise Declined("the sum is too large for columns")
    return slices


@dataclass(frozen=True)
class _Extremes:
    function: str
    values: Column

    def merge(self, states: Sequence["_Extremes"], grouping: Grouping) -> "_Extremes":
        return _extremes(self.function, appended([state.values for state in states]), grouping)()

    def result(self, function: str) -> Column:
        return or_null(self.values)


def _extremes(function: str, column: Column, grouping: Grouping) -> Callable[[], _Extremes]:
    """Nulls lose to anything, and of equals the last wins."""
    # Of equal numbers of one type, only 0.0 and -0.0 differ.
    if isinstance(column, Vector) and (
        column.kind in (int, Int64, datetime) or (column.kind is float and column.truth().all())
    ):
        found = grouping.aggregate(column.data, function[1:])
        return lambda: _Extremes(function, Vector(column.kind, found()))
    orders = [(column, function == "$max")]
    if holds(column, NoneType, Missing):
        orders.insert(0, (Vector(bool, has_kind(column, NoneType, Missing)), False))
    rows = grouping.best_rows(orders, ties="last")
    return lambda: _Extremes(function, column.take(rows()))


@dataclass(frozen=True)
class _Spread:
    """`squares` adds up the squared distances from the mean."""

    counts: pl.Series
    means: pl.Series
    squares: pl.Series

    def merge(self, states: Sequence["_Spread"], grouping: Grouping) -> "_Spread":
        counts, means, squares = (
            join([getattr(it, name) for it in states]) for name in ("counts", "means", "squares")
        )
        groups, total = grouping.numbers(), grouping.aggregate(counts, "sum")
        lowest = grouping.aggregate(means, "min")()
        offsets = means - lowest.gather(groups)  # Equal means leave no rounding error.
        shift = divide(grouping.aggregate(offsets * counts, "sum")(), total())
        between = (offsets - shift.gather(groups)) ** 2 * counts
        return _Spread(total(), lowest + shift, grouping.aggregate(squares + between, "sum")())

    def result(self, function: str) -> Column:
        if not self.squares.is_finite().all():
            raise Declined("the deviation is too large for columns")
        freedom = self.counts - (function == "$stdDevSamp")
        return _or_none(divide(self.squares, freedom).sqrt(), freedom > 0)


def _spread(numbers: pl.Series, grouping: Grouping) -> Callable[[], _Spread]:
    found = [grouping.aggregate(numbers, function) for function in ("count", "mean", "var", "min", "max")]

    def state() -> _Spread:
        counts, means, variances, lows, highs = (it() for it in found)
        counts, varies = counts.cast(pl.Float64), (lows != highs).fill_null(False)
        squares = (variances * (counts - 1)).zip_with(varies, counts * 0)
        return _Spread(counts, means.zip_with(varies, lows), squares)

    return state


@dataclass(frozen=True)
class _Numbers:
    """All the numbers, each with its group. Percentiles are exact, by nearest rank."""

    numbers: pl.Series
    groups: pl.Series
    size: int
    fractions: Sequence[float]

    def merge(self, states: Sequence["_Numbers"], grouping: Grouping) -> "_Numbers":
        starts = accumulate((state.size for state in states), initial=0)
        rows = join([state.groups + start for state, start in zip(states, starts, strict=False)])
        numbers = join([state.numbers for state in states])
        return _Numbers(numbers, grouping.numbers(rows), grouping.count(), self.fractions)

    def result(self, function: str) -> Column:
        counts = sizes_of(self.groups, self.size)
        ranks = [(counts * fraction).ceil().cast(pl.Int64).clip(1) for fraction in self.fractions]
        found = (
            self._selected(counts, ranks)
            if len(self.numbers) > _LARGE_GROUP * self.size
            else self._sorted(counts, ranks)
        )
        columns = tuple(_or_none(numbers, counts > 0) for numbers in found)
        return columns[0] if function == "$median" else Containers("[]", (), columns)

    def _sorted(self, counts: pl.Series, ranks: list[pl.Series]) -> list[pl.Series]:
        table = pl.DataFrame({"group": self.groups, "key": self.numbers + 0.0, "number": self.numbers})
        numbers = join([table.sort("group", "key", maintain_order=True)["number"], _nulls(1)])
        return [numbers.gather(counts.cum_sum() - counts + rank - 1) for rank in ranks]

    def _selected(self, counts: pl.Series, ranks: list[pl.Series]) -> list[pl.Series]:
        """Selecting is quicker than sorting where the groups are large."""
        ordered = self.numbers.gather(Grouping(Codes(self.groups, self.size)).arrange()[0])
        runs = [ordered[start:end] for start, end in pairwise(accumulate(counts, initial=0))]
        return [pl.Series(list(map(_at_rank, runs, rank)), dtype=pl.Float64) for rank in ranks]


def _at_rank(numbers: pl.Series, rank: int) -> Any:
    """Polars does not keep 0.0 and -0.0 in their order."""
    if not len(numbers):
        return None
    found = numbers.quantile((rank - 0.5) / len(numbers), "equiprobable")
    return found or numbers.filter(numbers == 0)[rank - 1 - int((numbers < 0).sum())]


def sizes_of(groups: pl.Series, count: int) -> pl.Series:
    """How often each number below `count` occurs."""
    sizes = pl.zeros(count, pl.Int64, eager=True)
    if not len(groups):
        return sizes
    grouping = Grouping(Codes(groups, count))
    return sizes.scatter(grouping.used(), grouping.sizes())

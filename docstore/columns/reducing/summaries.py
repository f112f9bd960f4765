"""MongoDB's accumulators that work out a value, for every group at once.

Each has a state with a row for each group. `merge` joins the states of several batches, given how their rows
fall into the groups of the whole.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate, pairwise
from types import NoneType
from typing import Any, Protocol

import polars as pl
from bson import Decimal128, Int64

from docstore.columns.forms.codes import Codes, divide, join, rows_where
from docstore.columns.forms.column import Column, Containers, Vector, holds
from docstore.columns.forms.tidying import appended
from docstore.columns.kernels.aggregation.documents import has_kind, or_null, where
from docstore.columns.reducing.grouping import Grouping
from docstore.columns.reducing.totals import add_up, numbers_in
from docstore.plans.plan import Declined
from docstore.values.types import Missing

_LARGE_GROUP = 1000


class State(Protocol):
    def merge(self, states: Sequence[Any], grouping: Grouping) -> "State": ...

    def result(self, function: str) -> Column: ...


def summarise(
    function: str, column: Column, grouping: Grouping, fractions: Sequence[float]
) -> Callable[[], State]:
    if function in ("$sum", "$avg"):
        return add_up(column, grouping.aggregate, grouping.sizes)
    if function in ("$min", "$max"):
        return _extremes(function, column, grouping)
    if function in ("$stdDevPop", "$stdDevSamp"):
        return _spread(_as_floats(column), grouping)
    numbers = _as_floats(column)
    rows = rows_where(numbers.is_not_null()) if numbers.has_nulls() else None
    return lambda: _Numbers(numbers.drop_nulls(), grouping.numbers(rows), grouping.count(), fractions)


def _as_floats(column: Column) -> pl.Series:
    """Null where a row holds no number."""
    if holds(column, Decimal128):
        raise Declined("columns only add decimals")
    parts = [series.cast(pl.Float64) for series in numbers_in(column).values()]
    return pl.select(pl.coalesce(parts)).to_series() if parts else _nulls(len(column))


def _nulls(count: int) -> pl.Series:
    return pl.repeat(None, count, dtype=pl.Float64, eager=True)


def _or_none(floats: pl.Series, is_known: pl.Series) -> Column:
    return where(is_known, Vector(float, floats), None)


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
        table = pl.DataFrame({"group": self.groups, "number": self.numbers})
        numbers = join([table.sort("group", "number", maintain_order=True)["number"], _nulls(1)])
        return [numbers.gather(counts.cum_sum() - counts + rank - 1) for rank in ranks]

    def _selected(self, counts: pl.Series, ranks: list[pl.Series]) -> list[pl.Series]:
        """Selecting is quicker than sorting where the groups are large."""
        ordered = self.numbers.gather(Grouping(Codes(self.groups, self.size)).arrange()[0])
        runs = [ordered[start:end] for start, end in pairwise(accumulate(counts, initial=0))]
        return [pl.Series(list(map(_at_rank, runs, rank)), dtype=pl.Float64) for rank in ranks]


def _at_rank(numbers: pl.Series, rank: int) -> Any:
    """The number at a rank, counted from 1. A zero is looked up again, as a quantile may have either sign."""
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

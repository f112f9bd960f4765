"""Window functions, for all partitions at once. Each takes time in proportion to the rows, or nearly."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from types import NoneType
from typing import Any

import polars as pl
from bson import Decimal128, Int64

from docstore.columns.forms.codes import (
    Codes,
    as_rows,
    changes,
    combine,
    join,
    row_numbers,
    rows_where,
    zeros,
)
from docstore.columns.forms.column import Column, Vector, holds
from docstore.columns.kernels.aggregation.documents import has_kind, or_null, spread
from docstore.columns.ordering import bson_codes, inverted, order_codes, shared_codes, stable_order
from docstore.columns.reducing.sums import magnitude
from docstore.columns.reducing.totals import Later, add_up
from docstore.pipeline.columnar.execution.batch import Batch, Run, joined, split_paths
from docstore.pipeline.columnar.steps import Frame, Window, WindowOutput, paths_in
from docstore.plans.plan import Declined, Path
from docstore.values.types import MISSING, Missing


def window(run: Run, step: Window, wanted: Collection[Path]) -> Iterator[Batch]:
    _, others = split_paths(wanted, step.name)
    needed = others | paths_in(step.outputs)
    if not (batches := list(run(step.source, needed | paths_in(step.partition, step.keys)))):
        return
    batch = joined(batches)
    batches.clear()
    partition, orders = batch.evaluate(step.partition), batch.orders(step.keys)
    if holds(partition, list):
        raise Declined("partitionBy gives an array")
    if step.key_types is not None and not orders[0][0].kinds <= step.key_types:
        raise Declined("the sort field is of the wrong type for a range")
    codes = [bson_codes(partition, missing_is_null=True), *order_codes(orders)]
    order = stable_order(codes)
    rows = _SortedRows(batch.only(needed).take(order), order, codes, orders[0][0] if orders else None)
    outputs: dict[Path, Column] = {(step.name, name): rows.output(it) for name, it in step.outputs.items()}
    yield rows.batch.plus(outputs).only(wanted)


class _SortedRows:
    """`codes` are those of the partition and the sort keys, and `places` the first key, before `order`."""

    def __init__(self, batch: Batch, order: pl.Series, codes: list[Codes], places: Column | None) -> None:
        self.batch, self._order, self._codes, self._places = batch, order, codes, places
        self._size = batch.size
        self._positions = pl.int_range(batch.size, eager=True)
        self._is_first = changes(codes[0].numbers.gather(order))

    @cached_property
    def _partitions(self) -> Codes:
        numbers = self._is_first.cum_sum() - 1
        return Codes(numbers, numbers[-1] + 1)

    @cached_property
    def _starts(self) -> pl.Series:
        """Where each row's partition starts."""
        return self._is_first.arg_true().cast(pl.Int64).gather(self._partitions.numbers)

    @cached_property
    def _stops(self) -> pl.Series:
        firsts = self._is_first.arg_true().cast(pl.Int64)
        return firsts.shift(-1, fill_value=self._size).gather(self._partitions.numbers)

    def output(self, output: WindowOutput) -> Column:
        function, frame = output.function, output.frame
        if function in ("$rank", "$denseRank", "$documentNumber"):
            return Vector(int, self._rank(function))
        values = self.batch.evaluate(output.value)
        if function == "$shift":
            return self._shifted(values, frame.lower)
        if function == "$locf":
            is_known = ~has_kind(values, NoneType, Missing)
            return or_null(values.take((self._positions * (is_known | self._is_first)).cum_max()))
        starts, stops = self._frame(frame)
        if function in ("$sum", "$avg"):
            return _total(function, values, starts, stops, slides=frame.lower is not None)
        if function in ("$min", "$max"):
            rows = self._extreme(function, values, starts, stops, slides=frame.lower is not None)
        else:
            rows = starts if function == "$first" else stops - 1
        return or_null(_at(values, rows, starts < stops))

    def _rank(self, function: str) -> pl.Series:
        if function == "$documentNumber":
            return self._positions - self._starts + 1
        is_new = self._is_first | changes(self._codes[1].numbers.gather(self._order))
        if function == "$rank":
            return (self._positions * is_new).cum_max() - self._starts + 1
        counts = is_new.cum_sum().cast(pl.Int64)
        return counts - counts.gather(self._starts) + 1

    def _shifted(self, values: Column, offset: Any) -> Column:
        rows = self._positions + self._clipped(offset)
        return _at(values, rows, rows >= self._starts if offset < 0 else rows < self._stops)

    def _clipped(self, offset: int) -> int:
        return max(-self._size, min(offset, self._size))

    def _frame(self, frame: Frame) -> tuple[pl.Series, pl.Series]:
        """The position at which each row's window starts, and that at which it stops."""
        starts = self._starts if frame.lower is None else self._bound(frame.lower, is_upper=False)
        stops = self._stops if frame.upper is None else self._bound(frame.upper, is_upper=True)
        return starts, stops.zip_with(stops > starts, starts)

    def _bound(self, bound: Any, is_upper: bool) -> pl.Series:
        if isinstance(bound, int):
            positions = self._positions + (self._clipped(bound) + is_upper)
            return pl.select(pl.lit(positions).clip(pl.lit(self._starts), pl.lit(self._stops))).to_series()
        assert self._places is not None
        both, span = shared_codes([self._places.take(self._order), self.batch.evaluate(bound)])
        partitions, count = self._partitions
        keys = combine([Codes(join([partitions, partitions]), count), Codes(join(both), span)]).numbers
        found = as_rows(keys[: self._size].search_sorted(keys[self._size :], "right" if is_upper else "left"))
        return found.cast(pl.Int64).cum_max()  # As on rows, a bound never moves back.

    def _extreme(
        self, function: str, values: Column, starts: pl.Series, stops: pl.Series, slides: bool
    ) -> pl.Series:
        """The row of each window's extreme. Of equals the last wins, but for a sliding minimum."""
        codes, positions = bson_codes(values), Codes(row_numbers(self._size), self._size)
        is_known = Codes((~has_kind(values, NoneType, Missing)).cast(pl.UInt32), 2)
        prefers_first = slides and function == "$min"
        parts = [is_known, inverted(codes) if function == "$min" else codes]
        parts.append(inverted(positions) if prefers_first else positions)
        if slides:
            best = _range_maxima(combine(parts).numbers, starts, stops)
        else:
            best = combine([self._partitions, *parts]).numbers.cum_max().gather((stops - 1).clip(0))
        return (self._size - 1) - best % self._size if prefers_first else best % self._size


def _at(values: Column, rows: pl.Series, is_there: pl.Series) -> Column:
    """The values of some rows, and MISSING for those that are not there."""
    return spread(values.take(rows.filter(is_there)), is_there, MISSING)


def _total(function: str, values: Column, starts: pl.Series, stops: pl.Series, slides: bool) -> Column:
    """A window's sum is the difference of two running sums, in which nothing is rounded."""

    if holds(values, Decimal128):
        raise Declined("columns add no decimals over a window")

    def add(series: pl.Series, how: str) -> Later:
        running = join([pl.zeros(1, series.dtype, eager=True), series.fill_null(0).cum_sum()])
        sums = running.gather(stops) - running.gather(starts)
        return lambda: sums

    sizes = stops - starts
    totals = add_up(values, add, lambda: sizes)()
    if slides and totals.whole is not None:  # A sliding sum is a long only if it has to be.
        if function == "$avg" and magnitude(totals.whole) > 2**53:
            raise Declined("the sum is too large for columns")
        counts = dict(totals.counts)
        if Int64 in counts:
            counts[int] = counts.pop(Int64) + counts.get(int, 0)
        totals = replace(totals, counts=counts)
    return totals.result(function)


def _range_maxima(scores: pl.Series, starts: pl.Series, stops: pl.Series) -> pl.Series:
    """The greatest score in each window. Any window is covered by two runs whose length is a power of two."""
    lengths, best, width = stops - starts, zeros(len(scores)).cast(scores.dtype), 1
    longest: Any = lengths.max()
    while width <= longest:  # Here `scores[i]` is the greatest of `width` scores from `i` on.
        rows = rows_where((lengths >= width) & (lengths < 2 * width))
        left, right = scores.gather(starts.gather(rows)), scores.gather(stops.gather(rows) - width)
        best.scatter(rows, left.zip_with(left > right, right))
        following = scores.shift(-width, fill_value=0)
        scores, width = scores.zip_with(scores > following, following), 2 * width
    return best

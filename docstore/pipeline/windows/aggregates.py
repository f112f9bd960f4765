"""Window functions that summarise a window, as `$group`'s accumulators summarise a group."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, cast

from docstore.errors import Code, failure
from docstore.expressions import Variables, compile_expression
from docstore.expressions.accumulators import ExtremeAccumulator, FirstN, MinN, Percentiles, Ranking, Summary
from docstore.pipeline.accumulators import ACCUMULATORS
from docstore.pipeline.windows.frames import Frames, Partition, frames
from docstore.pipeline.windows.sliding import (
    Covariance,
    SlidingDeviation,
    SlidingMean,
    SlidingSet,
    SlidingSum,
    SlidingSummary,
    SortedWindow,
)
from docstore.pipeline.windows.spec import WindowCall
from docstore.values.numbers import is_number, to_float
from docstore.values.types import MISSING, is_null, or_null

WindowFunction = Callable[[Partition], Iterable[Any]]
"""It gives one value for each document of a sorted partition."""

WindowBuilder = Callable[[WindowCall, Variables], WindowFunction]


def slide(summary: Summary, values: list[Any], windows: Frames) -> Iterator[Any]:
    """The summary of each window. Each value enters once and leaves at most once."""
    start = stop = 0
    result = summary.result()
    for window in windows:
        if window != (start, stop):
            for value in values[stop : window[1]]:
                summary.add(value)
            for value in values[start : window[0]]:
                cast(SlidingSummary, summary).remove(value)
            (start, stop), result = window, summary.result()
        yield result


def _accumulated(sliding: Callable[[Any], SlidingSummary]) -> WindowBuilder:
    """An accumulator of `$group`. `sliding` makes the form that values can leave, from the group's form."""

    def build(call: WindowCall, variables: Variables) -> WindowFunction:
        if call.function == "$count" and call.argument != {}:
            raise failure(Code.FailedToParse, "the argument of $count must be {}")
        accumulator = ACCUMULATORS[call.function](call.argument, variables)
        only_grows = call.window is None or call.window.lower is None

        def run(partition: Partition) -> Iterator[Any]:
            summary = accumulator.start({})
            if not only_grows or isinstance(summary, Percentiles):  # Those would sort for every result.
                summary = sliding(summary)
            return slide(summary, list(map(accumulator.value, partition)), frames(call, partition))

        accumulator.start({})  # A bad `n` is an error even with no documents.
        return run

    return build


def _sliced(take: Callable[[list[Any], int, int, int], Any]) -> WindowBuilder:
    """An accumulator whose result is a slice of its window. `take` gets the values, the window and `n`."""

    def build(call: WindowCall, variables: Variables) -> WindowFunction:
        accumulator = ACCUMULATORS[call.function](call.argument, variables)
        size = cast(FirstN, accumulator.start({})).values.maxlen if call.function.endswith("N") else 1

        def run(partition: Partition) -> Iterator[Any]:
            values, previous, result = list(map(accumulator.value, partition)), None, None
            for window in frames(call, partition):
                if window != previous:
                    previous, result = window, take(values, *window, size or 1)
                yield result

        return run

    return build


def _first_n(values: list[Any], start: int, stop: int, size: int) -> list[Any]:
    return list(map(or_null, values[start : min(stop, start + size)]))


def _last_n(values: list[Any], start: int, stop: int, size: int) -> list[Any]:
    return list(map(or_null, values[max(start, stop - size) : stop]))


def _push(values: list[Any], start: int, stop: int, size: int) -> list[Any]:
    return [value for value in values[start:stop] if value is not MISSING]


def _only(values: list[Any]) -> Any:
    return values[0] if values else None


def _kept(entries: Iterable[tuple[Any, int, Any]]) -> list[Any]:
    return [or_null(value) for _, _, value in entries]


def _keyed(key_of: Callable[[Any], bytes], value: Any) -> tuple[bytes, Any] | None:
    return None if is_null(value) else (key_of(value), value)


def _extreme(end: slice, extreme: ExtremeAccumulator) -> SortedWindow:
    return SortedWindow(partial(_keyed, extreme.key_of), lambda entries: _only(_kept(entries[end])))


def _lowest(ranking: MinN) -> SortedWindow:
    """`$minN`, or `$maxN`, whose keys descend."""
    return SortedWindow(partial(_keyed, ranking.key_of), lambda entries: _kept(entries[: ranking.count]))


def _ranked(ranking: Ranking, finish: Callable[[list[Any]], Any] = list) -> SortedWindow:
    """`$top` and its kin, whose values are already pairs of a key and an output."""
    part = slice(ranking.count) if ranking.keeps_lowest else slice(-ranking.count, None)
    return SortedWindow(lambda pair: pair, lambda entries: finish(_kept(entries[part])))


def _percentiles(percentiles: Percentiles) -> SortedWindow:
    def keyed(value: Any) -> tuple[float, None] | None:
        return (number, None) if is_number(value) and not math.isnan(number := to_float(value)) else None

    return SortedWindow(keyed, lambda entries: percentiles.among(len(entries), lambda n: entries[n - 1][0]))


def _covariance(is_sample: bool, call: WindowCall, variables: Variables) -> WindowFunction:
    pair = compile_expression(call.argument, variables)
    return lambda partition: slide(Covariance(is_sample), list(map(pair, partition)), frames(call, partition))


AGGREGATES: dict[str, WindowBuilder] = {
    "$addToSet": _accumulated(lambda members: SlidingSet(members.key_of)),
    "$avg": _accumulated(lambda _: SlidingMean()),
    "$bottom": _accumulated(partial(_ranked, finish=_only)),
    "$bottomN": _accumulated(_ranked),
    "$count": _accumulated(lambda _: SlidingSum()),
    "$covariancePop": partial(_covariance, False),
    "$covarianceSamp": partial(_covariance, True),
    "$first": _sliced(lambda *window: _only(_first_n(*window))),
    "$firstN": _sliced(_first_n),
    "$last": _sliced(lambda *window: _only(_last_n(*window))),
    "$lastN": _sliced(_last_n),
    "$max": _accumulated(partial(_extreme, slice(-1, None))),
    "$maxN": _accumulated(_lowest),
    "$median": _accumulated(_percentiles),
    "$min": _accumulated(partial(_extreme, slice(1))),
    "$minN": _accumulated(_lowest),
    "$percentile": _accumulated(_percentiles),
    "$push": _sliced(_push),
    "$stdDevPop": _accumulated(lambda _: SlidingDeviation(is_sample=False)),
    "$stdDevSamp": _accumulated(lambda _: SlidingDeviation(is_sample=True)),
    "$sum": _accumulated(lambda _: SlidingSum()),
    "$top": _accumulated(partial(_ranked, finish=_only)),
    "$topN": _accumulated(_ranked),
}

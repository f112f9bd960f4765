"""Window functions that follow the order of a partition: ranks, shifts, fills and rates of change."""

from collections.abc import Callable, Iterator
from decimal import Decimal, localcontext
from itertools import accumulate, groupby, pairwise, repeat
from typing import Any

from bson import Decimal128

from docstore.errors import Code, failure
from docstore.expressions import Variables, compile_expression
from docstore.expressions.arguments import as_int, read_fields, wrong
from docstore.expressions.compiler import as_constant
from docstore.expressions.instants import (
    DATE_TYPES,
    UNIT_MILLISECONDS,
)
from docstore.pipeline.windows.aggregates import WindowBuilder, WindowFunction, slide
from docstore.pipeline.windows.frames import Partition, frames, sort_values
from docstore.pipeline.windows.sliding import SlidingSum
from docstore.pipeline.windows.spec import WindowCall, as_unit
from docstore.query import compile_sort
from docstore.values.numbers import DECIMAL_CONTEXT, is_number, to_decimal, to_float
from docstore.values.order import sort_key
from docstore.values.types import INT64, MISSING, is_null, or_null

_BAD_SPEC = Code.FailedToParse


def _arithmetic(name: str) -> Callable[[Any, Any], Any]:
    """An operator of two values, with MongoDB's number types and errors."""
    evaluate = compile_expression({name: ["$left", "$right"]})
    return lambda left, right: evaluate({"left": left, "right": right})


_add, _subtract, _multiply, _divide = map(_arithmetic, ("$add", "$subtract", "$multiply", "$divide"))


def _refuse_window(call: WindowCall, code: int = _BAD_SPEC) -> None:
    if call.window is not None:
        raise failure(code, f"{call.function} takes no window")


def _require_sort(call: WindowCall, code: int = _BAD_SPEC, *, of_one_field: bool = True) -> None:
    if not call.sort_by or (of_one_field and len(call.sort_by) > 1):
        raise failure(code, f"{call.function} needs a sortBy{' of one field' * of_one_field}")


def _rank(call: WindowCall, variables: Variables) -> WindowFunction:
    _refuse_window(call, 5371601)
    if call.argument != {}:
        raise wrong(5371603, f"the argument of {call.function}", "{}", call.argument)
    _require_sort(call, 5371602)
    key = compile_sort(call.sort_by, variables)

    def run(partition: Partition) -> Iterator[int]:
        rank = 1
        for _, equals in groupby(partition, key):
            size = sum(1 for _ in equals)
            yield from range(rank, rank + size) if call.function == "$documentNumber" else repeat(rank, size)
            rank += 1 if call.function == "$denseRank" else size

    return run


def _shift(call: WindowCall, variables: Variables) -> WindowFunction:
    _refuse_window(call)
    required = dict.fromkeys(("output", "by"), _BAD_SPEC)
    fields = read_fields("$shift", call.argument, required, ["default"], unknown=_BAD_SPEC)
    _require_sort(call, of_one_field=False)
    output = compile_expression(fields["output"], variables)
    offset = as_int(fields["by"], _BAD_SPEC, "by of $shift")
    default = or_null(as_constant(fields.get("default"), variables, _BAD_SPEC, "the default of $shift"))

    def run(partition: Partition) -> Iterator[Any]:
        for position in range(offset, offset + len(partition)):
            value = output(partition[position]) if 0 <= position < len(partition) else MISSING
            yield default if value is MISSING else value

    return run


def _last_observed(call: WindowCall, variables: Variables) -> WindowFunction:
    _refuse_window(call)
    value_of = compile_expression(call.argument, variables)
    return lambda partition: accumulate(
        map(or_null, map(value_of, partition)), lambda last, value: last if value is None else value
    )


def _linear_fill(call: WindowCall, variables: Variables) -> WindowFunction:
    _refuse_window(call)
    _require_sort(call, 605001)
    value_of = compile_expression(call.argument, variables)

    def run(partition: Partition) -> list[Any]:
        xs, ys = sort_values(call, partition), [or_null(value_of(document)) for document in partition]
        _check_line(xs, ys)
        for left, right in pairwise([position for position, y in enumerate(ys) if y is not None]):
            if right > left + 1:
                slope = _divide(_subtract(ys[right], ys[left]), _subtract(xs[right], xs[left]))
                for gap in range(left + 1, right):
                    ys[gap] = _add(ys[left], _multiply(slope, _subtract(xs[gap], xs[left])))
        return ys

    return run


def _check_line(xs: list[Any], ys: list[Any]) -> None:
    are_dates = isinstance(xs[0], DATE_TYPES)
    for x, y in zip(xs, ys, strict=True):
        if y is not None and not is_number(y):
            raise wrong(Code.TypeMismatch, "a value of a linear fill", "a number or null", y)
        if not (isinstance(x, DATE_TYPES) if are_dates else is_number(x)):
            raise wrong(Code.TypeMismatch, "the sort field of a linear fill", "all numbers or all dates", x)
    for x, following in pairwise(xs):
        if sort_key(x) == sort_key(following):
            raise failure(6050106, f"a linear fill needs distinct values to sort by, but {x!r} comes twice")


def _exponential_mean(call: WindowCall, variables: Variables) -> WindowFunction:
    _refuse_window(call)
    fields = read_fields(
        call.function, call.argument, {"input": _BAD_SPEC}, ["N", "alpha"], unknown=_BAD_SPEC
    )
    _require_sort(call, of_one_field=False)
    if len(fields) != 2:
        raise failure(_BAD_SPEC, "$expMovingAvg takes either N or alpha")
    if "N" in fields:
        span = as_int(fields["N"], _BAD_SPEC, "N of $expMovingAvg", range(1, INT64.stop))
        alpha = DECIMAL_CONTEXT.divide(2, span + 1)
    elif is_number(fields["alpha"]) and 0 < to_float(fields["alpha"]) < 1:
        alpha = to_decimal(fields["alpha"])
    else:
        raise wrong(_BAD_SPEC, "alpha of $expMovingAvg", "a number between 0 and 1", fields["alpha"])
    value_of = compile_expression(fields["input"], variables)

    def run(partition: Partition) -> list[Any]:
        means: list[Any] = []
        mean: Decimal | None = None
        convert: Callable[[Decimal], Any] = float
        with localcontext(DECIMAL_CONTEXT):  # MongoDB works this mean out in decimals, whatever its input.
            for value in map(value_of, partition):
                if is_number(value):
                    number = to_decimal(value)
                    mean = number if mean is None else number * alpha + mean * (1 - alpha)
                    convert = Decimal128 if isinstance(value, Decimal128) else convert
                means.append(None if mean is None else convert(mean))
        return means

    return run


def _read_curve(
    call: WindowCall, variables: Variables, codes: tuple[int, int]
) -> tuple[Callable[[Partition], list[tuple[Any, Any]]], int | None]:
    """The points of `$derivative` or `$integral`, and its unit in milliseconds.

    The codes are for a sort field that is no date although there is a unit, and no number although there
    is none.
    """
    name = call.function
    fields = read_fields(name, call.argument, {"input": _BAD_SPEC}, ["unit"], unknown=_BAD_SPEC)
    _require_sort(call)
    unit = as_unit(fields["unit"], f"the unit of {name}") if "unit" in fields else None
    if unit and unit not in UNIT_MILLISECONDS:
        raise failure(5490710, f"the unit of {name} must be a week or less, since a {unit} varies in length")
    value_of = compile_expression(fields["input"], variables)

    def points(partition: Partition) -> list[tuple[Any, Any]]:
        xs = sort_values(call, partition)
        for x in xs:
            if unit and not isinstance(x, DATE_TYPES):
                raise wrong(codes[0], f"the sort field of {name} with a unit", "a date", x)
            if not unit and not is_number(x):
                raise wrong(codes[1], f"the sort field of {name} with no unit", "a number", x)
        return list(zip(xs, map(value_of, partition), strict=True))

    return points, UNIT_MILLISECONDS[unit] if unit else None


def _derivative(call: WindowCall, variables: Variables) -> WindowFunction:
    points_of, unit = _read_curve(call, variables, (5624900, 5624901))
    if call.window is None:
        raise failure(_BAD_SPEC, "$derivative needs a window")

    def slope(first: tuple[Any, Any], last: tuple[Any, Any]) -> Any:
        if is_null(first[1]) or is_null(last[1]):
            raise failure(5624903, "the input of $derivative cannot be null or missing")
        distance, rise = map(_subtract, last, first)
        return _divide(rise, _divide(distance, unit) if unit else distance) if to_float(distance) else None

    def run(partition: Partition) -> Iterator[Any]:
        points = points_of(partition)
        for start, stop in frames(call, partition):
            yield slope(points[start], points[stop - 1]) if start < stop else None

    return run


def _integral(call: WindowCall, variables: Variables) -> WindowFunction:
    points_of, unit = _read_curve(call, variables, (5423901, 5423902))

    def run(partition: Partition) -> Iterator[Any]:
        points = points_of(partition)
        for _, y in points:
            if not is_number(y):
                raise wrong(5423900, "the input of $integral", "a number", y)
        trapezoids = [
            _divide(_multiply(_add(y0, y1), _subtract(x1, x0)), 2) for (x0, y0), (x1, y1) in pairwise(points)
        ]
        windows = list(frames(call, partition))
        areas = slide(SlidingSum(), trapezoids, ((start, max(start, stop - 1)) for start, stop in windows))
        for (start, stop), area in zip(windows, areas, strict=True):
            yield None if start == stop else _divide(area, unit) if unit else area

    return run


SERIES: dict[str, WindowBuilder] = {
    "$denseRank": _rank,
    "$derivative": _derivative,
    "$documentNumber": _rank,
    "$expMovingAvg": _exponential_mean,
    "$integral": _integral,
    "$linearFill": _linear_fill,
    "$locf": _last_observed,
    "$rank": _rank,
    "$shift": _shift,
}

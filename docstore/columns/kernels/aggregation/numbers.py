"""Arithmetic, rounding and conversions between numbers, with MongoDB's number types."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

import polars as pl
from bson import Int64

from docstore.columns.forms.building import interleave
from docstore.columns.forms.codes import divide, rows_where
from docstore.columns.forms.column import Column, Vector
from docstore.columns.kernels.aggregation.results import Kernels, Partly, Result, whole_constant
from docstore.columns.kernels.dates import checked, operand
from docstore.columns.kernels.operators import calculate
from docstore.values.types import INT32

_NUMBERS = (int, Int64, float)
_MILLISECONDS = 2**48  # Further than any two dates of Python are apart.


def integers(data: pl.Series, is_long: bool | pl.Series = False) -> Column:
    """A column of whole numbers. Each is a long if it needs to be or `is_long` says so, or else an int."""
    ints = Vector(int, data)
    if is_long is True or (isinstance(is_long, pl.Series) and is_long.all()):
        return Vector(Int64, data)
    if all(end in INT32 for end in ints.bounds) and (is_long is False or not is_long.any()):
        return ints
    flags = ~data.is_between(INT32.start, INT32.stop - 1) | is_long
    kinds = ((Int64, flags), (int, ~flags))
    return interleave([(rows_where(own), Vector(kind, data.filter(own))) for kind, own in kinds if own.any()])


def number_operand(column: Column) -> Vector | None:
    """As a vector of numbers. That of a constant has one row, which Polars repeats."""
    vector = operand(column)
    if vector is None or vector.kind not in _NUMBERS:
        return None
    return vector if vector.kind is not int or all(end in INT32 for end in vector.bounds) else None


def _series(sign: str, *columns: Column) -> Column | None:
    numbers = list(filter(None, map(number_operand, columns)))
    if len(numbers) < max(len(columns), 2):
        return None
    total: Vector | None = numbers[0]
    for number in numbers[1:]:
        total = total and calculate(sign, total, number)
    if total is None or total.kind is not float:
        return total and integers(total.data, any(it.kind is Int64 for it in numbers))
    return Vector(float, plus_zero(total.data)) if sign == "+" else total


def plus_zero(numbers: pl.Series) -> pl.Series:
    """Each -0.0 as 0.0, as in a sum that starts from 0. Polars would skip the addition itself."""
    return numbers.set(numbers == 0, 0)


def moved(dates: Column, amounts: Column, milliseconds: int) -> Vector | None:
    """The dates, each moved by a whole number of steps of so many milliseconds."""
    start, steps = operand(dates), number_operand(amounts)
    if not start or start.kind is not datetime or not steps or steps.kind is float:
        return None
    if steps.magnitude() * abs(milliseconds) > _MILLISECONDS:
        return None
    return checked(Vector(datetime, start.data + steps.data * (milliseconds * 1000)))


def _add(*columns: Column) -> Column | None:
    if len(columns) == 2 and any(datetime in it.kinds for it in columns):
        return moved(columns[0], columns[1], 1) or moved(columns[1], columns[0], 1)
    return _series("+", *columns)


def _subtract(left: Column, right: Column) -> Column | None:
    if datetime not in left.kinds:
        return _series("-", left, right)
    first, second = operand(left), operand(right)
    if first and second and second.kind is datetime:
        return Vector(Int64, (first.data - second.data) // 1000)
    return moved(left, right, -1)


def _divide(left: Column, right: Column) -> Column | None:
    first, second = number_operand(left), number_operand(right)
    if not first or not second:
        return None
    quotients = divide(first.data.cast(pl.Float64), second.data.cast(pl.Float64))
    return Vector(float, quotients) if quotients.is_finite().all() else None


def _mod(left: Column, right: Column) -> Column | None:
    first, second = number_operand(left), number_operand(right)
    if not first or not second or second.bounds[0] <= 0:
        return None
    if float in (first.kind, second.kind):
        return calculate("%", first, second)
    if first.bounds[0] == -(2**63):
        return None
    is_positive = first.bounds[0] >= 0
    remainders = (
        first.data % second.data if is_positive else first.data.abs() % second.data * first.data.sign()
    )
    return integers(remainders, Int64 in (first.kind, second.kind))


def _abs(column: Column) -> Column | None:
    if not (numbers := number_operand(column)) or numbers.magnitude() >= 2**63:
        return None
    data = numbers.data.abs()
    return Vector(float, data) if numbers.kind is float else integers(data, numbers.kind is Int64)


def _of_floats(function: Callable[[pl.Series], pl.Series], column: Column) -> Column | None:
    numbers = number_operand(column)
    return Vector(float, function(numbers.data)) if numbers and numbers.kind is float else numbers


def _truncated(floats: pl.Series) -> pl.Series:
    return floats.floor().zip_with(floats > 0, floats.ceil())


def _nearest(floats: pl.Series) -> pl.Series:
    return floats.round(0, "half_to_even")


def _to_place(whole: Callable[[pl.Series], pl.Series], column: Column, place: Column | None = None) -> Result:
    numbers, digits = number_operand(column), whole_constant(place, 0)
    if not numbers or digits is None or not 0 <= digits <= 15:
        return None
    if numbers.kind is not float or not digits:
        return _of_floats(whole, column)
    # Scaling rounds, which shows only where it could have crossed the point at which the result changes.
    scale = pl.Series([10.0**digits])
    scaled = numbers.data * scale
    margin = scaled.abs() * 2.0**-50
    unsure = (whole(scaled - margin) != whole(scaled + margin)) | (scaled.abs() > 2.0**48)
    return Partly(Vector(float, divide(whole(scaled), scale)), unsure)


def _sqrt(column: Column) -> Column | None:
    numbers = number_operand(column)
    return Vector(float, numbers.data.cast(pl.Float64).sqrt()) if numbers and numbers.bounds[0] >= 0 else None


KERNELS: Kernels = {
    "$abs": _abs,
    "$add": _add,
    "$ceil": partial(_of_floats, pl.Series.ceil),
    "$divide": _divide,
    "$floor": partial(_of_floats, pl.Series.floor),
    "$mod": _mod,
    "$multiply": partial(_series, "*"),
    "$round": partial(_to_place, _nearest),
    "$sqrt": _sqrt,
    "$subtract": _subtract,
    "$trunc": partial(_to_place, _truncated),
}

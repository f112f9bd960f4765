"""Arithmetic, comparisons and logic, by Python's rules."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import reduce
from typing import Any

import polars as pl

from docstore.columns.forms.codes import divide
from docstore.columns.forms.column import Column, Vector, constant
from docstore.columns.forms.objects import NUMBERS, WHOLE
from docstore.columns.kernels import dates
from docstore.columns.kernels.dates import operand
from docstore.plans.operations import COMPARISONS, OPERATIONS

_DURATION_RESULTS: dict[tuple[type, str, type], type] = {
    **{(timedelta, name, timedelta): timedelta for name in ("+", "-", "%")},
    (timedelta, "//", timedelta): int,
    (timedelta, "/", timedelta): float,
    (timedelta, "*", int): timedelta,
    (int, "*", timedelta): timedelta,
}
_EXACT_IN_A_FLOAT = 2**53
MONGODB_COMPARISONS = {"$lt": "<", "$lte": "<=", "$eq": "==", "$ne": "!=", "$gt": ">", "$gte": ">="}


def _numbers(first: Vector, second: Vector) -> tuple[Vector, Vector] | None:
    """Both as whole numbers, or both as floats."""
    if not {first.kind, second.kind} <= NUMBERS:
        return None
    if float in (first.kind, second.kind):
        return _floats(first, second)
    return _whole(first), _whole(second)


def _whole(numbers: Vector) -> Vector:
    return numbers if numbers.kind is int else Vector(int, numbers.data.cast(pl.Int64))


def _floats(first: Vector, second: Vector) -> tuple[Vector, Vector] | None:
    if any(side.kind is not float and side.magnitude() > _EXACT_IN_A_FLOAT for side in (first, second)):
        return None
    return Vector(float, first.data.cast(pl.Float64)), Vector(float, second.data.cast(pl.Float64))


def _are_comparable_dates(first: Vector, second: Vector) -> bool:
    """Within one zone Python goes by the wall clock, which daylight saving sets back."""
    is_fixed = dates.is_fixed(first.zone) and dates.is_fixed(second.zone)
    return (
        first.kind is second.kind is datetime and is_fixed and (first.zone is None) == (second.zone is None)
    )


def compare(name: str, left: Column, right: Column, /) -> Vector | None:
    first, second = operand(left), operand(right)
    if first is None or second is None:
        return None
    is_time = _are_comparable_dates(first, second) or first.kind is second.kind is timedelta
    operands = (first, second) if is_time else _numbers(first, second)
    return operands and Vector(bool, COMPARISONS[name](operands[0].data, operands[1].data))


def calculate(name: str, left: Column, right: Column, /) -> Vector | None:
    first, second = operand(left), operand(right)
    if first is None or second is None:
        return None
    if operands := _numbers(first, second):
        return _calculate_numbers(name, *operands)
    if name in ("+", "-") and (first.kind, second.kind) == (datetime, timedelta):
        return dates.shift(first, second if name == "+" else Vector(timedelta, -second.data))
    kinds = (first.kind, name, second.kind)
    is_difference = name == "-" and _are_comparable_dates(first, second)
    if not is_difference and kinds not in _DURATION_RESULTS:
        return None
    result = _calculate_numbers(name, Vector(int, first.data), Vector(int, second.data))
    return result and Vector(_DURATION_RESULTS.get(kinds, timedelta), result.data)


def _calculate_numbers(name: str, first: Vector, second: Vector) -> Vector | None:
    if name in ("/", "//", "%") and (second.data == 0).any():
        return None
    if name == "/":
        operands = _floats(first, second)
        return operands and _finite(divide(operands[0].data, operands[1].data))
    if first.kind is int:
        largest = OPERATIONS["*" if name == "*" else "+"](first.magnitude(), second.magnitude())
        return Vector(int, OPERATIONS[name](first.data, second.data)) if largest < 2**63 else None
    if name not in ("//", "%"):
        rows = max(len(first), len(second))
        return _finite(OPERATIONS[name](_zero_repeated(first.data, rows), _zero_repeated(second.data, rows)))
    # Polars rounds these in its own way. Between positive numbers, a whole divisor leaves nothing to round.
    is_positive = all(0 < side.bounds[0] <= side.bounds[1] < _EXACT_IN_A_FLOAT for side in (first, second))
    if not is_positive or (second.data != second.data.floor()).any():
        return None
    quotients = (first.data.cast(pl.Int64) // second.data.cast(pl.Int64)).cast(pl.Float64)
    return Vector(float, quotients if name == "//" else first.data - quotients * second.data)


def _zero_repeated(floats: pl.Series, rows: int) -> pl.Series:
    """Polars skips the arithmetic with a single zero, so `0.0 - x` would be -0.0 where x is 0.0."""
    return floats.new_from_index(0, rows) if len(floats) == 1 and not floats[0] else floats


def _finite(floats: pl.Series) -> Vector | None:
    return Vector(float, floats) if floats.is_finite().all() else None


def convert(kind: type, numbers: Column, /) -> Vector | None:
    if (
        not isinstance(numbers, Vector)
        or numbers.kind not in NUMBERS
        or numbers.magnitude() > _EXACT_IN_A_FLOAT
    ):
        return None
    return Vector(kind, numbers.data.cast(pl.Float64 if kind is float else pl.Int64))


def negative(numbers: Column, /) -> Vector | None:
    return calculate("*", numbers, constant(-1, 1)) if numbers.kinds <= WHOLE | {float} else None


def logic(operation: Callable[[Any, Any], Any], /, *columns: Column) -> Column:
    return Vector(bool, reduce(operation, (column.truth() for column in columns)))

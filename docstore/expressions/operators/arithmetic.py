"""The four operations, remainders, rounding and bits. A null or missing argument gives null."""

import math
import operator as python
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_EVEN, ROUND_HALF_UP, Context, Decimal
from functools import reduce
from typing import Any

from bson import Decimal128, Int64

from docstore.errors import Code, failure
from docstore.expressions.arguments import as_int, wrong
from docstore.expressions.define import operator, series_operator
from docstore.expressions.instants import DATE_TYPES, to_date
from docstore.values.numbers import (
    DECIMAL_CONTEXT,
    Number,
    calculate,
    exact_decimal,
    is_long,
    is_number,
    to_decimal,
    to_float,
)
from docstore.values.order import milliseconds
from docstore.values.types import INT32, INT64, is_null, type_name

# Wide enough to hold the quotient of any two decimals, so that a remainder is exact.
_EXACT = Context(prec=13_000, Emin=-20_000, Emax=20_000, traps=[])


def as_number(value: Any, code: int, subject: str) -> Number:
    if not is_number(value):
        raise wrong(code, subject, "a number", value)
    return value


def integer(value: int, *operands: Any) -> int:
    """The value as a long if it needs one or an operand is one, and otherwise as an int."""
    return Int64(value) if value not in INT32 or any(map(is_long, operands)) else int(value)


def padded(exact: Decimal) -> Decimal:
    """The decimal with all 34 digits, as MongoDB gives a power, or a number rounded to too many places."""
    if not exact.is_finite():
        return exact
    last_place = max(exact.adjusted() - 33, DECIMAL_CONTEXT.Etiny()) if exact else DECIMAL_CONTEXT.Etiny()
    return exact.quantize(Decimal((0, (1,), last_place)), context=DECIMAL_CONTEXT)


def _combine(operation: Callable[[Any, Any], Any], left: Number, right: Number) -> Number:
    """Apply an operation to two numbers. A long that overflows becomes a double."""
    try:
        return calculate(operation, left, right)
    except OverflowError:
        return calculate(operation, to_float(left), to_float(right))


def _narrowed(result: Number, operands: tuple[Any, ...]) -> Number:
    """Turn a long result back into an int, if it fits and no operand was a long."""
    return integer(int(result), *operands) if type(result) is Int64 else result


def _whole_milliseconds(number: Number) -> int:
    if isinstance(number, int):
        return number
    is_decimal = isinstance(number, Decimal128)
    exact = exact_decimal(number)
    if not exact.is_finite() or exact.adjusted() > 18:
        raise failure(Code.Overflow, f"a date cannot be moved by {number} milliseconds")
    return int(exact.to_integral_value(ROUND_HALF_EVEN if is_decimal else ROUND_HALF_UP))


@series_operator("$add", pure=True)
def _add(*values: Any) -> Any:
    total: Any = 0
    is_date = False
    for value in values:
        if is_number(value):
            total = total + _whole_milliseconds(value) if is_date else _combine(python.add, total, value)
        elif not isinstance(value, DATE_TYPES):
            raise wrong(Code.TypeMismatch, "an argument of $add", "a number or a date", value)
        elif is_date:
            raise failure(16612, "$add cannot add two dates")
        else:
            total, is_date = _whole_milliseconds(total) + milliseconds(value), True
    return to_date(total) if is_date else _narrowed(total, values)


@operator("$subtract", pure=True)
def _subtract(left: Any, right: Any) -> Any:
    if is_number(left) and is_number(right):
        return _combine(python.sub, left, right)
    if is_null(left) or is_null(right):
        return None
    if isinstance(left, DATE_TYPES) and isinstance(right, DATE_TYPES):
        if (difference := milliseconds(left) - milliseconds(right)) not in INT64:
            raise failure(Code.Overflow, "the dates of $subtract are too far apart")
        return Int64(difference)
    if isinstance(left, DATE_TYPES) and is_number(right):
        return to_date(milliseconds(left) - _whole_milliseconds(right))
    raise failure(Code.TypeMismatch, f"$subtract cannot take {type_name(right)} from {type_name(left)}")


@series_operator("$multiply", pure=True)
def _multiply(*values: Any) -> Any:
    product: Number = 1
    for value in values:
        product = _combine(
            python.mul, product, as_number(value, Code.TypeMismatch, "an argument of $multiply")
        )
    return _narrowed(product, values)


def _can_divide(name: str, left: Any, right: Any, not_number: int, by_zero: int) -> bool:
    if is_null(left) or is_null(right):
        return False
    for value in (left, right):
        as_number(value, not_number, f"an argument of {name}")
    if right.to_decimal().is_zero() if isinstance(right, Decimal128) else right == 0:
        raise failure(by_zero, f"{name} cannot divide by zero")
    return True


@operator("$divide", pure=True)
def _divide(left: Any, right: Any) -> Any:
    if not _can_divide("$divide", left, right, Code.TypeMismatch, Code.BadValue):
        return None
    if Decimal128 in (type(left), type(right)):
        return Decimal128(DECIMAL_CONTEXT.divide(to_decimal(left), to_decimal(right)))
    return float(left) / float(right)


@operator("$mod", pure=True)
def _mod(left: Any, right: Any) -> Any:
    is_decimal = Decimal128 in (type(left), type(right))
    if not _can_divide("$mod", left, right, 16611, 5733415 if is_decimal else 16610):
        return None
    if is_decimal:
        return Decimal128(
            DECIMAL_CONTEXT.create_decimal(_EXACT.remainder(to_decimal(left), to_decimal(right)))
        )
    if float in (type(left), type(right)):
        return math.nan if math.isinf(left) else math.fmod(left, right)
    remainder = abs(left) % abs(right)
    return integer(-remainder if left < 0 else remainder, left, right)


@operator("$abs", pure=True)
def _abs(value: Any) -> Any:
    if is_null(value):
        return None
    number = as_number(value, 28765, "the argument of $abs")
    if isinstance(number, Decimal128):
        return Decimal128(number.to_decimal().copy_abs())
    if isinstance(number, float):
        return abs(number)
    if abs(number) not in INT64:
        raise failure(28680, "$abs of the smallest long does not fit a long")
    return integer(abs(number), number)


def _to_whole(name: str, of_double: Callable[[float], int], rounding: str) -> None:
    @operator(name, pure=True)
    def to_whole(value: Any) -> Any:
        if is_null(value):
            return None
        number = as_number(value, 28765, f"the argument of {name}")
        if isinstance(number, Decimal128):
            return Decimal128(number.to_decimal().quantize(Decimal(1), rounding, DECIMAL_CONTEXT))
        if isinstance(number, float) and math.isfinite(number):
            return math.copysign(of_double(number), number)
        return number


_to_whole("$ceil", math.ceil, ROUND_CEILING)
_to_whole("$floor", math.floor, ROUND_FLOOR)


def _to_place(name: str, rounding: str) -> None:
    @operator(name, pure=True)
    def to_place(value: Any, place: Any = 0) -> Any:
        if is_null(value):
            return None
        number = as_number(value, 51081, f"the first argument of {name}")
        if is_null(place):
            return None
        subject = f"the place of {name}"
        digits = as_int(as_number(place, 16004, subject), 51082, subject)
        quantum = Decimal(1).scaleb(-as_int(digits, 51083, subject, range(-20, 101)))
        if isinstance(number, int) and digits >= 0:
            return number
        exact = (
            number.to_decimal() if isinstance(number, Decimal128) else DECIMAL_CONTEXT.create_decimal(number)
        )
        rounded = exact.quantize(quantum, rounding, DECIMAL_CONTEXT)
        if rounded.is_nan():  # It is not finite, or has no digits that far down.
            return Decimal128(padded(exact)) if isinstance(number, Decimal128) else number
        if not isinstance(number, int):
            return float(rounded) if isinstance(number, float) else Decimal128(rounded)
        if int(rounded) not in INT64:
            raise failure(51080, f"{name} of {number} does not fit a long")
        return integer(int(rounded), number)


_to_place("$round", ROUND_HALF_EVEN)
_to_place("$trunc", ROUND_DOWN)


def _bitwise(name: str, operation: Callable[[int, int], int], identity: int) -> None:
    @series_operator(name, pure=True)
    def bitwise(*values: Any) -> Any:
        for value in values:
            if type(value) not in (int, Int64):
                raise wrong(Code.TypeMismatch, f"an argument of {name}", "an int or a long", value)
        return integer(reduce(operation, values, identity), *values)


_bitwise("$bitAnd", python.and_, -1)
_bitwise("$bitOr", python.or_, 0)
_bitwise("$bitXor", python.xor, 0)


@operator("$bitNot", pure=True)
def _bit_not(value: Any) -> Any:
    if is_null(value):
        return None
    if type(as_number(value, 28765, "the argument of $bitNot")) not in (int, Int64):
        raise wrong(Code.TypeMismatch, "the argument of $bitNot", "an int or a long", value)
    return integer(~value, value)

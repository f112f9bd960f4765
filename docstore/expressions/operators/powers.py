"""Powers, logarithms and trigonometry. They give doubles, or decimals for decimals."""

import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from bson import Decimal128

from docstore.errors import failure, unsupported
from docstore.expressions.arguments import wrong
from docstore.expressions.define import operator
from docstore.expressions.operators.arithmetic import as_number, integer, padded
from docstore.values.numbers import DECIMAL_CONTEXT, Number, to_decimal, to_float
from docstore.values.order import sort_key
from docstore.values.types import INT64, is_null

_PI = Decimal("3.141592653589793238462643383279503")
_ZERO = sort_key(0)


def _sign(number: Number) -> float:
    """-1, 0, 1 or NaN, even for a decimal that no double can hold."""
    key = sort_key(number)
    return math.nan if math.isnan(to_float(number)) else (key > _ZERO) - (key < _ZERO)


def _in_range(function: Callable[[float], float], number: float) -> float:
    """Apply the function. A result that is too large for a double becomes infinite, as in C."""
    try:
        return function(number)
    except OverflowError:
        return math.copysign(math.inf, function(math.copysign(1, number)))


def _function(
    name: str,
    of_double: Callable[[float], float],
    of_decimal: Callable[[Decimal], Decimal] | None = None,
    refuses: Callable[[Number], bool] = lambda number: False,
    domain: str = "",
    code: int = 50989,
) -> None:
    @operator(name, pure=True)
    def evaluate(value: Any) -> Any:
        if is_null(value):
            return None
        number = as_number(value, 28765, f"the argument of {name}")
        if refuses(number):
            raise wrong(code, f"the argument of {name}", domain, number)
        if not isinstance(number, Decimal128):
            return _in_range(of_double, float(number))
        if of_decimal is None:
            raise unsupported(f"{name} of a decimal; convert it with $toDouble")
        return Decimal128(of_decimal(number.to_decimal()))


def _atanh(number: float) -> float:
    return math.copysign(math.inf, number) if abs(number) == 1 else math.atanh(number)


def _scaled(factor: Decimal) -> Callable[[Decimal], Decimal]:
    return lambda number: DECIMAL_CONTEXT.multiply(number, factor)


_function("$exp", math.exp, DECIMAL_CONTEXT.exp)
_function("$sqrt", math.sqrt, DECIMAL_CONTEXT.sqrt, lambda x: _sign(x) < 0, "zero or more", 28714)
_function("$ln", math.log, DECIMAL_CONTEXT.ln, lambda x: _sign(x) <= 0, "positive", 28766)
_function("$log10", math.log10, DECIMAL_CONTEXT.log10, lambda x: _sign(x) <= 0, "positive", 28761)
_function("$degreesToRadians", math.radians, _scaled(DECIMAL_CONTEXT.divide(_PI, 180)))
_function("$radiansToDegrees", math.degrees, _scaled(DECIMAL_CONTEXT.divide(180, _PI)))
_function("$acosh", math.acosh, None, lambda x: to_float(x) < 1, "1 or more")
for _name, _of_double in {"$sin": math.sin, "$cos": math.cos, "$tan": math.tan}.items():
    _function(_name, _of_double, None, lambda x: math.isinf(to_float(x)), "finite")
for _name, _of_double in (("$asin", math.asin), ("$acos", math.acos)):
    _function(_name, _of_double, None, lambda x: abs(to_float(x)) > 1, "from -1 to 1")
_function("$atanh", _atanh, None, lambda x: abs(to_float(x)) > 1, "from -1 to 1")
for _name in ("atan", "asinh", "sinh", "cosh", "tanh"):
    _function(f"${_name}", getattr(math, _name))


def _are_numbers(name: str, left: Any, right: Any, codes: tuple[int, int]) -> bool:
    if is_null(left) or is_null(right):
        return False
    as_number(left, codes[0], f"the first argument of {name}")
    as_number(right, codes[1], f"the second argument of {name}")
    return True


@operator("$atan2", pure=True)
def _atan2(y: Any, x: Any) -> Any:
    if not _are_numbers("$atan2", y, x, (51044, 51045)):
        return None
    if Decimal128 in (type(y), type(x)):
        raise unsupported("$atan2 of a decimal; convert it with $toDouble")
    return math.atan2(y, x)


@operator("$log", pure=True)
def _log(number: Any, base: Any) -> Any:
    if not _are_numbers("$log", number, base, (28756, 28757)):
        return None
    if _sign(number) <= 0:
        raise wrong(28758, "the first argument of $log", "positive", number)
    if _sign(base) <= 0 or sort_key(base) == sort_key(1):
        raise wrong(28759, "the base of $log", "positive and not 1", base)
    if Decimal128 not in (type(number), type(base)):
        return math.log(number) / math.log(base)
    logarithms = (DECIMAL_CONTEXT.ln(to_decimal(value)) for value in (number, base))
    return Decimal128(DECIMAL_CONTEXT.divide(*logarithms))


@operator("$pow", pure=True)
def _pow(base: Any, exponent: Any) -> Any:
    if not _are_numbers("$pow", base, exponent, (28762, 28763)):
        return None
    if _sign(base) == 0 and _sign(exponent) < 0:
        raise failure(28764, "$pow cannot raise zero to a negative power")
    if Decimal128 in (type(base), type(exponent)):
        return Decimal128(padded(_decimal_power(to_decimal(base), to_decimal(exponent))))
    if isinstance(base, int) and isinstance(exponent, int):
        if abs(base) <= 1:
            return integer(base ** abs(exponent), base, exponent)
        if 0 <= exponent < 64 and (power := base**exponent) in INT64:
            return integer(power, base, exponent)
    try:
        return math.pow(base, exponent)
    except OverflowError:
        return -math.inf if base < 0 and float(exponent) % 2 == 1 else math.inf
    except ValueError:
        return math.nan


def _decimal_power(base: Decimal, exponent: Decimal) -> Decimal:
    return Decimal(1) if exponent.is_zero() or base == 1 else DECIMAL_CONTEXT.power(base, exponent)

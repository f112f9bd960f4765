"""Summaries that values can also leave, oldest first, so that a window slides without being read again.

Sums are exact fractions. A large value that has left the window therefore leaves no rounding error behind.
"""

import math
from collections import Counter, deque
from collections.abc import Callable
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from itertools import count
from typing import Any, Protocol

from bson import Decimal128, Int64
from sortedcontainers import SortedList

from docstore.expressions.accumulators import Summary
from docstore.values.numbers import DECIMAL_CONTEXT, Number, is_number, to_float
from docstore.values.types import INT32, INT64, MISSING

_UNROUNDED = Context(prec=MAX_PREC)


class SlidingSummary(Summary, Protocol):
    def remove(self, value: Any) -> None: ...


def _exact(number: Number) -> int | Fraction | None:
    """The number as a fraction, or None for NaN and the infinities."""
    if isinstance(number, int):
        return number
    try:
        return Fraction(number if isinstance(number, float) else number.to_decimal())
    except (ValueError, OverflowError):
        return None


def _to_double(exact: int | Fraction) -> float:
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def _to_decimal(exact: int | Fraction) -> Decimal:
    return DECIMAL_CONTEXT.divide(Decimal(exact.numerator), Decimal(exact.denominator))


class _Tally:
    """A summary in which a value that leaves is counted with the opposite sign."""

    def add(self, value: Any) -> None:
        self._count(value, 1)

    def remove(self, value: Any) -> None:
        self._count(value, -1)

    def _count(self, value: Any, sign: int) -> None:
        raise NotImplementedError


class SlidingSum(_Tally):
    """The sum has the widest type in the window, but a long that fits an int is an int."""

    def __init__(self) -> None:
        self.types: Counter[type] = Counter()
        self.not_finite: Counter[str] = Counter()
        self.binary: int | Fraction = 0
        self.decimal = Decimal(0)  # Apart, because a decimal keeps its number of places.

    def _count(self, value: Any, sign: int) -> None:
        if not is_number(value):
            return
        self.types[type(value)] += sign
        if (exact := _exact(value)) is None:
            self.not_finite[repr(to_float(value))] += sign
        elif isinstance(value, Decimal128):
            self.decimal = _UNROUNDED.fma(value.to_decimal(), sign, self.decimal)
        else:
            self.binary += sign * exact

    def result(self) -> Number | None:
        special = sum(float(name) for name, times in self.not_finite.items() if times)
        if self.types[Decimal128]:
            total = DECIMAL_CONTEXT.add(self.decimal, _to_decimal(self.binary))
            return Decimal128(Decimal(special) if special else total)
        if self.types[float] or (whole := int(self.binary)) not in INT64:
            return special or _to_double(self.binary)
        return whole if whole in INT32 else Int64(whole)


class SlidingMean(SlidingSum):
    def result(self) -> Number | None:
        total, size = super().result(), self.types.total()
        if isinstance(total, Decimal128):
            return Decimal128(DECIMAL_CONTEXT.divide(total.to_decimal(), size))
        return total / size if size and total is not None else None


class Covariance(_Tally):
    """It takes pairs of numbers. A sample has one degree of freedom fewer than a population."""

    def __init__(self, is_sample: bool) -> None:
        self.is_sample = is_sample
        self.size = self.not_finite = self.decimals = 0
        self.xs: int | Fraction = 0
        self.ys: int | Fraction = 0
        self.products: int | Fraction = 0

    def _count(self, value: Any, sign: int) -> None:
        if type(value) is not list or len(value) != 2 or not all(map(is_number, value)):
            return
        self.size += sign
        self.decimals += sign * (Decimal128 in map(type, value))
        x, y = map(_exact, value)
        if x is None or y is None:
            self.not_finite += sign
        else:
            self.xs += sign * x
            self.ys += sign * y
            self.products += sign * x * y

    def result(self) -> Number | None:
        if self.size <= self.is_sample:
            return None
        if self.not_finite:
            return Decimal128("NaN") if self.decimals else math.nan
        return Decimal128(_to_decimal(self._exactly())) if self.decimals else _to_double(self._exactly())

    def _exactly(self) -> Fraction:
        return Fraction(
            self.size * self.products - self.xs * self.ys, self.size * (self.size - self.is_sample)
        )


class SlidingDeviation(Covariance):
    def _count(self, value: Any, sign: int) -> None:
        super()._count([value, value], sign)

    def result(self) -> Number | None:
        if self.size <= self.is_sample or self.not_finite:
            return None
        return 0 if self.size == 1 else math.sqrt(_to_double(self._exactly()))


class SlidingSet:
    def __init__(self, key_of: Callable[[Any], bytes]) -> None:
        self.key_of = key_of
        self.equals: dict[bytes, deque[Any]] = {}

    def add(self, value: Any) -> None:
        if value is not MISSING:
            self.equals.setdefault(self.key_of(value), deque()).append(value)

    def remove(self, value: Any) -> None:
        if value is not MISSING:
            equals = self.equals[key := self.key_of(value)]
            equals.popleft()
            if not equals:
                del self.equals[key]

    def result(self) -> list[Any]:
        return [self.equals[key][0] for key in sorted(self.equals)]


class SortedWindow:
    """The window as a sorted list of (key, arrival, value), from which `pick` takes the result.

    `keyed` gives a value's key and what to keep of it, or None to leave it out.
    """

    def __init__(self, keyed: Callable[[Any], tuple[Any, Any] | None], pick: Callable[[Any], Any]) -> None:
        self.keyed, self.pick = keyed, pick
        self.entries = SortedList()
        self.by_age: deque[tuple[Any, int, Any] | None] = deque()
        self.arrivals = count()

    def add(self, value: Any) -> None:
        pair = self.keyed(value)
        entry = None if pair is None else (pair[0], next(self.arrivals), pair[1])
        self.by_age.append(entry)
        if entry:
            self.entries.add(entry)

    def remove(self, value: Any) -> None:
        if entry := self.by_age.popleft():
            self.entries.remove(entry)

    def result(self) -> Any:
        return self.pick(self.entries)

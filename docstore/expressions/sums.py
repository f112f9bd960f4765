"""Adding many numbers without losing precision, as `$sum` and `$avg` do."""

import math
from decimal import Decimal
from typing import Any

from bson import Decimal128, Int64

from docstore.values.numbers import DECIMAL_CONTEXT, Number
from docstore.values.types import INT32, INT64


class Total:
    """A running sum. Integers add exactly until a double comes, and decimals have a sum of their own.

    Doubles use compensated summation in MongoDB's own steps, so the last digit is the same as MongoDB's.
    An `exact` total also adds the remaining rounding error at the end.
    """

    __slots__ = ("count", "decimal", "double", "error", "exact", "is_long", "plain", "whole")

    def __init__(self, exact: bool = False) -> None:
        self.exact = exact
        self.count = self.whole = 0
        self.is_long = False
        self.double: float | None = None
        self.error = 0.0  # What rounding has taken from `double`.
        self.plain = 0.0  # The sum with no correction, since correcting an infinity gives NaN.
        self.decimal: Decimal | None = None

    def add(self, value: Any) -> None:
        """Add a number, and ignore any other value."""
        kind = type(value)
        if kind is float:
            self._add_double(value)
        elif kind is int or kind is Int64:
            if self.double is None:
                self.whole += value
                self.is_long |= kind is Int64
            else:
                for part in _as_doubles(value):
                    self._add_double(part)
        elif kind is Decimal128:
            self.decimal = DECIMAL_CONTEXT.add(
                Decimal(0) if self.decimal is None else self.decimal, value.to_decimal()
            )
        else:
            return
        self.count += 1

    def _add_double(self, value: float) -> None:
        before, error = self.double, self.error
        if before is None:
            before = self.plain = float(self.whole)
            error = float(self.whole - int(before))
        self.plain += value
        corrected = value + error
        self.double = total = before + corrected
        kept = total - corrected
        self.error = (error - (corrected - value)) + ((before - kept) + (corrected - (total - kept)))

    def sum(self) -> Number:
        if self.decimal is not None:
            return Decimal128(self._as_decimal(self.decimal))
        if self.double is not None or self.whole not in INT64:
            return self._as_double()
        return Int64(self.whole) if self.is_long or self.whole not in INT32 else self.whole

    def mean(self) -> Number | None:
        if self.decimal is not None:
            return Decimal128(DECIMAL_CONTEXT.divide(self._as_decimal(self.decimal), self.count))
        return self._as_double() / self.count if self.count else None

    def _as_double(self) -> float:
        if self.double is None:
            return float(self.whole)
        total = self.double + self.error if self.exact else self.double
        return total if math.isfinite(total) else self.plain

    def _as_decimal(self, decimal: Decimal) -> Decimal:
        if self.double is None:
            return DECIMAL_CONTEXT.add(decimal, self.whole)
        widen = DECIMAL_CONTEXT.create_decimal_from_float
        if not math.isfinite(self.double):
            return DECIMAL_CONTEXT.add(decimal, widen(self.plain))
        return DECIMAL_CONTEXT.add(decimal, DECIMAL_CONTEXT.add(widen(self.double), widen(self.error)))


def _as_doubles(whole: int) -> tuple[float, ...]:
    """One or two doubles that add up to the integer, since a long can have more digits than a double."""
    rounded = float(whole)
    return (rounded,) if rounded == whole else (float(whole - int(rounded)), rounded)

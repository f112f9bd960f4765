"""Adding many numbers without losing precision, as `$sum` and `$avg` do."""

import math
from decimal import Decimal
from typing import Any

from bson import Decimal128, Int64

from docstore.values.numbers import DECIMAL_CONTEXT, Number
from docstore.values.types import INT32, INT64


class Total:
    """Integers are summed exactly, doubles to twice their precision, and decimals apart from both."""

    __slots__ = ("count", "decimal", "double", "error", "is_long", "whole")

    def __init__(self) -> None:
        self.count = self.whole = 0
        self.is_long = False
        self.double: float | None = None
        self.error = 0.0  # What rounding has taken from `double`.
        self.decimal: Decimal | None = None

    def add(self, value: Any) -> None:
        """Anything but a number is ignored."""
        kind = type(value)
        if kind is int:
            self.whole += value
        elif kind is float:
            before = self.double or 0.0
            self.double = total = before + value
            added = total - before
            self.error += (before - (total - added)) + (value - added)
        elif kind is Int64:
            self.whole += value
            self.is_long = True
        elif kind is Decimal128:
            self.decimal = DECIMAL_CONTEXT.add(
                Decimal(0) if self.decimal is None else self.decimal, value.to_decimal()
            )
        else:
            return
        self.count += 1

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

    def _terms(self) -> list[float]:
        """Doubles whose exact sum is that of all but the decimals."""
        double, rounded = self.double or 0.0, float(self.whole)
        return [double, self.error, rounded, self.whole - int(rounded)] if math.isfinite(double) else [double]

    def _as_double(self) -> float:
        try:
            return math.fsum(self._terms())
        except (OverflowError, ValueError):
            return self.double or 0.0

    def _as_decimal(self, decimal: Decimal) -> Decimal:
        if self.double is None:
            return DECIMAL_CONTEXT.add(decimal, self.whole)
        nearest = self._as_double()
        rest = math.fsum([-nearest, *self._terms()]) if math.isfinite(nearest) else 0.0
        widen = DECIMAL_CONTEXT.create_decimal_from_float
        return DECIMAL_CONTEXT.add(decimal, DECIMAL_CONTEXT.add(widen(nearest), widen(rest)))

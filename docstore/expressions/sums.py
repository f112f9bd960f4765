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

    def _as_double(self) -> float:
        double = self.double or 0.0
        if not math.isfinite(double):
            return double
        rounded = float(self.whole)
        return math.fsum((double, self.error, rounded, self.whole - int(rounded)))

    def _as_decimal(self, decimal: Decimal) -> Decimal:
        rest = Decimal(self.whole)
        if self.double is not None:
            rest = DECIMAL_CONTEXT.add(rest, DECIMAL_CONTEXT.create_decimal_from_float(self.double))
            if math.isfinite(self.double):
                rest = DECIMAL_CONTEXT.add(rest, DECIMAL_CONTEXT.create_decimal_from_float(self.error))
        return DECIMAL_CONTEXT.add(decimal, rest)

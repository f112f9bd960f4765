"""Remainders and bits."""

from collections.abc import Callable
from typing import Any

from docstore.errors import Code, failure
from docstore.query.filters.conditions import Condition
from docstore.values.numbers import exact_decimal, is_number, whole_number
from docstore.values.types import INT32, INT64


def truncated(value: Any) -> int | None:
    """A number without its fraction, if that fits 64 bits."""
    if type(value) is int:
        return value
    if not is_number(value):
        return None
    exact = exact_decimal(value)
    return int(exact) if exact.is_finite() and INT64.start - 1 < exact < INT64.stop else None


def has_remainder(operand: Any) -> Condition:
    if type(operand) is not list or len(operand) != 2:
        raise failure(Code.BadValue, "$mod takes [divisor, remainder]")
    divisor, remainder = map(truncated, operand)
    if not divisor or remainder is None:
        raise failure(Code.BadValue, "$mod takes two numbers that fit 64 bits, and the divisor cannot be 0")
    modulus = abs(divisor)

    def test(value: Any) -> bool:
        number = truncated(value)
        # The remainder has the sign of the dividend.
        return number is not None and remainder == (number % modulus if number >= 0 else -(-number % modulus))

    return Condition("$mod", test, operand)


def bit_test(name: str, bit: int, found: bool) -> Callable[[Any], Condition]:
    """Make an operator such as `$bitsAnySet`.

    It looks among the chosen bits for one that equals `bit`, and `found` says whether there must be one. So
    `$bitsAllSet` is `bit=0, found=False`.
    """

    def condition(operand: Any) -> Condition:
        masks = _shifted_masks(name, operand)

        def test(value: Any) -> bool:
            bits = _bits(value)
            if bits is None:
                return False
            sought = bits if bit else ~bits
            return any(sought >> shift & mask for shift, mask in masks) is found

        return Condition(name, test, operand)

    return condition


def _bits(value: Any) -> int | None:
    if isinstance(value, bytes):
        return int.from_bytes(value, "little")
    number = whole_number(value)
    return number if number is not None and number in INT64 else None


def _shifted_masks(name: str, operand: Any) -> list[tuple[int, int]]:
    """The bits that an operand chooses, as pairs of (shift, mask).

    Positions are not joined into one mask, since a position may be in the billions.
    """
    if type(operand) is list:
        positions = [whole_number(item) for item in operand]
        masks = [(n, 1) for n in positions if n is not None and 0 <= n < INT32.stop]
        if len(masks) < len(positions):
            raise failure(Code.BadValue, f"the bit positions of {name} are whole numbers from 0")
        return masks
    if not is_number(operand) and not isinstance(operand, bytes):
        raise failure(Code.BadValue, f"{name} takes a mask, as a number or binary data, or bit positions")
    mask = _bits(operand)
    if mask is None or mask < 0:
        raise failure(Code.FailedToParse, f"the mask of {name} is a whole number from 0 that fits 64 bits")
    return [(0, mask)]

"""Row numbers, and the forms in which rows are handed out."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

Numbers = Sequence[int]
"""Ascending row numbers, of which some may be out of use. A `range` is read without being listed."""

Revised = tuple[int, bytes, int]
"""A row's number, its body and its revision, which is how many times the body has been replaced."""


class Chunk(NamedTuple):
    """BSON bodies, end to end."""

    data: bytes
    documents: int


def within(numbers: Numbers, start: int, stop: int) -> Numbers:
    """Those from `start` up to, and without, `stop`."""
    if type(numbers) is range and numbers.step == 1:
        return range(max(numbers.start, start), min(numbers.stop, stop))
    if is_span(numbers):
        return range(max(numbers[0], start), min(numbers[-1] + 1, stop))
    return numbers[bisect_left(numbers, start) : bisect_left(numbers, stop)]


def is_span(numbers: Numbers) -> bool:
    """Whether there are some, and they are consecutive."""
    if type(numbers) is range and numbers.step == 1:  # Indexing a range of large numbers is slow.
        return bool(numbers)
    return len(numbers) > 0 and numbers[-1] - numbers[0] == len(numbers) - 1

"""Ranges of sort keys."""

from typing import NamedTuple

Entry = tuple[bytes, int]
"""A key, and the row that has it."""


class KeyRange(NamedTuple):
    """The keys from `low` up to, and without, `high`."""

    low: bytes
    high: bytes

    @classmethod
    def of(cls, key: bytes) -> "KeyRange":
        return cls(key, key + b"\0")


EVERY_KEY = KeyRange(b"", b"\xff")

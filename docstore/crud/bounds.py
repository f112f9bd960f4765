"""The ranges of keys that a filter allows for one field. They may be too wide, and never too narrow."""

from typing import NamedTuple

from docstore.query import Clause
from docstore.storage import KeyRange
from docstore.values import order
from docstore.values.order import sort_key

# No key is a prefix of another, so a key plus this byte sorts after every compound key that begins with that
# key.
_PAST = b"\xff"


class Bounds(NamedTuple):
    """Sorted ranges of keys. If `is_exact`, each range holds one value, and its `low` is that value's key."""

    ranges: list[KeyRange]
    is_exact: bool

    def reaches(self, bracket: bytes) -> bool:
        return any(low[:1] == bracket for low, _ in self.ranges)

    def intersection(self, other: "Bounds") -> "Bounds":
        if self.is_exact and other.is_exact:
            return Bounds(sorted(set(self.ranges) & set(other.ranges)), True)
        overlaps = (
            KeyRange(max(mine.low, theirs.low), min(mine.high, theirs.high))
            for mine in self.ranges
            for theirs in other.ranges
        )
        return Bounds([keys for keys in overlaps if keys.low < keys.high], self.is_exact or other.is_exact)


def starting_with(prefix: bytes) -> KeyRange:
    return KeyRange(prefix, prefix + _PAST)


def bounds_of(clause: Clause) -> Bounds | None:
    operator, operand = clause.operator, clause.operand
    if operator == "$eq":
        return Bounds([starting_with(sort_key(operand))], True)
    if operator == "$in":
        bounds = Bounds([starting_with(key) for key in sorted(set(map(sort_key, operand)))], True)
        return None if bounds.reaches(order.REGEX) else bounds
    if operator in ("$gt", "$gte", "$lt", "$lte"):
        return _comparison(operator, sort_key(operand))
    return None


def _comparison(operator: str, key: bytes) -> Bounds | None:
    bracket = key[:1]
    if bracket in (order.MIN_KEY, order.MAX_KEY) or key == order.NAN:
        return None  # These compare across types, or only with themselves.
    first = order.NAN + _PAST if bracket == order.NUMBER else bracket
    last = bytes([key[0] + 1])
    at, after = starting_with(key)
    ranges = {"$gt": (after, last), "$gte": (at, last), "$lt": (first, at), "$lte": (first, after)}
    return Bounds([KeyRange(*ranges[operator])], False)


def implies(known: Clause, wanted: Clause) -> bool:
    """Whether a document that meets one clause surely meets the other."""
    if known.path != wanted.path:
        return False
    if known.operator == wanted.operator and order.equal(known.operand, wanted.operand):
        return True
    narrow = bounds_of(known)
    if narrow is None or narrow.reaches(order.NULL):
        return False
    if wanted.operator == "$exists":
        return True  # A partial index allows only `$exists: true`.
    wide = bounds_of(wanted)
    return wide is not None and narrow.intersection(wide).ranges == narrow.ranges

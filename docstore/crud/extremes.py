"""The least and greatest values of a field in each segment, which settle a filter for a whole segment.

Hits are stored in order of date, so a filter for one day rules out the segments of all the other days.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import IntEnum
from typing import Any

from bson import Int64, ObjectId

from docstore.crud.bounds import Bounds, bounds_of
from docstore.query import Clause, Filter
from docstore.storage import FieldPath, Segment, SomeSegments, Table, field_blob
from docstore.values import codec
from docstore.values.order import sort_key

_KIND = "extremes"
_EXACTLY_BOUNDED = (bool, int, Int64, float, str, datetime, ObjectId)
"""For an operand of these types, a value that is no array meets a clause just if it is within the bounds."""


class _Matches(IntEnum):
    NONE = 0
    SOME = 1  # Some documents match, or it is not known how many.
    ALL = 2


def extremes_blob(path: FieldPath) -> str:
    return field_blob(_KIND, path)


def put_extremes(
    table: Table, segment: Segment, path: FieldPath, pairs: Iterable[tuple[Any, Any]] | None
) -> None:
    """Store the bounds of a field's values in one segment, as pairs of (least, greatest).

    Each row's value must lie within a pair, and not be an array. A missing value counts as None. `pairs=None`
    records that the values have no such bounds.
    """
    keys = None if pairs is None else [[sort_key(least), sort_key(greatest)] for least, greatest in pairs]
    table.derived.put(extremes_blob(path), segment, codec.encode({"keys": keys}))


def possible_segments(table: Table, filter: Filter) -> SomeSegments | None:
    """The segments that may hold a match, or None if any may."""
    if not table.is_large:
        return None
    judged = _judged(table, filter)
    possible = [segment for segment, matches in judged if matches is not _Matches.NONE]
    return SomeSegments(possible) if len(possible) < len(judged) else None


def matching_segments(table: Table, filter: Filter) -> list[Segment]:
    """The segments in which every document is known to match."""
    return [segment for segment, matches in _judged(table, filter) if matches is _Matches.ALL]


def _judged(table: Table, filter: Filter) -> list[tuple[Segment, _Matches]]:
    if not (filter.clauses and filter.collation.is_simple):
        return []
    segments = table.segments()
    return list(zip(segments, _all_of(table, segments, filter.clauses), strict=True))


def _all_of(table: Table, segments: Sequence[Segment], clauses: Iterable[Clause]) -> list[_Matches]:
    verdicts = [_Matches.ALL] * len(segments)
    for clause in clauses:
        verdicts = list(map(min, verdicts, _one(table, segments, clause)))
    return verdicts


def _one(table: Table, segments: Sequence[Segment], clause: Clause) -> list[_Matches]:
    if clause.operator == "$or":
        branches = (_all_of(table, segments, branch) for branch in clause.branches)
        return list(map(max, zip(*branches, strict=True)))
    operands = clause.operand if clause.operator == "$in" else [clause.operand]
    if not (all(type(operand) in _EXACTLY_BOUNDED for operand in operands) and (bounds := bounds_of(clause))):
        return [_Matches.SOME] * len(segments)
    name = extremes_blob(tuple(clause.path.split(".")))
    return [_against(bounds, table.current(name, segment)) for segment in segments]


def _against(bounds: Bounds, blob: bytes | None) -> _Matches:
    if not (held := blob and codec.decode(blob)["keys"]):
        return _Matches.SOME
    if not any(low <= greatest and least < high for least, greatest in held for low, high in bounds.ranges):
        return _Matches.NONE
    is_within = (
        any(low <= least and greatest < high for low, high in bounds.ranges) for least, greatest in held
    )
    return _Matches.ALL if all(is_within) else _Matches.SOME

"""Which documents a report has mapped, and which of them have changed since.

A slice is a range of row numbers within one segment. It is the least that is mapped again after an update or
a delete. A segment's version says whether to look, and a slice's digest says where.
"""

import hashlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from docstore.runtime import deadline
from docstore.storage import SEGMENT_ROWS, Segment, Snapshot

# The slices of a collection. More would lengthen each key's list of partial results, and with fewer, an
# update would map more documents again.
SLICES = 16
FEWEST_ROWS = 64


class Slice(NamedTuple):
    start: int
    stop: int
    mapped_to: int  # Rows from here on came after the last run.
    digest: bytes  # The mapped documents' digest. A slice as large as a segment needs none.


class RowsToMap(NamedTuple):
    """Consecutive rows, all of one slice."""

    segment: Segment
    slice: int  # The slice's start.
    rows: range
    documents: int


@dataclass
class Changes:
    slices: list[Slice] = field(default_factory=list)  # The slices as they will be after this run.
    # The starts of the slices whose partial results no longer hold.
    stale: set[int] = field(default_factory=set)
    to_map: list[RowsToMap] = field(default_factory=list)


def find_changes(snapshot: Snapshot, segments: Sequence[Segment], slices: Sequence[Slice]) -> Changes:
    """`segments` and `slices` are as the last run left them."""
    known: Mapping[int, Segment] = {segment.number: segment for segment in segments}
    by_segment = defaultdict(list)
    for slice in slices:
        by_segment[slice.start // SEGMENT_ROWS].append(slice)
    changes = Changes()
    for segment in snapshot.segments():
        earlier, own = known.get(segment.number), by_segment.pop(segment.number, [])
        if earlier == segment:
            changes.slices += own
        else:
            has_only_grown = earlier is not None and segment.rewritten <= earlier.version < segment.version
            _compare(snapshot, segment, own, has_only_grown, changes)
    changes.stale.update(slice.start for emptied in by_segment.values() for slice in emptied)
    return changes


def _compare(
    snapshot: Snapshot, segment: Segment, slices: list[Slice], has_only_grown: bool, changes: Changes
) -> None:
    for slice in slices:
        mapped = range(slice.start, slice.mapped_to)
        if not (has_only_grown or (slice.digest and slice.digest == _digest(snapshot, mapped))):
            changes.stale.add(slice.start)
            slice = slice._replace(mapped_to=slice.start)
        _extend(
            snapshot, segment, slice, _numbers(snapshot, segment, range(slice.mapped_to, slice.stop)), changes
        )
    size = min(SEGMENT_ROWS, 1 << (max(FEWEST_ROWS, snapshot.count // SLICES) - 1).bit_length())
    rows = _numbers(
        snapshot, segment, range(slices[-1].stop if slices else segment.rows.start, segment.rows.stop)
    )
    while rows:
        stop = min(rows[0] + size, segment.rows.stop)
        count = bisect_left(rows, stop)
        _extend(snapshot, segment, Slice(rows[0], stop, rows[0], b""), rows[:count], changes)
        rows = rows[count:]


def _numbers(snapshot: Snapshot, segment: Segment, rows: range) -> Sequence[int]:
    """The row numbers in a range of a segment that still have a document."""
    return rows if segment.documents == len(segment.rows) else snapshot.numbers(rows)


def _extend(
    snapshot: Snapshot, segment: Segment, slice: Slice, new_rows: Sequence[int], changes: Changes
) -> None:
    deadline.check()
    if new_rows:
        end = new_rows[-1] + 1
        changes.to_map.append(RowsToMap(segment, slice.start, range(new_rows[0], end), len(new_rows)))
        is_whole_segment = slice.stop - slice.start == SEGMENT_ROWS
        digest = b"" if is_whole_segment else _digest(snapshot, range(slice.start, end))
        changes.slices.append(slice._replace(mapped_to=end, digest=digest))
    elif slice.mapped_to > slice.start:
        changes.slices.append(slice)


def _digest(snapshot: Snapshot, rows: range) -> bytes:
    hasher = hashlib.sha256()
    for chunk in snapshot.chunks(5_000, rows):
        hasher.update(chunk.data)
    return hasher.digest()

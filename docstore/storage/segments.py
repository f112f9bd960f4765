"""Segments: fixed ranges of row numbers, the unit for which columns and partial results are stored.

A segment's version tells whether it has changed since something was derived from it. The list of segments is
kept in the collection's record in the catalog, so keeping it up to date costs a write no further page.
"""

import os
import struct
from bisect import bisect_left
from typing import NamedTuple

SEGMENT_ROWS = 2**16

_PACKED = struct.Struct(">qiqq8s")
_PAIR = struct.Struct(">qq")


class Segment(NamedTuple):
    """A segment that holds documents. No two collections of a store ever have one of the same number."""

    number: int
    documents: int
    version: int  # Any write to the segment raises it.
    rewritten: int  # The version of its last update or delete, or its first. Since then, it has only grown.
    stamp: bytes  # Random for each write, so it names this content in any store, even after a rollback.

    @property
    def rows(self) -> range:
        return range(self.number * SEGMENT_ROWS, (self.number + 1) * SEGMENT_ROWS)


class SomeSegments:
    """Some of a collection's segments, in order. Its length is that of their documents."""

    def __init__(self, segments: list[Segment]) -> None:
        self.segments = segments
        self.spans: list[range] = []  # Their rows, with neighbours joined.
        for rows in (segment.rows for segment in segments):
            is_next = self.spans and self.spans[-1].stop == rows.start
            self.spans.append(range(self.spans.pop().start, rows.stop) if is_next else rows)

    def __len__(self) -> int:
        return sum(segment.documents for segment in self.segments)


class Segments:
    """A collection's segments, in the two fields that the catalog has for them."""

    def __init__(self, packed: bytes = b"", steady_since: bytes = b"") -> None:
        self.packed = packed
        # Pairs of a segment's number and a version. Since that version, the segment has had only updates.
        self.steady_since = steady_since

    def listed(self) -> list[Segment]:
        return list(map(Segment._make, _PACKED.iter_unpack(self.packed)))

    def has_same_rows(self, segment: Segment, version: int) -> bool:
        """Whether it is known that no row has come or gone since the segment had that version."""
        if version == segment.version:
            return True
        since: dict[int, int] = dict(_PAIR.iter_unpack(self.steady_since))
        return since.get(segment.number, segment.version) <= version

    def note_write(
        self, number: int, version: int, growth: int | None, is_rewritten: bool, has_derived: bool
    ) -> None:
        """Record a write that added `growth` rows to a segment, or only updated some if that is None.

        An update keeps the columns of the fields that it did not change. If the segment `has_derived` data,
        `steady_since` records that this data still has a value for each row.
        """
        if has_derived or self.steady_since:
            since = dict(_PAIR.iter_unpack(self.steady_since))
            if has_derived and growth is None:
                before = Segment._make(_PACKED.unpack_from(self.packed, _place(self.packed, number)))
                since.setdefault(number, before.version)
            else:
                since.pop(number, None)
            self.steady_since = b"".join(_PAIR.pack(*pair) for pair in since.items())
        self.packed = with_write(self.packed, number, growth or 0, version, is_rewritten)


def _place(packed: bytes, number: int) -> int:
    """Where the segment is, or would be."""
    places = range(0, len(packed), _PACKED.size)
    return _PACKED.size * bisect_left(places, number, key=lambda at: _PACKED.unpack_from(packed, at)[0])


def with_write(packed: bytes, number: int, growth: int, version: int, is_rewritten: bool) -> bytes:
    """The segments after a write that added `growth` documents to one of them."""
    size, read = _PACKED.size, _PACKED.unpack_from
    start = len(packed) - size  # Most writes go to the last.
    if start < 0 or (old := read(packed, start))[0] != number:
        start = _place(packed, number)
        old = read(packed, start) if start < len(packed) else (None,)
    end, documents, rewritten = (start + size, old[1], old[3]) if old[0] == number else (start, 0, version)
    documents += growth
    new = _PACKED.pack(number, documents, version, version if is_rewritten else rewritten, os.urandom(8))
    return packed[:start] + (new if documents else b"") + packed[end:]

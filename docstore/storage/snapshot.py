"""A collection's documents as they were at one moment, to read at leisure and more than once."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from docstore.storage.moment import Chosen, Moment
from docstore.storage.rows import Chunk, Numbers, within
from docstore.storage.segments import Segment, SomeSegments

_EVERY_ROW = range(2**63 - 1)


class Snapshot:
    """All of a collection's rows, those of some segments, or those of some ascending numbers.

    A missing collection is empty.
    """

    def __init__(self, moment: Moment, rows: Chosen) -> None:
        self._moment = moment
        table = moment.table
        self._some = rows if isinstance(rows, SomeSegments) else None
        self._rows = None if isinstance(rows, SomeSegments) else rows
        self.count = 0 if table is None else table.count if rows is None else len(rows)
        self.is_whole = self._rows is None  # Whether it has every row of its segments.
        self.namespace = table.namespace if table else None
        self.table_id = table.id if table else None
        self.version = table.version if table else 0

    def narrowed(self, rows: Sequence[int] | SomeSegments) -> "Snapshot":
        """The same moment, with only these of its rows. Closing either snapshot closes both."""
        return Snapshot(self._moment, rows)

    def segments(self) -> list[Segment]:
        """Its segments in order: all of the collection's, unless it is of only some."""
        with self._moment.access():
            return self._moment.segments() if self._some is None else self._some.segments

    def numbers(self, rows: range) -> Sequence[int]:
        """The numbers of the snapshot's rows in the range."""
        if self._rows is not None:
            return self._rows[bisect_left(self._rows, rows.start) : bisect_left(self._rows, rows.stop)]
        with self._moment.access():
            table = self._moment.table
            return [row for span in self._spans(rows) for row in table.numbers(span)] if table else []

    def derived(self, name: str, segment: Segment) -> bytes | None:
        """A stored blob that is true of the segment. It may be gone at the next call."""
        with self._moment.access():
            table = self._moment.original
            return table.current(name, segment) if table else None

    def chunks(self, size: int, rows: range | None = None) -> Iterator[Chunk]:
        """The documents in natural order, `size` at a time, or fewer where that would pass 16 MiB.

        With `rows`, only those whose numbers are in that range, such as a segment's.
        """
        left, rows = self.count, _EVERY_ROW if rows is None else rows
        while left:
            with self._moment.access():
                table = self._moment.table
                assert table
                chunk, rest = table.chunk(self._next(rows, size), size)
            if not chunk.documents:
                return
            yield chunk
            rows, left = range(rest, rows.stop), left - chunk.documents

    def _next(self, rows: range, size: int) -> Sequence[Numbers]:
        """Row numbers that include the snapshot's first `size` rows in the range."""
        if self._rows is None:
            return self._spans(rows)
        first = bisect_left(self._rows, rows.start)
        return [within(self._rows[first : first + size], rows.start, rows.stop)]

    def _spans(self, rows: range) -> list[range]:
        if self._some is None:
            return [rows]
        spans = (range(max(span.start, rows.start), min(span.stop, rows.stop)) for span in self._some.spans)
        return [span for span in spans if span]

    def close(self) -> None:
        self._moment.close()

    def __enter__(self) -> "Snapshot":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

"""A collection's documents as parts for the columnar engine."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from itertools import chain

from docstore.columns.stored.reader import ColumnReader
from docstore.mapreduce.columnar.parts import ColumnPart, ColumnParts, joined_bodies
from docstore.mapreduce.monitor import Monitor
from docstore.mapreduce.spec import Spec
from docstore.plans.plan import Path
from docstore.storage import Segment, Snapshot, Store
from docstore.values import codec

_DOCUMENTS_PER_CHUNK = 5_000


def collection_parts(
    spec: Spec, store: Store, snapshot: Snapshot, paths: Collection[Path], monitor: Monitor
) -> ColumnParts:
    """A part for each row group."""
    reader = _reader(spec, store, snapshot, paths)
    parts = (_part(reader, snapshot, run, len(reader.runs) == 1) for run in reader.runs)
    return ColumnParts(monitor.one_by_one(parts), len(reader.runs), partial(_describe, [reader]))


def range_parts(
    spec: Spec,
    store: Store,
    snapshot: Snapshot,
    paths: Collection[Path],
    monitor: Monitor,
    ranges: Sequence[tuple[range, int]],
) -> ColumnParts:
    """A part for each range of row numbers, which lies in one segment and comes with its count of documents.

    Where the ranges hold much of their segments, they are cut from those segments' stored columns."""
    whole = _reader(spec, store, snapshot, paths)
    readers = [whole]

    def parts() -> Iterator[ColumnPart]:
        for run in whole.runs:
            own = [it for it in ranges if run[0].rows.start <= it[0].start < run[-1].rows.stop]
            segments = [it for it in run if any(rows.start in it.rows for rows, _ in own)]
            if 2 * sum(count for _, count in own) >= sum(it.documents for it in segments):
                yield from _cut(_part(whole, snapshot, segments), snapshot, segments, own)
                continue
            for rows, count in own:
                few = snapshot.narrowed(snapshot.numbers(rows))
                readers.append(_reader(spec, store, few, paths))
                segment = next(it for it in segments if rows.start in it.rows)
                yield _part(readers[-1], few, [segment._replace(documents=count)])

    return ColumnParts(monitor.one_by_one(parts()), len(ranges), partial(_describe, readers))


def _cut(
    part: ColumnPart, snapshot: Snapshot, segments: Sequence[Segment], ranges: Sequence[tuple[range, int]]
) -> Iterator[ColumnPart]:
    """Cut `part`, which holds these whole segments, into a part for each range of row numbers."""
    shared, before = ColumnPart(part.documents, cache(part.columns), part.bodies), 0
    for segment in segments:
        has_gaps = segment.documents < len(segment.rows)
        numbers = snapshot.numbers(segment.rows) if has_gaps else segment.rows
        for rows, count in ranges:
            if rows.start in segment.rows:
                start = before + bisect_left(numbers, rows.start)
                yield shared.cut(range(start, start + count))
        before += segment.documents


def _reader(spec: Spec, store: Store, snapshot: Snapshot, paths: Collection[Path]) -> ColumnReader:
    return ColumnReader(store, snapshot, paths, spec.workers, only_if_faster=spec.engine == "auto")


def _part(
    reader: ColumnReader, snapshot: Snapshot, segments: Sequence[Segment], is_whole_input: bool = False
) -> ColumnPart:
    sizes = [segment.documents for segment in segments]
    bodies = joined_bodies(sizes, [partial(_bodies, snapshot, segment) for segment in segments])
    return ColumnPart(sum(sizes), lambda: reader.read(segments).columns, bodies, is_whole_input)


def _bodies(snapshot: Snapshot, segment: Segment, positions: Sequence[int]) -> list[bytes]:
    numbers, ascending = snapshot.numbers(segment.rows), sorted(positions)
    chunks = snapshot.narrowed([numbers[it] for it in ascending]).chunks(_DOCUMENTS_PER_CHUNK)
    found = dict(zip(ascending, chain.from_iterable(codec.split(it.data) for it in chunks), strict=True))
    return [found[position] for position in positions]


def _describe(readers: Sequence[ColumnReader]) -> tuple[str, int]:
    origin = "newly extracted" if any(reader.extracted for reader in readers) else "stored"
    return f"{origin} columns", max(reader.workers for reader in readers)

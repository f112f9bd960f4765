"""A snapshot's columns: from memory, from the store, or else extracted from the documents and stored."""

from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import cached_property, partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import polars as pl

from docstore.columns.cache import CACHE, check_fits, memory_limit
from docstore.columns.forms.building import interleave
from docstore.columns.forms.codes import rows_where
from docstore.columns.forms.column import Column, Containers, Dictionary
from docstore.columns.stored.outlines import Reader, find_shreds
from docstore.columns.stored.shredding import (
    NAMES,
    SEPARATOR,
    Shredded,
    join_shreds,
    leads_through_array,
    shred_chunks,
    unshred,
)
from docstore.columns.stored.writer import StoredColumn, blob_name, offer_columns, offer_extremes
from docstore.crud.extremes import extremes_blob
from docstore.plans.plan import WHOLE_DOCUMENT, Declined, Path
from docstore.runtime import deadline
from docstore.runtime.pool import lease_pool, worker_count
from docstore.runtime.threads import map_on_threads
from docstore.storage import Snapshot, Store
from docstore.storage.segments import Segment

ROW_GROUP_DOCUMENTS = 2**20

DOCUMENTS_PER_CHUNK = 500
BYTES_PER_TASK = 4 * 2**20
_WORTH_WORKERS = 300_000
# Extracting a document's columns takes this many times as long as reading them from the store.
_STORED_PER_EXTRACTED = 30
_SAMPLE = 2000
_MOST_SHAPES = 64


class RowGroup(NamedTuple):
    """The columns of some consecutive segments. A job works on one of these at a time."""

    segments: Sequence[Segment]
    documents: int
    columns: dict[Path, Column]


class ColumnReader:
    """Gives a snapshot's columns, one row group at a time.

    Columns are kept by whole segments, so those of a snapshot that an index has narrowed are never kept.
    """

    def __init__(
        self,
        store: Store,
        snapshot: Snapshot,
        paths: Collection[Path],
        workers: int | None = None,
        only_if_faster: bool = False,
    ) -> None:
        self._store, self._snapshot, self._asked = store, snapshot, workers
        self._reads_whole = WHOLE_DOCUMENT in paths
        self._paths = sorted({NAMES if path == WHOLE_DOCUMENT else path for path in paths})
        self._only_if_faster = only_if_faster
        self.workers = 1
        self.extracted = 0  # How many documents had to be read.

    @cached_property
    def runs(self) -> list[list[Segment]]:
        """The segments of each row group. With large documents, a row group has fewer."""
        snapshot = self._snapshot
        if not snapshot.count:
            return []
        sample = next(snapshot.chunks(20))
        most = min(ROW_GROUP_DOCUMENTS, memory_limit() * sample.documents // len(sample.data))
        runs: list[list[Segment]] = []
        room = 0
        for segment in snapshot.segments():
            if not snapshot.is_whole:
                segment = segment._replace(documents=len(snapshot.numbers(segment.rows)))
            if segment.documents and (not runs or segment.documents > room):
                runs, room = [*runs, []], most
            if segment.documents:
                runs[-1].append(segment)
                room -= segment.documents
        return runs

    def unextracted(self) -> int:
        """How many documents will have to be read."""
        total = 0
        for run in self.runs:
            paths = [path for path in self._paths if self._cached(run, path) is None]
            total += sum(it.documents for it in run if any(self._stored(it, path) is None for path in paths))
        return total

    def _check_sample(self) -> None:
        """Decline at once if the first documents show that the row engine would be faster."""
        sample = shred_chunks(self._paths, [next(self._snapshot.chunks(_SAMPLE)).data])
        for path, shreds in sample.fields.items():
            if leads_through_array(shreds):
                raise Declined(f"the path {'.'.join(path)!r} leads through an array: loop over that in map")
            if "bson" in shreds and shreds["bson"].n_unique() > max(sample.documents / 2, _SAMPLE / 4):
                raise Declined(
                    f"{'.'.join(path)!r} holds a different object in most documents, so columns would be "
                    "no faster: read only its fields"
                )

    def row_groups(self) -> Iterator[RowGroup]:
        return map(self.read, self.runs)

    def read(self, run: Sequence[Segment]) -> RowGroup:
        columns = {path: column for path in self._paths if (column := self._cached(run, path)) is not None}
        for path, shreds in self._shreds(run, [path for path in self._paths if path not in columns]):
            columns[path] = column = unshred(shreds)
            if self._snapshot.is_whole:
                self._cache(run, path, column)
        if self._reads_whole:
            columns[WHOLE_DOCUMENT] = self._whole_documents(run, columns[NAMES].dictionary())
        return RowGroup(run, sum(segment.documents for segment in run), columns)

    def _whole_documents(self, run: Sequence[Segment], listed: Dictionary) -> Column:
        """The documents, put together from the columns of the fields that each has."""
        shapes = [names.split(SEPARATOR) for names in listed.values]
        paths = {(name,) for names in shapes for name in names}
        if max(len(shapes), len(paths)) > _MOST_SHAPES:
            raise Declined("map reads every field, and the documents have too many different ones")
        reader = ColumnReader(self._store, self._snapshot, paths, self._asked, self._only_if_faster)
        fields = reader.read(run).columns
        self.extracted = max(self.extracted, reader.extracted)
        rows = [rows_where(listed.codes == code) for code in range(len(shapes))]
        parts = [
            (own, Containers("{}", tuple(names), tuple(fields[name,].take(own) for name in names)))
            for own, names in zip(rows, shapes, strict=True)
        ]
        return interleave(parts)

    def shreds(self, run: Sequence[Segment]) -> dict[Path, pl.DataFrame]:
        """The same values as `read` gives, in the form in which they are stored."""
        return dict(self._shreds(run, self._paths))

    def _shreds(self, run: Sequence[Segment], paths: list[Path]) -> Iterator[tuple[Path, pl.DataFrame]]:
        found = {(segment, path): self._stored(segment, path) for segment in run for path in paths}
        absent = [place for place, read in found.items() if read is None]
        if absent and self._only_if_faster and not self.extracted:
            self._check_sample()
        wanted = {segment: [path for _, path in own] for segment, own in groupby(absent, itemgetter(0))}
        extracted = self._extract(wanted) if absent else {}
        for path in paths:
            deadline.check()
            reads = [found.pop((it, path)) or partial(extracted.pop, (it, path)) for it in run]
            parts = list(map_on_threads(lambda read: read(), reads, min(len(run), pl.thread_pool_size())))
            self._add_extremes(path, dict(zip(run, parts, strict=True)))
            yield path, join_shreds(parts)

    def _add_extremes(self, path: Path, shreds: dict[Segment, pl.DataFrame]) -> None:
        snapshot, name = self._snapshot, extremes_blob(path)
        if path and snapshot.is_whole and snapshot.namespace:
            lacking = {segment: own for segment, own in shreds.items() if not snapshot.derived(name, segment)}
            if lacking:
                offer_extremes(self._store, snapshot.namespace, path, lacking)

    def row_numbers(self, run: Sequence[Segment]) -> pl.Series:
        """The store's number for each of the run's rows."""
        parts = []
        for segment in run:
            name, rows = (segment.number, "row numbers"), segment.rows
            if segment.documents == len(rows):
                numbers = pl.int_range(rows.start, rows.stop, eager=True)
            elif (numbers := CACHE.find(self._store, name, segment.stamp)) is None:
                numbers = pl.Series(self._snapshot.numbers(rows), dtype=pl.Int64)
                CACHE.keep(self._store, name, segment.stamp, numbers, 8 * len(numbers))
            parts.append(numbers)
        return pl.concat(parts)

    def _cache(self, run: Sequence[Segment], path: Path, column: Column) -> None:
        """Keep a column in memory for the next job.

        Past the first million documents, it is kept only when it is read again, so one pass holds little.
        """
        name, seen = _name(run, path), (_name(run, path), "seen")
        so_far = sum(it.documents for own in self.runs for it in own if it.number <= run[-1].number)
        if so_far <= ROW_GROUP_DOCUMENTS or CACHE.find(self._store, seen, _stamp(run)):
            CACHE.keep(self._store, name, _stamp(run), column, column.size())
        else:
            CACHE.keep(self._store, seen, _stamp(run), True, 0)

    def _cached(self, run: Sequence[Segment], path: Path) -> Column | None:
        return CACHE.find(self._store, _name(run, path), _stamp(run)) if self._snapshot.is_whole else None

    def _stored(self, segment: Segment, path: Path) -> Reader | None:
        return find_shreds(partial(self._blob, segment), path) if self._snapshot.is_whole else None

    def _blob(self, segment: Segment, path: Path) -> bytes | None:
        """The segment's blob for the path: from the store, or from memory if the store did not take it."""
        if blob := self._snapshot.derived(blob_name(path), segment):
            return blob
        refused: bytes | None = CACHE.find(self._store, (segment.number, blob_name(path)), segment.stamp)
        return refused

    def _extract(self, wanted: dict[Segment, list[Path]]) -> dict[tuple[Segment, Path], pl.DataFrame]:
        documents = sum(segment.documents for segment in wanted)
        self.extracted += documents
        workers = worker_count(self._asked, documents >= _WORTH_WORKERS)
        self.workers = max(self.workers, workers)
        shreds: dict[tuple[Segment, Path], pl.DataFrame] = {}
        held = 0
        with (
            lease_pool(workers) if workers > 1 else nullcontext() as pool,
            closing(pool.map(_shred, self._tasks(wanted)) if pool else _map(self._tasks(wanted))) as results,
        ):
            for segment, own in groupby(results, itemgetter(0)):
                pieces, size = [], 0
                for _, piece, piece_size in own:
                    pieces.append(piece)
                    size += piece_size
                    held += sum(int(field.estimated_size()) for field in piece.fields.values())
                    check_fits(held / 2, "the fields that the job reads")
                fields = {path: join_shreds([it.fields[path] for it in pieces]) for path in wanted[segment]}
                shreds |= {(segment, path): field for path, field in fields.items()}
                if self._snapshot.is_whole:
                    self._keep(segment, {path: StoredColumn.of(it) for path, it in fields.items()}, size)
        return shreds

    def _tasks(self, wanted: dict[Segment, list[Path]]) -> Iterator[tuple[Segment, list[Path], list[bytes]]]:
        for segment, paths in wanted.items():
            chunks: list[bytes] = []
            for chunk in self._snapshot.chunks(DOCUMENTS_PER_CHUNK, segment.rows):
                deadline.check()
                if sum(map(len, chunks)) >= BYTES_PER_TASK:
                    yield segment, paths, chunks
                    chunks = []
                chunks.append(chunk.data)
            yield segment, paths, chunks

    def _keep(self, segment: Segment, columns: dict[Path, StoredColumn], size: int) -> None:
        """Store the columns. Any that the store has no room for, or is too busy to take, stay in memory."""
        assert self._snapshot.namespace
        kept = offer_columns(self._store, self._snapshot.namespace, segment, columns, size)
        for path in columns.keys() - kept:
            blob = columns[path].blob
            CACHE.keep(self._store, (segment.number, blob_name(path)), segment.stamp, blob, len(blob))


@contextmanager
def cheapest_input(store: Store, snapshot: Snapshot, paths: Collection[Path]) -> Iterator[Snapshot]:
    """The whole collection in place of what an index has found, if its columns are less work to read."""
    if snapshot.is_whole or snapshot.namespace is None:
        yield snapshot
        return
    with store.snapshot(snapshot.namespace) as whole:
        is_small = whole.count <= _STORED_PER_EXTRACTED * snapshot.count
        is_ready = is_small and ColumnReader(store, whole, paths).unextracted() <= 2 * snapshot.count
        yield whole if is_ready else snapshot


def _name(run: Sequence[Segment], path: Path) -> tuple[int, int, Path]:
    """A column's name in the cache. It names the segments, since filters rule out different ones."""
    return run[0].number, run[-1].number, path


def _stamp(run: Sequence[Segment]) -> bytes:
    return b"".join(segment.stamp for segment in run)


def _shred(task: tuple[Segment, list[Path], list[bytes]]) -> tuple[Segment, Shredded, int]:
    segment, paths, chunks = task
    return segment, shred_chunks(paths, chunks), sum(map(len, chunks))


def _map(
    tasks: Iterator[tuple[Segment, list[Path], list[bytes]]],
) -> Generator[tuple[Segment, Shredded, int], None, None]:
    yield from map(_shred, tasks)

"""Columns in the store: one Parquet blob for each segment and path, as the segment's derived data."""

from collections.abc import Iterator, Mapping
from operator import itemgetter
from typing import NamedTuple

import polars as pl

from docstore.columns.stored.extremes import Extremes, extremes_of
from docstore.columns.stored.outlines import OUTLINE, find_shreds, outline_of, split_by_path
from docstore.columns.stored.shredding import (
    NAMES,
    Shredded,
    absent_field,
    from_parquet,
    join_shreds,
    to_parquet,
)
from docstore.crud.extremes import put_extremes
from docstore.plans.plan import Path
from docstore.storage import Namespace, Store, Table, Transaction, field_blob
from docstore.storage.segments import SEGMENT_ROWS, Segment

_KIND = "column"
_SHARE = 0.14  # Columns may take this share of the space of a segment's documents, as they are unpacked.
_BYTES_BESIDE_BODY = 20  # A row's number, and its entry in the index of _id.


class StoredColumn(NamedTuple):
    blob: bytes
    extremes: Extremes | None

    @classmethod
    def of(cls, shreds: pl.DataFrame) -> "StoredColumn":
        return cls(to_parquet(shreds), extremes_of(shreds))


def blob_name(path: Path) -> str:
    return field_blob(_KIND, path)


def put_columns(
    table: Table, segment: Segment, columns: Mapping[Path, StoredColumn], size: int
) -> list[Path]:
    """Store the columns that fit in the segment's budget, smallest first, and return their paths.

    The budget is a share of `size`, the bytes of the segment's BSON. The segment's other columns are deleted
    to make room, largest first. Extremes are stored even for a column that does not fit."""
    blobs = {path: column.blob for path, column in columns.items()}
    for path, (_, extremes) in columns.items():
        if path != NAMES and path[-1] != OUTLINE:
            put_extremes(table, segment, path, extremes)
    room, derived = _SHARE * (size + _BYTES_BESIDE_BODY * segment.documents), table.derived
    kept: dict[str, Path] = {}
    for path in sorted(blobs, key=lambda it: len(blobs[it])):
        if len(blobs[path]) <= room:
            room -= len(blobs[path])
            kept[blob_name(path)] = path
    for name, length in sorted(derived.sizes(segment.number).items(), key=itemgetter(1)):
        if name.startswith(f"{_KIND} ") and name not in kept and (room := room - length) < 0:
            derived.delete(name, segment.number)  # Deleting first lets SQLite reuse the pages.
    for name, path in kept.items():
        derived.put(name, segment, blobs[path])
    return list(kept.values())


def offer_columns(
    store: Store, namespace: Namespace, segment: Segment, columns: Mapping[Path, StoredColumn], size: int
) -> list[Path]:
    """As `put_columns`, unless the segment has changed, or the store is busy or full."""
    kept: list[Path] = []

    def put(transaction: Transaction) -> None:
        if (table := transaction.table(namespace)) and segment in table.segments():
            kept.extend(put_columns(table, segment, columns, size))

    return kept if store.try_write(put) else []


def offer_extremes(
    store: Store, namespace: Namespace, path: Path, shreds: Mapping[Segment, pl.DataFrame]
) -> None:
    """Store the extremes of columns that have none, such as those of format 2, unless the store is busy."""

    def put(transaction: Transaction) -> None:
        if table := transaction.table(namespace):
            for segment in shreds.keys() & table.segments():
                put_extremes(table, segment, path, extremes_of(shreds[segment]))

    store.try_write(put)


class ColumnWriter:
    """Stores the columns of rows while they are being inserted, in the same transaction.

    It skips a segment that it has not seen whole, which the first job then reads from the documents."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._pieces: list[Shredded] = []
        self._rows = range(0)
        self._size = 0.0

    def add(self, first_row: int, piece: Shredded, size: int) -> None:
        """Take the shreds of rows that have all been inserted. `size` is the bytes of their BSON."""
        done = 0
        while done < piece.documents:
            row = first_row + done
            if row != self._rows.stop or row % SEGMENT_ROWS == 0:
                self.flush()
                self._rows = range(row, row)
            part = piece.slice(done, SEGMENT_ROWS - row % SEGMENT_ROWS)
            self._pieces.append(part)
            self._rows = range(self._rows.start, row + part.documents)
            self._size += size * part.documents / piece.documents
            done += part.documents

    def flush(self) -> None:
        """Store the columns of the rows added so far. Call it after the last write to the table."""
        pieces, size, self._pieces, self._size = self._pieces, self._size, [], 0
        segment = next((it for it in self._table.segments() if self._rows.start in it.rows), None)
        if not pieces or segment is None or self._table.numbers(range(self._rows.stop, segment.rows.stop)):
            return
        earlier = range(segment.rows.start, self._rows.start)
        documents = len(self._table.numbers(earlier)) if earlier else 0
        if documents + sum(piece.documents for piece in pieces) != segment.documents:
            return
        columns = {}
        for path, shreds in _by_path(pieces):
            if not documents:
                columns[path] = StoredColumn.of(shreds)
            elif (before := self._stored(segment, path, documents)) is not None:
                columns[path] = StoredColumn.of(join_shreds([before, shreds]))
        put_columns(self._table, segment, columns, int(size + (documents and self._table.data_size(earlier))))

    def _stored(self, segment: Segment, path: Path, documents: int) -> pl.DataFrame | None:
        """The shreds of the segment's first `documents`, from before it grew."""

        def blobs(path: Path) -> bytes | None:
            blob = self._table.derived.get(blob_name(path), segment.number)
            if blob is None:
                return None
            return (
                blob.data
                if pl.scan_parquet(blob.data).select(pl.len()).collect().item() == documents
                else None
            )

        if blob := blobs(path):
            return from_parquet(blob)
        if path[-1:] == (OUTLINE,):
            return outline_of(read()) if (read := find_shreds(blobs, path[:-1])) else None
        return read() if (read := find_shreds(blobs, path)) else None


def _by_path(pieces: list[Shredded]) -> Iterator[tuple[Path, pl.DataFrame]]:
    """The pieces' fields, joined. One is left out if a piece has that field but not its shreds."""
    for path in dict.fromkeys(path for piece in pieces for path in piece.fields):
        parts = [
            it.fields[path] if path in it.fields else absent_field(it.fields[NAMES], path) for it in pieces
        ]
        if len(known := [part for part in parts if part is not None]) == len(parts):
            yield from split_by_path(path, join_shreds(known))

"""Stored documents by their row numbers: from their BSON, or from columns if few fields are needed."""

from collections.abc import Iterator

import polars as pl

from docstore.columns.forms.building import concatenate, interleave
from docstore.columns.forms.codes import as_rows, rank, row_numbers, rows_where
from docstore.columns.forms.column import Column, Containers, Dictionary, as_vector, constant
from docstore.columns.stored.reader import ColumnReader
from docstore.columns.stored.shredding import NAMES, SEPARATOR
from docstore.pipeline.columnar.documents import Stored
from docstore.plans.plan import Path
from docstore.runtime import deadline
from docstore.storage import Snapshot
from docstore.values import codec
from docstore.values.codec import Document

_CHUNK = 500
_DECODING_COST = 20  # Decoding one document takes about as long as reading a few columns of this many.
_MOST_SHAPES = 50  # Each order of fields is a pass over the rows.


def fetch(stored: Stored, numbers: Column) -> Column:
    vector = as_vector(numbers)
    assert vector
    codes, rows = rank(vector.data)
    if stored.needed is None or not stored.snapshot.is_whole:
        return _decoded(stored.snapshot, rows).take(codes)
    return concatenate(list(_by_row_group(stored, stored.needed, rows))).take(codes)


def _decoded(snapshot: Snapshot, rows: pl.Series) -> Column:
    documents: list[Document] = []
    for chunk in snapshot.narrowed(rows.to_list()).chunks(_CHUNK):
        deadline.check()
        documents += codec.decode_all(chunk.data)
    return Dictionary(row_numbers(len(documents)), documents)


def _by_row_group(stored: Stored, names: frozenset[str], rows: pl.Series) -> Iterator[Column]:
    reader = ColumnReader(stored.store, stored.snapshot, [NAMES, *zip(names)])
    for run in reader.runs:
        own, documents = rows.filter(rows.is_between(run[0].rows.start, run[-1].rows.stop, "left")), None
        if len(own) * _DECODING_COST >= sum(segment.documents for segment in run):
            places = as_rows(reader.row_numbers(run).search_sorted(own))
            documents = _in_stored_order(
                {path: it.take(places) for path, it in reader.read(run).columns.items()}
            )
        if len(own):
            yield documents or _decoded(stored.snapshot, own)


def _in_stored_order(columns: dict[Path, Column]) -> Column | None:
    listed = columns[NAMES].dictionary()
    orders = [tuple(name for name in names.split(SEPARATOR) if (name,) in columns) for names in listed.values]
    numbers = {order: number for number, order in enumerate(dict.fromkeys(orders))}
    if len(numbers) > _MOST_SHAPES:
        return None
    shapes, parts = pl.Series([numbers[order] for order in orders]).gather(listed.codes), []
    for order, number in numbers.items():
        rows = rows_where(shapes == number)
        fields = tuple(columns[name,].take(rows) for name in order)
        parts.append((rows, Containers("{}", order, fields) if order else constant({}, len(rows))))
    return interleave(parts)

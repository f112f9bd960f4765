"""A collection's stored columns as batches."""

from collections.abc import Collection, Iterator
from weakref import WeakKeyDictionary

import polars as pl

from docstore.columns.forms.column import Column, Dictionary, Mixed, Vector, possible_kinds
from docstore.columns.forms.objects import Unreached
from docstore.columns.stored.reader import ColumnReader
from docstore.pipeline.columnar.execution.batch import Batch
from docstore.pipeline.columnar.steps import ROW_NUMBER, Scan, ThroughArray
from docstore.plans.plan import Path
from docstore.storage import Store
from docstore.values.types import MISSING

_WITHOUT_MARKERS: WeakKeyDictionary[Dictionary, Dictionary] = WeakKeyDictionary()


def scan(store: Store, step: Scan, wanted: Collection[Path]) -> Iterator[Batch]:
    numbered, snapshot = (step.name, ROW_NUMBER), step.snapshot
    reader = ColumnReader(store, snapshot, [path[1:] for path in wanted if path != numbered])
    for run in reader.runs:
        _, size, stored = reader.read(run)
        columns = {(step.name, *path): _reached((step.name, *path), it) for path, it in stored.items()}
        if numbered in wanted and snapshot.is_whole:
            columns[numbered] = Vector(int, reader.row_numbers(run))
        elif numbered in wanted:
            numbers = snapshot.numbers(range(run[0].rows.start, run[-1].rows.stop))
            columns[numbered] = Vector(int, pl.Series(numbers, dtype=pl.Int64))
        yield Batch(size, columns)


def _reached(path: Path, column: Column) -> Column:
    """The column with MISSING where its path ends early."""
    if Unreached not in possible_kinds(column):
        return column
    if isinstance(column, Mixed):
        return Mixed(column.places, tuple(_reached(path, part) for part in column.parts))
    assert isinstance(column, Dictionary)
    if (known := _WITHOUT_MARKERS.get(column)) is None:
        compact = column.dictionary()
        if any(value is Unreached.BLOCKED for value in compact.values):
            raise ThroughArray(path[:-1])
        values = [MISSING if value is Unreached.DEAD_END else value for value in compact.values]
        known = _WITHOUT_MARKERS[column] = Dictionary(compact.codes, values)
    return known

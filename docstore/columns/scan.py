"""A query answered from columns: which documents match, which come first, and what they hold."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain
from types import NoneType
from typing import Any

import polars as pl

from docstore.columns.cache import CACHE
from docstore.columns.calls.budget import Budget
from docstore.columns.forms.codes import chosen, row_numbers, rows_where
from docstore.columns.forms.column import Column, Dictionary, Lists, Vector
from docstore.columns.mapping.selection import Selection
from docstore.columns.ordering import sorted_rows
from docstore.columns.stored.reader import ColumnReader, RowGroup
from docstore.columns.stored.shredding import NAMES, SEPARATOR, as_documents, field_names
from docstore.columns.tables.table import Table
from docstore.crud import read
from docstore.crud.query import Query
from docstore.plans.plan import Declined, Expression, Field, Path, walk
from docstore.storage import Snapshot, Store
from docstore.storage.segments import Segment
from docstore.values.numbers import to_float
from docstore.values.types import MISSING

LEADING_ROWS = 20_000
_MOST_STALE = 0.1


class Scan:
    """Answers `count`, `distinct` or `find` for one query. Each may raise `Declined`."""

    def __init__(self, store: Store, snapshot: Snapshot, query: Query, filter: Expression | None) -> None:
        self._store, self._snapshot, self._query, self._filter = store, snapshot, query, filter

    def count(self) -> int:
        return sum(self._select(row_group)[0].size for row_group in self._settled_reader().row_groups())

    def distinct(self, name: str) -> list[Any]:
        field, found = _field(name), []
        for row_group in self._reader([field.path]).row_groups():
            if (selection := self._select(row_group)[0]).size:
                found.append(_distinct(selection.evaluate(field)))
        if len(found) == 1 and found[0].is_sorted and found[0].kinds <= {str, NoneType, int, datetime}:
            return list(found[0].values)
        values = chain.from_iterable(own.to_list() for own in found)
        return read.distinct_among(({"v": value} for value in values if value is not MISSING), "v")

    def find(self) -> Iterator[bytes]:
        """BSON bodies. Without a sort, a row group is looked at only once the cursor reaches it."""
        query = self._query
        if not query.sort:
            return read.trimmed(self._matching_bodies(self._settled_reader()), query)
        if "$natural" in query.sort:
            raise Declined("rows are already in their natural order")
        reader = self._reader([_field(name).path for name in query.sort] if query.end else [])
        rows: list[int] = []
        for row_group in reader.row_groups():
            numbers, leaders = reader.row_numbers(row_group.segments), self._leaders(row_group)
            rows += (numbers if leaders is None else chosen(numbers, leaders)).to_list()
        return read.trimmed(
            read.select(self._snapshot.narrowed(rows), Query(sort=query.sort, limit=query.end or 0)), query
        )

    def table(self, keeps: Callable[[str], bool]) -> Table:
        """The matches, with the top-level fields whose names it `keeps`."""
        return Table(self._pages(keeps))

    def _pages(self, keeps: Callable[[str], bool]) -> Iterator[pl.Series]:
        reader = self._reader()
        for run in reader.runs:
            flags = self._select(reader.read(run))[1]
            listed = self._matching_shreds(run, [NAMES], flags)[NAMES]["string"]
            for joined in listed.unique():
                if set(filter(keeps, joined.split(SEPARATOR))) == {"_id", "value"}:
                    raise Declined("a job's rows have columns of their own kind")
            if len(listed):
                fields = self._matching_shreds(run, list(zip(filter(keeps, field_names(listed)))), flags)
                yield as_documents(listed, {name: shreds for (name,), shreds in fields.items()})

    def _matching_shreds(
        self, run: Sequence[Segment], paths: Collection[Path], flags: pl.Series | None
    ) -> dict[Path, pl.DataFrame]:
        found = ColumnReader(self._store, self._snapshot, paths, only_if_faster=True).shreds(run)
        return found if flags is None else {path: shreds.filter(flags) for path, shreds in found.items()}

    def _reader(self, paths: Collection[Path] = ()) -> ColumnReader:
        nodes = walk(self._filter) if self._filter else ()
        needed = {*paths, *(node.path for node in nodes if isinstance(node, Field))}
        return ColumnReader(self._store, self._snapshot, needed, only_if_faster=True)

    def _settled_reader(self) -> ColumnReader:
        """A reader of the filter's columns. Declines if writes since the last filter have outdated many.

        Where writes and filters alternate, extracting the columns each time would be slower than a scan.
        """
        reader, name = self._reader(), ("version at the last filter", self._snapshot.table_id)
        last = CACHE.find(self._store, name, b"")
        if last != self._snapshot.version:
            CACHE.keep(self._store, name, b"", self._snapshot.version, 0)
            if last and reader.unextracted() > _MOST_STALE * self._snapshot.count:
                raise Declined("the collection has changed since the last filter")
        return reader

    def _select(self, row_group: RowGroup) -> tuple[Selection, pl.Series | None]:
        """The matches, and a flag for each row unless there is no filter."""
        whole = Selection(row_group.documents, row_group.columns, Budget())
        flags = whole.evaluate(self._filter).truth() if self._filter else None
        return whole if flags is None else whole.select(flags), flags

    def _matching_bodies(self, reader: ColumnReader) -> Iterator[bytes]:
        snapshot, start = self._snapshot, 0
        by_rows = Query(self._query.filter, variables=self._query.variables)
        if reader.unextracted():  # A cursor that is dropped early should not wait for the extraction.
            first = reader.runs[0][0].rows
            leading = snapshot.numbers(first[:LEADING_ROWS])
            yield from read.select(snapshot.narrowed(leading), by_rows)
            start = len(leading)
        for run in reader.runs:
            try:
                flags, query = self._select(reader.read(run))[1], Query()
            except Declined:
                flags, query = None, by_rows
            numbers = reader.row_numbers(run)[start:]
            numbers = numbers if flags is None else numbers.filter(flags[start:])
            yield from read.select(snapshot.narrowed(numbers.to_list()), query)
            start = 0

    def _leaders(self, row_group: RowGroup) -> pl.Series | None:
        """The matches that could be among those that the sort and the limit keep."""
        (selection, flags), most = self._select(row_group), self._query.end
        if most is None or selection.size <= most:
            return flags
        orders = []
        for name, direction in (self._query.sort or {}).items():
            column = selection.evaluate(_field(name))
            if list in column.kinds:
                raise Declined("an array sorts by one of its items")
            orders.append((column, to_float(direction) < 0))
        rows = sorted_rows(orders, most).sort()
        return rows if flags is None else rows_where(flags).gather(rows)


def _field(name: str) -> Field:
    return Field(tuple(name.split(".")), "any")


def _distinct(column: Column) -> Dictionary:
    """A row for each value: in BSON order if it `is_sorted`, or else in order of first appearance."""
    if isinstance(column, Vector) and column.kind in (int, datetime):
        values = replace(column, data=column.data.unique().sort()).to_list()
        return Dictionary(row_numbers(len(values)), values, is_sorted=True)
    if isinstance(column, Lists) and column.items.kinds == {str} and len(items := column.flatten()[1]):
        column = items
    dictionary = column.dictionary()
    is_text = dictionary.is_sorted and dictionary.kinds <= {str, NoneType}
    return (
        replace(dictionary, codes=row_numbers(len(dictionary.values)))
        if is_text
        else _in_order_met(dictionary)
    )


def _in_order_met(dictionary: Dictionary) -> Dictionary:
    return replace(dictionary, codes=dictionary.codes.unique(maintain_order=True))

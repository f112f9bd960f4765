"""Documents as a pandas DataFrame."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime, time
from types import NoneType
from typing import TYPE_CHECKING, Any

from bson import CodecOptions, Decimal128, Int64, ObjectId
from bson.tz_util import utc

from docstore.columns.reads import on_columns
from docstore.crud.query import Query, prepared
from docstore.crud.read import candidates
from docstore.crud.settings import settings_of
from docstore.display.extras import import_extra
from docstore.formats import flatten
from docstore.plans.filters import plain_projection
from docstore.storage import Namespace, Store
from docstore.values.types import Missing, or_null

if TYPE_CHECKING:
    from docstore.columns.forms.column import Column

_FLATTENING_COST = 4  # `data_frame` takes this many times as long for a document as a job on rows.
# Every client decodes these in the same way.
_DECODED_ALIKE = {str, int, Int64, float, bool, datetime, ObjectId, Decimal128, NoneType, Missing}
_CONVERSIONS: dict[type, Any] = {
    Int64: int,
    Decimal128: Decimal128.to_decimal,
    date: lambda day: datetime.combine(day, time()),
}


def data_frame(documents: Iterable[Mapping[str, Any]]) -> Any:
    pandas = import_extra("pandas", "notebook", "to_pandas()")
    rows = [flatten(document) for document in documents]
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: _column(pandas, [row.get(name) for row in rows]) for name in names}
    return pandas.DataFrame(columns, index=range(len(rows)))


def stored_data_frame(store: Store, namespace: Namespace, query: Query, options: CodecOptions[Any]) -> Any:
    """What `data_frame` gives for the query's documents, made from their columns. None if it cannot be."""
    pandas, keeps = import_extra("pandas", "notebook", "to_pandas()"), plain_projection(query.projection)
    if keeps is None or query.sort or query.skip or query.limit or options.type_registry.codecs:
        return None
    with store.read() as transaction:
        table = transaction.table(namespace)
        if settings_of(table).kind == "view":
            return None
        query = prepared(query, transaction, table)
    with candidates(store, namespace, query.parsed, query.hint) as snapshot:
        zone = (options.tzinfo or utc) if options.tz_aware else None
        columns = on_columns(store, snapshot, query, lambda scan: scan.table(keeps, zone), _FLATTENING_COST)
        if columns and all(map(_is_decoded_alike, columns.values())):
            return pandas.DataFrame({name: _series(pandas, it) for name, it in columns.items()}, copy=False)
    return None


def _is_decoded_alike(column: "Column") -> bool:
    lists = column.dictionary().values if list in column.kinds else []
    items = {type(item) for value in lists if type(value) is list for item in value}
    return column.kinds <= _DECODED_ALIKE | {list} and items <= _DECODED_ALIKE


def _series(pandas: Any, column: "Column") -> Any:
    """Its type is the one that `_column` finds for the distinct values, or for the two extremes."""
    from docstore.columns.forms.column import Vector

    if isinstance(column, Vector) and column.kind is ObjectId:
        return pandas.Series(column.to_list(), dtype=object)
    if isinstance(column, Vector):
        extremes = replace(
            column, data=column.data.gather([column.data.arg_min() or 0, column.data.arg_max() or 0])
        )
        dtype, numbers = _column(pandas, extremes.to_list()).dtype, column.data.to_numpy(writable=True)
        if column.kind is not datetime:
            return pandas.Series(numbers, dtype=dtype, copy=False)
        if dtype.kind == "M":  # Before pandas 3, a date far from today stays an object.
            dates = pandas.Series(numbers.view("datetime64[us]"), copy=False)
            return (dates if column.zone is None else dates.dt.tz_localize("UTC")).astype(dtype)
    if list in column.kinds:  # Each row needs a list of its own.
        return _column(pandas, list(map(or_null, column.to_list())))
    dictionary = column.dictionary()
    distinct = _column(pandas, list(map(or_null, dictionary.values)))
    return pandas.Series(distinct.array.take(dictionary.codes.to_numpy()), dtype=distinct.dtype, copy=False)


def _column(pandas: Any, cells: list[Any]) -> Any:
    if not _CONVERSIONS.keys().isdisjoint(map(type, cells)):
        cells = [_CONVERSIONS[type(cell)](cell) if type(cell) in _CONVERSIONS else cell for cell in cells]
    kinds = set(map(type, cells))
    # With a gap in them, pandas would make floats of whole numbers, and objects of flags.
    if kinds == {bool, type(None)}:
        return pandas.Series(cells, dtype="boolean")
    if kinds == {int, type(None)}:
        fits = all(cell is None or -(2**63) <= cell < 2**63 for cell in cells)
        return pandas.Series(cells, dtype="Int64" if fits else object)
    return pandas.Series(cells)

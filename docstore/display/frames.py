"""Documents as a pandas DataFrame."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime, time
from types import NoneType
from typing import TYPE_CHECKING, Any

import bson
from bson import CodecOptions, Decimal128, Int64, ObjectId
from bson.codec_options import TypeRegistry
from bson.tz_util import utc

from docstore.columns.table_sources import TABLE_COST, Found, table_of
from docstore.columns.threshold import is_worthwhile
from docstore.display.extras import import_extra
from docstore.formats import flatten
from docstore.plans.plan import Declined
from docstore.runtime.polars import why_unusable
from docstore.values import codec
from docstore.values.types import Missing, or_null

if TYPE_CHECKING:
    from docstore.columns.forms.column import Column
    from docstore.columns.tables.table import Table

# Every client decodes these in the same way.
_DECODED_ALIKE = {str, int, Int64, float, bool, datetime, ObjectId, Decimal128, NoneType, Missing}
_CONVERSIONS: dict[type, Any] = {
    Int64: int,
    Decimal128: Decimal128.to_decimal,
    date: lambda day: datetime.combine(day, time()),
}


def data_frame(documents: Iterable[Mapping[str, Any]]) -> Any:
    """A column for each field, with subdocuments as dotted columns."""
    pandas = import_extra("pandas", "notebook", "to_pandas()")
    if not isinstance(documents, Found):
        return _from_rows(pandas, documents)
    options = documents.options
    if (frame := _from_table(pandas, documents.stored_table(), options)) is not None:
        return frame
    chunks = list(documents.chunks())
    count = sum(1 for chunk in chunks for _ in codec.split(chunk))
    if is_worthwhile(count * TABLE_COST) and not why_unusable():
        frame = _from_table(pandas, table_of(Found(lambda: chunks, options)), options)
    decoded = (document for chunk in chunks for document in bson.decode_all(chunk, options))
    return _from_rows(pandas, decoded) if frame is None else frame


def _from_rows(pandas: Any, documents: Iterable[Mapping[str, Any]]) -> Any:
    """Build the frame in Python: for few documents, and for values that columns cannot hold."""
    rows = [flatten(document) for document in documents]
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: _column(pandas, [row.get(name) for row in rows]) for name in names}
    return pandas.DataFrame(columns, index=range(len(rows)))


def _from_table(pandas: Any, table: "Table | None", options: CodecOptions[Any]) -> Any:
    """What `_from_rows` gives for the table's documents. None if the client might decode them otherwise."""
    if table is None or not table.height or options.type_registry != TypeRegistry():
        return None
    from docstore.columns.run import in_zone
    from docstore.columns.tables.flattening import flat_columns

    try:
        columns = flat_columns(table)
        if options.tz_aware:
            columns = {name: in_zone(column, options.tzinfo or utc) for name, column in columns.items()}
    except Declined:
        return None
    if not columns or not all(map(_is_decoded_alike, columns.values())):
        return None
    return pandas.DataFrame({name: _series(pandas, it) for name, it in columns.items()}, copy=False)


def _is_decoded_alike(column: "Column") -> bool:
    lists = column.dictionary().values if list in column.kinds else []
    items = {type(item) for value in lists if type(value) is list for item in value}
    return column.kinds <= _DECODED_ALIKE | {list} and items <= _DECODED_ALIKE


def _series(pandas: Any, column: "Column") -> Any:
    """A column as a pandas Series, of the type that `_column` would choose for the same values."""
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

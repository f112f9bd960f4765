"""Documents as a pandas DataFrame."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from typing import Any

from bson import Decimal128, Int64

from docstore.display.extras import import_extra
from docstore.formats import flatten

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

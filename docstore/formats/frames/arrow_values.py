"""The rows of a Polars frame or an Arrow stream as documents, each value as the nearest that BSON has.

Values are made from the numbers that Arrow holds, since Python's own types cannot hold every date."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from functools import partial
from typing import Any

import polars as pl
from bson import DatetimeMS, Decimal128

from docstore.values.codec import Document
from docstore.values.order import EPOCH

PER_MILLISECOND = {"ms": 1, "us": 10**3, "ns": 10**6}
MILLISECONDS_A_DAY = 86_400_000
PYTHON_DATES = range(-62_135_596_800_000, 253_402_300_800_000)  # The years 1 to 9999, in milliseconds.

_ROWS_AT_A_TIME = 10_000
_IGNORE_ZONES = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"

Converter = Callable[[Any], Any]


def arrow_documents(source: Any) -> Iterator[Document]:
    """`source` is a Polars frame, or has `__arrow_c_stream__`."""
    try:
        with any_time_zone():
            # `pl.DataFrame(source)` would rename a column whose name is empty.
            frame = source if isinstance(source, pl.DataFrame) else pl.Series(source).struct.unnest()
            frame = without_zones(frame)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise ValueError(f"the Arrow stream cannot be read as a table: {error}") from None
    for page in frame.iter_slices(_ROWS_AT_A_TIME):
        yield from map(row_converter(page.schema), raw_rows(page))


@contextmanager
def any_time_zone() -> Iterator[None]:
    """Lets Polars take in times whose zone is an offset such as +05:30. It has no other switch for that."""
    if _IGNORE_ZONES in os.environ:
        yield
        return
    os.environ[_IGNORE_ZONES] = "1"
    try:
        yield
    finally:
        os.environ.pop(_IGNORE_ZONES, None)


def without_zones(frame: pl.DataFrame) -> pl.DataFrame:
    """Times are in UTC, categories are text, and an extension type is the type that stores it."""

    def plain(dtype: Any) -> Any:
        if isinstance(dtype, pl.Datetime):
            return pl.Datetime(dtype.time_unit)
        if isinstance(dtype, pl.Map):
            return pl.Map(with_leaves(dtype.key, plain), with_leaves(dtype.value, plain))
        return pl.String() if isinstance(dtype, pl.Categorical | pl.Enum) else dtype

    def converted(column: pl.Series) -> pl.Series:
        column = column.ext.storage() if column.dtype.is_extension() else column
        return column.cast(with_leaves(column.dtype, plain))

    return pl.DataFrame({name: converted(it) for name, it in unnamed_columns(frame)}, height=frame.height)


def unnamed_columns(frame: pl.DataFrame) -> Iterator[tuple[str, pl.Series]]:
    """Each name, and its column under no name. Polars would take a name such as ^a$ for a pattern."""
    return ((column.name, column.alias("")) for column in frame)


def with_leaves(dtype: Any, change: Callable[[Any], Any]) -> Any:
    """The type, with a change to each type that its structs and lists hold."""
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: with_leaves(field.dtype, change) for field in dtype.fields})
    if isinstance(dtype, pl.Array):
        return pl.Array(with_leaves(dtype.inner, change), dtype.size)
    return pl.List(with_leaves(dtype.inner, change)) if isinstance(dtype, pl.List) else change(dtype)


def raw_rows(frame: pl.DataFrame) -> list[Document]:
    """The rows of a frame `without_zones`, for `row_converter` to finish."""
    columns = {name: it if it.dtype == pl.Object else it.to_physical() for name, it in unnamed_columns(frame)}
    return pl.DataFrame(columns).to_dicts()


def row_converter(schema: pl.Schema) -> Converter:
    """The function that makes a document of a raw row. It raises ValueError if BSON cannot hold a value."""
    return _converter(pl.Struct(schema)) or dict


def _converter(dtype: Any, is_in_map: bool = False) -> Converter | None:
    """The function that converts a value of this type, other than null. None if the values need none."""
    if isinstance(dtype, pl.BaseExtension):
        return _converter(dtype.ext_storage(), is_in_map)
    if isinstance(dtype, pl.Struct):
        fields = [(it.name, convert) for it in dtype.fields if (convert := _converter(it.dtype, is_in_map))]
        return partial(_struct, fields) if fields else None
    if isinstance(dtype, pl.List | pl.Array):
        item = _converter(dtype.inner, is_in_map)
        return item and (lambda items: [it if it is None else item(it) for it in items])
    if isinstance(dtype, pl.Map):
        entry = _converter(pl.Struct({"key": dtype.key, "value": dtype.value}), is_in_map=True) or dict
        return lambda entries: {str(it["key"]): it["value"] for it in map(entry, entries)}
    if isinstance(dtype, pl.Datetime):
        unit = PER_MILLISECOND[dtype.time_unit]
        return _time_in_map if is_in_map and dtype.time_unit == "ns" else lambda count: _date(count // unit)
    if isinstance(dtype, pl.Duration):  # Milliseconds, as when MongoDB subtracts two dates.
        return lambda count: count // PER_MILLISECOND[dtype.time_unit]
    if isinstance(dtype, pl.Decimal):
        return lambda digits: _decimal(Decimal(f"{digits}E-{dtype.scale}"))
    if dtype == pl.Date:
        return lambda days: _date(days * MILLISECONDS_A_DAY)
    if dtype == pl.Time:
        return lambda nanoseconds: str((EPOCH + timedelta(microseconds=nanoseconds // 1000)).time())
    return None


def _struct(fields: list[tuple[str, Converter]], document: Document) -> Document:
    for name, convert in fields:
        if (value := document[name]) is not None:
            document[name] = convert(value)
    return document


def _date(milliseconds: int) -> Any:
    return (
        EPOCH + timedelta(0, 0, 0, milliseconds) if milliseconds in PYTHON_DATES else DatetimeMS(milliseconds)
    )


def _time_in_map(nanoseconds: int) -> Any:
    """In a map, Polars reads Parquet's INT96 only as nanoseconds, and gives the largest for any far date."""
    if nanoseconds == 2**63 - 1:
        raise ValueError("a time in a map is outside the years 1677 to 2262, and cannot be read")
    return _date(nanoseconds // PER_MILLISECOND["ns"])


def _decimal(number: Decimal) -> Decimal128:
    try:
        return Decimal128(number)
    except ArithmeticError:
        raise ValueError(f"{number} has more than the 34 digits of a BSON decimal") from None

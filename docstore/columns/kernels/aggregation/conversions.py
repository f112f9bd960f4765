"""Conversions between numbers, dates and text."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from types import NoneType

import polars as pl
from bson import Int64, ObjectId

from docstore.columns.forms.codes import has_many_values, rank
from docstore.columns.forms.column import Column, Vector, as_vector
from docstore.columns.kernels.aggregation.dates import creation_times, date_to_string
from docstore.columns.kernels.aggregation.results import Kernels, Partly, Result, fixed, text_column, texts_of
from docstore.columns.kernels.dates import checked
from docstore.values.types import INT32, INT64

_ISO_DATE = r"^[1-8][0-9]{3}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]{1,3})?Z?$"
_DECIMAL = r"^-?[0-9]{1,30}(\.[0-9]{1,30})?$"


def _to_whole(kind: type, column: Column) -> Result:
    bounds = INT32 if kind is int else INT64
    if (texts := texts_of(column)) is not None:
        numbers = texts.cast(pl.Int64, strict=False)
        is_fit = texts.str.contains("^-?[0-9]+$") & numbers.is_between(bounds.start, bounds.stop - 1)
        return Partly(Vector(kind, numbers), ~is_fit.fill_null(False))
    vector = as_vector(column)
    if vector and vector.kind is datetime and kind is Int64:
        return Vector(kind, vector.data // 1000)
    if not vector or vector.kind not in (int, Int64, float, bool):
        return None
    return (
        Vector(kind, vector.data.cast(pl.Int64)) if all(int(end) in bounds for end in vector.bounds) else None
    )


def _to_double(column: Column) -> Result:
    if (texts := texts_of(column)) is not None:
        is_fit = texts.str.contains(_DECIMAL).fill_null(False)
        return Partly(Vector(float, texts.cast(pl.Float64, strict=False)), ~is_fit)
    if not (vector := as_vector(column)) or vector.kind is ObjectId:
        return None
    return Vector(float, (vector.data // 1000 if vector.kind is datetime else vector.data).cast(pl.Float64))


def _to_date(column: Column) -> Result:
    if (texts := texts_of(column)) is not None:
        return _parse_dates(texts)
    if not (vector := as_vector(column)) or vector.kind is datetime:
        return vector
    if vector.kind is ObjectId:
        return creation_times(vector)
    if vector.kind not in (Int64, float) or vector.magnitude() > 2**48:
        return None
    return checked(Vector(datetime, vector.data.cast(pl.Int64) * 1000))


def _parse_dates(texts: pl.Series) -> Partly:
    """Polars is quick only with a format of fixed width, so the fraction of a second is read apart."""
    seconds = texts.str.head(19)
    if seconds.str.contains(" ", literal=True).any():
        seconds = seconds.str.replace(" ", "T", literal=True)
    dates = seconds.str.to_datetime(
        "%Y-%m-%dT%H:%M:%S", time_unit="us", strict=False, cache=False
    ).to_physical()
    if (texts.str.len_bytes() > 20).any():
        digits = texts.str.slice(20).str.strip_suffix("Z").str.pad_end(3, "0").str.head(3)
        dates += digits.cast(pl.Int64, strict=False) * 1000
    return Partly(Vector(datetime, dates), ~texts.str.contains(_ISO_DATE).fill_null(False) | dates.is_null())


def _to_string(column: Column) -> Result:
    if column.kinds <= {str, NoneType}:
        return column
    if not (vector := as_vector(column)) or vector.kind not in (int, Int64, ObjectId, datetime):
        return None
    if vector.kind is datetime:
        return date_to_string(vector)
    if vector.kind is ObjectId:
        return text_column(vector.data.bin.encode("hex"))
    if has_many_values(vector.data):
        return text_column(vector.data.cast(pl.String))
    codes, distinct = rank(vector.data)
    return text_column(distinct.cast(pl.String)).take(codes)


_CONVERTERS: dict[str, Callable[[Column], Result]] = {
    "int": partial(_to_whole, int),
    "long": partial(_to_whole, Int64),
    "double": _to_double,
    "date": _to_date,
    "string": _to_string,
}


def _convert(input: Column, to: Column, **fallbacks: Column) -> Result:
    """Rows that need `onNull` or `onError` are among those that a converter leaves to Python."""
    target = fixed(to)
    if target not in tuple(_CONVERTERS) or "format" in fallbacks:
        return None
    return None if target == "string" and NoneType in input.kinds else _CONVERTERS[target](input)


def _from_string(dateString: Column, onNull: Column | None = None, onError: Column | None = None) -> Result:
    return _to_date(dateString) if texts_of(dateString) is not None else None


KERNELS: Kernels = {
    **{f"$to{name.title()}": converter for name, converter in _CONVERTERS.items()},
    "$convert": _convert,
    "$dateFromString": _from_string,
}

"""Columns of text as typed columns, with the values that the Python readers give."""

from collections.abc import Callable
from datetime import datetime
from math import isfinite
from typing import Any, NamedTuple

import polars as pl
from bson import ObjectId

from docstore.values.extended_json import iso_date
from docstore.values.types import INT64

DTYPES: dict[type, pl.DataType] = {
    str: pl.String(),
    int: pl.Int64(),
    float: pl.Float64(),
    bool: pl.Boolean(),
    datetime: pl.Datetime("ms"),
    ObjectId: pl.Binary(),
}
# Spellings that Polars and Python read alike.
PLAIN_INTEGER = r"-?(?:0|[1-9][0-9]{0,14})"
PLAIN_DECIMAL = rf"{PLAIN_INTEGER}\.[0-9]{{1,30}}"
PLAIN_TIME = (
    r"[12][0-9]{3}-[0-9]{2}-[0-9]{2}[T ][0-2][0-9]:[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,9})?"
    r"(?:Z|[+-][01][0-9]:?[0-5][0-9])?"
)


class Typed(NamedTuple):
    values: pl.Series
    is_sure: pl.Series | None = None  # Where it is false, only the Python reader knows. None is all true.

    @classmethod
    def unless_null(cls, texts: pl.Series, values: pl.Series) -> "Typed":
        """Wrap the result of a conversion that gives null where it fails."""
        has_failed = values.null_count() > texts.null_count()
        return cls(values, values.is_not_null() | texts.is_null() if has_failed else None)


def by_python(texts: pl.Series, parse: Callable[[str], Any], kind: type) -> Typed:
    """Calls `parse` once for each distinct text."""
    distinct, values, unsure = texts.drop_nulls().unique(), [], []
    for text in distinct.to_list():
        try:
            value = parse(text)
            is_sure = value is None or _is_held(value, kind)
        except (ValueError, OverflowError):
            is_sure = False
        values.append(None if not is_sure else value.binary if type(value) is ObjectId else value)
        if not is_sure:
            unsure.append(text)
    dtype = DTYPES[kind]
    typed = texts.replace_strict(distinct, pl.Series(values, dtype=dtype), default=None, return_dtype=dtype)
    return Typed(typed, ~texts.is_in(unsure).fill_null(False) if unsure else None)


def _is_held(value: Any, kind: type) -> bool:
    """Whether a column of that kind can hold the value."""
    if isinstance(value, bool):
        return kind is bool
    if isinstance(value, float):
        return kind is float and isfinite(value)
    return (kind is int and int(value) in INT64) if isinstance(value, int) else isinstance(value, kind)


def mostly_plain(texts: pl.Series, parse: Callable[[str], Any], kind: type) -> Typed:
    """For a `parse` that reads plain numbers or times as anyone would. It is called for other texts only."""
    pattern = {int: PLAIN_INTEGER, float: rf"{PLAIN_DECIMAL}|{PLAIN_INTEGER}", datetime: PLAIN_TIME}[kind]
    plain = texts.set(~fits(texts, pattern), None)
    values = iso_times(plain) if kind is datetime else plain.cast(DTYPES[kind])
    if values.null_count() == texts.null_count():
        return Typed(values)
    rest = by_python(texts.set(values.is_not_null(), None), parse, kind)
    return Typed(values.fill_null(rest.values), rest.is_sure)


def fits(texts: pl.Series, pattern: str) -> pl.Series:
    return texts.str.contains(f"^(?:{pattern})$").fill_null(False)


def iso_times(texts: pl.Series) -> pl.Series:
    """Parse texts that fit `PLAIN_TIME`. One that is not a valid time gives null."""
    has_space = texts.drop_nulls().head(1).str.contains(" ", literal=True).any()
    clock = "%Y-%m-%d %H:%M:%S" if has_space else "%Y-%m-%dT%H:%M:%S"
    rests = texts.str.slice(19)
    if (rests.str.len_bytes() > len(".000Z")).any() and rests.str.starts_with(".").any():
        rests = rests.str.replace(r"(\.[0-9]{3})[0-9]+", "${1}")
    return times(texts.str.head(19), clock, rests, lambda rest: iso_date(f"1970-01-01T00:00:00{rest}"))


def times(
    clocks: pl.Series, pattern: str, rests: pl.Series, at_epoch: Callable[[str], datetime]
) -> pl.Series:
    """Polars is several times quicker without the fraction and the zone, which have few distinct values."""
    local = clocks.str.to_datetime(pattern, time_unit="ms", strict=False, cache=False)
    shifts = by_python(rests, at_epoch, datetime).values
    return (local.to_physical() + shifts.to_physical()).cast(DTYPES[datetime])

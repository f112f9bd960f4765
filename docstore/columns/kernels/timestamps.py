"""Dates from numbers, text and ObjectIds, and back. A kernel gives None unless it is sure of the result."""

import calendar
import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial
from time import struct_time
from typing import Any

import polars as pl
from bson import ObjectId
from bson.tz_util import utc as bson_utc

from docstore.columns.forms.codes import divide
from docstore.columns.forms.column import Column, Containers, Dictionary, Vector, as_vector, is_constant
from docstore.columns.forms.objects import NUMBERS
from docstore.columns.kernels.dates import (
    DAY,
    SECOND,
    are_dates,
    checked,
    count_microseconds,
    translate,
    wall_clock,
    with_zone,
    zone_in,
)
from docstore.columns.kernels.rounding import rounded
from docstore.values.order import EPOCH

_PARTS_OF_A_DAY = ("tm_year", "tm_mon", "tm_mday", "tm_wday", "tm_yday")
_ISO = (
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}%s(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{3}(?:[0-9]{3})?)?%s$"
)
_ISO_SHAPE = re.compile(r".{10}([T ])[0-9:.]+(Z|[+-][0-9]{2}:[0-9]{2}|)")
_NUMERIC_FORMAT = re.compile(r"%Y[-/]?%m[-/]?%d(?:[T ]?%H:?%M(?::?%S)?Z?)?")
FEW_TEXTS = 1000  # Python is faster than Polars on this few texts.


def _utcfromtimestamp(seconds: Column, /) -> Vector | None:
    numbers = as_vector(seconds)
    if numbers is None or numbers.kind not in NUMBERS or numbers.magnitude() > 2**38:
        return None
    # Windows refuses a time before 1970.
    return checked(Vector(datetime, count_microseconds(numbers, SECOND))) if numbers.bounds[0] >= 0 else None


def _fromtimestamp(seconds: Column, /, tz: Column | None = None) -> Vector | None:
    utc, zone = _utcfromtimestamp(seconds), tz and zone_in(tz)
    if utc is None or zone is False:
        return None
    return Vector(datetime, utc.data, zone) if zone else translate(utc, _local, False)


def _local(utc: datetime) -> datetime:
    return datetime.fromtimestamp((utc - EPOCH) // timedelta(seconds=1)).replace(microsecond=utc.microsecond)


def _date_fromtimestamp(seconds: Column, /) -> Dictionary | None:
    numbers = as_vector(seconds)
    if numbers and numbers.kind is float and numbers.magnitude() < 2**38:
        numbers = Vector(int, numbers.data.floor().cast(pl.Int64))
    utc = numbers and _utcfromtimestamp(numbers)
    local = utc and translate(utc, lambda moment: _local(moment).replace(fold=0), False)
    if not local:
        return None
    days = rounded(local, DAY)
    return Dictionary(days.codes, [day.date() for day in days.values])


def _timestamp(dates: Column, /) -> Vector | None:
    if not isinstance(dates, Vector) or not are_dates(dates):
        return None
    if dates.zone is not None:
        return _total_seconds(Vector(timedelta, dates.data))
    utc = translate(dates, _local_to_utc, False)
    fractions = _total_seconds(Vector(timedelta, dates.data % SECOND))
    return utc and fractions and Vector(float, (utc.data // SECOND).cast(pl.Float64) + fractions.data)


def _local_to_utc(local: datetime) -> datetime:
    return EPOCH + timedelta(0, int(local.replace(microsecond=0).timestamp()), local.microsecond)


def _total_seconds(durations: Column, /) -> Vector | None:
    if not isinstance(durations, Vector) or durations.kind is not timedelta or durations.magnitude() > 2**53:
        return None
    return Vector(float, divide(durations.data.cast(pl.Float64), pl.Series([float(SECOND)])))


def _time_tuples(method: Callable[[datetime], Any], dates: Column, /) -> Containers | None:
    """They stay unmade, since most are only read for one part, or for `timegm`."""
    is_safe = isinstance(dates, Vector) and are_dates(dates) and checked(dates)
    return Containers(method, (), (dates,)) if is_safe else None


def _clock_of(tuples: Column) -> Vector | None:
    """The naive dates that unmade time tuples show."""
    if not isinstance(tuples, Containers) or tuples.kinds != {struct_time}:
        return None
    if not isinstance(dates := tuples.arguments[0], Vector):
        return None
    return wall_clock(dates) if tuples.function is datetime.timetuple else Vector(datetime, dates.data)


def _timegm(tuples: Column, /) -> Vector | None:
    clock = _clock_of(tuples)
    return clock and Vector(int, clock.data // SECOND)


def time_tuple_part(tuples: Column, name: Column, /) -> Dictionary | None:
    part = name.dictionary().values[0]
    if part not in _PARTS_OF_A_DAY or not (clock := _clock_of(tuples)):
        return None
    days = rounded(clock, DAY)
    return Dictionary(days.codes, [getattr(day.timetuple(), part) for day in days.values])


def _fromisoformat(texts: Column, /) -> Column | None:
    """For texts that are all written alike, with one offset or none."""
    if (distinct := _many_texts(texts)) is None or not (shape := _ISO_SHAPE.fullmatch(distinct[0])):
        return None
    separator, offset = shape.groups()
    if not distinct.str.contains(_ISO % (separator, re.escape(offset))).all():
        return None
    try:
        zone = datetime.fromisoformat(distinct[0]).tzinfo
    except ValueError:
        return None
    parsed = _parsed(distinct.str.strip_suffix(offset), f"%Y-%m-%d{separator}%H:%M:%S%.f")
    dates = parsed and with_zone(parsed, zone)
    return dates and dates.take(texts.dictionary().codes)


def _strptime(texts: Column, formats: Column, /) -> Column | None:
    """For texts that are just what the format would print."""
    format = formats.dictionary().values[0] if is_constant(formats) and formats.kinds == {str} else ""
    if not _NUMERIC_FORMAT.fullmatch(format) or (distinct := _many_texts(texts)) is None:
        return None
    dates = _parsed(distinct, format)
    is_exact = dates and dates.data.cast(pl.Datetime("us")).dt.to_string(format).equals(distinct)
    return dates.take(texts.dictionary().codes) if dates and is_exact else None


def _many_texts(column: Column) -> pl.Series | None:
    values = column.dictionary().values if column.kinds == {str} else []
    is_plain = len(values) > FEW_TEXTS and all(map(str.isascii, values))
    return pl.Series(values, dtype=pl.String) if is_plain else None


def _parsed(texts: pl.Series, format: str) -> Vector | None:
    dates = texts.str.to_datetime(format, time_unit="us", strict=False, cache=False)
    return None if dates.has_nulls() else checked(Vector(datetime, dates.cast(pl.Int64)))


def generation_time(ids: Column, name: Column, /) -> Vector | None:
    if (
        not isinstance(ids, Vector)
        or ids.kind is not ObjectId
        or name.dictionary().values != ["generation_time"]
    ):
        return None
    seconds = ids.data.bin.head(4).bin.reinterpret(dtype=pl.UInt32, endianness="big")
    return Vector(datetime, seconds.cast(pl.Int64) * SECOND, bson_utc)


KERNELS: dict[object, Callable[..., Column | None]] = {
    ".timestamp": _timestamp,
    ".timetuple": partial(_time_tuples, datetime.timetuple),
    ".total_seconds": _total_seconds,
    ".utctimetuple": partial(_time_tuples, datetime.utctimetuple),
    calendar.timegm: _timegm,
    date.fromtimestamp: _date_fromtimestamp,
    datetime.fromisoformat: _fromisoformat,
    datetime.fromtimestamp: _fromtimestamp,
    datetime.strptime: _strptime,
    datetime.utcfromtimestamp: _utcfromtimestamp,
}

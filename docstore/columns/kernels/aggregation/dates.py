"""Parts of dates, their text, and arithmetic on them.

Dates are nearly all distinct, but most operators read only the day or the hour, of which there are few. The
calendar is therefore left to Python, which sees one date of each.
"""

import re
from datetime import datetime
from functools import partial

import polars as pl
from bson import Int64, ObjectId
from pymongo.errors import OperationFailure

from docstore.columns.forms.codes import rank
from docstore.columns.forms.column import Column, Containers, Vector
from docstore.columns.kernels.aggregation.numbers import moved
from docstore.columns.kernels.aggregation.results import (
    Kernels,
    Result,
    SameFor,
    fixed,
    text_column,
    whole_constant,
)
from docstore.columns.kernels.dates import DAY, HOUR, MINUTE, SECOND, checked, operand, wall_clock
from docstore.expressions.date_formats import ISO_FORMAT, PARTS
from docstore.expressions.instants import Zone, as_zone, local_time

_LENGTHS = {
    "week": 7 * DAY,
    "day": DAY,
    "hour": HOUR,
    "minute": MINUTE,
    "second": SECOND,
    "millisecond": 1000,
}
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_CLOCK = {"hour": 24, "minute": 60, "second": 60, "millisecond": 1000}
_ORIGIN = local_time(2000, 1, 1)  # Bins are counted from it. It was a Saturday.
_DAYS_AFTER_ORIGIN = {
    spelling: number
    for number, day in enumerate(
        ("saturday", "sunday", "monday", "tuesday", "wednesday", "thursday", "friday")
    )
    for spelling in (day, day[:3])
}
_YEARS = range(local_time(1000, 1, 2) * 1000, local_time(9000, 1, 1) * 1000)
_GRAINS = {
    **{f"%{letter}": DAY for letter in "YmdjwUGVubB%"},
    "%H": HOUR,
    "%M": MINUTE,
    "%S": SECOND,
    "%L": 1000,
}
_POLARS_SPECIFIERS = {**{f"%{letter}": f"%{letter}" for letter in "YmdHMS%"}, "%L": "%3f"}


def _zone(timezone: Column | None) -> Zone | None:
    try:
        return as_zone(fixed(timezone, "UTC"))
    except OperationFailure:
        return None


def creation_times(ids: Vector) -> Vector:
    """The date that each ObjectId holds."""
    seconds = ids.data.bin.slice(0, 4).bin.reinterpret(dtype=pl.UInt32, endianness="big")
    return Vector(datetime, seconds.cast(pl.Int64) * SECOND)


def _instants(date: Column) -> Vector | None:
    dates = operand(date)
    if dates and dates.kind is ObjectId:
        return creation_times(dates)
    return dates if dates and dates.kind is datetime and all(end in _YEARS for end in dates.bounds) else None


def _local(date: Column, timezone: Column | None) -> pl.Series | None:
    """The microseconds that the zone's clocks show."""
    dates, zone = _instants(date), _zone(timezone)
    if dates is None or zone is None:
        return None
    if zone.rules is None:
        return dates.data + zone.fixed * 1000 if zone.fixed else dates.data
    wall = wall_clock(Vector(datetime, dates.data, zone.rules))
    return wall.data if wall else None


def _part(name: str, date: Column, timezone: Column | None = None) -> Result:
    if (local := _local(date, timezone)) is None:
        return None
    return Vector(int, local // _LENGTHS[name] % _CLOCK[name]) if name in _CLOCK else SameFor(local // DAY)


def _to_parts(date: Column, timezone: Column | None = None) -> Result:
    if (local := _local(date, timezone)) is None:
        return None
    calendar = local.cast(pl.Datetime("us")).dt
    parts = {"year": calendar.year(), "month": calendar.month(), "day": calendar.day()}
    parts |= {name: local // _LENGTHS[name] % count for name, count in _CLOCK.items()}
    return Containers("{}", tuple(parts), tuple(Vector(int, it.cast(pl.Int64)) for it in parts.values()))


def date_to_string(
    date: Column, format: Column | None = None, timezone: Column | None = None, **on_null: Column
) -> Result:
    pattern = fixed(format, f"{ISO_FORMAT}Z" if timezone is None else None)
    if type(pattern) is not str or (local := _local(date, timezone)) is None:
        return None
    specifiers = re.findall("%.?", pattern, re.DOTALL)
    if not all(it in _GRAINS for it in specifiers):
        return None
    grain = min((_GRAINS[it] for it in specifiers), default=DAY)
    if grain >= HOUR or not all(it in _POLARS_SPECIFIERS for it in specifiers):
        return SameFor(local // grain)
    codes, used = rank(local // grain)
    pattern = re.sub("%.", lambda specifier: _POLARS_SPECIFIERS[specifier[0]], pattern)
    return text_column((used * grain).cast(pl.Datetime("us")).dt.strftime(pattern)).take(codes)


def _truncate(
    date: Column,
    unit: Column,
    binSize: Column | None = None,
    timezone: Column | None = None,
    startOfWeek: Column | None = None,
) -> Result:
    name, size = fixed(unit), whole_constant(binSize, 1)
    dates, zone = _instants(date), _zone(timezone)
    if not dates or not zone or not size or not 0 < size < 10**5 or fixed(startOfWeek, "") is None:
        return None
    if name in ("week", "day", *_MONTHS):
        local = _local(date, timezone)
        return None if local is None else SameFor(local // DAY)
    if type(name) is not str or name not in _LENGTHS:
        return None
    origin, length = zone.instant(_ORIGIN) * 1000, size * _LENGTHS[name]
    return Vector(datetime, (dates.data - origin) // length * length + origin)


def _difference(
    startDate: Column,
    endDate: Column,
    unit: Column,
    timezone: Column | None = None,
    startOfWeek: Column | None = None,
) -> Result:
    """The number of boundaries crossed."""
    name, first_day = fixed(unit), fixed(startOfWeek, "sunday")
    start, end = _local(startDate, timezone), _local(endDate, timezone)
    if start is None or end is None or name not in (*_LENGTHS, *_MONTHS):
        return None
    if type(first_day) is not str or first_day.lower() not in _DAYS_AFTER_ORIGIN:
        return None
    origin = _ORIGIN * 1000 + (_DAYS_AFTER_ORIGIN[first_day.lower()] * DAY if name == "week" else 0)

    def units(local: pl.Series) -> pl.Series:
        if name in _LENGTHS:
            return (local - origin) // _LENGTHS[name]
        clock = local.cast(pl.Datetime("us")).dt
        months: pl.Series = clock.year().cast(pl.Int64) * 12 + clock.month() - 1
        return months // _MONTHS[name]

    counts = units(end) - units(start)
    if name in _CLOCK and timezone is not None:  # Whole units that a change of the clocks skips do not count.
        first, last = _instants(startDate), _instants(endDate)
        assert first and last
        change = (start - first.data) - (end - last.data)
        counts += change.abs() // _LENGTHS[name] * change.sign()
    return Vector(Int64, counts)


def _move(
    sign: int, startDate: Column, unit: Column, amount: Column, timezone: Column | None = None
) -> Result:
    name, zone = fixed(unit), _zone(timezone)
    if name in tuple(_MONTHS) and timezone is None:
        dates, count = _instants(startDate), whole_constant(amount)
        if dates is None or count is None or abs(count) >= 1000:
            return None
        later = dates.data.cast(pl.Datetime("us")).dt.offset_by(f"{sign * count * _MONTHS[name]}mo")
        return checked(Vector(datetime, later.to_physical()))
    if zone is None or name not in tuple(_LENGTHS) or (zone.rules is not None and name not in _CLOCK):
        return None
    return moved(startDate, amount, sign * _LENGTHS[name] // 1000)


KERNELS: Kernels = {
    **{f"${name}": partial(_part, name) for name in PARTS},
    "$dateAdd": partial(_move, 1),
    "$dateDiff": _difference,
    "$dateSubtract": partial(_move, -1),
    "$dateToParts": _to_parts,
    "$dateToString": date_to_string,
    "$dateTrunc": _truncate,
}

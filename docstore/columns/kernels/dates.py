"""Dates as arithmetic on microseconds. Each kernel gives None unless it is sure to match Python."""

from collections.abc import Callable
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl
from bson.tz_util import FixedOffset

from docstore.columns.forms.column import Column, Dictionary, Vector, as_vector, is_constant
from docstore.columns.forms.objects import MICROSECOND, NUMBERS
from docstore.plans import library
from docstore.values.order import EPOCH

SECOND, MINUTE, HOUR, DAY = 10**6, 60 * 10**6, 3600 * 10**6, 86_400 * 10**6

# A day inside Python's limits, so that every zone can show each of these dates.
_RANGE = range((datetime.min - EPOCH) // MICROSECOND + DAY, (datetime.max - EPOCH) // MICROSECOND - DAY)
TIME_PARTS = {"microsecond": (1, SECOND), "second": (SECOND, 60), "minute": (MINUTE, 60), "hour": (HOUR, 24)}
_DURATIONS = {"days": DAY, "seconds": SECOND, "microseconds": 1, "milliseconds": 1000}
_DURATIONS |= {"minutes": MINUTE, "hours": HOUR, "weeks": 7 * DAY}
_FEWEST_PROBES = 500
_OTHER_UTCS = ("pytz.UTC", "dateutil.tzutc")


def is_fixed(zone: tzinfo | None) -> bool:
    kind = type(zone)
    return zone is None or kind in (timezone, FixedOffset) or library.public_name(kind) in _OTHER_UTCS


def is_known(zone: Any) -> bool:
    """Whether it is a zone whose offset never changes and changes back within a day."""
    return is_fixed(zone) or type(zone) is ZoneInfo


def is_readable(zone: Any) -> bool:
    """Whether a vector can show its dates in the zone. Only a known zone's dates can also be moved.

    A date of pytz keeps its offset when it is moved, so its instant would no longer tell its wall clock."""
    return is_known(zone) or library.is_third_party_zone(type(zone))


def are_dates(column: Column | None) -> bool:
    return isinstance(column, Vector) and column.kind is datetime


def checked(dates: Vector) -> Vector | None:
    return dates if all(end in _RANGE for end in dates.bounds) else None


def _moment(microseconds: int, zone: tzinfo | None) -> datetime:
    moment = EPOCH + timedelta(microseconds=microseconds)
    return moment if zone is None else moment.replace(tzinfo=timezone.utc).astimezone(zone)


def microseconds_of(moment: datetime) -> int | None:
    """None if a vector would not give it back, as with a time that the clocks skipped."""
    if not is_known(moment.tzinfo):
        return None
    count = (moment.replace(tzinfo=None) - EPOCH - (moment.utcoffset() or timedelta())) // MICROSECOND
    again = _moment(count, moment.tzinfo) if count in _RANGE else None
    return count if again and (again, again.fold) == (moment, moment.fold) else None


def find_shifts(
    dates: Vector, convert: Callable[[datetime], datetime], is_uniform: bool, lead: int = 0
) -> dict[int, Any] | None:
    """How far `convert` moves the dates, from each point at which that changes. None marks an unfit result.

    Python is asked at both ends of each day, from `lead` before the first date. Where the ends differ, the
    day is bisected."""
    zone = dates.zone  # `bisect` is in a reference cycle, which must not hold the dates.

    def shift_at(point: int) -> int | None:
        moved = microseconds_of(convert(_moment(point, zone)))
        return None if moved is None else moved - point

    def bisect(low: int, high: int, before: int | None, after: int | None) -> None:
        if high - low <= 1:
            shifts.update({} if before == after else {high: after})
        elif before != after or (high - low > DAY and not is_uniform):
            middle = (low + high) // 2
            shift = shift_at(middle)
            bisect(low, middle, before, shift)
            bisect(middle, high, shift, after)

    low, high = dates.bounds[0] - lead, dates.bounds[1]
    if not checked(dates) or (not is_uniform and (high - low) // DAY > max(len(dates) // 4, _FEWEST_PROBES)):
        return None
    try:
        shifts = {low: shift_at(low)}
        bisect(low, high, shifts[low], shift_at(high))
    except (OverflowError, ValueError, OSError):
        return None
    return shifts


def translate(dates: Vector, convert: Callable[[datetime], datetime], is_uniform: bool) -> Vector | None:
    """For a conversion that only moves dates: all by one amount, or by one between changes of the clocks."""
    if not (shifts := find_shifts(dates, convert, is_uniform and is_fixed(dates.zone))):
        return None
    amounts = pl.Series(list(shifts.values()), dtype=pl.Int64)
    if len(shifts) > 1:
        amounts = amounts.gather(pl.Series(list(shifts)[1:]).search_sorted(dates.data, "right"))
    if amounts.has_nulls():
        return None
    data = dates.data if list(shifts.values()) == [0] else dates.data + amounts
    return Vector(datetime, data, convert(_moment(dates.bounds[0], dates.zone)).tzinfo)


def wall_clock(dates: Vector) -> Vector | None:
    return dates if dates.zone is None else translate(dates, lambda it: it.replace(tzinfo=None, fold=0), True)


def zone_in(column: Column, is_fit: Callable[[Any], bool] = is_known) -> Any:
    """The one fit zone, or None, that the column holds. Otherwise False."""
    zone = column.dictionary().values[0] if is_constant(column) else False
    return is_fit(zone) and zone


def shift(dates: Vector, offsets: Vector) -> Vector | None:
    """Python adds to the wall clock."""
    if offsets.magnitude() > len(_RANGE) or not is_known(dates.zone):
        return None
    if is_fixed(dates.zone):
        return checked(Vector(datetime, dates.data + offsets.data, dates.zone))
    wall = wall_clock(dates)
    moved = wall and shift(wall, offsets)
    return moved and with_zone(moved, dates.zone)


def with_zone(dates: Vector, zone: tzinfo | None) -> Vector | None:
    return translate(dates, lambda moment: moment.replace(tzinfo=zone), is_fixed(zone))


def _astimezone(dates: Column, /, tz: Column) -> Vector | None:
    if not isinstance(dates, Vector) or not are_dates(dates) or not (zone := zone_in(tz, is_readable)):
        return None
    # A naive date counts as the local time.
    aware = dates if dates.zone else translate(dates, lambda moment: moment.astimezone(timezone.utc), False)
    return aware and checked(Vector(datetime, aware.data, zone))


def _localize(tz: Column, dates: Column, /) -> Vector | None:
    zone = zone_in(tz, is_fixed)
    if not hasattr(zone, "localize") or not isinstance(dates, Vector) or not are_dates(dates) or dates.zone:
        return None
    return with_zone(dates, zone)


def time_part(dates: Column, name: Column, /) -> Vector | None:
    part = name.dictionary().values[0]
    if not isinstance(dates, Vector) or not are_dates(dates) or part not in TIME_PARTS:
        return None
    wall = wall_clock(dates)
    return wall and Vector(int, _read(wall.data, part))


def duration_part(durations: Column, name: Column, /) -> Vector | None:
    part = name.dictionary().values[0]
    if (
        not isinstance(durations, Vector)
        or durations.kind is not timedelta
        or part not in ("days", "seconds")
    ):
        return None
    return Vector(int, durations.data // DAY if part == "days" else durations.data % DAY // SECOND)


def _time_of_day(dates: Column, /) -> Dictionary | None:
    if not isinstance(dates, Vector) or not are_dates(dates) or not is_fixed(dates.zone):
        return None
    if not (wall := wall_clock(dates)):
        return None
    first_day = Vector(datetime, wall.data % DAY).dictionary()
    return Dictionary(first_day.codes, [moment.time() for moment in first_day.values])


def _read(wall: pl.Series, part: str) -> pl.Series:
    unit, count = TIME_PARTS[part]
    return (wall if unit == 1 else wall // unit) % count


def _replace(dates: Column, /, **parts: Column) -> Vector | None:
    if not isinstance(dates, Vector) or not are_dates(dates):
        return None
    if "tzinfo" in parts:
        zone = zone_in(parts.pop("tzinfo"))
        replaced = _replace(dates, **parts) if parts else dates
        return None if zone is False or replaced is None else with_zone(replaced, zone)
    wall = wall_clock(dates) if is_fixed(dates.zone) and parts.keys() <= TIME_PARTS.keys() else None
    if wall is None:
        return None
    data = dates.data
    for part, column in parts.items():
        (unit, count), new = TIME_PARTS[part], operand(column)
        if new is None or new.kind is not int or not 0 <= new.bounds[0] <= new.bounds[1] < count:
            return None
        data = data - (_read(wall.data, part) - new.data) * unit
    return Vector(datetime, data, dates.zone)


def operand(column: Column) -> Vector | None:
    """As a vector. That of a constant has one row, which Polars repeats as needed."""
    if not is_constant(column):
        return as_vector(column)
    single = column.take(pl.Series([0], dtype=pl.UInt32)).dictionary()
    if type(value := single.values[0]) is not datetime or value.tzinfo is None:
        return single.vector
    count = microseconds_of(value)
    return None if count is None else Vector(datetime, pl.Series([count], dtype=pl.Int64), value.tzinfo)


def _timedelta(*by_position: Column, **by_name: Column) -> Vector | None:
    named = dict(zip(_DURATIONS, by_position, strict=False))
    if len(named.keys() | by_name.keys()) < len(by_position) + len(by_name):
        return None
    total = pl.Series([0], dtype=pl.Int64)
    for name, column in (named | by_name).items():
        amounts, unit = operand(column), _DURATIONS.get(name)
        if not unit or amounts is None or amounts.kind not in NUMBERS or amounts.magnitude() * unit > 2**59:
            return None
        if amounts.kind is float and (unit == 1 or len(named | by_name) > 1):  # Their fractions would add up.
            return None
        total = count_microseconds(amounts, unit) + total
    return Vector(timedelta, total)


def count_microseconds(amounts: Vector, unit: int) -> pl.Series:
    """Python rounds only a float's fraction, with ties to even."""
    wholes = amounts.data.cast(pl.Int64)
    if amounts.kind is not float:
        return wholes * unit
    return wholes * unit + ((amounts.data - wholes) * float(unit)).round(0, "half_to_even").cast(pl.Int64)


KERNELS: dict[object, Callable[..., Column | None]] = {
    ".astimezone": _astimezone,
    ".localize": _localize,
    ".replace": _replace,
    ".time": _time_of_day,
    timedelta: _timedelta,
}

"""Dates, calendars and time zones, over BSON's whole range, which is far wider than Python's.

An instant counts milliseconds since the epoch. A local time counts them as a clock in some zone shows them.
"""

import re
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from bson import DatetimeMS, ObjectId, Timestamp

from docstore.errors import Code, failure
from docstore.expressions.arguments import as_string, wrong
from docstore.values.order import EPOCH, EPOCH_UTC, MILLISECOND, milliseconds
from docstore.values.types import INT64

DATE_TYPES = (datetime, DatetimeMS)
SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000
UNIT_MONTHS = {"year": 12, "quarter": 3, "month": 1}
UNIT_MILLISECONDS = {
    "week": 7 * DAY,
    "day": DAY,
    "hour": HOUR,
    "minute": MINUTE,
    "second": SECOND,
    "millisecond": 1,
}
TIME_UNITS = (*UNIT_MONTHS, *UNIT_MILLISECONDS)

_PYTHON_RANGE = range(milliseconds(datetime.min), milliseconds(datetime.max) + 1)
# The calendar repeats every 400 years, so a far date is worked out on its twin within Python's range.
_CYCLE = 146_097 * DAY
_NEAR = range(_PYTHON_RANGE.start + _CYCLE, _PYTHON_RANGE.stop - _CYCLE)
_OFFSET = re.compile(r"([+-])(\d\d)(?::?(\d\d))?", re.ASCII)


def to_date(instant: int, overflow: int = Code.Overflow) -> datetime | DatetimeMS:
    """The value that decoding this date would give."""
    if instant in _PYTHON_RANGE:
        return EPOCH + instant * MILLISECOND
    if instant not in INT64:
        raise failure(overflow, "the date is too far from 1970 to be stored")
    return DatetimeMS(instant)


def to_instant(value: Any, subject: str, code: int = 16006) -> int:
    if isinstance(value, DATE_TYPES):
        return milliseconds(value)
    if isinstance(value, ObjectId):
        return milliseconds(value.generation_time)
    if isinstance(value, Timestamp):
        return value.time * SECOND
    raise wrong(code, subject, "a date, a timestamp or an ObjectId", value)


def _twin(time: int) -> tuple[int, int]:
    """A time in Python's range of years with the same calendar, and how many years earlier it is."""
    if time in _NEAR:
        return time, 0
    cycles = (time - (_NEAR.start if time < 0 else _NEAR.stop - _CYCLE)) // _CYCLE
    return time - cycles * _CYCLE, cycles * 400


class Wall(NamedTuple):
    """What a clock and calendar show. The year of `clock` is short by `extra_years`."""

    clock: datetime
    extra_years: int = 0
    offset: int = 0

    @classmethod
    def at(cls, local: int, offset: int = 0) -> "Wall":
        near, extra_years = _twin(local)
        return cls(EPOCH + near * MILLISECOND, extra_years, offset)

    @property
    def year(self) -> int:
        return self.clock.year + self.extra_years

    @property
    def months(self) -> int:
        """The number of whole months since the start of year 0."""
        return self.year * 12 + self.clock.month - 1


def month_start(months: int) -> int:
    """The local time at which a month, counted from the start of year 0, begins."""
    cycles, month = divmod(months, 4800)
    days = date(2000 + month // 12, month % 12 + 1, 1).toordinal() - EPOCH.toordinal()
    return days * DAY + (cycles - 5) * _CYCLE


def local_time(year: int, month: int, day: int) -> int:
    """The local midnight of a day. A month or day past its end carries over into the next."""
    return month_start(year * 12 + month - 1) + (day - 1) * DAY


def iso_local_time(year: int, week: int, weekday: int) -> int:
    fourth = local_time(year, 1, 4)  # Always in week 1.
    return fourth + ((week - 1) * 7 + weekday - Wall.at(fourth).clock.isoweekday()) * DAY


class Zone(NamedTuple):
    """The rules of a place, or else a fixed offset from UTC."""

    rules: tzinfo | None = None
    fixed: int = 0

    def offset(self, instant: int) -> int:
        if self.rules is None:
            return self.fixed
        moment = (EPOCH_UTC + _twin(instant)[0] * MILLISECOND).astimezone(self.rules)
        return (moment.utcoffset() or timedelta()) // MILLISECOND

    def local(self, instant: int) -> int:
        return instant + self.offset(instant)

    def wall(self, instant: int) -> Wall:
        offset = self.offset(instant)
        return Wall.at(instant + offset, offset)

    def instant(self, local: int, preferred_offset: int | None = None) -> int:
        """The instant at which this zone's clocks show a local time.

        A time that clocks repeat or skip is read as winter time, unless the preferred offset fits.
        """
        if self.rules is None:
            return local - self.fixed
        near = {self.offset(local - DAY), self.offset(local + DAY)}
        fitting = [offset for offset in near if self.offset(local - offset) == offset]
        return local - min(
            fitting or near, key=lambda offset: (offset != preferred_offset or not fitting, offset)
        )


UTC = Zone()


def as_zone(name: Any, not_string: int = 40517) -> Zone:
    return _zone(as_string(name, not_string, "a timezone"))


@lru_cache(maxsize=1024)
def _zone(name: str) -> Zone:
    if name == "UTC":
        return UTC
    if match := _OFFSET.fullmatch(name):
        sign, hours, minutes = match.groups("0")
        return Zone(fixed=int(f"{sign}1") * (int(hours) * HOUR + int(minutes) * MINUTE))
    try:
        return Zone(ZoneInfo(name))
    except (LookupError, ValueError, OSError):
        message = f"{name!r} is not a time zone; use a name like 'Europe/Berlin' or an offset like '+05:30'"
        raise failure(40485, message) from None

"""Text to an instant, by a format or in one of the usual ways to write a date."""

import re
from functools import lru_cache

from pymongo.errors import OperationFailure

from docstore.errors import Code, failure
from docstore.expressions.date_formats import MONTHS, split_format
from docstore.expressions.instants import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    UTC,
    Wall,
    Zone,
    iso_local_time,
    local_time,
)

_FLAGS = re.ASCII | re.IGNORECASE
_MONTH_NUMBERS = {
    name.lower(): number for number, month in enumerate(MONTHS, 1) for name in (month, month[:3])
} | {"sept": 9}
_ZONE_HOURS = {
    "z": 0,
    "utc": 0,
    "gmt": 0,
    "wet": 0,
    "west": 1,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "msk": 3,
    "jst": 9,
    "kst": 9,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
    "hst": -10,
}

_MONTH_NAME = f"(?P<month>{'|'.join(sorted(_MONTH_NUMBERS, key=len, reverse=True))})"
_ZONE = rf"(?P<zone>(?:gmt)?[+-]\d\d?(?::?\d\d)?|{'|'.join(_ZONE_HOURS)})"
_YEAR, _MONTH, _DAY = r"(?P<year>\d{4})", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)"
_NTH, _ANY_YEAR = rf"{_DAY}(?:st|nd|rd|th)?", r"(?P<any_year>\d{4}|\d\d)"
_DATES = (
    rf"{_YEAR}-{_MONTH}(?:-{_DAY})?",
    rf"{_YEAR}/{_MONTH}/{_DAY}",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_YEAR}-{_MONTH_NAME}-{_DAY}",
    r"(?P<iso_year>\d{4})-?W(?P<week>\d\d)(?:-?(?P<weekday>[0-7]))?",
    rf"{_MONTH}/{_DAY}/{_ANY_YEAR}",
    rf"{_DAY}[.-]{_MONTH}[.-]{_YEAR}",
    rf"{_NTH}[ ./-]*{_MONTH_NAME}[ ,./-]*{_ANY_YEAR}",
    rf"{_MONTH_NAME}[ .-]*(?:{_NTH}[ ,.-]+)?{_YEAR}",
)
_TIME = (
    r"(?P<hour>\d\d?)(?::?(?P<minute>\d\d?)(?::?(?P<second>\d\d?)(?:\.(?P<fraction>\d+))?)?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?"
)
_DAY_NAMES = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = rf"(?:(?P<day_name>{'|'.join(_DAY_NAMES)})[a-z]*,? +)?"

_SPECIFIERS = {
    "%Y": r"(?P<year>\d{1,4})",
    "%m": _MONTH,
    "%d": _DAY,
    "%H": r"(?P<hour>\d\d?)",
    "%M": r"(?P<minute>\d\d)",
    "%S": r"(?P<second>\d\d)",
    "%L": r"(?P<fraction>\d{1,3})",
    "%j": r"(?P<year_day>\d{1,3})",
    "%G": r"(?P<iso_year>\d{1,4})",
    "%V": r"(?P<week>\d\d?)",
    "%u": r"(?P<weekday>[1-7])",
    "%b": _MONTH_NAME,
    "%B": _MONTH_NAME,
    "%z": _ZONE,
    "%Z": r"(?P<zone_minutes>[+-]\d+)",
    "%%": "%",
}


@lru_cache(maxsize=256)
def date_patterns(pattern: str | None) -> list[re.Pattern[str]]:
    if pattern is None:
        clock = rf"(?:(?:T|:|,? +(?=\d\d?(?::| ?[ap]))){_TIME})?(?: *{_ZONE})?"
        layouts = [*(date + clock for date in _DATES), rf"{_MONTH_NAME} +{_DAY}{clock} +{_YEAR}"]
        return [re.compile(rf"\s*{_WEEKDAY}{layout}\s*", _FLAGS) for layout in layouts]
    pieces = [
        _SPECIFIERS.get(piece) or f"(?-i:{re.escape(piece)})" for piece in split_format(pattern, _SPECIFIERS)
    ]
    # If the format names a part twice, the last one counts.
    source = re.sub(r"\(\?P<(\w+)>(?=.*\(\?P<\1>)", "(?:", "".join(pieces), flags=re.DOTALL)
    return [re.compile(source, _FLAGS)]


def parse_date(text: str, pattern: str | None = None, zone: Zone = UTC) -> int:
    """Read a date from text. `zone` applies if the text names no time zone."""
    match = next(filter(None, (known.fullmatch(text) for known in date_patterns(pattern))), None)
    if match is None:
        raise _unreadable(text, f"it does not fit {pattern!r}" if pattern else "give its format")
    parts = {name: part.lower() for name, part in match.groupdict().items() if part}
    try:
        local = _midnight(parts, is_strict=pattern is not None) + _time_of_day(parts)
    except (KeyError, ValueError):
        raise _unreadable(text, "a part is lacking or out of range") from None
    if (offset := _offset(parts)) is None:
        return zone.instant(local)
    if zone != UTC:
        raise _unreadable(text, "it names a time zone, so it cannot take a timezone as well")
    return local - offset


def _unreadable(text: str, reason: str) -> OperationFailure:
    return failure(Code.ConversionFailure, f"cannot read {text!r:.80} as a date: {reason}")


def _within(text: str, least: int, most: int) -> int:
    if not least <= int(text) <= most:
        raise ValueError(text)
    return int(text)


def _midnight(parts: dict[str, str], is_strict: bool) -> int:
    if "iso_year" in parts:
        if parts.keys() & {"year", "month", "day"}:
            raise ValueError("weeks and months do not mix")
        week = _within(parts.get("week", "1"), 1, 53)
        return iso_local_time(int(parts["iso_year"]), week, int(parts.get("weekday", 1)))
    year = int(parts.get("year") or parts["any_year"])
    if len(parts.get("any_year", "")) == 2:
        year += 2000 if year < 70 else 1900
    if "year_day" in parts:
        return local_time(year, 1, 1) + _within(parts["year_day"], 0, 365) * DAY  # MongoDB counts from 0.
    month = _MONTH_NUMBERS.get(parts["month"]) or _within(parts["month"], 1, 12)
    day = int(parts["day"] if is_strict else parts.get("day", 1))
    midnight = local_time(year, month, day)
    if (clock := Wall.at(midnight).clock).day != day:
        raise ValueError(day)
    if "day_name" in parts:  # A weekday that disagrees with the date means the next such day.
        midnight += (_DAY_NAMES.index(parts["day_name"]) - clock.weekday()) % 7 * DAY
    return midnight


def _time_of_day(parts: dict[str, str]) -> int:
    if "half" in parts:
        hour = _within(parts["hour"], 1, 12) % 12 + 12 * (parts["half"] == "p")
    else:
        hour = _within(parts.get("hour", "0"), 0, 23)
    minute, second = (_within(parts.get(name, "0"), 0, 59) for name in ("minute", "second"))
    return hour * HOUR + minute * MINUTE + second * SECOND + int(parts.get("fraction", "")[:3].ljust(3, "0"))


def _offset(parts: dict[str, str]) -> int | None:
    if "zone_minutes" in parts:
        return int(parts["zone_minutes"]) * MINUTE
    if (zone := parts.get("zone")) is None:
        return None
    if zone in _ZONE_HOURS:
        return _ZONE_HOURS[zone] * HOUR
    digits = zone.lstrip("gmt+-").replace(":", "")
    hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
    return (int(hours) * HOUR + int(minutes) * MINUTE) * (-1 if "-" in zone else 1)

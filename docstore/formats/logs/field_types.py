"""The types of a hit's fields, and how each is read from the text of a line."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import cache, lru_cache, partial
from typing import Any

from bson import Int64

from docstore.values.extended_json import iso_date
from docstore.values.order import EPOCH
from docstore.values.types import INT32, INT64

_COMMON_TIME = re.compile(r"(\d\d?)/(\w{3})/(\d{4}):(\S+ [+-]\d\d:?\d\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SECONDS = {f"{second:02}": timedelta(seconds=second) for second in range(60)}
_ESCAPE = re.compile(r'\\(["\\])|(?:\\x[2-9a-fA-F][0-9a-fA-F])+')


@dataclass(frozen=True, eq=False)
class FieldType:
    result: type
    parse: Callable[[str], Any]  # It raises ValueError for text that is not of this type.
    default: Any = None  # What a dash stands for.
    time_pattern: str = ""  # For the `strptime` of Polars, if that reads the time as `parse` does.


def unescape(text: str) -> str:
    """Undo backslash escapes, except those of control characters and of bytes that are not UTF-8."""
    return _ESCAPE.sub(_unescaped, text) if "\\" in text else text


def _unescaped(match: re.Match[str]) -> str:
    return match[1] or bytes.fromhex(match[0].replace("\\x", "")).decode(errors="backslashreplace")


def _integer(text: str) -> int:
    if (number := int(text)) not in INT64:
        raise ValueError("a number does not fit in 64 bits")
    return number if number in INT32 else Int64(number)


def _scaled(exponent: int, text: str) -> float:
    """The number times 10 ** exponent. Parsing gives the nearest float, which a division may not."""
    return float(f"{text}e{exponent}")


def _time(text: str) -> datetime:
    """The time of the common log format, or ISO 8601."""
    if text[17:18] == ":" and (seconds := _SECONDS.get(text[18:20])) is not None:
        return _parse_time(f"{text[:18]}00{text[20:]}") + seconds  # Lines share their minute.
    return _parse_time(text)


@lru_cache(2**12)
def _parse_time(text: str) -> datetime:
    try:
        if match := _COMMON_TIME.fullmatch(text):
            day, month, year, time = match.groups()
            text = f"{year}-{_MONTHS.index(month.lower()) + 1:02}-{day:0>2}T{time}"
        return iso_date(text)
    except ValueError:
        raise ValueError("the time is not valid, or has no zone") from None


def _since_epoch(units_per_second: int, text: str) -> datetime:
    whole, _, fraction = text.partition(".")
    thousandths = int(whole + fraction[:3].ljust(3, "0"))
    try:
        return EPOCH + timedelta(milliseconds=thousandths // units_per_second)
    except OverflowError:
        raise ValueError("the time is after the year 9999") from None


def _formatted_time(pattern: str, text: str) -> datetime:
    time = datetime.strptime(text, pattern)
    try:
        time = time.astimezone(timezone.utc) if time.tzinfo else time
    except OverflowError:
        raise ValueError("the time is outside the years 1 to 9999") from None
    return time.replace(tzinfo=None, microsecond=time.microsecond // 1000 * 1000)


@cache
def epoch_time(units_per_second: int) -> FieldType:
    return FieldType(datetime, partial(_since_epoch, units_per_second))


def formatted_time(pattern: str, is_portable: bool) -> FieldType:
    """A time as `strptime` reads it. One with no zone is UTC."""
    return FieldType(
        datetime,
        lru_cache(2**12)(partial(_formatted_time, pattern)),
        time_pattern=pattern if is_portable else "",
    )


TEXT = FieldType(str, unescape)
VERBATIM = FieldType(str, str)  # For servers that write a backslash as it is.
INTEGER = FieldType(int, _integer)
BYTE_COUNT = FieldType(int, _integer, default=0)
DECIMAL = FieldType(float, float)
MILLISECONDS = FieldType(float, partial(_scaled, -3))  # These two are given in seconds.
MICROSECONDS = FieldType(float, partial(_scaled, -6))
TIME = FieldType(datetime, _time)
ZONELESS_TIME = FieldType(datetime, lambda text: _time(f"{text} +0000"))

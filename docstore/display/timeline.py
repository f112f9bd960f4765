"""Finding the time in a job's keys."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from math import gcd
from typing import Any, NamedTuple

from docstore.values.extended_json import iso_date
from docstore.values.numbers import whole_number
from docstore.values.order import EPOCH

Key = Mapping[str, Any]
"""The parts of a key, by name."""

_DATE_PARTS = ("year", "month", "day", "hour", "minute", "second")
_CYCLES = ("minute", "hour", "weekday", "day", "week", "month", "quarter", "year")
_SYNONYMS = {"date": "day", "dayofmonth": "day", "hours": "hour", "minutes": "minute", "seconds": "second"}
_CLOCK_UNITS = (86_400_000, 3_600_000, 60_000, 1000, 1)  # In milliseconds.
_UTC_OFFSET = re.compile(r"(:[\d.]+) ?[+-][\d:]+$")
_MONTH_PLUS_ONE = re.compile(r"month(\(\))?\s*\+\s*1\b|\b1\s*\+\s*[\w$.]*month", re.IGNORECASE)


class Timeline(NamedTuple):
    label: str
    parts: Sequence[str]  # The names of the keys' parts that make up the time.
    positions: list[Any]  # For each key a date, a whole number, or None.


def find_timeline(keys: Sequence[Key], first_month: int | None, map_text: str | None) -> Timeline | None:
    names = list(dict.fromkeys(name for key in keys for name in key))
    for name in names:
        if dates := _converted(keys, name, _as_date):
            return Timeline("date" if name.startswith("_id") else name, [name], dates)
    units = {_unit(name): name for name in names if _converted(keys, name, whole_number)}
    if "year" in units and "month" in units:
        parts = []
        for unit in _DATE_PARTS:
            if unit not in units:
                break
            parts.append(units[unit])
        for january in [first_month] if first_month is not None else _januaries(keys, parts[1], map_text):
            with suppress(ValueError, OverflowError):
                label = "date" if january else "date (the keys count months from 0)"
                return Timeline(label, parts, [_assembled(key, parts, january) for key in keys])
    for unit in _CYCLES:
        if name := units.get(unit, ""):
            return Timeline(name, [name], _converted(keys, name, whole_number))
    return None


def step_numbers(grid: Sequence[Any]) -> list[int]:
    """How many steps each of some ascending dates or numbers is from the first.

    The hours 1, 2, 3 and 7 give 0, 1, 2 and 6. Dates step by the clock or by UTC, as fits better."""
    if not isinstance(grid[0], datetime):
        return _steps(grid, units=[1])
    if all(moment.day == 1 and moment.time() == time() for moment in grid):
        units = [12] if all(moment.month == 1 for moment in grid) else [1]
        return _steps([12 * moment.year + moment.month for moment in grid], units)
    by_wall_clock = [moment.replace(tzinfo=None) - EPOCH for moment in grid]
    by_utc = [
        it - (moment.utcoffset() or timedelta()) for it, moment in zip(by_wall_clock, grid, strict=True)
    ]
    clocks = ([it // timedelta(milliseconds=1) for it in clock] for clock in (by_utc, by_wall_clock))
    return min((_steps(clock, _CLOCK_UNITS) for clock in clocks), key=max)


def _steps(counts: Sequence[int], units: Sequence[int]) -> list[int]:
    """How many steps each count is from the first.

    The step is the counts' common distance, such as a week, if it occurs twice. Otherwise it is the largest
    of `units` that divides every distance."""
    distances = [later - earlier for earlier, later in pairwise(counts)]
    step = gcd(*distances)
    if not step or distances.count(step) < 2:
        step = next(unit for unit in units if step % unit == 0)
    return [(count - counts[0]) // step for count in counts]


def _unit(name: str) -> str:
    word = name.rpartition(".")[2].lower()
    return _SYNONYMS.get(word, word)


def _converted(keys: Sequence[Key], name: str, convert: Any) -> list[Any]:
    """The part `name` of every key, converted. The list is empty if any part fails to convert."""
    values = []
    for key in keys:
        part = key.get(name)
        values.append(None if part is None else convert(part))
        if part is not None and values[-1] is None:
            return []
    return values if any(value is not None for value in values) else []


def _as_date(part: Any) -> datetime | None:
    if isinstance(part, date):
        return part if isinstance(part, datetime) else datetime.combine(part, time())
    if isinstance(part, str):
        wall_clock = _UTC_OFFSET.sub(r"\1", part)  # Text is drawn at the time that it shows.
        for ending in ("", "-01", ":00"):  # A day or a time, a month, an hour.
            with suppress(ValueError):
                return iso_date(wall_clock + ending)
    return None


def _januaries(keys: Sequence[Key], month: str, map_text: str | None) -> tuple[int, int]:
    """The two numbers that may stand for January, 0 and 1, with the likelier first."""
    if map_text is None:
        # Stored rows do not say what made them, but only JavaScript gives a month as a float.
        from_zero = any(isinstance(key.get(month), float) for key in keys)
    else:
        from_zero = "Month()" in map_text and not _MONTH_PLUS_ONE.search(map_text)
    return (0, 1) if from_zero else (1, 0)


def _assembled(key: Key, parts: Sequence[str], january: int) -> datetime | None:
    if any(key.get(name) is None for name in parts):
        return None
    numbers: list[Any] = [whole_number(key[name]) for name in parts]
    year, month, *rest = numbers
    return datetime(year, month + 1 - january, *(rest or [1]))

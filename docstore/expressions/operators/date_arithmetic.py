"""Adding to, measuring between and truncating dates. Days and longer units follow the zone's calendar."""

from typing import Any

from bson import Int64

from docstore.errors import Code, failure
from docstore.expressions.arguments import as_int, as_long, as_string, wrong
from docstore.expressions.define import named_operator
from docstore.expressions.instants import (
    DAY,
    TIME_UNITS,
    UNIT_MILLISECONDS,
    UNIT_MONTHS,
    Wall,
    Zone,
    as_zone,
    local_time,
    month_start,
    to_date,
    to_instant,
)
from docstore.values.types import INT64, is_null

# Bins start on 1 January 2000, which was a Saturday.
_WEEKDAYS = ("saturday", "sunday", "monday", "tuesday", "wednesday", "thursday", "friday")
_ORIGIN = local_time(2000, 1, 1)


def _unit_and_zone(name: str, unit: Any, zone: Any) -> tuple[Any, Any]:
    """Check a unit and a zone, of which either may be null.

    A misspelt one is an error even if the date is null.
    """
    if not is_null(unit) and as_string(unit, 5439013, f"the unit of {name}") not in TIME_UNITS:
        raise wrong(Code.FailedToParse, f"the unit of {name}", f"one of {', '.join(TIME_UNITS)}", unit)
    return unit, None if is_null(zone) else as_zone(zone)


def _origin(unit: str, week_start: Any, name: str) -> int:
    """The local time that units are counted from."""
    if unit != "week":
        return _ORIGIN
    weekday = as_string(week_start, 5439015, f"startOfWeek of {name}").lower()
    for days, known in enumerate(_WEEKDAYS):
        if weekday in (known, known[:3]):
            return _ORIGIN + days * DAY
    raise wrong(5439016, f"startOfWeek of {name}", "the name of a day", week_start)


def _units_since(origin: int, local: int, unit: str) -> int:
    if unit in UNIT_MONTHS:
        return (Wall.at(local).months - 2000 * 12) // UNIT_MONTHS[unit]
    return (local - origin) // UNIT_MILLISECONDS[unit]


def _is_exact(unit: str) -> bool:
    """Whether the unit always has the same length, even across a change of the clocks."""
    return UNIT_MILLISECONDS.get(unit, DAY) < DAY


def _moved(instant: int, unit: str, amount: int, zone: Zone) -> int:
    if _is_exact(unit):
        return instant + amount * UNIT_MILLISECONDS[unit]
    offset = zone.offset(instant)
    local = instant + offset
    if unit in UNIT_MILLISECONDS:
        return zone.instant(local + amount * UNIT_MILLISECONDS[unit], offset)
    wall = Wall.at(local)
    month = wall.months + amount * UNIT_MONTHS[unit]
    day = min(month_start(month) + (wall.clock.day - 1) * DAY, month_start(month + 1) - DAY)
    return zone.instant(day + local % DAY, offset)


def _mover(name: str, sign: int) -> None:
    required = dict.fromkeys(("startDate", "unit", "amount"), 5166402)

    @named_operator(name, required, {"timezone": "UTC"}, not_document=5166400, unknown=5166401, pure=True)
    def move(date: Any, unit: Any, amount: Any, zone: Any) -> Any:
        unit, zone = _unit_and_zone(name, unit, zone)
        if any(map(is_null, (date, unit, amount, zone))):
            return None
        instant = to_instant(date, f"the startDate of {name}", 5166403)
        amount = as_long(amount, 5166405, f"the amount of {name}")
        if abs(amount) * (UNIT_MILLISECONDS.get(unit) or UNIT_MONTHS[unit] * 30 * DAY) >= 2**64:
            raise failure(5976500, f"{name} cannot move a date by {amount} {unit}s")
        return to_date(_moved(instant, unit, sign * amount, zone), 5166406)


_mover("$dateAdd", 1)
_mover("$dateSubtract", -1)


@named_operator(
    "$dateDiff",
    {"startDate": 5166303, "endDate": 5166304, "unit": 5166305},
    {"timezone": "UTC", "startOfWeek": "sunday"},
    not_document=5166301,
    unknown=5166302,
    pure=True,
)
def _difference(start: Any, end: Any, unit: Any, zone: Any, week_start: Any) -> Int64 | None:
    """The number of boundaries crossed, not of whole units."""
    unit, zone = _unit_and_zone("$dateDiff", unit, zone)
    if any(map(is_null, (start, end, unit, zone))) or (unit == "week" and is_null(week_start)):
        return None
    origin = _origin(unit, week_start, "$dateDiff")
    first, last = (to_instant(date, "a date of $dateDiff", 5166307) for date in (start, end))
    count = _units_since(origin, zone.local(last), unit) - _units_since(origin, zone.local(first), unit)
    if _is_exact(unit):
        count += int((zone.offset(first) - zone.offset(last)) / UNIT_MILLISECONDS[unit])
    if count not in INT64:
        raise failure(5166308, "the result of $dateDiff does not fit a long")
    return Int64(count)


@named_operator(
    "$dateTrunc",
    {"date": 5439009, "unit": 5439010},
    {"binSize": 1, "timezone": "UTC", "startOfWeek": "sunday"},
    not_document=5439007,
    unknown=5439008,
    pure=True,
)
def _truncate(date: Any, unit: Any, size: Any, zone: Any, week_start: Any) -> Any:
    unit, zone = _unit_and_zone("$dateTrunc", unit, zone)
    if any(map(is_null, (date, unit, size, zone))) or (unit == "week" and is_null(week_start)):
        return None
    subject = "the binSize of $dateTrunc"
    size = as_int(as_long(size, 5439017, subject), 5439018, subject, range(1, INT64.stop))
    origin = _origin(unit, week_start, "$dateTrunc")
    instant = to_instant(date, "the date of $dateTrunc", 5439012)
    if _is_exact(unit):
        return to_date(instant - (instant - zone.instant(origin)) % (size * UNIT_MILLISECONDS[unit]), 5439004)
    units = _units_since(origin, zone.local(instant), unit) // size * size
    start = (
        month_start(2000 * 12 + units * UNIT_MONTHS[unit])
        if unit in UNIT_MONTHS
        else origin + units * UNIT_MILLISECONDS[unit]
    )
    return to_date(zone.instant(start), 5439004)

"""Calls that read only a date's day, hour or minute.

V8 is called once for each distinct input, and nearly every date is distinct. `getMonth()` gives the same for
a date as for its midnight, so the plan rounds the date down first, and V8 is called once for each day.
"""

from collections.abc import Sequence
from dataclasses import replace

from docstore.plans.javascript.operations import Operation
from docstore.plans.javascript.translation.meaning import whole_number
from docstore.plans.plan import Call, Constant, Expression, call

MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
DAY_READERS = {
    *(f"get{zone}{part}" for zone in ("", "UTC") for part in ("FullYear", "Month", "Date", "Day")),
    *("getYear", "getTimezoneOffset", "toDateString", "toLocaleDateString"),
}
# The first 11 characters of "2024-03-01T09:30:00.000Z" depend only on the day, the first 14 on the hour...
_PREFIX_UNITS = ((11, DAY), (14, HOUR), (17, MINUTE))


def rounded(date: Expression, unit: int = DAY) -> Call:
    return call("floor_date", date, Constant(unit))


def is_iso_text(expression: Expression) -> bool:
    """Whether it is `date.toISOString()` or `date.toJSON()`, with or without `.split("T")` after it."""
    match expression:
        case Call(Operation("method", ("split",)), (text, Constant("T"))):
            return is_iso_text(text)
        case Call(Operation("method", ("toISOString",) | ("toJSON",)), (_,)):
            return True
    return False


def of_rounded_date(text: Expression, unit: int = DAY) -> Call:
    """Rewrite `date.toISOString()` as `floor_date(date, unit).toISOString()`, and keep any `.split("T")`."""
    assert isinstance(text, Call)
    first, *others = text.arguments
    return replace(
        text, arguments=(of_rounded_date(first, unit) if others else rounded(first, unit), *others)
    )


def unit_read(text: Expression, name: str, arguments: Sequence[object]) -> int | None:
    """The smallest unit of time that a method or member reads from a date's ISO text.

    It is DAY for `.slice(0, 10)` and for `.split("T")[0]`, and None where any part could be read."""
    if not (isinstance(text, Call) and is_iso_text(text)):
        return None
    ends = [end for end in map(whole_number, arguments) if end is not None and end >= 0]
    if len(text.arguments) > 1:
        return DAY if (name, ends) == ("member", [0]) else None
    if name not in ("slice", "substring", "substr") or not len(ends) == len(arguments) == 2:
        return None
    last = sum(ends) if name == "substr" else max(ends)
    return next((unit for length, unit in _PREFIX_UNITS if last <= length), None)

"""Calls that read only a date's day, hour or minute.

Dates are nearly all distinct, and days are few. So V8 makes such a call on the date rounded down that far.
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
_PREFIX_UNITS = ((11, DAY), (14, HOUR), (17, MINUTE))  # By length, of "2024-03-01T09:30:00.000Z".


def rounded(date: Expression, unit: int = DAY) -> Call:
    return call("floor_date", date, Constant(unit))


def is_iso_text(expression: Expression) -> bool:
    """Whether it is a date's ISO text, or that text split at its "T". Often only the start is wanted."""
    match expression:
        case Call(Operation("method", ("split",)), (text, Constant("T"))):
            return is_iso_text(text)
        case Call(Operation("method", ("toISOString",) | ("toJSON",)), (_,)):
            return True
    return False


def of_rounded_date(text: Expression, unit: int = DAY) -> Call:
    """The same ISO text, of the date rounded down."""
    assert isinstance(text, Call)
    first, *others = text.arguments
    return replace(
        text, arguments=(of_rounded_date(first, unit) if others else rounded(first, unit), *others)
    )


def unit_read(text: Expression, name: str, arguments: Sequence[object]) -> int | None:
    """How far the date of an ISO text can be rounded down, with no change to this method or member of it."""
    if not (isinstance(text, Call) and is_iso_text(text)):
        return None
    ends = [end for end in map(whole_number, arguments) if end is not None and end >= 0]
    if len(text.arguments) > 1:
        return DAY if (name, ends) == ("member", [0]) else None
    if name not in ("slice", "substring", "substr") or not len(ends) == len(arguments) == 2:
        return None
    last = sum(ends) if name == "substr" else max(ends)
    return next((unit for length, unit in _PREFIX_UNITS if last <= length), None)

"""Dates to and from their parts and their text."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from bson import Int64, Timestamp
from pymongo.errors import OperationFailure

from docstore.errors import Code, failure
from docstore.expressions.arguments import as_int, as_long, as_string, read_fields, wrong
from docstore.expressions.compiler import Evaluate, Variables, compile_expression, is_operator
from docstore.expressions.date_formats import ISO_FORMAT, PARTS, formatter
from docstore.expressions.date_parsing import date_patterns, parse_date
from docstore.expressions.define import ABSENT, apply, named_operator, operator, special_form
from docstore.expressions.instants import (
    HOUR,
    MINUTE,
    SECOND,
    UTC,
    Wall,
    Zone,
    as_zone,
    iso_local_time,
    local_time,
    to_date,
    to_instant,
)
from docstore.values.codec import Document
from docstore.values.types import is_null

_TIME_PARTS = {"hour": HOUR, "minute": MINUTE, "second": SECOND, "millisecond": 1}
_CALENDAR_PARTS = ("year", "month", "day")
_ISO_PARTS = ("isoWeekYear", "isoWeek", "isoDayOfWeek")


def _wall(date: Any, zone: Zone, name: str) -> Wall:
    if zone is UTC and type(date) is datetime:
        return Wall(date)
    return zone.wall(to_instant(date, f"the date of {name}"))


def _part_operator(name: str, part: Callable[[Wall], int]) -> None:
    def extract(date: Any, zone: Any) -> int | None:
        if is_null(zone):
            return None
        place = as_zone(zone, 40533)
        return None if is_null(date) else part(_wall(date, place, name))

    def extract_long(date: Any, zone: Any) -> Int64 | None:
        return None if (number := extract(date, zone)) is None else Int64(number)

    @special_form(name, pure=True)
    def build(spec: Any, variables: Variables) -> Evaluate:
        if isinstance(spec, list):
            if len(spec) != 1:
                raise failure(40536, f"{name} takes 1 argument, but got {len(spec)}")
            spec = {"date": spec[0]}
        elif not isinstance(spec, dict) or is_operator(spec):
            spec = {"date": spec}
        fields = read_fields(name, spec, {"date": 40539}, ["timezone"], unknown=40535)
        specs = fields["date"], fields.get("timezone", "UTC")
        is_long = name == "$isoWeekYear"
        return apply(
            extract_long if is_long else extract, [compile_expression(it, variables) for it in specs]
        )


for _name, _part in PARTS.items():
    _part_operator(f"${_name}", _part)


@named_operator(
    "$dateToParts",
    {"date": 40522},
    {"timezone": "UTC", "iso8601": False},
    not_document=40524,
    unknown=40520,
    pure=True,
)
def _to_parts(date: Any, zone: Any, is_iso: Any) -> Document | None:
    if is_null(zone):
        return None
    place = as_zone(zone)
    if is_null(is_iso):
        return None
    if not isinstance(is_iso, bool):
        raise wrong(40521, "iso8601 of $dateToParts", "a boolean", is_iso)
    if is_null(date):
        return None
    wall = _wall(date, place, "$dateToParts")
    names = (*(_ISO_PARTS if is_iso else _CALENDAR_PARTS), *_TIME_PARTS)
    return {name: PARTS["dayOfMonth" if name == "day" else name](wall) for name in names}


@special_form("$dateFromParts", pure=True)
def _from_parts(spec: Any, variables: Variables) -> Evaluate:
    known = (*_CALENDAR_PARTS, *_ISO_PARTS, *_TIME_PARTS, "timezone")
    fields = read_fields("$dateFromParts", spec, {}, known, not_document=40519, unknown=40518)
    if "year" not in fields and "isoWeekYear" not in fields:
        raise failure(40516, "$dateFromParts needs year or isoWeekYear")
    is_iso = "year" not in fields
    if fields.keys() & (_CALENDAR_PARTS if is_iso else _ISO_PARTS):
        raise failure(
            40525 if is_iso else 40489, "$dateFromParts cannot mix calendar parts with ISO week parts"
        )
    date_parts = _ISO_PARTS if is_iso else _CALENDAR_PARTS
    defaults = {**dict.fromkeys(_TIME_PARTS, 0), "timezone": "UTC", **dict.fromkeys(date_parts, 1)}

    def assemble(*values: Any) -> Any:
        parts: Document = {}
        for name, value in zip(defaults, values, strict=True):
            if is_null(value):
                return None
            parts[name] = as_zone(value) if name == "timezone" else _as_part(name, value)
        midnight = (iso_local_time if is_iso else local_time)(*(parts[name] for name in date_parts))
        time = sum(parts[name] * unit for name, unit in _TIME_PARTS.items())
        return to_date(parts["timezone"].instant(midnight + time), 159)

    operands = [
        compile_expression(fields.get(name, default), variables) for name, default in defaults.items()
    ]
    return apply(assemble, operands)


def _as_part(name: str, value: Any) -> Any:
    subject = f"the {name} of $dateFromParts"
    number = as_long(value, 40515, subject)
    if name in ("year", "isoWeekYear"):
        return as_int(number, 40523 if name == "year" else 31095, subject, range(1, 10_000))
    return (
        number
        if name in ("second", "millisecond")
        else as_int(number, 31034, subject, range(-(2**15), 2**15))
    )


@named_operator(
    "$dateToString",
    {"date": 18628},
    {"format": ABSENT, "timezone": "UTC", "onNull": None},
    not_document=18629,
    unknown=18534,
    lazy=["onNull"],
    pure=True,
)
def _to_string(date: Any, pattern: Any, zone: Any, on_null: Callable[[], Any]) -> Any:
    place = None if is_null(zone) else as_zone(zone)
    if pattern is ABSENT:
        pattern = ISO_FORMAT + "Z" * (place == UTC)
    write = None if is_null(pattern) else formatter(as_string(pattern, 18533, "the format of $dateToString"))
    if is_null(date):
        return on_null()
    return None if write is None or place is None else write(_wall(date, place, "$dateToString"))


@named_operator(
    "$dateFromString",
    {"dateString": 40542},
    {"format": ABSENT, "timezone": "UTC", "onNull": None, "onError": ABSENT},
    not_document=40540,
    unknown=40541,
    lazy=["onNull", "onError"],
    pure=True,
)
def _from_string(
    text: Any, pattern: Any, zone: Any, on_null: Callable[[], Any], on_error: Callable[[], Any]
) -> Any:
    if pattern is not ABSENT and not is_null(pattern):
        date_patterns(as_string(pattern, 40684, "the format of $dateFromString"))
    place = None if is_null(zone) else as_zone(zone)
    if is_null(text):
        return on_null()
    try:
        as_string(text, Code.ConversionFailure, "the dateString of $dateFromString")
        if place is None or is_null(pattern):
            return None
        return to_date(parse_date(text, None if pattern is ABSENT else pattern, place))
    except OperationFailure:
        if (fallback := on_error()) is ABSENT:
            raise
        return fallback


def _timestamp_part(name: str, code: int, attribute: str) -> None:
    @operator(name, pure=True)
    def extract(value: Any) -> Int64 | None:
        if is_null(value):
            return None
        if not isinstance(value, Timestamp):
            raise wrong(code, f"the argument of {name}", "a timestamp", value)
        return Int64(getattr(value, attribute))


_timestamp_part("$tsSecond", 5687301, "time")
_timestamp_part("$tsIncrement", 5687302, "inc")

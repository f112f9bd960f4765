"""Extended JSON: written in relaxed form with 64-bit integers marked, and read in every form."""

import json
import math
import re
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import Any
from uuid import UUID

from bson import Binary, Code, DatetimeConversion, DBRef, Int64, ObjectId, json_util
from bson.errors import BSONError

from docstore.values.types import INT32, INT64

ISO_DATE = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?"
    r" ?(?:Z|UTC|([+-])([01]\d|2[0-3]):?([0-5]\d)?)?)?",
    re.ASCII | re.IGNORECASE,
)

_OPTIONS = json_util.RELAXED_JSON_OPTIONS.with_options(
    tz_aware=False, datetime_conversion=DatetimeConversion.DATETIME_AUTO
)


def dumps(value: Any) -> str:
    return _encode(_wrap(value))


def loads(text: str) -> Any:
    """Parse Extended JSON. Raises ValueError for any other text."""
    return DECODER.decode(text)


def iso_date(text: str) -> datetime:
    """A date as ISO 8601 text, in UTC and whole milliseconds. A time with no zone is UTC already."""
    match = ISO_DATE.fullmatch(text)
    if not match:
        raise ValueError(f"{text!r:.60} is not an ISO 8601 date")
    year, month, day, hour, minute, second, fraction, sign, hours, minutes = match.groups("0")
    microsecond = int(fraction[:3].ljust(3, "0")) * 1000
    date = datetime(int(year), int(month), int(day), int(hour), int(minute), int(second), microsecond)
    if sign == "0":
        return date
    try:
        return date - timedelta(hours=int(sign + hours), minutes=int(sign + minutes))
    except OverflowError:
        raise ValueError(f"{text!r} is outside the years 1 to 9999") from None


def iso_text(date: datetime) -> str:
    utc = date.astimezone(timezone.utc).replace(tzinfo=None) if date.tzinfo else date
    return utc.isoformat(timespec="milliseconds" if utc.microsecond >= 1000 else "seconds") + "Z"


def _wrap(value: Any) -> Any:
    kind = type(value)
    if kind is str or kind is bool or value is None:
        return value
    if kind is int or kind is Int64:
        is_plain = kind is int and (value in INT32 or value not in INT64)
        return value if is_plain else {"$numberLong": str(int(value))}
    if kind is float and math.isfinite(value):
        return value
    if kind is datetime and value.tzinfo is None and value.year >= 1970:
        return {"$date": iso_text(value)}
    if kind is ObjectId:
        return {"$oid": str(value)}
    if kind is dict or isinstance(value, Mapping):
        # A document's own fields may hide its `items` method.
        return {name: _wrap(value[name]) for name in value}
    if isinstance(value, list | tuple):
        return [_wrap(item) for item in value]
    if kind is DBRef:
        return _wrap(value.as_doc())
    if kind is Code and value.scope is not None:
        return {"$code": str(value), "$scope": _wrap(value.scope)}
    return json_util.default(Binary.from_uuid(value) if kind is UUID else value, _OPTIONS)


def unwrap(fields: dict[str, Any]) -> Any:
    """The BSON value that an object such as `{"$oid": ...}` stands for, or else the object itself.

    Only a type's exact keys make it that type, so a stored query such as {"$regex": "a"} stays data.
    """
    if len(fields) > 2:
        return fields
    read = _READERS.get(tuple(fields))
    try:
        return read(fields) if read else fields
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, BSONError):
        raise ValueError(f"{fields!r:.80} is not a valid {min(fields)} value") from None


_standard = partial(json_util.object_hook, json_options=_OPTIONS)


def _date(fields: dict[str, Any]) -> Any:
    value = fields["$date"]
    return iso_date(value) if isinstance(value, str) else _standard(fields)


def _legacy(fields: dict[str, Any]) -> Any:
    return _standard(fields) if isinstance(fields.get("$regex", fields.get("$binary")), str) else fields


_SINGLE_KEYS = (
    *("$oid", "$binary", "$uuid", "$code", "$symbol", "$timestamp", "$regularExpression"),
    *("$numberDouble", "$numberDecimal", "$minKey", "$maxKey", "$undefined"),
)
_READERS: dict[tuple[str, ...], Callable[[dict[str, Any]], Any]] = {
    **{(key,): _standard for key in _SINGLE_KEYS},
    ("$date",): _date,
    ("$numberInt",): lambda fields: int(str(fields["$numberInt"])),
    ("$numberLong",): lambda fields: Int64(str(fields["$numberLong"])),
    ("$dbPointer",): lambda fields: DBRef(fields["$dbPointer"]["$ref"], fields["$dbPointer"]["$id"]),
    **dict.fromkeys([("$code", "$scope"), ("$scope", "$code")], _standard),
    **dict.fromkeys([("$regex", "$options"), ("$options", "$regex")], _legacy),
    **dict.fromkeys([("$binary", "$type"), ("$type", "$binary")], _legacy),
}

TYPE_KEYS = sorted(set(map(min, _READERS)))
"""An object that has none of these keys is never read as a type."""

DECODER = json.JSONDecoder(object_hook=unwrap)
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode

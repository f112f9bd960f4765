"""MongoDB's order and equality, as bytes.

`sort_key(a) < sort_key(b)` when MongoDB sorts `a` first, and the two are the same when it holds them equal.
The first byte is the type bracket. No key starts another, so keys can be joined into a compound one, and
`descending` can reverse any part. Stores hold these bytes, so a change here is a new store format.
"""

import math
import re
import struct
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

from bson import (
    Binary,
    Code,
    DatetimeMS,
    DBRef,
    Decimal128,
    Int64,
    MaxKey,
    MinKey,
    ObjectId,
    Regex,
    Timestamp,
)
from bson.errors import InvalidDocument

from docstore.values.types import Missing

MIN_KEY = b"\x05"
UNDEFINED = b"\x08"  # A missing value, and an empty array in a sort, also come here, before null.
NULL = b"\x0a"
NUMBER = b"\x10"
STRING = b"\x18"
OBJECT = b"\x20"
ARRAY = b"\x28"
BINARY = b"\x30"
OBJECT_ID = b"\x38"
BOOLEAN = b"\x40"
DATE = b"\x48"
TIMESTAMP = b"\x50"
REGEX = b"\x58"
CODE = b"\x60"
CODE_WITH_SCOPE = b"\x68"
MAX_KEY = b"\x70"

NAN = NUMBER + b"\x01"
_NEGATIVE, _ZERO, _POSITIVE = NUMBER + b"\x02", NUMBER + b"\x03", NUMBER + b"\x04"

_END = b"\x00"
_INVERTED = bytes(range(255, -1, -1))
EPOCH = datetime(1970, 1, 1)
EPOCH_UTC = EPOCH.replace(tzinfo=timezone.utc)
MILLISECOND = timedelta(milliseconds=1)
_REGEX_FLAGS = {"i": re.I, "l": re.L, "m": re.M, "s": re.S, "u": re.U, "x": re.X}

_pack_double = struct.Struct(">d").pack


def sort_key(value: Any) -> bytes:
    """The key of a value as `codec.decode` gives it."""
    return _ENCODERS.get(type(value), _refuse)(value)


def descending(key: bytes) -> bytes:
    return key.translate(_INVERTED)


def equal(left: Any, right: Any) -> bool:
    return sort_key(left) == sort_key(right)


def milliseconds(date: datetime | DatetimeMS) -> int:
    """The milliseconds since the epoch. A date with no zone is UTC."""
    if isinstance(date, DatetimeMS):
        return int(date)
    return (date - (EPOCH if date.tzinfo is None else EPOCH_UTC)) // MILLISECOND


def regex_flags(regex: Regex[Any]) -> str:
    return "".join(letter for letter, flag in _REGEX_FLAGS.items() if regex.flags & flag)


def _refuse(value: Any) -> bytes:
    raise InvalidDocument(f"BSON cannot hold {value!r:.80}, of type {type(value).__name__}")


def _number(value: int | float | Decimal) -> bytes:
    if 0 < value < 2**53 and type(value) is not Decimal:  # The common case: it is a double exactly.
        return _POSITIVE + _pack_double(value) + b"\x00"
    if value > 0:
        return _POSITIVE + _magnitude(value)
    if value < 0:
        return _NEGATIVE + descending(_magnitude(value.copy_abs() if isinstance(value, Decimal) else -value))
    return _ZERO if value == 0 else NAN


def _magnitude(value: int | float | Decimal) -> bytes:
    """Bytes that order positive numbers of any type.

    They are the double at or below the value, and then its exact digits if it lies between two doubles.
    """
    double = float(value)
    if double == value:
        return _pack_double(double) + b"\x00"
    if double > value:
        double = math.nextafter(double, 0)
    exact = Decimal(value)
    digits = bytes(digit + 1 for digit in exact.as_tuple().digits).rstrip(b"\x01")
    return _pack_double(double) + b"\x01" + (exact.adjusted() + 2**15).to_bytes(2, "big") + digits + _END


def _decimal(value: Decimal128) -> bytes:
    exact = value.to_decimal()
    return NAN if exact.is_nan() else _number(exact)


def _text(value: str) -> bytes:
    return value.encode().replace(b"\x00", b"\x00\xff") + b"\x00\x00"


def _document(value: dict[str, Any]) -> bytes:
    # MongoDB compares fields by type, then name, then value.
    parts = [OBJECT]
    for name, field in value.items():
        key = _ENCODERS.get(type(field), _refuse)(field)
        parts += key[:1], name.encode(), _END, key[1:]
    parts.append(_END)
    return b"".join(parts)


def _binary(value: bytes) -> bytes:
    return BINARY + struct.pack(">IB", len(value), getattr(value, "subtype", 0)) + value


def _date(value: datetime | DatetimeMS) -> bytes:
    return DATE + (milliseconds(value) + 2**63).to_bytes(8, "big")


def _code(value: Code) -> bytes:
    if value.scope is None:
        return CODE + _text(value)
    return CODE_WITH_SCOPE + _text(value) + _document(dict(value.scope))


_ENCODERS: dict[type, Callable[[Any], bytes]] = {
    MinKey: lambda value: MIN_KEY,
    Missing: lambda value: UNDEFINED,
    type(None): lambda value: NULL,
    int: _number,
    Int64: _number,
    float: _number,
    Decimal128: _decimal,
    str: lambda value: STRING + _text(value),
    dict: _document,
    DBRef: lambda value: _document(value.as_doc()),
    list: lambda value: ARRAY + b"".join(map(sort_key, value)) + _END,
    bytes: _binary,
    Binary: _binary,
    ObjectId: lambda value: OBJECT_ID + value.binary,
    bool: lambda value: BOOLEAN + (b"\x01" if value else b"\x00"),
    datetime: _date,
    DatetimeMS: _date,
    Timestamp: lambda value: TIMESTAMP + struct.pack(">II", value.time, value.inc),
    Regex: lambda value: REGEX + _text(value.pattern) + _text(regex_flags(value)),
    Code: _code,
    MaxKey: lambda value: MAX_KEY,
}

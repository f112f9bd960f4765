"""Types, and conversions between them. A converter raises ValueError for a value that it cannot take."""

import base64
import math
import re
import uuid
from collections.abc import Callable
from decimal import ROUND_DOWN, Decimal, InvalidOperation
from functools import partial
from typing import Any

from bson import Binary, Decimal128, Int64, ObjectId, Timestamp
from bson.binary import UUID_SUBTYPE
from pymongo.errors import OperationFailure

from docstore.errors import Code, failure
from docstore.expressions.arguments import as_int, as_string, wrong
from docstore.expressions.compiler import is_true
from docstore.expressions.date_formats import iso_text
from docstore.expressions.date_parsing import parse_date
from docstore.expressions.define import ABSENT, named_operator, operator
from docstore.expressions.instants import DATE_TYPES, to_date, to_instant
from docstore.values.numbers import DECIMAL_CONTEXT, is_number, to_decimal
from docstore.values.order import milliseconds
from docstore.values.types import INT32, INT64, TYPE_NAMES, TYPE_NUMBERS, is_null, type_name

_INTEGER = re.compile(r"[+-]?\d+", re.ASCII)
_REAL = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)", re.ASCII | re.IGNORECASE)
_OBJECT_ID = re.compile(r"[0-9a-fA-F]{24}")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_TRUNCATING = DECIMAL_CONTEXT.copy()
_TRUNCATING.rounding = ROUND_DOWN

operator("$type", pure=True)(type_name)
operator("$isNumber", pure=True)(is_number)


def _matching(pattern: re.Pattern[str], text: Any) -> str:
    if type(text) is not str or not pattern.fullmatch(text):
        raise ValueError
    return text


def _to_integer(value: Any, bounds: range) -> int:
    if isinstance(value, Decimal128):
        value = value.to_decimal()
        if value.adjusted() > 19 and value:
            raise ValueError
    elif not isinstance(value, int | float):
        value = _matching(_INTEGER, value)
    if int(value) not in bounds:
        raise ValueError
    return int(value)


def _to_long(value: Any) -> Int64:
    return Int64(milliseconds(value) if isinstance(value, DATE_TYPES) else _to_integer(value, INT64))


def _to_double(value: Any) -> float:
    if isinstance(value, int | float):
        return float(value)
    exact = _to_exact(value)
    double = math.nan if exact.is_nan() else float(exact)
    if exact.is_finite() and exact and not 2.2250738585072014e-308 <= abs(double) < math.inf:
        raise ValueError
    return double


def _to_exact(value: Any) -> Decimal:
    if isinstance(value, DATE_TYPES):
        return Decimal(milliseconds(value))
    if is_number(value) or isinstance(value, bool):
        return to_decimal(value)
    return Decimal(_matching(_REAL, value))


def _to_decimal(value: Any) -> Decimal128:
    exact = _to_exact(value)
    rounded = _TRUNCATING.create_decimal(exact)
    if exact.adjusted() > DECIMAL_CONTEXT.Emax or rounded.is_zero() != exact.is_zero():
        raise ValueError
    return Decimal128(rounded)


def _to_string(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace("inf", "Infinity").replace("nan", "NaN")
    if isinstance(value, int):
        return f"{value:d}"
    if isinstance(value, DATE_TYPES):
        return iso_text(value)
    if type(value) not in (str, Decimal128, ObjectId):
        raise ValueError
    return str(value)


def _to_date(value: Any) -> Any:
    if type(value) is str:
        return to_date(parse_date(value))
    if isinstance(value, (*DATE_TYPES, ObjectId, Timestamp)):
        return to_date(to_instant(value, "a date"))
    if type_name(value) not in ("long", "double", "decimal"):
        raise ValueError
    return to_date(_to_integer(value, INT64))


def _to_object_id(value: Any) -> ObjectId:
    return value if isinstance(value, ObjectId) else ObjectId(_matching(_OBJECT_ID, value))


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "bool": is_true,
    "int": partial(_to_integer, bounds=INT32),
    "long": _to_long,
    "double": _to_double,
    "decimal": _to_decimal,
    "string": _to_string,
    "date": _to_date,
    "objectId": _to_object_id,
}
# Each format's way from bytes to text, and back.
_BINARY_FORMATS: dict[str, tuple[Callable[[bytes], str], Callable[[str], bytes]]] = {
    "base64": (lambda data: base64.b64encode(data).decode(), partial(base64.b64decode, validate=True)),
    "base64url": (
        lambda data: base64.urlsafe_b64encode(data).decode().rstrip("="),
        lambda text: base64.b64decode(text + "=" * (-len(text) % 4), b"-_", validate=True),
    ),
    "hex": (lambda data: data.hex().upper(), partial(base64.b16decode, casefold=True)),
    "utf8": (bytes.decode, str.encode),
    "uuid": (lambda data: str(uuid.UUID(bytes=data)), lambda text: uuid.UUID(_matching(_UUID, text)).bytes),
}


def _binary_to_string(value: bytes, form: str) -> str:
    is_uuid = getattr(value, "subtype", 0) == UUID_SUBTYPE
    if form == "auto":
        form = "uuid" if is_uuid and len(value) == 16 else "base64"
    if form == "uuid" and not is_uuid:
        raise ValueError
    return _BINARY_FORMATS[form][0](bytes(value))


def _to_binary(value: Any, form: str, subtype: int) -> bytes:
    if isinstance(value, bytes) and getattr(value, "subtype", 0) == subtype:
        return value
    if type(value) is not str or form == "auto" or (form == "uuid") != (subtype == UUID_SUBTYPE):
        raise ValueError
    data = _BINARY_FORMATS[form][1](value)
    return Binary(data, subtype) if subtype else data


def _converted(value: Any, target: str, form: str | None = "auto", subtype: int = 0) -> Any:
    if is_null(value):
        return None
    if form is None and {type_name(value), target} == {"string", "binData"}:
        raise failure(4341115, "$convert needs a format to go between a string and binary data")
    try:
        if target == "binData":
            return _to_binary(value, form or "auto", subtype)
        if target == "string" and isinstance(value, bytes):
            return _binary_to_string(value, form or "auto")
        return _CONVERTERS[target](value)
    except (ValueError, KeyError, OverflowError, InvalidOperation):
        message = (
            f"cannot convert {type_name(value)} {value!r:.60} to {target}; $convert's onError can stand in"
        )
        raise failure(Code.ConversionFailure, message) from None


def _shorthand(target: str) -> None:
    operator(f"$to{target[0].upper()}{target[1:]}", pure=True)(lambda value: _converted(value, target))


for _target in _CONVERTERS:
    _shorthand(_target)
operator("$toUUID", pure=True)(lambda value: _converted(value, "binData", "uuid", UUID_SUBTYPE))


def _as_target(to: Any) -> str:
    if type(to) is str:
        if to not in TYPE_NUMBERS and to != "missing":
            raise failure(Code.BadValue, f"$convert knows no type {to!r}")
        return to
    if (name := TYPE_NAMES.get(as_int(to, Code.FailedToParse, "the type of $convert"))) is None:
        raise failure(Code.FailedToParse, f"$convert knows no type number {to}")
    return name


@named_operator(
    "$convert",
    {"input": Code.FailedToParse, "to": Code.FailedToParse},
    {"format": None, "onNull": None, "onError": ABSENT},
    unknown=Code.FailedToParse,
    lazy=["onNull", "onError"],
    pure=True,
)
def _convert(value: Any, to: Any, form: Any, on_null: Callable[[], Any], on_error: Callable[[], Any]) -> Any:
    subtype = 0
    if isinstance(to, dict):
        to, subtype = (
            to.get("type"),
            as_int(to.get("subtype", 0), 4341107, "the subtype of $convert", range(256)),
        )
    target = None if is_null(to) else _as_target(to)
    if is_null(value):
        return on_null()
    if target is None:
        return None
    form = None if is_null(form) else as_string(form, 4341114, "the format of $convert")
    if form not in (None, "auto", *_BINARY_FORMATS):
        raise wrong(4341125, "the format of $convert", f"auto or one of {', '.join(_BINARY_FORMATS)}", form)
    try:
        return _converted(value, target, form, subtype)
    except OperationFailure as error:
        if error.code != Code.ConversionFailure or (fallback := on_error()) is ABSENT:
            raise
        return fallback

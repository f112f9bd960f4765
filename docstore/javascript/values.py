"""JavaScript's values as Python holds them, and their way to V8 and back.

A value is what BSON decodes to, with three additions: `MISSING` is `undefined`, and there are `NumberInt` and
`Pattern`. An `int` is a number like any other, except that as a field of a dict it goes back as an int32.
"""

import struct
from dataclasses import dataclass
from typing import Any

import bson
from bson import Timestamp
from bson.errors import InvalidDocument

from docstore.values.types import MISSING


@dataclass(frozen=True)
class NumberInt:
    value: int


@dataclass(frozen=True)
class Pattern:
    """A regular expression, with JavaScript's own flags."""

    source: str
    flags: str


def encode_value(name: str, value: Any) -> bytes:
    """The BSON of `{name: value}`. PyMongo alone could not write `undefined`, or a pattern's flags."""
    return _document([_element(name, value)])


def _element(name: str, value: Any) -> bytes:
    label = name.encode() + b"\0"
    if value is MISSING:
        return b"\x06" + label
    if type(value) is Pattern:
        return b"\x0b" + label + f"{value.source}\0{value.flags}\0".encode()
    try:
        return bson.encode({name: value})[4:-1]
    except InvalidDocument:
        if type(value) is list:
            return b"\x04" + label + _document([_element(str(n), it) for n, it in enumerate(value)])
        if type(value) is dict:
            return b"\x03" + label + _document([_element(*field) for field in value.items()])
        raise


def _document(elements: list[bytes]) -> bytes:
    body = b"".join(elements)
    return struct.pack("<i", len(body) + 5) + body + b"\0"


def holds_undefined(value: Any) -> bool:
    if type(value) in (list, dict):
        return any(map(holds_undefined, value.values() if type(value) is dict else value))
    return value is MISSING


def without_stand_ins(value: Any) -> Any:
    """V8 sends `undefined` and a `NumberInt` as Timestamps, which PyMongo can tell from null and a number."""
    if type(value) is list:
        return list(map(without_stand_ins, value))
    if type(value) is dict:
        return {name: without_stand_ins(it) for name, it in value.items()}
    if type(value) is Timestamp:
        return NumberInt(value.inc - 2**31) if value.time else MISSING
    return value

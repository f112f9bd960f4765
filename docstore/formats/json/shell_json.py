"""JSON as MongoDB's shells and their graphical tools print it, and with the \\xhh that nginx logs.

That is JavaScript's syntax for values: comments, bare names, single quotes, trailing commas, regular
expressions, and calls such as ObjectId("..."). It is several times slower to read than JSON.
"""

import base64
import json
import re
from collections.abc import Callable
from typing import Any
from uuid import UUID

from bson import Binary, Code, DBRef, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp
from bson.binary import UuidRepresentation
from bson.errors import BSONError

from docstore.values import extended_json

SPACE = re.compile(r"(?:[ \t\r\n\ufeff]+|/\*.*?\*/|//[^\n]*\n)*", re.DOTALL)
STRING = re.compile("|".join(rf"{mark}[^{mark}\\\n]*(?:\\.[^{mark}\\\n]*)*{mark}" for mark in "\"'`"))
_NUMBER = re.compile(r"[+-]?(?:Infinity|(?:0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?)")
_NAME = re.compile(r"[\w$]+")
_CALLED = re.compile(r"(?:new +)?([A-Za-z][\w.]*)")
_REGEX = re.compile(r"/(?!\*)((?:\[(?:\\.|[^\]\\\n])*\]|\\.|[^/\\\[\n])+)/([a-z]*)")
_ESCAPE = re.compile(r"((?:\\x[0-9a-fA-F]{2})+)|(?:\\u[0-9a-fA-F]{4})+|\\(.)")
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"} | {it: it for it in "\"'`\\/"}
_WORDS = {"true": True, "false": False, "null": None, "undefined": None, "NaN": float("nan")}
_WORDS |= {"MinKey": MinKey(), "MaxKey": MaxKey()}  # type: ignore[dict-item]


def loads(text: str) -> Any:
    """Raises ValueError for text that is neither Extended JSON nor what a shell prints."""
    try:
        return extended_json.loads(text)
    except json.JSONDecodeError:
        value, end = raw_decode(text, 0)
    if text[end:].strip():
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def raw_decode(text: str, start: int, is_typed: bool = True) -> tuple[Any, int]:
    """The value and where it ends. Without `is_typed`, only the syntax is checked."""
    parser = _ShellParser(text, start, is_typed)
    return parser.value(), parser.at


class _ShellParser:
    def __init__(self, text: str, start: int, is_typed: bool) -> None:
        self._text = text
        self._is_typed = is_typed
        self.at = start

    def value(self) -> Any:
        character = self._peek()
        if character == "{":
            fields = dict(self._items("}", self._field))
            return extended_json.unwrap(fields) if self._is_typed else fields
        if character == "[":
            return self._items("]", self.value)
        if character in ('"', "'", "`"):
            return self._string()
        if match := self._take(_NUMBER):
            return float(match[0]) if match.lastindex or match[0].endswith("y") else int(match[0])
        if match := self._take(_REGEX):
            return Regex(match[1], match[2])
        return self._word()

    def _items(self, closing: str, item: Callable[[], Any]) -> list[Any]:
        items = []
        self.at += 1
        while self._peek() != closing:
            items.append(item())
            if self._peek() != closing:
                self._expect(",")
        self.at += 1
        return items

    def _field(self) -> tuple[str, Any]:
        if self._peek() in ('"', "'", "`"):
            name = self._string()
        elif match := self._take(_NAME):
            name = match[0]
        else:
            raise self._error("Expecting a field's name")
        self._expect(":")
        return name, self.value()

    def _string(self) -> str:
        """mongosh prints text of several lines as strings joined by +."""
        pieces = []
        while True:
            if not (match := self._take(STRING)):
                raise self._error("Unterminated string starting at")
            pieces.append(
                _ESCAPE.sub(self._unescaped, match[0])[1:-1] if "\\" in match[0] else match[0][1:-1]
            )
            end = self.at
            if self._peek() != "+":
                self.at = end
                return "".join(pieces)
            self.at += 1
            self._peek()

    def _unescaped(self, match: re.Match[str]) -> str:
        if match[1]:
            # nginx escapes the bytes of UTF-8, and mongosh the characters themselves.
            encoding = "utf-8" if match.string.startswith('"') else "latin-1"
            return bytes.fromhex(match[1].replace("\\x", "")).decode(encoding, "backslashreplace")
        if not match[2]:
            return str(json.loads(f'"{match[0]}"'))
        if match[2] not in _ESCAPED:
            self.at -= len(match.string) - match.start()
            raise self._error("Invalid \\escape")
        return _ESCAPED[match[2]]

    def _word(self) -> Any:
        start, match = self.at, self._take(_CALLED)
        if match and match[1] in _CALLS and self._peek() == "(":
            arguments = self._items(")", self.value)
            try:
                return _CALLS[match[1]](*arguments) if self._is_typed else None
            except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, BSONError):
                raise ValueError(f"{self._text[start : self.at]:.80} is not a valid value") from None
        if match and match[0] in _WORDS:
            return _WORDS[match[0]]
        self.at = start
        raise self._error("Expecting value")

    def _peek(self) -> str:
        self._take(SPACE)
        return self._text[self.at : self.at + 1]

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self.at):
            self.at = match.end()
        return match

    def _expect(self, character: str) -> None:
        if self._peek() != character:
            raise self._error(f"Expecting {character!r}")
        self.at += 1

    def _error(self, problem: str) -> json.JSONDecodeError:
        return json.JSONDecodeError(problem, self._text, self.at)


def _date(value: str | int) -> Any:
    return extended_json.unwrap({"$date": value})


def _timestamp(time: Any, increment: Any = None) -> Timestamp:
    return Timestamp(time["t"], time["i"]) if isinstance(time, dict) else Timestamp(time, increment)


def _binary(data: bytes, subtype: int = 0) -> bytes:
    return Binary(data, subtype) if subtype else data


def _from_base64(text: str, subtype: int = 0) -> bytes:
    return _binary(base64.b64decode(text, validate=True), subtype)


def _uuid(representation: int) -> Callable[[str], Binary]:
    return lambda text: Binary.from_uuid(UUID(text), representation)


_CALLS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["ObjectId", "ObjectID"], lambda text: ObjectId(str(text))),
    **dict.fromkeys(["ISODate", "Date"], _date),
    **dict.fromkeys(["NumberInt", "Int32"], lambda number: int(str(number))),
    **dict.fromkeys(["NumberLong", "Long"], lambda number: Int64(str(number))),
    **dict.fromkeys(["NumberDecimal", "Decimal128"], lambda number: Decimal128(str(number))),
    **dict.fromkeys(["RegExp", "BSONRegExp"], lambda pattern, flags="": Regex(pattern, flags)),
    **dict.fromkeys(["Symbol", "BSONSymbol"], str),
    **dict.fromkeys(["DBRef", "Dbref"], lambda name, identity, db=None: DBRef(name, identity, db or None)),
    "Double": float,
    "Timestamp": _timestamp,
    "Code": Code,
    "MinKey": MinKey,
    "MaxKey": MaxKey,
    "BinData": lambda subtype, text: _from_base64(text, subtype),
    "HexData": lambda subtype, text: _binary(bytes.fromhex(text), subtype),
    "MD5": lambda text: Binary(bytes.fromhex(text), 5),
    "Binary.createFromBase64": _from_base64,
    "Binary": lambda data, subtype=0: (_from_base64 if isinstance(data, str) else _binary)(data, subtype),
    "Buffer.from": lambda text, encoding: {"hex": bytes.fromhex, "base64": _from_base64}[encoding](text),
    "UUID": _uuid(UuidRepresentation.STANDARD),
    # Robo 3T's names for the older subtype, in each driver's order of bytes.
    **dict.fromkeys(["LUUID", "PYUUID"], _uuid(UuidRepresentation.PYTHON_LEGACY)),
    **dict.fromkeys(["NUUID", "CSUUID"], _uuid(UuidRepresentation.CSHARP_LEGACY)),
    "JUUID": _uuid(UuidRepresentation.JAVA_LEGACY),
}

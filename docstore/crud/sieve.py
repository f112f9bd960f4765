"""Ruling documents out by their bytes, which costs a fraction of decoding them.

BSON writes a field as its type, its name, a zero and its value. So a document can match `{"status": 404}`
only if "status" and a zero stand somewhere in it, before the bytes of 404 or after a type that the sieve does
not judge, such as an array. The sieve may let too much through, and the filter has the last word.
"""

import math
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from bson import Int64, ObjectId

from docstore.query import Clause, Filter
from docstore.values import codec
from docstore.values.order import milliseconds

_DOUBLE, _DATE, _INT, _LONG = b"\x01", b"\x09", b"\x10", b"\x12"
_ARRAY, _DECIMAL = b"\x04", b"\x13"
_UNJUDGED = b"[%b%b]" % (_ARRAY, _DECIMAL)
WORTH_COMPILING = 3_000  # For fewer documents than this, compiling patterns costs more than they save.
_REST = 10  # After a chunk where sifting did not pay, this many pass unsifted.
_MOST_PATTERNS = 3
_MOST_VALUES = 20
_LONGEST_TEXT = 100
_IS_LOWER_LIMIT = {"$gt": True, "$gte": True, "$lt": False, "$lte": False}

Sieve = Callable[[bytes], object]
FieldPattern = tuple[bytes, bytes]
"""Patterns for a field's type and for the start of its value."""


def needles(filter: Filter) -> list[bytes]:
    """Runs of bytes for SQLite to look for: the body of every match holds one. Empty if none are known."""
    for clause in filter.clauses if filter.collation.is_simple else ():
        if clause.operator != "$eq" or not (name := _field_name(clause.path)):
            continue
        value = clause.operand
        if type(value) is str and value:
            return [value[:_LONGEST_TEXT].encode()]
        if _is_plain_number(value):
            label = name + b"\0"
            return [label + _as_integer(value), label + _as_double(value), _ARRAY + label, _DECIMAL + label]
    return []


def _field_name(path: str) -> bytes:
    """The name that stands before the value, if that is certain."""
    name = path.rpartition(".")[2]
    return b"" if "$" in name or name.isdigit() else name.encode()


def sieves(filter: Filter, documents: int) -> list[Sieve]:
    """Tests that the body of every match passes, for a scan of so many documents."""
    if documents < WORTH_COMPILING or not filter.collation.is_simple:
        return []
    return [pattern.search for pattern in islice(_patterns(filter), _MOST_PATTERNS)]


def sift(chunks: Iterable[bytes], tests: list[Sieve]) -> Iterator[bytes]:
    """The chunks, with only the bodies that may match."""
    rest = 0
    for chunk in chunks:
        if rest or not tests:
            rest = max(0, rest - 1)
            yield chunk
        elif all(test(chunk) for test in tests):
            bodies: Iterable[bytes] = codec.split(chunk)
            for test in tests:
                bodies = filter(test, bodies)
            kept = b"".join(bodies)
            rest = _REST if len(kept) > 0.6 * len(chunk) else 0
            yield kept


def _patterns(filter: Filter) -> Iterator[re.Pattern[bytes]]:
    for clause in filter.clauses:
        if (name := _field_name(clause.path)) and (forms := _forms(clause)):
            label = re.escape(name) + b"\0"
            options = (b"(?<=%b%b)%b" % (kind, label, value) for kind, value in [*forms, (_UNJUDGED, b"")])
            yield re.compile(b"%b(?:%b)" % (label, b"|".join(options)), re.DOTALL)


def _forms(clause: Clause) -> list[FieldPattern]:
    """Every way that a value which meets the clause can be written. Empty if that is not known."""
    operator, operand = clause.operator, clause.operand
    if operator in _IS_LOWER_LIMIT:
        return list(_beyond(operand, _IS_LOWER_LIMIT[operator]))
    values = [operand] if operator == "$eq" else operand if operator == "$in" else []
    each = [list(_equal(value)) for value in values] if len(values) <= _MOST_VALUES else []
    return [form for forms in each for form in forms] if all(each) else []


def _equal(value: Any) -> Iterator[FieldPattern]:
    if type(value) is str:
        yield b"[\x02\x0e]", b"...." + re.escape((value.encode() + b"\0")[:_LONGEST_TEXT])
    elif type(value) is ObjectId:
        yield b"\x07", re.escape(value.binary)
    elif type(value) is bool:
        yield b"\x08", b"\x01" if value else b"\x00"
    elif type(value) is datetime:
        yield _DATE, re.escape(struct.pack("<q", milliseconds(value)))
    elif _is_plain_number(value):
        yield b"[%b%b]" % (_INT, _LONG), re.escape(_as_integer(value))
        yield _DOUBLE, re.escape(_as_double(value))


def _as_integer(number: float) -> bytes:
    """The first four bytes of the number, which a 32-bit and a 64-bit integer share."""
    return struct.pack("<q", int(number))[:4]


def _as_double(number: float) -> bytes:
    """The bytes of the double but for the last, which holds the sign, since -0.0 equals 0.0."""
    return struct.pack("<d", number)[:7]


def _beyond(limit: Any, is_lower: bool) -> Iterator[FieldPattern]:
    if type(limit) is datetime:
        yield _DATE, _signed_beyond(struct.pack("<q", milliseconds(limit)), is_lower)
    elif _is_plain_number(limit):
        whole = math.floor(limit)
        yield _INT, _signed_beyond(struct.pack("<i", max(-(2**31), min(whole, 2**31 - 1))), is_lower)
        yield _LONG, _signed_beyond(struct.pack("<q", whole), is_lower)
        # Against a positive double, doubles compare as their bits do.
        yield _DOUBLE, _signed_beyond(struct.pack("<d", limit), is_lower) if limit > 0 else b""


def _is_plain_number(value: Any) -> bool:
    """Whether it is a number that a double holds exactly."""
    return type(value) in (int, Int64, float) and abs(value) < 2**53


def _signed_beyond(limit: bytes, is_lower: bool) -> bytes:
    """A byte pattern for the signed little-endian integers that are at or past the limit.

    Such an integer equals the limit, or has one byte that is past the limit's and all higher bytes equal.
    """
    options = [re.escape(limit)]
    for place, byte in enumerate(limit):
        sign = 0x80 if place == len(limit) - 1 else 0
        past = range((byte ^ sign) + 1, 256) if is_lower else range(byte ^ sign)
        if past:
            choices = re.escape(bytes(value ^ sign for value in past))
            options.append(b"%b[%b]%b" % (b"." * place, choices, re.escape(limit[place + 1 :])))
    return b"(?:%b)" % b"|".join(options)

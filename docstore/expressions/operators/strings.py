"""Text: joining, cutting, searching and trimming. Only ASCII letters have a case, as in MongoDB."""

from typing import Any

from bson import Code as JavaScript
from bson import Decimal128, Timestamp

from docstore.errors import failure
from docstore.expressions.arguments import as_int, as_string, wrong
from docstore.expressions.date_formats import iso_text
from docstore.expressions.define import ABSENT, named_operator, operator, series_operator
from docstore.expressions.instants import DATE_TYPES
from docstore.expressions.operators.arithmetic import as_number
from docstore.values.codec import MAX_BYTES
from docstore.values.numbers import to_float
from docstore.values.types import INT32, is_null

_NATURAL = range(INT32.stop)
_WHITESPACE = "\0 \t\n\v\f\r\xa0\u1680" + "".join(map(chr, range(0x2000, 0x200B)))


def _coerced(value: Any, name: str) -> str:
    """The older operators take numbers and dates as their text, and null as no text."""
    if type(value) in (str, JavaScript) or isinstance(value, Decimal128) or type(value) is int:
        return str(value)
    if is_null(value):
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:g}" if isinstance(value, float) else f"{value:d}"
    if isinstance(value, DATE_TYPES):
        return iso_text(value)
    if isinstance(value, Timestamp):
        time = value.as_datetime()
        return f"{time:%b} {time.day:2} {time:%H:%M:%S}:{value.inc}"
    raise wrong(16007, f"the argument of {name}", "a string, a number or a date", value)


@series_operator("$concat", pure=True)
def _concat(*values: Any) -> str:
    for value in values:
        as_string(value, 16702, "an argument of $concat")
    if sum(map(len, values)) > MAX_BYTES:
        raise failure(16493, "$concat would give a string that is over the 16 MiB limit")
    return "".join(values)


@operator("$toLower", pure=True)
def _to_lower(value: Any) -> str:
    return _coerced(value, "$toLower").encode().lower().decode()


@operator("$toUpper", pure=True)
def _to_upper(value: Any) -> str:
    return _coerced(value, "$toUpper").encode().upper().decode()


@operator("$strcasecmp", pure=True)
def _strcasecmp(left: Any, right: Any) -> int:
    first, second = (_coerced(value, "$strcasecmp").encode().upper() for value in (left, right))
    return (first > second) - (first < second)


@operator("$strLenCP", pure=True)
def _length(text: Any) -> int:
    return len(as_string(text, 34471, "the argument of $strLenCP"))


@operator("$strLenBytes", pure=True)
def _length_in_bytes(text: Any) -> int:
    return len(as_string(text, 34473, "the argument of $strLenBytes").encode())


@operator("$substrCP", pure=True)
def _substring(value: Any, start: Any, length: Any) -> str:
    text = _coerced(value, "$substrCP")
    subjects = "the start of $substrCP", "the length of $substrCP"
    start = as_int(as_number(start, 34450, subjects[0]), 34451, subjects[0])
    length = as_int(as_number(length, 34452, subjects[1]), 34453, subjects[1])
    as_int(length, 34454, subjects[1], _NATURAL)
    as_int(start, 34455, subjects[0], _NATURAL)
    return text[start : start + length]


@operator("$substr", pure=True)
@operator("$substrBytes", pure=True)
def _substring_in_bytes(value: Any, start: Any, length: Any) -> str:
    data = _coerced(value, "$substrBytes").encode()
    first = _truncated(start, 16034, "the start of $substrBytes")
    count = _truncated(length, 16035, "the length of $substrBytes")
    if first < 0:
        raise wrong(50752, "the start of $substrBytes", "zero or more", start)
    end = len(data) if count < 0 else first + count
    for edge, code in ((first, 28656), (end, 28657)):
        if edge < len(data) and data[edge] & 0xC0 == 0x80:
            raise failure(code, f"$substrBytes would cut a character at byte {edge}; use $substrCP")
    return data[first:end].decode()


def _truncated(value: Any, code: int, subject: str) -> int:
    number = to_float(as_number(value, code, subject))
    if not abs(number) <= 2**63:
        raise wrong(31109, subject, "within the range of a long", value)
    return int(number)


def search_range(name: str, start: Any, end: Any, length: int) -> tuple[int, int]:
    """The bounds that the `$indexOf` operators take."""
    first, last = (
        as_int(as_int(bound, 40096, f"a bound of {name}"), 40097, f"a bound of {name}", _NATURAL)
        for bound in (start, length if end is ABSENT else end)
    )
    return first, min(last, length)


@operator("$indexOfCP", pure=True)
def _index_of(text: Any, part: Any, start: Any = 0, end: Any = ABSENT) -> int | None:
    if is_null(text):
        return None
    text = as_string(text, 40093, "the first argument of $indexOfCP")
    part = as_string(part, 40094, "the second argument of $indexOfCP")
    first, last = search_range("$indexOfCP", start, end, len(text))
    return -1 if text and first >= last else int(text.find(part, first, last))


@operator("$indexOfBytes", pure=True)
def _index_of_bytes(text: Any, part: Any, start: Any = 0, end: Any = ABSENT) -> int | None:
    if is_null(text):
        return None
    data = as_string(text, 40091, "the first argument of $indexOfBytes").encode()
    part = as_string(part, 40092, "the second argument of $indexOfBytes")
    return data.find(part.encode(), *search_range("$indexOfBytes", start, end, len(data)))


@operator("$split", pure=True)
def _split(text: Any, separator: Any) -> list[str] | None:
    if is_null(text) or is_null(separator):
        return None
    whole = as_string(text, 40085, "the first argument of $split")
    if not as_string(separator, 40086, "the separator of $split"):
        raise failure(40087, "the separator of $split cannot be empty")
    return whole.split(separator)


def _trimmer(name: str, method: str) -> None:
    @named_operator(
        name, {"input": 50695}, {"chars": _WHITESPACE}, not_document=50696, unknown=50694, pure=True
    )
    def trim(text: Any, characters: Any) -> Any:
        if is_null(text):
            return None
        strip = getattr(as_string(text, 50699, f"the input of {name}"), method)
        return None if is_null(characters) else strip(as_string(characters, 50700, f"the chars of {name}"))


_trimmer("$trim", "strip")
_trimmer("$ltrim", "lstrip")
_trimmer("$rtrim", "rstrip")


def _replacer(name: str, count: int) -> None:
    required = {"input": 51749, "find": 51748, "replacement": 51747}

    @named_operator(name, required, not_document=51751, unknown=51750, pure=True)
    def replace(*values: Any) -> Any:
        for field, value, code in zip(required, values, (51746, 51745, 51744), strict=True):
            if not is_null(value):
                as_string(value, code, f"the {field} of {name}")
        text, old, new = values
        return None if any(map(is_null, values)) else text.replace(old, new, count)


_replacer("$replaceOne", 1)
_replacer("$replaceAll", -1)

"""A fast reader for lines of plain JSON: those whose bytes show that they need none of our own rules.

Such a line holds no Extended JSON, and is far within a document's limits. msgspec reads it several times as
fast as Python's `json`, and can pass over the fields that a job does not want."""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypedDict

import msgspec
from bson import Int64

from docstore.formats.input_file import LineBlock
from docstore.formats.wanted import Wanted
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.extended_json import TYPE_KEYS
from docstore.values.types import INT32, INT64

_LONGEST_LINE = 2**21  # BSON is never eight times as long as its JSON.
# A key that may mark a type, or that has an escape and so might spell one.
_TYPE_KEY = re.compile(rb'"\$(?:(?:%b)"\s*:|\w*\\)' % "|".join(key[1:] for key in TYPE_KEYS).encode())
_NUL_OR_DOLLAR = re.compile(rb"\\u00(?:00|24)")
_ALL_BUT_OPENINGS = bytes(set(range(256)) - set(b"{[\n"))
_AS_SPACES, _AS_ZEROS = bytes.maketrans(b":,[-\t", b"     "), bytes.maketrans(b"123456789", b"000000000")
_AS_SPACES_AND_ZEROS = _AS_SPACES.translate(_AS_ZEROS)
_MAY_PASS_32_BITS, _MAY_PASS_64_BITS = b" " + b"0" * 10, b" " + b"0" * 19

_decode_whole = msgspec.json.Decoder(dict).decode


def plain_documents(block: LineBlock, wanted: Wanted = None) -> list[Document | None]:
    """For each line, its document as a collection would give it back, or None if it is not plain JSON."""
    lines, shapes = block.raw_lines(), _number_shapes(block.data)
    for place in _needing_care(block.data, lines):
        lines[place] = b""
    # In a field that it passes over, msgspec checks the syntax, but not UTF-8 or the size of an integer.
    is_picked = wanted is not None and _is_utf8(block.data)
    decode = (
        msgspec.json.Decoder(_picker(wanted)).decode if wanted is not None and is_picked else _decode_whole
    )
    documents = [_decoded(decode, line) for line in lines]
    for place in _lines_where(shapes, lambda text: _MAY_PASS_64_BITS in text) if is_picked else ():
        documents[place] = _decoded(_decode_whole, lines[place])
    for place in _lines_where(shapes, lambda text: _MAY_PASS_32_BITS in text):
        documents[place] = _decoded(_with_longs, documents[place])
    return [{"_id": it["_id"], **it} if it and "_id" in it else it for it in documents]


def is_mostly_plain(block: LineBlock) -> bool:
    documents = plain_documents(block)
    return 2 * documents.count(None) < len(documents)


def stored_integer(number: int) -> int:
    """The integer as BSON gives it back: an `Int64` if it needs more than 32 bits."""
    if number not in INT64:
        raise OverflowError
    return number if number in INT32 else Int64(number)


def _needing_care(data: bytes, lines: list[bytes]) -> Iterator[int]:
    """The places of lines that may hold Extended JSON or a NUL, or be too deep or too long."""
    if b"$" in data:
        yield from _lines_where(data, _TYPE_KEY.search)
        yield from _lines_where(data, lambda text: b'"$ref"' in text and b'"$id"' in text)
    if b"\\" in data:
        yield from _lines_where(data, _NUL_OR_DOLLAR.search)
    openings = data.translate(None, _ALL_BUT_OPENINGS).replace(b"[", b"{")
    yield from _lines_where(openings, lambda text: b"{" * codec.MAX_DEPTH in text)
    if len(data) > _LONGEST_LINE:
        yield from [place for place, line in enumerate(lines) if len(line) > _LONGEST_LINE]


def _number_shapes(data: bytes) -> bytes:
    """The text with a space before each number, and zeros for its digits: b"[345,-12]" gives b" 000  0]".

    A leading 1 is left out. Numbers of 10 or 19 digits that start with it, as epoch times do, still fit.
    The result is empty if no number has as many as 10 digits."""
    if _MAY_PASS_32_BITS not in data.translate(_AS_SPACES_AND_ZEROS):
        return b""
    return data.translate(_AS_SPACES).replace(b" 1", b" ").translate(_AS_ZEROS)


def _lines_where(data: bytes, test: Callable[[bytes], object]) -> list[int]:
    """The places of the lines that pass the test. Seldom any does, so the whole text is tested first."""
    return [place for place, line in enumerate(data.split(b"\n")) if test(line)] if test(data) else []


def _is_utf8(data: bytes) -> bool:
    return data.isascii() or len(data.decode(errors="ignore").encode()) == len(data)


def _picker(wanted: dict[str, Wanted]) -> Any:
    """The type of a dict with only the wanted fields. A value on the way that is no dict is kept whole."""
    others = list[Any] | str | int | float | bool | None
    fields = {name: Any if inner is None else _picker(inner) | others for name, inner in wanted.items()}
    return TypedDict("Picked", fields, total=False)  # type: ignore[operator]


def _decoded(decode: Callable[[Any], Any], line: Any) -> Any:
    try:
        return decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, OverflowError):
        return None


def _with_longs(container: Any) -> Any:
    """Makes each integer beyond 32 bits an `Int64`, in place."""
    for place, value in container.items() if type(container) is dict else enumerate(container or ()):
        if type(value) is int:
            if not INT32.start <= value < INT32.stop:
                container[place] = stored_integer(value)
        elif type(value) is dict or type(value) is list:
            _with_longs(value)
    return container

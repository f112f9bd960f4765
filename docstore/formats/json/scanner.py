"""Finds the records of JSON text in any layout, holding little more than one of them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from docstore.errors import FileError
from docstore.formats.input_file import BLOCK_LENGTH, LONGEST_RECORD, Reading
from docstore.formats.json import shell_json
from docstore.formats.records import explain
from docstore.values import codec, extended_json

_PLAIN = json.JSONDecoder()
# A token that the buffer cuts short fails no further than this from its end.
_LONGEST_TOKEN = 200
# Text up to this long is parsed without a look at how large a document it makes.
SHORT_TEXT = 2**21
_STRING_OR_ITS_START = re.compile(rf"{shell_json.STRING.pattern}|[\"'`].*")


class JsonScanner:
    def __init__(self, reading: Reading) -> None:
        self._file = reading.file
        self._stream = reading.text()
        self._text = ""
        self._at = 0
        self._is_shell = False  # It reads plain JSON, which is quicker, until that fails.
        self.line = 1
        self.consumed = 0

    def records(self) -> Iterator[int]:
        """Stops before each record, with its line, for the caller to take its `value`."""
        while character := self._peek():
            if character != "[":
                yield self.line
                if self._peek() == ",":
                    self._move(self._at + 1)
                continue
            self._move(self._at + 1)
            while self._peek_in_array() != "]":
                yield self.line
                if self._peek_in_array() == ",":
                    self._move(self._at + 1)
                elif self._peek() != "]":
                    raise self._file.error(self.line, "not valid JSON: expected ',' or ']' after a record")
            self._move(self._at + 1)

    def value(self) -> Any:
        """Moves past the value, even where it is refused as Extended JSON."""
        try:
            return self._decode(is_typed=True)[0]
        except FileError:
            raise
        except ValueError:
            self._decode(is_typed=False)
            raise

    def raw_value(self) -> str:
        return self._decode(is_typed=False)[1]

    def _decode(self, is_typed: bool) -> tuple[Any, str]:
        """If a value's end cannot be found, neither can the next value, so that is an error in any case."""
        while True:
            try:
                if self._is_shell:
                    value, end = shell_json.raw_decode(self._text, self._at, is_typed)
                else:
                    decoder = extended_json.DECODER if is_typed else _PLAIN
                    value, end = decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_in_last_line = self._text.find("\n", error.pos) < 0
                is_open = error.msg.startswith("Unterminated") or self._text.startswith("/", error.pos)
                is_cut = len(self._text) - error.pos < _LONGEST_TOKEN or (is_in_last_line and is_open)
                if is_cut and self._fill():
                    continue
                if self._is_shell:
                    self._move(error.pos)
                    raise self._file.error(self.line, syntax_problem(error)) from None
                self._is_shell = True
            except (RecursionError, ValueError) as error:
                if is_typed and isinstance(error, ValueError):
                    raise
                raise self._file.error(self.line, explain(error)) from None
            else:
                if end < len(self._text) or not self._fill():
                    text = self._text[self._at : end]
                    self._move(end)
                    return value, text

    def _peek(self) -> str:
        """The next character that is not white space or a comment, or none at the end."""
        while True:
            self._move(space_end(self._text, self._at))
            character = self._text[self._at : self._at + 1]
            if character not in ("", "/") or not self._fill():
                return character

    def _peek_in_array(self) -> str:
        if character := self._peek():
            return character
        raise self._file.error(self.line, "the file ends before the array's closing ']'")

    def _move(self, position: int) -> None:
        self.line += self._text.count("\n", self._at, position)
        self.consumed += position - self._at
        self._at = position

    def _fill(self) -> bool:
        held = len(self._text) - self._at
        try:
            if held >= LONGEST_RECORD:
                raise ValueError("the record is over the 128 MiB limit")
            check_size(self._text[self._at :])
        except ValueError as error:
            raise self._file.error(self.line, str(error)) from None
        if more := self._stream.read(max(held, BLOCK_LENGTH)):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)


def syntax_problem(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos : error.pos + 30].partition("\n")[0]
    if "\0" in found or (not found.isascii() and re.search("[\udc80-\udcff]", found)):
        return explain(UnicodeError())
    problem = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"not valid JSON: {problem[0].lower()}{problem[1:]} at {repr(found) if found else 'the end'}"


def check_size(text: str) -> None:
    """Python's objects take 30 times the memory of such text as {},{}, so too many are refused unparsed."""
    length = SHORT_TEXT
    while length < len(text):
        length *= 2
        start = text[:length]
        wrappers = start.count('"$')  # Extended JSON's braces may stand for a value of no bytes.
        # Leaving out the strings is slow, and only lowers the count.
        if _is_too_many(start, wrappers) and _is_too_many(_STRING_OR_ITS_START.sub("", start), wrappers):
            raise ValueError("the record is over the 16 MiB limit of a document")


def _is_too_many(syntax: str, wrappers: int) -> bool:
    """A value takes at least three bytes of BSON, and a document or an array five more."""
    documents = syntax.count("[") + max(0, syntax.count("{") - wrappers)
    return 3 * syntax.count(",") + 5 * documents > codec.MAX_BYTES


def end_of_value(text: str) -> int:
    try:
        return _PLAIN.raw_decode(text)[1]
    except json.JSONDecodeError:
        return shell_json.raw_decode(text, 0, is_typed=False)[1]


def space_end(text: str, start: int) -> int:
    return shell_json.SPACE.match(text, start).end()  # type: ignore[union-attr]

"""What a collection loaded while its store had format 1, which kept just a digest of each file.

A note in "loaded" holds the length and SHA-256 digest of a file's content, so it shows a later file that
starts with that content. A note in "loaded lines" holds a CRC-32 of each line of a chunk, so it shows an
older, shorter copy. Once such a file is loaded again, it has a lineage like any other.
"""

import hashlib
import struct
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from docstore.formats.input_file import InputFile, Reading
from docstore.storage import Table
from docstore.transfer.history.scanned_file import ScannedFile
from docstore.values.codec import Document

_HEAD_BYTES = 256
_CHUNK_LENGTH = 2**19


class LoadedStart(NamedTuple):
    records: int
    # The key of the document that was made from a line with no line end, if there is one.
    unfinished_key: bytes | None = None


class Format1History:
    def __init__(self, table: Table) -> None:
        self._notes = list(table.notes("loaded").all().values())
        self._line_notes = table.notes("loaded lines")

    def mark_loaded(self, scanned: ScannedFile) -> None:
        """Mark the records at the start of the file that format 1 knows."""
        total = len(scanned.prints)
        count, key = self._loaded_start(scanned.file, total)
        if key and count >= total:
            scanned.unfinished_key = key
        elif key:
            scanned.completed[count] = key
        scanned.leave_out(0, min(count, total))

    def _loaded_start(self, file: InputFile, records: int) -> LoadedStart:
        """How many of the file's `records` were loaded."""
        if not self._notes or file.format.name == "parquet":
            return LoadedStart(0)
        with file.open() as reading:
            chunks = _chunks(reading)
            first = next(chunks, b"")
            head = (first + b"\n" * file.format.is_text)[:_HEAD_BYTES]
            matcher = _Matcher([note for note in self._notes if _may_start(note, head, file)])
            last, is_older_copy = b"", False
            for last in chain([first], chunks):
                if file.format.parse_block:
                    is_older_copy = self._has_followed(matcher.hash.digest(), last)
                matcher.feed(last)
        half = None
        if file.format.is_text and not last.endswith(b"\n"):
            half = matcher.longest
            matcher.feed(b"\n")
        note = matcher.longest
        if is_older_copy or (note and note["length"] == matcher.length):
            is_still_half = half and half["unfinished"] and half["length"] == matcher.length - 1
            return LoadedStart(records, half["key"] if half and is_still_half else None)
        if not note or file.format.name == "json":  # In JSON, several records can share a line.
            return LoadedStart(0)
        above = matcher.lines - records if file.format.is_text else 0  # A table's header is no record.
        if note["unfinished"]:
            return LoadedStart(max(0, note["line"] - 1 - above), note["key"])
        # A note names the line on which its last record starts, but a table's row may go on for several
        # lines.
        return LoadedStart(max(0, (matcher.longest_lines if file.format.is_text else note["line"]) - above))

    def _has_followed(self, digest_before: bytes, chunk: bytes) -> bool:
        """Whether a loaded file had the chunk's lines, after the content that has this digest."""
        lines = chunk.removesuffix(b"\n").split(b"\n")
        note = self._line_notes.get(_digest(digest_before + lines[0]).hex())
        checksums = struct.pack(f"<{len(lines)}I", *map(zlib.crc32, lines)) if note else b""
        return note is not None and note["checksums"].startswith(checksums)


class _Matcher:
    """Digests content as it comes, and finds the longest note that it starts with."""

    def __init__(self, notes: list[Document]) -> None:
        self._ahead = sorted(notes, key=lambda note: (-note["length"], not note["unfinished"]))
        self.hash = hashlib.sha256()
        self.length = self.lines = 0
        self.longest: Document | None = None
        self.longest_lines = 0  # The line ends in that note's content.

    def feed(self, data: bytes) -> None:
        while self._ahead and (gap := self._ahead[-1]["length"] - self.length) <= len(data):
            note = self._ahead.pop()
            self._add(data[:gap])
            data = data[gap:]
            if self.hash.digest() == note["digest"]:
                self.longest, self.longest_lines = note, self.lines
        self._add(data)

    def _add(self, data: bytes) -> None:
        self.hash.update(data)
        self.length += len(data)
        self.lines += data.count(b"\n")


def _may_start(note: Document, head: bytes, file: InputFile) -> bool:
    """Whether a file that begins with `head` may start with the content that the note describes."""
    # "hello world" is not "hello" with its line finished, unless both files have the same path.
    is_short_line = note["unfinished"] and note["key"] and note["length"] < _HEAD_BYTES
    if is_short_line and not file.format.is_log and note["place"] != _digest(bytes(file.path)):
        return False
    return bool(note["head"] == _digest(head[: note["length"]]))


def _chunks(reading: Reading) -> Iterator[bytes]:
    format = reading.file.format
    if not format.is_text:
        return iter(partial(reading.binary().read, _CHUNK_LENGTH), b"")
    stream = reading.text(newline="" if format.name in ("csv", "tsv") else None)
    return (text.encode(errors="surrogatepass") for text in iter(partial(stream.read, _CHUNK_LENGTH), ""))


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()

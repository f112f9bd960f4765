"""A file to read, and its content as bytes, text or blocks of lines."""

import codecs
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from docstore.errors import FileError
from docstore.formats.compression import compression_of, decompressed
from docstore.formats.file_format import FileFormat
from docstore.formats.options import ReadOptions
from docstore.formats.paths import without_compression

BLOCK_LENGTH = 2**19
FRAME_BLOCK_LENGTH = 2**23  # For Polars, which compiles its patterns anew for each block.
MOST_BLOCK_LINES = 2**17  # In a frame, even a blank line takes some hundreds of bytes.
# The JSON of a 16 MiB document can be several times as long.
LONGEST_RECORD = 2**27

_UNDETECTED = FileFormat("unknown")


@dataclass(frozen=True)
class InputFile:
    """A file as it was when found. What is appended later is left for the next reading."""

    name: str  # As the user gave it.
    path: Path  # Absolute, for other processes.
    size: int
    first_bytes: bytes  # These tell it from a file that takes its name.
    options: ReadOptions
    format: FileFormat = _UNDETECTED
    is_compressed: bool = False
    identity: str = ""  # Its device and inode.
    modified: int = 0
    layout: Any = None  # What the format has settled about this file.

    @classmethod
    def at(cls, name: str, path: Path, options: ReadOptions) -> "InputFile":
        try:
            with open(path, "rb") as file:
                status = os.fstat(file.fileno())
                first_bytes = file.read(min(status.st_size, 100))
        except OSError as error:
            raise type(error)(error.errno, error.strerror, name) from None
        return cls(
            name,
            path,
            status.st_size,
            first_bytes,
            options,
            is_compressed=compression_of(first_bytes) is not None,
            identity=f"{status.st_dev} {status.st_ino}",
            modified=status.st_mtime_ns,
        )

    @property
    def is_divisible(self) -> bool:
        """Whether reading can start at any line end in its bytes."""
        return self.format.parse_block is not None and not (self.is_compressed or self.options.encoding)

    @property
    def is_named_log(self) -> bool:
        return without_compression(self.name.lower()).rstrip(".0123456789-").endswith("log")

    @property
    def text_size(self) -> int:
        """A guess, if it is compressed."""
        return self.size * (10 if self.is_compressed else 1)

    @property
    def skips(self) -> bool:
        """Whether a bad record is left out, rather than an error."""
        return self.options.on_error == "skip" if self.options.on_error else self.format.is_log

    def error(self, line: int | None, problem: str) -> FileError:
        place = f"{self.name}, {self.format.unit} {line}" if line else self.name
        return FileError(f"{place}: {problem}")

    @contextmanager
    def open(self, start: int = 0, end: int | None = None) -> Iterator["Reading"]:
        with open(self.path, "rb", buffering=0) as file:
            is_shorter = os.fstat(file.fileno()).st_size < self.size
            if is_shorter or file.read(len(self.first_bytes)) != self.first_bytes:
                raise self.error(None, "the file was rotated or cut short while it was being read")
            try:
                yield Reading(self, _ByteRange(file, start, self.size if end is None else end))
            except UnicodeError as error:
                raise self.error(None, f"the file is not in the encoding given ({error})") from None

    def next_line_start(self, position: int) -> int:
        """The first at or after `position`, or the file's end."""
        position = min(position, self.size) - 1
        with self.open(position) as reading:
            stream = reading.binary()
            while piece := stream.readline(2**16):
                position += len(piece)
                if piece.endswith(b"\n"):
                    break
        return position

    def count_lines(self, start: int, end: int) -> int:
        with self.open(start, end) as reading:
            return sum(block.data.count(b"\n") for block in reading.blocks())


class LineBlock(NamedTuple):
    """Whole lines in UTF-8, each ending in a line feed. Only a file's last line may lack one."""

    data: bytes
    first_line: int
    header: bytes = b""  # The last line before these that starts with the format's `header_prefix`.

    def lines(self, errors: str = "surrogateescape") -> list[str]:
        return self.data.decode(errors=errors).removesuffix("\n").split("\n")

    def raw_lines(self) -> list[bytes]:
        lines = self.data.split(b"\n")
        return lines if lines[-1] else lines[:-1]

    def pieces(self, header_prefix: bytes | None) -> Iterator[tuple["LineBlock", int]]:
        """The block, cut if it has more than `MOST_BLOCK_LINES`, and each piece's number of line ends."""
        if (count := self.data.count(b"\n")) <= MOST_BLOCK_LINES:
            yield self, count
            return
        middle = len(self.data) // 2
        end = self.data.rfind(b"\n", 0, middle) + 1 or self.data.find(b"\n") + 1
        first = self._replace(data=self.data[:end])
        rest = LineBlock(
            self.data[end:], self.first_line + first.data.count(b"\n"), first.header_after(header_prefix)
        )
        yield from first.pieces(header_prefix)
        yield from rest.pieces(header_prefix)

    def header_after(self, prefix: bytes | None) -> bytes:
        """The header of the block that follows this one."""
        # Looking for one byte is much quicker than looking for the prefix, and seldom finds it.
        if not prefix or prefix[:1] not in self.data:
            return self.header
        start = self.data.rfind(b"\n" + prefix) + 1
        return self.data[start:].partition(b"\n")[0] if self.data.startswith(prefix, start) else self.header


class Reading:
    """An open file. Each call starts a new pass over the same bytes."""

    def __init__(self, file: InputFile, byte_range: "_ByteRange") -> None:
        self.file = file
        self.warnings: list[str] = []
        # Where the pass over its blocks stands: at which line, whether in mid-line, and under which header.
        self.next_line = 1
        self.is_unfinished = False
        self.last_header = b""
        self._range = byte_range

    @property
    def position(self) -> int:
        return self._range.position

    def stored_bytes(self, start: int, end: int) -> bytes:
        """As they are in the file, compressed or not."""
        return _ByteRange(self._range.file, start, end).readall()

    def binary(self) -> IO[bytes]:
        self._range = self._range.rewound()
        stream = io.BufferedReader(self._range, 2**16)
        if self.file.is_compressed:
            return io.BufferedReader(_Decompressing(self.file, stream), 2**16)
        return stream

    def text(self, newline: str | None = None) -> IO[str]:
        encoding = self.file.options.encoding or "utf-8"
        return io.TextIOWrapper(self._after_mark(), encoding, self.file.format.decoding_errors, newline)

    def blocks(self, line: int = 1, header: bytes = b"", length: int = BLOCK_LENGTH) -> Iterator[LineBlock]:
        for whole in self._unnumbered_blocks(line, header, length):
            for block, line_ends in whole.pieces(self.file.format.header_prefix):
                self.next_line += line_ends + self.is_unfinished
                yield block

    def raw_lines(self) -> Iterator[list[bytes]]:
        """The lines of each block. Counting them in the list saves a pass over the bytes."""
        for block in self._unnumbered_blocks(1, b"", 2**16):
            lines = block.raw_lines()
            self.next_line += len(lines)
            yield lines

    def _unnumbered_blocks(self, line: int, header: bytes, length: int) -> Iterator[LineBlock]:
        """The caller moves `next_line` on after each."""
        self.next_line, self.is_unfinished, self.last_header = line, False, header
        held, held_length = list[bytes](), 0
        for chunk in self._chunks(length):
            if end := chunk.rfind(b"\n") + 1:
                data = _without_marks(b"".join([*held, memoryview(chunk)[:end]]))
                block = LineBlock(data, self.next_line, self.last_header)
                held, held_length = [], 0
                self.last_header = block.header_after(self.file.format.header_prefix)
                yield block
            held.append(chunk[end:])
            if (held_length := held_length + len(held[-1])) > LONGEST_RECORD:
                raise self.file.error(self.next_line, "the line is over the 128 MiB limit")
        last, held = _without_marks(b"".join(held)), []
        if last:
            self.is_unfinished = True
            yield LineBlock(last, self.next_line, self.last_header)

    def _chunks(self, length: int) -> Iterator[bytes]:
        """The content in UTF-8, with every line end as a line feed."""
        if self.file.options.encoding:
            for text in iter(partial(self.text().read, length), ""):
                yield text.encode(errors="surrogateescape")
            return
        stream = self._after_mark()
        while chunk := stream.read(length):
            if b"\r" in chunk:
                if chunk.endswith(b"\r") and stream.peek(1).startswith(b"\n"):
                    chunk += stream.read(1)
                chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield chunk

    def _after_mark(self) -> Any:
        """The bytes, without UTF-8's byte order mark."""
        stream: Any = self.binary()
        if not self._range.start and stream.peek(3).startswith(codecs.BOM_UTF8):
            stream.read(3)
        return stream


def _without_marks(lines: bytes) -> bytes:
    """Files that were joined end to end keep their byte order marks."""
    if codecs.BOM_UTF8[:1] not in lines:
        return lines
    return lines.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")


class _ByteRange(io.RawIOBase):
    """A range of a file's bytes. Closing it leaves the file open."""

    def __init__(self, file: io.FileIO, start: int, end: int) -> None:
        self.file = file
        self.start = self.position = start
        self._end = end

    def rewound(self) -> "_ByteRange":
        return _ByteRange(self.file, self.start, self._end)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.file.seek(self.position)
        count = self.file.readinto(memoryview(buffer)[: self._end - self.position])
        self.position += count
        return count


class _Decompressing(io.RawIOBase):
    """Each decompressor has its own exceptions for damaged data, and this gives them all as a FileError."""

    def __init__(self, file: InputFile, stream: IO[bytes]) -> None:
        self._file = file
        self._stream = decompressed(stream, compression_of(file.first_bytes) or "")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._stream.readinto(buffer))
        except Exception as error:
            raise self._file.error(None, f"the compressed data is truncated or damaged ({error})") from None

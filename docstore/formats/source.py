"""A file to read: finding it, and opening it as bytes or text."""

import errno
import glob
import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from docstore.errors import FileError
from docstore.formats.options import DELIMITED, Options

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

BLOCK_LENGTH = 2**19
# The JSON of a 16 MiB document can be several times as long.
LONGEST_RECORD = 2**27


@dataclass(frozen=True)
class Source:
    """A file as it was when found. What is appended later is left for the next reading."""

    name: str  # As the user gave it.
    path: Path  # Absolute, for other processes.
    size: int
    first_bytes: bytes  # These tell it from a file that takes its name.
    options: Options
    format: str = ""

    @classmethod
    def at(cls, name: str, options: Options) -> "Source":
        path = Path(name).absolute()
        if path.is_dir():
            hint = f"This is a folder. For its files, use a glob such as {os.path.join(name, '*')!r}"
            raise IsADirectoryError(errno.EISDIR, hint, name)
        if path.exists() and not path.is_file():
            raise FileError(f"{name} is a pipe or a device, which cannot be read twice: save it to a file")
        with open(name, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            return cls(name, path, size, file.read(min(size, 100)), options)

    @property
    def gzipped(self) -> bool:
        return self.first_bytes.startswith(b"\x1f\x8b")

    @property
    def skips(self) -> bool:
        """Whether a bad record is left out, rather than an error."""
        return self.options.on_error == "skip" if self.options.on_error else self.format == "log"

    def error(self, line: int | None, problem: str) -> FileError:
        unit = "document" if self.format == "bson" else "line"
        return FileError(f"{self.name}, {unit} {line}: {problem}" if line else f"{self.name}: {problem}")

    @contextmanager
    def open(self, start: int = 0, end: int | None = None) -> Iterator["Reading"]:
        with open(self.path, "rb", buffering=0) as file:
            is_shorter = os.fstat(file.fileno()).st_size < self.size
            if is_shorter or file.read(len(self.first_bytes)) != self.first_bytes:
                raise self.error(None, "the file was rotated or cut short while it was being read")
            window = _Window(file, start, self.size if end is None else end)
            try:
                yield Reading(self, window)
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise self.error(None, f"the gzip data is truncated or damaged ({error})") from None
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
            return sum(block.text.count("\n") for block in reading.blocks())


class Block(NamedTuple):
    """Whole lines of text."""

    text: str
    first_line: int

    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")


class Reading:
    """An open file. Each call starts a new pass over the same bytes."""

    def __init__(self, source: Source, window: "_Window") -> None:
        self.source = source
        self.remarks: list[str] = []  # What the user should be warned of.
        self._window = window

    @property
    def position(self) -> int:
        return self._window.position

    def binary(self) -> IO[bytes]:
        self._window = self._window.rewound()
        stream = io.BufferedReader(self._window, 2**16)
        return cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if self.source.gzipped else stream

    def text(self) -> IO[str]:
        source = self.source
        encoding = source.options.encoding or ("utf-8" if self._window.start else "utf-8-sig")
        # Servers log a stray byte as \xhh. Elsewhere it is kept until its line is known, and refused there.
        errors = "backslashreplace" if source.format == "log" else "surrogateescape"
        return io.TextIOWrapper(self.binary(), encoding, errors, "" if source.format in DELIMITED else None)

    def blocks(self, line: int = 1, length: int = BLOCK_LENGTH) -> Iterator[Block]:
        stream = self.text()
        while text := stream.read(length):
            rest = stream.readline(LONGEST_RECORD)
            if len(rest) == LONGEST_RECORD:
                raise self.source.error(line + text.count("\n"), "the line is over the 128 MiB limit")
            block = Block(text + rest, line)
            yield block
            line += block.text.count("\n")


class _Window(io.RawIOBase):
    """A range of a file's bytes. Closing it leaves the file open."""

    def __init__(self, file: io.FileIO, start: int, end: int) -> None:
        self._file = file
        self.start = self.position = start
        self._end = end

    def rewound(self) -> "_Window":
        return _Window(self._file, self.start, self._end)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self.position)
        count = self._file.readinto(memoryview(buffer)[: self._end - self.position])
        self.position += count
        return count


def file_names(paths: Paths) -> list[str]:
    """The files that paths and globs name, in order. A name that exists is never taken for a glob."""
    names: list[str] = []
    for path in paths if isinstance(paths, Iterable) and not isinstance(paths, str | io.IOBase) else [paths]:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"expected a path, a glob or a list of them, not {type(path).__name__}")
        name = os.path.expanduser(path)
        if os.path.lexists(name) or glob.escape(name) == name:
            names.append(name)
        elif matches := sorted(filter(os.path.isfile, glob.glob(name, recursive=True))):
            names += matches
        else:
            raise FileNotFoundError(errno.ENOENT, "No file matches", name)
    if not names:
        raise ValueError("the list of paths is empty")
    return names

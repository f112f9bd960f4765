"""What a user may name as input: files, globs, folders, standard input and open streams."""

import errno
import glob
import os
import re
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from docstore.errors import FileError

PathOrStream = str | os.PathLike[str] | IO[Any]
Paths = PathOrStream | Iterable[PathOrStream]

STANDARD_INPUT = "-"
COMPRESSIONS = ("gz", "bz2", "xz", "zst")


class SavedStream(os.PathLike[str]):
    """A stream can be read only once, so it is copied to a file that lasts as long as this object."""

    def __init__(self, stream: IO[Any], encoding: str | None) -> None:
        name = getattr(stream, "name", None)
        self.name = name if isinstance(name, str) and name else "<stream>"
        folder = tempfile.mkdtemp(prefix="docstore-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self._path = os.path.join(folder, "stream")
        with open(self._path, "wb") as file:
            while piece := stream.read(2**20):
                is_text = isinstance(piece, str)
                if is_text and encoding:
                    raise ValueError(f"encoding= does not apply to {self.name}, which is open as text")
                file.write(piece.encode(errors="surrogateescape") if is_text else piece)

    def __fspath__(self) -> str:
        return self._path

    def __repr__(self) -> str:
        return self.name


def save_streams(paths: Paths, encoding: str | None = None) -> list[str | os.PathLike[str]]:
    """The same input as a list of paths. The caller keeps the list for as long as it reads them."""
    return [_saved(path, encoding) for path in _listed(paths)]


def _saved(path: Any, encoding: str | None) -> str | os.PathLike[str]:
    if path == STANDARD_INPUT or path is sys.stdin:
        return SavedStream(getattr(sys.stdin, "buffer", sys.stdin), encoding)
    if not isinstance(path, str | os.PathLike):
        return SavedStream(path, encoding)
    if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):  # A pipe.
        with open(path, "rb") as pipe:
            return SavedStream(pipe, encoding)
    return path


def _listed(paths: Any) -> list[Any]:
    is_many = (
        isinstance(paths, Iterable) and not isinstance(paths, str | bytes) and not hasattr(paths, "read")
    )
    listed = list(paths) if is_many else [paths]
    for path in listed:
        if not (isinstance(path, str | os.PathLike) or hasattr(path, "read")):
            raise TypeError(f"expected a path, a glob, a stream or a list of them, not {type(path).__name__}")
    if not listed:
        raise ValueError("the list of paths is empty")
    return listed


def find_files(paths: Paths) -> Iterator[tuple[str, Path]]:
    """The name, as the user would know it, and the absolute path of each file, in order."""
    for path in _listed(paths):
        if isinstance(path, SavedStream):
            yield path.name, Path(path)
        else:
            yield from ((name, Path(name).absolute()) for name in _expanded(os.path.expanduser(path)))


def file_names(paths: Paths) -> list[str]:
    return [name for name, _ in find_files(paths)]


def _expanded(name: str) -> list[str]:
    """A name that exists is never taken for a glob."""
    if os.path.isdir(name):
        pattern, problem = os.path.join(glob.escape(name), "**"), "The folder has no files"
    elif os.path.lexists(name) or glob.escape(name) == name:
        if _is_open_store(name):
            raise FileError(f"{name} belongs to a database that is open, and cannot be read as input")
        return [name]
    else:
        pattern, problem = name, "No file matches"
    found = filter(os.path.isfile, glob.glob(pattern, recursive=True))
    if matches := sorted(it for it in found if not (_is_marker(it) or _is_open_store(it))):
        return matches
    raise FileNotFoundError(errno.ENOENT, problem, name)


def _is_marker(name: str) -> bool:
    """Hadoop, Spark and pyarrow leave these beside their part files. They hold no records."""
    return bool(
        re.fullmatch(r"_(SUCCESS|(common_)?metadata|(started|committed)_\w+)", os.path.basename(name))
    )


def _is_open_store(name: str) -> bool:
    """It goes by SQLite's side files, since merely opening and closing one of them would drop its locks."""
    store = re.sub(r"-(wal|shm|journal)$", "", os.path.realpath(name))
    return any(os.path.exists(store + ending) for ending in ("-wal", "-journal")) and os.path.exists(store)


def without_compression(file_name: str) -> str:
    return re.sub(rf"\.({'|'.join(COMPRESSIONS)})$", "", file_name)

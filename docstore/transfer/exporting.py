"""Documents into a file, a stream or a folder of part files. A file is replaced only once it is whole."""

import gzip
import io
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

from docstore.errors import FileError
from docstore.formats.options import format_in_name
from docstore.formats.writers import Writer
from docstore.values.codec import Document

Target = str | os.PathLike[str] | IO[str]


def export(documents: Iterable[Document], target: Target, format: str | None = None, **options: Any) -> int:
    """Gives the number of documents. A path that ends in a slash, or names a folder, gets part files."""
    if not isinstance(target, str | os.PathLike):
        if not hasattr(target, "write"):
            raise TypeError(f"expected a path or an open text stream, not {type(target).__name__}")
        return Writer.of(format or _implied(options, "jsonl"), **options).write_text(documents, target)
    path = Path(target).expanduser()
    if path.is_dir() or os.fspath(target).endswith(("/", os.sep)):
        writer = Writer.of(format or _implied(options, "tsv"), default_header=False, **options)
        return _write_parts(writer, documents, path)
    format = format or format_in_name(path) or _implied(options, "")
    if not format:
        endings = ".jsonl, .json, .csv, .tsv or .bson"
        raise FileError(f"{target}: the name shows no format. End it in {endings}, or pass format=")
    return _write_file(Writer.of(format, **options), documents, path)


def _implied(options: dict[str, Any], default: str) -> str:
    return "csv" if options.get("separator") else default


def _write_file(writer: Writer, documents: Iterable[Document], path: Path) -> int:
    with _replacing(path) as file:
        if path.suffix.lower() != ".gz":
            return writer.write_bytes(documents, file)
        # With no name or time in it, the same documents give the same bytes.
        with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed, io.BufferedWriter(packed) as stream:
            return writer.write_bytes(documents, cast(IO[bytes], stream))


def _write_parts(writer: Writer, documents: Iterable[Document], folder: Path) -> int:
    """Hadoop's layout. An earlier run's parts go, and other files stay."""
    is_new = not folder.is_dir()
    folder.mkdir(exist_ok=True)
    part = folder / "part-r-00000"
    try:
        count = _write_file(writer, documents, part)
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise
    for stale in set(folder.glob("part-r-" + "[0-9]" * 5)) - {part}:
        stale.unlink()
    (folder / "_SUCCESS").touch()
    return count


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    if path.exists() and not path.is_file():  # A pipe or a device is written to, never replaced.
        with open(path, "wb") as file:
            yield file
        return
    final = path.resolve()
    draft = final.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with open(draft, "xb") as file:
            if final.exists():
                shutil.copymode(final, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(final)
    except OSError as error:
        if error.filename == str(draft):
            raise type(error)(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        with suppress(OSError):
            draft.unlink()

"""Writing documents to a file, a stream or a folder of part files.

An older file is replaced only once the new one is whole.
"""

import codecs
import io
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from docstore.columns.table_sources import table_of
from docstore.errors import FileError
from docstore.formats.file_format import FileFormat
from docstore.formats.options import WriteOptions
from docstore.formats.paths import COMPRESSIONS
from docstore.formats.registry import OUTPUT_FORMATS, format_in_name, format_named
from docstore.runtime.polars import why_unusable
from docstore.values.codec import Document

Target = str | os.PathLike[str] | IO[Any]


def export(documents: Iterable[Document], target: Target, format: str | None = None, **given: Any) -> int:
    """Write the documents, and give their number. A folder, or a path ending in a slash, gets part files."""
    options = WriteOptions.parse(given)
    implied = "csv" if options.separator else None
    if not isinstance(target, str | os.PathLike):
        if not hasattr(target, "write"):
            raise TypeError(f"expected a path or an open stream, not {type(target).__name__}")
        return _write(documents, target, _output_format(format or implied or "jsonl", options), options)
    path = Path(target).expanduser()
    if path.is_dir() or os.fspath(target).endswith(("/", os.sep)):
        chosen = _output_format(format or implied or "tsv", options)
        return _write_parts(documents, path, chosen, replace(options, header=bool(options.header)))
    named = format_in_name(path.name)
    if not (format := format or (named.name if named else implied)):
        endings = ", ".join(f".{name}" for name in OUTPUT_FORMATS)
        raise FileError(f"{target}: the name shows no format. End it in one of {endings}, or pass format=")
    return _write_file(documents, path, _output_format(format, options), options)


def _output_format(name: str, options: WriteOptions) -> FileFormat:
    format = format_named(name, OUTPUT_FORMATS)
    for option, value in vars(options).items():
        if value is not None and option not in (["fields"] if format.write_table else format.options):
            raise ValueError(f"{option}= does not apply to the {format.name} format")
    return format


def _write(documents: Iterable[Document], stream: IO[Any], format: FileFormat, options: WriteOptions) -> int:
    takes_bytes = isinstance(stream, io.RawIOBase | io.BufferedIOBase) or "b" in str(
        getattr(stream, "mode", "")
    )
    if not (format.is_text or takes_bytes):
        raise ValueError(f"{format.name} is not text, so it needs a path or a binary stream to be written to")
    if format.write_table:
        if reason := why_unusable():
            raise FileError(f"{format.name.capitalize()} needs Polars. {reason}")
        return format.write_table(table_of(documents).typed(options.fields), stream)
    assert format.write
    if format.is_text and takes_bytes:
        return format.write(documents, codecs.getwriter("utf-8")(stream), options)  # type: ignore[arg-type]
    return format.write(documents, stream, options)


def _write_file(documents: Iterable[Document], path: Path, format: FileFormat, options: WriteOptions) -> int:
    with ExitStack() as stack:
        stream = stack.enter_context(_replacing(path))
        if (compression := path.suffix[1:].lower()) in COMPRESSIONS:
            from xopen import xopen

            level = 6 if compression == "gz" else None  # That is gzip's own default, and xopen's is 1.
            stream = stack.enter_context(xopen(stream, "wb", level, threads=0, format=compression))
        return _write(documents, stream, format, options)


def _write_parts(
    documents: Iterable[Document], folder: Path, format: FileFormat, options: WriteOptions
) -> int:
    """Write a folder as Hadoop does: `part-r-00000`, then `_SUCCESS`.

    The parts of an earlier run are removed, and other files stay.
    """
    is_new = not folder.is_dir()
    folder.mkdir(exist_ok=True)
    part = folder / "part-r-00000"
    try:
        count = _write_file(documents, part, format, options)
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

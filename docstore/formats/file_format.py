"""The record of a file format. Each format's module defines one, and `registry.py` lists them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any

from docstore.formats.options import WriteOptions
from docstore.formats.wanted import Wanted
from docstore.values.codec import Document

if TYPE_CHECKING:
    from docstore.formats.input_file import InputFile, LineBlock, Reading
    from docstore.formats.records import RecordBatch
    from docstore.formats.typed_table import TypedTable


@dataclass(frozen=True)
class FileFormat:
    name: str
    endings: tuple[str, ...] = ()  # Each is also accepted as `format=`.
    options: tuple[str, ...] = ()  # The reading options that it has, besides those of every format.
    is_text: bool = True
    # By default a stray byte is kept until its line is known, and refused there.
    decoding_errors: str = "surrogateescape"
    unit: str = "line"  # What the numbers in messages count.
    # A server appends to a log, so its bad lines are skipped, and records that were loaded before are known.
    is_log: bool = False

    # Detection. `recognises` gets the first lines of a text file, and `starts` the first bytes of any file.
    recognises: Callable[[list[str]], bool] | None = None
    starts: Callable[[bytes], bool] | None = None
    # It gets the start of the text, and may refuse the file, or settle its `layout`.
    inspect: Callable[[InputFile, str], InputFile] | None = None
    # It gets all the files of one load that have this same function, and settles what they have to share.
    reconcile: Callable[[list[InputFile]], list[InputFile]] | None = None

    # A format with one record a line has `parse_block`, so that any process can parse any block.
    parse_block: Callable[[InputFile, LineBlock], RecordBatch] | None = None
    # It may also be able to give only some fields, and tell from a block whether that saves most of the work.
    pick_fields: Callable[[InputFile, LineBlock, Wanted], RecordBatch] | None = None
    picks_quickly: Callable[[LineBlock], bool] | None = None
    header_prefix: bytes | None = None  # A line that starts with this describes the lines after it.
    # Any other has `read`, which leaves out the given number of records at the start, and `raw_records`,
    # which gives the bytes of those same records, to compare with what has been loaded.
    read: Callable[[Reading, int], Iterator[RecordBatch]] | None = None
    raw_records: Callable[[Reading], Iterator[list[bytes]]] | None = None

    # The name of its `record_frames.FrameReader`, which is imported, with Polars, only for large input.
    frame_reader: str | None = None

    # It gets a text stream if `is_text`, and gives the number of documents.
    write: Callable[[Iterable[Document], IO[Any], WriteOptions], int] | None = None
    # A format with typed columns has this instead. It takes the option `fields`.
    write_table: Callable[[TypedTable, IO[bytes]], int] | None = None

"""Records as the rows of a Polars frame. Only large inputs import this.

A format's frame reader takes the lines that it is sure of, and leaves the rest to the Python reader.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast

import polars as pl

from docstore.formats import readers
from docstore.formats.frames.typed_columns import Typed
from docstore.formats.input_file import FRAME_BLOCK_LENGTH, InputFile, LineBlock, Reading
from docstore.formats.records import RecordBatch, Skipped
from docstore.formats.wanted import Wanted
from docstore.runtime.threads import map_on_threads
from docstore.values.codec import Document

LONGEST_LINE = 2**15
# With more groups, the regex engine gives up its one-pass matcher for one that is several times slower.
_MOST_GROUPS = 15
# Polars would take some names for patterns, and BSON some for the marks of a type.
_SPECIAL_NAME = re.compile(r"[$^*].*|.*\0.*|", re.DOTALL)


class RecordFrame(NamedTuple):
    """A row for each record, and a column for each field, in the documents' order.

    It has the types of `typed_columns.DTYPES`. A null is None, or a missing field in an `optional` column."""

    frame: pl.DataFrame
    optional: Collection[str]
    others: dict[int, Document]  # What the Python reader gave, by position. Those rows mean nothing.
    lines: pl.Series
    skipped: list[Skipped]

    def others_batch(self) -> RecordBatch:
        return RecordBatch(list(self.others.values()), self.lines.gather(list(self.others)).to_list())


class FrameReader(Protocol):
    """The module that `FileFormat.frame_reader` names."""

    def prepare(self, reading: Reading, skip: int) -> bool:
        """Whether Polars can read most records, after the first `skip`. It may settle `reading.file`."""

    def blocks(self, reading: Reading, skip: int, wanted: Wanted) -> Iterator[Any]:
        """Only a format that is not text has this. The others parse blocks of lines."""

    def parse_frames(self, file: InputFile, block: Any, wanted: Wanted) -> Iterator[RecordFrame]: ...


def read_frames(
    reading: Reading, first: int, header: bytes, wanted: Wanted, threads: int
) -> Iterator[RecordFrame]:
    """The records of a file of any format, as `readers.batches` gives them."""
    if reading.file.text_size < readers.WORTH_A_FRAME or not prepare_frames(reading):
        yield from map(as_frame, _picked_batches(reading, first, header, wanted))
        return
    file = reading.file
    is_text = file.format.is_text
    blocks = (
        reading.blocks(first, header, FRAME_BLOCK_LENGTH) if is_text else blocks_after(reading, 0, wanted)
    )
    for found in map_on_threads(lambda block: list(parse_frames(file, block, wanted)), blocks, threads):
        yield from found


def blocks_after(reading: Reading, skip: int, wanted: Wanted = None) -> Iterator[Any]:
    """What `parse_frames` takes, for a prepared file whose records are not simply its lines."""
    file = reading.file
    if file.format.is_text:
        return reading.blocks(length=FRAME_BLOCK_LENGTH)
    return _reader(file).blocks(reading, skip, _with_file_field(file, wanted))


def _picked_batches(reading: Reading, first: int, header: bytes, wanted: Wanted) -> Iterator[RecordBatch]:
    file = reading.file
    if wanted is None or not (pick := file.format.pick_fields):
        return readers.batches(reading, first, header)
    wanted, blocks = _with_file_field(file, wanted), reading.blocks(first, header, FRAME_BLOCK_LENGTH)
    return (readers.with_file_field(file, pick(file, block, wanted)) for block in blocks)


def _with_file_field(file: InputFile, wanted: Wanted) -> Wanted:
    field = file.options.file_field
    return {**wanted, field: None} if field and wanted is not None else wanted


def has_quick_fields(reading: Reading) -> bool:
    """Whether `read_frames` gives a few fields much faster than Python's readers give whole documents."""
    if prepare_frames(reading):
        return True
    is_quick = reading.file.format.picks_quickly
    return bool(is_quick and (block := next(reading.blocks(length=2**16), None)) and is_quick(block))


def prepare_frames(reading: Reading, skip: int = 0) -> bool:
    """Whether `parse_frames` may be given the reading's blocks, with its `file` as this leaves it."""
    field = reading.file.options.file_field
    is_possible = reading.file.format.frame_reader and (not field or are_column_names([field]))
    return bool(is_possible) and _reader(reading.file).prepare(reading, skip)


def parse_frames(file: InputFile, block: LineBlock, wanted: Wanted = None) -> Iterator[RecordFrame]:
    """The same records as the Python reader gives."""
    field = file.options.file_field
    for records in _reader(file).parse_frames(file, block, _with_file_field(file, wanted)):
        if field and field in records.frame:  # Python says where it differs from the file's name.
            own = records.frame[field].to_list()
            found = [records.others.get(position, {field: value}) for position, value in enumerate(own)]
            readers.with_file_field(file, RecordBatch(found, records.lines.to_list()))
        elif field:
            readers.with_file_field(file, records.others_batch())
            records = records._replace(frame=records.frame.with_columns(pl.lit(file.name).alias(field)))
        yield records


def _reader(file: InputFile) -> FrameReader:
    return cast(FrameReader, import_module(str(file.format.frame_reader)))


def are_column_names(names: Collection[str]) -> bool:
    return not any(map(_SPECIAL_NAME.fullmatch, names))


def as_frame(batch: RecordBatch) -> RecordFrame:
    frame, lines = pl.DataFrame(height=len(batch.lines)), pl.Series(batch.lines, dtype=pl.Int64)
    return RecordFrame(frame, (), dict(enumerate(batch.documents)), lines, batch.skipped)


def lines_of(data: bytes) -> pl.Series | None:
    """None if they are not UTF-8."""
    # Polars would take these first bytes for zlib's, or for a byte order mark.
    padding = data.startswith((b"x", b"\xef"))
    try:
        return pl.read_lines(b"\n" + data if padding else data).to_series().slice(padding)
    except pl.exceptions.ComputeError:
        return None


def capture(
    lines: pl.Series, names: list[str], pattern_for: Callable[[list[str]], tuple[str, list[str]]]
) -> tuple[dict[str, pl.Series], pl.Series]:
    """The text of each field, and whether each line fits.

    `pattern_for` gives the pattern with a group for each of some names, and those names in its order."""
    texts: dict[str, pl.Series] = {}
    fits = lines.str.len_bytes() <= LONGEST_LINE
    for start in range(0, len(names) or 1, _MOST_GROUPS):
        pattern, groups = pattern_for(names[start : start + _MOST_GROUPS])
        found = lines.set(~fits, "").str.extract_groups(f"^{pattern}()$").struct.unnest()
        fits &= found.to_series(-1).is_not_null()
        texts.update(zip(groups, found, strict=False))
    return {name: texts[name] for name in names}, fits


def where_sure(is_read: pl.Series, columns: Mapping[str, Typed]) -> pl.Series:
    for column in columns.values():
        is_read = is_read if column.is_sure is None else is_read & column.is_sure
    return is_read


def with_others(
    columns: Mapping[str, Typed],
    is_read: pl.Series,
    numbers: pl.Series,
    others: RecordBatch,
    optional: Collection[str] = (),
) -> RecordFrame:
    """From a row for each numbered line, of which some `is_read`, and what Python made of the rest."""
    theirs = pl.Series(others.lines, dtype=pl.Int64)
    is_record = is_read | numbers.is_in(theirs.implode()) if others.lines else is_read
    frame = pl.DataFrame({name: it.values for name, it in columns.items()} or None, height=len(numbers))
    if not is_record.all():
        frame, numbers = frame.filter(is_record), numbers.filter(is_record)
    documents = dict(zip(numbers.search_sorted(theirs).to_list(), others.documents, strict=True))
    return RecordFrame(frame, optional, documents, numbers, others.skipped)


def line_numbers(block: LineBlock, lines: pl.Series) -> pl.Series:
    return pl.int_range(block.first_line, block.first_line + len(lines), eager=True)

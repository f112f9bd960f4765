"""Files cut into pieces that any process can read, for jobs that run without a load."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from docstore.errors import FileError, LoadWarning, warn
from docstore.formats.input_file import InputFile, Reading
from docstore.formats.paths import Paths
from docstore.formats.readers import batches, parse_block
from docstore.formats.records import RecordBatch, no_records
from docstore.formats.wanted import Wanted

if TYPE_CHECKING:
    from docstore.formats.frames.record_frames import RecordFrame

SPLIT_BYTES = 4 * 2**20

Records = TypeVar("Records", RecordBatch, "RecordFrame")


@dataclass(frozen=True)
class Split:
    """A range of a file. Its first line's number takes a reading of all before it, so it may be unknown."""

    file: InputFile
    start: int
    size: int
    first_line: int | None = 1
    header: bytes = b""

    def read(self) -> Iterator[RecordBatch]:
        return self._located(partial(batches, header=self.header))

    def frames(self, wanted: "Wanted", threads: int = 1) -> Iterator["RecordFrame"]:
        """The split's records as frames. Polars must be usable."""
        from docstore.formats.frames.record_frames import read_frames

        return self._located(partial(read_frames, header=self.header, wanted=wanted, threads=threads))

    def _located(self, read: Callable[[Reading, int], Iterator[Records]]) -> Iterator[Records]:
        if self.first_line:
            yield from self._read(read, self.first_line)
            return
        try:
            for batch in self._read(read, 1):
                for skipped in batch.skipped:
                    skipped.lines_before = partial(self.file.count_lines, 0, self.start)
                yield batch
        except FileError:
            list(
                self._read(read, 1 + self.file.count_lines(0, self.start))
            )  # Fails again, at the right line.
            raise

    def _read(self, read: Callable[[Reading, int], Iterator[Records]], first_line: int) -> Iterator[Records]:
        with self.file.open(self.start, self.start + self.size) as reading:
            found = read(reading, first_line)
            yield from _with_a_record(reading, found) if self.size == self.file.size else found
        for message in reading.warnings:
            warn(message, LoadWarning)


def whole_files(paths: Paths, **options: Any) -> list[Split]:
    """A file that is named twice is read once."""
    from docstore.formats.detect import input_files  # It imports every format, which only files need.

    distinct: dict[object, InputFile] = {}
    for file in input_files(paths, options):
        distinct.setdefault(file.path.resolve(), file)
    return [Split(file, 0, file.size) for file in distinct.values()]


def splits(paths: Paths, **options: Any) -> list[Split]:
    """Every line of every file is in exactly one split."""
    return [split for whole in whole_files(paths, **options) for split in _cut(whole.file)]


def _cut(file: InputFile) -> list[Split]:
    if not file.is_divisible or file.size <= SPLIT_BYTES:
        return [Split(file, 0, file.size)]
    with file.open() as reading:
        # No single piece can tell that the whole file is of another format.
        parsed = (parse_block(file, block) for block in reading.blocks(length=2**12))
        next((batch for batch in _with_a_record(reading, parsed) if batch.documents), None)
        has_header = bool(next(reading.blocks(length=2**16)).header_after(file.format.header_prefix))
    # Raw lines hold their numbers, and a header may be replaced by a later one: both take a reading.
    needs_reading = has_header or file.format.name == "lines"
    pieces, start, line, header = [], 0, 1, b""
    while start < file.size:
        end = file.next_line_start(start + SPLIT_BYTES)
        pieces.append(Split(file, start, end - start, line if needs_reading or not start else None, header))
        if needs_reading:
            with file.open(start, end) as reading:
                for block in reading.blocks(line, header):
                    line += block.data.count(b"\n")
                    header = block.header_after(file.format.header_prefix)
        start = end
    return pieces


def _with_a_record(reading: Reading, found: Iterable[Records]) -> Iterator[Records]:
    """The batches of a whole file, and then an error if it held only bad records."""
    has_record, first_skipped, file = False, None, reading.file
    for batch in found:
        has_record = has_record or len(batch.lines) > 0
        first_skipped = first_skipped or next(iter(batch.skipped), None)
        yield batch
    is_half_a_line = first_skipped == 1 and reading.is_unfinished and not file.count_lines(0, file.size)
    if (
        first_skipped
        and not has_record
        and not (is_half_a_line and (file.format.is_log or file.is_named_log))
    ):
        raise no_records(file, first_skipped)

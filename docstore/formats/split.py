"""Files cut into pieces that any process can read, for jobs that run without a load."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from docstore.errors import FileError, LoadWarning, warn
from docstore.formats.detect import sources
from docstore.formats.readers import BLOCK_PARSERS, batches
from docstore.formats.records import Batch, no_records
from docstore.formats.source import Paths, Source

SPLIT_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Split:
    """Numbering a split's lines means reading all that comes before, so it waits until a number is needed."""

    source: Source
    start: int
    size: int
    first_line: int | None = 1

    def read(self) -> Iterator[Batch]:
        if self.first_line:
            yield from self._read(self.first_line)
            return
        try:
            for batch in self._read(1):
                for skipped in batch.skipped:
                    skipped.lines_before = partial(self.source.count_lines, 0, self.start)
                yield batch
        except FileError:
            list(self._read(1 + self.source.count_lines(0, self.start)))  # Fails again, at the right line.
            raise

    def _read(self, first_line: int) -> Iterator[Batch]:
        with self.source.open(self.start, self.start + self.size) as reading:
            found = batches(reading, first_line)
            yield from _with_a_record(self.source, found) if self.size == self.source.size else found
        for remark in reading.remarks:
            warn(remark, LoadWarning)


def splits(paths: Paths, **options: Any) -> list[Split]:
    """Every line of every file is in exactly one split. A file that is named twice is read once."""
    distinct: dict[object, Source] = {}
    for source in sources(paths, options):
        distinct.setdefault(source.path.resolve(), source)
    return [split for source in distinct.values() for split in _cut(source)]


def _cut(source: Source) -> list[Split]:
    divisible = source.format in BLOCK_PARSERS and not (source.gzipped or source.options.encoding)
    if not divisible or source.size <= SPLIT_BYTES:
        return [Split(source, 0, source.size)]
    with source.open() as reading:
        # No single piece can tell that the whole file is of another format.
        parsed = (BLOCK_PARSERS[source.format](source, block) for block in reading.blocks(length=2**12))
        next((batch for batch in _with_a_record(source, parsed) if batch.documents), None)
    pieces, start, line = [], 0, 1
    while start < source.size:
        end = source.next_line_start(start + SPLIT_BYTES)
        if source.format == "lines":  # Its documents hold their numbers.
            pieces.append(Split(source, start, end - start, line))
            line += source.count_lines(start, end)
        else:
            pieces.append(Split(source, start, end - start, None if start else 1))
        start = end
    return pieces


def _with_a_record(source: Source, found: Iterable[Batch]) -> Iterator[Batch]:
    """The batches of a whole file, and then an error if it held only bad records."""
    has_record, first_skipped = False, None
    for batch in found:
        has_record = has_record or bool(batch.documents)
        first_skipped = first_skipped or next(iter(batch.skipped), None)
        yield batch
    if first_skipped and not has_record:
        raise no_records(source, first_skipped)

"""Files cut into pieces that any process can read, for jobs that run without a load."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from docstore.errors import LoadWarning
from docstore.formats.detect import sources
from docstore.formats.readers import BLOCK_PARSERS, batches
from docstore.formats.records import Batch, no_records
from docstore.formats.source import Paths, Source

SPLIT_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Split:
    source: Source
    start: int
    size: int
    first_line: int = 1

    def read(self) -> Iterator[Batch]:
        with self.source.open(self.start, self.start + self.size) as reading:
            found = batches(reading, self.first_line)
            yield from _with_a_record(self.source, found) if self.size == self.source.size else found
        for remark in reading.remarks:
            warnings.warn(remark, LoadWarning, stacklevel=2)


def splits(paths: Paths, **options: Any) -> list[Split]:
    """Every line of every file is in exactly one split. A file that is named twice is read once."""
    distinct: dict[object, Source] = {}
    for source in sources(paths, options):
        distinct.setdefault(source.path.resolve(), source)
    return [split for source in distinct.values() for split in _cut(source)]


def _cut(source: Source) -> list[Split]:
    whole = [Split(source, 0, source.size)]
    divisible = source.format in BLOCK_PARSERS and not (source.gzipped or source.options.encoding)
    if not divisible or source.size <= SPLIT_BYTES:
        return whole
    pieces, start, line = [], 0, 1
    with source.open() as reading:
        # No single piece can tell that the whole file is of another format.
        parsed = (BLOCK_PARSERS[source.format](source, block) for block in reading.blocks(length=2**12))
        next((batch for batch in _with_a_record(source, parsed) if batch.documents), None)
        stream = reading.binary()
        while data := stream.read(SPLIT_BYTES):
            while not data.endswith(b"\n") and (rest := stream.readline(2**20)):
                if len(data) > 16 * SPLIT_BYTES:
                    return whole
                data += rest
            pieces.append(Split(source, start, len(data), line))
            start += len(data)
            line += data.count(b"\n") + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)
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

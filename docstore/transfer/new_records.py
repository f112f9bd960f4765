"""Reads just those records of a file that the collection has not loaded."""

from collections.abc import Iterable, Iterator
from itertools import chain

from docstore.formats.input_file import BLOCK_LENGTH, LineBlock, Reading
from docstore.formats.readers import batches_after, parse_block
from docstore.transfer.history import ScannedFile
from docstore.values.codec import Document


def new_blocks(reading: Reading, scanned: ScannedFile, length: int = BLOCK_LENGTH) -> Iterator[LineBlock]:
    """The blocks of new lines, for a format with one record a line."""
    for block, start, end in _placed_blocks(reading, scanned, length):
        runs = list(scanned.new_runs(start, end))
        if runs == [(start, end)]:
            yield block
        elif runs:
            yield from _cut(reading, block, ((first - start, stop - start) for first, stop in runs))


def completed_document(reading: Reading, scanned: ScannedFile, index: int) -> tuple[int, Document] | None:
    """Parse the one record at this index. Gives its line and its document, or None if it is malformed."""
    file = reading.file
    if file.format.parse_block:
        block, start = next((it, start) for it, start, end in _placed_blocks(reading, scanned) if index < end)
        found = (
            parse_block(file, line) for line in _cut(reading, block, [(index - start, index - start + 1)])
        )
    else:
        found = (batch for batch in batches_after(reading, index) if batch.lines or batch.skipped)
    for batch in found:
        if batch.lines and batch.lines[0] == min(chain(batch.lines, batch.skipped)):
            return batch.lines[0], batch.documents[0]
        break
    return None


def _placed_blocks(
    reading: Reading, scanned: ScannedFile, length: int = BLOCK_LENGTH
) -> Iterator[tuple[LineBlock, int, int]]:
    """Each block, with the indexes at which its lines start and end."""
    start = scanned.first_read
    for block in reading.blocks(scanned.omitted + start + 1, scanned.header, length):
        end = start + reading.next_line - block.first_line
        yield block, start, end
        start = end


def _cut(reading: Reading, block: LineBlock, runs: Iterable[tuple[int, int]]) -> Iterator[LineBlock]:
    """A block for each of these ranges of the block's lines."""
    lines, done, header = block.data.splitlines(keepends=True), 0, block.header
    for start, end in runs:
        header = LineBlock(b"".join(lines[done:start]), 0, header).header_after(
            reading.file.format.header_prefix
        )
        yield LineBlock(b"".join(lines[start:end]), block.first_line + start, header)
        done = start

"""How a load's new records become rows: by Python or by Polars, in this thread or on other cores."""

from collections.abc import Generator, Iterator
from functools import partial

from docstore.columns.threshold import is_worthwhile
from docstore.formats.input_file import BLOCK_LENGTH, FRAME_BLOCK_LENGTH, Reading
from docstore.formats.readers import batches_after
from docstore.runtime import polars
from docstore.runtime.pool import lease_pool, worker_count
from docstore.runtime.threads import map_on_threads
from docstore.transfer.history import ScannedFile
from docstore.transfer.new_records import new_blocks
from docstore.transfer.rows import EncodedRows, batch_rows, first_id, parse_rows

# With fewer new lines than this, starting workers takes longer than they save.
PARALLEL_LINES = 100_000
# Reading a block with Polars has a fixed cost, in which Python could read this many lines.
FRAME_LINES = 3_000
# Blocks are large, because every field of a block costs several calls to Polars.
_COLUMNS_BLOCK_LENGTH = 2**21
_MOST_THREADS = 3  # The one thread that inserts could not keep up with more.


class Encoder:
    def __init__(self, workers: int | None) -> None:
        self._workers = workers
        self._new_lines = 0
        self._is_worth_polars = False

    def rows(
        self, reading: Reading, scanned: ScannedFile, later_bytes: int
    ) -> Generator[EncodedRows, None, None]:
        """Encode the file's new records as rows.

        `later_bytes` is the size of the load's remaining files. With it, many small files count as one large
        load.
        """
        file = scanned.file
        self._new_lines += (new_lines := scanned.is_loaded.count(0))
        expected = self._new_lines + new_lines * later_bytes // max(file.size, 1)
        # A load gains from Polars at half the size that a job does, since it has more work for each record.
        self._is_worth_polars |= is_worthwhile(2 * expected)
        # Each run of new lines between loaded ones is a block of its own, and Polars is slow on small ones.
        later_runs = scanned.is_loaded.count(b"\1\0", scanned.is_loaded.index(0))
        is_scattered = new_lines < FRAME_LINES * later_runs
        uses_polars = self._is_worth_polars and not is_scattered and not polars.why_unusable()
        first_new = scanned.is_loaded.index(0)
        if uses_polars and new_lines >= FRAME_LINES:
            from docstore.formats.frames.record_frames import prepare_frames

            if prepare_frames(reading, first_new):
                yield from self._by_polars(reading, scanned)
                return
        if file.format.parse_block:
            is_large = self._new_lines >= PARALLEL_LINES and new_lines >= PARALLEL_LINES // 20
            yield from self._by_python(reading, scanned, uses_polars, worker_count(self._workers, is_large))
            return
        for batch in batches_after(reading, first_new):
            yield batch_rows(file, batch, first_id(), uses_polars)

    def _by_python(
        self, reading: Reading, scanned: ScannedFile, has_columns: bool, workers: int
    ) -> Iterator[EncodedRows]:
        length = _COLUMNS_BLOCK_LENGTH if has_columns else BLOCK_LENGTH
        tasks = ((block, first_id()) for block in new_blocks(reading, scanned, length))
        parse = partial(parse_rows, scanned.file, has_columns)
        if workers == 1:
            yield from map(parse, tasks)
            return
        with lease_pool(workers) as pool:
            yield from pool.map(parse, tasks)

    def _by_polars(self, reading: Reading, scanned: ScannedFile) -> Iterator[EncodedRows]:
        from docstore.formats.frames.record_frames import blocks_after
        from docstore.transfer.frame_rows import parse_frame_rows

        if reading.file.format.parse_block:
            blocks = new_blocks(reading, scanned, FRAME_BLOCK_LENGTH)
        else:
            blocks = blocks_after(reading, scanned.is_loaded.index(0))
        tasks = ((block, first_id()) for block in blocks)
        threads = min(worker_count(self._workers, is_large=True), _MOST_THREADS)
        for found in map_on_threads(partial(parse_frame_rows, reading.file), tasks, threads):
            yield from found

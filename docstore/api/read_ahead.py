"""Looking at the rest of a cursor without using it up."""

import os
import weakref
from collections import deque
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

from docstore.commands import ResultStream
from docstore.formats.output import SPOOL_BYTES


class ReadAhead:
    """A `ResultStream` that keeps the batches which were looked at until the cursor asks for them."""

    def __init__(self, stream: ResultStream) -> None:
        self._stream = stream
        self._spool = SpooledTemporaryFile(SPOOL_BYTES)  # noqa: SIM115
        self._waiting: deque[tuple[int, int]] = deque()  # Where each batch starts, and its length.
        self._error: BaseException | None = None  # Raised again for the cursor, which must not end early.
        weakref.finalize(self, self._spool.close)

    def look_ahead(self, size: int) -> Iterator[bytes]:
        """Every remaining batch."""
        for start, length in list(self._waiting):
            yield self._read(start, length)
        while batch := self._fetch(size):
            self._waiting.append((self._spool.seek(0, os.SEEK_END), self._spool.write(batch)))
            yield batch

    def batch(self, size: int) -> bytes:
        return self._read(*self._waiting.popleft()) if self._waiting else self._fetch(size)

    @property
    def is_done(self) -> bool:
        return self._stream.is_done and not self._waiting and self._error is None

    def close(self) -> None:
        self._stream.close()
        self._waiting.clear()
        self._spool.close()

    def _fetch(self, size: int) -> bytes:
        if self._error:
            raise self._error
        try:
            return self._stream.batch(size)
        except BaseException as error:
            self._error = error
            raise

    def _read(self, start: int, length: int) -> bytes:
        self._spool.seek(start)
        return self._spool.read(length)

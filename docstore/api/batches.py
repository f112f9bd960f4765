"""Iterating over a command's results, which arrive in batches."""

import pprint
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from types import GenericAlias
from typing import Any, TypeVar

import bson
from bson import CodecOptions

from docstore.api.display import Displayed
from docstore.api.read_ahead import ReadAhead
from docstore.api.session import Session
from docstore.columns.table_sources import Found
from docstore.commands import ResultStream
from docstore.commands.cursors import FIRST_BATCH
from docstore.values import codec

LATER_BATCHES = 500

_Self = TypeVar("_Self", bound="BatchReader")


class BatchReader(Displayed):
    """What `Cursor` and `CommandCursor` share, with the shell's spellings."""

    address = None

    def __init__(
        self, options: CodecOptions[Any], session: Session, stream: ResultStream | None = None
    ) -> None:
        self.session = session
        self.retrieved = 0
        self._codec_options = options
        self._stream: ResultStream | ReadAhead | None = stream
        self._buffer: deque[Any] = deque()
        self._batch = b""  # The last one fetched. The buffer holds what is left of it, decoded.
        self._batch_size = 0
        self._is_closed = False
        self._is_raw = False  # Give each batch whole, as BSON.

    def __class_getitem__(cls, document_type: Any) -> GenericAlias:
        return GenericAlias(cls, document_type)

    def _open(self) -> ResultStream:
        """The stream of a reader that was made without any."""
        raise NotImplementedError

    def _refill(self) -> bool:
        if self._is_closed:
            return False
        size = self._batch_size or (LATER_BATCHES if self.retrieved else FIRST_BATCH)
        try:
            stream = self._stream = self._stream or self._open()
            batch = self._batch = stream.batch(size)
            if batch:
                self._buffer.extend(self._decoded(batch))
        except BaseException:
            self.close()
            raise
        self.retrieved += len(self._buffer)
        self._is_closed = stream.is_done
        return bool(batch)

    def _peek(self, limit: int | None = None) -> Iterable[Any]:
        return list(islice(chain.from_iterable(map(self._decoded, self._unread_chunks())), limit))

    def _documents(self) -> Found:
        return Found(self._unread_chunks, self._codec_options)

    def _unread_chunks(self) -> Iterator[bytes]:
        """The remaining documents as BSON, with none used up."""
        if self._buffer:
            yield (
                self._batch
                if self._is_raw
                else b"".join(list(codec.split(self._batch))[-len(self._buffer) :])
            )
        if self._stream is None or self._is_closed:
            return
        if not isinstance(self._stream, ReadAhead):
            self._stream = ReadAhead(self._stream)
        yield from self._stream.look_ahead(self._batch_size or LATER_BATCHES)

    def _decoded(self, chunk: bytes) -> list[Any]:
        return [chunk] if self._is_raw else bson.decode_all(chunk, self._codec_options)

    def __iter__(self: _Self) -> _Self:
        return self

    def __next__(self) -> Any:
        """The next document. Raises StopIteration if there is none."""
        if self._buffer or self._refill():
            return self._buffer.popleft()
        raise StopIteration

    next = __next__

    def to_list(self, length: int | None = None) -> list[Any]:
        """A list of the remaining documents, or of the next `length`."""
        if length is not None and length < 1:
            raise ValueError(f"length must be at least 1, not {length}")
        return list(islice(self, length))

    def batch_size(self: _Self, batch_size: int) -> _Self:
        """Fetch this many documents at a time. The results stay the same."""
        self._batch_size = checked_count("batch_size", batch_size)
        return self

    @property
    def alive(self) -> bool:
        """Whether there may be more documents to read."""
        return bool(self._buffer) or not self._is_closed

    @property
    def cursor_id(self) -> int | None:
        """None before the first read, and 0 once nothing is left to fetch."""
        return None if self._stream is None else 0 if self._is_closed else id(self._stream)

    def close(self) -> None:
        """Stop fetching, and let go of the snapshot that the cursor reads."""
        self._is_closed = True
        if self._stream:
            self._stream.close()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def hasNext(self) -> bool:
        """Whether another document follows."""
        return bool(self._buffer) or self._refill()

    def toArray(self) -> list[Any]:
        """A list of the remaining documents."""
        return list(self)

    def forEach(self, function: Callable[[Any], object]) -> None:
        """Call `function` on each remaining document."""
        for document in self:
            function(document)

    def map(self, function: Callable[[Any], Any]) -> list[Any]:
        """A list of what `function` gives for each remaining document."""
        return [function(document) for document in self]

    def itcount(self) -> int:
        """Count the remaining documents by reading them."""
        return sum(1 for _ in self)

    def batchSize(self: _Self, size: int) -> _Self:
        """The shell's `batch_size`."""
        return self.batch_size(size)

    def pretty(self) -> "Pretty":
        """The documents, as a list that prints and displays indented."""
        return Pretty(self)


class Pretty(list[Any]):
    def __repr__(self) -> str:
        return "\n".join(pprint.pformat(document, sort_dicts=False) for document in self)


class CommandCursor(BatchReader):
    """The results of a command such as `aggregate`. As on a server, the first batch is made at once."""

    def __init__(
        self,
        stream: ResultStream,
        options: CodecOptions[Any],
        session: Session,
        batch_size: int = 0,
        raw: bool = False,
    ) -> None:
        super().__init__(options, session, stream)
        self._is_raw = raw
        self.batch_size(batch_size)._refill()

    def try_next(self) -> Any:
        """The next document, or None."""
        return next(self, None)


def checked_count(name: str, value: int) -> int:
    if not isinstance(value, int):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if value < 0:
        raise ValueError(f"{name} cannot be negative, and it is {value}")
    return value

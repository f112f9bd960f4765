"""A file's fingerprints, and what the memory has found out about its records."""

from array import array
from collections.abc import Iterator
from itertools import chain, islice, permutations

from docstore.formats.input_file import InputFile
from docstore.runtime import deadline
from docstore.transfer.history.bookmarks import Bookmark
from docstore.transfer.history.fingerprints import LONG_RUN, family_of, fingerprints, raw_records
from docstore.transfer.history.lineages import Lineage


class ScannedFile:
    """It covers the records from the file's bookmark on, after some from before it, which are its context."""

    def __init__(self, file: InputFile, bookmark: Bookmark | None, context: "array[int]") -> None:
        self.file = file
        self.family = family_of(file)
        self.bookmark = bookmark
        self.offset = bookmark.offset if bookmark else 0  # The byte at which reading starts.
        self.header = self.last_header = bookmark.header if bookmark else b""
        self.context = len(context)
        self.records_before = bookmark.lines - len(context) if bookmark else 0
        self.prints = context
        self.unfinished_length = 0  # The length of the last record, if it has no line end.
        if not (bookmark and bookmark.size == file.size):
            self._read()

        self.is_loaded = bytearray(len(self.prints))
        # The records whose first halves were loaded, with the keys of the documents that were made of those.
        self.completed: dict[int, bytes] = {}
        self.unfinished_key: bytes | None = None  # The document that is made of an unfinished last record.
        self.ends_in_cut_copy = False  # Whether its last line is the first half of one that is loaded.
        self.home: tuple[Lineage, int] | None = None  # The lineage that it goes on with, and from where.
        self.anchors: dict[int, int] | None = None
        self.warnings: list[str] = []

    def _read(self) -> None:
        last = b""
        with self.file.open(self.offset) as reading:
            for records in filter(None, raw_records(reading)):
                deadline.check()
                self.prints += fingerprints(records)
                last = records[-1]
        self.unfinished_length = len(last) if reading.is_unfinished else 0
        self.last_header = reading.last_header or self.header

    @property
    def was_seen(self) -> bool:
        """Whether any of the file has been loaded."""
        return self.bookmark is not None or 1 in self.is_loaded

    def raw_record(self, index: int) -> bytes:
        with self.file.open(self.offset) as reading:
            return next(islice(chain.from_iterable(raw_records(reading)), index - self.context, None), b"")

    def overlaps(self, other: "ScannedFile") -> bool:
        """Whether one starts with a long run of the other's records. A remembered file has none left."""
        return any(
            len(one) >= LONG_RUN and one[:LONG_RUN].tobytes() in whole.tobytes()
            for one, whole in permutations([self.prints, other.prints])
        )

    def mark_loaded(self, start: int, end: int) -> None:
        self.is_loaded[start:end] = b"\1" * (end - start)

    def has_new(self, start: int, end: int) -> bool:
        return self.is_loaded.find(0, start, end) >= 0

    def new_runs(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The start and end of each run of records, within these bounds, that is not loaded."""
        while (start := self.is_loaded.find(0, start, end)) >= 0:
            loaded = self.is_loaded.find(1, start, end)
            stop = end if loaded < 0 else loaded
            yield start, stop
            start = stop

"""A file as its records' fingerprints, with what a load has found out about each record."""

from array import array
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import chain, islice

from docstore.formats.input_file import InputFile, LineBlock
from docstore.runtime import deadline
from docstore.transfer.history.bookmarks import Bookmark
from docstore.transfer.history.fingerprints import (
    BLANK,
    LONG_RUN,
    Fingerprints,
    anchors_of,
    fingerprints,
    raw_records,
)
from docstore.transfer.history.lineages import Lineage

_PROBED_BYTES = 2**16  # How much text is parsed at a time to learn whether one line is malformed.


class ScannedFile:
    """One file of a load. Its records are known by their index in `prints`, their fingerprints.

    The records before a bookmark are not read again. `bookmarked` has the fingerprints of the last few of
    them, and `prepend` adds the others if they are needed. A file that has not changed has none at all.
    """

    def __init__(
        self, file: InputFile, family: int | None, bookmark: Bookmark | None, bookmarked: Fingerprints
    ) -> None:
        self.file = file
        self.family = family  # A stream has no name, and so no family.
        self.bookmark = bookmark
        # Where reading starts: at which byte, at which record, and under which header line.
        self.offset = bookmark.offset if bookmarked and bookmark else 0
        self.first_read = len(bookmarked)
        self.header = self.last_header = bookmark.header if bookmarked and bookmark else b""
        self.prints = bookmarked
        self.unfinished_length = 0  # The length of the last record, if it has no line end.
        # How many records come before `prints`.
        self.omitted = bookmark.lines - len(bookmarked) if bookmarked and bookmark else 0
        self._header_lines = 0
        if not (bookmark and bookmark.size == file.size):
            self._scan()

        # What `matching.py` and `edits.py` find out.
        self.is_loaded = bytearray(len(self.prints))  # 1 for each record that is to be left out.
        self.borrowed: list[tuple[int, int]] = []  # The runs left out because an unrelated file has them.
        # The names of those unrelated files, with how many records each has.
        self.lenders: Counter[str] = Counter()
        # For each record that finishes a half line, the key of the document that was made from that half.
        self.completed: dict[int, bytes] = {}
        # The keys of half lines that have since gained a line end, and nothing else.
        self.ended_halves: set[bytes] = set()
        self.ends_in_cut_line = False  # Whether its last line is the first half of one that is loaded.
        self.continues: tuple[Lineage, int] | None = None  # The lineage that it extends, and from where.
        self.warnings: list[str] = []

        # These come from an earlier load of the same records, or else from this load.
        # The key of the document made from an unfinished last record.
        self.unfinished_key: bytes | None = None
        self.column_types: list[list[str]] = []

        self._anchors: dict[int, set[int]] = {}
        self._malformed = _MalformedLines(file)

    def _scan(self) -> None:
        last = b""
        with self.file.open(self.offset) as reading:
            for records in filter(None, raw_records(reading)):
                deadline.check()
                self.prints += fingerprints(records)
                last = records[-1]
        self.unfinished_length = len(last) if reading.is_unfinished else 0
        self.last_header = reading.last_header or self.header
        self._header_lines = reading.next_line - 1 + self.first_read - len(self.prints)

    def prepend(self, earlier: Fingerprints) -> None:
        """Add the fingerprints of the omitted records. Call this before any record is marked."""
        self.prints, self.omitted = earlier + self.prints, 0
        self.first_read += len(earlier)
        self.is_loaded, self._anchors = bytearray(len(self.prints)), {}

    @property
    def was_seen(self) -> bool:
        """Whether any of the file has been loaded before."""
        return self.bookmark is not None or 1 in self.is_loaded

    def leave_out(self, start: int, end: int, unrelated_name: str | None = None) -> None:
        """Mark these records as loaded. Give the name of the file that has them, if it is unrelated."""
        if unrelated_name:
            for run in self.new_runs(start, end):
                self.borrowed.append(run)
                self.lenders[unrelated_name] += run[1] - run[0]
        self.is_loaded[start:end] = b"\1" * (end - start)

    def new_runs(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The start and end of each run of records, within these bounds, that is not loaded."""
        while (start := self.is_loaded.find(0, start, end)) >= 0:
            loaded = self.is_loaded.find(1, start, end)
            stop = end if loaded < 0 else loaded
            yield start, stop
            start = stop

    def drop_last(self) -> None:
        self.prints.pop()
        self.unfinished_length, self._anchors = 0, {}

    def anchors_from(self, index: int) -> set[int]:
        """The anchors that can find an overlap which includes the record at `index`, or a later one."""
        start = max(0, index - LONG_RUN)
        if start not in self._anchors:
            self._anchors[start] = anchors_of(self.prints[start:])
        return self._anchors[start]

    def prints_of_lines(self, lines: list[int]) -> list[int]:
        """The fingerprints of these line numbers, or none if the format's records are not lines."""
        first_line = 1 + self._header_lines + self.omitted
        return [self.prints[line - first_line] for line in lines if self._header_lines >= 0]

    def raw_record(self, index: int) -> bytes:
        offset, first = (self.offset, self.first_read) if index >= self.first_read else (0, 0)
        with self.file.open(offset) as reading:
            return next(islice(chain.from_iterable(raw_records(reading)), index - first, None), b"")

    def is_skipped(self, index: int) -> bool:
        """Whether the line is known to make no document, being blank or malformed."""
        if self.prints[index] == BLANK:
            return True
        return self.file.format.parse_block is not None and self.omitted + index in self._malformed

    def close(self) -> None:
        """Free what is large, since a load may have many files."""
        self.prints, self.is_loaded, self._anchors = array("Q"), bytearray(), {}
        self._malformed.close()


class _MalformedLines:
    """The indexes of a file's lines that make no document. It parses only the blocks asked about."""

    def __init__(self, file: InputFile) -> None:
        self._file = replace(file, options=replace(file.options, on_error="skip"))
        self._is_malformed: dict[int, bool] = {}
        self._blocks = self._read()
        self._passed = 0  # How many lines `_blocks` has given.

    def __contains__(self, index: int) -> bool:
        if index not in self._is_malformed:
            self._parse_around(index)
        return self._is_malformed[index]

    def _parse_around(self, index: int) -> None:
        assert self._file.format.parse_block
        if index < self._passed:
            self.close()
            self._blocks = self._read()
        block, self._passed = next((block, end) for block, end in self._blocks if index < end)
        good = set(self._file.format.parse_block(self._file, block).lines)
        self._is_malformed |= {at: at + 1 not in good for at in range(block.first_line - 1, self._passed)}

    def _read(self) -> Generator[tuple[LineBlock, int], None, None]:
        with self._file.open() as reading:
            for block in reading.blocks(length=_PROBED_BYTES):
                yield block, reading.next_line - 1

    def close(self) -> None:
        self._blocks.close()
        self._is_malformed = {}

"""Where a file and a loaded one overlap end to end.

The records that they share must start at the start of one of the two, and end at the end of one:

    loaded   a b c d        a b c d            c d        a b c d
    file     a b c d e f        c d e f    a b c d e f      b c
             grown          trimmed        joined         an excerpt

A line that is skipped does not break the shared run, and neither does an unfinished last line.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from docstore.transfer.history.fingerprints import (
    BLANK,
    LONG_RUN,
    Fingerprints,
    common_length,
    fingerprint,
    positions,
)
from docstore.transfer.history.lineages import Lineage
from docstore.transfer.history.scanned_file import ScannedFile

# Where a file's first record occurs very often in the other, this bounds the places that are tried.
_FIRST_PLACES = 20
_MOST_PLACES = 200


class LoadedFile(NamedTuple):
    """A lineage with its fingerprints, and how it stands to the file that is being loaded."""

    lineage: Lineage
    prints: Fingerprints
    was_skipped: Callable[[int], bool]  # Whether the line with this fingerprint made no document.
    omitted: int  # How many records come before `prints`. The new file is known to have those too.
    is_related: bool  # Whether it has the same path or a related name, or is the same file, renamed.
    is_in_this_load: bool  # Whether another file of this load holds its records.
    is_from_earlier_load: bool

    @property
    def unrelated_name(self) -> str | None:
        return None if self.is_related else self.lineage.name

    @property
    def starts(self) -> list[int]:
        """Each index in `prints` at which the file has started, the latest first."""
        return [0] if self.omitted else self.lineage.starts

    def is_completed_by(self, file: ScannedFile, index: int) -> bool:
        """Whether the file's record starts with the unfinished line in which this file ended."""
        length = self.lineage.unfinished_length
        return length > 0 and fingerprint(file.raw_record(index)[:length]) == self.prints[-1]


class Run(NamedTuple):
    """Records that follow one another in both files."""

    start: int
    loaded_start: int
    length: int

    @property
    def end(self) -> int:
        return self.start + self.length


@dataclass
class Overlap:
    starts_together: bool = False
    # There are several runs only if skipped lines lie between them.
    runs: list[Run] = field(default_factory=list)
    completed: int | None = None  # The record that finishes the loaded file's half line.
    is_cut: bool = False  # Whether the file's last line is the first half of a loaded one.
    ends_file: bool = False
    ends_loaded: bool = False

    @property
    def length(self) -> int:
        return sum(run.length for run in self.runs)

    def covers_start(self, prints: Fingerprints) -> bool:
        """Whether the overlap includes every earlier record of the file, other than blank lines."""
        ends = [0, *(run.end for run in self.runs)]
        return all({*prints[end : run.start]} <= {BLANK} for end, run in zip(ends, self.runs, strict=False))

    def distinct(self, prints: Fingerprints) -> set[int]:
        """The different records in it, other than blank lines. It stops looking at `LONG_RUN` of them."""
        found = {BLANK}
        for run in self.runs:
            for at in range(run.start, run.end, LONG_RUN):
                if len(found) <= LONG_RUN:
                    found.update(prints[at : min(at + LONG_RUN, run.end)])
        return found - {BLANK}


def find_overlaps(file: ScannedFile, loaded: LoadedFile) -> list[Overlap]:
    """The overlap in which both files start together, or else the longest from each start, longest first."""
    for start in loaded.starts:
        if overlap := _follow(file, loaded, 0, start):
            overlap.starts_together = True
            return [overlap]
    ours, theirs = file.prints, loaded.prints
    first = first_unskipped(0, len(ours), file.is_skipped)
    found = [_first(_follow(file, loaded, first, at) for at in _places(theirs, ours, first))]
    for start in loaded.starts:
        start = first_unskipped(start, len(theirs), lambda at: loaded.was_skipped(theirs[at]))
        found.append(_first(_follow(file, loaded, at, start) for at in _places(ours, theirs, start)))
    return sorted(filter(None, found), key=lambda overlap: -overlap.length)


def _first(overlaps: Iterator[Overlap | None]) -> Overlap | None:
    return next(filter(None, islice(overlaps, _MOST_PLACES)), None)


def first_unskipped(start: int, end: int, is_skipped: Callable[[int], bool]) -> int:
    """The index of the first line in this range that is not skipped, or else `start`."""
    return next((at for at in range(start, end) if not is_skipped(at)), start)


def _places(outer: Fingerprints, inner: Fingerprints, start: int) -> Iterator[int]:
    """Where in `outer` the records of `inner`, from `start` on, may begin.

    Past the first few places, the two must also agree just before the overlap's last record. That is a quick
    test, and it rules out nearly all places in a burst of equal records.
    """
    for tried, at in enumerate(positions(outer, inner[start : start + 1])):
        last = min(len(outer) - at, len(inner) - start) - 1
        near = max(0, last - LONG_RUN)
        if tried < _FIRST_PLACES or outer[at + near : at + last] == inner[start + near : start + last]:
            yield at


def _follow(file: ScannedFile, loaded: LoadedFile, at: int, loaded_at: int) -> Overlap | None:
    """Step through both files from these records until one ends. Gives None if they differ before that."""
    ours, theirs, lineage = file.prints, loaded.prints, loaded.lineage
    overlap, is_log = Overlap(), file.file.format.is_log
    mendable = 0  # How many skipped lines the loaded file has just had. Each may since have been mended.
    while at < len(ours) and loaded_at < len(theirs):
        is_our_half = file.unfinished_length > 0 and at == len(ours) - 1
        is_their_half = lineage.unfinished_length > 0 and loaded_at == len(theirs) - 1
        if length := common_length(memoryview(ours)[at:], memoryview(theirs)[loaded_at:]):
            overlap.runs.append(Run(at, loaded_at, length))
            at, loaded_at, mendable = at + length, loaded_at + length, 0
        elif is_their_half and loaded.is_completed_by(file, at):
            overlap.completed = at
            at, loaded_at = at + 1, loaded_at + 1
        elif is_our_half and (ours[at] in lineage.finished or (is_log and overlap.distinct(ours))):
            # A server ends every line, so a copy of its log that stops in mid-line was cut there.
            overlap.is_cut, at = True, at + 1
        elif loaded.was_skipped(theirs[loaded_at]) or (is_their_half and is_log):
            loaded_at, mendable = loaded_at + 1, mendable + 1
        elif file.is_skipped(at) or (mendable and at < len(ours) - 1):
            at, mendable = at + 1, max(0, mendable - 1)
        else:
            return None
    overlap.ends_file, overlap.ends_loaded = at == len(ours), loaded_at == len(theirs)
    return overlap if overlap.distinct(ours) or overlap.is_cut or overlap.completed is not None else None

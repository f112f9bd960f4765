"""The rule of a load: which of a file's records are known to be loaded already.

1. A record is left out only where its file overlaps a loaded one end to end, and `_counts` accepts that.
2. Every other record loads, unless the file looks like an edited form of a loaded one.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from docstore.errors import FileError
from docstore.transfer.history import edits
from docstore.transfer.history.fingerprints import BLANK, LONG_RUN
from docstore.transfer.history.lineages import Lineage
from docstore.transfer.history.overlap import LoadedFile, Overlap, find_overlaps
from docstore.transfer.history.scanned_file import ScannedFile

ORIGIN_ADVICE = "If it is another server's, pass origin= with that server's name"
_AGAIN_ADVICE = "To load all of it, pass again=True"
_WAYS_ON = (
    "If it is the same log, pass resume='last_run' to go on after the last record that was loaded. "
    f"{ORIGIN_ADVICE}. {_AGAIN_ADVICE}"
)


@dataclass(frozen=True)
class RepeatOptions:
    """The options of `load` that say how to treat records which equal loaded ones."""

    again: bool = False
    origin: str | None = None
    resume: str | None = None

    def __post_init__(self) -> None:
        if self.origin is not None and not (
            isinstance(self.origin, str) and self.origin.isprintable() and self.origin
        ):
            raise ValueError(f"origin must be a name, such as 'web1', not {self.origin!r}")
        if self.resume not in (None, "last_run"):
            raise ValueError(f"a load takes resume only as 'last_run', not {self.resume!r}")
        if self.again and self.resume:
            raise ValueError("again=True loads every record, so it cannot go with resume='last_run'")


class Candidate(NamedTuple):
    """A loaded file that may share records with the one that is being loaded."""

    loaded: LoadedFile
    is_related: bool  # Whether it has the same path or a related name, or is the same file, renamed.
    is_in_this_load: bool  # Whether another file of this load holds its records.
    is_from_earlier_load: bool


class Matcher:
    """Marks the loaded records of one file. Call `match` with each candidate, and then `finish`."""

    def __init__(self, file: ScannedFile, options: RepeatOptions) -> None:
        self._file = file
        self._options = options
        # Each file of an unrelated name whose records were left out, and how many.
        self._lenders: list[tuple[str, int]] = []
        self._is_grown = False  # Whether the file is known to be a loaded one, with more at its end.

    def mark_bookmarked(self, lines: int, lineage: Lineage) -> None:
        """Mark the lines before the file's bookmark."""
        file = self._file
        file.mark_loaded(0, lines - file.omitted)
        if lines and file.family not in lineage.families:  # It was renamed to an unrelated name.
            self._lenders.append((lineage.name, lines))

    def match(self, candidate: Candidate) -> bool:
        """Mark the records that overlap the candidate's. Gives whether the two files overlap."""
        file, lineage = self._file, candidate.loaded.lineage
        overlaps = find_overlaps(file, candidate.loaded)
        if not (overlap := next((it for it in overlaps if self._counts(it, candidate)), None)):
            return False
        runs = self._new_runs(overlap, candidate)
        if runs and not file.file.format.is_log:
            self._refuse_unless_certain(overlap, candidate)
        self._leave_out(runs, candidate)
        self._note_last_line(overlap, candidate)
        file.column_types = file.column_types or lineage.column_types
        if not file.continues and (start := self._continued_at(overlap, candidate)) is not None:
            file.continues = lineage, start
            self._is_grown = file.bookmark is not None or lineage.name == file.file.name
        return True

    def _counts(self, overlap: Overlap, candidate: Candidate) -> bool:
        """Whether an overlap shows the same records, rather than records that happen to be equal."""
        distinct = overlap.distinct(self._file.prints)
        if candidate.is_related:
            return overlap.starts_together or len(distinct) >= 2
        if not distinct or len(distinct) >= LONG_RUN:
            return bool(distinct)
        if self._options.origin:  # They are one server's files, so they cannot be two servers' health checks.
            return overlap.starts_together or len(distinct) >= 2
        if candidate.is_in_this_load:
            return False
        return overlap.starts_together or self._has_own_record(overlap, candidate.loaded)

    def _has_own_record(self, overlap: Overlap, loaded: LoadedFile) -> bool:
        """Whether the overlap has a record that neither file repeats outside it."""
        prints = self._file.prints
        inside = Counter(
            value for run in overlap.runs for value in prints[run.start : run.end] if value != BLANK
        )
        return any(count == prints.count(it) == loaded.prints.count(it) for it, count in inside.items())

    def _new_runs(self, overlap: Overlap, candidate: Candidate) -> list[tuple[int, int]]:
        """The parts of the overlap that the candidate did insert, and that are not marked yet."""
        lineage = candidate.loaded.lineage
        # Records that were left out for want of an origin load as soon as the file is given one.
        gaps = sorted(lineage.borrowed) if self._options.origin and not lineage.origin else []
        found: list[tuple[int, int]] = []
        for run in overlap.runs:
            start, shift = run.start, run.start - run.loaded_start
            for gap_start, gap_end in gaps:
                found += self._file.new_runs(start, max(0, min(gap_start + shift, run.end)))
                start = max(start, gap_end + shift)
            found += self._file.new_runs(start, run.end)
        return found

    def _refuse_unless_certain(self, overlap: Overlap, candidate: Candidate) -> None:
        """Equal rows are common in tables and JSON, so there only a long overlap or a copy is proof."""
        file, has_lines = self._file, self._file.file.format.parse_block is not None
        is_copy = overlap.ends_file and (overlap.ends_loaded or has_lines)
        is_certain = len(overlap.distinct(file.prints)) >= LONG_RUN or (
            overlap.starts_together and (candidate.is_related or is_copy)
        )
        # A file that is not read line by line can leave out only its start.
        if not is_certain or not (has_lines or overlap.covers_start(file.prints)):
            shares = self._shares(overlap.length, candidate.loaded.lineage.name)
            raise FileError(
                f"{shares} as it was loaded, and they may be the same records or just equal ones. "
                f"{ORIGIN_ADVICE}. {_AGAIN_ADVICE}"
            )

    def _leave_out(self, runs: list[tuple[int, int]], candidate: Candidate) -> None:
        for start, end in runs:
            self._file.mark_loaded(start, end)
        if runs and not candidate.is_related:
            self._file.borrowed += runs
            self._lenders.append((candidate.loaded.lineage.name, sum(end - start for start, end in runs)))

    def _note_last_line(self, overlap: Overlap, candidate: Candidate) -> None:
        """Deal with an unfinished last line in either file."""
        file, key = self._file, candidate.loaded.lineage.unfinished_key
        if overlap.is_cut:
            self._leave_out(list(file.new_runs(len(file.prints) - 1, len(file.prints))), candidate)
            file.ends_in_cut_line = True
        elif key and overlap.completed is not None:
            file.completed.setdefault(overlap.completed, key)
        elif key and overlap.ends_loaded:
            if overlap.ends_file and file.unfinished_length:
                file.unfinished_key = key
            else:
                file.ended_halves.add(key)

    def _continued_at(self, overlap: Overlap, candidate: Candidate) -> int | None:
        """Where the file starts in the lineage, if it is that file itself: grown, trimmed or renamed."""
        file, lineage = self._file, candidate.loaded.lineage
        # A stream has no name to go by. Without this, each would store all its fingerprints again.
        are_streams = file.family is None and not lineage.families and overlap.length >= LONG_RUN
        shared = overlap.length + (overlap.completed is not None)
        start = (
            candidate.loaded.omitted + overlap.runs[0].loaded_start if overlap.runs else lineage.length - 1
        )
        is_unbroken = all(run.start == 0 for run in overlap.runs) and overlap.completed in (
            None,
            overlap.length,
        )
        is_same = (candidate.is_related or are_streams) and is_unbroken and start + shared == lineage.length
        return start if is_same else None

    def check_edited(self, candidate: Candidate) -> None:
        """If the file looks like an edit of a candidate that it does not overlap: resume, refuse or warn."""
        file, loaded = self._file, candidate.loaded
        # Two servers' logs look alike too. They are known to be two if they came together, or each goes on.
        is_other_log = not candidate.is_related and (file.continues or not candidate.is_from_earlier_load)
        if self._is_grown or is_other_log or loaded.lineage.origin != self._options.origin:
            return
        if not (edits.would_repeat(file, loaded) and edits.looks_edited(file, loaded)):
            return
        # Just after a rotation, a log may hold nothing but the rest of a burst. The old log is still whole.
        if candidate.is_in_this_load and edits.meet_in_a_burst(file, loaded):
            return
        problem = (
            f"{file.file.name} shares many records with {loaded.lineage.name} as it was loaded, but not "
            "as one run from end to end, so it looks edited"
        )
        if self._options.resume:
            self._resume(candidate)
        elif candidate.is_related:
            raise FileError(f"{problem}. Nothing was loaded. {_WAYS_ON}")
        elif not file.warnings:
            outcome = "They were loaded again, and so may now be there twice"
            file.warnings.append(f"{problem}. {outcome}. Another time, say which it is. {_WAYS_ON}")

    def _resume(self, candidate: Candidate) -> None:
        """Leave out everything up to the last record that was loaded."""
        file, loaded, key = self._file, candidate.loaded, candidate.loaded.lineage.unfinished_key
        end, loaded_end = edits.after_last_loaded(file, loaded)
        self._leave_out(list(file.new_runs(0, end)), candidate)
        if edits.would_repeat(file, loaded):
            raise FileError(
                f"{file.file.name} has loaded records after the last one that was loaded from "
                f"{loaded.lineage.name}, as if it was sorted, so resume='last_run' cannot tell what is new. "
                f"Load a file of just the new records. {_AGAIN_ADVICE}"
            )
        missing = [it for it in loaded.prints[loaded_end:] if not loaded.was_skipped(it)]
        if key and end < len(file.prints) and missing and loaded.is_completed_by(file, end):
            file.completed[end] = key
        elif key:
            file.ended_halves.add(key)
        if missing and end not in file.completed and 0 in file.is_loaded:
            lack = f"{file.file.name} lacks the last {_records(len(missing))} of {loaded.lineage.name}"
            file.warnings.append(
                f"{lack} as it was loaded, so the load went on after the last one that it has. "
                "If they were changed rather than removed, they are now there twice"
            )
        file.column_types = file.column_types or loaded.lineage.column_types

    def finish(self) -> None:
        file = self._file
        # If some lineage has the whole of a line, its half was replaced when that was loaded.
        file.completed = {index: key for index, key in file.completed.items() if not file.is_loaded[index]}
        has_new = 0 in file.is_loaded
        for index in file.completed:
            file.mark_loaded(index, index + 1)
        if not file.file.format.parse_block:  # It is read from its first new record, so fill in blank lines.
            file.mark_loaded(0, file.is_loaded.rfind(1) + 1)
        if self._lenders and has_new:  # The loader itself warns of a file that has nothing new.
            names = list(dict(self._lenders))
            others = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
            shares = self._shares(sum(count for _, count in self._lenders), names[0] + others)
            file.warnings.append(f"{shares}, which were left out. {ORIGIN_ADVICE}. {_AGAIN_ADVICE}")

    def _shares(self, count: int, other: str) -> str:
        return f"{self._file.file.name} shares {_records(count)} with {other}"


def _records(count: int) -> str:
    return f"{count:,} record{'s' * (count != 1)}"

"""The main rule of a load: a record is left out only where its file overlaps a loaded one end to end.

`overlap.py` finds such overlaps. This file decides which of them count, and marks their records.
"""

from collections import Counter

from docstore.errors import FileError
from docstore.transfer.history.fingerprints import BLANK, LONG_RUN
from docstore.transfer.history.options import AGAIN_ADVICE, ORIGIN_ADVICE, records
from docstore.transfer.history.overlap import LoadedFile, Overlap, find_overlaps
from docstore.transfer.history.scanned_file import ScannedFile


def mark_overlap(file: ScannedFile, loaded: LoadedFile, origin: str | None) -> bool:
    """Mark the file's records that the loaded file has too. Gives whether the two overlap."""
    overlap = next((it for it in find_overlaps(file, loaded) if _counts(it, file, loaded, origin)), None)
    if not overlap:
        return False
    # Records that were left out as another file's must load once their own file is given an origin.
    gaps = sorted(loaded.lineage.borrowed) if origin and not loaded.lineage.origin else []
    runs = _unmarked_runs(overlap, file, gaps)
    if runs and not file.file.format.is_log:
        _refuse_unless_certain(overlap, file, loaded)
    for start, end in runs:
        file.leave_out(start, end, loaded.unrelated_name)
    _note_last_line(overlap, file, loaded)
    file.column_types = file.column_types or loaded.lineage.column_types
    if not file.continues and (continued_at := _continued_at(overlap, file, loaded)) is not None:
        file.continues = loaded.lineage, continued_at
    return True


def _counts(overlap: Overlap, file: ScannedFile, loaded: LoadedFile, origin: str | None) -> bool:
    """Whether an overlap shows the same records, rather than records that happen to be equal."""
    distinct = len(overlap.distinct(file.prints))
    # Files of one origin are one server's, so what they share cannot be two servers' health checks.
    if loaded.is_related or (origin and distinct):
        return overlap.starts_together or distinct >= 2
    if distinct >= LONG_RUN:
        return True
    if not distinct or loaded.is_in_this_load:
        return False
    return overlap.starts_together or _has_own_record(overlap, file, loaded)


def _has_own_record(overlap: Overlap, file: ScannedFile, loaded: LoadedFile) -> bool:
    """Whether the overlap has a record that neither file repeats outside it."""
    inside = Counter(it for run in overlap.runs for it in file.prints[run.start : run.end] if it != BLANK)
    return any(count == file.prints.count(it) == loaded.prints.count(it) for it, count in inside.items())


def _unmarked_runs(overlap: Overlap, file: ScannedFile, gaps: list[list[int]]) -> list[tuple[int, int]]:
    """The ranges of the file that are in the overlap and not yet marked as loaded.

    `gaps` are ranges of the loaded file that do not count, because their records were never inserted.
    """
    found: list[tuple[int, int]] = []
    for run in overlap.runs:
        start, shift = run.start, run.start - run.loaded_start
        for gap_start, gap_end in gaps:
            found += file.new_runs(start, max(0, min(gap_start + shift, run.end)))
            start = max(start, gap_end + shift)
        found += file.new_runs(start, run.end)
    return found


def _refuse_unless_certain(overlap: Overlap, file: ScannedFile, loaded: LoadedFile) -> None:
    """Refuse a table or JSON file whose overlap may be chance.

    Equal records are common in those formats, so only a long overlap or a copy shows that they were loaded.
    """
    has_lines = file.file.format.parse_block is not None
    is_copy = overlap.ends_file and (overlap.ends_loaded or has_lines)
    is_certain = len(overlap.distinct(file.prints)) >= LONG_RUN or (
        overlap.starts_together and (loaded.is_related or is_copy)
    )
    # A file that is not read line by line can leave out only its start.
    if not is_certain or not (has_lines or overlap.covers_start(file.prints)):
        raise FileError(
            f"{file.file.name} shares {records(overlap.length)} with {loaded.lineage.name} as it was loaded, "
            f"and they may be the same records or just equal ones. {ORIGIN_ADVICE}. {AGAIN_ADVICE}"
        )


def _note_last_line(overlap: Overlap, file: ScannedFile, loaded: LoadedFile) -> None:
    """Note what has become of an unfinished last line, in either file."""
    key = loaded.lineage.unfinished_key
    if overlap.is_cut:
        file.leave_out(len(file.prints) - 1, len(file.prints), loaded.unrelated_name)
        file.ends_in_cut_line = True
    elif key and overlap.completed is not None:
        file.completed.setdefault(overlap.completed, key)
    elif key and overlap.ends_loaded:
        if overlap.ends_file and file.unfinished_length:
            file.unfinished_key = key
        else:
            file.ended_halves.add(key)


def _continued_at(overlap: Overlap, file: ScannedFile, loaded: LoadedFile) -> int | None:
    """Where the file starts in the lineage, if it is that file itself: grown, trimmed or renamed."""
    lineage = loaded.lineage
    # Streams have no names, so a long overlap relates them. Otherwise each would store all its fingerprints
    # again.
    are_streams = file.family is None and not lineage.families and overlap.length >= LONG_RUN
    has_no_gap = all(run.start == 0 for run in overlap.runs) and overlap.completed in (None, overlap.length)
    start = loaded.omitted + overlap.runs[0].loaded_start if overlap.runs else lineage.length - 1
    reaches_end = start + overlap.length + (overlap.completed is not None) == lineage.length
    return start if (loaded.is_related or are_streams) and has_no_gap and reaches_end else None


def finish_marking(file: ScannedFile) -> None:
    """Mark the records that replace half lines, and warn of what was left out. Call this last."""
    # If some lineage has the whole of a line, its half was replaced when that was loaded.
    file.completed = {index: key for index, key in file.completed.items() if not file.is_loaded[index]}
    if file.lenders and 0 in file.is_loaded:  # The loader itself warns of a file that has nothing new.
        first, *others = file.lenders
        more = f" and {len(others):,} more" if others else ""
        file.warnings.append(
            f"{file.file.name} shares {records(file.lenders.total())} with {first}{more}, which were left "
            f"out. {ORIGIN_ADVICE}. {AGAIN_ADVICE}"
        )
    for index in file.completed:
        file.leave_out(index, index + 1)
    if not file.file.format.parse_block:
        _mark_start(file)


def _mark_start(file: ScannedFile) -> None:
    """Mark all up to the last loaded record, in a file that can only be read from one record to its end."""
    end = file.is_loaded.rfind(1) + 1
    passed = sum(it != BLANK for start, stop in file.new_runs(0, end) for it in file.prints[start:stop])
    if passed:
        file.warnings.append(
            f"{file.file.name} has {records(passed)} before its loaded ones that may never have been "
            "inserted, and this format can leave out only its start. To insert them, save them as a file of "
            "their own, and load that with again=True"
        )
    file.leave_out(0, end)

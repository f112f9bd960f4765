"""Marks the records of a file that one lineage holds, or refuses the file."""

from collections.abc import Callable
from itertools import islice

from docstore.errors import FileError
from docstore.transfer.history.alignment import SharedRun, seeded_runs, windows
from docstore.transfer.history.fingerprints import LONG_RUN, fingerprint
from docstore.transfer.history.rules import Comparison
from docstore.transfer.history.scanned_file import ScannedFile


def mark_shared(scanned: ScannedFile, comparison: Comparison, is_bad: Callable[[int], bool]) -> bool:
    """Gives whether the file has any of the lineage's records."""
    lineage, is_log = comparison.lineage, scanned.file.format.is_log
    base = comparison.new_start - scanned.records_before
    may_be_cut = scanned.unfinished_length > 0 and base + len(comparison.new) == len(scanned.prints)
    if is_cut := may_be_cut and scanned.prints[-1] in lineage.finished:
        comparison.drop_last()
    completed = _complete_half_line(scanned, comparison, base)
    is_loaded = scanned.is_loaded[base : base + len(comparison.new)]
    runs = comparison.same_records(scanned.anchors or (), is_loaded)
    if not runs and not (is_cut and comparison.is_related and not comparison.new):
        return False
    if runs and may_be_cut and not is_cut and is_log:
        # Servers end every line, so a copy that stops short of the lineage in mid-line was cut there.
        last = max(runs)
        if (
            last.length >= LONG_RUN
            and last.end == len(comparison.new) - 1
            and not comparison.ends_lineage(last)
        ):
            is_cut = True
            comparison.drop_last()
    if any(scanned.has_new(max(base + run.start, scanned.context), base + run.end) for run in runs):
        _check(scanned, comparison, runs)
    was_new = completed is not None and not scanned.is_loaded[completed]
    for run in runs:
        scanned.mark_loaded(base + run.start, base + run.end)
    if is_log and comparison.is_related:
        _mark_edited(scanned, base, [at for at, old in comparison.edits(runs) if not is_bad(old)])
    if completed is not None and was_new and scanned.is_loaded[completed]:
        if lineage.unfinished_key:
            scanned.completed[completed] = lineage.unfinished_key
        else:
            scanned.is_loaded[completed] = False  # Its first half made no document.
    if is_cut:
        scanned.is_loaded[-1] = scanned.ends_in_cut_copy = True
    if runs:
        _note_ends(scanned, comparison, min(runs), max(runs))
    return True


def _mark_edited(scanned: ScannedFile, base: int, places: list[int]) -> None:
    edited = [base + at for at in places if not scanned.is_loaded[base + at]]
    for at in edited:
        scanned.is_loaded[at] = True
    if edited:
        line = scanned.records_before + edited[0] + 1
        problem = f"{len(edited):,} loaded line{'s have' if len(edited) > 1 else ' has'} since been changed"
        advice = (
            "Each is counted once, as it first was. For the new values, drop the collection and load again"
        )
        scanned.warnings.append(str(scanned.file.error(line, f"{problem}. {advice}")))


def _complete_half_line(scanned: ScannedFile, comparison: Comparison, base: int) -> int | None:
    """Finds the record that goes on from the lineage's unfinished one, and puts it in that one's place."""
    lineage, new, known = comparison.lineage, comparison.new, comparison.known
    if not lineage.unfinished_length or comparison.known_start + len(known) < lineage.length:
        return None
    if len(known) == 1:
        places = [0] if comparison.is_related else []
    else:
        whole = known[:-1]
        runs = list(islice(windows(new, whole), 2)) or seeded_runs(new, whole, set(whole[-LONG_RUN:]))
        places = [run.end for run in runs if run.known_end == len(whole)]
    for at in places:
        if not scanned.context <= base + at < base + len(new):
            continue
        if new[at] == known[-1]:
            return None
        if fingerprint(scanned.raw_record(base + at)[: lineage.unfinished_length]) == known[-1]:
            known[-1] = new[at]
            return base + at
    return None


def _check(scanned: ScannedFile, comparison: Comparison, runs: list[SharedRun]) -> None:
    file, shared = scanned.file, sum(run.length for run in runs)
    overlap = f"{file.name} shares {shared:,} record{'s' * (shared > 1)} with {comparison.lineage.name}"
    if not file.format.is_log:
        # Only a file of lines can leave out anything but its start.
        is_readable = file.format.parse_block or comparison.new_start + runs[0].start == 0
        if not (is_readable and comparison.is_certain(runs)):
            raise FileError(
                f"{overlap} as it was loaded, and they may be the same records or just equal ones. "
                "To load all of it, pass again=True"
            )
        return
    last = max(runs)
    has_parted = comparison.starts_both(min(runs)) and not (
        comparison.ends_file(last) or comparison.ends_lineage(last)
    )
    if not comparison.is_related and (has_parted or shared < min(LONG_RUN, len(scanned.prints))):
        scanned.warnings.append(f"{overlap}, which were left out. To load all of it, pass again=True")


def _note_ends(scanned: ScannedFile, comparison: Comparison, first: SharedRun, last: SharedRun) -> None:
    start = comparison.new_start + first.start - scanned.records_before
    known_start = comparison.known_start + first.known_start
    if start == 1 and known_start and first.length >= LONG_RUN and scanned.file.format.is_log:
        scanned.is_loaded[0] = True  # A log that was cut by bytes starts with the end of a line.
    if comparison.ends_file(last) and comparison.ends_lineage(last):
        scanned.unfinished_key = scanned.unfinished_key or comparison.lineage.unfinished_key
    is_surely_same = comparison.is_related or first.length >= LONG_RUN
    if not scanned.home and not start and first == last and comparison.is_window(first) and is_surely_same:
        scanned.home = comparison.lineage, known_start

"""What a load does with a file that looks like an edited form of a loaded one, as after `grep -v`.

Such a file is refused under a related name, and loads with a warning under any other. With
`resume="last_run"`, the load goes on after the last record that was loaded.
"""

from bisect import bisect_left
from itertools import compress

from docstore.errors import FileError
from docstore.transfer.history.fingerprints import BLANK, Fingerprints, positions
from docstore.transfer.history.options import (
    AGAIN_ADVICE,
    ORIGIN_ADVICE,
    RESUME_ADVICE,
    RepeatOptions,
    records,
)
from docstore.transfer.history.overlap import LoadedFile, first_unskipped
from docstore.transfer.history.scanned_file import ScannedFile

_WAYS_ON = f"{RESUME_ADVICE}. {ORIGIN_ADVICE}. {AGAIN_ADVICE}"


def check_edited(file: ScannedFile, loaded: LoadedFile, options: RepeatOptions, has_new_name: bool) -> None:
    """If the file looks like an edit of a loaded one that it does not overlap: resume, refuse or warn.

    `has_new_name` says that no earlier load had a file of a related name. Only such a file may go on from
    an unrelated one. Otherwise `web2/access.log` would go on from the health checks of `web1/access.log`.
    """
    if _is_another_log(file, loaded) or not (_would_repeat(file, loaded) and _looks_edited(file, loaded)):
        return
    # A rotation can cut a burst of equal lines in two, so that the new log holds only copies of the old log's
    # last line. That is no edit.
    if loaded.is_in_this_load and _meet_in_a_burst(file, loaded):
        return
    has_same_origin = loaded.lineage.origin == options.origin
    shares = f"{file.file.name} shares many records with {loaded.lineage.name}"
    problem = f"{shares} as it was loaded, but not as one run from end to end, so it looks edited"
    if options.resume and (loaded.is_related or (has_same_origin and has_new_name)):
        _resume(file, loaded)
    elif loaded.is_related and (has_same_origin or not options.origin):
        raise FileError(f"{problem}. Nothing was loaded. {_WAYS_ON}")
    elif file.warnings:
        return
    elif has_same_origin:
        outcome = "They were loaded again, and so may now be there twice"
        file.warnings.append(f"{problem}. {outcome}. Another time, say which it is. {_WAYS_ON}")
    else:
        file.warnings.append(
            f"{shares}, and only one of the two was given an origin. They were loaded as another server's. "
            "If both files are one server's, those records are now there twice"
        )


def _is_another_log(file: ScannedFile, loaded: LoadedFile) -> bool:
    """Whether the two are known to be separate logs, however alike they look.

    They are if the file goes on from another lineage, or if both came in one load under unrelated names.
    """
    if file.continues:
        lineage, _ = file.continues
        # A file may continue an old version of itself, and still be an edit of a newer version.
        has_grown = lineage.name == file.file.name and lineage.number > loaded.lineage.number
        return has_grown or file.bookmark is not None or not loaded.is_related
    return not (loaded.is_related or loaded.is_from_earlier_load)


def _would_repeat(file: ScannedFile, loaded: LoadedFile) -> bool:
    """Whether the file would insert a record of the loaded one that no overlap accounts for."""
    new: set[int] = set()
    for start, end in file.new_runs(0, len(file.prints)):
        new.update(file.prints[start:end])
    shared = new.intersection(loaded.prints) - {BLANK}
    shared.difference_update(compress(file.prints, file.is_loaded) if shared else ())
    return not all(map(loaded.was_skipped, shared))


def _looks_edited(file: ScannedFile, loaded: LoadedFile) -> bool:
    """Whether most of the distinct records of either file are in the other."""
    ours = set(file.prints) - {BLANK}
    if 2 * len(ours.intersection(loaded.prints)) > len(ours):
        return True
    theirs = set(loaded.prints[loaded.starts[0] :]) - {BLANK}
    return 2 * len(ours & theirs) > len(theirs)


def _meet_in_a_burst(file: ScannedFile, loaded: LoadedFile) -> bool:
    """Whether the files share only one distinct record, which ends one of them and starts the other."""
    ours, theirs = file.prints, loaded.prints
    return (ours[0] == theirs[-1] or ours[-1] == theirs[0]) and len(set(ours).intersection(theirs)) == 1


def _resume(file: ScannedFile, loaded: LoadedFile) -> None:
    """Leave out everything up to the last record that was loaded."""
    name, key = file.file.name, loaded.lineage.unfinished_key
    end, loaded_end = _after_last_loaded(file, loaded)
    added = _count_added(file, end, loaded.prints[:loaded_end])
    file.leave_out(0, end, loaded.unrelated_name)
    if _would_repeat(file, loaded):
        raise FileError(
            f"{name} has loaded records after the last one that was loaded from {loaded.lineage.name}, as if "
            "it was sorted, so resume='last_run' cannot tell what is new. Load a file of just the new "
            f"records. {AGAIN_ADVICE}"
        )
    missing = [it for it in loaded.prints[loaded_end:] if not loaded.was_skipped(it)]
    following = first_unskipped(end, len(file.prints), file.is_skipped)
    if key and following < len(file.prints) and missing and loaded.is_completed_by(file, following):
        file.completed[following] = key
    elif key:
        file.ended_halves.add(key)
    if missing and following not in file.completed and 0 in file.is_loaded:
        file.warnings.append(
            f"{name} lacks the last {records(len(missing))} of {loaded.lineage.name} as it was loaded, so "
            "the load went on after the last one that it has. If they were changed rather than removed, they "
            "are now there twice"
        )
    if added > 0:
        file.warnings.append(
            f"{name} has {records(added)} more than {loaded.lineage.name} had before the last one that was "
            "loaded, and resume='last_run' left them out. To insert them, load a file of just those records"
        )
    file.column_types = file.column_types or loaded.lineage.column_types


def _count_added(file: ScannedFile, end: int, earlier: Fingerprints) -> int:
    """How many of the records before `end` are certainly new, as in an export with the newest first.

    An unknown record may be an edited one, so this counts only those beyond the number that was loaded.
    """
    known = {*earlier, BLANK}
    unknown = sum(it not in known for start, stop in file.new_runs(0, end) for it in file.prints[start:stop])
    return min(unknown, end - file.prints[:end].count(BLANK) - len(earlier) + earlier.count(BLANK))


def _after_last_loaded(file: ScannedFile, loaded: LoadedFile) -> tuple[int, int]:
    """Find the last loaded record that the file still has. Gives the index after it, in each of the two.

    If the file has that record several times, it is the one with the most loaded records just before it.
    """
    present, backwards = set(file.prints), reversed(range(len(loaded.prints)))
    # A skipped line cannot show where the last load ended, since the same junk may come again later.
    last = next(at for at in backwards if (it := loaded.prints[at]) in present and not loaded.was_skipped(it))

    def first_end(length: int) -> int | None:
        """The index after the file's first copy of the `length` loaded records that end at `last`."""
        run = loaded.prints[last + 1 - length : last + 1]
        return next((at + length for at in positions(file.prints, run)), None)

    longest = bisect_left(range(1, last + 2), True, key=lambda length: first_end(length) is None)
    return first_end(longest) or 0, last + 1

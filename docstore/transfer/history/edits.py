"""Files that look like an edited, sorted or filtered form of a loaded one, and where to go on in them."""

from bisect import bisect_left
from itertools import compress

from docstore.transfer.history.fingerprints import BLANK, positions
from docstore.transfer.history.overlap import LoadedFile
from docstore.transfer.history.scanned_file import ScannedFile


def would_repeat(file: ScannedFile, loaded: LoadedFile) -> bool:
    """Whether the file would insert a record of the loaded one that no overlap accounts for."""
    new: set[int] = set()
    for start, end in file.new_runs(0, len(file.prints)):
        new.update(file.prints[start:end])
    shared = new.intersection(loaded.prints) - {BLANK}
    shared.difference_update(compress(file.prints, file.is_loaded) if shared else ())
    return not all(map(loaded.was_skipped, shared))


def looks_edited(file: ScannedFile, loaded: LoadedFile) -> bool:
    """Whether most of the distinct records of either file are in the other."""
    ours = set(file.prints) - {BLANK}
    if 2 * len(ours.intersection(loaded.prints)) > len(ours):
        return True
    theirs = set(loaded.prints[loaded.starts[0] :]) - {BLANK}
    return 2 * len(ours & theirs) > len(theirs)


def meet_in_a_burst(file: ScannedFile, loaded: LoadedFile) -> bool:
    """Whether all that they share is one record, which ends one of them and starts the other."""
    ours, theirs = file.prints, loaded.prints
    return (ours[0] == theirs[-1] or ours[-1] == theirs[0]) and len(set(ours).intersection(theirs)) == 1


def after_last_loaded(file: ScannedFile, loaded: LoadedFile) -> tuple[int, int]:
    """Find the last loaded record that the file still has. Gives the index after it, in each of the two.

    If the file has that record several times, it is the one with the most loaded records just before it.
    """
    present = set(file.prints) - {BLANK}
    last = next(at for at in reversed(range(len(loaded.prints))) if loaded.prints[at] in present)

    def first_end(length: int) -> int | None:
        """Where the file first has this many loaded records, up to and with the last."""
        run = loaded.prints[last + 1 - length : last + 1]
        return next((at + length for at in positions(file.prints, run)), None)

    longest = bisect_left(range(1, last + 2), True, key=lambda length: first_end(length) is None)
    return first_end(longest) or 0, last + 1

"""Files that look like an edited, sorted or filtered form of a loaded one, and where to go on in them."""

from itertools import compress

from docstore.transfer.history.fingerprints import BLANK, LONG_RUN, common_length, positions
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
    theirs = set(loaded.prints[loaded.lineage.starts[0] :]) - {BLANK}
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
    ours, theirs = memoryview(file.prints[::-1]), memoryview(loaded.prints[last::-1])
    best, most = 0, 0
    for at in positions(file.prints, loaded.prints[last]):
        before = ours[len(ours) - 1 - at :]
        # Testing first where the best so far stopped agreeing keeps a long burst from taking squared time.
        near = slice(max(0, most - LONG_RUN), most + 1)
        if (
            most < len(theirs)
            and before[near] == theirs[near]
            and (length := common_length(before, theirs)) > most
        ):
            best, most = at, length
    return best + 1, last + 1

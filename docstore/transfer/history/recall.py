"""The memory as one load uses it: which records of each file are new, and remembering them."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from docstore.formats.input_file import InputFile
from docstore.runtime import deadline
from docstore.storage import Table
from docstore.transfer.history.bookmarks import Bookmarks
from docstore.transfer.history.fingerprints import LONG_RUN, anchors_of
from docstore.transfer.history.format_1 import Format1Memory
from docstore.transfer.history.lineages import PAGE, Lineage, Lineages
from docstore.transfer.history.marking import mark_shared
from docstore.transfer.history.rules import Comparison
from docstore.transfer.history.scanned_file import ScannedFile

_KIN_COMPARED = 4  # A family may have a file for every day.


class LoadHistory:
    def __init__(self, table: Table, files: list[InputFile], again: bool) -> None:
        """Reads every file first, since a lineage may belong to one that comes later in the load."""
        self._lineages = Lineages(table)
        self._bookmarks = Bookmarks(table)
        self._format_1 = Format1Memory(table)
        self._again = again
        self._holders: defaultdict[int, list[ScannedFile]] = defaultdict(list)  # By lineage.
        self._by_start: defaultdict[tuple[int, int], list[ScannedFile]] = defaultdict(list)
        self._by_family: defaultdict[int, list[ScannedFile]] = defaultdict(list)
        self.files = [self._read(file) for file in files]

    def _read(self, file: InputFile) -> ScannedFile:
        bookmark, context = None if self._again else self._bookmarks.get(file), array("Q")
        if bookmark and bookmark.size < file.size:
            start = bookmark.position - min(LONG_RUN, bookmark.lines, bookmark.position)
            context = self._lineages.read(self._lineages.get(bookmark.lineage), start, bookmark.position)
        scanned = ScannedFile(file, bookmark, context)
        if scanned.prints:
            self._by_family[scanned.family].append(scanned)
        if bookmark:
            self._holders[bookmark.lineage].append(scanned)
        elif scanned.prints:
            self._by_start[scanned.family, scanned.prints[0]].append(scanned)
        return scanned

    def recall(self, scanned: ScannedFile) -> None:
        """Marks the records that are loaded, by an earlier load or by an earlier file of this one."""
        if self._again or not scanned.prints:
            return
        anchors = scanned.anchors = anchors_of(scanned.prints)
        if starts := set(self._lineages.short_starts(scanned.prints)):
            anchors = anchors | {value: at for at, value in enumerate(scanned.prints) if value in starts}
        compared: set[int] = set()
        while anchors:
            has_found = False
            for comparison in self._comparisons(scanned, anchors, compared):
                if mark_shared(scanned, comparison, self._lineages.is_bad):
                    self._holders[comparison.lineage.number].append(scanned)
                    has_found = True
                scanned.mark_loaded(0, scanned.context)
            # A short file that was joined between others shows only at the ends of what is left.
            anchors = _ends_of_new_runs(scanned) if has_found else {}
        if 0 in scanned.is_loaded and not scanned.bookmark:
            count, key = self._format_1.loaded_start(scanned.file, len(scanned.prints))
            if key and count == len(scanned.prints):
                scanned.unfinished_key = key
            elif key and scanned.has_new(count, count + 1):
                scanned.completed[count] = key
                count += 1
            scanned.mark_loaded(0, min(count, len(scanned.prints)))

    def _comparisons(
        self, scanned: ScannedFile, anchors: dict[int, int], compared: set[int]
    ) -> Iterator[Comparison]:
        """One with each further lineage that may hold a record which still seems new, the likeliest first."""
        prints, bookmark = scanned.prints, scanned.bookmark
        if bookmark and bookmark.lineage not in compared:
            compared.add(bookmark.lineage)
            start = bookmark.position - scanned.context
            known = range(start, start + len(prints) + 1)
            yield self._comparison(scanned, range(len(prints)), self._lineages.get(bookmark.lineage), known)
        hits = self._lineages.holding([*anchors, scanned.family])

        def likelihood(lineage: Lineage) -> tuple[int, ...]:
            signs = scanned.family in lineage.families, lineage.first == prints[0], len(hits[lineage.number])
            return *signs, lineage.length, lineage.number

        for lineage in sorted(map(self._lineages.get, hits.keys() - compared), key=likelihood, reverse=True):
            found = [(anchors[anchor], page) for anchor, page in hits[lineage.number] if anchor in anchors]
            if lineage.first == prints[0] or (not found and lineage.length <= PAGE):
                found.append((0, 0))
            if not found:
                continue  # Only the name is alike, and a long file that was edited would keep an anchor.
            places, pages = zip(*found, strict=True)
            known = range(max(0, min(pages) - PAGE), min(lineage.length, max(pages) + 2 * PAGE))
            reach = len(known) + LONG_RUN
            new = range(max(0, min(places) - reach), min(len(prints), max(places) + reach))
            if scanned.has_new(new.start, new.stop):
                compared.add(lineage.number)
                yield self._comparison(scanned, new, lineage, known)

    def _comparison(self, scanned: ScannedFile, new: range, lineage: Lineage, known: range) -> Comparison:
        deadline.check()
        starting_alike = (self._by_start.get((family, lineage.first), ()) for family in lineage.families)
        kin = [it for family in lineage.families for it in self._by_family.get(family, [])[:_KIN_COMPARED]]
        others = (it for it in chain(self._holders[lineage.number], *starting_alike) if it is not scanned)
        is_resumed = scanned.bookmark is not None and scanned.bookmark.lineage == lineage.number
        return Comparison(
            format=scanned.file.format,
            new=scanned.prints[new.start : new.stop],
            new_start=scanned.records_before + new.start,
            new_total=scanned.records_before + len(scanned.prints),
            lineage=lineage,
            known=self._lineages.read(lineage, known.start, known.stop),
            known_start=known.start,
            is_resumed=is_resumed,
            is_related=is_resumed or scanned.family in lineage.families or any(map(scanned.overlaps, kin)),
            is_held_by_another=any(others),
        )

    def remember(self, scanned: ScannedFile, skipped: Iterable[int]) -> None:
        """Afterwards one lineage holds all of the file's records, whether or not they were new."""
        prints, unfinished_length = scanned.prints, scanned.unfinished_length
        if scanned.file.format.is_log:
            self._lineages.add_bad(prints[line - 1 - scanned.records_before] for line in skipped)
        if scanned.ends_in_cut_copy:
            prints, unfinished_length, scanned.anchors = prints[:-1], 0, None
        if not prints:
            return
        lineage, start = scanned.home or (self._lineages.create(scanned.file.name), 0)
        end = start + len(prints)
        if end >= lineage.length:
            kept = max(start, lineage.length - 1)  # Its last record may have been half a line.
            for half in set(self._lineages.read(lineage, kept, kept + 1)) - {prints[kept - start]}:
                lineage.finished.append(half)
            lineage.unfinished_length = unfinished_length
            lineage.unfinished_key = scanned.unfinished_key if unfinished_length else None
            self._lineages.write(lineage, start, prints, scanned.anchors or anchors_of(prints))
        self._lineages.save(lineage, scanned.family)
        self._holders[lineage.number].append(scanned)
        ended = len(prints) - bool(unfinished_length)
        lines = scanned.records_before + ended
        self._bookmarks.put(scanned.file, lineage.number, lines, start + ended, scanned.last_header)
        scanned.prints, scanned.anchors = array("Q"), None  # A load may have many files.


def _ends_of_new_runs(scanned: ScannedFile) -> dict[int, int]:
    return {
        scanned.prints[at]: at
        for start, end in scanned.new_runs(0, len(scanned.prints))
        for at in chain(range(start, min(end, start + LONG_RUN)), range(max(start, end - LONG_RUN), end))
    }

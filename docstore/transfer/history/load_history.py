"""One load's use of the history: scan its files, mark the records that are loaded, and remember the rest."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from docstore.formats.input_file import InputFile
from docstore.runtime import deadline
from docstore.storage import Table
from docstore.transfer.history.bookmarks import Bookmark, Bookmarks
from docstore.transfer.history.edits import check_edited
from docstore.transfer.history.fingerprints import BLANK, LONG_RUN
from docstore.transfer.history.format_1 import Format1History
from docstore.transfer.history.half_lines import HalfLines
from docstore.transfer.history.lineages import PAGE, Lineage, Lineages
from docstore.transfer.history.matching import finish_marking, mark_overlap
from docstore.transfer.history.names import family_of
from docstore.transfer.history.options import RepeatOptions
from docstore.transfer.history.overlap import LoadedFile
from docstore.transfer.history.scanned_file import ScannedFile


class LoadHistory:
    """For each of `files` in turn, call `mark_loaded`, insert its new records, and call `remember`."""

    def __init__(
        self, table: Table, files: list[InputFile], streams: Collection[Path], options: RepeatOptions
    ) -> None:
        """Scan all the files first, because whether an overlap counts depends on the load's other files."""
        self._options = options
        self._lineages = Lineages(table, options.origin)
        self._bookmarks = Bookmarks(table, options.origin)
        self._format_1 = Format1History(table)
        self.half_lines = HalfLines(table)
        # The files of this load that hold a lineage's records: by its number, or by its family and start.
        self._holders: defaultdict[int | tuple[int | None, int], set[ScannedFile]] = defaultdict(set)
        self.files = [self._scan(it, None if it.path in streams else family_of(it.path)) for it in files]
        self._families = {scanned.family for scanned in self.files}
        self._known_families = {it for it in self._families if it and self._lineages.find([it])}
        self.files.sort(key=self._is_copy_of_another)

    def _is_copy_of_another(self, scanned: ScannedFile) -> bool:
        """Whether a file under a new name holds loaded records of another file of this load.

        Such a copy is loaded after the original. The original may have grown since its last load, and the
        copy may overlap it end to end only once those new records are known.
        """
        if len(self._families) == 1 or scanned.bookmark or self._options.again:
            return False
        sharing = map(self._lineages.get, self._lineages.find(scanned.anchors_from(0)))
        families = {family for lineage in sharing for family in lineage.families}
        return scanned.family not in families and not self._families.isdisjoint(families)

    def _scan(self, file: InputFile, family: int | None) -> ScannedFile:
        bookmark, bookmarked = None if self._options.again else self._bookmarks.get(file), array("Q")
        if bookmark and bookmark.size < file.size and bookmark.position >= bookmark.lines:
            start = bookmark.position - min(bookmark.lines, LONG_RUN)
            bookmarked = self._lineages.read(bookmark.lineage, start, bookmark.position)
        scanned = ScannedFile(file, family, bookmark, bookmarked)
        if bookmark:
            self._holders[bookmark.lineage].add(scanned)
        elif scanned.prints:
            self._holders[family, scanned.prints[0]].add(scanned)
        return scanned

    def mark_loaded(self, scanned: ScannedFile) -> None:
        """Mark the records that are loaded, by an earlier load or by an earlier file of this one."""
        if self._options.again:
            return
        if not scanned.prints:
            self._note_unchanged(scanned)
            return
        if bookmark := scanned.bookmark:
            self._mark_bookmarked(scanned, bookmark)
        maybe_edited = []
        for lineage, shares_anchors in self._likely_lineages(scanned):
            if self._has_same_origin(lineage) and mark_overlap(
                scanned, self._loaded_file(scanned, lineage), self._options.origin
            ):
                self._holders[lineage.number].add(scanned)
            # Two long files that share most of their records share anchors too, in whatever order.
            elif shares_anchors or min(lineage.length, len(scanned.prints)) <= PAGE:
                maybe_edited.append(lineage)
            if 0 not in scanned.is_loaded:
                break
        if 0 in scanned.is_loaded and not bookmark:
            self._format_1.mark_loaded(scanned)
        has_new_name = scanned.family not in self._known_families
        for lineage in maybe_edited:
            if 0 in scanned.is_loaded:
                check_edited(scanned, self._loaded_file(scanned, lineage), self._options, has_new_name)
        finish_marking(scanned)
        for key in scanned.ended_halves:
            self.half_lines.note_whole(key)
        self.half_lines.note_unchanged(scanned.unfinished_key)

    def _mark_bookmarked(self, scanned: ScannedFile, bookmark: Bookmark) -> None:
        """Mark the lines before the file's bookmark."""
        lineage = self._lineages.get(bookmark.lineage)
        if scanned.omitted and not self._has_only_grown(scanned, bookmark, lineage):
            start = bookmark.position - bookmark.lines
            scanned.prepend(self._lineages.read(lineage.number, start, start + scanned.omitted))
        scanned.leave_out(0, bookmark.lines - scanned.omitted)
        if bookmark.lines and scanned.family not in lineage.families:  # It was moved to an unrelated name.
            scanned.lenders[lineage.name] += bookmark.lines

    def _has_only_grown(self, scanned: ScannedFile, bookmark: Bookmark, lineage: Lineage) -> bool:
        """Whether a file's new end can overlap nothing but the end of its own lineage.

        That is the usual nightly load, and comparing just those two ends keeps it quick for any size of log.
        """
        is_at_end = bookmark.position == lineage.length - bool(lineage.unfinished_length)
        others = self._sharing_anchors(scanned, scanned.first_read) - {lineage.number}
        has_others = any(map(self._has_same_origin, map(self._lineages.get, others)))
        return is_at_end and not has_others and set(scanned.prints[: scanned.first_read]) != {BLANK}

    def _sharing_anchors(self, scanned: ScannedFile, first: int) -> set[int]:
        """The numbers of the lineages that may overlap the file in this record or a later one."""
        short_starts = self._lineages.short_starts(scanned.prints[first:])
        return self._lineages.find(scanned.anchors_from(first) | short_starts)

    def _note_unchanged(self, scanned: ScannedFile) -> None:
        """Stop waiting for the half line at the end of a file that has not changed since its last load."""
        if scanned.bookmark and self.half_lines.earlier:
            lineage = self._lineages.get(scanned.bookmark.lineage)
            if scanned.bookmark.position == lineage.length - 1:
                self.half_lines.note_unchanged(lineage.unfinished_key)

    def _likely_lineages(self, scanned: ScannedFile) -> Iterator[tuple[Lineage, bool]]:
        """The lineages that may hold the file's new records, those with related names first.

        Each comes with whether it shares anchors with the file.
        """
        own = {scanned.bookmark.lineage} if scanned.bookmark else set()
        yield from ((self._lineages.get(number), True) for number in own)
        if scanned.omitted:
            return
        sharing = self._sharing_anchors(scanned, scanned.is_loaded.find(0))
        by_name = self._lineages.find([scanned.family]) if scanned.family and not own else set()

        def precedence(lineage: Lineage) -> tuple[int, ...]:
            signs = scanned.family in lineage.families, lineage.first == scanned.prints[0]
            return *signs, lineage.length, lineage.number

        origin = self._options.origin
        for lineage in sorted(
            map(self._lineages.get, (sharing | by_name) - own), key=precedence, reverse=True
        ):
            if not origin or lineage.origin in (None, origin):
                yield lineage, lineage.number in sharing

    def _has_same_origin(self, lineage: Lineage) -> bool:
        """Whether the lineage counts as this load's server's, so that their records may overlap.

        A script may start or stop giving its files an origin, which must not load them all again. So if just
        one of the two has an origin, the lineage counts if its name is related to one of this server's files.
        """
        origin = self._options.origin
        if lineage.origin == origin or (lineage.origin and origin):
            return lineage.origin == origin
        if not self._families.isdisjoint(lineage.families or [None]):
            return True
        relatives = map(self._lineages.get, self._lineages.find(lineage.families))
        return origin is not None and any(it.origin == origin for it in relatives)

    def _loaded_file(self, scanned: ScannedFile, lineage: Lineage) -> LoadedFile:
        deadline.check()
        start = scanned.bookmark.position - scanned.first_read if scanned.bookmark and scanned.omitted else 0
        is_own = scanned.bookmark is not None and scanned.bookmark.lineage == lineage.number
        holders = self._holders[lineage.number].union(
            *(self._holders[family, lineage.first] for family in lineage.families)
        )
        return LoadedFile(
            lineage,
            self._lineages.read(lineage.number, start, lineage.length),
            self._lineages.was_skipped,
            omitted=start,
            is_related=is_own or scanned.family in lineage.families,
            is_in_this_load=bool(holders - {scanned}),
            is_from_earlier_load=lineage.number <= self._lineages.earlier,
        )

    def remember(self, scanned: ScannedFile, malformed_lines: list[int]) -> None:
        """Store the file's fingerprints. Afterwards one lineage holds them all, whether new or not."""
        self._lineages.add_malformed(scanned.prints_of_lines(malformed_lines))
        if scanned.ends_in_cut_line:
            scanned.drop_last()
        if prints := scanned.prints:
            lineage, start = scanned.continues or (None, 0)
            if lineage is None or start + len(prints) < lineage.length:
                lineage, start = self._lineages.create(scanned.file.name), 0
            anchors = scanned.anchors_from(lineage.length - start)
            self._describe(lineage, scanned, start)
            self._lineages.extend(lineage, start, prints, anchors, is_whole_file=not scanned.omitted)
            self._lineages.save(lineage, scanned.family)
            self._holders[lineage.number].add(scanned)
            ended = len(prints) - bool(lineage.unfinished_length)
            lines = scanned.omitted + ended
            self._bookmarks.put(scanned.file, lineage.number, lines, start + ended, scanned.last_header)

    def _describe(self, lineage: Lineage, scanned: ScannedFile, start: int) -> None:
        """Bring what the lineage says of its file up to date. The file begins at `start` in it."""
        if start + len(scanned.prints) > lineage.length:
            lineage.name = scanned.file.name
        lineage.unfinished_length = scanned.unfinished_length
        lineage.unfinished_key = scanned.unfinished_key if lineage.unfinished_length else None
        lineage.column_types = scanned.column_types
        if self._options.origin:
            lineage.origin, lineage.borrowed = self._options.origin, []
        elif not lineage.origin and scanned.family is not None:
            lineage.borrowed += [[start + first, start + end] for first, end in scanned.borrowed]

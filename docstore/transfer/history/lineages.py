"""The stored fingerprints of the files that a collection has loaded.

A lineage is one file through its growth, trimming and rotation: `access.log`, which becomes `access.log.1`
and then `access.log.2.gz`. Its fingerprints are kept in pages, and its anchors in the store's index.
"""

import sys
from array import array
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from docstore.storage import Table
from docstore.transfer.history.fingerprints import BLANK, LONG_RUN, Fingerprints, fingerprint

PAGE = 4096  # The fingerprints in one note.
# Until a collection has loaded this many records, each is an anchor, so that even a short excerpt is found.
FULLY_INDEXED = 10_000
# A record that many files hold, such as a health check, leads only to the latest of them.
_LINEAGES_AN_ANCHOR = 8
_LATEST = 20  # A lineage keeps only this many of its families, starts and finished half lines.
_SHORT_STARTS = 0  # No lineage has this number. Its pages list the first fingerprint of each short file.
_SIGN = 2**63  # BSON and SQLite have no unsigned numbers, so this is subtracted from each that is stored.


@dataclass
class Lineage:
    number: int
    name: str  # The name of the file that last added records to it.
    # The families of its names (see `family_of`). A stream has none.
    families: list[int] = field(default_factory=list)
    first: int = 0  # The first record's fingerprint.
    length: int = 0
    # If the last record had no line end: its length, and the key of the document that was made of it.
    unfinished_length: int = 0
    unfinished_key: bytes | None = None
    # The fingerprints of half lines that were later finished.
    finished: list[int] = field(default_factory=list)
    origin: str | None = None
    trimmed_starts: list[int] = field(default_factory=list)  # Where the file began after each trim.
    # The [start, end] of each run that was left out because a file of an unrelated name had it.
    borrowed: list[list[int]] = field(default_factory=list)
    column_types: list[list[str]] = field(default_factory=list)  # See `transfer/table_types.py`.

    @property
    def starts(self) -> list[int]:
        """Each position in the lineage at which the file has started, the latest first.

        There are several if lines were trimmed from its head.
        """
        return [*reversed(self.trimmed_starts), 0]


class Lineages:
    """A collection's lineages, as a load with the given origin sees them."""

    def __init__(self, table: Table, origin: str | None) -> None:
        self._notes = table.notes("lineages")
        self._pages = table.notes("fingerprints")
        self._index = table.anchors()
        self._totals = self._notes.get("totals") or {"lineages": 0, "records": 0, "short": 0}
        self.earlier: int = self._totals["lineages"]  # The last number that an earlier load gave out.
        # Each anchor is also indexed with its origin mixed in, so that servers with equal logs find their
        # own lineages, however many servers there are.
        self._salts = {0, fingerprint(origin.encode())} if origin else {0}

    def get(self, number: int) -> Lineage:
        note = self._notes.get(str(number))
        assert note
        note |= {name: _unpacked(note[name]).tolist() for name in ("families", "finished")}
        note["first"] += _SIGN
        return Lineage(**note)

    def read(self, number: int, start: int, end: int) -> Fingerprints:
        """A range of a lineage's fingerprints."""
        prints = array("Q")
        for page in range(start // PAGE, (end + PAGE - 1) // PAGE):
            note = self._pages.get(f"{number} {page}")
            assert note
            prints += _unpacked(note["prints"])[max(0, start - page * PAGE) : end - page * PAGE]
        return prints

    def find(self, anchors: Collection[int]) -> set[int]:
        """The numbers of the lineages that have any of these anchors, or families."""
        if not self._totals["lineages"]:
            return set()
        return {place >> 32 for _, place in self._index.find(self._salted(anchors), _LINEAGES_AN_ANCHOR)}

    def short_starts(self, prints: Fingerprints) -> set[int]:
        """Those of `prints` that are the first record of a short loaded file.

        This finds a short file that has been joined into a long one, with which it may share no anchor.
        """
        count = self._totals["short"]
        if count >= len(prints):
            return set(prints)  # Looking them all up is quicker than reading the list.
        return set(self.read(_SHORT_STARTS, 0, count)).intersection(prints) if count else set()

    def add_malformed(self, prints: Iterable[int]) -> None:
        """Remember lines that were skipped. Inverting their bits keeps them apart from the anchors."""
        self._index.add(sorted({(~(it - _SIGN), 0) for it in prints}))

    def was_skipped(self, value: int) -> bool:
        """Whether the line with this fingerprint is blank, or was found malformed when it was loaded."""
        return value == BLANK or bool(self._index.find([~(value - _SIGN)], 1))

    def create(self, name: str) -> Lineage:
        self._totals["lineages"] += 1
        return Lineage(self._totals["lineages"], name)

    def extend(
        self, lineage: Lineage, start: int, prints: Fingerprints, anchors: set[int], is_whole_file: bool
    ) -> None:
        """Add a file's new records. `prints` begin at `start` in the lineage, and reach its end."""
        changed = max(start, lineage.length - 1)  # The last record may have been half a line.
        if changed < lineage.length:
            (last,) = self.read(lineage.number, changed, changed + 1)
            if last != prints[changed - start]:
                lineage.finished.append(last)
        self._write(lineage.number, changed, prints[changed - start :])
        if not changed:
            lineage.first = prints[0]
        if is_trimmed := is_whole_file and start not in lineage.starts:
            lineage.trimmed_starts = [*lineage.trimmed_starts, start][-_LATEST:]
        if (is_trimmed or not changed) and len(prints) < LONG_RUN:
            self._write(_SHORT_STARTS, self._totals["short"], prints[:1])
            self._totals["short"] += 1
        self._totals["records"] += start + len(prints) - lineage.length
        lineage.length = start + len(prints)
        if self._totals["records"] <= FULLY_INDEXED:
            anchors = set(prints[changed - start :])
        self._add_anchors(lineage, {*anchors, prints[0]})

    def save(self, lineage: Lineage, family: int | None) -> None:
        """Store the lineage's own note. Its family is indexed too, so that it can be found by name alone."""
        if family is not None:
            lineage.families = [*(it for it in lineage.families if it != family), family]
            self._add_anchors(lineage, [family])
        note = {name: _packed(getattr(lineage, name)[-_LATEST:]) for name in ("families", "finished")}
        name = lineage.name.encode(errors="replace").decode()
        self._notes.put(
            str(lineage.number), {**vars(lineage), **note, "name": name, "first": lineage.first - _SIGN}
        )
        self._notes.put("totals", self._totals)

    def _write(self, number: int, start: int, prints: Fingerprints) -> None:
        page_start = start - start % PAGE
        if page_start < start:
            prints = self.read(number, page_start, start) + prints
        for at in range(0, len(prints), PAGE):
            self._pages.put(
                f"{number} {(page_start + at) // PAGE}", {"prints": _packed(prints[at : at + PAGE])}
            )

    def _add_anchors(self, lineage: Lineage, anchors: Collection[int]) -> None:
        place = lineage.number << 32  # Stores of format 2 have a page's number in the low bits.
        self._index.add((anchor, place) for anchor in sorted(self._salted(anchors)))

    def _salted(self, anchors: Collection[int]) -> list[int]:
        return [(anchor ^ salt) - _SIGN for salt in self._salts for anchor in anchors]


def _packed(prints: Iterable[int]) -> bytes:
    return _little_endian(array("Q", prints)).tobytes()


def _unpacked(data: bytes) -> Fingerprints:
    return _little_endian(array("Q", data))


def _little_endian(prints: Fingerprints) -> Fingerprints:
    if sys.byteorder == "big":
        prints.byteswap()
    return prints

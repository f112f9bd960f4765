"""The stored fingerprints of the files that a collection has loaded."""

import sys
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from docstore.storage import Table
from docstore.transfer.history.fingerprints import LONG_RUN

PAGE = 4096  # The fingerprints in one note.
# A record that many files hold, such as a health check, points to no more pages than this.
_PAGES_AN_ANCHOR = 8
# Until a collection remembers this many records, each is an anchor, so that even a short excerpt is found.
_ALL_ANCHORS = 10_000
_LATEST = 20  # How many families and half lines a lineage keeps.
_SHORT_STARTS = 0  # The pages under this number list the first record of each short lineage.
_SIGN = 2**63  # BSON and SQLite have no unsigned numbers.


@dataclass
class Lineage:
    """The records of one file, in order, however it has since grown or been renamed."""

    number: int
    name: str
    # The families of the latest files that have held these records.
    families: list[int] = field(default_factory=list)
    first: int = 0  # The first record's fingerprint.
    length: int = 0
    # If the last record had no line end: its length, and the key of the document that was made of it.
    unfinished_length: int = 0
    unfinished_key: bytes | None = None
    finished: list[int] = field(default_factory=list)  # The latest half lines that have since gone on.


class Lineages:
    def __init__(self, table: Table) -> None:
        self._notes = table.notes("lineages")
        self._pages = table.notes("fingerprints")
        self._anchors = table.anchors()
        self._totals = self._notes.get("totals") or {"lineages": 0, "records": 0, "short": 0}

    def get(self, number: int) -> Lineage:
        note = self._notes.get(str(number))
        assert note
        note |= {name: _unpacked(note[name]).tolist() for name in ("families", "finished")}
        note["first"] += _SIGN
        return Lineage(**note)

    def read(self, lineage: Lineage, start: int, end: int) -> "array[int]":
        return self._read(lineage.number, start, min(end, lineage.length))

    def _read(self, number: int, start: int, end: int) -> "array[int]":
        prints = array("Q")
        for page in range(start // PAGE, (end + PAGE - 1) // PAGE):
            note = self._pages.get(f"{number} {page}")
            assert note
            prints += _unpacked(note["prints"])[max(0, start - page * PAGE) : end - page * PAGE]
        return prints

    def _write(self, number: int, start: int, prints: "array[int] | memoryview") -> None:
        before = self._read(number, start - start % PAGE, start) if start % PAGE else array("Q")
        for at in range(-len(before), len(prints), PAGE):
            page = _packed(before if at < 0 else []) + _packed(prints[max(0, at) : at + PAGE])
            self._pages.put(f"{number} {(start + at) // PAGE}", {"prints": page})

    def short_starts(self, prints: "array[int]") -> Iterable[int]:
        """The fingerprints that may start a lineage which is short enough to lie between two anchors."""
        count = self._totals["short"]
        if count >= len(prints):
            return prints
        return set(self._read(_SHORT_STARTS, 0, count)).intersection(prints) if count else ()

    def add_bad(self, prints: Iterable[int]) -> None:
        """These lines made no document. Their complements are indexed, which no search for anchors meets."""
        self._anchors.add(sorted({(~(it - _SIGN), 0) for it in prints}))

    def is_bad(self, value: int) -> bool:
        return bool(self._anchors.find([~(value - _SIGN)], 1))

    def holding(self, anchors: Iterable[int]) -> dict[int, list[tuple[int, int]]]:
        """For each lineage with some of the anchors: those, and where the page of each starts."""
        found = defaultdict(list)
        if self._totals["lineages"]:
            for anchor, place in self._anchors.find((it - _SIGN for it in anchors), _PAGES_AN_ANCHOR):
                found[place >> 32].append((anchor + _SIGN, place % 2**32 * PAGE))
        return found

    def create(self, name: str) -> Lineage:
        self._totals["lineages"] += 1
        return Lineage(self._totals["lineages"], name.encode(errors="replace").decode())

    def save(self, lineage: Lineage, family: int) -> None:
        """A family is an anchor too, so that a short file is found by its name whatever has changed."""
        if family not in lineage.families:
            lineage.families.append(family)
            self._anchors.add([(family - _SIGN, lineage.number << 32)])
        lists = {name: _packed(getattr(lineage, name)[-_LATEST:]) for name in ("families", "finished")}
        self._notes.put(str(lineage.number), {**vars(lineage), **lists, "first": lineage.first - _SIGN})
        self._notes.put("totals", self._totals)

    def write(self, lineage: Lineage, start: int, prints: "array[int]", anchors: dict[int, int]) -> None:
        """Extends it by a file's records, which start within it, and which may complete its last one."""
        changed = max(start, lineage.length - 1)
        self._write(lineage.number, changed, memoryview(prints)[changed - start :])
        if not changed:
            lineage.first = prints[0]
            if len(prints) < LONG_RUN:
                self._write(_SHORT_STARTS, self._totals["short"], prints[:1])
                self._totals["short"] += 1
        self._totals["records"] += start + len(prints) - lineage.length
        lineage.length = start + len(prints)
        if self._totals["records"] <= _ALL_ANCHORS:
            anchors = {value: at for at, value in enumerate(prints)}
        own, indexed = lineage.number << 32, changed - start - LONG_RUN
        new = sorted(value for value, at in anchors.items() if at >= indexed)
        self._anchors.add((value - _SIGN, own + (start + anchors[value]) // PAGE) for value in new)


def _packed(prints: "array[int] | memoryview | list[int]") -> bytes:
    copy = array("Q", prints.tobytes() if isinstance(prints, memoryview) else prints)
    return _little_endian(copy).tobytes()


def _unpacked(data: bytes) -> "array[int]":
    return _little_endian(array("Q", data))


def _little_endian(prints: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        prints.byteswap()
    return prints

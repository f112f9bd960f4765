"""Reading rows in the order of an index, so that a sort with a limit costs no more than the rows it gives."""

from collections.abc import Iterator
from dataclasses import dataclass

from docstore.crud.access_path import Hint, choose_access_path, ranges_in, usable_indexes
from docstore.crud.bounds import starting_with
from docstore.crud.index import Index, key_part
from docstore.query import Filter
from docstore.storage import KeyRange, Table
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.numbers import to_float

_FEW_KEYS = 1_000  # If another index leaves fewer rows than this, sorting those is quicker.


@dataclass
class IndexOrder:
    index: Index
    ranges: list[KeyRange]  # The ranges of the index that hold every match.
    fields: int  # This many of the index's fields order rows as the sort does.
    is_descending: bool

    def row_lists(self, table: Table, size: int) -> Iterator[list[int]]:
        """Yield the rows in ever longer lists, each of which sorts before the next.

        Rows that tie are in the same list, so the caller need only sort each list.
        """
        ranges = sorted(self.ranges, reverse=self.is_descending)
        while (row := self._row_at(table, ranges, size)) is not None:
            low, high = starting_with(self._leading_key(table, row))
            cut = low if self.is_descending else high
            below = [KeyRange(start, min(end, cut)) for start, end in ranges if start < cut]
            above = [KeyRange(max(start, cut), end) for start, end in ranges if end > cut]
            taken, ranges = (above, below) if self.is_descending else (below, above)
            yield table.lookup(self.index.number, taken)
            size *= 2
        yield table.lookup(self.index.number, ranges)

    def _row_at(self, table: Table, ranges: list[KeyRange], count: int) -> int | None:
        for keys in ranges:
            rows = table.rows_in_order(self.index.number, keys, count, self.is_descending)
            if not (count := count - len(rows)):
                return rows[-1]
        return None

    def _leading_key(self, table: Table, row: int) -> bytes:
        ((_, body),) = table.rows([row])
        (values,) = self.index.keys(codec.decode(body)).values.values()
        return b"".join(map(key_part, values[: self.fields]))


def index_order(table: Table, filter: Filter, sort: Document, hint: Hint) -> IndexOrder | None:
    """The index that follows the most of the sort, unless the filter is better served by another."""
    if dict in map(type, sort.values()):  # No index holds a `$meta`.
        return None
    scans = choose_access_path(table, filter, hint).scans
    planned = [scan.index for scan in scans]
    fixed = {clause.path for clause in filter.clauses if clause.operator == "$eq"}
    best, best_rank = None, (0, True)
    for index in usable_indexes(table, filter):
        if hint and index not in planned:
            continue
        # A field that the filter holds to one value orders nothing, provided that it is never an array.
        passed = fixed.intersection(index.paths)
        wanted = [(path, to_float(way) < 0) for path, way in sort.items() if path not in passed]
        followed, fields = _followed(index, wanted, passed)
        if (rank := (followed, index in planned)) > best_rank and (
            ranges := ranges_in(index, filter)
        ) is not None:
            best, best_rank = IndexOrder(index, ranges, fields, wanted[0][1]), rank
    if best is None or best.index in planned or not scans:
        return best
    left = sum(table.count_keys(scan.index.number, scan.ranges, _FEW_KEYS) for scan in scans)
    return best if left >= _FEW_KEYS else None


def _followed(index: Index, wanted: list[tuple[str, bool]], passed: set[str]) -> tuple[int, int]:
    """How many of the sort's fields the index follows in one direction, and with how many of its own."""
    followed = fields = 0
    if wanted and not index.multikey:  # A row with an array has several places in the order.
        for position, path in enumerate(index.paths, 1):
            if wanted[followed : followed + 1] == [(path, wanted[0][1])]:
                followed, fields = followed + 1, position
            elif path not in passed:
                break
    return followed, fields

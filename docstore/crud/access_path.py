"""Choosing a query's access path: the indexes that narrow its filter, or else a scan of every row.

An access path finds every match, and perhaps more, so the filter still tests each document."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice
from typing import NamedTuple

from docstore.crud.bounds import Bounds, bounds_of, implies, starting_with
from docstore.crud.documents import is_own_key
from docstore.crud.extremes import possible_segments
from docstore.crud.index import Index
from docstore.crud.settings import settings_of
from docstore.crud.sieve import needles, sieves
from docstore.errors import Code, failure
from docstore.query import Clause, Filter
from docstore.storage import KeyRange, Table
from docstore.values import codec, order
from docstore.values.codec import Document

Hint = str | Document | None
RowPage = list[tuple[int, bytes]]

# The limit on combinations of `$in` values across the fields of a compound index.
_MOST_COMBINATIONS = 10_000
_MOST_MERGED_KEYS = 16
_SAMPLE = 1_000  # To choose between indexes, count the keys that each would read, up to this many.


@dataclass
class IndexScan:
    index: Index
    ranges: list[KeyRange]
    fields: int = 0  # How many of the index's fields narrow it.
    is_exact: bool = False  # Each range is one whole key.


class AccessPath(NamedTuple):
    """The rows that any of the scans finds. With no scans, every row."""

    table: Table
    scans: list[IndexScan]

    def rows(self) -> list[int] | None:
        found = [self._rows_of(scan) for scan in self.scans]
        if len(found) > 1:
            return sorted(set().union(*found))
        return found[0] if found else None

    def _rows_of(self, scan: IndexScan) -> list[int]:
        if scan.index.finds_rows:
            return self.table.lookup(scan.index.number, scan.ranges)
        return [row for row, body in self.table.rows() if scan.index.covers(codec.decode(body))]

    def lazy_rows(self) -> Iterable[int] | None:
        """The same rows, found as they are asked for, so a reader that stops early does not pay for a common
        key.
        """
        keys = [(scan.index.number, keys.low) for scan in self.scans for keys in scan.ranges]
        if not 0 < len(keys) <= _MOST_MERGED_KEYS or not all(scan.is_exact for scan in self.scans):
            return self.rows()
        if len(keys) == 1:
            return self.table.seek(*keys[0])
        return (row for row, _ in groupby(heapq.merge(*(self.table.seek(*key) for key in keys))))


def pages(table: Table, filter: Filter, hint: Hint, expect_few: bool) -> Iterable[RowPage]:
    """The rows and bodies that may match, some at a time."""
    if "_id" in filter.spec and not hint and is_own_key(filter.spec["_id"], filter.collation):
        found = table.get(order.sort_key(filter.spec["_id"]))
        return [[found]] if found else []
    if _may_use_index(table, filter, hint) and (access_path := choose_access_path(table, filter, hint)).scans:
        return table.pages(access_path.lazy_rows() if expect_few else access_path.rows(), expect_few)
    some, holding = possible_segments(table, filter), needles(filter)
    if some is None:
        found_pages = table.pages(None, expect_few, holding)
    else:
        found_pages = chain.from_iterable(table.pages(span, expect_few, holding) for span in some.spans)
    return found_pages if holding else _sifted(found_pages, filter, table.count)


def _sifted(pages: Iterator[RowPage], filter: Filter, count: int) -> Iterator[RowPage]:
    yield from islice(pages, 2)  # A search that ends here need not wait for the sieves.
    tests = sieves(filter, count)
    for page in pages:
        for test in tests:
            page = [entry for entry in page if test(entry[1])]
        yield page


def choose_access_path(table: Table, filter: Filter, hint: Hint = None) -> AccessPath:
    if hint:
        index = hinted_index(table, hint)
        if index is None:
            return AccessPath(table, [])
        scan = _scan(index, filter.clauses) if index.finds_rows and filter.collation.is_simple else None
        return AccessPath(table, [scan or IndexScan(index, [starting_with(b"")])])
    if not _may_use_index(table, filter, hint):
        return AccessPath(table, [])
    return AccessPath(table, _best_scans(table, usable_indexes(table, filter), filter.clauses))


def _may_use_index(table: Table, filter: Filter, hint: Hint) -> bool:
    """A quick test that spares most scans the search for an index. Every collection has one on `_id`."""
    return bool(
        hint or settings_of(table).indexes or not filter.spec.keys().isdisjoint(("_id", "$and", "$or"))
    )


def usable_indexes(table: Table, filter: Filter) -> Sequence[Index]:
    """The indexes that may serve the filter.

    A collated filter gets none, because index entries compare text by its bytes.
    """
    return settings_of(table).searchable_indexes if filter.collation.is_simple else ()


def ranges_in(index: Index, filter: Filter) -> list[KeyRange] | None:
    """Ranges of this index that hold every match. None means that some matches may be missing from it."""
    if not holds_all_matches(index, filter.clauses):
        return None
    for clause in (clause for clause in filter.clauses if clause.operator == "$or"):
        scans = [_scan(index, branch + filter.clauses) for branch in clause.branches]
        if all(scans):
            return [keys for scan in scans if scan for keys in scan.ranges]
    if scan := _scan(index, filter.clauses):
        return scan.ranges
    return None if index.spec.get("sparse") else [starting_with(b"")]


def hinted_index(table: Table, hint: str | Document) -> Index | None:
    """The index that a hint names, or None for `$natural`."""
    if isinstance(hint, dict) and "$natural" in hint:
        return None
    indexes = settings_of(table).listed_indexes
    found = [index for index in indexes if index.is_called(hint) and not index.spec.get("hidden")]
    if not found:
        raise failure(Code.BadValue, f"the hint {hint!r} names no index of {table.namespace}")
    if len(found) > 1:
        raise failure(Code.IndexNotFound, f"the hint {hint!r} fits several indexes: give the name of one")
    return found[0]


def _best_scans(table: Table, indexes: Sequence[Index], known: list[Clause]) -> list[IndexScan]:
    scans = [scan for index in indexes if (scan := _scan(index, known)) and holds_all_matches(index, known)]
    if len(scans) > 1:
        scans.sort(key=lambda scan: (not scan.is_exact, -scan.fields))
        return [_narrowest(table, scans)]
    if scans:
        return scans
    for clause in (clause for clause in known if clause.operator == "$or"):
        branches = [_best_scans(table, indexes, branch) for branch in clause.branches]
        if all(branches):
            return [scan for branch in branches for scan in branch]
    return []


def _narrowest(table: Table, scans: list[IndexScan]) -> IndexScan:
    best, fewest = scans[0], _SAMPLE
    for scan in scans:
        if fewest and (count := table.count_keys(scan.index.number, scan.ranges, fewest)) < fewest:
            best, fewest = scan, count
    return best


def holds_all_matches(index: Index, known: list[Clause]) -> bool:
    required = index.partial.clauses if index.partial else ()
    return all(any(implies(clause, wanted) for clause in known) for wanted in required)


def _scan(index: Index, known: list[Clause]) -> IndexScan | None:
    """The keys that the clauses allow: exact values for the leading fields, then at most one range."""
    ranges, used, is_exact = [starting_with(b"")], 0, True
    for path in index.paths:
        bounds = _field_bounds(index, path, known)
        if bounds is None or (used and len(ranges) * len(bounds.ranges) > _MOST_COMBINATIONS):
            break
        # Two conditions may be met by different elements of one array, and so by no single key.
        if path in index.multikey and index.multikey.intersection(index.paths[:used]):
            break
        ranges = [
            KeyRange(prefix + low, prefix + high) for prefix, _ in ranges for low, high in bounds.ranges
        ]
        used, is_exact = used + 1, bounds.is_exact
        if not bounds.is_exact:
            break
    return IndexScan(index, ranges, used, is_exact and used == len(index.paths)) if used else None


def _field_bounds(index: Index, path: str, known: list[Clause]) -> Bounds | None:
    found = [bounds for clause in known if clause.path == path and (bounds := bounds_of(clause))]
    if index.spec.get("sparse") or path in index.multikey:
        found = [bounds for bounds in found if not bounds.reaches(order.NULL)]
    if path in index.multikey:
        # The index holds elements, not whole arrays. A number in the path may be a position or a name.
        if any(part.isdigit() for part in path.split(".")):
            return None
        found = [bounds for bounds in found if not bounds.reaches(order.ARRAY)]
        return max(found, key=lambda bounds: bounds.is_exact, default=None)
    while len(found) > 1:
        found.append(found.pop().intersection(found.pop()))
    return found[0] if found else None

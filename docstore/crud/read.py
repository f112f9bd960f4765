"""Finding, counting and listing distinct values, on rows.

`find` takes any query. The other functions need one that `crud.query.prepared` has completed.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, compress, islice, repeat
from operator import itemgetter
from typing import Any

from pymongo.errors import OperationFailure

from docstore.crud.access_path import Hint, RowPage, choose_access_path, pages
from docstore.crud.extremes import possible_segments
from docstore.crud.index_order import index_order
from docstore.crud.query import Query, in_hinted_order, prepared
from docstore.crud.settings import refuse_view
from docstore.crud.sieve import sieves, sift
from docstore.errors import Code, failure
from docstore.query import Filter, compile_projection, compile_sort
from docstore.runtime import deadline
from docstore.storage import Namespace, Snapshot, SomeSegments, Store, Table
from docstore.values import codec
from docstore.values.codec import Document, encode_in_order
from docstore.values.collation import SIMPLE, Collation
from docstore.values.numbers import whole_number
from docstore.values.order import sort_key
from docstore.values.paths import existing_values

Match = tuple[Document, bytes, int]  # A document, its body and the number of its row (0 from a snapshot).
Arrange = Callable[[Iterable[Match], int | None], list[tuple[bytes, int]]]

CHUNK_ROWS = 500
_MOST_PASSED_OVER = 10_000  # After so many rows in the order of an index, a scan may well be quicker.
_LONG_BODY = 1_000
_FEW = 101  # Up to this many documents are read at once, which needs no snapshot.


def candidates(store: Store, namespace: Namespace, filter: Filter, hint: Hint = None) -> Snapshot:
    """A snapshot of the documents that may match, narrowed by an index or else by the segments' extremes.

    The caller applies the filter.
    """

    def choose(table: Table) -> list[int] | SomeSegments | None:
        refuse_view(table)
        rows = choose_access_path(table, filter, hint).rows()
        return possible_segments(table, filter) if rows is None else rows

    return store.snapshot(namespace, choose)


def find(store: Store, namespace: Namespace, query: Query) -> Iterator[bytes]:
    """BSON bodies, from the rows of the collection as it is at this call."""
    with store.read() as transaction:
        table = transaction.table(namespace)
        query = in_hinted_order(prepared(query, transaction, table), table)
    return select(candidates(store, namespace, query.parsed, query.hint), query)


def read_at_once(table: Table | None, query: Query, may_sort: bool = False) -> Iterable[bytes] | None:
    """Read the matches' bodies now, or give None if there may be so many that they need a snapshot.

    The caller passes them to `trimmed`. Without `may_sort`, a sorted query is answered only if an index gives
    its order.
    """
    if query.is_by_id:
        found = table and table.get(sort_key(query.filter["_id"]))
        return found[1:] if found else ()
    if query.parsed.runs_code:  # Such a filter may be slow, and in memory a transaction blocks all others.
        return None
    if arrange := compile_order(query):
        first = first_by_index(table, query, lambda found, end: arrange(_shortened(found, query), end))
        if first is None and table and may_sort and _are_few(table, table.count):
            first = arrange(search(table, query), query.end)
        return None if first is None else map(itemgetter(0), first)
    end = query.end
    if table and not _are_few(table, min(table.count, end or table.count)):
        return None
    return [body for _, body, _ in islice(search(table, query), end)]


def documents_at_once(table: Table, query: Query) -> list[Document] | None:
    """The matches after sort, skip and limit, if the collection is too small to need a snapshot."""
    if query.parsed.runs_code or not _are_few(table, table.count):
        return None
    if arrange := compile_order(query):
        return [codec.decode(body) for body, _ in arrange(search(table, query), query.end)[query.skip :]]
    return [document for document, _, _ in islice(search(table, query), query.skip, query.end)]


def _are_few(table: Table, count: int) -> bool:
    return count <= _FEW and count * table.largest <= codec.MAX_BYTES


def select(snapshot: Snapshot, query: Query) -> Iterator[bytes]:
    """What `find` gives, but from a snapshot that the caller keeps open."""
    if arrange := compile_order(query):
        return trimmed(_arranged(_shortened(_matching(snapshot, query), query), arrange, query.end), query)
    if query.filter:
        return trimmed(map(itemgetter(1), _matching(snapshot, query)), query)
    return trimmed(chain.from_iterable(map(codec.split, _chunks(snapshot))), query)


def trimmed(bodies: Iterable[bytes], query: Query) -> Iterator[bytes]:
    """Apply the query's skip, limit and projection."""
    bodies = islice(bodies, query.skip, query.end) if query.skip or query.limit else iter(bodies)
    if not query.projection:
        return bodies
    project = compile_projection(query.projection, query.parsed)
    return (
        bytes(it) if type(it) is _Projected else encode_in_order(project(codec.decode(it))) for it in bodies
    )


class _Projected(bytes):
    """A body that has been through its query's projection."""


def _shortened(found: Iterable[Match], query: Query) -> Iterable[Match]:
    """Project long bodies before a sort, which would otherwise hold them whole."""
    if not (projection := query.projection or query.needed_fields):
        return found
    project = compile_projection(projection, query.parsed)

    def shorten(match: Match) -> Match:
        document, _, row = match
        with suppress(OperationFailure):  # It fails again later, if this document is given at all.
            return document, _Projected(encode_in_order(project(document))), row
        return match

    return (shorten(match) if len(match[1]) > _LONG_BODY else match for match in found)


def count(snapshot: Snapshot, query: Query) -> int:
    if query.filter:
        total = sum(1 for _ in islice(documents(snapshot, query), query.end))
    else:
        total = min(snapshot.count, query.end or snapshot.count)
    return max(0, total - query.skip)


def distinct_among(found: Iterable[Document], path: str, collation: Collation = SIMPLE) -> list[Any]:
    """The distinct values at a path, in BSON order. Of equal values, such as 1 and 1.0, the first is kept."""
    values: dict[bytes, Any] = {}
    for document in found:
        for value in existing_values(document, path.split(".")):
            values.setdefault(collation.key(value), value)
    return [values[key] for key in sorted(values)]


def search(table: Table | None, query: Query) -> Iterator[Match]:
    """The matches in natural order, read from a live transaction as they are asked for."""
    if table is None:
        return iter(())
    filter = query.parsed
    expect_few = bool(query.limit)
    return _passing(pages(table, filter, query.hint, expect_few), filter, expect_few)


def first_by_index(table: Table | None, query: Query, arrange: Arrange) -> list[tuple[bytes, int]] | None:
    """The first matches in the query's order, if an index can find them without a whole scan."""
    end = query.end
    if not (
        table and query.sort and end and (order := index_order(table, query.parsed, query.sort, query.hint))
    ):
        return None
    first: list[tuple[bytes, int]] = []
    rows_left = _MOST_PASSED_OVER + 10 * end
    for rows in order.row_lists(table, end):
        if (rows_left := rows_left - len(rows)) < 0:
            return None
        first += arrange(_passing(table.pages(rows), query.parsed), end - len(first))
        if len(first) == end:
            break
    return first


def _passing(pages: Iterable[RowPage], filter: Filter, expect_few: bool = False) -> Iterator[Match]:
    matches = filter.matches
    for page in pages:
        deadline.check()
        if expect_few:
            for row, body in page:
                if matches(document := codec.decode(body)):
                    yield document, body, row
        else:  # Decoding a page at once is twice as fast, but is wasted on a reader that stops early.
            documents = codec.decode_all(b"".join(map(itemgetter(1), page)))
            for document, (row, body) in zip(documents, page, strict=True):
                if matches(document):
                    yield document, body, row


def compile_order(query: Query) -> Arrange | None:
    """A function that sorts matches, and gives the body and row of the first `end` of them.

    It is None if the query wants the natural order.
    """
    sort, near = query.sort, query.parsed.near
    if near and not sort:
        return lambda found, end: _smallest(((near.distance(match[0]), *match[1:]) for match in found), end)
    if not sort:
        return None
    if "$natural" not in sort:
        key_of = compile_sort(sort, query.parsed.variables)
        return lambda found, end: _smallest(((key_of(match[0]), *match[1:]) for match in found), end)
    direction = whole_number(sort["$natural"])
    if len(sort) > 1 or direction not in (1, -1):
        raise failure(Code.BadValue, "$natural takes 1 or -1, and no other field beside it")
    if direction == 1:
        return None
    return lambda found, end: _smallest(((-place, *match[1:]) for place, match in enumerate(found)), end)


def _smallest(entries: Iterable[tuple[Any, bytes, int]], end: int | None) -> list[tuple[bytes, int]]:
    """The bodies and rows of the entries with the lowest keys. Ties keep their order."""
    key = itemgetter(0)
    kept = heapq.nsmallest(end, entries, key) if end else sorted(entries, key=key)
    return [entry[1:] for entry in kept]


def _arranged(found: Iterable[Match], arrange: Arrange, end: int | None) -> Iterator[bytes]:
    yield from map(itemgetter(0), arrange(found, end))


def _chunks(snapshot: Snapshot) -> Iterator[bytes]:
    for chunk in snapshot.chunks(CHUNK_ROWS):
        deadline.check()
        yield chunk.data


def _sifted(snapshot: Snapshot, query: Query) -> Iterator[bytes]:
    return sift(_chunks(snapshot), sieves(query.parsed, snapshot.count))


def documents(snapshot: Snapshot, query: Query) -> Iterator[Document]:
    """The decoded documents that pass the query's filter. The rest of the query plays no part."""
    decoded = chain.from_iterable(map(codec.decode_all, _sifted(snapshot, query)))
    return filter(query.parsed.matches, decoded) if query.filter else decoded


def _matching(snapshot: Snapshot, query: Query) -> Iterator[Match]:
    for chunk in _sifted(snapshot, query):
        decoded = codec.decode_all(chunk)
        verdicts = list(map(query.parsed.matches, decoded))
        if any(verdicts):
            yield from compress(zip(decoded, codec.split(chunk), repeat(0)), verdicts)

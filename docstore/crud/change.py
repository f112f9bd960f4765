"""Updating and deleting the documents that a query chooses."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from pymongo.errors import OperationFailure

from docstore.crud import changed_fields
from docstore.crud.documents import prepare, stamp
from docstore.crud.query import Query, in_hinted_order, prepared
from docstore.crud.read import Match, compile_order, first_by_index, search
from docstore.crud.write import Writer
from docstore.errors import Code, failure
from docstore.query import EVERYTHING, Update
from docstore.storage import Table
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.order import sort_key

_BATCH = 1_000


class Modification(NamedTuple):
    update: Document | list[Any]  # Operators, a replacement or a pipeline.
    array_filters: list[Document] | None = None
    upsert: bool = False
    keeps_timestamps: bool = False  # Otherwise a replacement's empty timestamps get the current time.


class Change(NamedTuple):
    """One document's body before and after. It was upserted if it has no `old`."""

    old: bytes | None
    new: bytes
    is_modified: bool = False


def update(writer: Writer, query: Query, modification: Modification) -> Iterator[Change]:
    """Change each match as it is asked for. As in MongoDB, a failure leaves the earlier changes in place."""
    spec, array_filters, upsert, keeps_timestamps = modification
    table = writer.table
    try:
        query = prepared(query, writer.transaction, table)
        filter = EVERYTHING if query.is_by_id and not upsert else query.parsed
    except OperationFailure:  # MongoDB reports a mistake in the update before one in the filter.
        Update(spec, array_filters=array_filters, variables=query.variables)
        raise
    compiled = Update(spec, filter, array_filters, query.scope.variables, upsert)
    if compiled.is_replacement and query.limit != 1:
        raise failure(Code.FailedToParse, "a replacement is for one document: use $ operators to change many")
    stamps = compiled.is_replacement and not keeps_timestamps
    named = None
    if table and table.is_large and isinstance(spec, dict) and not compiled.is_replacement:
        named = changed_fields.named_by(spec)
    body = None
    for document, old_body, row in _choose(table, query):
        changed = None if named is None else [changed_fields.reached(parts, document) for parts in named]
        document, is_rewritten = compiled.change(document)
        body = codec.encode(stamp(document) if stamps else document)
        if is_modified := is_rewritten or body != old_body:
            writer.replace(row, old_body, body, changed)
        yield Change(old_body, body, is_modified)
    if body is None and upsert:
        document = compiled.upsert()
        key, body = prepare(stamp(document) if stamps else document)
        writer.insert_encoded([key], [body])
        yield Change(None, body)


def delete(writer: Writer, query: Query) -> int:
    table = writer.table
    if table and not (query.filter or query.limit or query.hint):
        count = table.count
        writer.clear()
        return count
    if query.limit:
        return len(list(remove(writer, query)))
    query = prepared(query, writer.transaction, table)
    before = table.count if table else 0
    if table and table.is_large and not query.hint:
        writer.delete_segments(query.parsed)
    found = iter(_choose(table, query))
    while table and (batch := list(islice(found, table.most_at_once(_BATCH)))):
        writer.delete_all(batch)
    if table and not (query.filter or table.count):  # Emptying it under a hint must also forget its loads.
        writer.clear()
    return before - table.count if table else 0


def remove(writer: Writer, query: Query) -> Iterator[bytes]:
    """Delete each match as it is asked for, and give its body."""
    table = writer.table
    for match in _choose(table, prepared(query, writer.transaction, table)):
        writer.delete_all([match])
        yield match[1]


def _choose(table: Table | None, query: Query) -> Iterable[Match]:
    if query.is_by_id:
        sole = table and table.get(sort_key(query.filter["_id"]))
        return [(codec.decode(sole[1]), sole[1], sole[0])] if sole else ()
    query = in_hinted_order(query, table)
    arrange = compile_order(query)
    found = search(table, query)
    if arrange:
        first = first_by_index(table, query, arrange)
        return [
            (codec.decode(body), body, row)
            for body, row in (arrange(found, query.end) if first is None else first)
        ]
    return islice(found, query.end)

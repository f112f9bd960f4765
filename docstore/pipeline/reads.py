"""`find`, `count` and `distinct`. Each goes one way down: a view's pipeline, else columns, else rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from docstore.columns import reads as columns
from docstore.columns.threshold import is_worthwhile
from docstore.crud import read as rows
from docstore.crud.query import Query, in_hinted_order, prepared
from docstore.crud.settings import settings_of
from docstore.expressions import evaluate_let
from docstore.pipeline.compiler import Pipeline
from docstore.pipeline.source import query_stages
from docstore.pipeline.stage import Context, Documents
from docstore.query import compile_projection
from docstore.storage import Namespace, Store
from docstore.values.codec import encode_in_order


def find(store: Store, namespace: Namespace, query: Query) -> Iterator[bytes]:
    """BSON bodies, from the collection as it is at this call."""
    with store.read() as transaction:
        table = transaction.table(namespace)
        query, is_view = prepared(query, transaction, table), settings_of(table).kind == "view"
        if not is_view:
            query = in_hinted_order(query, table)
            may_sort = bool(query.sort and table and not is_worthwhile(table.count))
            if (few := rows.read_at_once(table, query, may_sort)) is not None:
                return rows.trimmed(few, query)
    if is_view:
        found = _from_view(store, namespace, query)
        project = compile_projection(query.projection, query.parsed) if query.projection else dict
        return (encode_in_order(project(document)) for document in found)
    # The snapshot closes once its reader is finished or dropped.
    snapshot = rows.candidates(store, namespace, query.parsed, query.hint)
    return columns.find(store, snapshot, query) or rows.select(snapshot, query)


def count(store: Store, namespace: Namespace, query: Query) -> int:
    query, found = _found_without_snapshot(store, namespace, query, is_count=True)
    if found is not None:
        return sum(1 for _ in found)
    with rows.candidates(store, namespace, query.parsed, query.hint) as snapshot:
        total = columns.count(store, snapshot, query)
        return rows.count(snapshot, query) if total is None else total


def distinct(store: Store, namespace: Namespace, path: str, query: Query) -> list[Any]:
    query, found = _found_without_snapshot(store, namespace, query)
    if found is not None:
        return rows.distinct_among(found, path, query.parsed.collation)
    with rows.candidates(store, namespace, query.parsed, query.hint) as snapshot:
        if (values := columns.distinct(store, snapshot, path, query)) is not None:
            return values
        return rows.distinct_among(rows.documents(snapshot, query), path, query.parsed.collation)


def _found_without_snapshot(
    store: Store, namespace: Namespace, query: Query, is_count: bool = False
) -> tuple[Query, Documents | None]:
    """The prepared query, and its documents if it is on a view or on a small collection.

    A count of a whole collection needs no documents.
    """
    with store.read() as transaction:
        table = transaction.table(namespace)
        query = prepared(query, transaction, table)
        if settings_of(table).kind != "view":
            if table is None or is_worthwhile(table.count) or (is_count and not query.filter):
                return query, None
            return query, rows.documents_at_once(table, query)
    return query, _from_view(store, namespace, query)


def _from_view(store: Store, namespace: Namespace, query: Query) -> Documents:
    """The view's documents that the query chooses, without its projection."""
    if "$natural" in (query.sort or ()):
        query = replace(query, sort=None, hint=query.sort)
    context = Context(store, namespace, {**evaluate_let(None), **(query.scope.variables or {})})
    return Pipeline(query_stages(query), context).run(query.hint)

"""Reading a pipeline's input, with as many of its first stages as a query can do."""

from collections.abc import Iterator, Sequence
from typing import Any

from docstore.columns import reads as columns
from docstore.columns.threshold import is_worthwhile
from docstore.crud import read as rows
from docstore.crud.query import Query, in_hinted_order
from docstore.crud.settings import settings_of
from docstore.errors import Code, failure
from docstore.expressions import evaluate_let, with_collation
from docstore.pipeline.stage import Context, Documents, Spec
from docstore.storage import Namespace, Snapshot, Store
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.collation import Collation
from docstore.values.numbers import whole_number
from docstore.values.types import INT64


def context_for(
    store: Store, namespace: Namespace, collation: Collation | None, let: Document | None = None
) -> Context:
    """The context of a command. With no collation, it takes that of the collection or view."""
    if collation is None:
        with store.read() as transaction:
            collation = settings_of(transaction.table(namespace)).collation
    return Context(store, namespace, with_collation(evaluate_let(let, collation), collation))


def view_definition(context: Context) -> Document | None:
    """The `viewOn` and `pipeline` of the context's collection, if it is a view."""
    with context.store.read() as transaction:
        settings = settings_of(transaction.table(context.namespace))
    if settings.kind != "view":
        return None
    if settings.collation != context.collation:
        message = f"the view {context.namespace} can be read only with its own collation"
        raise failure(Code.OptionNotSupportedOnView, message)
    return settings.options


def query_stages(query: Query) -> list[Document]:
    """The stages that choose what the query does."""
    steps = {"$match": query.filter, "$sort": query.sort, "$skip": query.skip, "$limit": query.limit}
    return [{name: spec} for name, spec in steps.items() if spec]


def leading_query(specs: Sequence[Spec]) -> tuple[Query, int]:
    """The query that equals the first stages, and their number."""
    query = Query()
    for position, (name, spec) in enumerate(specs):
        is_cut = query.skip or query.limit
        if name == "$match" and not is_cut:
            query.filter = {"$and": [query.filter, spec]} if query.filter else spec
        elif name == "$sort" and not is_cut and not query.sort:
            query.sort = spec
        elif name == "$skip" and not query.limit:
            query.skip = min(query.skip + (whole_number(spec) or 0), INT64.stop - 1)
        elif name == "$limit" and not query.limit:
            query.limit = whole_number(spec) or 0
        elif name == "$project" and query.sort and _only_chooses_fields(spec):
            query.needed_fields = spec
            return query, position
        else:
            return query, position
    return query, len(specs)


def _only_chooses_fields(spec: Any) -> bool:
    """Whether a `$project` means the same to `find`, and can be applied twice."""
    return isinstance(spec, dict) and all(
        whole_number(it) in (0, 1) or type(it) is bool for it in spec.values()
    )


def read_if_small(context: Context, query: Query) -> Documents | None:
    """What `read` gives, if the collection is so small that it needs neither columns nor a snapshot."""
    with context.store.read() as transaction:
        table = transaction.table(context.namespace)
        if table is None or is_worthwhile(table.count) or settings_of(table).kind == "view":
            return None
        return rows.documents_at_once(table, in_hinted_order(query, table))


def read(context: Context, query: Query) -> Documents:
    """The documents that the query chooses from a collection that is not a view."""
    store, namespace = context.store, context.namespace
    is_arranged = query.sort or query.skip or query.limit or query.hint
    if is_arranged:
        with store.read() as transaction:
            table = transaction.table(namespace)
            query = in_hinted_order(query, table)
            if (few := rows.read_at_once(table, query)) is not None:
                return map(codec.decode, rows.trimmed(few, query))
    return _closing(store, rows.candidates(store, namespace, query.parsed, query.hint), query)


def _closing(store: Store, snapshot: Snapshot, query: Query) -> Iterator[Document]:
    with snapshot:
        yield from read_snapshot(store, snapshot, query)


def read_snapshot(store: Store, snapshot: Snapshot, query: Query) -> Documents:
    if bodies := columns.find(store, snapshot, query):
        return map(codec.decode, bodies)
    if query.sort or query.skip or query.limit:
        return map(codec.decode, rows.select(snapshot, query))
    return rows.documents(snapshot, query)  # Whole chunks are decoded, since no body has to be kept.

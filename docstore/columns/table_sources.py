"""Where a table's documents come from. Polars is imported only once a table is made."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

from bson import CodecOptions

from docstore.columns.reads import on_columns
from docstore.crud.query import Query, prepared
from docstore.crud.read import candidates
from docstore.crud.settings import settings_of
from docstore.formats.output import converted
from docstore.plans.filters import plain_projection
from docstore.storage import Namespace, Store
from docstore.values import codec
from docstore.values.codec import Document

if TYPE_CHECKING:
    from docstore.columns.tables.table import Table

TABLE_COST = 4  # Making a table takes this many times as long for each document as a job on rows.


@dataclass(frozen=True)
class Found:
    """The documents that a cursor would give. They can be read any number of times."""

    chunks: Callable[[], Iterable[bytes]]
    options: CodecOptions[Any]  # How the cursor's client decodes them.
    stored_table: "Callable[[], Table | None]" = lambda: None

    def __iter__(self) -> Iterator[Document]:
        return chain.from_iterable(map(codec.decode_all, self.chunks()))


def table_of(documents: Iterable[Document]) -> "Table":
    """From stored columns if there are some. Polars must be usable."""
    from docstore.columns.tables.table import Table, pages_of

    if isinstance(documents, Found):
        return documents.stored_table() or Table(pages_of(documents))
    return Table(pages_of(converted(lambda it: codec.decode(codec.encode(it)), documents)))


def stored_table(store: Store, namespace: Namespace, query: Query) -> "Table | None":
    """The query's documents from the collection's columns, or None if rows have to give them."""
    keeps = plain_projection(query.projection)
    if keeps is None or query.sort or query.skip or query.limit:
        return None
    with store.read() as transaction:
        table = transaction.table(namespace)
        if settings_of(table).kind == "view":
            return None
        query = prepared(query, transaction, table)
    with candidates(store, namespace, query.parsed, query.hint) as snapshot:
        return on_columns(store, snapshot, query, lambda scan: scan.table(keeps), TABLE_COST)

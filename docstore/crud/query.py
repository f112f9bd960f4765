"""A query, and the step that completes it with what its collection says."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from docstore.crud.access_path import Hint, hinted_index
from docstore.crud.documents import is_own_key
from docstore.crud.saved_functions import saved_functions
from docstore.crud.searches import check_search, search_indexes
from docstore.crud.settings import settings_of
from docstore.expressions import Variables, evaluate_let, with_collation
from docstore.query import EVERYTHING, Filter, Scope
from docstore.query.text.search import no_text_index
from docstore.storage import Table, Transaction
from docstore.values.codec import Document
from docstore.values.collation import SIMPLE, Collation

_ANYWHERE = Scope()


@dataclass(slots=True)  # Never changed once it is in use. Freezing it would triple the cost of making one.
class Query:
    filter: Document = field(default_factory=dict)
    projection: Document | None = None
    sort: Document | None = None
    skip: int = 0
    limit: int = 0
    hint: Hint = None
    variables: Variables | None = None
    collation: Collation | None = None  # None asks for the collection's own, which `prepared` fills in.
    let: Document | None = None  # Expressions that `prepared` turns into the variables, with that collation.
    saved_functions: Document | None = None
    indexes: Sequence[Document] = ()  # Those that its `$text` or `$near` may use.
    needed_fields: Document | None = None  # A projection that a sort may apply to save memory, but need not.
    _parsed: Filter | None = field(default=None, init=False, repr=False, compare=False)

    @property
    def scope(self) -> Scope:
        if self.variables is None and self.collation is None and not (self.saved_functions or self.indexes):
            return _ANYWHERE
        variables = with_collation(self.variables, self.collation) if self.collation else self.variables
        return Scope(variables, saved_functions=self.saved_functions, indexes=self.indexes)

    @property
    def parsed(self) -> Filter:
        """The filter's tree. The first use parses it, and raises if it is malformed."""
        if self._parsed is None:
            scope = self.scope
            self._parsed = Filter(self.filter, scope) if self.filter or scope is not _ANYWHERE else EVERYTHING
        return self._parsed

    @property
    def is_by_id(self) -> bool:
        """Whether it asks for one `_id` and no more. This commonest query needs no tree and no index."""
        filter = self.filter
        return (
            "_id" in filter
            and len(filter) == 1
            and is_own_key(filter["_id"], self.collation)
            and not (self.sort or self.hint)
        )

    @property
    def end(self) -> int | None:
        """How many matches are needed, skipped ones included."""
        return min(self.skip + self.limit, 2**63 - 1) if self.limit else None


def prepared(query: Query, transaction: Transaction, table: Table | None) -> Query:
    """Complete a query with what depends on its collection.

    That is the default collation, the values of `let`, the saved functions that `$where` may call, and the
    index that `$text` or `$near` requires.
    """
    settings = settings_of(table)
    if query.collation is None and not settings.collation.is_simple:
        query = replace(query, collation=settings.collation)
    if query.let is not None:
        query = replace(query, variables=evaluate_let(query.let, query.collation or SIMPLE), let=None)
    if query.is_by_id:
        return query
    filter = query.parsed
    if not (filter.runs_code or filter.text or filter.near):
        return query
    if table and filter.uses("$where"):
        query = replace(query, saved_functions=saved_functions(transaction, table.namespace.db))
    if filter.text and (table is None or settings.kind == "view"):
        raise no_text_index()
    if table and (filter.text or filter.near) and settings.kind != "view":
        query = replace(query, indexes=search_indexes(table, filter, query.hint))
        check_search(table, query.parsed, query.sort, query.hint)
    return query


def in_hinted_order(query: Query, table: Table | None) -> Query:
    """With no sort, a hint asks for the order of its index, if that compares text as the query does."""
    hint = query.hint
    if not hint or query.sort or query.parsed.near:
        return query
    if isinstance(hint, dict) and "$natural" in hint:
        return replace(query, sort=hint)
    index = hinted_index(table, hint) if table else None
    return replace(query, sort=index.sort) if index and index.collation == query.parsed.collation else query

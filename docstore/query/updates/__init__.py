"""Updates: operators, a replacement or a pipeline."""

from docstore.errors import Code, failure
from docstore.expressions import Variables, compile_reshaping
from docstore.expressions.projection import Reshape
from docstore.query.filters.clauses import Clause
from docstore.query.filters.parser import Scope, parse
from docstore.query.updates.operators import compile_operators
from docstore.query.updates.seed import seed
from docstore.values.codec import Document
from docstore.values.order import equal


class Update:
    def __init__(
        self,
        spec: Document | list[Document],
        filter: Document,
        array_filters: list[Document] | None = None,
        variables: Variables | None = None,
        upsert: bool = False,
    ) -> None:
        """With `upsert`, a filter that cannot seed one is refused at once, whether or not it will match."""
        self._spec, self._filter = spec, filter
        self._array_filters, self._variables = array_filters, variables
        self.is_replacement = isinstance(spec, dict) and not next(iter(spec), "").startswith("$")
        if upsert and any(name.startswith("$") for name in filter):
            self._upsert_clauses()
        self._change = self._compile(inserting=False)

    def apply(self, document: Document) -> Document:
        """The updated document. The argument may be changed, even if the update fails."""
        return self._change(document)

    def upsert(self) -> Document:
        """The document to insert when nothing matches. It has an `_id` only if one was given."""
        return self._compile(inserting=True)(seed(self._upsert_clauses(), only_id=self.is_replacement))

    def _upsert_clauses(self) -> list[Clause]:
        refused = {"$expr": Code.QueryFeatureNotAllowed}
        return parse(self._filter, Scope(self._variables, "the filter of an upsert", refused))

    def _compile(self, inserting: bool) -> Reshape:
        spec = self._spec
        if isinstance(spec, list):
            if self._array_filters:
                raise failure(Code.FailedToParse, "arrayFilters cannot go with a pipeline update")
            return _keeping_id(compile_reshaping(spec, self._variables))
        if self.is_replacement:
            return _keeping_id(lambda document: spec if inserting else _checked_replacement(spec))
        return compile_operators(spec, self._filter, self._array_filters, self._variables, inserting)


compile_update = Update


def _checked_replacement(spec: Document) -> Document:
    for name in spec:
        if name.startswith("$"):
            raise failure(Code.DollarPrefixedFieldName, f"a replacement cannot have the field {name!r}")
    return spec


def _keeping_id(replacement: Reshape) -> Reshape:
    def replace(document: Document) -> Document:
        kept = {"_id": document["_id"]} if "_id" in document else {}
        replaced = kept | replacement(document)
        if kept and not equal(kept["_id"], replaced["_id"]):
            raise failure(Code.ImmutableField, "a replacement cannot change _id")
        return replaced

    return replace

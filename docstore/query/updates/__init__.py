"""Updates: operators, a replacement or a pipeline."""

from collections.abc import Callable

from docstore.errors import Code, failure
from docstore.expressions import Variables, collation_of, compile_reshaping
from docstore.expressions.projection import Reshape
from docstore.query.filters import EVERYTHING, Filter
from docstore.query.updates.operators import compile_operators
from docstore.query.updates.place import UpdateEffect
from docstore.query.updates.seed import seed
from docstore.values.codec import Document
from docstore.values.order import equal


class Update:
    def __init__(
        self,
        spec: Document | list[Document],
        filter: Filter = EVERYTHING,
        array_filters: list[Document] | None = None,
        variables: Variables | None = None,
        upsert: bool = False,
    ) -> None:
        """Compile an update for the documents that `filter` finds.

        With `upsert`, a filter that an upsert may not have is refused now, even if a document would match.
        """
        self._spec, self._filter = spec, filter
        self._array_filters, self._variables = array_filters, variables
        self.is_replacement = isinstance(spec, dict) and not next(iter(spec), "").startswith("$")
        if upsert and filter.uses("$expr"):
            raise failure(Code.QueryFeatureNotAllowed, "$expr cannot be used in the filter of an upsert")
        self.change = self._compile(inserting=False)

    def apply(self, document: Document) -> Document:
        """The updated document. Like `change`, this may alter its argument, even if the update fails."""
        return self.change(document).document

    def upsert(self) -> Document:
        """The document to insert when nothing matches. It has an `_id` only if one was given."""
        start = seed(self._filter.clauses, only_id=self.is_replacement)
        return self._compile(inserting=True)(start).document

    def _compile(self, inserting: bool) -> Callable[[Document], UpdateEffect]:
        spec = self._spec
        if isinstance(spec, list):
            if self._array_filters:
                raise failure(Code.FailedToParse, "arrayFilters cannot go with a pipeline update")
            return _keeping_id(compile_reshaping(spec, self._variables), inserting)
        if self.is_replacement:
            return _keeping_id(lambda document: spec if inserting else _checked_replacement(spec), inserting)
        return compile_operators(
            spec, self._filter, self._array_filters, collation_of(self._variables), inserting
        )


def _checked_replacement(spec: Document) -> Document:
    for name in spec:
        if name.startswith("$"):
            raise failure(Code.DollarPrefixedFieldName, f"a replacement cannot have the field {name!r}")
    return spec


def _keeping_id(replacement: Reshape, inserting: bool) -> Callable[[Document], UpdateEffect]:
    def replace(document: Document) -> UpdateEffect:
        kept = {"_id": document["_id"]} if "_id" in document else {}
        fields = replacement(document)
        replaced = kept | fields
        if type(replaced.get("_id")) is list:
            code = Code.NotSingleValueField if inserting else Code.InvalidIdField
            raise failure(code, "an _id cannot be an array")
        if kept and not equal(kept["_id"], replaced["_id"]):
            raise failure(Code.ImmutableField, "a replacement cannot change _id")
        # MongoDB looks for a difference before it puts _id in front.
        return UpdateEffect(replaced, is_rewritten=next(iter(fields), "_id") != "_id")

    return replace

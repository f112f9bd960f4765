"""Updates: operators, a replacement or a pipeline."""

from collections.abc import Callable
from typing import Any

from docstore.errors import Code, failure
from docstore.expressions import Variables, compile_reshaping
from docstore.query.updates.operators import compile_operators
from docstore.query.updates.seed import seed
from docstore.values.codec import Document
from docstore.values.order import sort_key
from docstore.values.types import MISSING


class Update:
    def __init__(
        self,
        spec: Document | list[Document],
        filter: Document,
        array_filters: list[Document] | None = None,
        variables: Variables | None = None,
    ) -> None:
        self._spec, self._filter = spec, filter
        self._array_filters, self._variables = array_filters, variables
        self.is_replacement = isinstance(spec, dict) and not next(iter(spec), "").startswith("$")
        self._change = self._compile(inserting=False)

    def apply(self, document: Document) -> Document:
        """The updated document. The argument may be changed, even if the update fails."""
        return _keeping_id(self._change, document)

    def upsert(self) -> Document:
        """The document to insert when nothing matches. It has an `_id` only if one was given."""
        document = seed(self._filter, self._variables, only_id=self.is_replacement)
        return _keeping_id(self._compile(inserting=True), document)

    def _compile(self, inserting: bool) -> Callable[[Document], Document]:
        spec = self._spec
        if isinstance(spec, list):
            if self._array_filters:
                raise failure(Code.FailedToParse, "arrayFilters cannot go with a pipeline update")
            return _replacing(compile_reshaping(spec, self._variables))
        if self.is_replacement:
            return _replacing(lambda document: spec)
        return compile_operators(spec, self._filter, self._array_filters, self._variables, inserting)


compile_update = Update


def _replacing(replacement: Callable[[Document], Document]) -> Callable[[Document], Document]:
    def replace(document: Document) -> Document:
        kept = {"_id": document["_id"]} if "_id" in document else {}
        fields = replacement(document)
        for name in fields:
            if name.startswith("$"):
                raise failure(Code.DollarPrefixedFieldName, f"a replacement cannot have the field {name!r}")
        return kept | fields

    return replace


def _keeping_id(change: Callable[[Document], Document], document: Document) -> Document:
    before: Any = document.get("_id", MISSING)
    key = sort_key(before)
    document = change(document)
    if before is not MISSING and sort_key(document.get("_id", MISSING)) != key:
        raise failure(Code.ImmutableField, "an update cannot change or remove _id")
    return document

"""What a search found out about each document, which follows the document through later stages."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from docstore.expressions import Evaluate
from docstore.pipeline.stage import Documents, Stage
from docstore.values.codec import Document
from docstore.values.types import MISSING


class Findings(dict[str, Evaluate]):
    """For each name that `$meta` may ask for, a function of the document.

    Nothing is added to a document, where `$$ROOT` would show it. Each is known by its identity instead.
    """

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__({name: partial(self._value, name) for name in names})
        self.known: dict[int, tuple[Document, Document]] = {}  # Holding a document keeps its id its own.

    def _value(self, name: str, document: Document) -> Any:
        return self._values(document).get(name, MISSING)

    def _values(self, document: Document) -> Document:
        return self.known[id(document)][1] if id(document) in self.known else {}

    def note(self, document: Document, values: Document) -> Document:
        """A copy of the document that has these values. Stages may give one object many times over."""
        copy = dict(document)
        self.known[id(copy)] = copy, values
        return copy

    def through(self, stage: Stage, documents: Documents) -> Iterator[Document]:
        """Run a stage that makes each of its documents from the last one that it took."""
        values: Document = {}

        def taken() -> Iterator[Document]:
            nonlocal values
            for document in documents:
                values = self._values(document)
                yield document

        return (self.note(document, values) for document in stage(taken()))

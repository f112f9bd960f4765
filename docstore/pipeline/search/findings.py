"""What a search found out about each document, which follows the document through later stages."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from docstore.expressions import Evaluate
from docstore.expressions.operators.metadata import metadata_of
from docstore.expressions.reshaping import RESHAPING_STAGES
from docstore.pipeline.stage import STAGES, Context, Documents, Stage
from docstore.values.codec import Document
from docstore.values.types import MISSING

# Each document that these make inherits the findings of the last one that they took. Most other stages pass
# documents on unchanged, or summarise them and lose the findings.
_ONE_AT_A_TIME = {*RESHAPING_STAGES, "$unwind", "$redact", "$lookup", "$graphLookup"}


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

    def inherit(self, source: Document, made: Document) -> Document:
        """A copy of `made` that has the values of `source`."""
        return self.note(made, self._values(source))

    def through(self, stage: Stage, documents: Documents) -> Iterator[Document]:
        """Run a stage that makes each of its documents from the last one that it took."""
        values: Document = {}

        def taken() -> Iterator[Document]:
            nonlocal values
            for document in documents:
                values = self._values(document)
                yield document

        return (self.note(document, values) for document in stage(taken()))


def findings_of(context: Context) -> Findings | None:
    """The findings of the search that opened the pipeline, if there is one."""
    metadata = metadata_of(context.variables)
    return metadata if isinstance(metadata, Findings) else None


def compile_keeping_findings(name: str, spec: Any, context: Context) -> Stage:
    """Compile a stage, so that `$meta` still works on the documents that it makes."""
    stage, findings = STAGES[name](spec, context), findings_of(context)
    return partial(findings.through, stage) if findings and name in _ONE_AT_A_TIME else stage

"""What a stage is, and the table of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from docstore.expressions import Variables, collation_of
from docstore.runtime import deadline
from docstore.storage import Namespace, Store
from docstore.values.codec import Document
from docstore.values.collation import Collation

Spec = tuple[str, Any]
"""The name of a stage, and its argument."""

Documents = Iterable[Document]
Stage = Callable[[Documents], Documents]
"""A stage never changes a document that it is given, since documents share parts. It may be run again."""

CompileRows = Callable[[Sequence[Spec]], Stage]
"""Gives one function that runs some stages on rows."""

_CHECK_EVERY = 500


@dataclass(frozen=True)
class Context:
    store: Store
    namespace: Namespace
    variables: Variables
    validate: bool = True  # Whether written documents must pass the target's validator.
    parents: tuple[str, ...] = ()  # The stages that this pipeline is inside, outermost first.
    needed: int | None = None  # A later `$limit` needs only this many of the stage's documents.

    @property
    def collation(self) -> Collation:
        return collation_of(self.variables)


StageBuilder = Callable[[Any, Context], Stage]

STAGES: dict[str, StageBuilder] = {}
"""Every stage by name. The modules of `docstore.pipeline.stages` fill it."""


def stage(name: str) -> Callable[[StageBuilder], StageBuilder]:
    def register(build: StageBuilder) -> StageBuilder:
        STAGES[name] = build
        return build

    return register


def watched(documents: Documents) -> Iterator[Document]:
    """The same documents, with checks of the time limit, for a stage that does not read the store."""
    remaining = iter(documents)
    for first in remaining:
        deadline.check()
        yield first
        yield from islice(remaining, _CHECK_EVERY)

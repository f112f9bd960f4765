"""A plan as it grows, stage by stage."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from docstore.expressions import Variables
from docstore.pipeline.columnar import steps
from docstore.pipeline.columnar.documents import Edit, Merge, Only, Stored, reach, stored
from docstore.pipeline.columnar.lowering.expressions import Scope
from docstore.pipeline.columnar.steps import Bind, Key, Reached, Relation, Scan, Step, Transform
from docstore.plans.plan import Call, Constant, Declined, Expression, Path
from docstore.storage import Snapshot, Store
from docstore.values.codec import Document
from docstore.values.numbers import is_number, to_float


@dataclass
class Surroundings:
    """What all the plans of one run of a pipeline share."""

    store: Store
    variables: Variables
    snapshot_of: Callable[[str], Snapshot]  # Given the name of another collection.
    has_index: Callable[[str, str], bool]  # Given the name of a collection, and a path.
    seed: int
    arrays: set[Path] = field(default_factory=set)  # The columns in which a run has met an array.


class Builder:
    def __init__(
        self, surroundings: Surroundings, snapshot: Snapshot, name: str = "c", stage: int = 0
    ) -> None:
        self.surroundings, self.stage = surroundings, stage
        self.step: Step = Scan(stage, name, snapshot)
        self.document = stored(name, surroundings.store, snapshot)
        self.counted: set[Path] = set()
        self.joined: set[Path] = set()
        self._name, self._numbers = name, count(1)

    @property
    def relation(self) -> Relation:
        return Relation(self.step, self.document, self.surroundings.arrays)

    @property
    def scope(self) -> Scope:
        return Scope(
            self.document, self.surroundings.variables, self.surroundings.arrays, self.counted, self.joined
        )

    def new_name(self) -> str:
        """A name for a step's output. Planning the same stages again gives the same names."""
        return f"{self._name}{self.stage}_{next(self._numbers)}"

    def begin(self, stage: int) -> None:
        self.stage, self._numbers = stage, count(1)

    def add(self, kind: Callable[..., Transform], *arguments: Any, **named: Any) -> None:
        self.step = kind(self.stage, self.step, *arguments, **named)

    def bound(self, value: Expression) -> Expression:
        """The same value, with whatever it computes worked out now, and read from a column afterwards."""
        match value:
            case Call("{?}" | Edit() | Merge() | Only() | Stored()) | Call("default", (_, Constant(None))):
                return Call(value.function, tuple(map(self.bound, value.arguments)), value.keywords)
            case Call():
                return steps.field(self.compute(value))
        return value

    def compute(self, value: Expression) -> str:
        name, last = self.new_name(), self.step
        if isinstance(last, Bind) and last.stage == self.stage:
            self.step = replace(last, values={**last.values, name: value})
        else:
            self.add(Bind, {name: value})
        return name

    def reach(self, path: str) -> Reached:
        return reach(self.document, tuple(path.split(".")), self.surroundings.arrays)

    def value(self, path: str, purpose: str) -> Expression:
        value, rest = self.reach(path)
        if rest:
            raise Declined(f"the path {path!r} of {purpose} leads through an array")
        return value

    def sort_keys(self, spec: Document) -> tuple[Key, ...]:
        if not all(map(is_number, spec.values())):
            raise Declined("it sorts by $meta")
        return tuple(Key(self.value(path, "the sort"), to_float(way) < 0) for path, way in spec.items())

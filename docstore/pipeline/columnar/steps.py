"""A pipeline's plan, as plain data: a chain of steps, each of which takes the batches of its `source`.

A step that makes values has a `name`, and later expressions read them as `Field((name, ...))`. A longer path
reads inside the value. The step that is asked for a path works out only that, so an unused field costs
nothing.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal, NamedTuple

from docstore.plans.plan import Call, Constant, Declined, Expression, Field, Path, walk
from docstore.storage import Snapshot

ROW_NUMBER = ""
"""`(scan.name, ROW_NUMBER)` is the path of each document's row number. No field on a path has this name."""

SIZE = "$size"
"""After the path of an array that a group or a join makes, this gives its length, without making it."""

EACH = "$each"
"""`(join.name, EACH, "price")` is the path of the array of the joined documents' prices."""


class ThroughArray(Declined):
    """A plan takes its paths to lead through documents only, and the value at `path` was an array."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{'.'.join(path)} holds an array")
        self.path = path


class StageDeclined(Declined):
    def __init__(self, stage: int, reason: str) -> None:
        super().__init__(reason)
        self.stage = stage


class Key(NamedTuple):
    value: Expression
    is_descending: bool = False


class Reached(NamedTuple):
    """A value on a path, and the rest of the path, which is empty unless the value may be an array."""

    value: Expression
    rest: Path


@dataclass(frozen=True)
class Scan:
    stage: int  # The position of the stage that a step comes from.
    name: str
    snapshot: Snapshot


@dataclass(frozen=True)
class Transform:
    stage: int
    source: "Step"


Step = Scan | Transform


class Relation(NamedTuple):
    """Some documents: the step that gives their columns, and the expression that makes each of them."""

    step: Step
    document: Expression
    arrays: Collection[Path]  # The columns that are known to hold an array.


@dataclass(frozen=True)
class Bind(Transform):
    """Names some values in turn. Those that go unused are worked out too, because that could fail."""

    values: dict[str, Expression]


@dataclass(frozen=True)
class Match(Transform):
    condition: Expression


@dataclass(frozen=True)
class Unwind(Transform):
    """Gives `(name, "item")` and `(name, "index")`."""

    name: str
    array: Expression
    keeps_empty: bool


@dataclass(frozen=True)
class Sort(Transform):
    keys: tuple[Key, ...]
    most: int | None = None  # Only so many of the first are needed.


@dataclass(frozen=True)
class Slice(Transform):
    skip: int = 0
    limit: int | None = None


@dataclass(frozen=True)
class Sample(Transform):
    size: int
    seed: int


@dataclass(frozen=True)
class Summarise:
    """An accumulator that works out a value from those of its group, such as `$sum`."""

    function: str
    value: Expression
    fractions: tuple[float, ...] = ()  # Those of `$percentile`.


@dataclass(frozen=True)
class Pick:
    """An accumulator that chooses one row of its group: the first in an order, or else the last.

    `(group.name, output, *path)` is the source's `path` in that row.
    """

    order: tuple[Key, ...]
    is_last: bool = False


@dataclass(frozen=True)
class Collect:
    """An accumulator that gives an array: `value` in some rows of its group."""

    value: Expression
    keeps: Literal["present", "distinct", "first", "last", "greatest"]
    count: int = 0
    order: tuple[Key, ...] = ()
    condition: Expression | None = None


Aggregate = Summarise | Pick | Collect


@dataclass(frozen=True)
class Group(Transform):
    """Gives `(name, "_id")` and `(name, output)`, in the order of the keys."""

    name: str
    key: Expression
    outputs: dict[str, Aggregate]


@dataclass(frozen=True)
class Join(Transform):
    """Gives the array of each row's matches, or else a row for each match.

    It compares as a filter does, unless it `is_exact`, and so compares as `$eq` does.
    """

    name: str
    local: Reached
    other: Relation
    foreign: Reached
    is_exact: bool
    unwinds: bool
    keeps_empty: bool


@dataclass(frozen=True)
class Union(Transform):
    """Gives the `document` of each row of its source, and then the other documents."""

    name: str
    document: Expression
    other: Relation


class Frame(NamedTuple):
    """The bounds of a window: distances in rows, or else values of the sort key. None is unbounded."""

    lower: int | Expression | None = None
    upper: int | Expression | None = None


class WindowOutput(NamedTuple):
    function: str
    value: Expression
    frame: Frame = Frame()


@dataclass(frozen=True)
class Window(Transform):
    """Sorts by partition and by the keys, and gives `(name, output)`."""

    name: str
    partition: Expression
    keys: tuple[Key, ...]
    outputs: dict[str, WindowOutput]
    key_types: frozenset[type] | None = None  # A range can only be measured along these.


def field(*path: str) -> Field:
    return Field(path, "any")


def paths_in(*parts: Any) -> set[Path]:
    """The paths that some expressions read. They may lie inside keys, aggregates and the like."""
    return {
        node.path for part in parts for root in _roots(part) for node in walk(root) if type(node) is Field
    }


def _roots(part: Any) -> Iterator[Expression]:
    if isinstance(part, Call | Field | Constant):
        yield part
    elif is_dataclass(part):
        for own in fields(part):
            yield from _roots(getattr(part, own.name))
    elif isinstance(part, dict | tuple | list):
        for item in part.values() if isinstance(part, dict) else part:
            yield from _roots(item)


def chain_of(step: Step) -> list[Step]:
    """The step and its sources, from the scan on."""
    return [*chain_of(step.source), step] if isinstance(step, Transform) else [step]


def stored_paths(relation: Relation) -> set[Path]:
    """The paths in the first step's collection that the plan names."""
    scan, *others = chain_of(relation.step)
    assert isinstance(scan, Scan)
    named = paths_in(others[-1:], relation.document)
    return {path[1:] for path in named if path[0] == scan.name and path[1] != ROW_NUMBER}

"""The terms that describe what a reduce function computes. They are plan expressions with calls of their own.

| call | meaning |
| --- | --- |
| `item(x, name)` | `x[name]` |
| `default(item, other)` | that item, or `other` where it is absent |
| `choice(condition, a, b)` | `a if condition else b` |
| `loop(carried, initial, step)` | `carried = initial`, then `carried = step` for each value after the first |
| `new(kind)`, `as(kind, x)` | an empty container; a copy of `x` in such a container, or in its own type |
| `patch(x, name, a, ...)` | `x` with these entries set |
| `each key(source, key, x, entry)` | `x` with `x[key] = entry` for each `key` of `source` |
| `union`, `extend`, `count`, `update` | a set, list, Counter or container of unknown type, after that call |
| `sorted(x)` | the sorted list of a set's items |
| `[]`, `()` | a list or tuple |
| `each(source, item, element)`, `later(element)` | a `Rest` among the items of one of those |
| `items of(x)`, `keys of(x)`, `positions of(x, ...)` | the `source` of a loop over part of a value |
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from docstore.plans.plan import Call, Constant, Expression, Variable, call
from docstore.plans.python.symbolic.symbols import Compound, Rest, Symbol, Tuple, Unsupported, has_rest

FIRST, NEXT, LAST = Variable("the first value"), Variable("a later value"), Variable("the last value")

PartPath = tuple[Expression, ...]


class NotAFold(Unsupported):
    def __init__(
        self, deed: str = "is not a sum, minimum, maximum, union or other fold of its values"
    ) -> None:
        super().__init__(deed)


def counts_values() -> Unsupported:
    return Unsupported("counts its values", "emit a 1 and sum those, and leave any division to finalize")


def sorts_values() -> Unsupported:
    return Unsupported("sorts its values", "use min or max, or sort in finalize")


@dataclass(eq=False)
class Container(Compound):
    """A dict, set or list that the function can change. `entries` were set since it held just `contents`.

    The `kind` is None for part of the first value, whose type is unknown."""

    kind: Any
    contents: Expression
    entries: dict[Expression, Symbol] = field(default_factory=dict)

    @classmethod
    def empty(cls, kind: Any) -> "Container":
        return cls(kind, call("new", Constant(kind)))

    @property
    def started_empty(self) -> bool:
        return is_call(self.contents, "new")


@dataclass(frozen=True)
class Length:
    """The length of a list of `known` items and one for each later value. It can only end a `range`."""

    known: int

    def index(self) -> Variable:
        """Stands for the position of each of those later items."""
        return Variable(f"a position from {self.known}")


def is_call(term: Symbol, *functions: Any) -> bool:
    return isinstance(term, Call) and term.function in functions


def place(root: Expression, path: PartPath) -> Expression:
    for name in path:
        root = call("item", root, name)
    return root


def root_and_path(term: Expression) -> tuple[Expression, PartPath]:
    if isinstance(term, Call) and term.function == "item":
        root, path = root_and_path(term.arguments[0])
        return root, (*path, term.arguments[1])
    return term, ()


def replace(term: Expression, replacements: Mapping[Expression, Expression]) -> Expression:
    """Unlike `plan.substitute`, this replaces whole calls too, and settles the choices that it can."""
    if term in replacements or not isinstance(term, Call):
        return replacements.get(term, term)
    arguments = tuple(replace(argument, replacements) for argument in term.arguments)
    if term.function == "choice" and isinstance(arguments[0], Constant):
        return arguments[1 if arguments[0].value else 2]
    if term.function == "choice" and arguments[1] == arguments[2]:
        return arguments[1]
    return Call(term.function, arguments)


def on_first(term: Expression) -> Expression:
    return replace(term, {NEXT: FIRST})


def without_copies(term: Expression) -> Expression:
    return without_copies(term.arguments[1]) if isinstance(term, Call) and term.function == "as" else term


def thaw(term: Expression) -> Symbol:
    """A symbol for a copy of the value, whose containers are new and so can be changed."""
    match term:
        case Call("[]" | "()" as brackets, items):
            return (list if brackets == "[]" else Tuple)(map(thaw, items))
        case Call("later", (element,)):
            return Rest(element)
        case Call("each", (source, Variable() as item, element)):
            return Rest(element, item, source)
        case Call("new" | "as", (Constant(kind), *_)):
            return Container(kind, term)
        case Call("patch", (Call("new" | "as", (Constant(kind), *_)) as contents, *entries)):
            return Container(kind, contents, dict(zip(entries[::2], map(thaw, entries[1::2]), strict=True)))
    return term


class HasFixedEntries(NotAFold):
    """A loop's item was used as a key of a dict that has named entries, any of which it might equal."""

    def __init__(self, owner: Container) -> None:
        super().__init__()
        self.owner = owner


def length_of(items: list[Symbol]) -> Length | None:
    """The list's `Length`, if it ends with an item for each later value."""
    is_open = (
        bool(items) and isinstance(items[-1], Rest) and not items[-1].source and not has_rest(items[:-1])
    )
    return Length(len(items) - 1) if is_open else None

"""Terms: formulas for what a reduce function computes from its values.

A term is a plan's `Expression` over `FIRST`, `NEXT` and `LAST`, which stand for the first value, any later
value and the last value. `sum(values)` is the term `loop(total, 0 + FIRST, total + NEXT)`.

Besides Python's operators, terms use these calls. They are only ever matched, and never run.

| call | meaning |
| --- | --- |
| `item(x, name)` | `x[name]` |
| `default(item(x, name), other)` | `x.get(name, other)` |
| `choice(condition, a, b)` | `a if condition else b` |
| `loop(carried, initial, step)` | `carried = initial`, then `carried = step` for each value after the first |
| `new(kind)` | an empty container, such as `set()` |
| `as(kind, x)` | a shallow copy, such as `list(x)`; with a `kind` of None, `x.copy()` |
| `only(kind, x)` | `x`, which has to be of that type, as in `set.union(x, y)` |
| `patch(x, name, a, ...)` | `x` after `x[name] = a`, and so on |
| `each key(source, key, x, entry)` | `x` after `for key in source: x[key] = entry` |
| `union(x, y)`, `count(x, y)`, `update(x, y)` | a set, Counter or unknown container after `x.update(y)` |
| `extend(x, y)` | a list after `x.extend(y)` |
| `sorted(x)` | the sorted list of a set's items |
| `[](...)`, `()(...)` | a list or a tuple of these items |
| `later(element)` | among those items, one `element` for each value after the first |
| `each(source, item, element)` | among those items, `element for item in source` |
| `items of(x)`, `keys of(x)` | the `source` in `for item in x`, and in a loop over `x.items()` or its like |
| `positions of(x, ...)` | the `source` in a loop over `range(len(x))`, `enumerate(x)` or `zip(x, ...)` |
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from docstore.plans.plan import Call, Constant, Expression, Variable, call
from docstore.plans.python.symbolic.symbols import Compound, Rest, Symbol, Tuple, Unsupported, has_rest

FIRST, NEXT, LAST = Variable("the first value"), Variable("a later value"), Variable("the last value")

PartPath = tuple[Expression, ...]


class NotAFold(Unsupported):
    """Ends a proof. Its text completes a sentence that starts with "reduce"."""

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
    """A dict, set or list that reduce can change, where a term is only a snapshot.

    It holds `contents`, with `entries` set on top. After `total = dict(values[0]); total["n"] = 0`, `kind` is
    `dict`, `contents` is `as(dict, FIRST)` and `entries` is `{"n": 0}`. If reduce changes the first value
    itself, or a part of it, `kind` is None, because that value's type is unknown.
    """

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
    """What `len(values)` gives: the number of `known` items, plus one for each later value.

    It can be used only to end a `range`. A reduce that did arithmetic with it would not be a fold.
    """

    known: int

    def index(self) -> Variable:
        """The placeholder for `i` in `for i in range(len(values))`, once the known items are passed."""
        return Variable(f"a position from {self.known}")


def is_call(term: Symbol, *functions: Any) -> bool:
    return isinstance(term, Call) and term.function in functions


def place(root: Expression, path: PartPath) -> Expression:
    """The term for a part of `root`: the path `("a", "b")` gives `root["a"]["b"]`."""
    for name in path:
        root = call("item", root, name)
    return root


def root_and_path(term: Expression) -> tuple[Expression, PartPath]:
    """Undo `place`: `FIRST["a"]["b"]` gives `FIRST` and `("a", "b")`."""
    if isinstance(term, Call) and term.function == "item":
        root, path = root_and_path(term.arguments[0])
        return root, (*path, term.arguments[1])
    return term, ()


def replace(term: Expression, replacements: Mapping[Expression, Expression]) -> Expression:
    """The term with these parts replaced. A choice whose outcome is then known becomes that outcome.

    Unlike `plan.substitute`, it can replace whole calls as well as variables.
    """
    if term in replacements or not isinstance(term, Call):
        return replacements.get(term, term)
    arguments = tuple(replace(argument, replacements) for argument in term.arguments)
    if term.function == "choice" and isinstance(arguments[0], Constant):
        return arguments[1 if arguments[0].value else 2]
    if term.function == "choice" and arguments[1] == arguments[2]:
        return arguments[1]
    return Call(term.function, arguments)


def on_first(term: Expression) -> Expression:
    """What the term is for the first value: `NEXT["n"]` gives `FIRST["n"]`."""
    return replace(term, {NEXT: FIRST})


def without_copies(term: Expression) -> Expression:
    """What the term is a copy of: `as(dict, x)` gives `x`."""
    return without_copies(term.arguments[1]) if isinstance(term, Call) and term.function == "as" else term


def thaw(term: Expression) -> Symbol:
    """Turn a term into a symbol whose containers are new and can be changed. It undoes `freeze`."""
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
    """Raised at `total[name]`, where `name` is a loop's item and `total` is like `{"hits": 0, "bytes": 0}`.

    The name could be any of those entries. `loops` catches this, and tries again with the dict as one term.
    """

    def __init__(self, owner: Container) -> None:
        super().__init__()
        self.owner = owner


def length_of(items: list[Symbol]) -> Length | None:
    """The `Length` of a list of known items followed by one for each later value. Otherwise None."""
    is_open = (
        bool(items) and isinstance(items[-1], Rest) and not items[-1].source and not has_rest(items[:-1])
    )
    return Length(len(items) - 1) if is_open else None

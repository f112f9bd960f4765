"""A job as plain, printable data: a filter, and steps that emit keys and values."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from re import Pattern
from typing import Any, Literal

Path = tuple[str, ...]
WHOLE_DOCUMENT: Path = ("\0whole document",)  # No field can have this name.


class Declined(Exception):
    """Columns cannot be sure of the row engine's answer, or would be slower. The message says why."""


@dataclass(frozen=True, eq=False)
class Constant:
    """With a `name`, it stands for that very object, such as a global table, and is shown by the name."""

    value: Any
    name: str = ""

    @cached_property
    def _identity(self) -> object:
        if self.name:
            return id(self.value)
        # 1, 1.0 and True are equal in Python, and must not stand in for each other here.
        return self.value if isinstance(self.value, Pattern) else (type(self.value), repr(self.value))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __str__(self) -> str:
        if isinstance(part := self.value, slice):
            return str(call(slice, *map(Constant, (part.start, part.stop, part.step)))).removesuffix(":")
        is_named = callable(self.value) and hasattr(self.value, "__name__")
        return self.name or (self.value.__name__ if is_named else f"{self.value!r:.80}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Constant, (self.value, self.name)  # An id means nothing in another process.


@dataclass(frozen=True)
class Field:
    """A document's value at a path. `may_lack` says which absences give MISSING, where others decline.

    "last" is Python's `this.a.get("b")`, and "member" is JavaScript's `this.a.b`. Both need an `a`."""

    path: Path
    may_lack: Literal["nothing", "last", "member", "any"] = "nothing"

    def paths(self) -> list[Path]:
        """Its own path, then that of any field that would hide the `get` method which reads it."""
        return [self.path, (*self.path[:-1], "get")] if self.may_lack == "last" else [self.path]

    def __str__(self) -> str:
        if self.path == WHOLE_DOCUMENT:
            return "this"
        return ".".join(("this", *self.path)) + ("" if self.may_lack == "nothing" else "?")


@dataclass(frozen=True)
class Variable:
    """A value that something else supplies, such as the item of an `Each`."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Call:
    """A name in `operations.OPERATIONS`, ".method", or a pure function.

    `keywords` name the last arguments.
    "{}" makes a dict of its keywords, "{:}" one of keys and values in turn, "()" a tuple, "[]" a list and
    "{,}" a set. `choice(condition, then, otherwise)` works out only the side that it takes.
    `collect(source, item, element)` is a comprehension. A choice that ends in `NOTHING` adds no item to it.
    """

    function: str | Callable[..., Any]
    arguments: tuple["Expression", ...]
    keywords: tuple[str, ...] = ()

    @cached_property
    def size(self) -> int:
        """The number of nodes that `walk` would give. A part that is used twice counts twice."""
        return 1 + sum(it.size if isinstance(it, Call) else 1 for it in self.arguments)

    @cached_property
    def depth(self) -> int:
        return 1 + max((it.depth for it in self.arguments if isinstance(it, Call)), default=0)

    @cached_property
    def _hash(self) -> int:
        return hash((self.function, self.arguments, self.keywords))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Call, (
            self.function,
            self.arguments,
            self.keywords,
        )  # Each process hashes text in its own way.

    def __str__(self) -> str:
        name = self.function if isinstance(self.function, str) else self.function.__name__
        parts = [str(argument) for argument in self.arguments]
        for position, keyword in enumerate(self.keywords, len(parts) - len(self.keywords)):
            parts[position] = f"{keyword}{': ' if name == '{}' else '='}{parts[position]}"
        if name == "{:}":
            parts = [f"{key}: {value}" for key, value in zip(parts[::2], parts[1::2], strict=True)]
        if name in ("{}", "{:}", "{,}", "()", "[]"):
            return name[0] + ", ".join(parts) + name[-1]
        if name == "listed":
            return f"{parts[0]}({', '.join(parts[1:])})"
        if self.function is slice:
            return ":".join("" if part == "None" else part for part in parts)
        if name == "item":
            return f"{parts[0]}[{parts[1]}]"
        if name in ("attribute", "field"):
            return f"{parts[0]}.{parts[1][1:-1]}"
        if name.startswith("."):
            return f"{parts[0]}{name}({', '.join(parts[1:])})"
        if len(parts) > 1 and (not name[0].isalpha() or name in ("in", "is", "and", "or")):
            return "(" + f" {name} ".join(parts) + ")"
        return f"{name}({', '.join(parts)})"


Expression = Constant | Field | Variable | Call
NOTHING = Variable("nothing")
_LONGEST_LINE = 300  # Each condition on a variable can double the text of its expression.


@dataclass(frozen=True)
class Compute:
    """A value that may go unused. It is still worked out, because doing so could fail."""

    value: Expression


@dataclass(frozen=True)
class Emit:
    key: Expression
    value: Expression


@dataclass(frozen=True)
class Increment:
    """A call of `increment_counter`."""

    name: Expression
    amount: Expression


@dataclass(frozen=True)
class Branch:
    condition: Expression
    then: tuple["Step", ...]
    otherwise: tuple["Step", ...] = ()


@dataclass(frozen=True)
class Each:
    item: Variable
    source: Expression
    body: tuple["Step", ...]


Step = Compute | Emit | Increment | Branch | Each


@dataclass(frozen=True)
class Plan:
    """`limit` counts the documents that pass `filter`."""

    steps: tuple[Step, ...]
    filter: Expression | None = None
    limit: int = 0

    def paths(self) -> set[Path]:
        """The paths of the columns that the plan needs."""
        return {path for field in self.fields() for path in field.paths()}

    def fields(self) -> set[Field]:
        roots = [root for step in all_steps(self.steps) for root in operands(step)]
        roots += [self.filter] if self.filter else []
        return {node for root in roots for node in walk(root) if isinstance(node, Field)}

    def __str__(self) -> str:
        lines = [f"where {self.filter}"] if self.filter else []
        lines += [f"limit {self.limit}"] if self.limit else []
        lines += _describe(self.steps, "")
        return "\n".join(it if len(it) <= _LONGEST_LINE else f"{it[:_LONGEST_LINE]}..." for it in lines)


def call(function: str | Callable[..., Any], *arguments: Expression) -> Call:
    return Call(function, arguments)


def record(fields: dict[str, Expression]) -> Call:
    return Call("{}", tuple(fields.values()), tuple(fields))


def collect(source: Expression, item: Variable, element: Expression) -> Call:
    """Its variable is named for how deeply it nests, so that it never hides another."""
    depth = 1 + sum(isinstance(node, Call) and node.function == "collect" for node in walk(element))
    own = Variable(f"each{depth}")
    return call("collect", source, own, substitute(element, {item: own}))


def walk(expression: Expression, only_certain: bool = False) -> Iterator[Expression]:
    """`only_certain` leaves out a comprehension's element and a choice's sides, which a row may skip."""
    yield expression
    if isinstance(expression, Call):
        is_cut = only_certain and expression.function in ("collect", "choice")
        for argument in expression.arguments[: 1 if is_cut else None]:
            yield from walk(argument, only_certain)


def substitute(expression: Expression, replacements: Mapping[Expression, Expression]) -> Expression:
    if not isinstance(expression, Call):
        return replacements.get(expression, expression)
    arguments = tuple(substitute(argument, replacements) for argument in expression.arguments)
    return Call(expression.function, arguments, expression.keywords)


def operands(step: Step) -> tuple[Expression, ...]:
    """What the step works out for every row that reaches it."""
    match step:
        case Compute(value) | Branch(value) | Each(_, value):
            return (value,)
        case Increment(name, amount):
            return (name, amount)
    return (step.key, step.value)


def all_steps(steps: tuple[Step, ...]) -> Iterator[Step]:
    for step in steps:
        yield step
        if isinstance(step, Branch):
            yield from all_steps(step.then + step.otherwise)
        elif isinstance(step, Each):
            yield from all_steps(step.body)


def _describe(steps: tuple[Step, ...], indent: str) -> Iterator[str]:
    deeper = indent + "    "
    for step in steps:
        match step:
            case Compute(value):
                yield f"{indent}compute {value}"
            case Emit(key, value):
                yield f"{indent}emit {key} -> {value}"
            case Increment(name, amount):
                yield f"{indent}increment {name} by {amount}"
            case Each(item, source, body):
                yield f"{indent}for {item} in {source}"
                yield from _describe(body, deeper)
            case Branch(condition, then, otherwise):
                yield f"{indent}{'if' if then else 'unless'} {condition}"
                yield from _describe(then or otherwise, deeper)
                if then and otherwise:
                    yield f"{indent}else"
                    yield from _describe(otherwise, deeper)

"""What stands on the interpreter's stack in place of a value.

A symbol is a plan `Expression`; a list, `Tuple` or dict that the function made, holding symbols; or one of
the classes here. A container from outside the function is a `Constant`, so nothing can change it."""

import math
from collections import Counter, OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from docstore.plans import library
from docstore.plans.plan import Constant, Expression, Variable

Symbol = Any

NONE = Constant(None)


class Unsupported(Exception):
    """Its text completes a sentence that starts with the function's name. `advice` says what to do."""

    def __init__(self, deed: str, advice: str = "") -> None:
        super().__init__(deed)
        self.advice = advice


class Tuple(list[Symbol]):
    """A tuple is a list underneath, so that a loop's effect can be written into it."""


class Cell(dict[str, Symbol]):
    """A variable that inner functions share. When bound, it has the key "value"."""


class Compound:
    """A symbol whose attributes hold other symbols."""


@dataclass(frozen=True)
class Marker:
    name: str


NULL, UNBOUND = Marker("nothing"), Marker("an unbound name")


@dataclass(eq=False)
class Outside:
    """Any object that is not plain data. It may be passed about, and used only in ways known to be pure."""

    value: Any
    name: str = ""


@dataclass(frozen=True)
class Intrinsic:
    """A built-in of another language. Calling it calls `model` with the interpreter, then the arguments."""

    model: Callable[..., Symbol]


@dataclass(eq=False)
class FunctionSymbol(Compound):
    code: CodeType
    home: FunctionType  # The function whose globals it sees.
    closure: list[Any] = field(default_factory=list)
    defaults: list[Symbol] = field(default_factory=list)
    keyword_defaults: dict[str, Symbol] = field(default_factory=dict)


@dataclass(eq=False)
class Method(Compound):
    owner: Symbol
    name: str


@dataclass(eq=False)
class DictView(Compound):
    """A dict's `keys`, `values` or `items`."""

    owner: Symbol
    name: str


@dataclass(eq=False)
class Activation(Compound):
    """One call of a function. A generator is one that has not started."""

    function: FunctionSymbol
    locals: dict[str, Symbol]
    stack: list[Symbol] = field(default_factory=list)
    position: int = 0
    keywords: tuple[str, ...] = ()
    yielded: list[Symbol] | None = None  # None until a loop or a call consumes the generator.


@dataclass(eq=False)
class Iteration(Compound):
    """An iterator over a list or a `DictView`. `check` raises if that has changed in a way it would miss."""

    source: Symbol
    position: int = 0
    check: Callable[[], None] | None = None


@dataclass(frozen=True)
class Rest:
    """Stands in a list for any number of items: `element`, for each `item` of `source`.

    In reduce there may be no source. Then there is one `element` for each value after the first."""

    element: Expression
    item: Variable | None = None
    source: Expression | None = None


@dataclass
class Thrown(Exception):
    """An exception on its way to a handler. Working out `cause` raises it, and `kind` is its class."""

    cause: Expression
    kind: Expression


def symbol_for(value: Any, name: str = "") -> Symbol:
    """The symbol for a constant, global, default or closed-over value. `name` is its variable's."""
    return constant_for(value, name) if is_plain(value) else Outside(value, name)


def constant_for(value: Any, name: str) -> Constant:
    """A table keeps its name, so that no reason shows its contents. So does a value whose identity counts."""
    is_table = isinstance(value, dict | list | tuple | set | frozenset) and len(value) > 0
    has_identity = isinstance(value, tzinfo) or (isinstance(value, float) and math.isnan(value))
    return Constant(value, name if is_table or has_identity else "")


def is_plain(value: Any) -> bool:
    kind: type = type(value)
    if kind in (dict, Counter, OrderedDict):
        return is_plain(list(value)) and is_plain(list(value.values()))
    if kind in (list, tuple, set, frozenset):
        return all(map(_is_scalar, set(map(type, value)))) or all(map(is_plain, value))
    return _is_scalar(kind)


@lru_cache(maxsize=256)
def _is_scalar(kind: type) -> bool:
    return library.is_immutable(kind) and "__call__" not in vars(kind)


def is_fixed_key(symbol: Symbol) -> bool:
    """Whether it is a dict's key that equals another such key only if the two symbols are equal."""
    return isinstance(symbol, Constant) and type(symbol.value) in (str, int, type(None))


def text_of(symbol: Symbol) -> str | None:
    return symbol.value if isinstance(symbol, Constant) and type(symbol.value) is str else None


def has_rest(symbol: Symbol) -> bool:
    return isinstance(symbol, list) and any(isinstance(item, Rest) for item in symbol)


def outlives_the_call(table: Constant) -> Unsupported:
    kind = type(table.value).__name__
    return Unsupported(f"changes a {kind} that outlives the call", f"copy {table.name or 'it'}")


def describe(symbol: Symbol) -> str:
    match symbol:
        case Outside(value, name):
            return getattr(value, "__name__", None) or name or f"an object of type {type(value).__name__}"
        case Marker(name):
            return name
        case Activation() | Iteration():
            return "a generator"
        case FunctionSymbol() | Method():
            return "a function"
        case DictView():
            return "a dict's keys, values or items"
        case Rest():
            return "a list of unknown length"
        case Thrown():
            return "the exception that it caught"
    kind = type(symbol).__name__.removeprefix("Own").replace("Changeable", "container").lower()
    return str(symbol) if isinstance(symbol, Expression) else f"a {kind}"

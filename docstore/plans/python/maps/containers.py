"""The document, and the dicts and sets that a map makes, as symbols."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import groupby

from docstore.plans.plan import Call, Constant, Expression, Field, call, collect, record
from docstore.plans.python.symbolic.symbols import (
    Compound,
    DictView,
    Marker,
    Rest,
    Symbol,
    Tuple,
    Unsupported,
    describe,
    has_rest,
    text_of,
)
from docstore.plans.sharing import survey

THIS = Marker("the whole document")
_MOST_SPELT_ITEMS = 100


@dataclass(eq=False)
class OwnDict(Compound):
    """Once a key is computed, any later entry could replace an earlier one, so those are only listed."""

    entries: dict[Expression, Symbol] = field(default_factory=dict)
    later_pairs: list[Symbol] = field(default_factory=list)


class OwnCounter(OwnDict):
    """A `Counter` that started empty."""


@dataclass(eq=False)
class OwnSet(Compound):
    added: list[Symbol]


@dataclass(eq=False)
class Changeable(Compound):
    """A new container that a call gave, such as `text.split()`, and that the function goes on to change."""

    value: Expression


@dataclass(eq=False)
class OwnPath(Compound):
    """A `pathlib.Path`, which could read files. Only the parts that its `pure` path shares can be used."""

    pure: Expression


def python_type(symbol: Symbol) -> type | None:
    """The Python type of a container that the function made."""
    kinds: dict[type, type] = {OwnDict: dict, OwnCounter: Counter, OwnSet: set, Tuple: tuple, list: list}
    return kinds.get(type(symbol))


def path_of(symbol: Symbol) -> tuple[str, ...] | None:
    """The symbol's path in the document, if it is the document or a field that has to be there."""
    if symbol is THIS:
        return ()
    return symbol.path if isinstance(symbol, Field) and symbol.may_lack == "nothing" else None


def frozen(symbol: Symbol, note_read: Callable[[list[Symbol]], None]) -> Expression:
    """An expression for the symbol's present value. `note_read` is told of each list that this reads."""
    freeze = partial(frozen, note_read=note_read)
    match symbol:
        case list():
            note_read(symbol)
            if not has_rest(symbol):
                return Call("()" if isinstance(symbol, Tuple) else "[]", tuple(map(freeze, symbol)))
            joined = reduce(partial(call, "+"), _runs(symbol, freeze))
            return call(tuple, joined) if isinstance(symbol, Tuple) else joined
        case OwnSet(added):
            items = freeze(added)
            return call(set, items) if has_rest(added) else call("{,}", *map(freeze, added))
        case OwnCounter(entries, later_pairs):
            return call(Counter, freeze(OwnDict(entries, later_pairs)))
        case OwnDict(entries, later_pairs):
            note_read(later_pairs)
            pairs = [*map(Tuple, entries.items()), *later_pairs]
            if has_rest(pairs):
                return call(dict, freeze(pairs))
            if not later_pairs and all(text_of(name) is not None for name in entries):
                return record({name.value: freeze(value) for name, value in pairs})
            return call("{:}", *(freeze(part) for pair in pairs for part in pair))
        case Changeable(value):
            return value
        case DictView(owner, name):
            return call("." + name, freeze(owner))
    if not isinstance(symbol, Expression):
        advice = "use the fields that it needs" if symbol is THIS else ""
        raise Unsupported(f"uses {describe(symbol)} as a value", advice)
    return symbol


def _runs(items: list[Symbol], freeze: Callable[[Symbol], Expression]) -> Iterator[Expression]:
    for is_rest, run in groupby(items, lambda item: isinstance(item, Rest)):
        if is_rest:
            yield from (collect(rest.source, rest.item, rest.element) for rest in run)
        else:
            yield freeze(list(run))


def thaw(expression: Expression) -> Symbol:
    """A symbol for a copy of the value, whose containers are new and so can be changed."""
    match expression:
        case Call("{}", values, names):
            return OwnDict(dict(zip(map(Constant, names), map(thaw, values), strict=True)))
        case Call("()" | "[]" as brackets, items):
            return (Tuple if brackets == "()" else list)(map(thaw, items))
    return expression


def spelt_out(expression: Expression) -> Expression:
    """Write constant containers as calls, so that `(0, 1)` and `(x, 1)` make columns of one layout."""
    match expression:
        case Constant(value) if survey([value]).size > _MOST_SPELT_ITEMS:
            return expression
        case Constant(value) if type(value) is dict and all(type(name) is str for name in value):
            return record({name: spelt_out(Constant(part)) for name, part in value.items()})
        case Constant(value) if type(value) in (list, tuple):
            return Call("[]" if type(value) is list else "()", tuple(spelt_out(Constant(it)) for it in value))
        case Call("{}" | "()" | "[]" as function, arguments, keywords):
            return Call(function, tuple(map(spelt_out, arguments)), keywords)
    return expression

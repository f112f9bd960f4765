"""What a plan's calls mean. Each is a pure Python function, which the kernels may only speed up."""

import operator
from collections.abc import Callable, Sized
from datetime import datetime, timedelta
from functools import partial
from inspect import getattr_static
from itertools import islice
from types import MemberDescriptorType, MethodDescriptorType, NoneType, WrapperDescriptorType
from typing import Any

from docstore.plans import library
from docstore.plans.plan import Call, Declined, Path
from docstore.plans.sharing import Promised, Survey, is_container, is_immutable, promised
from docstore.query import compile_filter
from docstore.values.order import EPOCH
from docstore.values.types import MISSING

_WAY_OUT = "leave such values out with an if, or move this to finalize"
_MOST_MADE_ITEMS = 1000
# The methods of lists, dicts and sets that change nothing.
_READING_METHODS = frozenset(
    """copy count difference elements get index intersection isdisjoint issubset issuperset items keys
    most_common symmetric_difference total union values""".split()  # noqa: SIM905
)
_SLOTS = (MemberDescriptorType, type(vars(Survey)["size"]))  # The second is a named tuple's field.
_OF_A_HASH = ("digest", "hexdigest")

ONLY_LOOKING = (
    *("attribute", "field", "is", "not", "default", "exists", "immutable", "type", "()", "[]", "{}"),
    *(isinstance, *(f".{name}" for name in _OF_A_HASH)),
)
"""The calls that may be given an object: they run none of its code, or none that could change it."""


def is_pure_method(kind: type, name: str) -> bool:
    """Whether it is a library's method that changes neither its owner nor its arguments."""
    if name.startswith("_") or not callable(getattr(kind, name, None)):
        return False
    if not library.is_known_module(kind.__module__) and not library.is_immutable(kind):
        return False
    if is_immutable(kind) or issubclass(kind, tuple):
        return name not in library.MUTATORS and name not in library.IMPURE_NAMES
    return name in (_READING_METHODS if is_container(kind) else _OF_A_HASH)


def _attribute(value: Any, name: str) -> Any:
    kind: type = type(value)
    is_known = is_immutable(kind) or (is_container(kind) and library.is_known_module(kind.__module__))
    is_readable = is_known or _is_stored_attribute(value, name)
    if is_readable and hasattr(value, name) and not callable(found := getattr(value, name)):
        return found
    what = "None for some documents" if value is None else f"a {kind.__name__}"
    raise Declined(f"map reads .{name} of {what}, which columns cannot: {_WAY_OUT}")


def _is_stored_attribute(value: Any, name: str) -> bool:
    """Whether reading it runs none of the class's code, as reading a property would."""
    found = getattr_static(value, name, property())
    is_stored = type(found) in _SLOTS or not hasattr(type(found), "__get__")
    return is_stored and type(type(value).__getattribute__) is WrapperDescriptorType


def _field(value: Any, name: str) -> Any:
    return value[name] if type(value) is dict else _attribute(value, name)


def _floor_date(value: Any, milliseconds: int) -> Any:
    if type(value) is not datetime or value.tzinfo:
        return value
    return value - (value - EPOCH) % timedelta(milliseconds=milliseconds)


def _unpack(value: Any, count: int) -> tuple[Any, ...]:
    if len(value) != count:
        raise ValueError(f"{len(value)} values cannot be unpacked into {count} names")
    return tuple(value)


def _immutable(value: Any) -> None:
    """Check the left side of an operator such as `+=`, which would change a list in place."""
    if not isinstance(value, tuple | frozenset) and (
        type(value) is Promised or not is_immutable(type(value))
    ):
        raise Declined(f"map changes a {type(value).__name__} in place: build a new one instead")


def _listed(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> list[Any]:
    """All the items of an iterator. Map might have stopped early, so they must not be many."""
    most = _MOST_MADE_ITEMS + sum(
        len(it) for it in arguments if isinstance(it, Sized) and type(it) is not range
    )
    items = list(islice(function(*arguments, **keywords), most + 1))
    if len(items) > most:
        raise Declined(f"map loops over more than {most} items that one document makes")
    return items


def _type(value: Any) -> type:
    if isinstance(value, dict | list):  # Those of a document may be of the row engine's own classes.
        raise Declined("map takes the type of a subdocument or an array: use isinstance")
    return type(value)


COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}

OPERATIONS: dict[str, Callable[..., Any]] = {
    **COMPARISONS,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "negative": operator.neg,
    "positive": operator.pos,
    "invert": operator.invert,
    "not": operator.not_,
    "is": operator.is_,
    "and": lambda *values: all(values),
    "or": lambda *values: any(values),
    "in": lambda item, container: item in container,
    "item": operator.getitem,
    "attribute": _attribute,
    "field": _field,
    "unpack": _unpack,
    "listed": _listed,
    "immutable": _immutable,
    "type": _type,
    "type name": operator.attrgetter("__name__"),
    "concatenate": lambda *parts: "".join(parts),
    "{}": dict,
    "()": lambda *items: items,
    "[]": lambda *items: list(items),
    "{,}": lambda *items: set(items),
    "{:}": lambda *parts: dict(zip(parts[::2], parts[1::2], strict=True)),
    "exists": lambda value: value is not MISSING,
    "default": lambda value, default: default if value is MISSING else value,
    "floor_date": _floor_date,
}


def python_function(call: Call, arguments: list[list[Any]]) -> Callable[..., Any]:
    """A function that takes the call's arguments by position. `arguments` has the values each one takes."""
    if any(Promised in map(type, values) for values in arguments):
        return partial(_with_promised, call)
    function, names = _resolve(call.function, arguments), call.keywords
    if not names:
        return function
    split = -len(names)
    return lambda *values: function(*values[:split], **dict(zip(names, values[split:], strict=True)))


def _with_promised(call: Call, *values: Any) -> Any:
    """Make a call of which an argument may be `Promised`. The promise extends to its attributes and items."""
    function, given = call.function, [it.value if type(it) is Promised else it for it in values]
    if function in ("default", "()", "[]", "{}"):
        given = list(values)
    elif type(values[0]) is Promised and function in ("attribute", "field", "item"):
        return promised((operator.getitem if function == "item" else getattr)(*given))
    elif type(values[0]) is Promised and isinstance(function, str) and function.startswith("."):
        function = getattr(given.pop(0), function[1:])
    split, resolved = len(given) - len(call.keywords), _resolve(function, [[it] for it in given])
    return resolved(*given[:split], **dict(zip(call.keywords, given[split:], strict=True)))


def matcher(condition: Any, path: Path = ()) -> Callable[[Any], bool]:
    """Whether a field's value, or MISSING, meets a query's condition on it or on a path inside it."""
    matches = compile_filter({".".join(("field", *path)): condition})
    return lambda value: matches({} if value is MISSING else {"field": value})


def _resolve(function: str | Callable[..., Any], arguments: list[list[Any]]) -> Callable[..., Any]:
    if not isinstance(function, str):
        if library.reads_clock_for_none(function) and any(NoneType in map(type, it) for it in arguments):
            name = function.__name__
            raise Declined(f"{name}(None) reads the clock, for some documents: leave them out with an if")
        return function
    if function == "matches":
        matches = matcher(*(values[0] for values in arguments[1:]))
        return lambda value, *constants: matches(value)
    if function.startswith("."):
        return _method(function[1:], arguments[0])
    return OPERATIONS[function]


def _method(name: str, owners: list[Any]) -> Callable[..., Any]:
    kinds = set(map(type, owners))
    for kind in kinds:
        if not is_pure_method(kind, name):
            what = "None for some documents" if kind is type(None) else f"a {kind.__name__}"
            raise Declined(f"map calls .{name}() on {what}, which columns cannot: {_WAY_OUT}")
    if dict in kinds and any(type(owner) is dict and name in owner for owner in owners):
        raise Declined(f"a field named {name!r} hides the method of that name: rename it")
    if len(kinds) == 1 and isinstance(method := getattr_static(kinds.pop(), name), MethodDescriptorType):
        return method
    return lambda owner, /, *arguments, **keywords: getattr(owner, name)(*arguments, **keywords)

"""The functions that a JavaScript plan calls when it runs. `javascript/values.py` describes their values.

An `Operation` is a call that V8 makes, once for each distinct input. The other functions are simple enough
for Python. Any of them may raise `Declined` for a value that it cannot be sure of, and the row engine then
maps those documents.
"""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import repeat
from types import NoneType
from typing import Any, Literal

from bson import Binary, Decimal128, Int64, ObjectId, Timestamp
from bson.errors import InvalidDocument

from docstore.javascript import ScriptContext, ScriptError, values
from docstore.javascript.values import NumberInt
from docstore.plans.javascript import calls
from docstore.plans.plan import Declined
from docstore.values import codec
from docstore.values.types import MISSING, Missing

PRIMITIVES = frozenset({str, int, float, bool, NoneType, Missing})
Reader = Literal["JavaScript", "Python", "Python in a time zone"]
_KEPT = frozenset[type]({str, float, bool, NoneType, ObjectId, Int64, Decimal128, bytes, Binary, Timestamp})
KEPT_FOR: dict[Reader, frozenset[type]] = {
    "JavaScript": _KEPT | {datetime, Missing},
    "Python": _KEPT | {datetime},
    "Python in a time zone": _KEPT,
}
"""The types of emitted values that reduce gets as they are, by its language."""
TYPEOF = {str: "string", int: "number", float: "number", bool: "boolean", Missing: "undefined"}
INHERITED_NAMES = calls.REFLECTION | calls.OBJECT_METHODS
# These can tell one object from an equal one, and V8 gets a copy of each.
_SEE_IDENTITY = (
    "==",
    "===",
    "indexOf",
    "lastIndexOf",
    "includes",
    "Array.contains",
    "Array.unique",
    "Object.is",
)
_NO_INDEX = 2**32 - 1
_MOST_PASSES = _CALLS_PER_REQUEST = 10_000


@dataclass(frozen=True)
class Operation:
    """A call that V8 makes. `names` depend on the `kind`, and `context` is the job's V8.

    | kind | `names` |
    | --- | --- |
    | operator, function, new | its sign or name |
    | method | its name, then the text of any callback |
    | after | the same. It gives the receiver as the method leaves it. |
    | helper | its text |
    | map, where | the fields that the whole function reads |
    """

    kind: Literal["operator", "method", "after", "function", "new", "helper", "map", "where"]
    names: tuple[str, ...]
    context: ScriptContext | None = field(default=None, compare=False, repr=False)

    @property
    def __name__(self) -> str:
        prefix = {"method": ".", "after": "after ", "new": "new "}.get(self.kind, "")
        return f"{self.kind} in V8" if self.kind in ("helper", "map", "where") else prefix + self.names[0]

    @property
    def cost(self) -> float:
        """How long one call takes, where a call of a quick Python function is 1."""
        return 6 if self.kind in ("helper", "map") else 0.5 if (self.kind, self.names) in _SHORTCUTS else 2

    def __call__(self, *arguments: Any) -> Any:
        return self._results([[argument] for argument in arguments], 1)[0]

    def for_each(self, columns: Sequence[list[Any]], count: int) -> Iterator[Any]:
        """The results of `count` calls. Each argument has a value for each call, or one for all."""
        for start in range(0, count, _CALLS_PER_REQUEST):
            some = [it if len(it) == 1 else it[start : start + _CALLS_PER_REQUEST] for it in columns]
            yield from self._results(some, min(_CALLS_PER_REQUEST, count - start))

    def _results(self, columns: Sequence[list[Any]], count: int) -> list[Any]:
        full = [column * count if len(column) == 1 else column for column in columns]
        if shortcut := _SHORTCUTS.get((self.kind, self.names)):
            results = list(map(shortcut, *full))
            if not any(result is NotImplemented for result in results):
                return results
        is_whole = self.kind in ("map", "where")
        runs_own_code = self.kind == "helper" or len(self.names) > 1
        if not is_whole and (runs_own_code or self.names[0] in _SEE_IDENTITY):
            _refuse_equal_objects(full)
        is_changed = is_whole or self.kind == "after" or f".{self.names[0]}" in calls.CHANGES
        assert self.context is not None
        try:
            payload = b"".join(map(values.encode_value, repeat(""), full if is_changed else columns))
            status, reply = self.context.call(
                "forEach", payload, kind=self.kind, names=self.names, count=count
            )
        except (ScriptError, InvalidDocument, UnicodeError) as error:
            cause = getattr(error, "cause", "V8 cannot be sent its arguments")
            raise Declined(f"{self.__name__} cannot run on columns for some documents ({cause})") from None
        found: list[Any] = codec.decode(reply)["results"]
        return values.without_stand_ins(found) if status["usedStandIn"] else found


def _refuse_equal_objects(columns: list[list[Any]]) -> None:
    """Decline if a call gets two equal objects. In the map they may have been one, but V8 gets two copies."""

    def objects(value: Any) -> Iterator[str]:
        if type(value) not in PRIMITIVES:
            yield repr(value)
            for item in value.values() if type(value) is dict else value if type(value) is list else ():
                yield from objects(item)

    with_objects = [column for column in columns if not PRIMITIVES.issuperset(map(type, column))]
    for row in zip(*with_objects, strict=True):
        if len(found := list(objects(list(row)))) > len(set(found)):
            raise Declined("map compares objects, which are equal only if they are one object")


# Python is sure of these results, and saves V8 the round trip. `NotImplemented` leaves the calls to V8.


def _member(owner: Any, name: Any) -> Any:
    if type(owner) is dict and (text := _text(name)) is not NotImplemented and text not in INHERITED_NAMES:
        return owner.get(text, MISSING)
    if name == "length" and (type(owner) is list or (type(owner) is str and owner.isascii())):
        return len(owner)
    if type(owner) is list and type(name) in (int, float) and name % 1 == 0:
        return owner[int(name)] if 0 <= name < len(owner) else MISSING
    return NotImplemented


def _text(value: Any) -> Any:
    if type(value) is str:
        return value
    is_whole = type(value) in (int, float) and abs(value) < 2**53 and value % 1 == 0
    return str(int(value)) if is_whole else NotImplemented


def _plus(left: Any, right: Any) -> Any:
    if type(left) is str:
        return left + text if (text := _text(right)) is not NotImplemented else text
    return (
        text + right if type(right) is str and (text := _text(left)) is not NotImplemented else NotImplemented
    )


def _equals(left: Any, right: Any) -> Any:
    return left == right if type(left) is type(right) and type(left) in PRIMITIVES else NotImplemented


def _strictly_equals(left: Any, right: Any) -> Any:
    """`left === right`, unless both are objects."""
    kinds = {TYPEOF.get(type(left), type(left)), TYPEOF.get(type(right), type(right))}
    if type(left) not in PRIMITIVES and type(right) not in PRIMITIVES:
        return NotImplemented
    return len(kinds) == 1 and left == right


_SHORTCUTS: dict[tuple[str, tuple[str, ...]], Callable[..., Any]] = {
    ("operator", ("member",)): _member,
    ("operator", ("+",)): _plus,
    ("operator", ("==",)): _equals,
    ("operator", ("===",)): _strictly_equals,
    ("operator", ("typeof",)): lambda value: TYPEOF.get(type(value), NotImplemented),
}


def truthy(value: Any) -> bool:
    if type(value) in PRIMITIVES:
        return bool(value) and value is not MISSING and value == value
    return True


def or_else(value: Any, default: Any) -> Any:
    return value if truthy(value) else default


def is_null(value: Any) -> bool:
    """`value == null`."""
    return value is None or value is MISSING


def as_field(value: Any) -> Any:
    """The value as a field of an object literal, where an int32 becomes a double."""
    return float(value) if type(value) is int else value


def emitted(value: Any, reader: Reader = "JavaScript") -> Any:
    """The value with the BSON types that V8 would write: a number is a double, and a `NumberInt` an int32."""
    kind = type(value)
    if kind in KEPT_FOR[reader]:
        return value
    if kind is Missing:
        return None
    if kind is int or kind is NumberInt:
        return float(value) if kind is int else value.value
    if kind is list:
        return [emitted(it, reader) for it in value]
    if kind is dict:
        return {name: it if type(it) is int else emitted(it, reader) for name, it in value.items()}
    raise Declined(f"map emits a {kind.__name__}, which columns leave to V8")


def emitted_key(value: Any) -> Any:
    return None if value is MISSING else emitted(value)


def is_index(name: str) -> bool:
    """Whether JavaScript lists it before an object's other names, as it does "2010"."""
    return (
        name.isdigit()
        and name.isascii()
        and len(name) <= 10
        and str(int(name)) == name
        and int(name) < _NO_INDEX
    )


def listing_order(name: str) -> int:
    """The key by which a stable sort puts names as JavaScript lists them."""
    return int(name) if is_index(name) else _NO_INDEX


def are_ordinary_names(names: Collection[Any]) -> bool:
    """Whether all are texts with no NUL or leading "$", and none is inherited, as "toString" is."""
    if not {str}.issuperset(map(type, names)) or not INHERITED_NAMES.isdisjoint(names):
        return False
    joined = "\0".join(["", *names])
    return "\0$" not in joined and joined.count("\0") == len(names)


def check_names(names: list[str], may_be_index: bool) -> None:
    if not are_ordinary_names(names):
        raise Declined("map gives a field an unusual name")
    if not may_be_index and any(map(is_index, filter(str.isdigit, names))):
        raise Declined("map adds a number to an object's names, which JavaScript would sort")


def field_name(value: Any, may_be_index: bool) -> str:
    """The name of the field that `object[value] = ...` sets."""
    if type(value) in (bool, NoneType, Missing):
        value = "undefined" if value is MISSING else json.dumps(value)
    check_names([name := _text(value)], may_be_index)
    return name  # type: ignore[no-any-return]


def array(value: Any) -> list[Any]:
    if type(value) is not list:
        raise Declined("map loops over something that is not always an array")
    return value


def indexed(value: Any) -> list[tuple[int, Any]]:
    return list(enumerate(array(value)))


def entries(value: Any) -> list[tuple[str, Any]]:
    """Each name that `for (name in value)` finds, with what it holds."""
    if type(value) is dict:
        return list(value.items())
    return [] if is_null(value) else [(str(index), item) for index, item in indexed(value)]


def addend(value: Any) -> float:
    if type(value) not in (int, float):
        raise Declined("map adds up something other than numbers in a loop")
    return float(value)


def listed_names(names: str) -> list[str]:
    """A document's field names, which their column holds as one text, joined by NUL."""
    return names.split("\0") if names else []


def numbers_between(start: Any, stop: Any) -> list[float]:
    ends = (start, stop)
    if not all(type(it) in (int, float) and it % 1 == 0 for it in ends) or stop - start > _MOST_PASSES:
        raise Declined("map counts between ends that are not small whole numbers")
    return [float(start), *map(float, range(int(start) + 1, int(stop)))] if start < stop else []  # Keeps -0.


def backwards(items: list[Any]) -> list[Any]:
    return items[::-1]

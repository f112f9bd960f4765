"""Nodes: each stands for all the objects that one instruction makes, or for some objects from outside.

A value is a set of the nodes that it may be. `OPAQUE` stands for whatever is not followed, such as a document
or a library's result. It never holds a set, because anything that could end up in it is checked first.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, Literal, NamedTuple

from docstore.plans import library
from docstore.plans.python import holdings
from docstore.plans.python.promises import is_promised

Kind = (
    Literal["opaque", "literal", "number", "set", "list", "tuple", "generator", "dict", "view", "instance"]
    | Literal["function", "partial", "method", "class", "library", "module", "emit"]
)
Value = frozenset["Node"]

_MOST_NAMED_PARTS = 32
ANY, KEYS, OWNER, RESULT = (object() for _ in range(4))
"""Parts that no program can name: any item, a dict's keys, a method's owner and a function's result."""


class OrderShows(Exception):
    pass


class Site(NamedTuple):
    """An instruction in a function."""

    function: "Node"
    position: int


@dataclass(eq=False)
class Node:
    """`parts` has what it holds, by key, position, attribute or parameter. `value` depends on its kind."""

    kind: Kind
    value: Any = None
    site: Site | None = None
    parts: dict[Hashable, Value] = field(default_factory=dict)
    is_unordered: bool = False  # It is a set, or was filled in the order of one.

    def part(self, name: Hashable = ANY) -> Value:
        if name is ANY:
            return union(it for own, it in self.parts.items() if own is not KEYS)
        return self.parts.get(name, EMPTY) | self.parts.get(ANY, EMPTY)


class Code(NamedTuple):
    """The `value` of a function's node. `home` is the function whose globals it sees."""

    code: CodeType
    home: FunctionType
    is_promised: bool


EMPTY: Value = frozenset()
OPAQUE, NUMBER, EMIT = frozenset({Node("opaque")}), frozenset({Node("number")}), frozenset({Node("emit")})


def union(values: Iterable[Value]) -> Value:
    return EMPTY.union(*values)


def of_kind(value: Value, *kinds: Kind) -> Value:
    return frozenset(node for node in value if node.kind in kinds)


def is_unordered(value: Value) -> bool:
    return any(node.is_unordered for node in value)


def keys_in(index: Value) -> list[Hashable]:
    """The keys that a subscript may have."""
    return [node.value if node.kind == "literal" and type(node.value) is not slice else ANY for node in index]


def within(value: Value) -> Iterator[Node]:
    """The nodes, and all that they hold. A function's variables are not held by it."""
    seen, pending = set(value), list(value)
    while pending:
        yield (node := pending.pop())
        if node.kind != "function":
            new = union(node.parts.values()) - seen
            seen |= new
            pending += new


def identifies(value: Value, item: Value) -> set[Hashable]:
    """Where the value is sure to hold the item: ANY if it is the item, else positions or keys."""
    if value <= item:
        return {ANY}
    places = [
        {name for name, it in node.parts.items() if it <= item and name not in (ANY, KEYS)} for node in value
    ]
    return set.intersection(*places) if value == of_kind(value, "tuple", "dict") else set()


class Nodes:
    def __init__(self, homes: frozenset[str]) -> None:
        self.has_grown = False
        self.site: Site | None = None  # The instruction at hand.
        self._homes = homes
        self._nodes: dict[object, Node] = {}
        self._outside: dict[
            tuple[int, ...], tuple[list[Any], Value]
        ] = {}  # The objects keep their ids in use.

    def new(self, kind: Kind, value: Hashable = None, role: Hashable = None) -> Node:
        """The node for what the instruction at hand makes. `role` tells apart two of one kind."""
        if (key := (self.site, kind, value, role)) not in self._nodes:
            self._nodes[key] = Node(kind, value, self.site, is_unordered=kind == "set")
        return self._nodes[key]

    def made(self, kind: Kind, items: Value, unordered: bool = False, role: Hashable = None) -> Value:
        """A new container of these items."""
        self.store(node := self.new(kind, role=role), ANY, items)
        if unordered:
            self.disorder(node)
        return frozenset({node})

    def tuple_of(self, items: Iterable[Value], role: Hashable = None) -> Value:
        node = self.new("tuple", role=role)
        for position, item in enumerate(items):
            self.store(node, position, item)
        return frozenset({node})

    def store(self, node: Node, name: Hashable, value: Value) -> None:
        if not value <= (known := node.parts.get(name, EMPTY)):
            node.parts[name], self.has_grown = known | value, True

    def disorder(self, node: Node) -> None:
        self.has_grown |= not node.is_unordered
        node.is_unordered = True

    def literal(self, value: Any) -> Value:
        key = ("literal", type(value), repr(value))
        return frozenset({self._nodes.setdefault(key, Node("literal", value))})

    def function(self, code: Code) -> Node:
        return self._nodes.setdefault((id(code.code), *code[1:]), Node("function", code))

    def instances(self) -> list[Node]:
        """The nodes so far whose objects are of the user's classes."""
        nodes = [*self._nodes.values(), *union(value for _, value in self._outside.values())]
        return [it for it in nodes if it.kind not in ("class", "library") and isinstance(it.value, type)]

    def outside(self, *objects: Any) -> Value:
        """The nodes for objects that exist before the job. All those of one type share a node."""
        groups: defaultdict[object, list[Any]] = defaultdict(list)
        kinds = set(map(type, objects))
        if kinds <= holdings.IMMUTABLE:
            return OPAQUE
        if len(kinds) == 1 and kinds <= {dict, list, tuple, set, frozenset}:
            return self._group(list(objects))
        for it in objects:
            is_alone = callable(it) or type(it) is ModuleType
            groups[id(it) if is_alone else type(it)].append(it)
        return union(map(self._group, groups.values()))

    def _group(self, objects: list[Any]) -> Value:
        if (key := tuple(map(id, objects))) not in self._outside:
            self._outside[key] = (
                objects,
                frozenset({node := Node("opaque")}),
            )  # The objects may hold themselves.
            self._outside[key] = objects, self._describe(node, objects) or frozenset({node})
        return self._outside[key][1]

    def _describe(self, node: Node, objects: list[Any]) -> Value | None:
        """Fill in the node, or else give another value for the objects."""
        first, kind = objects[0], type(objects[0])
        is_users = holdings.is_users(first, self._homes)
        if _is_plain_without_sets(objects):
            return OPAQUE
        if isinstance(first, set | frozenset):
            node.kind, node.is_unordered, node.parts = "set", True, {ANY: self.outside(*chain(*objects))}
        elif (wrapped := holdings.wrapped_by(first)) is not None:
            return self._wrapper(node, first, wrapped)
        elif kind is FunctionType and (is_users or first.__name__ == "<lambda>"):
            return frozenset({self.function(Code(first.__code__, first, is_promised=False))})
        elif kind is ModuleType or (is_users and isinstance(first, type)):
            node.kind, node.value = "module" if kind is ModuleType else "class", first
        elif isinstance(first, Mapping | list | tuple | deque):
            self._describe_container(node, objects)
        elif is_users or kind is SimpleNamespace:
            node.kind, node.value = "instance", kind
            node.parts = self._parts([holdings.attributes_of(it).items() for it in objects], limit=None)
        elif callable(first):
            return self._library_callable(node, first)
        return None

    def _wrapper(self, node: Node, wrapper: Any, wrapped: list[Any]) -> Value | None:
        if type(wrapper) in (partial, MethodType):
            given = wrapper.args if type(wrapper) is partial else wrapped[1:]
            node.kind, node.value = "partial", len(given)
            named: dict[Any, Any] = {
                OWNER: wrapped[0],
                **dict(enumerate(given)),
                **(wrapper.keywords if type(wrapper) is partial else {}),
            }
            node.parts = {name: self.outside(it) for name, it in named.items()}
            return None
        inner = self.outside(*filter(None, wrapped))
        promised = (
            self.function(it.value._replace(is_promised=True)) if it.kind == "function" else it
            for it in inner
        )
        return frozenset(promised) if is_promised(wrapper) else inner

    def _library_callable(self, node: Node, function: Any) -> Value | None:
        owner = getattr(function, "__self__", None)
        if owner is not None and not isinstance(owner, type | ModuleType):
            node.kind, node.value, node.parts = "method", function.__name__, {OWNER: self.outside(owner)}
        elif (
            getattr(function, "__module__", None)
            and hasattr(function, "__qualname__")
            and library.public_name(function) == "docstore.emit"
        ):
            return EMIT
        else:  # A library's decorator may call the user's function.
            node.kind, node.value = "library", function
            node.parts = (
                {OWNER: self.outside(function.__wrapped__)}
                if "__wrapped__" in getattr(function, "__dict__", ())
                else {}
            )
        return None

    def _describe_container(self, node: Node, objects: list[Any]) -> None:
        first = objects[0]
        if isinstance(first, Mapping):
            node.kind, node.parts = "dict", self._parts([it.items() for it in objects])
            node.parts[KEYS] = self.outside(*chain(*objects))
        elif isinstance(first, tuple):
            names = getattr(first, "_fields", ())
            node.kind, node.parts = (
                "tuple",
                self._parts([[*enumerate(it), *zip(names, it, strict=False)] for it in objects]),
            )
        else:
            node.kind, node.parts = "list", {ANY: self.outside(*chain(*objects))}
        if holdings.is_users(first, self._homes):
            node.value = type(first)

    def _parts(self, entries: list[Any], limit: int | None = _MOST_NAMED_PARTS) -> dict[Hashable, Value]:
        by_name: defaultdict[Hashable, list[Any]] = defaultdict(list)
        for name, value in chain(*entries):
            by_name[name].append(value)
        if limit and len(by_name) > limit:
            return {ANY: self.outside(*chain(*by_name.values()))}
        return {name: self.outside(*values) for name, values in by_name.items()}


def _is_plain_without_sets(objects: list[Any]) -> bool:
    kinds = (
        kind for level in holdings.levels(objects) for kind in set(map(type, level)) - {dict, list, tuple}
    )
    return all(kind in holdings.IMMUTABLE or library.is_immutable(kind) for kind in kinds)

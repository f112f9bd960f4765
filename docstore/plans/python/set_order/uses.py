"""What may be done with a set, or with something that holds one. Anything that is not listed loses it."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Hashable
from typing import Literal, NamedTuple

from docstore.plans.python import holdings
from docstore.plans.python.set_order.nodes import (
    ANY,
    EMPTY,
    KEYS,
    NUMBER,
    OPAQUE,
    Node,
    Nodes,
    OrderShows,
    Site,
    Value,
    is_unordered,
    keys_in,
    of_kind,
    union,
    within,
)

_SET_OPERATORS = ("&", "|", "-", "^")
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


class Arguments(NamedTuple):
    """`spread` is what any further argument may be, as after `*values`."""

    positional: list[Value]
    named: dict[str, Value] = {}  # noqa: RUF012
    spread: Value = EMPTY

    def at(self, position: int) -> Value:
        return self.positional[position] if position < len(self.positional) else self.spread

    def after(self, count: int) -> "Arguments":
        return self._replace(positional=self.positional[count:])

    def all(self) -> Value:
        return union([*self.positional, *self.named.values(), self.spread])


class Effect(NamedTuple):
    """Something that an instruction does, of which a loop has to know.

    It `adds` to a container or `sets` its entry for a `key`; or it `emits` or `yields` that key."""

    deed: Literal["adds", "sets", "changes", "calls", "emits", "yields"]
    targets: Value = EMPTY
    key: Value = EMPTY


class Uses(Nodes, ABC):
    def __init__(self, homes: frozenset[str]) -> None:
        super().__init__(homes)
        self.effects: defaultdict[Site | None, set[Effect]] = defaultdict(set)
        self.emitted = EMPTY
        self.lost: set[Node] = set()  # Those checked for the instruction at hand.

    @abstractmethod
    def call(self, callee: Value, arguments: Arguments) -> Value: ...

    def note(self, effect: Effect) -> None:
        self.effects[self.site].add(effect)

    def effects_of_callees(self, sites: Collection[Site | None]) -> list[Effect]:
        """What the functions called at these sites do, and theirs in turn, but to objects of their own."""
        callees, found = set[Node](), list[Effect]()
        pending = [it for site in sites for it in self.effects.get(site, ()) if it.deed == "calls"]
        while pending:
            if (effect := pending.pop()).deed != "calls":
                found.append(effect)
            elif new := effect.targets - callees:
                callees |= new
                pending += [
                    it for site, own in self.effects.items() if site and site.function in new for it in own
                ]
        return [
            effect
            for effect in found
            if effect.deed == "emits"
            or any(
                not it.site or not (it.site.function in callees or it.site in sites) for it in effect.targets
            )
        ]

    def refuse_if(self, sees_order: bool) -> None:
        if sees_order and not (self.site and self.site.function.value.is_promised):
            raise OrderShows

    def lose(self, value: Value) -> Value:
        """The value goes where it is not followed, so it must hold no set, and be unable to make one."""
        for node in within(value - self.lost):
            if node in self.lost:
                continue
            self.lost.add(node)
            makes_sets = node.kind == "view" or (node.kind == "library" and node.value in (set, frozenset))
            self.refuse_if(node.is_unordered or makes_sets)
            if node.kind in ("list", "dict", "instance"):
                self.store(node, ANY, OPAQUE)
            if node.kind == "function":
                self.lose(self.call(frozenset({node}), Arguments([], spread=OPAQUE)))
            elif node.kind == "class":
                self.lose(self.outside(*(member for _, member in holdings.members_of(node.value))))
            elif node.kind != "library" and isinstance(node.value, type):
                self.lose(self.outside(node.value))
        return OPAQUE

    def compare(self, value: Value) -> Value:
        """Two sets are equal in any order. Lists that were made from them are not."""
        self.refuse_if(any(node.is_unordered and node.kind != "set" for node in within(value)))
        return OPAQUE

    def emit(self, key: Value, value: Value) -> None:
        self.compare(key | value)
        self.has_grown |= not value <= self.emitted
        self.emitted |= value

    def items(self, value: Value) -> Value:
        """What a loop over it gives, in any order."""
        found = []
        for node in value:
            if node.kind in ("set", "list", "tuple", "generator", "view"):
                found.append(node.part())
            else:
                found.append(
                    node.parts.get(KEYS, EMPTY) | OPAQUE
                    if node.kind == "dict"
                    else self.lose(frozenset({node}))
                )
        return union(found)

    def in_order(self, value: Value) -> Value:
        """Its items, for a use that sees their order."""
        self.refuse_if(is_unordered(value))
        return self.items(value)

    def item(self, owner: Value, index: Value) -> Value:
        found: list[Value] = []
        for node in owner:
            if node.kind == "dict":
                self.compare(index)
                found += map(node.part, keys_in(index))
            elif node.kind in ("list", "tuple", "generator", "view", "set"):
                self.refuse_if(node.is_unordered)
                found += (self._at(node, it) for it in index)
            elif node.kind != "library":  # Otherwise it is a type such as `set[str]`.
                found.append(self.lose(frozenset({node}) | index))
        return union(found) | (OPAQUE if of_kind(owner, "library") else EMPTY)

    def _at(self, sequence: Node, index: Node) -> Value:
        if _is_slice(index):
            return self.made("list", sequence.part())
        is_position = index.kind == "literal" and type(index.value) is int and index.value >= 0
        return sequence.part(index.value if is_position else ANY)

    def put(self, owner: Value, names: list[Hashable], value: Value) -> None:
        for node in owner:
            if node.kind in ("dict", "instance", "list"):
                for name in [ANY] if node.kind == "list" else names:
                    self.store(node, name, value)
            else:
                self.lose(value)

    def set_item(self, owner: Value, index: Value, value: Value) -> None:
        self.lose(index | of_kind(owner, "instance"))
        self.refuse_if(is_unordered(of_kind(owner, "list")))
        if any(map(_is_slice, index)):  # `items[:] = value` loops over the value.
            self.lose(value)
        self.put(owner, keys_in(index), value)
        self.note(Effect("sets", owner, index))

    def add(self, owner: Value, items: Value, unordered: bool = False) -> None:
        """Append to a list, or add to a set. A set's items are not followed."""
        for node in owner:
            self.store(node, ANY, self.lose(items) if node.kind == "set" else items)
            if unordered:
                self.disorder(node)

    def new_set(self, items: Value) -> Value:
        return self.made("set", self.lose(items))

    def merge(self, owner: Value, source: Value) -> None:
        """As `dict.update`, or `Counter.update`."""
        for node in owner:
            for other in of_kind(source, "dict"):
                for name, value in list(other.parts.items()):
                    self.store(node, name, value)
            pairs = self.items(source - of_kind(source, "dict"))
            self.lose(self.item(pairs, self.literal(0)))
            self.store(node, ANY, self.item(pairs, self.literal(1)))
            if is_unordered(source):
                self.disorder(node)

    def binary(self, operation: object, left: Value, right: Value) -> Value:
        if operation in ("is", "is caught by"):
            return OPAQUE
        if operation == "in" and not of_kind(right, "instance"):
            self.lose(of_kind(left | self.items(right), "instance"))
            return self.compare(left | self.items(right))
        if of_kind(left | right, "instance"):
            return self.lose(left | right)
        if operation in _COMPARISONS:
            return self.compare(left | right)
        if operation not in _SET_OPERATORS or not (sets := of_kind(left | right, "set", "view")):
            return self.lose(left | right) if left and right else EMPTY
        others = self.lose((left | right) - sets) if left - sets and right - sets else EMPTY
        return self.new_set(self.items(left | right)) | others

    def in_place(self, operation: str, left: Value, right: Value) -> Value:
        numbers = frozenset(it for it in left if it.kind == "number" or type(it.value) in (int, float))
        sets, lists = of_kind(left, "set"), of_kind(left, "list") if operation == "+" else EMPTY
        self.add(sets | lists, self.items(right) if sets | lists else EMPTY, is_unordered(right))
        self.note(Effect("adds" if operation in ("+", "|") else "changes", sets | lists))
        others = left - numbers - sets - lists
        if not all(type(it.value) in (int, float) for it in right):  # No container takes `+= 1`.
            self.note(Effect("changes", others - of_kind(others, "literal")))
        result = sets | lists | (self.binary(operation, others, right) if others else EMPTY)
        return result | (NUMBER if numbers and self.lose(right) else EMPTY)


def _is_slice(index: Node) -> bool:
    return index.kind == "literal" and type(index.value) is slice

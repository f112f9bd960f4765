"""The user's functions that a job can call: its helpers, wherever they are kept, and theirs in turn."""

import gc
import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import chain
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from docstore.plans.library import MUTATORS, homes_of
from docstore.plans.python import holdings
from docstore.plans.python.bytecode.names import Names, names_in
from docstore.plans.python.holdings import IMMUTABLE, is_plain_data, levels

_MUTABLE = (dict, list, set, deque, SimpleNamespace)
CONTAINERS = (dict, list, tuple, set, frozenset, deque)
_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
_LIBRARY_DEPTH = 4  # An object, its attributes, a list among them, and a dict in that.


@dataclass
class _Irreplaceable:
    """What Python finds by itself, on an instance's class or in `sys.modules`, where no copy can stand in."""

    members: list[Any]


class Reachable:
    """A graph of the objects that functions lead to. It enters the user's code, and stops at libraries.

    Of a class it takes the members that the functions name, or with `whole_classes`, all of them."""

    def __init__(
        self,
        functions: Iterable[Any],
        scope: Mapping[str, Any],
        data: Iterable[Any] = (),
        whole_classes: bool = False,
    ) -> None:
        self.roots, self._whole_classes = list(functions), whole_classes
        self.objects: dict[int, Any] = {}
        self.children: dict[int, list[Any]] = {}
        self.functions: list[FunctionType] = []
        self._scope, self._homes = scope, homes_of(self.roots)
        self._attributes: set[str] = set()
        self._owners: list[Any] = []  # Modules, classes and instances. Only attributes that code names count.
        pending, known = [*self.roots, *data], -1
        while pending:
            value = pending.pop()
            if id(value) not in self.objects and type(value) not in IMMUTABLE:
                self.objects[id(value)] = value
                pending += self.children.setdefault(id(value), self._held_by(value))
            if not pending and known < (known := len(self._attributes) + len(self._owners)):
                for owner in self._owners:
                    self.children[id(owner)] = self._members(owner)
                    pending += self.children[id(owner)]

    @cached_property
    def code(self) -> list[Names]:
        """The names in each of `functions`."""
        return [names_in(function.__code__) for function in self.functions]

    @cached_property
    def assigned(self) -> frozenset[str]:
        """The globals and closure variables that any of the functions rebinds."""
        return frozenset().union(*(names.assigned for names in self.code))

    def may_change_data(self) -> bool:
        """Whether any of the functions changes a container or an instance, be it only one of its own."""
        return any(
            names.sets_attributes or names.sets_items or MUTATORS & (names.attributes | names.globals)
            for names in self.code
        )

    def may_change(self, other: "Reachable") -> bool:
        """Whether these functions may change something that the others read."""
        for function, names in zip(other.functions, other.code, strict=True):
            if self.assigned & {*names.globals, *function.__code__.co_freevars}:
                return True
        data = chain.from_iterable(levels((*other.objects.values(),)))
        return self.may_change_data() and any(
            isinstance(it, _MUTABLE) or (type(it) is not FunctionType and self.is_users(it)) for it in data
        )

    def nans(self) -> list[float]:
        """The NaN objects that the functions can read. To a set, each copy of one is another item."""
        held = [*self.objects.values(), *chain.from_iterable(self.children.values())]
        own = [
            it for level in levels(held) if float in map(type, level) for it in level if holdings.is_nan(it)
        ]
        return [*own, *holdings.library_nans({"nan"} & self._attributes).values()]

    def _held_by(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind is FunctionType:
            return self._held_by_function(value)
        if kind is CellType:
            return [value.cell_contents] if value != CellType() else []
        if (wrapped := holdings.wrapped_by(value)) is not None:
            return wrapped
        if kind is _Irreplaceable:
            return list(value.members)
        if kind is SimpleNamespace or self.is_users(value):
            self._owners.append(value)
            return []
        if isinstance(value, CONTAINERS):
            factory = [_Irreplaceable([value.default_factory])] if isinstance(value, defaultdict) else []
            return _items(value) + factory
        return _functions_in(value) if callable(value) or isinstance(value, Mapping) else []

    def _held_by_function(self, function: FunctionType) -> list[Any]:
        held = [*(function.__closure__ or ()), function.__defaults__, function.__kwdefaults__]
        if self.is_users(function):
            self.functions.append(function)
            names = names_in(function.__code__)
            self._attributes |= names.attributes | (names.globals & {"getattr"})
            held += [self._scope.get(name, function.__globals__.get(name)) for name in sorted(names.globals)]
            return [*held, _Irreplaceable([*map(sys.modules.get, sorted(names.imports))])]
        # A library's decorator may hold the user's function, and `singledispatch` holds several.
        return [*held, vars(function).get("registry")] if hasattr(function, "__wrapped__") else []

    def is_users(self, value: Any) -> bool:
        return holdings.is_users(value, self._homes)

    def is_named(self, attribute: str) -> bool:
        """Whether code may read this attribute by name. With `getattr` it may read any."""
        return attribute in self._attributes or ("getattr" in self._attributes and attribute[:2] != "__")

    def _members(self, owner: Any) -> list[Any]:
        if type(owner) is ModuleType:
            return [value for name, value in vars(owner).items() if self.is_named(name)]
        if isinstance(owner, type):
            return [value for _, value in self._class_members(owner)]
        methods = self.bindable_methods(owner)
        unused = (
            *_CONSTRUCTORS,
            *["__call__" for it in self.roots if getattr(it, "__self__", None) is owner],
        )
        others = [
            value
            for name, value in self._class_members(type(owner))
            if name not in unused and methods.get(name) is not value
        ]
        own = holdings.attributes_of(owner).values()
        return [*own, *_items(owner), *methods.values(), _Irreplaceable(others)]

    def class_attributes(self) -> Iterator[tuple[type, str]]:
        """The attributes of the user's classes that code may read."""
        for owner in self._owners:
            for base in filter(self.is_users, (owner if isinstance(owner, type) else type(owner)).__mro__):
                yield from ((base, name) for name in filter(self.is_named, vars(base)))

    def _class_members(self, kind: type) -> Iterator[tuple[str, Any]]:
        for base in filter(self.is_users, kind.__mro__):
            if self._whole_classes:
                yield from holdings.members_of(base)
                continue
            for name, value in vars(base).items():
                if self.is_named(name) or (name.startswith("__") and type(value) is FunctionType):
                    yield name, value

    def bindable_methods(self, instance: Any) -> dict[str, FunctionType]:
        """The methods that an attribute of the instance would override."""
        if not hasattr(instance, "__dict__") or isinstance(instance, Enum):
            return {}
        members = dict(reversed(list(self._class_members(type(instance))))) | vars(instance)
        return {
            name: value
            for name, value in members.items()
            if type(value) is FunctionType and not name.startswith("__") and name not in vars(instance)
        }

    def below(self, starts: Iterable[Any]) -> set[int]:
        """The ids of these objects, and of all that they lead to."""
        return _closure(map(id, starts), {parent: [*map(id, it)] for parent, it in self.children.items()})

    def above(self, starts: Iterable[Any]) -> set[int]:
        """The ids of these objects, and of all that lead to them."""
        parents = defaultdict(list)
        for parent, children in self.children.items():
            for child in children:
                parents[id(child)].append(parent)
        return _closure(map(id, starts), parents)


def _items(value: Any) -> list[Any]:
    if not isinstance(value, CONTAINERS) or is_plain_data(value):
        return []
    items = chain(*dict.items(value)) if isinstance(value, dict) else value
    return [item for item in items if type(item) not in IMMUTABLE]


def _functions_in(holder: Any) -> list[Any]:
    """The functions that a library's callable or mapping holds, such as `numpy.vectorize` or a `ChainMap`."""
    found, level = [], [holder]
    for _ in range(_LIBRARY_DEPTH):
        level = gc.get_referents(
            *[it for it in level if not isinstance(it, type | ModuleType | FunctionType)]
        )
        found += [it for it in level if type(it) is FunctionType]
    return found


def _closure(starts: Iterable[int], edges: Mapping[int, list[int]]) -> set[int]:
    found, pending = set(), list(starts)
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending += edges.get(node, ())
    return found

"""A digest of what pure functions can reach, which is the same in every process that runs the same job."""

import copyreg
import hashlib
import pickle
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from struct import Struct
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

from docstore.plans import library
from docstore.plans.python.bytecode.names import names_in
from docstore.plans.python.bytecode.versions import meaning
from docstore.plans.python.holdings import IMMUTABLE, closure_of, defaults_of, members_of
from docstore.plans.python.promises import is_promised
from docstore.plans.python.purity.dataflow import named_changes
from docstore.plans.python.purity.distributions import versions_of
from docstore.plans.python.purity.reach import Impure, Reach
from docstore.plans.python.reachable import CONTAINERS, Reachable

Changes = set[tuple[int, str | None]]
"""What `named_changes` gives."""


def digest(reaches: Iterable[Reach]) -> bytes:
    """A hash of all that the functions read. Raises `Impure` if some of it cannot be described."""
    hasher = hashlib.sha256(sys.implementation.cache_tag.encode())
    for reach in reaches:
        try:
            _Describer(hasher, reach.users_objects, reach.scope).dump(reach.reads)
        except (pickle.PicklingError, RecursionError, TypeError, ValueError) as error:
            raise Impure(f"the job uses data that cannot be compared between runs ({error})") from None
    return hasher.digest()


class _Describer(pickle.Pickler):
    """Pickles values into a hash. The user's code goes by name, since `Reach.reads` lists what it holds."""

    def __init__(self, hasher: Any, numbers: Mapping[int, int], scope: Mapping[str, Any]) -> None:
        super().__init__(SimpleNamespace(write=hasher.update), protocol=4)
        self.fast = True  # Without the memo, equal data gives equal bytes however it is shared.
        self._numbers, self._scope = numbers, scope

    def persistent_id(self, item: Any) -> Any:
        kind = type(item)
        if id(item) in self._numbers:
            return [self._numbers[id(item)], getattr(item, "__name__", kind.__name__)]
        if is_promised(item):
            return [self._describe_promise(item)]
        if kind in (set, frozenset):  # A set's order differs from one process to the next.
            return [kind.__name__, sorted(map(self._digest, item))]
        if kind is CodeType:
            return meaning(item)
        if kind is MappingProxyType:
            return [kind.__name__, dict(item)]
        if kind is Struct:
            return [kind.__name__, item.format]
        if kind is ModuleType:
            return [item.__name__]
        if kind is partial or (kind is not FunctionType and hasattr(item, "__wrapped__")):
            return [kind.__name__, getattr(item, "__qualname__", "")]
        return None

    def _digest(self, item: Any) -> bytes:
        if type(item) in (str, int):
            return ascii(item).encode()
        hasher = hashlib.sha256()
        self._like(hasher).dump(item)
        return hasher.digest()

    def _like(self, hasher: Any) -> "_Describer":
        """Another describer of the same kind, which writes to `hasher`."""
        return _Describer(hasher, self._numbers, self._scope)

    def _describe_promise(self, function: Any) -> bytes:
        """A digest of a `docstore.pure` function's code, the data that it reads, and its libraries' versions.

        What it changes by name is taken to be a cache or a count, and is left out."""
        # Map may call any method of an object that the function returns.
        graph, hasher = Reachable([function], self._scope, whole_classes=True), hashlib.sha256()
        changes = named_changes(function, self._scope)
        parts = [part for it in graph.objects.values() for part in self._read_from(it, graph, changes)]
        imported = (name for names in graph.code for name in names.imports)
        modules = {*map(_module_of, graph.objects.values()), *imported}
        _DataDescriber(hasher, graph, changes).dump([parts, versions_of(modules)])
        return hasher.digest()

    def _read_from(self, holder: Any, graph: Reachable, changes: Changes) -> list[Any]:
        """The code and data that one object of the graph contributes."""
        if type(holder) is FunctionType and holder in graph.functions:
            known = holder.__globals__ | dict(self._scope)
            read = {name: known.get(name) for name in sorted(names_in(holder.__code__).globals)}
            read |= closure_of(holder) | defaults_of(holder)
            data = [value for name, value in read.items() if name not in graph.assigned]
            return [holder.__code__, *data, *_unchanged(holder, members_of(holder), changes)]
        if isinstance(holder, (*CONTAINERS, CellType)) and not graph.is_users(holder):
            return []  # It is described where it is held.
        if not any(target == id(holder) for target, _ in changes):
            return graph.children[id(holder)]
        if type(holder) is ModuleType:
            return _unchanged(holder, (it for it in vars(holder).items() if graph.is_named(it[0])), changes)
        return _unchanged(holder, members_of(holder), changes)


def _unchanged(owner: Any, members: Iterable[tuple[str, Any]], changes: Changes) -> list[Any]:
    return [value for name, value in members if (id(owner), name) not in changes]


class _DataDescriber(_Describer):
    """Describes the data that a promised function reads. Code goes by name, since the graph lists it."""

    def __init__(self, hasher: Any, graph: Reachable, changes: Changes) -> None:
        super().__init__(hasher, {}, {})
        self._graph, self._changes = graph, changes

    def _like(self, hasher: Any) -> "_Describer":
        return type(self)(hasher, self._graph, self._changes)

    def persistent_id(self, item: Any) -> Any:
        kind = type(item)
        if kind in IMMUTABLE:
            return None
        if (id(item), None) in self._changes or isinstance(item, Iterator):
            return kind.__name__
        if isinstance(item, dict) and kind is not dict:
            return [dict(item)]
        if isinstance(item, CONTAINERS) and kind not in (dict, list, tuple, set, frozenset):
            return [set(item) if isinstance(item, set | frozenset) else list(item)]
        if kind in (*CONTAINERS, CodeType, MappingProxyType, bytearray) or library.is_immutable(kind):
            return super().persistent_id(item)
        if isinstance(item, type | FunctionType | ModuleType):
            return getattr(item, "__qualname__", item.__name__)
        if id(item) in self._graph.objects and (kind is SimpleNamespace or self._graph.is_users(item)):
            return kind.__qualname__
        return self._describe_object(item)

    def _describe_object(self, item: Any) -> Any:
        """An array or other library object goes by its state, or by its type if it cannot be pickled."""
        hasher = hashlib.sha256()
        try:
            _StateDescriber(hasher, self._graph, self._changes).dump(item)
        except RecursionError:
            raise
        except Exception:  # Each library refuses to be pickled in its own way.
            return type(item).__qualname__
        return [hasher.digest()]


class _StateDescriber(_DataDescriber):
    """Describes one object as `pickle` would save it, and fails if any part of it cannot be saved."""

    def __init__(self, hasher: Any, graph: Reachable, changes: Changes) -> None:
        super().__init__(hasher, graph, changes)
        self._met: dict[int, tuple[int, Any]] = {}  # Holding an object keeps its id from being reused.

    def _describe_object(self, item: Any) -> Any:
        if id(item) in self._met:
            return [self._met[id(item)][0]]
        self._met[id(item)] = len(self._met), item
        reducer = copyreg.dispatch_table.get(type(item))
        state = reducer(item) if reducer else item.__reduce_ex__(4)
        return (
            [state]
            if isinstance(state, str)
            else [list(it) if isinstance(it, Iterator) else it for it in state]
        )


def _module_of(item: Any) -> str:
    if type(item) is ModuleType:
        return item.__name__
    return getattr(item if callable(item) else type(item), "__module__", None) or "builtins"

"""A digest of what pure functions can reach, which is the same in every process that runs the same job."""

import hashlib
import pickle
import sys
from collections.abc import Iterable, Mapping
from functools import partial
from struct import Struct
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

from docstore.plans import library
from docstore.plans.python.bytecode.names import names_in
from docstore.plans.python.bytecode.versions import meaning
from docstore.plans.python.holdings import IMMUTABLE, closure_of, defaults_of
from docstore.plans.python.promises import is_promised
from docstore.plans.python.purity.dataflow import changed_objects
from docstore.plans.python.purity.distributions import versions_of
from docstore.plans.python.purity.reach import Impure, Reach
from docstore.plans.python.reachable import CONTAINERS, Reachable


def digest(reaches: Iterable[Reach]) -> bytes:
    hasher = hashlib.sha256(sys.implementation.cache_tag.encode())
    for reach in reaches:
        try:
            _Describer(hasher, reach.users_objects, reach.scope).dump(reach.reads)
        except (pickle.PicklingError, RecursionError, TypeError, ValueError) as error:
            raise Impure(f"the job uses data that cannot be compared between runs ({error})") from None
    return hasher.digest()


class _Describer(pickle.Pickler):
    """Its output is only hashed. Names stand for code, because `Reach.reads` lists what is in that."""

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
        type(self)(hasher, self._numbers, self._scope).dump(item)
        return hasher.digest()

    def _describe_promise(self, function: Any) -> bytes:
        """Its code, the data that it reads and does not change, and the versions of the libraries it uses."""
        graph, hasher = Reachable([function], self._scope), hashlib.sha256()
        changed = changed_objects({"map": function}, self._scope) or ()
        parts: list[Any] = []
        for it in graph.objects.values():
            if type(it) is FunctionType and it in graph.functions:
                known = it.__globals__ | dict(self._scope)
                read = {name: known.get(name) for name in sorted(names_in(it.__code__).globals)}
                read |= closure_of(it) | defaults_of(it)
                held = [it.__code__, *(value for name, value in read.items() if name not in graph.assigned)]
            else:
                held = [] if isinstance(it, (*CONTAINERS, CellType)) else graph.children[id(it)]
            parts += [part for part in held if id(part) not in changed and id(it) not in changed]
        imported = (name for names in graph.code for name in names.imports)
        modules = {*map(_module_of, graph.objects.values()), *imported}
        _DataDescriber(hasher, {}, {}).dump([parts, versions_of(modules)])
        return hasher.digest()


class _DataDescriber(_Describer):
    """It describes data in full, and any other object by its name alone."""

    def persistent_id(self, item: Any) -> Any:
        kind = type(item)
        if isinstance(item, dict) and kind is not dict:
            return [dict(item)]
        if isinstance(item, CONTAINERS) and kind not in (dict, list, tuple, set, frozenset):
            return [set(item) if isinstance(item, set | frozenset) else list(item)]
        if kind in (*CONTAINERS, CodeType) or kind in IMMUTABLE or library.is_immutable(kind):
            return super().persistent_id(item)
        return getattr(item if callable(item) else kind, "__qualname__", kind.__name__)


def _module_of(item: Any) -> str:
    if type(item) is ModuleType:
        return item.__name__
    return getattr(item if callable(item) else type(item), "__module__", None) or "builtins"

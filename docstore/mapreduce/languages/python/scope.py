"""Copies of a job's functions with globals of their own: for `scope`, and for a job in the background.

Whatever holds such a function is copied too: a partial, a cache, a dict of handlers, an instance, a module.
A class cannot be, so what its methods read has to be checked instead.
"""

import copy
import pickle
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from itertools import chain
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, Generic

from docstore.errors import Code, MapReduceError, failure
from docstore.mapreduce.languages.python.emitting import batch_map
from docstore.plans.library import CACHED_FUNCTION
from docstore.plans.python.bytecode.names import names_in
from docstore.plans.python.holdings import is_plain_data, levels
from docstore.plans.python.promises import pure
from docstore.plans.python.purity import changed_objects
from docstore.plans.python.reachable import CONTAINERS, Reachable

_WRAPPERS = (FunctionType, CellType, MethodType, partial, batch_map, pure, CACHED_FUNCTION)
_PLAIN_BASES = (object, SimpleNamespace, ABC, Generic)


class _Copier(ABC):
    def __init__(self, functions: Mapping[str, Any], scope: Mapping[str, Any], data: Iterable[Any]) -> None:
        self._given, self._scope = functions, scope
        self._graph = Reachable(map(_as_function, functions.values()), scope, data)
        self._due: set[int] = set()
        self._copies: dict[int, Any] = {}
        self._modules: dict[int, tuple[dict[str, Any], ModuleType, dict[str, Any]]] = {}

    def _can_copy(self, value: Any) -> bool:
        graph = self._graph
        if type(value) is ModuleType:
            return graph.is_users(value)
        if type(value) is SimpleNamespace or (type(value) is not FunctionType and graph.is_users(value)):
            is_plain = all(graph.is_users(it) or it in _PLAIN_BASES for it in type(value).__mro__)
            return is_plain and not self._may_change(value)
        if isinstance(value, CONTAINERS):
            return not self._may_change(value)
        return type(value) in _WRAPPERS

    @abstractmethod
    def _may_change(self, data: Any) -> bool:
        """Whether the job may change a container or an instance. A change to a copy would be lost."""

    def _choose(self, wanted: Iterable[Any]) -> list[FunctionType]:
        """Mark `wanted`, and all that leads to it, for copying. Gives the functions that may run uncopied."""
        graph = self._graph
        fixed = {number: value for number, value in graph.objects.items() if not self._can_copy(value)}
        self._due = graph.above(wanted) - fixed.keys()
        uncopied = graph.below(fixed.values())
        return [function for function in graph.functions if id(function) in uncopied]

    def functions(self) -> dict[str, Any]:
        """The job's functions by phase, each copied if it has to be."""
        return {
            phase: self.copy(root) if id(root) in self._due else given
            for (phase, given), root in zip(self._given.items(), self._graph.roots, strict=True)
        }

    def copy(self, value: Any) -> Any:
        if id(value) not in self._due:
            return value
        if id(value) not in self._copies:
            self._copies[id(value)] = self._new_copy(value)
        return self._copies[id(value)]

    def _new_copy(self, value: Any) -> Any:
        kind = type(value)
        if kind is FunctionType:
            return self._copy_function(value)
        if kind is MethodType:
            return MethodType(self.copy(value.__func__), self.copy(value.__self__))
        if kind is partial:
            keywords = {name: self.copy(it) for name, it in value.keywords.items()}
            return partial(self.copy(value.func), *map(self.copy, value.args), **keywords)
        if kind in (batch_map, pure):
            return kind(self.copy(value.__wrapped__))
        if kind is CACHED_FUNCTION:
            return lru_cache(**value.cache_parameters())(self.copy(value.__wrapped__))
        if kind is ModuleType:
            module = self._copies[id(value)] = self._module(vars(value))
            self._replace(vars(value), filter(self._graph.is_named, list(vars(value))))
            return module
        if is_plain_data(value):
            return pickle.loads(pickle.dumps(value))
        if isinstance(value, tuple | frozenset):
            return (tuple if isinstance(value, tuple) else frozenset).__new__(kind, map(self.copy, value))
        new = self._copies[id(value)] = copy.copy(value)  # It is known before its items, which may hold it.
        if isinstance(value, CONTAINERS):
            items = list(map(self.copy, value))
            new.clear()
            if isinstance(value, dict):
                new.update(dict(zip(items, map(self.copy, value.values()), strict=True)))
            else:
                (new.update if isinstance(value, set) else new.extend)(items)
        elif hasattr(value, "__dict__"):
            vars(new).update({name: self.copy(it) for name, it in vars(value).items()})
            for name, method in self._graph.bindable_methods(value).items():
                if id(method) in self._due:
                    vars(new)[name] = MethodType(self.copy(method), new)
        return new

    def _copy_function(self, function: FunctionType) -> FunctionType:
        code, real, cells = function.__code__, function.__globals__, function.__closure__ or ()
        closure = tuple(
            self._copies.setdefault(id(cell), CellType())
            if id(cell) in self._due and name not in self._graph.assigned and cell != CellType()
            else cell
            for name, cell in zip(code.co_freevars, cells, strict=True)
        )
        is_users = function in self._graph.functions
        new = FunctionType(code, vars(self._module(real)) if is_users else real, None, None, closure)
        self._copies[id(function)] = new  # It is known before its helpers, which may call it.
        for name in ("__name__", "__qualname__", "__module__", "__dict__", "__defaults__", "__kwdefaults__"):
            setattr(new, name, self.copy(getattr(function, name)))
        for new_cell, cell in zip(closure, cells, strict=True):
            if new_cell is not cell:
                new_cell.cell_contents = self.copy(cell.cell_contents)
        if is_users:
            self._replace(real, names_in(code).globals)
        return new

    def _module(self, real: dict[str, Any]) -> ModuleType:
        """The stand-in for a module's globals. `_modules` also keeps them as the job first saw them."""
        if id(real) not in self._modules:
            module, initial = ModuleType(real.get("__name__") or ""), {**real, **self._scope}
            vars(module).clear()
            vars(module).update(initial)
            self._modules[id(real)] = real, module, initial
        return self._modules[id(real)][1]

    def _replace(self, real: dict[str, Any], names: Iterable[str]) -> None:
        _, module, initial = self._modules[id(real)]
        for name in names:
            if name in initial:
                vars(module)[name] = initial[name] = self.copy(initial[name])

    def keep_effects(self) -> None:
        """Pass on what the functions assigned to their own modules' globals."""
        for real, module, initial in self._modules.values():
            for name, value in vars(module).items():
                if name not in self._scope and initial.get(name, module) is not value:
                    real[name] = value


def _as_function(root: Any) -> Any:
    """An instance of a class with `__call__` becomes that method."""
    method = type(root).__call__
    return MethodType(method, root) if type(method) is FunctionType and type(root) not in _WRAPPERS else root


class Scoped(_Copier):
    """Functions that see `scope` among their globals, as all their helpers do. Their modules do not."""

    def __init__(self, functions: Mapping[str, Any], scope: Mapping[str, Any]) -> None:
        super().__init__(functions, scope, data=())
        names = dict(zip(self._graph.functions, self._graph.code, strict=True))
        # Functions that share a global that the job assigns to must share the copy of it.
        shared = {*scope, *self._graph.assigned, "eval", "globals"}
        wanted = [it for it in names if not names[it].globals.isdisjoint(shared)]
        for function in self._choose(wanted):
            for name in names[function].globals.intersection(scope):
                message = (
                    f"scope cannot give {name} to {function.__qualname__}, which the job reaches through "
                    f"a class, an import or a library's object. Pass {name} to it as an argument"
                )
                raise failure(Code.BadValue, message, MapReduceError)

    def _may_change(self, data: Any) -> bool:
        return not isinstance(data, CONTAINERS) and any(it.sets_attributes for it in self._graph.code)


class Frozen(_Copier):
    """Functions that see their globals as they are now, whatever the caller does next."""

    def __init__(self, functions: Mapping[str, Any], scope: Mapping[str, Any]) -> None:
        """The caller may `copy` the values of `scope` too."""
        super().__init__(functions, {}, scope.values())
        graph = self._graph
        self._changed = changed_objects(functions, scope)
        changeable = [
            it
            for it in graph.objects.values()
            if type(it) is CellType or (type(it) not in (*_WRAPPERS, frozenset) and self._can_copy(it))
        ]
        live: list[tuple[Any, Mapping[str, Any], str]] = [
            (function, function.__globals__, name)
            for function in self._choose([*graph.functions, *changeable])
            for name in names_in(function.__code__).globals - graph.assigned
        ]
        live += [
            (kind, vars(kind), name) for kind, name in graph.class_attributes() if not self._may_change(kind)
        ]
        self._read_live = [(reader, names, name, names.get(name)) for reader, names, name in live]

    def _may_change(self, data: Any) -> bool:
        if self._changed is None:
            is_changeable = type(data) not in (tuple, frozenset) or is_plain_data(data)
            return is_changeable and self._graph.may_change_data()
        # Plain data is copied whole, so a change to any part of it counts.
        parts = chain.from_iterable(levels(data)) if self._changed and is_plain_data(data) else [data]
        return not self._changed.isdisjoint(map(id, parts))

    def check(self) -> None:
        """Fail if a function or class that could not be copied may have shown two values of one name."""
        for reader, names, name, value in self._read_live:
            if names.get(name) is not value:
                message = (
                    f"{name} changed while the job ran, and {reader.__qualname__} has no copy of it. "
                    "Nothing was written. Run the job again"
                )
                raise failure(Code.BadValue, message, MapReduceError)

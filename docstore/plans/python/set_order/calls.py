"""Calls of the user's functions and classes, and their attributes."""

import dataclasses
import inspect
from collections.abc import Hashable
from enum import Enum
from functools import cached_property
from types import FunctionType
from typing import Any

from docstore.plans.python import holdings
from docstore.plans.python.bytecode.dataflow import parameters_of
from docstore.plans.python.set_order.library_calls import call_library, call_method, unlisted
from docstore.plans.python.set_order.nodes import (
    ANY,
    EMPTY,
    OPAQUE,
    OWNER,
    RESULT,
    Node,
    Value,
    of_kind,
    union,
)
from docstore.plans.python.set_order.uses import Arguments, Effect, Uses

_BUILT_IN_TYPES: dict[str, type] = {"set": set, "list": list, "dict": dict, "tuple": tuple}
_CALLED_BY_NAME = (
    "__init__",
    "__post_init__",
    "__new__",
    "__call__",
    "__init_subclass__",
    "__annotate_func__",
)


class Calls(Uses):
    def __init__(self, homes: frozenset[str]) -> None:
        super().__init__(homes)
        self.phase = ""
        self.called: dict[Node, str] = {}  # Each function that may run, with the phase that first called it.

    def call(self, callee: Value, arguments: Arguments) -> Value:
        return union(self._call(node, arguments) for node in callee)

    def _call(self, node: Node, arguments: Arguments) -> Value:
        match node.kind:
            case "function":
                return self._enter(node, arguments)
            case "partial":
                first = [node.parts.get(position, EMPTY) for position in range(node.value)]
                named = {
                    name: it for name, it in node.parts.items() if isinstance(name, str)
                } | arguments.named
                return self.call(
                    node.parts[OWNER], Arguments(first + arguments.positional, named, arguments.spread)
                )
            case "method":
                return call_method(self, node.parts.get(OWNER, EMPTY), node.value, arguments)
            case "library":
                return call_library(self, node, arguments)
            case "class":
                return self._instantiate(node, arguments)
            case "instance" if self._is_written(node.value, "__call__"):
                return self.call(self.attribute(frozenset({node}), "__call__"), arguments)
            case "emit":
                key = arguments.named.get("key") or arguments.at(0)
                self.emit(key, arguments.named.get("value") or arguments.at(1))
                self.note(Effect("emits", key=key))
                return self.literal(None)
        return unlisted(self, frozenset({node}), arguments)

    def _enter(self, function: Node, arguments: Arguments) -> Value:
        """All calls of a function share its parameters and its result."""
        code = function.value.code
        self.has_grown |= function not in self.called
        self.called.setdefault(function, self.phase)
        self.note(Effect("calls", frozenset({function})))
        names = list(parameters_of(code))
        positional, named = names[: code.co_argcount], names[: code.co_argcount + code.co_kwonlyargcount]
        for position, name in enumerate(named):
            given = arguments.at(position) if name in positional else arguments.spread
            self.store(function, name, arguments.named.get(name, given))
        if code.co_flags & inspect.CO_VARKEYWORDS:
            others = union(it for name, it in arguments.named.items() if name not in named)
            self.store(function, names.pop(), self.made("dict", others | arguments.spread, role=function))
        if code.co_flags & inspect.CO_VARARGS:
            others = union(arguments.positional[len(positional) :])
            self.store(function, names.pop(), self.made("list", others | arguments.spread, role=function))
        return function.parts.get(RESULT, EMPTY)

    def _instantiate(self, node: Node, arguments: Arguments) -> Value:
        kind = node.value
        if issubclass(kind, Enum):
            self.lose(arguments.all())
            return self.outside(*kind)
        if issubclass(kind, set | frozenset):
            self.lose(frozenset({node}))
            return self.new_set(self.items(arguments.all()))
        names = getattr(kind, "_fields", ()) if issubclass(kind, tuple) else ()
        if not names and (kind.__new__ is not object.__new__ or self._is_written(kind, "__new__")):
            return unlisted(self, frozenset({node}), arguments)
        instance = self.new("tuple" if names else "instance", kind)
        made, fields = (
            frozenset({instance}),
            dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else (),
        )
        if self._is_written(kind, "__init__"):
            self.call(self.attribute(made, "__init__"), arguments)
            return made
        if self._is_written(kind, "__new__") or not (names or fields):
            return unlisted(self, frozenset({node}), arguments)
        for position, name in enumerate(names or inspect.signature(kind).parameters):
            for place in (name, position) if names else (name,):
                self.store(instance, place, arguments.named.get(name) or arguments.at(position))
        for name, value in arguments.named.items():
            self.store(instance, name, value)
        for name, default in getattr(kind, "_field_defaults", {}).items():
            self.store(instance, ANY, self.outside(default) - OPAQUE)
            self.store(instance, name, OPAQUE)
        for it in fields:
            if it.default_factory is not dataclasses.MISSING:
                self.store(instance, it.name, self.call(self.outside(it.default_factory), Arguments([])))
            elif it.default is not dataclasses.MISSING:
                self.store(instance, it.name, self.outside(it.default))
        if hasattr(kind, "__post_init__"):
            self.call(self.attribute(made, "__post_init__"), Arguments([], spread=arguments.all()))
        return made

    def _is_written(self, kind: type, name: str) -> bool:
        """Whether the user wrote this method, and no decorator or base class from a library did."""
        method = inspect.getattr_static(kind, name, None)
        method = getattr(method, "__func__", method)
        is_users = type(method) is FunctionType and holdings.is_users(method, self._homes)
        return is_users and not holdings.is_generated(kind, method)

    def call_special_methods(self) -> None:
        """Python calls a method such as `__len__` by itself, and what that gives is not followed."""
        for node in self.instances():
            for name in dir(node.value):
                if (
                    name.startswith("__")
                    and name not in _CALLED_BY_NAME
                    and self._is_written(node.value, name)
                ):
                    self.lose(
                        self.call(self.attribute(frozenset({node}), name), Arguments([], spread=OPAQUE))
                    )

    def attribute(self, owner: Value, name: str, is_called: bool = False) -> Value:
        return union(self._attribute(node, name, is_called) for node in owner)

    def _attribute(self, node: Node, name: str, is_called: bool) -> Value:
        owner = frozenset({node})
        if node.kind in ("module", "library"):
            found = inspect.getattr_static(node.value, name, None)
            is_method = isinstance(node.value, type) and hasattr(type(found), "__get__")
            return self.outside(getattr(node.value, name, None) if is_method else found)
        stored = node.parts.get(name, EMPTY) | (node.parts.get(ANY, EMPTY) if not is_called else EMPTY)
        if isinstance(node.value, type) and self._is_users_member(node.value, name):
            return stored | self._member(node, name)
        if node.kind == "instance" or (node.kind == "tuple" and name in node.parts):
            return stored or (EMPTY if self._may_be_set_later(node, name) else self.lose(owner))
        if is_called or hasattr(_BUILT_IN_TYPES.get(node.kind), name):
            method = self.new("method", name)
            self.store(method, OWNER, owner)
            return frozenset({method})
        return stored if node.kind == "dict" else self.lose(owner)

    def _is_users_member(self, kind: type, name: str) -> bool:
        home = next((base for base in kind.__mro__ if name in vars(base)), None)
        is_field = (
            home is not None
            and inspect.isdatadescriptor(vars(home)[name])
            and type(vars(home)[name]) is not property
        )
        return home is not None and holdings.is_users(home, self._homes) and not is_field

    def _may_be_set_later(self, instance: Node, name: str) -> bool:
        """Otherwise a library's base class, or `__getattr__`, gives the attribute."""
        found = inspect.getattr_static(instance.value, name, None)
        return not hasattr(instance.value, "__getattr__") and (
            found is None or inspect.ismemberdescriptor(found)
        )

    def _member(self, node: Node, name: str) -> Value:
        """An attribute that is found on the user's class, for the class itself or for an instance."""
        found: Any = inspect.getattr_static(node.value, name)
        member, is_class = self.outside(found), node.kind == "class"
        if type(found) in (property, cached_property) and not is_class:
            return self.call(self.outside(holdings.wrapped_by(found)[0]), Arguments([frozenset({node})]))  # type: ignore[index]
        if type(found) is classmethod:
            return self._bound(member, self.outside(node.value), name)
        if type(found) is staticmethod or is_class or not hasattr(type(found), "__get__"):
            return member
        if not of_kind(member, "function"):
            self.lose(member | {node})
        return self._bound(member, frozenset({node}), name)

    def _bound(self, function: Value, first: Value, name: Hashable) -> Value:
        node = self.new("partial", 1, role=(name, function))
        self.store(node, OWNER, function)
        self.store(node, 0, first)
        return frozenset({node})

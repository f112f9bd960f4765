"""The objects outside a job's functions that they can get at, and whether they could change one.

An object *escapes* when the dataflow loses track of it, as an argument or an item of a list. From then on
any value of unknown origin may be an alias of it, so a change to such a value may be a change to it.
"""

import builtins
import inspect
import re
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Mapping
from enum import Enum
from functools import cached_property, partial
from itertools import chain
from types import (
    BuiltinFunctionType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
    WrapperDescriptorType,
)
from typing import Any, Literal, NoReturn

from bson import SON

from docstore.plans import library
from docstore.plans.python.holdings import is_users, levels, members_of, wrapped_by
from docstore.plans.python.promises import calls_the_job, is_promised, pure
from docstore.values.records import Record

Mutation = Literal["items", "attributes"]

UNKNOWN = object()
"""A value of unknown origin. It is the functions' own, or an alias of an object that escaped."""

_FROZEN = (tuple, frozenset, MappingProxyType)
_CONTAINERS = (*_FROZEN, dict, list, set, bytearray, deque, Counter, OrderedDict, defaultdict, SON, Record)
_BUILT_IN = (BuiltinFunctionType, MethodDescriptorType, WrapperDescriptorType, type(re.compile("").match))
_SCALARS = frozenset({str, int, float, bool, bytes, type(None)})
_JOB_CALLS = ("docstore.emit", "docstore.increment_counter")
_HARMLESS_DUNDERS = ("__name__", "__qualname__", "__getitem__", "__contains__")
_IMPLICIT_LOOKUPS = ("__getattribute__", "__getattr__")


class Impure(Exception):
    """Its text is a phrase that names the function and what it does."""


class Reach:
    """Is told each thing that the functions read, call or change, and raises `Impure` at the first effect."""

    _takes_promises = True

    def __init__(self, scope: Mapping[str, Any], homes: frozenset[str], may_emit: bool) -> None:
        self.subject = ""  # The function that a reason would name.
        self.pending: list[tuple[FunctionType, Any]] = []  # With the object that each is bound to.
        self.reads: list[tuple[str, Any]] = []  # The code alone decides the order of these.
        self.users_objects: dict[int, int] = {}  # The user's functions, classes and instances, numbered.
        self.changed: set[tuple[int, str | None]] = set()  # An id, and the attribute if one is set.
        self.cached: set[Any] = set()  # The functions whose results outlast a call.
        self.scope, self._homes, self._may_emit = scope, homes, may_emit
        self._names: dict[int, tuple[str, Any]] = {}  # Holding the object keeps its id from being reused.
        self._attributes: dict[tuple[int, str], Any] = {}
        self._escaped: set[int] = set()
        self._constructed: dict[int, str] = {}  # The classes that are called, with their names.
        self._asks_for_types = False
        self._aliased: dict[Mutation, str] = {}
        self._changers: dict[Mutation, str] = {}

    def refuse(self, deed: str) -> NoReturn:
        raise Impure(f"{self.subject} {deed}")

    def note_effect(self, deed: str) -> None:
        """The functions are impure, but the rest of their code could still be followed."""
        self.refuse(deed)

    def enter(self, function: Any) -> None:
        self.call(self.read(self.subject, function), 2)

    def read(self, name: str, value: Any) -> Any:
        """Code got `value` from outside, under `name`."""
        self.reads.append((name, value))
        self._admit(name, value)
        return value

    def read_global(self, function: FunctionType, name: str) -> Any:
        for names in (self.scope, function.__globals__, vars(builtins)):
            if name in names and (name != "emit" or names is not vars(builtins)):
                return self.read(name, names[name])
        if name == "emit" and not self._may_emit:  # It is a builtin only while a job runs.
            self.refuse("calls emit")
        return UNKNOWN

    def _admit(self, name: str, value: Any) -> None:
        kind = type(value)
        if id(value) in self._names or library.is_immutable(kind):
            return
        self._names[id(value)] = name, value
        if kind in _CONTAINERS:
            self._admit_items(name, value)
        elif is_promised(value) and self._takes_promises and not calls_the_job(value):
            pass
        elif library.is_decorated(value) and not is_users(inspect.unwrap(value), self._homes):
            self._admit_library_call(name, value)
        elif (
            kind is MethodType
            and type(value.__func__) is FunctionType
            and is_users(value.__func__, self._homes)
        ):
            self.pending.append((value.__func__, self.read("self", value.__self__)))
            self.users_objects[id(value)] = len(self.users_objects)
        elif kind is MethodType or kind in _BUILT_IN:
            self._admit_built_in(name, value)
        elif (wrapped := wrapped_by(value)) is not None:
            self.escape(self.read(name, (*wrapped, *(value.keywords if kind is partial else ()))))
            if kind is library.CACHED_FUNCTION:  # Every caller gets the same result, which may be a list.
                self._aliased.setdefault("items", f"what {name} returns")
                self.cached.add(inspect.unwrap(value))
        elif kind is SimpleNamespace or is_users(value, self._homes):
            self._admit_users(name, value)
        elif kind is FunctionType or isinstance(value, type):
            self._admit_library_call(name, value)
        elif kind is not ModuleType:
            self.note_effect(f"uses {name}, of type {library.public_name(kind)}{_suggestion(value)}")

    def _admit_items(self, name: str, container: Any) -> None:
        """Any use of a container may hand out its items."""
        items = [container, container.values()] if isinstance(container, Mapping) else [container]
        if isinstance(container, defaultdict):
            items.append([container.default_factory])
        if not all({*map(type, level)} - {tuple} <= _SCALARS for level in levels((*chain(*items),))):
            if isinstance(container, set | frozenset):  # Each process has its own order of an enum's members.
                items = [sorted(container, key=lambda it: it._name_ if isinstance(it, Enum) else "")]
            for item in chain(*items):
                if type(item) not in _SCALARS:
                    self._admit(name, item)
                    self.escape(item)

    def _admit_built_in(self, name: str, function: Any) -> None:
        owner = getattr(function, "__self__", None)
        if owner is None or type(owner) is ModuleType:
            owner = getattr(function, "__objclass__", None)
        if owner is None:
            self._admit_library_call(name, function)
            return
        try:
            self._admit(name, owner)
        except Impure:
            self.refuse(_calls(name, function))
        self._check_attribute(owner, function.__name__, name)

    def _admit_library_call(self, name: str, function: Any) -> None:
        is_exception = isinstance(function, type) and issubclass(function, BaseException)
        if library.public_name(function) in _JOB_CALLS:
            is_pure = self._may_emit
        else:
            is_pure = is_exception or library.is_pure_member(
                function.__module__ or "builtins", function.__qualname__
            )
        if not is_pure:
            is_reflection = library.builtin_name(function) in library.REFLECTION
            (self.refuse if is_reflection else self.note_effect)(_calls(name, function))
        self._check_settings(name, function.__module__ or "")
        if function.__name__ in library.MUTATORS:
            self.change(UNKNOWN, "items")
        if function is setattr:
            self.change(UNKNOWN, "attributes")

    def _check_settings(self, name: str, module: str) -> None:
        if setting := library.changed_setting(module):
            self.note_effect(f"uses {name}, and this process has changed {setting}")

    def _admit_users(self, name: str, value: Any) -> None:
        self.users_objects[id(value)] = len(self.users_objects)
        if type(value) is FunctionType:
            self.pending.append((value, UNKNOWN))
        elif isinstance(value, type):
            for base in self.read(f"the bases of {name}", (*value.__bases__,)):
                self._admit(base.__name__, base)
        elif type(value) is not ModuleType:
            kind = self.read(type(value).__name__, type(value))
            if base := next((it for it in kind.__mro__ if it in _CONTAINERS or it in _SCALARS), None):
                # An instance of a subclass holds more than its attributes, and its methods may change that.
                content = base.__getnewargs__(value) if base in _SCALARS else base(value)
                self.escape(self.read(name, content))
                self.escape(value)
            elif any(lookup in vars(it) for it in kind.__mro__[:-1] for lookup in _IMPLICIT_LOOKUPS):
                self.escape(value)

    def name_of(self, value: Any) -> str:
        return self._names[id(value)][0] if id(value) in self._names else type(value).__name__

    def attribute(self, owner: Any, name: str) -> Any:
        if (id(owner), name) not in self._attributes:
            self._attributes[id(owner), name] = self._look_up(owner, name)
        return self._attributes[id(owner), name]

    def _look_up(self, owner: Any, name: str) -> Any:
        path = f"{self.name_of(owner)}.{name}"
        if type(owner) is ModuleType:
            value = getattr(owner, name, UNKNOWN)
            if not is_users(owner, self._homes):
                self._check_library_member(path, owner.__name__, name, value)
            return UNKNOWN if value is UNKNOWN else self.read(path, value)
        self._check_attribute(owner, name, path)
        if id(owner) not in self.users_objects:
            return UNKNOWN
        found = inspect.getattr_static(owner, name, UNKNOWN)
        if type(found) in (FunctionType, staticmethod, classmethod, MemberDescriptorType, pure):
            return self.read(path, getattr(owner, name, None))
        if found is UNKNOWN or hasattr(type(found), "__get__"):
            self.escape(owner)  # This also follows its properties and `__getattr__`.
            return UNKNOWN
        return self.read(path, found)

    def _check_library_member(self, path: str, module: str, name: str, value: Any) -> None:
        """A worker imports the library afresh, and would miss what this process has put in it."""
        if type(value) is partial or is_users(value, self._homes):
            self.refuse(f"uses {path}, which this process has replaced")
        if not (callable(value) or type(value) is ModuleType):
            if not library.is_pure_member(module, name):
                self.note_effect(f"uses {path}")
            self._check_settings(path, module)

    def _check_attribute(self, owner: Any, name: str, path: str) -> None:
        is_plain = id(owner) not in self.users_objects
        if name.startswith("__") and name not in (*_HARMLESS_DUNDERS, "__new__"):
            self.refuse(f"uses {path}")
        if is_plain and owner is not UNKNOWN and name in library.IMPURE_NAMES:
            self.note_effect(f"calls {path}")
        if name == "__getitem__":
            self.subscript(owner)
        if name in library.MUTATORS and (is_plain or isinstance(owner, _CONTAINERS)):
            self.change(UNKNOWN if isinstance(owner, type) else owner, "items")

    def subscript(self, container: Any) -> None:
        if isinstance(container, defaultdict) and container.default_factory:
            self.change(container, "items")  # Reading a missing key adds it.
        self.operate_on(container)

    def operate_on(self, value: Any) -> None:
        """An operator reads a plain container in place, but runs the methods of the user's own class."""
        if type(value) not in _CONTAINERS:
            self.escape(value)

    def call(self, callee: Any, argument_count: int, may_get_none: bool = False) -> None:
        if type(callee) is FunctionType or isinstance(callee, (type, *_BUILT_IN)):
            if argument_count < library.fewest_arguments(callee):
                self.note_effect(f"calls {self.name_of(callee)}, which reads the clock")
            if may_get_none and library.reads_clock_for_none(callee):
                name, conversion = self.name_of(callee), "str" if isinstance(callee, type) else "float"
                way_out = f"write {name}({conversion}(...))"
                self.note_effect(f"calls {name}, which reads the clock if it is given None: {way_out}")
            if isinstance(callee, type) and id(callee) in self.users_objects:
                self._construct(callee)
            self._asks_for_types |= callee is type
        elif id(callee) in self.users_objects and type(callee) is not MethodType:
            method = inspect.getattr_static(type(callee), "__call__", None)
            if type(method) is FunctionType:
                self.read(self.name_of(callee), MethodType(method, callee))
            else:
                self.escape(callee)

    def _construct(self, kind: type) -> None:
        """Follow all that a new instance leads to. The class escapes only if a method gets it."""
        if any(isinstance(it, classmethod) or name == "__new__" for name, it in vars(kind).items()):
            self.escape(kind)
        elif id(kind) not in self._constructed:
            self._constructed[id(kind)] = name = self.name_of(kind)
            for member, held in members_of(kind):
                is_code = member == "__bases__" or isinstance(
                    vars(kind).get(member), property | cached_property
                )
                for part in held if is_code else [held]:
                    self.read(f"{name}.{member}", part)
                    if member == "__bases__" and id(part) in self.users_objects:
                        self._construct(part)
                    elif member != "__bases__" and (type(part) is not FunctionType or vars(part)):
                        self.escape(part)

    def change(self, target: Any, change: Mutation, attribute: str | None = None) -> None:
        """Code changes the target's items, or sets or deletes its `attribute`."""
        if target is UNKNOWN:
            self._changers.setdefault(change, self.subject)
        elif id(target) in self._names and type(target) not in _FROZEN:
            self.changed.add((id(target), attribute))
            self.note_effect(f"changes {self.name_of(target)}, which lives outside it")

    def escape(self, value: Any) -> None:
        if id(value) in self._escaped or id(value) not in self._names:
            return
        self._escaped.add(id(value))
        name = self.name_of(value)
        self._asks_for_types |= value is type
        if type(value) is ModuleType:
            self.refuse(f"passes the module {name} around")
        if library.fewest_arguments(value):
            self.refuse(f"calls {name}, which can read the clock")
        if isinstance(value, defaultdict) and value.default_factory:
            self.refuse(f"may add to the defaultdict {name}, which lives outside it")
        if isinstance(value, _CONTAINERS) and not isinstance(value, _FROZEN):
            self._aliased.setdefault("items", name)
        if type(value) is Record:
            self._aliased.setdefault("attributes", name)
        if id(value) in self.users_objects and type(value) is not MethodType:
            self._aliased.setdefault("attributes", name)
            for member, held in members_of(value):
                self.escape(self.read(f"{name}.{member}", held))

    @property
    def may_change_arguments(self) -> bool:
        """Whether the functions change a value of unknown origin, which could be one that they were given."""
        return bool(self._changers)

    def check_aliases(self) -> None:
        for name in self._constructed.values() if self._asks_for_types else ():
            self._aliased.setdefault("attributes", name)
        for change, subject in self._changers.items():
            if change in self._aliased:
                raise Impure(f"{subject} may change {self._aliased[change]}, which lives outside it")


class ChangeFinder(Reach):
    """Finds what the functions change. Unlike a `Reach`, it does not stop at their first effect."""

    _takes_promises = False  # A promised function may keep a cache or a count.

    def note_effect(self, deed: str) -> None:
        pass

    def check_aliases(self) -> None:
        pass

    def possibly_changed(self) -> set[int]:
        """The ids of what they change by name, and of all that they might change under another name."""
        aliased = self._escaped | self._constructed.keys() if self._changers else set()
        return aliased | {target for target, _ in self.changed}


def _calls(name: str, function: Any) -> str:
    if function is pure:
        return f"calls {name}, which has to be called once, outside the job's functions"
    return f"calls {name}{_suggestion(function)}"


def _suggestion(value: Any) -> str:
    return ", which is not known to be pure: see docstore.pure" if library.could_be_pure(value) else ""

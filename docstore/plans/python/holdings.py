"""What an object holds, and whose it is. Everything that walks a job's objects asks here."""

import dataclasses
import gc
import inspect
import sys
from collections.abc import Container, Iterable, Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from functools import cached_property, partial
from pkgutil import resolve_name
from types import CellType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

from bson import Binary, Decimal128, Int64, ObjectId

from docstore.plans import library

IMMUTABLE = frozenset(
    {type(None), bool, int, float, str, bytes, date, datetime, timedelta, Decimal}
    | {Binary, Decimal128, Int64, ObjectId}
)

_PLAIN_CONTAINERS = frozenset({dict, list, tuple, set, frozenset})
_LIBRARY_NANS = {"nan": ("math:nan", "cmath:nan", "numpy:nan"), "loads": ("json.decoder:NaN",)}
_GENERATED_METHODS = {
    f"__{it}__" for it in ("new", "init", "repr", "eq", "hash", "lt", "le", "gt", "ge", "setattr", "delattr")
}


def is_users(value: Any, homes: frozenset[str]) -> bool:
    """Whether a module, function, class or instance is the user's own, and not a library's."""
    if type(value) is ModuleType:
        return library.is_users_module(value.__name__, homes)
    if type(value) is FunctionType:  # A decorator may have copied another function's `__module__`.
        return library.is_users_module(value.__globals__.get("__name__"), homes)
    return library.is_users_module((value if isinstance(value, type) else type(value)).__module__, homes)


def wrapped_by(value: Any) -> list[Any] | None:
    """For a partial, method, property or decorator: its function, and then what it passes to that."""
    kind = type(value)
    if kind is MethodType:
        return [value.__func__, value.__self__]
    if kind is partial:
        return [value.func, *value.args, *value.keywords.values()]
    if kind is property:
        return [value.fget, value.fset, value.fdel]
    if kind is cached_property:
        return [value.func]
    is_ours = library.public_name(kind) in ("docstore.batch_map", "docstore.pure")
    return (
        [value.__wrapped__]
        if is_ours or kind in (library.CACHED_FUNCTION, staticmethod, classmethod)
        else None
    )


def defaults_of(function: FunctionType) -> dict[str, Any]:
    """The function's default arguments, by name."""
    code = function.__code__
    names, values = code.co_varnames[: code.co_argcount], function.__defaults__ or ()
    return dict(zip(reversed(names), reversed(values), strict=False)) | (function.__kwdefaults__ or {})


def closure_of(function: FunctionType) -> dict[str, Any]:
    """The variables that the function has from the one that made it, by name, if they are set."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells if cell != CellType()}


def attributes_of(instance: Any) -> dict[str, Any]:
    """What is in its `__dict__` and its slots. An enum's member has a name, a value and any extras."""
    own = dict(getattr(instance, "__dict__", {}))
    if isinstance(instance, Enum):
        extras = {name: it for name, it in own.items() if not name[0] == name[-1] == "_"}
        return {"name": instance.name, "value": instance.value, **extras}
    return own | {
        name: getattr(instance, name, None)
        for kind in type(instance).__mro__
        for name, it in vars(kind).items()
        if type(it) is MemberDescriptorType and not name.startswith("__")
    }


def members_of(owner: Any) -> Iterable[tuple[str, Any]]:
    """All that code can get from one of the user's functions, classes or instances."""
    if type(owner) is FunctionType:
        return [(name, it) for name, it in vars(owner).items() if name != "__wrapped__"]
    if isinstance(owner, type):
        return _class_members(owner)
    return [*attributes_of(owner).items(), ("__class__", type(owner))]


def _class_members(kind: type) -> Iterable[tuple[str, Any]]:
    yield "__bases__", (*kind.__bases__, type(kind))
    if issubclass(kind, Enum):
        yield from kind.__members__.items()
    yield "__match_args__", getattr(kind, "__match_args__", ())
    if dataclasses.is_dataclass(kind):
        yield from _dataclass_settings(kind)
    elif issubclass(kind, tuple):
        yield "__new__", getattr(kind.__new__, "__defaults__", None)
    for name, member in vars(kind).items():
        if type(member) in (property, cached_property):
            yield name, tuple(wrapped_by(member) or ())
        elif isinstance(member, FunctionType | staticmethod | classmethod):
            function = getattr(member, "__func__", member)
            if not (name.startswith("__annotate") or is_generated(kind, function)):
                yield name, function
        elif not (name[0] == name[-1] == "_" or name == "_abc_impl" or _is_slot(member)):
            yield name, member


def _dataclass_settings(kind: Any) -> Iterable[tuple[str, Any]]:
    """What its generated methods were written from."""
    yield "__dataclass_params__", repr(kind.__dataclass_params__)
    for it in dataclasses.fields(kind):
        defaults = [each for each in (it.default, it.default_factory) if each is not dataclasses.MISSING]
        yield it.name, (it.init, it.repr, it.hash, it.compare, it.kw_only, *defaults)


def is_generated(kind: type, method: Any) -> bool:
    """The methods that `dataclass`, `namedtuple` and `Enum` write are pure. They have no source file."""
    if not (dataclasses.is_dataclass(kind) or issubclass(kind, tuple | Enum)):
        return False
    code = getattr(inspect.unwrap(method), "__code__", None)
    if code is None or library.is_known_module(method.__module__ or ""):
        return True
    return bool(code.co_filename == "<string>" and method.__name__ in _GENERATED_METHODS)


def _is_slot(member: Any) -> bool:
    return inspect.isdatadescriptor(member) and library.is_known_module(type(member).__module__)


def levels(value: Any) -> Iterator[list[Any]]:
    """The value, then the items of its plain containers, then theirs, and so on. It runs at C's speed."""
    seen: set[int] = set()
    level = [value]
    while level:
        yield level
        if _PLAIN_CONTAINERS.isdisjoint(map(type, level)):
            return
        containers = {id(it): it for it in level if type(it) in _PLAIN_CONTAINERS and id(it) not in seen}
        seen.update(containers)
        level = gc.get_referents(*containers.values())


def is_plain_data(value: Any) -> bool:
    return all(set(map(type, level)) - _PLAIN_CONTAINERS <= IMMUTABLE for level in levels(value))


def is_nan(value: Any) -> bool:
    return isinstance(value, float) and value != value


def library_nans(names: Container[str]) -> dict[str, float]:
    """The NaN objects that code which uses these names may get from a library, by where each is kept."""
    places = [place for name, own in _LIBRARY_NANS.items() if name in names for place in own]
    return {place: resolve_name(place) for place in places if place.partition(":")[0] in sys.modules}

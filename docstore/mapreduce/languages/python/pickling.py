"""Pickling a job's functions for other processes, and its values for the way back."""

import copyreg
import functools
import io
import linecache
import marshal
import os
import pickle
import sys
import threading
from collections.abc import Iterable
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from docstore.plans.python.bytecode.names import code_objects
from docstore.plans.python.purity.library import CACHED_FUNCTION, homes_of, is_users_module

_MARSHAL_VERSION = 2  # Later versions give bytes that vary with an object's reference count.
_registry_lock = threading.Lock()


class PickledCode:
    """A pickle that holds the user's own code as it is now.

    A worker that imported the code could find its file edited, or miss a global set after the import."""

    def __init__(self, content: Any, functions: Iterable[Any]) -> None:
        """The modules of the job's `functions` are the user's, even if installed among the libraries."""
        homes = homes_of(functions)
        try:
            pickler = _pickle(content, homes, None)
        except Exception:
            # A module may hold a lock or a connection that the job never uses. Take only what its code names.
            pickler = _pickle(content, homes, set())
            while pickler.names != pickler.wanted:
                pickler = _pickle(content, homes, pickler.names)
        self.data = pickler.file.getvalue()
        self.value_codec = ValueCodec(pickler.classes)


def unpickle_code(data: bytes) -> tuple[Any, "ValueCodec"]:
    unpickler = pickle.Unpickler(io.BytesIO(data))
    content, (classes, sources, members) = unpickler.load(), unpickler.load()
    linecache.cache.update({name: (0, None, lines, name) for name, lines in sources.items()})
    for member, attributes in members:
        vars(member).update(attributes)
    return content, ValueCodec(classes)


class _CodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, homes: frozenset[str], wanted: set[str] | None) -> None:
        self.file = io.BytesIO()
        super().__init__(self.file)
        self.homes = homes
        self.wanted = wanted  # Which attributes of the user's modules to take. None means all.
        self.names = set(wanted or ())
        self.registered: list[ModuleType] = []
        self.classes: list[type] = []
        self.sources: dict[str, list[str]] = {}

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, CodeType):
            # cloudpickle may drop the file's name, and a notebook cell has no file: tracebacks need both.
            if item.co_filename in linecache.cache and not os.path.exists(item.co_filename):
                self.sources[item.co_filename] = linecache.getlines(item.co_filename)
            self.names.update(*(code.co_names for code in code_objects(item)))
            # `_MARSHAL_VERSION` cannot write a slice, which Python 3.14 keeps among the constants.
            return _new_code, (marshal.dumps(item.replace(co_consts=()), _MARSHAL_VERSION), item.co_consts)
        if isinstance(item, FunctionType | type | ModuleType | CACHED_FUNCTION) and self._adopt(item):
            if isinstance(item, CACHED_FUNCTION):
                return _cached, (item.__wrapped__, item.cache_parameters())
            if isinstance(item, ModuleType) and self.wanted is not None:
                kept = {name: value for name, value in vars(item).items() if name in self.wanted}
                return _new_module, (item.__name__,), kept
            if isinstance(item, type):
                self.classes.append(item)
                # Copying an instance leaves this cache on its class, which must not look like an effect.
                copyreg._slotnames(item)  # type: ignore[attr-defined]
        return super().reducer_override(item)

    def _adopt(self, item: Any) -> bool:
        """Whether it is the user's code. If so, cloudpickle is told to copy its module's code."""
        name = (item.__name__ if isinstance(item, ModuleType) else item.__module__) or "__main__"
        if not is_users_module(name, self.homes):
            return False
        module = sys.modules.get(name)
        if module and name != "__main__" and name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self.registered.append(module)
        return True


def _pickle(content: Any, homes: frozenset[str], wanted: set[str] | None) -> _CodePickler:
    pickler = _CodePickler(homes, wanted)
    with _registry_lock:
        try:
            pickler.dump(content)
            pickler.dump((list(pickler.classes), dict(pickler.sources), _enum_members(pickler.classes)))
        finally:
            for module in pickler.registered:
                cloudpickle.unregister_pickle_by_value(module)
    return pickler


def _new_code(marshalled: bytes, constants: tuple[Any, ...]) -> CodeType:
    code: CodeType = marshal.loads(marshalled)
    return code.replace(co_consts=constants)


def _enum_members(classes: list[type]) -> list[tuple[Enum, dict[str, Any]]]:
    """Each member with its own attributes, which cloudpickle leaves out."""
    return [
        (member, {name: value for name, value in vars(member).items() if not name.endswith("_")})
        for kind in classes
        if issubclass(kind, Enum)
        for member in kind
    ]


def _new_module(name: str) -> ModuleType:
    return ModuleType(name)


def _cached(function: FunctionType, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


class ValueCodec:
    """Pickles values, naming the user's classes by their place in a list that both sides hold.

    cloudpickle would send a class back whole, and overwrite the methods of the original."""

    def __init__(self, classes: list[type], is_local: bool = False) -> None:
        self.classes = classes
        self.is_local = is_local  # The bytes stay in this process, so any class can join the list.

    def dumps(self, value: Any) -> bytes:
        file = io.BytesIO()
        _ValuePickler(file, self).dump(value)
        return file.getvalue()

    def loads(self, data: bytes) -> Any:
        unpickler = _ValueUnpickler(io.BytesIO(data))
        unpickler.classes = self.classes
        return unpickler.load()


class _ValuePickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, value_codec: ValueCodec) -> None:
        super().__init__(file)
        self.value_codec = value_codec

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, type):
            classes = self.value_codec.classes
            if self.value_codec.is_local and item not in classes:
                classes.append(item)
            if item in classes:
                return _listed_class, (classes.index(item),)
        return super().reducer_override(item)


def _listed_class(position: int) -> type:
    raise pickle.UnpicklingError("these bytes are for ValueCodec.loads")


class _ValueUnpickler(pickle.Unpickler):
    classes: list[type]

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self.classes.__getitem__ if found is _listed_class else found

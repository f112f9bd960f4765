"""Pickling a job's functions for other processes, and its values for the way back."""

import copyreg
import functools
import io
import linecache
import marshal
import os
import pickle
import re
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable
from datetime import timezone, tzinfo
from enum import Enum, EnumMeta
from pkgutil import resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
from bson.tz_util import FixedOffset

from docstore.plans.library import CACHED_FUNCTION, homes_of, is_users_module
from docstore.plans.python.bytecode.names import code_objects
from docstore.plans.python.holdings import is_nan, library_nans

_MARSHAL_VERSION = 2  # Later versions give bytes that vary with an object's reference count.
_PICKLED_NAN = re.compile(rb"G[\x7f\xff][\xf8-\xff]")  # Other bytes may look like it too.
_registry_lock = threading.Lock()


class PickledCode:
    """A pickle that holds the user's own code as it is now.

    A worker that imported the code could find its file edited, or miss a global set after the import."""

    def __init__(self, content: Any, functions: Iterable[Any]) -> None:
        """The modules of the job's `functions` are the user's, even if installed among the libraries."""
        homes = homes_of(functions)
        try:
            pickler = _pickle(content, _CodePickler(homes, None))
        except Exception:
            # A module may hold a lock or a connection that the job never uses. Take only what its code names.
            pickler = _pickle(content, _CodePickler(homes, set()))
            while pickler.names != pickler.wanted:
                pickler = _pickle(content, _CodePickler(homes, pickler.names))
        if _PICKLED_NAN.search(pickler.file.getbuffer()):
            pickler = _pickle(content, _NanCodePickler(homes, pickler.wanted))
        self.data = pickler.file.getvalue()
        self.value_codec = ValueCodec([*pickler.originals, *library_nans(pickler.names).values()])


def unpickle_code(data: bytes) -> tuple[Any, "ValueCodec"]:
    unpickler = _CodeUnpickler(data)
    content, (originals, nan_places, sources, members) = unpickler.load(), unpickler.load()
    linecache.cache.update({name: (0, None, lines, name) for name, lines in sources.items()})
    for member, attributes in members:
        vars(member).update(attributes)
    return content, ValueCodec([*originals, *map(resolve_name, nan_places)])


class _CodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, homes: frozenset[str], wanted: set[str] | None) -> None:
        self.file = io.BytesIO()
        super().__init__(self.file)
        self.homes = homes
        self.wanted = wanted  # Which attributes of the user's modules to take. None means all.
        self.names = set(wanted or ())
        self.registered: list[ModuleType] = []
        self.originals: list[Any] = []  # What must come back from a worker as the very same object.
        self.sources: dict[str, list[str]] = {}

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, CodeType):
            # cloudpickle may drop the file's name, and a notebook cell has no file: tracebacks need both.
            if item.co_filename in linecache.cache and not os.path.exists(item.co_filename):
                self.sources[item.co_filename] = linecache.getlines(item.co_filename)
            self.names.update(*(code.co_names for code in code_objects(item)))
            # `_MARSHAL_VERSION` cannot write a slice, which Python 3.14 keeps among the constants.
            return _new_code, (marshal.dumps(item.replace(co_consts=()), _MARSHAL_VERSION), item.co_consts)
        if _is_zone(item):
            self.originals.append(item)
        if isinstance(item, FunctionType | type | ModuleType | CACHED_FUNCTION) and self._adopt(item):
            if isinstance(item, CACHED_FUNCTION):
                return _cached, (item.__wrapped__, item.cache_parameters())
            if isinstance(item, ModuleType) and self.wanted is not None:
                kept = {name: value for name, value in vars(item).items() if name in self.wanted}
                return _new_module, (item.__name__,), kept
            if isinstance(item, type):
                self.originals.append(item)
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


class _NanCodePickler(_CodePickler):
    """Pickle makes a new float for each use of one. This slower pickler keeps each NaN one object."""

    def __init__(self, homes: frozenset[str], wanted: set[str] | None) -> None:
        super().__init__(homes, wanted)
        self._places = {id(nan): place for place, nan in library_nans(("nan", "loads")).items()}
        self._numbers: dict[int, int] = {}

    def persistent_id(self, item: Any) -> str | int | None:
        if type(item) is not float or not is_nan(item):
            return None
        if id(item) not in self._numbers:
            self._numbers[id(item)] = len(self._numbers)
            self.originals.append(item)
        return self._places.get(id(item), self._numbers[id(item)])


class _CodeUnpickler(pickle.Unpickler):
    def __init__(self, data: bytes) -> None:
        super().__init__(io.BytesIO(data))
        self._nans = defaultdict[int, float](lambda: float("nan"))

    def persistent_load(self, place: str | int) -> Any:
        return resolve_name(place) if isinstance(place, str) else self._nans[place]


def _pickle(content: Any, pickler: _CodePickler) -> _CodePickler:
    with _registry_lock:
        try:
            pickler.dump(content)
            originals, nan_places = list(pickler.originals), list(library_nans(pickler.names))
            pickler.dump((originals, nan_places, dict(pickler.sources), _enum_members(originals)))
            pickler.originals = originals
        finally:
            for module in pickler.registered:
                cloudpickle.unregister_pickle_by_value(module)
    return pickler


def _is_zone(item: Any) -> bool:
    """Whether it is a time zone that must stay one object: dates in two copies of it subtract otherwise."""
    return isinstance(item, tzinfo) and not isinstance(item, timezone | FixedOffset)


def _new_code(marshalled: bytes, constants: tuple[Any, ...]) -> CodeType:
    code: CodeType = marshal.loads(marshalled)
    return code.replace(co_consts=constants)


def _enum_members(originals: list[Any]) -> list[tuple[Enum, dict[str, Any]]]:
    """Each member with its own attributes, which cloudpickle leaves out."""
    return [
        (member, {name: value for name, value in vars(member).items() if not name.endswith("_")})
        for kind in originals
        if isinstance(kind, EnumMeta)
        for member in list[Any](kind)
    ]


def _new_module(name: str) -> ModuleType:
    return ModuleType(name)


def _cached(function: FunctionType, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


class ValueCodec:
    """Pickles values, naming each of the job's `originals` by its place in a list that both sides hold.

    Those are the objects for which no copy can stand in: the user's classes, time zones and NaN constants.
    A codec that `is_local` keeps its bytes in this process, so any class or zone can join its list."""

    def __init__(self, originals: list[Any], is_local: bool = False) -> None:
        self.originals, self._is_local = originals, is_local
        self._places = {id(it): place for place, it in enumerate(originals)}
        self._has_nans = any(map(is_nan, originals))

    def place_of(self, item: Any) -> int | None:
        if id(item) not in self._places and self._is_local and (isinstance(item, type) or _is_zone(item)):
            self._places[id(item)] = len(self.originals)
            self.originals.append(item)
        return self._places.get(id(item))

    def dumps(self, value: Any) -> bytes:
        data = _ValuePickler(self).dumps(value)
        return _NanValuePickler(self).dumps(value) if self._has_nans and _PICKLED_NAN.search(data) else data

    def loads(self, data: bytes) -> Any:
        unpickler = _ValueUnpickler(io.BytesIO(data))
        unpickler.originals = self.originals
        return unpickler.load()


class _ValuePickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, value_codec: ValueCodec) -> None:
        self.file, self.value_codec = io.BytesIO(), value_codec
        super().__init__(self.file)

    def dumps(self, value: Any) -> bytes:
        self.dump(value)
        return self.file.getvalue()

    def reducer_override(self, item: Any) -> Any:
        place = self.value_codec.place_of(item)
        return super().reducer_override(item) if place is None else (_original, (place,))


class _NanValuePickler(_ValuePickler):
    """Keeps the job's NaN constants the same objects. It is slow, since pickle asks it about every value."""

    def persistent_id(self, item: Any) -> int | None:
        return self.value_codec.place_of(item) if type(item) is float else None


def _original(place: int) -> Any:
    raise pickle.UnpicklingError("these bytes are for ValueCodec.loads")


class _ValueUnpickler(pickle.Unpickler):
    originals: list[Any]

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self.originals.__getitem__ if found is _original else found

    def persistent_load(self, place: int) -> Any:
        return self.originals[place]

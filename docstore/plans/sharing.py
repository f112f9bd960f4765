"""Which values documents may share.

Columns make a value once, and give it to every document that has the same arguments. That is right only for
*data*: a value of a type that is listed here as immutable, or a plain container of such values, which a plan
never changes in place. Anything else is an *object*. A plan may look at an object, and emit a copy of it for
each document, but may not pass it to a call, which could change it.
"""

import copy
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, is_dataclass
from enum import Enum
from functools import lru_cache
from itertools import chain
from operator import ne
from re import Match
from types import BuiltinFunctionType, NoneType
from typing import Any, NamedTuple

from bson import Code, DatetimeMS, DBRef

from docstore.plans import library
from docstore.plans.plan import Declined
from docstore.values.types import Missing

DICTS = (dict, Counter, OrderedDict)
_CHANGEABLE = frozenset({*DICTS, list, set})
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
_UNCHANGING = (Missing, Code, DatetimeMS, DBRef, Match, BuiltinFunctionType)
_SCALARS = frozenset({str, int, float, bool, NoneType})
_SHALLOW, _DEEPEST = 3, 300


def _for_each_type(test: Callable[[type], bool]) -> Callable[[type], bool]:
    return lru_cache(maxsize=1024)(test)


@dataclass(frozen=True, eq=False)
class Promised:
    """An object that a `docstore.pure` function gave. Nobody changes it, so it may be used like data."""

    value: Any

    def __bool__(self) -> bool:
        return bool(self.value)


def promised(result: Any) -> Any:
    """A `docstore.pure` function's result, or a part of one, in the form that a column holds."""
    if isinstance(result, Iterator):
        raise Declined("a docstore.pure function gives an iterator, which is used up when read: give a list")
    return result if type(result) in _SCALARS or survey([result]).is_data else Promised(result)


class Survey(NamedTuple):
    """What some values hold, at any depth."""

    kinds: frozenset[type]
    has_nan: bool
    size: int  # The number of values and items.

    @property
    def objects(self) -> list[type]:
        return [kind for kind in self.kinds if not is_immutable(kind) and not is_container(kind)]

    @property
    def is_data(self) -> bool:
        return not self.objects

    @property
    def is_frozen(self) -> bool:
        """Whether nothing in them can change, so that even reduce needs no copy."""
        return self.is_data and Promised not in self.kinds and self.kinds.isdisjoint((*_CHANGEABLE, *_VIEWS))


def survey(values: list[Any]) -> Survey:
    """Look through the values a level at a time, so that the loops run in C."""
    kinds, has_nan, size = set[type](), False, 0
    for depth in range(_DEEPEST):
        level = set(map(type, values))
        kinds |= level
        size += len(values)
        for kind in level:
            if issubclass(kind, float) and not has_nan:
                floats = _of_kind(kind, values, level)
                has_nan = any(map(ne, floats, floats))
        if not (containers := sorted(filter(is_container, level), key=id)):
            return Survey(frozenset(kinds), has_nan, size)
        if depth >= _SHALLOW:  # A container that holds itself twice would double each level.
            values = list(dict(zip(map(id, values), values, strict=True)).values())
        values = [*chain.from_iterable(_items(kind, _of_kind(kind, values, level)) for kind in containers)]
    return Survey(frozenset({*kinds, Iterator}), has_nan, size)  # They have no end.


def _of_kind(kind: type, values: list[Any], kinds: set[type]) -> list[Any]:
    return values if len(kinds) == 1 else [value for value in values if type(value) is kind]


def _items(kind: type, containers: list[Any]) -> Iterable[Any]:
    if kind in DICTS:
        return chain(chain.from_iterable(containers), chain.from_iterable(map(dict.values, containers)))
    if is_dataclass(kind):
        return [getattr(it, name, None) for it in containers for name in kind.__dataclass_fields__]
    return chain.from_iterable(containers)


@_for_each_type
def is_immutable(kind: type) -> bool:
    """Whether it is listed as a type whose values hold nothing that can change."""
    return kind in (*_UNCHANGING, Promised) or issubclass(kind, Enum | type) or library.is_immutable(kind)


@_for_each_type
def is_container(kind: type) -> bool:
    """Whether its values are data if their items are. Named tuples and frozen dataclasses count."""
    if is_dataclass(kind):
        settings = kind.__dataclass_params__  # type: ignore[attr-defined]
        return bool(settings.frozen and settings.eq)
    is_tuple = issubclass(kind, tuple) and not kind.__dictoffset__  # Otherwise it can be given attributes.
    return is_tuple or kind in (*_CHANGEABLE, *_VIEWS, frozenset)


@_for_each_type
def leads_to_a_class(kind: type) -> bool:
    """Whether its values are classes, enum members, or containers whose class is the user's own.

    They count as data, but the user's code could set their attributes, or those of their class."""
    return issubclass(kind, Enum | type) or (
        is_container(kind) and not library.is_known_module(kind.__module__)
    )


def copied(value: Any) -> Any:
    """A copy that shares nothing changeable, as `emit` makes. It is quicker than `deepcopy`."""
    kind: Any = type(value)
    if kind is Promised:
        return copy.deepcopy(value.value)
    if kind in _SCALARS or is_immutable(kind):
        return value
    if kind in _CHANGEABLE or kind is tuple:
        if _SCALARS.issuperset(map(type, value.values() if kind in DICTS else value)):
            return value if kind is tuple else value.copy()
        if kind in DICTS:
            return kind({name: copied(item) for name, item in value.items()})
        return kind(list(map(copied, value)))
    if _is_plain_dataclass(kind) and _SCALARS.issuperset(map(type, vars(value).values())):
        twin = object.__new__(kind)
        vars(twin).update(vars(value))
        return twin
    return copy.deepcopy(value)


@_for_each_type
def _is_plain_dataclass(kind: type) -> bool:
    """Whether all of an instance is in its `__dict__`."""
    return is_dataclass(kind) and kind.__bases__ == (object,) and not hasattr(kind, "__slots__")

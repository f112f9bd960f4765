"""Copies of documents and emitted values, so that nothing done to one later can reach another."""

import copy
from collections import Counter
from itertools import chain
from typing import Any

from docstore.mapreduce.languages.python.this import This
from docstore.plans.python.holdings import IMMUTABLE

_PLAIN_DEPTH = 20


def copy_value(value: Any, depth: int = 0) -> Any:
    """`copy.deepcopy`, but much quicker for plain containers."""
    kind = type(value)
    if kind in IMMUTABLE:
        return value
    if depth < _PLAIN_DEPTH:  # A deeper value may hold a cycle, which only deepcopy can follow.
        if kind is This:
            value, kind = dict(dict.items(value)), dict
        if kind is dict or kind is Counter:
            copied = value.copy()
            for name, field in value.items():
                if type(field) not in IMMUTABLE:
                    copied[name] = copy_value(field, depth + 1)
            return copied
        if kind is list or kind is tuple or kind is set:
            if IMMUTABLE.issuperset(map(type, value)):
                return kind(value)
            return kind([copy_value(element, depth + 1) for element in value])
    return copy.deepcopy(value)


def all_as_this(documents: list[dict[str, Any]]) -> list[This]:
    is_flat = IMMUTABLE.issuperset(map(type, chain.from_iterable(map(dict.values, documents))))
    return list(map(This if is_flat else _as_this, documents))


def _as_this(value: Any) -> Any:
    """A copy of a decoded value, in which every document is a `This`."""
    if type(value) is dict:
        this = This(value)
        if not IMMUTABLE.issuperset(map(type, value.values())):
            for name, field in value.items():
                this[name] = _as_this(field)
        return this
    return [_as_this(element) for element in value] if type(value) is list else copy_value(value)

"""Built-ins written in Python, for the machine to run like any helper. They are given lists."""

from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any


def owns(function: FunctionType) -> bool:
    return function.__globals__ is globals()


def total(items: list[Any], start: Any = 0) -> Any:
    for item in items:
        start = start + item
    return start


def fold(function: Callable[[Any, Any], Any], first: Any, others: list[Any]) -> Any:
    for item in others:
        first = function(first, item)
    return first


def mapped(function: Callable[[Any], Any], items: list[Any]) -> Iterator[Any]:
    for item in items:
        yield function(item)


def zipped(rows: list[Any], width: int) -> Iterator[Any]:
    for index in range(width):
        yield tuple([row[index] for row in rows])


def enumerated(items: list[Any], start: int = 0) -> Iterator[Any]:
    for index in range(len(items)):
        yield start + index, items[index]


def item_getter(name: Any) -> Callable[[Any], Any]:
    return lambda owner: owner[name]

"""The array methods that take a callback, written in Python for the interpreter to step through."""

from collections.abc import Callable
from typing import Any


def _for_each(js: Any, array: Any, callback: Any) -> Any:
    for index in js.count(0.0, js.length(array), False):
        js.invoke(callback, [js.get(array, index), index, array])
    return js.undefined()


def _map(js: Any, array: Any, callback: Any) -> Any:
    results = []
    for index in js.count(0.0, js.length(array), False):
        results.append(js.invoke(callback, [js.get(array, index), index, array]))
    return results


def _filter(js: Any, array: Any, callback: Any) -> Any:
    kept = []
    for index in js.count(0.0, js.length(array), False):
        item = js.get(array, index)
        if js.truthy(js.invoke(callback, [item, index, array])):
            kept.append(item)
    return kept


def _find(js: Any, array: Any, callback: Any) -> Any:
    for index in js.count(0.0, js.length(array), False):
        item = js.get(array, index)
        if js.truthy(js.invoke(callback, [item, index, array])):
            return item
    return js.undefined()


def _some(js: Any, array: Any, callback: Any) -> bool:
    for index in js.count(0.0, js.length(array), False):
        if js.truthy(js.invoke(callback, [js.get(array, index), index, array])):
            return True
    return False


def _every(js: Any, array: Any, callback: Any) -> bool:
    for index in js.count(0.0, js.length(array), False):
        if not js.truthy(js.invoke(callback, [js.get(array, index), index, array])):
            return False
    return True


def fold(js: Any, array: Any, callback: Any, total: Any, start: float) -> Any:
    for index in js.count(start, js.length(array), False):
        total = js.invoke(callback, [total, js.get(array, index), index, array])
    return total


def total(js: Any, array: Any) -> Any:
    """`Array.sum`, of an array that is not empty."""
    result = js.get(array, 0.0)
    for index in js.count(1.0, js.length(array), False):
        result = js.operator("+", result, js.get(array, index))
    return result


WITH_CALLBACK: dict[str, Callable[..., Any]] = {
    "forEach": _for_each,
    "map": _map,
    "filter": _filter,
    "find": _find,
    "some": _some,
    "every": _every,
}

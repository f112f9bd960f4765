"""What a dotted path reaches in a document.

A path is given as its parts. It fans out over arrays, and a number in it may be an index or a field name.
MongoDB settles that a little differently for filters, for keys and for `distinct`, so there are three walks.
"""

from collections.abc import Iterator, Sequence
from enum import Enum
from typing import Any, Final

from docstore.errors import Code, failure
from docstore.values.types import MISSING, as_document

Parts = Sequence[str]
Located = tuple[Any, int | None]
"""A value, and its position in the first array that the path fanned out over."""


class Empty(Enum):
    EMPTY = "empty"


EMPTY: Final = Empty.EMPTY
"""The key of an empty array. It sorts before null."""


def is_digits(part: str) -> bool:
    return part.isdigit() and part.isascii()


def array_index(part: str) -> int | None:
    """The position that a part names. "01" names none."""
    return int(part) if is_digits(part) and len(part) < 20 and (part[0] != "0" or part == "0") else None


def child(value: Any, part: str) -> Any:
    """A document's field or an array's element, or MISSING."""
    if type(value) is list:
        index = array_index(part)
        return value[index] if index is not None and index < len(value) else MISSING
    fields = as_document(value)
    return MISSING if fields is None else fields.get(part, MISSING)


def descend(value: Any, parts: Parts) -> tuple[Any, Parts]:
    """Follow the path to its end or to the next array: the value there, and the parts left."""
    for depth, part in enumerate(parts, 1):
        value = value.get(part, MISSING) if type(value) is dict else child(value, part)
        if type(value) is list:
            return value, parts[depth:]
    return value, ()


def values_at(document: Any, parts: Parts) -> list[Any]:
    """The values that a filter tests, with MISSING and the elements of a final array among them."""
    return [value for value, _ in locate(document, parts)]


def locate(document: Any, parts: Parts, elements: bool = True) -> Iterator[Located]:
    """`values_at`, each with its position for the positional `$`. A final array's `elements` are optional."""
    value, rest = descend(document, parts)
    if rest:
        yield from _locate_in_array(value, rest, elements)
        return
    if elements and type(value) is list:
        yield from zip(value, range(len(value)), strict=True)
    yield value, None


def _locate_in_array(array: list[Any], parts: Parts, elements: bool) -> Iterator[Located]:
    index = array_index(parts[0])
    for position, item in enumerate(array):
        fields = as_document(item)
        if fields is not None:
            for value, _ in locate(fields, parts, elements):
                yield value, position
        if position != index:
            continue
        if len(parts) == 1:
            yield item, None
        elif fields is not None:
            yield from locate(fields, parts[1:], elements)
        elif type(item) is list:
            yield from _locate_in_array(item, parts[1:], elements)


def key_tuples(document: Any, paths: Sequence[Parts]) -> Iterator[tuple[Any, ...]]:
    """The keys that a sort or an index sees: one value per path, taken from the same array element.

    A value may be MISSING or EMPTY. Paths may not fan out over two different arrays.
    """
    return _fan_out([descend(document, parts) for parts in paths], settled=set())


def _fan_out(
    reached: list[tuple[Any, Parts]], settled: set[int], whole: bool = False
) -> Iterator[tuple[Any, ...]]:
    """Yield a tuple of the paths' values for each element of the array that they have reached.

    `reached` has each path's value so far and its remaining parts. `settled` has the indexes of the paths
    that are finished. `whole` keeps an array that is itself an element.
    """
    fanning = {n: rest for n, (value, rest) in enumerate(reached) if type(value) is list and n not in settled}
    if not fanning:
        yield tuple(value for value, _ in reached)
        return
    array = reached[min(fanning)][0]
    if any(reached[n][0] is not array for n in fanning):
        raise failure(Code.CannotIndexParallelArrays, "a compound key cannot span two parallel arrays")
    settled = settled | {n for n, rest in fanning.items() if not rest}
    nested = any(rest and type(child(array, rest[0])) is list for rest in fanning.values())
    for item in array or [EMPTY]:
        entered = list(reached)
        for n, rest in fanning.items():
            entered[n] = _enter(array, item, rest) if rest else (array if whole and array else item, ())
        yield from _fan_out(entered, settled, nested)


def _enter(array: list[Any], item: Any, parts: Parts) -> tuple[Any, Parts]:
    fields = as_document(item) or {}
    if child(array, parts[0]) is MISSING:
        return descend(fields, parts)
    if parts[0] in fields:
        raise failure(16746, f"{parts[0]!r} is both a position in an array and a field of its elements")
    return descend(array, parts)


def existing_values(value: Any, parts: Parts) -> Iterator[Any]:
    """The values that `distinct` sees: none for a missing field, and a final array's elements."""
    value, rest = descend(value, parts)
    if rest:
        for item in [value] if is_digits(rest[0]) else value:
            yield from existing_values(item, rest)
    elif type(value) is list:
        yield from value
    elif value is not MISSING:
        yield value

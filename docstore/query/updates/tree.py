"""The changes of an update as a tree of paths: it finds conflicts, and fixes the order of new fields."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from docstore.errors import Code, failure
from docstore.query.filters.conditions import Test
from docstore.query.updates.fields import FieldChange
from docstore.query.updates.place import FieldPlace
from docstore.values.types import MISSING, type_name

ChangeTree = dict[str, Any]
"""Each part of a path leads to a further tree, or to a FieldChange."""


class ElementChoice(NamedTuple):
    """Which array elements the positional parts of a path stand for."""

    filters: Mapping[str, Test]
    """The test of elements for `$[]` and for each `$[name]`."""
    position: int | None = None
    """The position that `$` stands for."""


def is_array_part(part: str) -> bool:
    return part[:2] == "$[" and part[-1] == "]"


def add(tree: Any, parts: list[str], change: FieldChange) -> None:
    for depth, part in enumerate(parts, 1):
        new: Any = change if depth == len(parts) else {}
        fits = type(tree) is dict and (not tree or _is_for_array(tree) == is_array_part(part))
        if not fits or (new is change and part in tree):
            raise _conflict(repr(".".join(parts)))
        tree = tree.setdefault(part, new)


def apply(tree: ChangeTree, place: FieldPlace, selection: ElementChoice) -> None:
    if _is_for_array(tree):
        _apply_to_elements(tree, place, selection)
        return
    if "$" in tree:
        tree = _with_position(tree, place, selection.position)
    for name in sorted(tree, key=_field_order) if len(tree) > 1 else tree:
        _visit(tree[name], place.child(name), selection)


def _visit(node: Any, place: FieldPlace, selection: ElementChoice) -> None:
    if type(node) is dict:
        apply(node, place, selection)
    else:
        node(place)


def _is_for_array(tree: ChangeTree) -> bool:
    return is_array_part(next(iter(tree), ""))


def _apply_to_elements(tree: ChangeTree, place: FieldPlace, selection: ElementChoice) -> None:
    if type(place.value) is not list:
        found = "missing" if place.value is MISSING else type_name(place.value)
        raise failure(Code.BadValue, f"{next(iter(tree))} needs an array, but {place} is {found}")
    for position, item in enumerate(place.value):
        element = FieldPlace(item, place, str(position))
        chosen = None
        for part, node in tree.items():
            if selection.filters[part](item):
                chosen = _merge(chosen, node, element)
        if chosen:
            _visit(chosen, element, selection)


def _with_position(tree: ChangeTree, place: FieldPlace, position: int | None) -> ChangeTree:
    if position is None:
        raise failure(Code.BadValue, "the positional $ needs a filter that matches an array element")
    name, tree = str(position), dict(tree)
    tree[name] = _merge(tree.get(name), tree.pop("$"), place.child(name))
    return tree


def _merge(left: Any, right: Any, place: FieldPlace) -> Any:
    """Join two nodes that turn out to be for the same array element."""
    if left is None or right is None:
        return left or right
    if type(left) is not dict or type(right) is not dict or _is_for_array(left) != _is_for_array(right):
        raise _conflict(str(place))
    return {name: _merge(left.get(name), right.get(name), place) for name in left | right}


def _conflict(path: str) -> Exception:
    return failure(Code.ConflictingUpdateOperators, f"two changes of one update overlap at {path}")


def _field_order(name: str) -> tuple[str, int, str]:
    """The sort key that orders an update's new fields: by name, but with "2" before "10"."""
    return ("1", len(name), name) if "1" <= name[0] <= "9" else (name, 0, "")

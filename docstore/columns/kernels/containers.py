"""Python's operations on lists and dicts that have not been made, such as stored arrays and subdocuments."""

from collections.abc import Callable
from typing import Any

import polars as pl

from docstore.columns.forms.codes import bounds
from docstore.columns.forms.column import Column, Containers, Lists, Vector, as_vector, constant, is_constant
from docstore.values.types import INT64


def item(container: Column, index: Column, /) -> Column | None:
    """`container[index]`, if every row has it."""
    if not is_constant(index) or not index.kinds <= {str, int}:
        return None
    (name,) = index.dictionary().values
    if isinstance(container, Lists) and type(name) is int:
        if not -(shortest := bounds(container.lengths)[0] or 0) <= name < shortest:
            return None
        return container.items.take(container.starts + (name if name >= 0 else container.lengths + name))
    if not isinstance(container, Containers):
        return None
    count = len(container.arguments)
    names = {"{}": container.keywords, "()": range(count), "[]": range(count)}.get(container.function, ())
    return dict(zip(names, container.arguments, strict=False)).get(name)


def field(owner: Column, name: Column, /) -> Column | None:
    """`owner.name`, for a subdocument."""
    return item(owner, name) if _has_name(owner, name) else None


def _get(owner: Column, name: Column, default: Column | None = None, /) -> Column | None:
    if (is_there := _has_name(owner, name)) is None:
        return None
    return item(owner, name) if is_there else constant(None, len(owner)) if default is None else default


def _contains(name: Column, owner: Column, /) -> Column | None:
    return None if (is_there := _has_name(owner, name)) is None else constant(is_there, len(owner))


def _has_name(owner: Column, name: Column) -> bool | None:
    """None unless the owners are dicts with the same names, and the name is one text."""
    if isinstance(owner, Containers) and owner.function == "{}" and is_constant(name) and name.kinds == {str}:
        return name.dictionary().values[0] in owner.keywords
    return None


def _is_instance(column: Column, classes: Column, /) -> Column | None:
    if not isinstance(column, Lists | Containers) or not is_constant(classes):
        return None
    (kind,), (asked,) = column.kinds, classes.dictionary().values
    listed: tuple[Any, ...] = asked if type(asked) is tuple else (asked,)
    return constant(issubclass(kind, listed), len(column)) if all(type(it) is type for it in listed) else None


def _sum(lists: Column, /) -> Column | None:
    """Of integers only, since Python's own sum of floats depends on its version."""
    items = as_vector(lists.items) if isinstance(lists, Lists) and len(lists.items) else None
    if not isinstance(lists, Lists) or items is None or items.kind is not int:
        return None
    if items.magnitude() * len(items) not in INT64:
        return None
    totals = pl.concat([pl.Series([0], dtype=pl.Int64), items.data.cum_sum()], rechunk=True)
    return Vector(int, totals.gather(lists.starts + lists.lengths) - totals.gather(lists.starts))


KERNELS: dict[object, Callable[..., Column | None]] = {
    "item": item,
    ".get": _get,
    "in": _contains,
    isinstance: _is_instance,
    sum: _sum,
}

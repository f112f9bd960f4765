"""Whether whole columns hold only the values on which a JavaScript reduce is its fold."""

from collections.abc import Iterator

import polars as pl

from docstore.columns.forms.column import (
    Column,
    Containers,
    Dictionary,
    Lists,
    Mixed,
    Vector,
    constant,
    is_constant,
    possible_kinds,
)
from docstore.columns.forms.objects import SCALARS
from docstore.columns.kernels.dates import operand
from docstore.columns.kernels.javascript import has_negative_zero
from docstore.javascript.values import holds_undefined
from docstore.plans.javascript.folds import GuardedFold, are_plain_names
from docstore.plans.javascript.operations import are_ordinary_names, is_index
from docstore.values.types import Missing


def allows(fold: GuardedFold, column: Column) -> bool:
    """As `GuardedFold.allows`, for every row."""
    return all(_allows_part(fold, part) for part in _parts(column))


def _allows_part(fold: GuardedFold, part: Column) -> bool:
    if isinstance(part, Containers):
        return has_plain_names(part)
    if isinstance(part, Vector) and fold.constant is None:
        if part.kind is int:
            return all(map(fold.allows, part.bounds))
        return part.kind in fold.kinds and not (part.kind is float and has_negative_zero(part.data))
    if fold.constant is None and possible_kinds(part) <= fold.kinds - {int, float}:
        return True
    return all(map(fold.allows, part.dictionary().values))


def has_plain_names(containers: Containers) -> bool:
    """As `are_plain_names`, for every row. A list has no names, and JavaScript has no other containers."""
    if containers.function != "{:}":
        return containers.function in ("{}", "[]") and are_plain_names(containers.keywords)
    first, *later = (column.dictionary().values for column in containers.arguments[::2])
    others = [name for names in later for name in names]
    return (
        are_ordinary_names(first + others) and "_id" not in first + others and not any(map(is_index, others))
    )


def as_whole(numbers: Column) -> Column:
    """Whole floats as ints, which are quicker to add up. Any other column is left as it is."""
    single = operand(numbers) if numbers.kinds == {float} else None
    if single is None or single.magnitude() >= 2**31 or (single.data.floor() != single.data).any():
        return numbers
    whole = single.data.cast(pl.Int64)
    return constant(whole[0], len(numbers)) if is_constant(numbers) else Vector(int, whole)


def has_undefined(column: Column) -> bool:
    return any(
        holds_undefined(part.dictionary().values)
        for part in _parts(column)
        if isinstance(part, Dictionary) and not possible_kinds(part) <= SCALARS - {Missing}
    )


def _parts(column: Column) -> Iterator[Column]:
    """Its containers, and the vectors and dictionaries that hold their values."""
    if isinstance(column, Lists):
        yield from _parts(column.items) if len(column.items) else ()
    elif isinstance(column, Mixed):
        for _, part in column.split:
            yield from _parts(part)
    else:
        yield column
        if isinstance(column, Containers):
            for part in column.arguments[1::2] if column.function == "{:}" else column.arguments:
                yield from _parts(part)

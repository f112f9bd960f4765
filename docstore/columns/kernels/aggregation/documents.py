"""Fields of documents, and the types of values."""

from collections.abc import Callable, Sequence
from functools import partial
from types import NoneType
from typing import Any
from weakref import WeakKeyDictionary

import polars as pl
from bson import DBRef

from docstore.columns.forms.building import column_of, concatenate, interleave
from docstore.columns.forms.codes import join, zeros
from docstore.columns.forms.column import (
    Column,
    Containers,
    Dictionary,
    Lists,
    Mixed,
    Vector,
    constant,
    holds,
    possible_kinds,
)
from docstore.columns.forms.tidying import merged, pieces
from docstore.columns.kernels.aggregation.results import Kernels, Result, fixed
from docstore.values.numbers import is_number
from docstore.values.types import INT32, MISSING, Missing, type_name


def has_kind(column: Column, *kinds: type) -> pl.Series:
    """Whether each row's value has one of these types."""
    possible = possible_kinds(column)
    if possible.isdisjoint(kinds) or possible.issubset(kinds):
        return pl.repeat(not possible.isdisjoint(kinds), len(column), eager=True)
    if isinstance(column, Mixed):
        return join([has_kind(part, *kinds) for part in column.parts]).gather(column.places)
    assert isinstance(column, Dictionary)
    if set(kinds) == {NoneType, Missing} and column.texts is not None:
        return column.texts.is_null().gather(column.codes)
    return pl.Series([type(value) in kinds for value in column.values]).gather(column.codes)


def where(is_kept: pl.Series, column: Column, otherwise: Any) -> Column:
    """The column, with another value in the rows that are not kept."""
    return column if is_kept.all() else spread(column.take(is_kept), is_kept, otherwise)


def spread(values: Column, is_there: pl.Series, otherwise: Any) -> Column:
    """The values in turn in the flagged rows, and one value in all the others."""
    if len(values) in (0, len(is_there)):
        return values if len(values) else constant(otherwise, len(is_there))
    places = is_there.cum_sum() * is_there
    if isinstance(values, Dictionary):
        return concatenate([constant(otherwise, 1), values]).take(places)
    return Mixed(places, (constant(otherwise, 1), values))


def or_null(column: Column) -> Column:
    """None in place of MISSING."""
    if Missing not in possible_kinds(column):
        return column
    if isinstance(column, Mixed):
        return Mixed(column.places, tuple(map(or_null, column.parts)))
    assert isinstance(column, Dictionary)
    whole = column.whole or column
    if (known := _WITH_NULLS.get(whole)) is None:
        values = [None if value is MISSING else value for value in whole.values]
        known = _WITH_NULLS[whole] = Dictionary(whole.codes, values)
    return Dictionary(column.codes, known.values, whole=known)


_WITH_NULLS: WeakKeyDictionary[Dictionary, Dictionary] = WeakKeyDictionary()


def document_of(names: Sequence[str], values: Sequence[Column]) -> Containers:
    """A column of documents with these fields, without those that are MISSING."""
    has_gaps = any(holds(column, Missing) for column in values)
    return Containers("{?}" if has_gaps else "{}", tuple(names), tuple(values))


def field_of(column: Column, name: str) -> Column | None:
    """Each document's field, and MISSING for other values. None if some row holds an array or a DBRef."""
    if holds(column, list, DBRef):
        return None
    return merged(_field_of(column, name))


def _field_of(column: Column, name: str) -> Column:
    if isinstance(column, Mixed):
        return Mixed(column.places, tuple(_field_of(part, name) for part in column.parts))
    if isinstance(column, Containers) and name in column.keywords:
        return column.arguments[column.keywords.index(name)]
    if not isinstance(column, Dictionary) or not holds(column, dict):
        return constant(MISSING, len(column))
    distinct = column.dictionary()
    values = [value.get(name, MISSING) if type(value) is dict else MISSING for value in distinct.values]
    return column_of(values).take(distinct.codes)


def follow(column: Column, parts: list[str]) -> Column | None:
    """What `$a.b` gives: through an array, the array of what its documents have there."""
    if not parts or not len(column):
        return column
    if isinstance(column, Mixed):
        found = [(rows, own) for rows, part in column.split if (own := follow(part, parts))]
        return interleave(found) if len(found) == len(column.split) else None
    if not isinstance(column, Lists):
        child = field_of(column, parts[0])
        return child and follow(child, parts[1:])
    items = column.in_turn()
    if holds(items, list) or (values := follow(items, parts)) is None:
        return None
    return without(Lists.of(column.lengths, values), has_kind(values, Missing))


def without(lists: Lists, is_dropped: pl.Series) -> Lists:
    """The lists without the flagged items. `lists` must hold its items end to end."""
    if not is_dropped.any():
        return lists
    dropped = join([pl.Series([0]), is_dropped.cast(pl.Int64).cum_sum()])
    losses = dropped.gather(lists.starts + lists.lengths) - dropped.gather(lists.starts)
    return Lists.of(lists.lengths - losses, lists.items.take(~is_dropped))


def _get_field(field: Column, input: Column) -> Result:
    name = fixed(field)
    return field_of(input, name) if type(name) is str and input.kinds == {dict} else None


def _fields(column: Column) -> dict[str, Column] | None:
    """The column of each field, or None unless every row holds a document with the same fields."""
    if not isinstance(column, Containers) or column.function != "{}":
        return None
    return dict(zip(column.keywords, column.arguments, strict=True))


def _object_to_array(document: Column) -> Result:
    if (fields := _fields(document)) is None:
        return None
    pairs = (Containers("{}", ("k", "v"), (constant(name, len(it)), it)) for name, it in fields.items())
    return Containers("[]", (), tuple(pairs))


def _merge_objects(*documents: Column) -> Result:
    fields: dict[str, Column] = {}
    for document in documents:
        if type(given := fixed(document)) is dict:
            fields |= {name: constant(value, len(document)) for name, value in given.items()}
        elif (own := _fields(document)) is not None:
            fields |= own
        elif not document.kinds <= {NoneType, Missing}:
            return None
    return document_of(list(fields), list(fields.values())) if fields else None


def _of_type(function: Callable[[Any], Any], column: Column) -> Result:
    """An operator that looks only at a value's type. `$type` also tells an int from a long by its size."""
    parts: list[tuple[pl.Series, Column]] = []
    for rows, piece in pieces(column):
        if isinstance(piece, Dictionary):
            distinct = piece.dictionary()
            parts.append((rows, column_of(list(map(function, distinct.values))).take(distinct.codes)))
        elif isinstance(piece, Vector) and piece.kind is int and not all(it in INT32 for it in piece.bounds):
            return None
        else:
            (example,) = piece.take(zeros(1)).to_list()
            parts.append((rows, constant(function(example), len(piece))))
    return interleave(parts)


KERNELS: Kernels = {
    "$getField": _get_field,
    "$mergeObjects": _merge_objects,
    "$objectToArray": _object_to_array,
    "$isArray": partial(_of_type, lambda value: type(value) is list),
    "$isNumber": partial(_of_type, is_number),
    "$type": partial(_of_type, type_name),
}

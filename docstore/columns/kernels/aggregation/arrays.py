"""Operators on arrays that are held as `Lists`."""

from datetime import datetime
from functools import partial

import polars as pl
from bson import Int64

from docstore.columns.forms.codes import bounds, divide, row_numbers, zeros
from docstore.columns.forms.column import (
    Column,
    Containers,
    Dictionary,
    Lists,
    Vector,
    as_vector,
    constant,
    is_constant,
)
from docstore.columns.forms.tidying import as_lists
from docstore.columns.kernels.aggregation.documents import spread
from docstore.columns.kernels.aggregation.numbers import integers, plus_zero
from docstore.columns.kernels.aggregation.results import Kernels, Partly, Result, fixed, whole_constant
from docstore.columns.ordering import shared_codes
from docstore.values.types import MISSING

_LONGEST_SUMMED = 50  # Summarising arrays takes one pass for each position in them.


def _arrays(column: Column) -> Lists | None:
    return as_lists(column) if column.kinds == {list} else None


def _size(array: Column) -> Result:
    lists = _arrays(array)
    return lists and Vector(int, lists.lengths)


def _element_at(array: Column, index: Column) -> Result:
    lists, position = _arrays(array), whole_constant(index)
    if lists is None or position is None or not len(lists.items):
        return None
    is_absent = lists.lengths <= (position if position >= 0 else -position - 1)
    places = lists.starts + (position if position >= 0 else lists.lengths + position)
    return spread(lists.items.take(places.filter(~is_absent)), ~is_absent, MISSING)


def _slice(array: Column, count: Column) -> Result:
    lists, most = _arrays(array), whole_constant(count)
    if lists is None or most is None:
        return None
    lengths = lists.lengths.clip(upper_bound=abs(most))
    return Lists(lists.starts if most >= 0 else lists.starts + lists.lengths - lengths, lengths, lists.items)


def _in(value: Column, array: Column) -> Result:
    if type(choices := fixed(array)) is list and choices:
        (codes, wanted), _ = shared_codes([value, Dictionary(row_numbers(len(choices)), choices)])
        return Vector(bool, codes.is_in(wanted.implode()))
    if (lists := _arrays(array)) is None or not lists.lengths.sum():
        return None
    owners, items = lists.flatten()
    (codes, wanted), _ = shared_codes([items, value.take(row_numbers(1)) if is_constant(value) else value])
    found = owners.filter(codes == (wanted if is_constant(value) else wanted.gather(owners)))
    return Vector(bool, zeros(len(lists)).scatter(found, 1) > 0)


def _summary(function: str, *columns: Column) -> Result:
    """`$sum`, `$avg`, `$min` or `$max` of an array or of several arguments: dates, or numbers of one type."""
    lists = _arrays(columns[0] if len(columns) == 1 else Containers("[]", (), columns))
    items = as_vector(lists.items) if lists and len(lists.items) else None
    if lists is None or items is None or items.kind not in (int, Int64, float, datetime):
        return None
    is_extreme = function in ("$min", "$max")
    if not is_extreme and (items.kind is datetime or items.magnitude() > 2**53):
        return None
    lengths = lists.lengths
    unsure = (lengths == 0) | (lengths > _LONGEST_SUMMED)
    total = items.data.gather(lists.starts.clip(upper_bound=len(items) - 1))
    total = total if is_extreme else plus_zero(total)
    error = pl.zeros(len(total), total.dtype, eager=True)
    for position in range(1, min(bounds(lengths)[1], _LONGEST_SUMMED)):
        goes_on = lengths > position
        value = items.data.gather((lists.starts + position).clip(upper_bound=len(items) - 1))
        if is_extreme:
            following = value.zip_with(value < total if function == "$min" else value > total, total)
        elif items.kind is float:
            # These are the steps of `expressions.sums.Total`, so that the last digit is the same.
            corrected = value + error
            following = total + corrected
            kept = following - corrected
            error = (error - (corrected - value)) + ((total - kept) + (corrected - (following - kept)))
        else:
            following = total + value
        total = following.zip_with(goes_on, total)
    if function == "$avg":
        return Partly(Vector(float, divide(total.cast(pl.Float64), lengths.cast(pl.Float64))), unsure)
    is_typed = is_extreme or items.kind is float
    return Partly(Vector(items.kind, total) if is_typed else integers(total, items.kind is Int64), unsure)


KERNELS: Kernels = {
    **{name: partial(_summary, name) for name in ("$sum", "$avg", "$min", "$max")},
    "$arrayElemAt": _element_at,
    "$first": lambda array: _element_at(array, constant(0, 1)),
    "$in": _in,
    "$last": lambda array: _element_at(array, constant(-1, 1)),
    "$size": _size,
    "$slice": _slice,
}

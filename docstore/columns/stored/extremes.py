"""The least and greatest values among a field's shreds, for `crud/extremes.py` to keep."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import polars as pl
from bson import ObjectId

from docstore.columns.stored.shredding import leads_through_array
from docstore.values.order import EPOCH

Extremes = list[tuple[Any, Any]]

_LONGEST_TEXT = 500
_VALUE_OF: dict[str, Callable[[Any], Any]] = {
    "int": int,
    "long": int,
    "double": float,
    "bool": bool,
    "string": str,
    "objectId": ObjectId,
    "date": lambda microseconds: EPOCH + timedelta(microseconds=microseconds),
    "marker": lambda marker: None,  # A missing value.
}
"""The series that Polars orders as BSON does, and how to read a value of each."""


def extremes_of(shreds: pl.DataFrame) -> Extremes | None:
    """A pair for each type that the field holds. None if it holds anything but plain values."""
    used = [series for series in shreds if series.count()]
    if leads_through_array(shreds) or not all(series.name in _VALUE_OF for series in used):
        return None
    pairs = [(_VALUE_OF[it.name](it.min()), _VALUE_OF[it.name](it.max())) for it in used]
    if any(type(value) is str and len(value) > _LONGEST_TEXT for pair in pairs for value in pair):
        return None
    has_nulls = sum(series.count() for series in used) < shreds.height
    return [*pairs, (None, None)] if has_nulls else pairs

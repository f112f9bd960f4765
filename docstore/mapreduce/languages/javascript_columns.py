"""A column in the form that `javascript/world/columns.js` reads, so that no value is encoded by itself.

Numbers, dates and codes go as arrays of bytes. For `{n: 1.5, page: "/a"}` and `{n: 2.5, page: "/b"}`:

    {"names": ["n", "page"], "ints": [],
     "fields": [{"numbers": <1.5, 2.5>}, {"codes": <0, 1>, "scalars": ["/a", "/b"]}]}
"""

from array import array
from collections.abc import Callable
from datetime import datetime
from types import NoneType
from typing import Any

import polars as pl

from docstore.columns.forms.column import Column, Containers, Lists, Vector
from docstore.columns.forms.objects import SCALARS
from docstore.columns.kernels.javascript import has_negative_zero
from docstore.columns.reducing.javascript import has_plain_names
from docstore.values.codec import Document
from docstore.values.types import INT32

Encoder = Callable[[list[Any]], list[bytes]]
"""Gives the BSON of `{"v": value}` for each value."""


def pack(column: Column, encode: Encoder) -> Document:
    if isinstance(column, Vector) and (column.kind is float or _is_int32(column)):
        whole = column.data.cast(pl.Int32, strict=False)  # V8 holds these without an object for each.
        if (
            not whole.has_nulls()
            and (whole == column.data).all()
            and not (column.kind is float and has_negative_zero(column.data))
        ):
            return {"integers": _bytes("i", whole)}
        return {"numbers": _bytes("d", column.data)}
    if isinstance(column, Vector) and column.kind is datetime:
        return {"dates": _bytes("d", column.data // 1000)}
    if isinstance(column, Lists) and _is_plain(column):
        return pack_lists(column, encode)
    if isinstance(column, Containers) and _is_plain(column):
        parts = [pack(it, encode) for it in column.arguments]
        if column.function != "{}":
            return {"row" if column.function == "[]" else "entry": parts}
        ints = [name for name, it in zip(column.keywords, column.arguments, strict=True) if _is_int32(it)]
        return {"names": column.keywords, "ints": ints, "fields": parts}
    distinct = column.dictionary()
    codes = _bytes("I", distinct.codes) if len(distinct.values) > 1 else b""
    if distinct.kinds <= {float, bool, NoneType} or (
        distinct.kinds <= {str, NoneType} and distinct.is_sorted
    ):
        return {"codes": codes, "scalars": distinct.values}
    return {"codes": codes, "encoded": b"".join(encode(distinct.values))}


def pack_lists(lists: Lists, encode: Encoder) -> Document:
    items = lists.flatten()[1] if lists.lengths.sum() else None
    return {"ends": _bytes("I", lists.lengths.cum_sum()), "items": pack(items, encode) if items else None}


def _is_int32(column: Column) -> bool:
    if column.kinds != {int}:
        return False
    return all(
        it in INT32 for it in (column.bounds if isinstance(column, Vector) else column.dictionary().values)
    )


def _is_plain(column: Column) -> bool:
    """Whether V8 can make its values from their parts, and get what it would read from BSON.

    It cannot where a name is unusual, or an array holds an int32: V8 then keeps a document's own bytes."""
    if isinstance(column, Lists):
        return int not in column.items.kinds and _is_plain(column.items)
    if not isinstance(column, Containers):
        return column.kinds <= SCALARS or all(map(_is_plain_value, column.dictionary().values))
    if not has_plain_names(column) or (column.function == "{:}" and len(column.arguments) > 2):
        return False
    keeps_ints = column.function == "{}"
    return all(
        (keeps_ints and _is_int32(it)) or (int not in it.kinds and _is_plain(it)) for it in column.arguments
    )


def _is_plain_value(value: Any) -> bool:
    if type(value) is dict:
        return "_id" not in value and all(map(_is_plain_value, value.values()))
    if type(value) is list:
        return all(type(it) is not int and _is_plain_value(it) for it in value)
    return type(value) in SCALARS


def _bytes(type_code: str, numbers: pl.Series) -> bytes:
    return array(type_code, numbers.to_list()).tobytes()

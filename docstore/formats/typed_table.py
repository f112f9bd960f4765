"""The types of a table's columns, in Parquet and in Arrow.

Those have no ObjectId and no column of mixed types, so such values are written as text. A Parquet file's
metadata holds the types, and a load uses it to bring the values back.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from bson import ObjectId

from docstore.values import extended_json

if TYPE_CHECKING:
    from polars import DataFrame

ValueType = Any
"""None for only nulls, [item] for a list, {field: type} for a document, or a name: "bool", "int", "long" (an
integer that a double would round), "double", "string", "date", "binary", "objectId" or `MIXED`."""

MIXED = "json"
METADATA_KEY = "docstore"
_NUMBERS = {frozenset({"int", "double"}): "double", frozenset({"int", "long"}): "long"}


class TypedTable(NamedTuple):
    types: dict[str, ValueType]
    height: int
    frames: Iterator["DataFrame"]  # At least one. All have the same columns.


def common_type(first: ValueType, second: ValueType) -> ValueType:
    """The narrowest type that holds the values of both."""
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, dict) and isinstance(second, dict):
        return {name: common_type(first.get(name), second.get(name)) for name in first | second}
    if isinstance(first, list) and isinstance(second, list):
        return [common_type(first[0], second[0])]
    if isinstance(first, str) and isinstance(second, str):
        return first if first == second else _NUMBERS.get(frozenset({first, second}), MIXED)
    return MIXED


def needs_restoring(kind: ValueType) -> bool:
    """Whether a column of that type has text that stands for other values."""
    if kind and isinstance(kind, dict | list):
        return any(map(needs_restoring, kind.values() if isinstance(kind, dict) else kind))
    return kind in ("objectId", MIXED, {})


def restored(value: Any, kind: ValueType) -> Any:
    """The value that a column of that type stands for.

    Another program may have changed a column and kept the metadata."""
    if isinstance(value, str):
        if kind == "objectId":
            return ObjectId(value)
        return extended_json.loads(value) if kind in (MIXED, {}) else value
    if isinstance(value, dict) and isinstance(kind, dict):
        return {name: restored(item, kind.get(name)) for name, item in value.items()}
    if isinstance(value, list) and isinstance(kind, list):
        return [restored(item, kind[0]) for item in value]
    return value

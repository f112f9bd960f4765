"""One Parquet type for each field of some documents.

Parquet has no ObjectId and no column of mixed types, so those are written as text. The file's metadata
holds the types, and a load uses it to bring the values back.
"""

from datetime import datetime
from typing import Any

from bson import Int64, ObjectId

from docstore.values import extended_json

# None for only nulls, a name for a scalar, [item] for a list, or {field: type} for a document.
ValueType = Any

_SCALARS = {
    bool: "bool",
    float: "double",
    str: "string",
    datetime: "date",
    bytes: "binary",
    ObjectId: "objectId",
}
_MIXED = "json"
_NUMBERS = {frozenset({"int", "double"}): "double", frozenset({"int", "long"}): "long"}


def widened(kind: ValueType, value: Any) -> ValueType:
    """A type that holds the values of `kind`, and this one too. It may be `kind`, changed in place."""
    if value is None:
        return kind
    if isinstance(value, dict) and (kind is None or isinstance(kind, dict)):
        fields = kind or {}
        for name, item in value.items():
            fields[name] = widened(fields.get(name), item)
        return fields
    if isinstance(value, list) and (kind is None or isinstance(kind, list)):
        inner = kind and kind[0]
        for item in value:
            inner = widened(inner, item)
        return [inner]
    if type(value) in (int, Int64):
        own = "int" if abs(value) <= 2**53 else "long"  # A double would change the digits of a long.
    else:
        own = _SCALARS.get(type(value), _MIXED)
    if kind is None or kind == own:
        return own
    return _NUMBERS.get(frozenset({kind, own}), _MIXED) if isinstance(kind, str) else _MIXED


def polars_type(kind: ValueType) -> Any:
    import polars as pl

    if kind and isinstance(kind, dict):
        return pl.Struct({name: polars_type(inner) for name, inner in kind.items()})
    if isinstance(kind, list):
        return pl.List(polars_type(kind[0]))
    types = {"bool": pl.Boolean, "int": pl.Int64, "long": pl.Int64, "double": pl.Float64, "binary": pl.Binary}
    return pl.Datetime("ms") if kind == "date" else types.get(kind or "", pl.String)


def stored(value: Any, kind: ValueType) -> Any:
    """The value as its column holds it. Parquet has no struct without fields."""
    if value is None:
        return None
    if kind in (_MIXED, {}):
        return extended_json.dumps(value)
    if isinstance(kind, dict):
        return {name: stored(value.get(name), inner) for name, inner in kind.items()}
    if isinstance(kind, list):
        return [stored(item, kind[0]) for item in value]
    if kind in ("int", "long", "double"):
        return float(value) if kind == "double" else int(value)
    return str(value) if kind == "objectId" else value


def restored(value: Any, kind: ValueType) -> Any:
    """Undoes `stored`. Another program may have changed a column and kept the metadata."""
    if isinstance(value, str):
        if kind == "objectId":
            return ObjectId(value)
        return extended_json.loads(value) if kind in (_MIXED, {}) else value
    if isinstance(value, dict) and isinstance(kind, dict):
        return {name: restored(item, kind.get(name)) for name, item in value.items()}
    if isinstance(value, list) and isinstance(kind, list):
        return [restored(item, kind[0]) for item in value]
    return value

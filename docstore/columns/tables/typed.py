"""A field's shreds as one Polars series, of a type that holds all the values that the field has."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import polars as pl

from docstore.columns.forms.objects import Unreached
from docstore.columns.stored.shredding import (
    cut_into_lists,
    field_names,
    fields_of,
    shred,
    spread,
    unshred,
)
from docstore.formats.typed_table import MIXED, ValueType, common_type
from docstore.values import codec, extended_json
from docstore.values.types import MISSING

_EXACT_IN_A_DOUBLE = 2**53
_DTYPES: dict[str, pl.DataType] = {
    "bool": pl.Boolean(),
    "int": pl.Int64(),
    "long": pl.Int64(),
    "double": pl.Float64(),
    "date": pl.Datetime("ms"),
    "binary": pl.Binary(),
}
_TYPES_IN_BSON = {float: "double", bytes: "binary"}
_CONTAINER_CODES = [b"\x03", b"\x04"]  # BSON's codes for a subdocument and for an array.


def fields_type(documents: pl.Series) -> dict[str, ValueType]:
    """The type of each field of the series "document", in order of first appearance."""
    return {name: _type_of(shreds) for name, shreds in kept_fields(documents)}


def kept_fields(documents: pl.Series) -> Iterator[tuple[str, pl.DataFrame]]:
    """The name and shreds of each field that no projection has left out, in order of first appearance."""
    kept = set(documents.struct.fields)
    names = field_names(documents.struct.field("names"))
    return fields_of(documents, [name for name in names if f".{name}" in kept])


def _type_of(shreds: pl.DataFrame) -> ValueType:
    return reduce(common_type, map(_series_type, _with_values(shreds)), None)


def _series_type(series: pl.Series) -> ValueType:
    if series.name == "document":
        return fields_type(series)
    if series.dtype == pl.List:
        return [_type_of(_items(series))]
    if series.name == "bson":
        return reduce(common_type, {_TYPES_IN_BSON.get(type(it), MIXED) for it in _decoded(series)})
    if series.name == "long" and series.is_between(-_EXACT_IN_A_DOUBLE, _EXACT_IN_A_DOUBLE).all():
        return "int"
    return series.name


def as_type(shreds: pl.DataFrame, kind: ValueType) -> pl.Series:
    """Merge the shreds into one series of type `kind`: their own or a wider one. A missing field is null."""
    if kind in (MIXED, {}):  # Parquet has no struct without fields.
        return pl.Series(list(map(_json, unshred(shreds).to_list())), dtype=pl.String)
    parts = [_converted(series, kind) for series in _with_values(shreds)]
    if not parts:
        return pl.Series(dtype=_polars_type(kind)).clear(shreds.height)
    return reduce(lambda first, second: first.zip_with(first.is_not_null(), second), parts)


def _converted(series: pl.Series, kind: ValueType) -> pl.Series:
    is_there = series.is_not_null()
    if isinstance(kind, dict):
        fields = {name: as_type(shreds, kind[name]) for name, shreds in fields_of(series.drop_nulls(), kind)}
        return spread(pl.DataFrame(fields).to_struct(), is_there)
    if isinstance(kind, list):
        if series.name == f"{kind[0]}[]":
            return series
        items = as_type(_items(series), kind[0])
        return spread(cut_into_lists(items, series.drop_nulls().list.len()), is_there)
    if series.name == "bson":
        return spread(pl.Series(_decoded(series), dtype=_polars_type(kind)), is_there)
    if kind == "objectId":
        return series.bin.encode("hex")
    return (series // 1000 if kind == "date" else series).cast(_polars_type(kind))


def _polars_type(kind: ValueType) -> pl.DataType:
    if kind and isinstance(kind, dict):
        return pl.Struct({name: _polars_type(inner) for name, inner in kind.items()})
    if isinstance(kind, list):
        return pl.List(_polars_type(kind[0]))
    return _DTYPES.get(kind or "", pl.String())


def _with_values(shreds: pl.DataFrame) -> Iterator[pl.Series]:
    """The series that hold values."""
    return (series for series in fully_shredded(shreds) if series.name != "marker" and series.count())


def fully_shredded(shreds: pl.DataFrame) -> pl.DataFrame:
    """Shred the arrays and subdocuments that stored columns keep as BSON, for their depth or many names."""
    if "bson" in shreds and shreds["bson"].bin.slice(4, 1).is_in(_CONTAINER_CODES).any():
        return shred(unshred(shreds).to_list(), levels=None)
    return shreds


def _items(arrays: pl.Series) -> pl.DataFrame:
    """The shreds of the arrays' items."""
    items = arrays.explode(empty_as_null=False, keep_nulls=False)
    return items.struct.unnest() if arrays.name == "array" else items.to_frame(arrays.name.removesuffix("[]"))


def _decoded(series: pl.Series) -> list[Any]:
    return [wrapper[""] for wrapper in codec.decode_all(b"".join(series.drop_nulls().to_list()))]


def _json(value: Any) -> str | None:
    is_absent = value is None or value is MISSING or isinstance(value, Unreached)
    return None if is_absent else extended_json.dumps(value)

"""A field of subdocuments, stored as a blob for each path, so that a job reads only the paths that it needs.

The field's own blob is then an outline: its shreds, with only the names of each subdocument's fields. So
{"geo": {"city": "Oslo"}} is stored as the outline of geo, which says "city", and the shreds of geo.city."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from docstore.columns.stored.shredding import (
    NAMES,
    absent_field,
    as_documents,
    descend,
    field_names,
    from_parquet,
)
from docstore.plans.plan import Path
from docstore.storage import FIELD_NAMES

OUTLINE = FIELD_NAMES
"""An outline's path is that of its field, and then this, which no field can be named."""

Blobs = Callable[[Path], bytes | None]
Reader = Callable[[], pl.DataFrame]


def split_by_path(path: Path, shreds: pl.DataFrame) -> Iterator[tuple[Path, pl.DataFrame]]:
    """The blobs to store for a field. If some of its values are BSON, it is stored whole."""
    if "document" not in shreds or ("bson" in shreds and shreds["bson"].count()):
        yield path, shreds
        return
    yield (*path, OUTLINE), outline_of(shreds)
    for name in _names(shreds):
        yield from split_by_path((*path, name), descend(shreds, (name,)))


def outline_of(shreds: pl.DataFrame) -> pl.DataFrame:
    return _with_fields(shreds, {})


def find_shreds(blobs: Blobs, path: Path) -> Reader | None:
    """A function that reads a path's shreds, or None if one segment's blobs are not enough to give them."""
    if blob := blobs(path):
        return partial(from_parquet, blob)
    if path == NAMES:
        return None
    if blob := blobs((*path, OUTLINE)):
        outline = from_parquet(blob)
        fields = {name: find_shreds(blobs, (*path, name)) for name in _names(outline)}
        if None in fields.values():
            return None
        return lambda: _with_fields(outline, {name: read() for name, read in fields.items() if read})
    for depth in range(len(path) - 1, 0, -1):
        if whole := blobs(path[:depth]):
            return partial(_read_within, whole, path[depth:])
        if blob := blobs((*path[:depth], OUTLINE)):
            outline = from_parquet(blob)
            return None if path[depth] in _names(outline) else partial(descend, outline, path[depth:])
    absent = absent_field(from_parquet(listed), path) if (listed := blobs(NAMES)) else None
    return None if absent is None else absent.clone


def _read_within(blob: bytes, path: Path) -> pl.DataFrame:
    return descend(from_parquet(blob), path)


def _names(shreds: pl.DataFrame) -> list[str]:
    return field_names(shreds["document"].struct.field("names")) if "document" in shreds else []


def _with_fields(shreds: pl.DataFrame, fields: dict[str, pl.DataFrame]) -> pl.DataFrame:
    if "document" not in shreds:
        return shreds
    documents = as_documents(shreds["document"].struct.field("names"), fields)
    return shreds.with_columns(document=pl.when(pl.col("document").is_not_null()).then(documents))

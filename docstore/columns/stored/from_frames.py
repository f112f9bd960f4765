"""The shreds of records that Polars has parsed, made with no Python value for any of them."""

from collections.abc import Collection, Mapping
from itertools import chain

import polars as pl

from docstore.columns.forms.codes import Codes, combine, examples, renumber, row_numbers, zeros
from docstore.columns.stored.shredding import (
    NAMES,
    SEPARATOR,
    Shredded,
    join_shreds,
    shred_documents,
    without_empty_series,
)
from docstore.plans.plan import Path
from docstore.values import codec
from docstore.values.types import INT32


def shred_frame(
    frame: pl.DataFrame, optional: Collection[str] = (), others: Mapping[int, bytes] | None = None
) -> Shredded:
    """Every field of documents that are the frame's rows, but for the BSON of `others`, by position.

    The frame holds text, flags, finite numbers, dates in UTC to the millisecond, and ObjectIds as bytes.
    A null is None, or a missing field if its name is in `optional`."""
    fields: dict[Path, pl.DataFrame] = {(it.name,): _shred_series(it, it.name in optional) for it in frame}
    shredded = Shredded(frame.height, {NAMES: _list_names(frame, optional), **fields})
    if not others:
        return shredded
    documents = codec.decode_all(b"".join(others.values()))
    rows = row_numbers(frame.height).scatter(list(others), row_numbers(len(others)) + frame.height)
    paths = dict.fromkeys([*shredded.fields, *zip(chain.from_iterable(documents))])
    theirs = shred_documents(documents, paths).fields
    fields = {path: join_shreds([shredded.field(path), theirs[path]]) for path in paths}
    return Shredded(frame.height, {path: shreds[rows] for path, shreds in fields.items()})


def _list_names(frame: pl.DataFrame, optional: Collection[str]) -> pl.DataFrame:
    sparse = [name for name in frame.columns if name in optional and frame[name].has_nulls()]
    presence = [Codes(frame[name].is_null().cast(pl.UInt32), 2) for name in sparse]
    codes, used = renumber(combine(presence or [Codes(zeros(frame.height), 1)]))
    listed = [
        SEPARATOR.join(name for name, value in row.items() if value is not None or name not in sparse)
        for row in frame[examples(codes, len(used))].to_dicts()
    ]
    return pl.Series("string", listed, dtype=pl.String).gather(codes).to_frame()


def _shred_series(series: pl.Series, null_is_missing: bool) -> pl.DataFrame:
    value, dtype = pl.col(series.name), series.dtype
    typed: dict[str, pl.Expr]
    if dtype.is_integer():
        is_small = value.is_between(INT32.start, INT32.stop - 1)
        typed = {"int": pl.when(is_small).then(value), "long": pl.when(~is_small).then(value)}
        typed = {name: numbers.cast(pl.Int64) for name, numbers in typed.items()}
    elif dtype == pl.Datetime:
        typed = {"date": value.dt.epoch("us")}
    else:
        names = {pl.String: "string", pl.Float64: "double", pl.Boolean: "bool", pl.Binary: "objectId"}
        typed = {names[dtype.base_type()]: value}
    if null_is_missing:
        typed["marker"] = pl.when(value.is_null()).then(pl.lit(0, pl.UInt8))
    return without_empty_series(series.to_frame().select(**typed))

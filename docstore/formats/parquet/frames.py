"""Flat Parquet as record frames. Rows with a value that those cannot hold are left to Python."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from docstore.formats.frames.arrow_values import MILLISECONDS_A_DAY, PER_MILLISECOND, PYTHON_DATES
from docstore.formats.frames.record_frames import (
    LONGEST_LINE,
    RecordFrame,
    are_column_names,
    where_sure,
    with_others,
)
from docstore.formats.frames.typed_columns import DTYPES, Typed, fits
from docstore.formats.input_file import InputFile, Reading
from docstore.formats.parquet.pages import Page, ParquetFile, opened
from docstore.formats.parquet.reader import batch_of
from docstore.formats.records import RecordBatch
from docstore.formats.typed_table import ValueType, needs_restoring
from docstore.formats.wanted import Wanted

_MOST_COLUMNS = 200
_PLAIN = (pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Datetime, pl.Date, pl.Duration, pl.Null)
_MAY_PASS_64_BITS = (pl.UInt64, pl.Int128, pl.UInt128)


def prepare(reading: Reading, skip: int) -> bool:
    with opened(reading) as parquet:
        names = [*parquet.schema, *reading.file.layout]
        # An _id goes first in its document, and is made into a key.
        is_keyed = "_id" not in names or (names[0] == "_id" and parquet.types.get("_id") == "objectId")
        is_flat = all(_is_flat(dtype, parquet.types.get(name)) for name, dtype in parquet.schema.items())
        return is_flat and is_keyed and len(names) <= _MOST_COLUMNS and are_column_names(names)


def _is_flat(dtype: Any, kind: ValueType) -> bool:
    if needs_restoring(kind):
        return bool(kind == "objectId" and dtype == pl.String)
    return bool(dtype.is_integer() or dtype.is_float() or dtype in _PLAIN)


def blocks(reading: Reading, skip: int, wanted: Wanted) -> Iterator[Page]:
    with opened(reading) as parquet:
        yield from parquet.pages(skip, None if wanted is None else {*wanted, *_checked(parquet)})


def _checked(parquet: ParquetFile) -> Iterator[str]:
    """The columns in which a value can make its row a bad one."""
    for name, dtype in parquet.schema.items():
        if dtype in _MAY_PASS_64_BITS or needs_restoring(parquet.types.get(name)):
            yield name


def parse_frames(file: InputFile, page: Page, wanted: Wanted) -> Iterator[RecordFrame]:
    frame, first_line, types = page
    columns = {it.name: _typed(it, types.get(it.name)) for it in frame}
    for name, value in file.layout.items():
        plain = int(value) if isinstance(value, int) else value
        column = pl.Series([plain], dtype=DTYPES.get(type(plain), pl.String))
        columns.setdefault(name, Typed(column.new_from_index(0, frame.height)))
    is_read = where_sure(pl.repeat(True, frame.height, eager=True), columns)
    if "_id" in frame:
        is_read &= frame["_id"].is_not_null()
    lines = pl.int_range(first_line, first_line + frame.height, eager=True)
    others = (
        RecordBatch()
        if is_read.all()
        else batch_of(file, frame.filter(~is_read), lines.filter(~is_read), types)
    )
    yield with_others(columns, is_read, lines, others)


def _typed(column: pl.Series, kind: ValueType) -> Typed:
    dtype: Any = column.dtype
    if kind == "objectId":
        return Typed.unless_null(column, column.set(~fits(column, "[0-9a-f]{24}"), None).str.decode("hex"))
    if dtype == pl.String:
        return _where(column, column.str.len_bytes() <= LONGEST_LINE)
    if dtype.is_float():
        return _where(column.cast(pl.Float64), column.is_finite())
    if dtype.is_integer():
        return Typed.unless_null(column, column.cast(pl.Int64, strict=False))
    if not dtype.is_temporal():
        return Typed(column.cast(pl.Boolean))
    count = column.to_physical().cast(pl.Int64)
    milliseconds = (
        count * MILLISECONDS_A_DAY if dtype == pl.Date else count // PER_MILLISECOND[dtype.time_unit]
    )
    if dtype == pl.Duration:
        return Typed(milliseconds)
    is_near = milliseconds.is_between(PYTHON_DATES[0], PYTHON_DATES[-1])
    return _where(milliseconds.cast(pl.Datetime("ms")), is_near)


def _where(values: pl.Series, is_held: pl.Series) -> Typed:
    """Keep the values that are held, and leave the others to Python. `is_held` is null for a null value."""
    return Typed(values) if is_held.all() else Typed(values.set(~is_held, None), is_held.fill_null(True))

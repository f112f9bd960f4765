"""The bytes that stand for a Parquet row, which has none of its own, in a collection's history of loads.

They are part of the stored format: a checksum of the columns' names, and then Python's `ascii` of the row as
a tuple, such as b"5c1b2a90(1, 'tea', None)". A time at the top level is its number."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import polars as pl

from docstore.formats.frames.arrow_values import unnamed_columns
from docstore.formats.input_file import Reading
from docstore.formats.parquet.pages import opened
from docstore.formats.parquet.partitions import partition_texts
from docstore.runtime.threads import map_on_threads

_THREADS = 2
_NEEDS_ESCAPES = r"[^ -&(-\[\]-~]"  # All but printable ASCII, and a quote or a backslash.
_BEYOND_PYTHON = (ValueError, OverflowError, KeyError, pl.exceptions.PanicException)


def raw_records(reading: Reading) -> Iterator[list[bytes]]:
    with opened(reading) as parquet:
        names = parquet.schema.names()
        # The same rows in two partitions are different records.
        partition = [it for it in partition_texts(reading.file.path).items() if it[0] not in names]
        mark = f"{zlib.crc32(ascii([*names, *partition]).encode()):08x}"
        frames = (page.frame for page in parquet.pages_as_written())
        yield from map_on_threads(partial(_spelled, mark), frames, _THREADS)


def _spelled(mark: str, frame: pl.DataFrame) -> list[bytes]:
    parts = [pl.lit(f"{mark}(")]
    for _, column in unnamed_columns(frame):
        parts += [pl.lit(_ascii(column).fill_null("None")), pl.lit(", ")]
    parts[-1] = pl.lit(",)" if frame.width == 1 else ")")
    return pl.select(pl.concat_str(parts)).to_series().cast(pl.Binary).to_list()


def _ascii(column: pl.Series) -> pl.Series:
    """What `ascii` gives for each value. Polars spells those that it spells as Python does."""
    dtype = column.dtype
    if dtype.is_temporal() or dtype.is_integer():
        return column.to_physical().cast(pl.String)
    if dtype == pl.Boolean:
        return pl.Series(["False", "True"]).gather(column.cast(pl.UInt32))
    if dtype.is_float():
        column = column.cast(pl.Float64)
        size = column.abs()
        texts, is_odd = column.cast(pl.String), ~(size.is_between(1e-4, 1e15) | (size == 0))
    elif dtype in (pl.String, pl.Categorical, pl.Enum):
        column = column.cast(pl.String)
        texts, is_odd = (
            pl.select(pl.format("'{}'", pl.lit(column))).to_series(),
            column.str.contains(_NEEDS_ESCAPES),
        )
    else:
        return pl.Series(list(map(ascii, _values(column))), dtype=pl.String)
    odd = is_odd.arg_true()
    return texts.scatter(odd, list(map(ascii, column.gather(odd).to_list()))) if len(odd) else texts


def _values(column: pl.Series) -> list[Any]:
    """A value with a time that Python cannot hold, such as one past 9999, gets numbers for its times."""
    with suppress(*_BEYOND_PYTHON):
        return column.to_list()
    if len(column) == 1:
        return column.to_physical().to_list()
    return _values(column.head(len(column) // 2)) + _values(column.slice(len(column) // 2))

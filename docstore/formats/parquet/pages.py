"""A Parquet file's rows as Polars frames."""

import base64
import json
import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from docstore.errors import FileError
from docstore.formats.frames.arrow_values import any_time_zone, with_leaves, without_zones
from docstore.formats.input_file import Reading
from docstore.formats.typed_table import METADATA_KEY, ValueType

PAGE_ROWS = 2**15
# A read decodes every row group that it touches, so read about as many rows as a row group has.
_PAGES_AT_A_TIME = 8
_OFFSET_ZONE = re.compile(rb"[+-]\d\d:?\d\d\0")
_POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError)


class Page(NamedTuple):
    """Some rows. A row's place in the file, counted from 1, serves as its line."""

    frame: pl.DataFrame
    first_line: int
    types: dict[str, ValueType]  # What the metadata says, if docstore wrote the file.


class ParquetFile(NamedTuple):
    source: Path | bytes
    schema: pl.Schema
    types: dict[str, ValueType]

    def pages(self, skip: int = 0, columns: Collection[str] | None = None) -> Iterator[Page]:
        """The rows after the first `skip`, `without_zones`."""
        for page in self.pages_as_written(skip, columns, self._exact_schema()):
            yield page._replace(frame=without_zones(page.frame))

    def pages_as_written(
        self, skip: int = 0, columns: Collection[str] | None = None, schema: Any = None
    ) -> Iterator[Page]:
        table, step = self._scan(schema), PAGE_ROWS * _PAGES_AT_A_TIME
        height = table.select(pl.len()).collect().item()
        if columns is not None:  # A frame of no columns would have no rows.
            table = table.select(pl.nth([n for n, name in enumerate(self.schema) if name in columns] or 0))
        for start in range(skip, height, step):
            for number, frame in enumerate(table.slice(start, step).collect().iter_slices(PAGE_ROWS)):
                yield Page(frame, start + number * PAGE_ROWS + 1, self.types)

    def _exact_schema(self) -> dict[str, Any]:
        """The schema with INT96 times in milliseconds. As nanoseconds, they would lose any date past 2262.

        Polars does not say which times are INT96, but it reads only those in another unit."""
        schema = dict(self.schema)
        for place, (name, dtype) in enumerate(self.schema.items()):
            if (coarse := with_leaves(dtype, _in_milliseconds)) != dtype:
                with suppress(pl.exceptions.SchemaError):
                    self._scan(schema | {name: coarse}).select(pl.nth(place)).head(1).collect()
                    schema[name] = coarse
        return schema

    def _scan(self, schema: Any) -> pl.LazyFrame:
        return pl.scan_parquet(self.source, glob=False, hive_partitioning=False, schema=schema)


@contextmanager
def opened(reading: Reading) -> Iterator[ParquetFile]:
    """Open the file. Within the block, an error of Polars becomes a FileError."""
    file, problem = reading.file, "this is not Parquet, or it is damaged"
    source = reading.binary().read() if file.is_compressed else file.path
    with ExitStack() as stack:
        try:
            metadata = pl.read_parquet_metadata(source)
            if _OFFSET_ZONE.search(base64.b64decode(metadata.get("ARROW:schema", ""))):
                stack.enter_context(any_time_zone())
            types = json.loads(metadata.get(METADATA_KEY, "null"))
            problem = "this Parquet file has a column that Polars cannot read"
            schema = pl.scan_parquet(source, glob=False, hive_partitioning=False).head(1).collect().schema
            problem = "the data in this Parquet file is damaged"
            yield ParquetFile(source, schema, types if isinstance(types, dict) else {})
        except FileError:
            raise
        except _POLARS_ERRORS as error:
            raise file.error(None, f"{problem} ({error})") from None


def _in_milliseconds(dtype: Any) -> Any:
    return pl.Datetime("ms") if dtype == pl.Datetime("ns") else dtype

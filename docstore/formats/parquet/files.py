"""Parquet, through Polars. A row's place in the file serves as its line."""

import json
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from bson import Decimal128

from docstore.errors import FileError
from docstore.formats.file_format import FileFormat
from docstore.formats.input_file import Reading
from docstore.formats.parquet import schema as parquet_schema
from docstore.formats.records import RECORD_ERRORS, RecordBatch, as_stored, reject
from docstore.runtime.polars import why_unusable

if TYPE_CHECKING:
    from polars import DataFrame

_ROWS_AT_A_TIME = 10_000
_SCHEMA_KEY = "docstore"
_READY = frozenset({str, int, float, bool, bytes, datetime, type(None)})


def starts(head: bytes) -> bool:
    return head.startswith(b"PAR1\x15")


def read(reading: Reading, skip: int) -> Iterator[RecordBatch]:
    number = skip
    for page, schema in _pages(reading, skip):
        batch = RecordBatch()
        for row in page.to_dicts():
            number += 1
            try:
                batch.add(number, as_stored(parquet_schema.restored(_value(row), schema)))
            except RECORD_ERRORS as error:
                batch.skipped.append(reject(reading.file, number, error))
        yield batch


def raw_records(reading: Reading) -> Iterator[list[bytes]]:
    """A row has no bytes of its own in the file, so the text of its values stands for it."""
    for page, _ in _pages(reading, 0):
        mark = b"%08x" % zlib.crc32(ascii(page.columns).encode())
        columns = ((it.to_physical() if it.dtype.is_temporal() else it).to_list() for it in page)
        yield [b"%b%a" % (mark, row) for row in zip(*columns, strict=True)]


def _pages(reading: Reading, skip: int) -> Iterator[tuple["DataFrame", parquet_schema.ValueType]]:
    pl, file = _polars(), reading.file
    try:
        content = reading.binary().read() if file.is_compressed else file.path
        schema = json.loads(pl.read_parquet_metadata(content).get(_SCHEMA_KEY, "null"))
        table = pl.scan_parquet(content, glob=False, hive_partitioning=False)
        # Each slice decodes the row groups that it touches, so slices are as long as those often are.
        for start in range(skip, table.select(pl.len()).collect().item(), 20 * _ROWS_AT_A_TIME):
            for page in table.slice(start, 20 * _ROWS_AT_A_TIME).collect().iter_slices(_ROWS_AT_A_TIME):
                yield page, schema
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        raise file.error(None, f"this is not Parquet, or it is damaged ({error})") from None


def _value(value: Any) -> Any:
    """The nearest that BSON has. A duration is milliseconds, as when MongoDB subtracts two dates."""
    if type(value) in _READY:
        return value
    if isinstance(value, dict):
        return {name: _value(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_value(item) for item in value]
    if isinstance(value, date):
        return datetime.combine(value, time())
    if isinstance(value, timedelta):
        return value // timedelta(milliseconds=1)
    if isinstance(value, Decimal):
        try:
            return Decimal128(value)
        except ArithmeticError:
            raise ValueError(f"{value} has more than the 34 digits of a BSON decimal") from None
    return str(value)


def write_table(table: parquet_schema.TypedTable, stream: IO[bytes]) -> int:
    """Polars writes one file from many only if they are files too, so the frames wait in temporary ones."""
    pl = _polars()
    if table.height and not table.types:
        raise FileError("the documents have no fields, and Parquet needs a column")
    with tempfile.TemporaryDirectory(prefix="docstore-") as folder:
        whole = next(table.frames).lazy()
        for number, frame in enumerate(table.frames):
            frame.write_ipc(Path(folder, str(number)), compression="lz4")
        if rest := sorted(Path(folder).iterdir(), key=lambda part: int(part.name)):
            whole = pl.concat([whole, pl.scan_ipc(rest, glob=False)])
        # Given the stream, Polars would write to its descriptor, past any compressor.
        whole.sink_parquet(path := Path(folder, "whole"), metadata={_SCHEMA_KEY: json.dumps(table.types)})
        with open(path, "rb") as file:
            shutil.copyfileobj(file, stream)
    return table.height


def _polars() -> Any:
    if reason := why_unusable():
        raise FileError(f"Parquet needs Polars. {reason}")
    import polars

    return polars


PARQUET = FileFormat(
    "parquet",
    endings=("parquet", "pq"),
    is_text=False,
    unit="row",
    starts=starts,
    read=read,
    raw_records=raw_records,
    write_table=write_table,
)

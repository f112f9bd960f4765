"""The Parquet format. Polars is imported only once a file is read or written."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from docstore.errors import FileError
from docstore.formats.file_format import FileFormat
from docstore.formats.input_file import Reading
from docstore.formats.parquet.partitions import with_partitions
from docstore.formats.records import RecordBatch
from docstore.formats.typed_table import METADATA_KEY, TypedTable
from docstore.runtime.polars import why_unusable


def starts(head: bytes) -> bool:
    return head.startswith(b"PAR1\x15")


def read(reading: Reading, skip: int) -> Iterator[RecordBatch]:
    _require_polars()
    from docstore.formats.parquet.reader import batches

    return batches(reading, skip)


def _raw_records(reading: Reading) -> Iterator[list[bytes]]:
    _require_polars()
    from docstore.formats.parquet.raw_records import raw_records

    return raw_records(reading)


def write_table(table: TypedTable, stream: IO[bytes]) -> int:
    """Polars streams many frames into one file only from disk, so all but the first wait there."""
    import polars as pl

    if table.height and not table.types:
        raise FileError("the documents have no fields, and Parquet needs a column")
    with tempfile.TemporaryDirectory(prefix="docstore-") as folder:
        whole, rest = next(table.frames).lazy(), list[Path]()
        for frame in table.frames:
            rest.append(Path(folder, str(len(rest))))
            frame.write_ipc(rest[-1], compression="lz4")
        if rest:
            whole = pl.concat([whole, pl.scan_ipc(rest, glob=False)])
        # Given the stream, Polars would write to its descriptor, past any compressor.
        whole.sink_parquet(path := Path(folder, "whole"), metadata={METADATA_KEY: json.dumps(table.types)})
        with open(path, "rb") as file:
            shutil.copyfileobj(file, stream)
    return table.height


def _require_polars() -> None:
    if reason := why_unusable():
        raise FileError(f"Parquet needs Polars. {reason}")


PARQUET = FileFormat(
    "parquet",
    endings=("parquet", "pq"),
    is_text=False,
    unit="row",
    starts=starts,
    reconcile=with_partitions,
    read=read,
    raw_records=_raw_records,
    frame_reader="docstore.formats.parquet.frames",
    write_table=write_table,
)

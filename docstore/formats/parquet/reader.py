"""Parquet's rows as documents, made in Python."""

from collections.abc import Iterable, Iterator

import polars as pl

from docstore.formats.frames.arrow_values import raw_rows, row_converter
from docstore.formats.input_file import InputFile, Reading
from docstore.formats.parquet.pages import opened
from docstore.formats.records import RECORD_ERRORS, RecordBatch, as_stored, reject
from docstore.formats.typed_table import ValueType, needs_restoring, restored

BATCH_ROWS = 2**13


def batches(reading: Reading, skip: int) -> Iterator[RecordBatch]:
    with opened(reading) as parquet:
        for frame, first_line, types in parquet.pages(skip):
            for start in range(0, frame.height, BATCH_ROWS):
                rows = frame.slice(start, BATCH_ROWS)
                yield batch_of(
                    reading.file, rows, range(first_line + start, first_line + frame.height), types
                )


def batch_of(
    file: InputFile, frame: pl.DataFrame, lines: Iterable[int], types: dict[str, ValueType]
) -> RecordBatch:
    batch, convert = RecordBatch(), row_converter(frame.schema)
    changed = {name: kind for name, kind in types.items() if name in frame and needs_restoring(kind)}
    partition = {name: value for name, value in file.layout.items() if name not in frame}
    for line, row in zip(lines, raw_rows(frame), strict=False):
        try:
            document = convert(row)
            for name, kind in changed.items():
                document[name] = restored(document[name], kind)
            batch.add(line, as_stored(document | partition))
        except RECORD_ERRORS as error:
            batch.skipped.append(reject(file, line, error))
    return batch

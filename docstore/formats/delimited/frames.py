"""The second pass over a CSV or TSV file that `plain.py` has found Polars can read."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

import polars as pl

from docstore.formats.delimited import column_types, reader
from docstore.formats.delimited.column_types import ColumnType
from docstore.formats.delimited.layout import TableRow
from docstore.formats.delimited.plain import plain_rows
from docstore.formats.frames.record_frames import (
    RecordFrame,
    where_sure,
    with_others,
)
from docstore.formats.frames.typed_columns import (
    Typed,
    by_python,
    mostly_plain,
)
from docstore.formats.input_file import InputFile, LineBlock, Reading
from docstore.formats.records import RecordBatch
from docstore.formats.wanted import Wanted


def prepare(reading: Reading, skip: int) -> bool:
    found = reader.settled_survey(reading)
    if found.is_plain:
        found = replace(found, layout=replace(found.layout, lines_above=found.layout.lines_above + skip))
    reading.file = replace(reading.file, layout=found)
    return found.is_plain


def parse_frames(file: InputFile, block: LineBlock, wanted: Wanted) -> Iterator[RecordFrame]:
    found: reader.TableSurvey = file.layout
    rows = plain_rows(found.layout, block, is_checked=False)
    if rows is None or len(rows[0]) != rows[1].height:
        raise file.error(block.first_line, "the file was changed while it was being read")
    numbers, cells = rows
    columns = {
        name: _typed(texts, name, found.types[name])
        for name, texts in zip(found.layout.names, cells, strict=True)
        if wanted is None or name in wanted or found.types[name].is_asked_for
    }
    is_read = where_sure(pl.repeat(True, len(numbers), eager=True), columns)
    unread = zip(numbers.filter(~is_read), cells.filter(~is_read).fill_null("").rows(), strict=True)
    others = reader.converted(
        file, found, [TableRow(line, list(row), line) for line, row in unread], RecordBatch()
    )
    yield with_others(columns, is_read, numbers, others)


def _typed(texts: pl.Series, name: str, column: ColumnType) -> Typed:
    convert, kind = column_types.converter(name, column), column.kind or str
    if kind is str:  # Only an apostrophe can be the guard of a formula.
        is_guarded = texts.str.starts_with("'").fill_null(False)
        return Typed(texts, ~is_guarded if is_guarded.any() else None)
    is_usual = kind is datetime or (kind in (int, float) and column.decimal == "." and not column.currency)
    return (mostly_plain if is_usual else by_python)(texts, convert, kind)

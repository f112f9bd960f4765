"""Reading the lines of a log with Polars. Lines that are not ordinary go to the Python reader."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial

import polars as pl

from docstore.formats.frames.record_frames import (
    RecordFrame,
    capture,
    line_numbers,
    lines_of,
    where_sure,
    with_others,
)
from docstore.formats.frames.typed_columns import DTYPES, Typed, by_python, iso_times, times
from docstore.formats.input_file import InputFile, LineBlock, Reading
from docstore.formats.logs import field_types
from docstore.formats.logs.field_types import FieldType
from docstore.formats.logs.reader import layouts_of, read_lines, sections
from docstore.formats.records import RecordBatch
from docstore.formats.wanted import Wanted


def prepare(reading: Reading, skip: int) -> bool:
    return bool(reading.file.layout.is_mostly_ordinary)


def parse_frames(file: InputFile, block: LineBlock, wanted: Wanted) -> Iterator[RecordFrame]:
    for section in sections(file, block):
        layouts, lines = layouts_of(file, section), lines_of(section.data)
        if lines is None:
            lines = pl.Series(section.lines(file.format.decoding_errors))
        columns, is_read = {}, pl.repeat(False, len(lines), eager=True)
        if layouts:
            layout = layouts[file.layout.usual]
            # A time can fit the pattern and still not be valid, which makes its line a bad one.
            names = [
                name
                for name, kind in layout.fields.items()
                if wanted is None or name in wanted or kind.result is datetime
            ]
            texts, is_read = capture(lines, names, partial(layout.ordinary, file.layout.prefix))
            columns = {name: _typed(texts[name], layout.fields[name]) for name in names}
            is_read = where_sure(is_read, columns)
        numbers, others = line_numbers(section, lines), RecordBatch()
        unread = zip(numbers.filter(~is_read).to_list(), lines.filter(~is_read).to_list(), strict=True)
        read_lines(file, layouts, unread, others)
        yield with_others(columns, is_read, numbers, others, optional=("extra",))


def _typed(texts: pl.Series, kind: FieldType) -> Typed:
    convert = partial(_formatted_times, kind.time_pattern) if kind.time_pattern else _NATIVE.get(kind)
    values, is_sure = (
        Typed.unless_null(texts, convert(texts)) if convert else by_python(texts, kind.parse, kind.result)
    )
    return Typed(values if kind.default is None else values.fill_null(kind.default), is_sure)


def _formatted_times(pattern: str, texts: pl.Series) -> pl.Series:
    found = texts.str.to_datetime(pattern.replace(".%f", "%.f"), time_unit="us", strict=False, cache=False)
    return (found.dt.epoch("us") // 1000).cast(DTYPES[datetime])


def _times(texts: pl.Series) -> pl.Series:
    if texts.drop_nulls().head(1).str.contains("/", literal=True).all():
        return _common_times(field_types.TIME, texts)
    return iso_times(texts)


def _common_times(kind: FieldType, texts: pl.Series) -> pl.Series:
    clocks, rests = texts.str.head(20), texts.str.slice(20)
    return times(clocks, "%d/%b/%Y:%H:%M:%S", rests, lambda rest: kind.parse(f"01/Jan/1970:00:00:00{rest}"))


def _integers(texts: pl.Series) -> pl.Series:
    return texts.cast(pl.Int64)


def _decimals(exponent: str, texts: pl.Series) -> pl.Series:
    return (texts + exponent if exponent else texts).cast(pl.Float64)


def _since_epoch(units_per_second: int, texts: pl.Series) -> pl.Series:
    whole, fraction = texts.str.split_exact(".", 1).struct.unnest()
    thousandths = (fraction.fill_null("") + "000").str.head(3).cast(pl.Int64)
    return ((whole.cast(pl.Int64) * 1000 + thousandths) // units_per_second).cast(DTYPES[datetime])


# Each gives null for a text that it cannot read.
_NATIVE: dict[FieldType, Callable[[pl.Series], pl.Series]] = {
    field_types.TEXT: lambda texts: texts,
    field_types.VERBATIM: lambda texts: texts,
    field_types.INTEGER: _integers,
    field_types.BYTE_COUNT: _integers,
    field_types.DECIMAL: partial(_decimals, ""),
    field_types.MILLISECONDS: partial(_decimals, "e-3"),
    field_types.MICROSECONDS: partial(_decimals, "e-6"),
    field_types.TIME: _times,
    field_types.ZONELESS_TIME: partial(_common_times, field_types.ZONELESS_TIME),
    **{field_types.epoch_time(units): partial(_since_epoch, units) for units in (1, 10**3, 10**6)},
}

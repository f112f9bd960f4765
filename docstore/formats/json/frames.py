"""Reading JSON Lines with Polars, where most lines have the same flat fields in the same order."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

import polars as pl
from bson import ObjectId

from docstore.formats.frames.record_frames import (
    RecordFrame,
    are_column_names,
    as_frame,
    capture,
    line_numbers,
    lines_of,
    where_sure,
    with_others,
)
from docstore.formats.frames.typed_columns import (
    DTYPES,
    PLAIN_DECIMAL,
    PLAIN_INTEGER,
    PLAIN_TIME,
    Typed,
    by_python,
    fits,
    iso_times,
    mostly_plain,
)
from docstore.formats.input_file import InputFile, LineBlock, Reading
from docstore.formats.json import documents
from docstore.formats.json.field_types import with_types
from docstore.formats.wanted import Wanted

Shape = dict[str, type]

_MOST_FIELDS = 60
# The patterns before, inside and after a value's group. Text with an escape is left to Python.
_VALUES = {
    str: ('"', r'[^"\\\x00-\x1f]*', '"'),
    int: ("", PLAIN_INTEGER, ""),
    float: ("", PLAIN_DECIMAL, ""),
    bool: ("", "true|false", ""),
    datetime: (r'\{ ?"\$date" ?: ?"', PLAIN_TIME, r'" ?\}'),
    ObjectId: (r'\{ ?"\$oid" ?: ?"', "[0-9a-f]{24}", r'" ?\}'),
}


def prepare(reading: Reading, skip: int) -> bool:
    """Find the usual fields of the first lines. A later line with other fields is left to Python."""
    block = next(reading.blocks(length=2**15), None)
    lines = lines_of(block.data) if block else None
    if lines is None or not (shape := _usual_shape(lines.head(100).to_list())):
        return False
    reading.file = replace(reading.file, layout=shape)
    return 2 * fits(lines, _pattern(shape, [])[0]).sum() > len(lines)


def _usual_shape(lines: list[str]) -> Shape | None:
    records = []
    for line in lines:
        with suppress(ValueError, RecursionError):
            records += [record] if isinstance(record := json.loads(line), dict) else []
    if not records:
        return None
    names = Counter(map(tuple, records)).most_common(1)[0][0]
    shape = {}
    for name in names:
        kinds = Counter(_kind(record[name]) for record in records if record.get(name) is not None)
        shape[name] = kinds.most_common(1)[0][0] if kinds else str
    is_flat = len(shape) <= _MOST_FIELDS and _VALUES.keys() >= set(shape.values())
    # An _id goes first in its document, and is made into a key.
    is_keyed = "_id" not in shape or (names[0] == "_id" and shape["_id"] is ObjectId)
    return (
        shape
        if is_flat and is_keyed and are_column_names(names) and all(map(str.isprintable, names))
        else None
    )


def _kind(value: Any) -> type:
    marks = {("$date",): datetime, ("$oid",): ObjectId}
    return marks.get(tuple(value), dict) if isinstance(value, dict) else type(value)


def _pattern(shape: Shape, captured: list[str]) -> tuple[str, list[str]]:
    fields = []
    for name, kind in shape.items():
        before, inner, after = _VALUES[kind]
        value = f"{before}({'' if name in captured else '?:'}{inner}){after}"
        key = pl.escape_regex(json.dumps(name, ensure_ascii=False))
        fields.append(f"{key} ?: ?(?:{value}{'' if name == '_id' else '|null'}) ?")
    return rf"\{{ ?{', ?'.join(fields)}\}}", captured


def parse_frames(file: InputFile, block: LineBlock, wanted: Wanted) -> Iterator[RecordFrame]:
    shape: Shape = file.layout
    if (lines := lines_of(block.data)) is None:
        yield as_frame(documents.parse_block(file, block, wanted))
        return
    # A value that is not a valid time, or not of the type asked for, makes its line a bad one.
    checked = {name for name in shape if shape[name] is datetime or name in (file.options.types or ())}
    names = [name for name in shape if wanted is None or name in wanted or name in checked]
    texts, is_read = capture(lines, names, partial(_pattern, shape))
    columns = {name: _typed(file, name, texts[name]) for name in names}
    is_read = where_sure(is_read, columns)
    rest = b"" if is_read.all() else lines.set(is_read, "").str.join("\n").item().encode()
    others = documents.parse_block(
        file, block._replace(data=rest + b"\n" * block.data.endswith(b"\n")), wanted
    )
    yield with_others(columns, is_read, line_numbers(block, lines), others)


def _typed(file: InputFile, name: str, texts: pl.Series) -> Typed:
    kind, asked = file.layout[name], (file.options.types or {}).get(name)
    if asked and asked is not kind:
        if kind in (datetime, ObjectId):
            return Typed(texts, texts.is_null())

        def convert(text: str) -> Any:
            return with_types({name: text if kind is str else json.loads(text)}, file.options)[name]

        is_usual = kind is str and asked is not bool and not (asked is datetime and file.options.date_format)
        return (mostly_plain if is_usual else by_python)(texts, convert, asked)
    if kind is datetime:
        return Typed.unless_null(texts, iso_times(texts))
    if kind is ObjectId:
        return Typed(texts.str.decode("hex"))
    return Typed(texts == "true" if kind is bool else texts.cast(DTYPES[kind]))

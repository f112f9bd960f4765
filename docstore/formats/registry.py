"""The table of file formats. Detection tries them in this order."""

from collections.abc import Mapping
from pathlib import PurePath

from docstore.formats import logs, mongodump, raw_lines
from docstore.formats.delimited.reader import CSV, TSV
from docstore.formats.file_format import FileFormat
from docstore.formats.json.documents import JSON, JSON_LINES
from docstore.formats.options import one_of
from docstore.formats.parquet.files import PARQUET
from docstore.formats.paths import without_compression

FORMATS = {
    format.name: format
    for format in (
        logs.FORMAT,
        JSON_LINES,
        JSON,
        TSV,
        CSV,
        mongodump.FORMAT,
        PARQUET,
        raw_lines.FORMAT,
    )
}
OUTPUT_FORMATS = {name: format for name, format in FORMATS.items() if format.write or format.write_table}

_BY_ENDING = {ending: format for format in FORMATS.values() for ending in format.endings}


def format_named(name: object, choices: Mapping[str, FileFormat] = FORMATS) -> FileFormat:
    text = str(name).lower()
    return choices[one_of("format", _BY_ENDING[text].name if text in _BY_ENDING else text, list(choices))]


def format_in_name(file_name: str) -> FileFormat | None:
    """The format that a file's ending declares."""
    return _BY_ENDING.get(PurePath(without_compression(file_name.lower())).suffix[1:])

"""Which format a file has: the one asked for, else the one in its name, else the one in its first lines."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from docstore.formats import access_log, json_documents, mongodump
from docstore.formats.options import DELIMITED, FORMATS, Options, format_in_name
from docstore.formats.records import explain
from docstore.formats.source import LONGEST_RECORD, Paths, Source, file_names

HEAD_LENGTH = 2**16


def sources(paths: Paths, options: Mapping[str, Any]) -> list[Source]:
    """Every file is found and looked at before any is read in full."""
    parsed = Options.parse(options)
    return [_identify(Source.at(name, parsed)) for name in file_names(paths)]


def _identify(source: Source) -> Source:
    with source.open() as reading:
        raw = reading.binary().read(HEAD_LENGTH)
        format = source.options.format or format_in_name(source.path)
        if format == "bson" or (format is None and mongodump.starts_dump(raw)):
            return _checked(replace(source, format="bson"))
        stream = reading.text()
        head = stream.read(HEAD_LENGTH)
        if head.startswith("{") and "\n" not in head:
            head += stream.readline(LONGEST_RECORD) + stream.read(HEAD_LENGTH)
    _refuse_binary(source, raw, head)
    format = format or _format_in_text(source, head)
    if format in ("json", "jsonl"):
        format = "jsonl" if json_documents.has_one_document_a_line(head) else "json"
    return _checked(replace(source, format=format))


def _refuse_binary(source: Source, raw: bytes, head: str) -> None:
    for magic, kind in _NOT_TEXT.items():
        if raw.startswith(magic):
            raise source.error(None, f"this is {kind}")
    if "\0" in head[:4].strip("\0") or head.startswith(("\udcff\udcfe", "\udcfe\udcff")):
        raise source.error(None, explain(UnicodeError()))


def _format_in_text(source: Source, head: str) -> str:
    if source.options.for_tables():
        return "csv"
    lines = [line.strip(" ") for line in head.split("\n") if line.strip()][:100]
    if any(access_log.is_hit(line) for line in lines if not line.startswith(("{", '"'))):
        return "log"
    if head.lstrip().lstrip("[ \t\n").startswith(("{", "]")) or _holds_json_lines(lines):
        return "json"
    if not lines or source.path.name.lower().removesuffix(".gz").rstrip(".0123456789-").endswith("log"):
        return "log"
    for separator, format in ("\t", "tsv"), (",", "csv"), (";", "csv"):
        counts = {"".join(line.split('"')[::2]).count(separator) for line in lines[:20]}
        if len(lines) > 1 and len(counts) == 1 and counts != {0}:
            return format
    advice = f"pass format= with one of {', '.join(map(repr, FORMATS))}"
    raise source.error(None, f"neither the name nor the first lines show a known format: {advice}")


def _holds_json_lines(lines: list[str]) -> bool:
    return 2 * sum(line.startswith("{") and line.endswith("}") for line in lines) > len(lines)


def _checked(source: Source) -> Source:
    unused = [] if source.format in DELIMITED else source.options.for_tables()
    if source.format == "bson" and source.options.encoding:
        unused.append("encoding")
    if unused:
        raise source.error(None, f"{unused[0]}= does not apply to the {source.format} format")
    return source


_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Excel workbook: unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook: save it as CSV",
    b"\xfd7zXZ": "compressed with xz: unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd: unpack it, or use gzip",
    b"BZh91AY": "compressed with bzip2: unpack it, or use gzip",
    b"SQLite format 3\0": "a database: open a store with docstore.connect()",
}

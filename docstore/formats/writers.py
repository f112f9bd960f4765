"""Documents as JSON Lines, a JSON array, BSON or delimited text."""

import marshal
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from bson import Decimal128, ObjectId
from bson.errors import BSONError, InvalidDocument
from pymongo.errors import OperationFailure

from docstore.errors import FileError
from docstore.formats.cells import guard_formula
from docstore.formats.flat import flatten
from docstore.formats.options import DELIMITED, OUTPUT_FORMATS, check_fields, check_format, check_separator
from docstore.values import codec, extended_json
from docstore.values.codec import Document
from docstore.values.equivalents import WITH_EQUIVALENTS

_SPOOL_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Writer:
    format: str
    separator: str
    header: bool
    fields: list[str] | None

    @classmethod
    def of(cls, format: str, default_header: bool = True, **given: Any) -> "Writer":
        format = check_format(format, OUTPUT_FORMATS)
        for name, value in given.items():
            if name not in ("separator", "header", "fields"):
                raise TypeError(f"unknown option {name!r}: export takes format, separator, header and fields")
            if value is not None and format not in DELIMITED:
                raise ValueError(f"{name}= does not apply to the {format} format")
        separator, header, fields = map(given.get, ("separator", "header", "fields"))
        return cls(
            format,
            ("\t" if format == "tsv" else ",") if separator is None else check_separator(separator),
            default_header if header is None else bool(header),
            None if fields is None else check_fields(fields),
        )

    def write_bytes(self, documents: Iterable[Document], file: IO[bytes]) -> int:
        if self.format != "bson":
            return self._write(documents, lambda text: file.write(text.encode()))
        return sum(1 for body in _each(codec.encode, documents) if file.write(body))

    def write_text(self, documents: Iterable[Document], stream: IO[str]) -> int:
        if self.format == "bson":
            raise ValueError("BSON is not text, so it needs a path to be written to")
        return self._write(documents, stream.write)

    def _write(self, documents: Iterable[Document], write: Callable[[str], object]) -> int:
        if self.format in DELIMITED:
            return self._write_table(documents, write)
        count = 0
        for count, text in enumerate(_each(extended_json.dumps, documents), 1):
            write(f"{text}\n" if self.format == "jsonl" else f"{'[' if count == 1 else ','}\n{text}")
        if self.format == "json":
            write("\n]\n" if count else "[]\n")
        return count

    def _write_table(self, documents: Iterable[Document], write: Callable[[str], object]) -> int:
        """Any document may bring a new column, so the rows wait in a temporary file until all are known."""
        # A spreadsheet may also cut at the other usual separators, and find a formula after one.
        needs_quotes = re.compile(rf'[{re.escape(self.separator)}"\r\n]|^\s|\s$|[,;\t][=+@-]').search

        def quoted(text: str) -> str:
            return '"' + text.replace('"', '""') + '"' if needs_quotes(text) else text

        def cells(document: Document) -> dict[str, str]:
            return {name: quoted(_cell(value)) for name, value in flatten(document).items()}

        rows, seen, sizes, count = _each(cells, documents), dict[str, str](), [], 0
        with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
            while page := list(islice(rows, 100)):
                for row in page:
                    seen |= row
                sizes.append(spool.write(marshal.dumps(page)))
                count += len(page)
            names = self.fields or list(seen)
            if count and (unknown := [name for name in names if name not in seen]):
                raise FileError(
                    f"no document has the column {unknown[0]!r}. They have {', '.join(seen):.200}"
                )
            if self.header and names:
                write(self.separator.join(quoted(guard_formula(name)) for name in names) + "\n")
            spool.seek(0)
            for size in sizes:
                for row in marshal.loads(spool.read(size)):
                    write((self.separator.join([row.get(name, "") for name in names]) or '""') + "\n")
        return count


def _each(convert: Callable[[Document], Any], documents: Iterable[Document]) -> Iterator[Any]:
    for document in documents:
        try:
            try:
                converted = convert(document)
            except (TypeError, InvalidDocument):  # An inline row holds whatever reduce returned.
                converted = convert(codec.decode(codec.encode(document, WITH_EQUIVALENTS)))
        except (TypeError, ValueError, OverflowError, BSONError, OperationFailure) as error:
            identity = dict(document).get("_id")
            raise FileError(f"cannot export the document with _id {identity!r:.80}: {error}") from None
        yield converted


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return guard_formula(str(value))
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float):  # JavaScript's counts are floats.
        return repr(float(value)).removesuffix(".0") if math.isfinite(value) else str(Decimal128(str(value)))
    if isinstance(value, datetime):
        return extended_json.iso_text(value)
    return str(value) if isinstance(value, ObjectId | Decimal128) else extended_json.dumps(value)

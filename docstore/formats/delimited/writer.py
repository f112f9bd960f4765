"""Documents as CSV or TSV."""

import marshal
import math
import re
from collections.abc import Iterable
from datetime import datetime
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from bson import Decimal128, ObjectId

from docstore.errors import FileError
from docstore.formats.cells import guard_formula
from docstore.formats.flat import flatten
from docstore.formats.options import WriteOptions
from docstore.formats.output import SPOOL_BYTES, converted
from docstore.values import extended_json
from docstore.values.codec import Document


def write(usual_separator: str, documents: Iterable[Document], stream: IO[str], options: WriteOptions) -> int:
    """Any document may bring a new column, so the rows wait in a temporary file until all are known."""
    separator = options.separator or usual_separator
    # A spreadsheet may also cut at the other usual separators, and find a formula after one.
    needs_quotes = re.compile(rf'[{re.escape(separator)}"\r\n]|^\s|\s$|[,;\t][=+@-]').search

    def quoted(text: str) -> str:
        return '"' + text.replace('"', '""') + '"' if needs_quotes(text) else text

    def cells(document: Document) -> dict[str, str]:
        return {name: quoted(_cell(value)) for name, value in flatten(document).items()}

    rows, seen, sizes, count = converted(cells, documents), dict[str, str](), [], 0
    with SpooledTemporaryFile(SPOOL_BYTES) as spool:
        while page := list(islice(rows, 100)):
            for row in page:
                seen |= row
            sizes.append(spool.write(marshal.dumps(page)))
            count += len(page)
        names = options.fields or list(seen)
        if count and (unknown := [name for name in names if name not in seen]):
            raise FileError(f"no document has the column {unknown[0]!r}. They have {', '.join(seen):.200}")
        if options.header is not False and names:
            stream.write(separator.join(quoted(guard_formula(name)) for name in names) + "\n")
        spool.seek(0)
        for size in sizes:
            for row in marshal.loads(spool.read(size)):
                stream.write((separator.join([row.get(name, "") for name in names]) or '""') + "\n")
    return count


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

"""CSV and TSV, in two passes: one to judge the columns, and one to convert them."""

import math
import re
import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from docstore.formats.cells import is_missing
from docstore.formats.delimited import column_types, writer
from docstore.formats.delimited.column_types import ColumnProfile, ColumnType, Converter
from docstore.formats.delimited.layout import QuotingError, TableLayout, TableRow, find_layout, rows
from docstore.formats.delimited.nesting import nested
from docstore.formats.file_format import FileFormat
from docstore.formats.input_file import BLOCK_LENGTH, InputFile, Reading
from docstore.formats.readers import is_worth_polars
from docstore.formats.records import RECORD_ERRORS, RecordBatch, Skipped, as_stored, reject

# "All" is the label that pandas gives the margins of a pivot table.
_TOTAL = re.compile(r"(\w+ |sub-?)?totals?\b.*|(sum|summe|gesamt|overall):?|(?-i:All)", re.IGNORECASE)


@dataclass(frozen=True)
class TableSurvey:
    """What the first pass has found."""

    layout: TableLayout
    types: dict[str, ColumnType]
    last_row: TableRow | None
    warnings: list[str]
    is_plain: bool  # Whether Polars can read it.


def share_types(files: list[InputFile]) -> list[InputFile]:
    """Several tables are surveyed at once. A single one waits until it is read, as it may not have to be."""
    if len(files) == 1:
        return files
    profiled = []
    for file in files:
        with file.open() as reading:
            profiled.append(_survey(reading))
    return [replace(file, layout=found) for file, found in zip(files, _typed(files, profiled), strict=True)]


def _typed(
    files: list[InputFile], profiled: list[tuple[TableSurvey, list[ColumnProfile]]]
) -> list[TableSurvey]:
    marks = column_types.marks_by_column((found.layout.separator, columns) for found, columns in profiled)
    tables = []
    for file, (found, columns) in zip(files, profiled, strict=True):
        judged = column_types.judge(file, columns, found.layout.separator, marks) if columns else []
        found.warnings.extend(column.warning for column in judged if column.warning)
        tables.append(dict(zip(found.layout.names, judged, strict=True)))
    shared = column_types.shared(tables)
    return [replace(found, types=types) for (found, _), types in zip(profiled, shared, strict=True)]


def _survey(reading: Reading) -> tuple[TableSurvey, list[ColumnProfile]]:
    """The survey, still without types, and what they are judged on."""
    layout, warnings = find_layout(reading)
    plain = None
    if is_worth_polars(reading.file.text_size):
        from docstore.formats.delimited.plain import profile

        plain = profile(reading, layout)
    try:
        layout, columns, last_row = (layout, *plain) if plain else _profile(reading, layout)
    except QuotingError as error:
        line, problem = error.args
        advice = "a cell that opens with a quote must end with one, and double any inside it"
        raise reading.file.error(line, f"the row cannot be read ({problem}): {advice}") from None
    return TableSurvey(layout, {}, last_row, warnings, bool(plain)), columns


def raw_records(reading: Reading) -> Iterator[list[bytes]]:
    """The lines below the header. Equal cells under another header differ, so each line has a mark of it."""
    surveyed = reading.file.layout
    above = (surveyed.layout if surveyed else find_layout(reading)[0]).lines_above
    mark = b""
    for block in reading.blocks():
        lines, skipped = block.raw_lines(), max(0, above + 1 - block.first_line)
        if 0 < skipped <= len(lines):
            mark = b"%08x" % zlib.crc32(lines[skipped - 1])
        yield [mark + line if line else line for line in lines[skipped:]]


def settled_survey(reading: Reading) -> TableSurvey:
    """The survey that the second pass goes by."""
    found: TableSurvey = reading.file.layout or _typed([reading.file], [_survey(reading)])[0]
    reading.warnings = found.warnings
    if found.last_row and reading.file.options.skip_footer is None:
        _refuse_totals(reading, found, found.last_row)
    return found


def read(reading: Reading, skip: int) -> Iterator[RecordBatch]:
    found = settled_survey(reading)
    if found.layout.names:
        for page, skipped in _pages(
            reading, replace(found.layout, lines_above=found.layout.lines_above + skip)
        ):
            yield converted(reading.file, found, page, RecordBatch(skipped=skipped))


def converted(file: InputFile, found: TableSurvey, page: list[TableRow], batch: RecordBatch) -> RecordBatch:
    """The batch, with the rows added."""
    named = [
        (place, name, column_types.converter(name, found.types[name]))
        for place, name in enumerate(found.layout.names)
        if name
    ]
    for line, cells, _ in page:
        try:
            document = {name: to(cells[at]) if cells[at] else None for at, name, to in named}
            if file.options.nested:
                batch.add(line, as_stored(nested(document)))
                continue
            text = "".join(cells)
            is_plain = text.isascii() and len(text) < 2**16 and "_id" not in document
            batch.add(line, document if is_plain else as_stored(document))
        except RECORD_ERRORS as error:
            batch.skipped.append(reject(file, line, error))
    return batch


def _profile(
    reading: Reading, layout: TableLayout
) -> tuple[TableLayout, list[ColumnProfile], TableRow | None]:
    options = reading.file.options
    columns = [ColumnProfile(name, options.date_format, bool(options.nested)) for name in layout.names]
    last_row = None
    try:
        for page, _ in _pages(reading, layout):
            if page:
                last_row, lines = page[-1], [row.line for row in page]
                for column, texts in zip(
                    columns, zip(*(row.cells for row in page), strict=False), strict=False
                ):
                    column.observe(lines, texts)
    except QuotingError:
        # Most programs write TSV with no quoting, and there a quote is just a character.
        if layout.separator != "\t" or not layout.has_quoting:
            raise
        return _profile(reading, replace(layout, has_quoting=False))
    return layout, columns, last_row


def _pages(reading: Reading, layout: TableLayout) -> Iterator[tuple[list[TableRow], list[Skipped]]]:
    """The rows of data that fit the columns, some thousands at a time, and those that do not."""
    names, width = list(layout.names), len(layout.names)
    is_all_named = all(names)
    page: list[TableRow] = []
    skipped: list[Skipped] = []
    held = 0
    for row in _without_footer(rows(reading, layout), reading.file.options.skip_footer or 0):
        if (len(row.cells) != width or not is_all_named) and (problem := _misfit(row, layout)):
            skipped.append(reject(reading.file, row.line, problem))
        elif row.cells != names or width == 1:  # Files joined end to end repeat their header.
            page.append(row)
        held += sum(map(len, row.cells)) + 4 * len(row.cells) + 16
        if held > BLOCK_LENGTH:
            yield page, skipped
            page, skipped, held = [], [], 0
    yield page, skipped


def _misfit(row: TableRow, layout: TableLayout) -> str | None:
    width = len(layout.names)
    if not len(row.cells) >= width >= row.reach:
        found = f"{layout.separator.join(row.cells)!r:.60}"
        return f"expected {width} cells divided by {layout.separator!r}, and found {len(row.cells)}: {found}"
    for place, (name, cell) in enumerate(zip(layout.names, row.cells, strict=False), 1):
        if cell and not name:
            advice = "pass fields= with header=True to name it, or skip_rows= if the header is further down"
            return f"{cell!r:.60} is in column {place}, which has no name: {advice}"
    return None


def _without_footer(found: Iterator[TableRow], count: int) -> Iterator[TableRow]:
    waiting: deque[TableRow] = deque()
    for row in found:
        waiting.append(row)
        if len(waiting) > count:
            yield waiting.popleft()


def _refuse_totals(reading: Reading, found: TableSurvey, last: TableRow) -> None:
    """A last row that adds up, and is labelled as a total or not at all, would double every sum."""
    types = [found.types[name] for name in found.layout.names]
    labels = [cell for cell, it in zip(last.cells, types, strict=False) if it.kind is str and not it.is_empty]
    is_labelled = any(map(_TOTAL.fullmatch, last.cells))
    is_unlabelled = not last.cells[0] or is_missing(last.cells[0]) or (bool(labels) and not any(labels))
    if not (is_labelled or is_unlabelled):
        return
    convert = list(map(column_types.converter, found.layout.names, types))
    sums, counts = [0.0] * len(convert), [0] * len(convert)
    for page, _ in _pages(reading, found.layout):
        for place, (to, cells) in enumerate(
            zip(convert, zip(*(row.cells for row in page), strict=False), strict=False)
        ):
            if types[place].kind in (int, float) and last.cells[place]:
                amounts = [amount for cell in cells if (amount := _amount(to, cell))]
                sums[place] += sum(amounts)
                counts[place] += len(amounts)
    if (sums[0], counts[0]) == (1 + 2 + 3, 3):  # Three row numbers add up by chance.
        sums[0] = 0
    if not is_labelled:  # One equal amount above it may be chance.
        sums = [total if count > 2 else 0 for total, count in zip(sums, counts, strict=True)]
    claimed = (_amount(to, cell) for to, cell in zip(convert, last.cells, strict=False))
    if any(
        claim and math.isclose(total, 2 * claim, rel_tol=1e-3)
        for total, claim in zip(sums, claimed, strict=True)
    ):
        advice = "pass skip_footer=1 to leave it out, or skip_footer=0 to load it"
        raise reading.file.error(last.line, f"the last row holds the totals of the others: {advice}")


def _amount(convert: Converter, cell: str) -> float:
    try:
        value = convert(cell)
    except ValueError:
        return 0
    return value if isinstance(value, int | float) else 0


def _divides_evenly(separators: str, lines: list[str]) -> bool:
    unquoted = ["".join(line.split('"')[::2]) for line in lines[:20]]
    counts = ({line.count(separator) for line in unquoted} for separator in separators)
    return len(lines) > 1 and any(len(found) == 1 and found != {0} for found in counts)


CSV = FileFormat(
    "csv",
    endings=("csv",),
    options=(
        "fields",
        "separator",
        "header",
        "skip_rows",
        "skip_footer",
        "decimal",
        "date_format",
        "types",
        "nested",
    ),
    recognises=partial(_divides_evenly, ",;"),
    reconcile=share_types,
    read=read,
    raw_records=raw_records,
    frame_reader="docstore.formats.delimited.frames",
    write=partial(writer.write, ","),
)
TSV = replace(
    CSV,
    name="tsv",
    endings=("tsv", "tab"),
    recognises=partial(_divides_evenly, "\t"),
    write=partial(writer.write, "\t"),
)

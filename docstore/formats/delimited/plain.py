"""The first pass over a large CSV or TSV file, with Polars. It finds out whether the table is plain: whether
every line is as wide as the header, with no spaces around its cells and no quotes but whole ones."""

import polars as pl

from docstore.formats.delimited.column_types import ColumnProfile
from docstore.formats.delimited.layout import TableLayout, TableRow
from docstore.formats.frames.record_frames import (
    LONGEST_LINE,
    are_column_names,
    line_numbers,
    lines_of,
)
from docstore.formats.frames.typed_columns import (
    PLAIN_DECIMAL,
    PLAIN_INTEGER,
    PLAIN_TIME,
    fits,
    iso_times,
)
from docstore.formats.input_file import FRAME_BLOCK_LENGTH, LineBlock, Reading

_MOST_COLUMNS = 200  # Each has a fixed cost, and makes the pattern of a row larger.
_SPACE = r"\s\x1c-\x1f\x{feff}"  # What Python strips from a cell.


def profile(reading: Reading, layout: TableLayout) -> tuple[list[ColumnProfile], TableRow | None] | None:
    """The first pass, or None if the table is not plain."""
    options, names = reading.file.options, layout.names
    if (
        options.skip_footer
        or options.date_format
        or options.nested
        or not layout.separator.isascii()
        or layout.separator == " "
    ):
        return None
    if not 2 <= len(names) <= _MOST_COLUMNS or "_id" in names or not are_column_names(names):
        return None
    columns, last_row = [ColumnProfile(name, None) for name in names], None
    for block in reading.blocks(length=FRAME_BLOCK_LENGTH):
        if (found := plain_rows(layout, block, is_checked=True)) is None:
            return None
        numbers, cells = found
        for column, texts in zip(columns, cells, strict=True):
            if not column.is_plainly_text():
                column.observe(*_representatives(numbers, texts))
        if len(numbers):
            last_row = TableRow(numbers[-1], [cell or "" for cell in cells.row(-1)], numbers[-1])
    return columns, last_row


def _representatives(numbers: pl.Series, texts: pl.Series) -> tuple[list[int], list[str], list[int]]:
    """The first line and text, and the count, of each group of cells that are surely of one kind."""
    rows = pl.DataFrame({"line": numbers, "text": texts}).drop_nulls()
    texts, group = rows["text"], rows["text"]
    # No cell of a plain table starts with a space, so these names are free.
    for name, pattern in ((" integer", PLAIN_INTEGER), (" point", PLAIN_DECIMAL)):
        group = group.set(fits(texts, pattern), name)
    group = group.set(fits(texts, r"-?[1-9][0-9]{0,2}\.[0-9]{3}"), " point or thousands")
    if (is_time := fits(texts, PLAIN_TIME)).any():
        group = group.set(iso_times(texts.set(~is_time, None)).is_not_null(), " time")
    found = rows.group_by(group.alias("group"), maintain_order=True).agg(pl.all().first(), pl.len())
    return found["line"].to_list(), found["text"].to_list(), found["len"].to_list()


def plain_rows(
    layout: TableLayout, block: LineBlock, is_checked: bool
) -> tuple[pl.Series, pl.DataFrame] | None:
    """The line and the cells of each row of data, with null for an empty cell."""
    if (lines := lines_of(block.data)) is None:
        return None
    numbers = line_numbers(block, lines)
    is_row = (numbers > layout.lines_above) & (lines != "")
    numbers, lines = numbers.filter(is_row), lines.filter(is_row)
    if is_checked and not (fits(lines, _row_pattern(layout)) & (lines.str.len_bytes() <= LONGEST_LINE)).all():
        return None
    names = [str(place) for place in range(len(layout.names))]
    text = block.data if is_row.all() else lines.str.join("\n").item().encode()
    header = layout.separator.join(f'"{name}"' for name in names).encode()
    cells = pl.read_csv(header + b"\n" + text, separator=layout.separator, infer_schema=False, null_values="")
    # Files joined end to end repeat their header.
    is_header = pl.all_horizontal(pl.nth(place).eq_missing(name) for place, name in enumerate(layout.names))
    is_data = cells.select(~is_header & pl.any_horizontal(pl.all().is_not_null())).to_series()
    return (numbers, cells) if is_data.all() else (numbers.filter(is_data), cells.filter(is_data))


def _row_pattern(layout: TableLayout) -> str:
    separator = rf"\x{ord(layout.separator):02x}"
    edge, inner = rf'[^"\x00{separator}{_SPACE}]', rf'[^"\x00{separator}]'
    quoted_edge, quoted_inner = rf'(?:[^"\x00{_SPACE}]|"")', r'(?:[^"\x00]|"")'
    cell = f'(?:{edge}(?:{inner}*{edge})?|"(?:{quoted_edge}(?:{quoted_inner}*{quoted_edge})?)?")?'
    return f"{cell}(?:{separator}{cell}){{{len(layout.names) - 1}}}"

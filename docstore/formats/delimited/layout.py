"""Where the table is in delimited text: its separator, its header, and what stands above it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import Any, NamedTuple

from docstore.formats.cells import family_of, is_missing, unguard_formula
from docstore.formats.input_file import InputFile, Reading
from docstore.formats.records import explain
from docstore.values.codec import MAX_BYTES

_SAMPLE_ROWS = 100
_LONGEST_LINE = 2 * MAX_BYTES  # Quotes are doubled.
_MOST_CELLS = 2**21  # The names of so many would fill a document.
_SEPARATORS = "\t,;|"
_QUOTED_CELL = re.compile(r'(?<![^\W_])"([^"]*(?:""[^"]*)*)"')
_BRACKETED = re.compile(r"\[.*\]|\(.*\)")
_DASHES = re.compile(r"[-\u2013\u2014]+")
_NO_LABEL = re.compile(rf"|units?:?|{_DASHES.pattern}|{_BRACKETED.pattern}", re.IGNORECASE)
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\t,;]*\r?\n?')


class TableRow(NamedTuple):
    line: int
    cells: list[str]
    last_line: int

    @property
    def reach(self) -> int:
        """How many cells it has, without empty ones at the end."""
        return max((place for place, cell in enumerate(self.cells, 1) if cell), default=0)


@dataclass(frozen=True)
class TableLayout:
    separator: str
    lines_above: int  # The number of lines before the first row of data.
    names: tuple[str, ...] = ()
    has_quoting: bool = True


class QuotingError(Exception):
    """Its arguments are the row's line and the problem."""


def rows(reading: Reading, layout: TableLayout, strict: bool = True) -> Iterator[TableRow]:
    """The rows that are not blank. Spaces around a cell are dropped, unless they are inside its quotes."""
    # The limit belongs to the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    stream, raw = reading.text(newline=""), list[str]()

    def lines() -> Iterator[str]:
        for text in islice(iter(lambda: stream.readline(_LONGEST_LINE), ""), layout.lines_above, None):
            if len(text) > _MOST_CELLS and _is_too_large(text, layout.separator, is_in_cell=bool(raw)):
                raise reading.file.error(line, "the row is over the 16 MiB limit of a document")
            raw.append(text)  # Files that were joined end to end keep their byte order marks.
            yield text if len(raw) > 1 else text.removeprefix("\ufeff")

    quoting: Any = csv.QUOTE_MINIMAL if layout.has_quoting else csv.QUOTE_NONE
    reader = csv.reader(
        lines(), delimiter=layout.separator, quoting=quoting, skipinitialspace=True, strict=strict
    )
    line = layout.lines_above + 1
    try:
        for found in reader:
            cells = list(map(str.strip, found))
            if cells != found:
                quoted = set(_QUOTED_CELL.findall("".join(raw)))
                cells = [cell if cell.replace('"', '""') in quoted else cell.strip() for cell in found]
            if (
                strict
                and layout.has_quoting
                and (len(raw) > 1 or len(found) < len(layout.names))
                and _has_stray_quote(raw, layout)
            ):
                raise csv.Error("a stray quote joins it to the next")
            is_joined_header = raw[0].startswith("\ufeff") and tuple(cells) == layout.names
            if (any(cells) and not is_joined_header) or (len(layout.names) == 1 and raw[0].startswith('""')):
                yield TableRow(line, cells, line + len(raw) - 1)
            line += len(raw)
            raw.clear()
    except csv.Error as error:
        if strict:
            raise QuotingError(line, str(error)) from None
        # A sample just ends at a cell that is over the limit. Reading the table then reports it.


def _is_too_large(text: str, separator: str, is_in_cell: bool) -> bool:
    """Cutting such a line into cells would take many times its size in memory."""
    if len(text) == _LONGEST_LINE:
        return True
    if is_in_cell or text.count(separator) <= _MOST_CELLS:
        return False
    return _QUOTED_CELL.sub("", text).partition('"')[0].count(separator) > _MOST_CELLS


def _has_stray_quote(lines: list[str], layout: TableLayout) -> bool:
    """Whether the first and last lines of a short or many-lined TSV row are whole rows without quoting."""
    first, last = lines[0], lines[-1]
    is_as_wide = first.count("\t") == last.count("\t") >= len(layout.names) - 1 > 0
    is_indented = last.startswith("\t") and not first.startswith("\t")  # That is a line of a text.
    return layout.separator == "\t" and is_as_wide and not is_indented


def find_layout(reading: Reading) -> tuple[TableLayout, list[str]]:
    """The layout, and any warnings about it."""
    file, options = reading.file, reading.file.options
    hint = _EXCEL_HINT.fullmatch(reading.text(newline="").readline(100))
    above = max(options.skip_rows or 0, bool(hint))
    given = options.separator or (hint and hint[1])
    samples = {
        separator: list(islice(rows(reading, TableLayout(separator, above), strict=False), _SAMPLE_ROWS))
        for separator in given or _SEPARATORS
    }
    if options.skip_rows is None and not options.fields:
        samples = {separator: _without_comments(sample) for separator, sample in samples.items()}
    separator = given or _separator(file, samples)
    layout, sample = TableLayout(separator, above), samples[separator]
    if not sample:
        return layout, []
    if options.fields:
        has_header = sample[0].cells == list(options.fields) if options.header is None else options.header
        return replace(
            layout, names=tuple(options.fields), lines_above=sample[0].last_line if has_header else above
        ), []
    if options.header is False:
        raise file.error(None, "with header=False, name the columns with fields=")
    header, *data = sample[_header_place(file, sample) :]
    if options.header is None and _is_data(header, data):
        advice = "name the columns with fields=, or pass header=True if it is the header"
        raise file.error(header.line, f"the first row looks like data: {advice}")
    names = _names(file, header)
    if options.header is None:
        _refuse_units(file, names, data)
    warnings = list(_one_column_warnings(file, samples)) if header.reach == 1 and not given else []
    return replace(layout, names=names, lines_above=header.last_line), warnings


def _without_comments(sample: list[TableRow]) -> list[TableRow]:
    """Drop the `#` lines above the table.

    One that is as wide as the table, such as `#id,name`, is its header. The exception is a line such as
    `# Made on March 5, 2024`: it has a space after the `#`, and the next row has names above numbers."""
    marked = _hash_rows(sample)
    if not 0 < len(marked) < len(sample):
        return sample
    first, *below = sample[len(marked) :]
    names = [name for name, _ in _typed_columns(first, below)]
    has_names = bool(names) and all(family_of(name) == "text" and not is_missing(name) for name in names)
    for place, row in enumerate(marked):
        if len(first.cells) >= row.reach >= first.reach and not (has_names and row.cells[0].startswith("# ")):
            return sample[place:]
    return [first, *below]


def _hash_rows(sample: list[TableRow]) -> list[TableRow]:
    """The rows at the top that start with `#`."""
    return list(takewhile(lambda row: row.cells[0].startswith("#"), sample))


def _refuse_units(file: InputFile, names: tuple[str, ...], data: list[TableRow]) -> None:
    """A row of units, such as `,kg,%`, would load as a document and turn its columns into text.

    It has no number or date where the rows below do. A row of data may lack those too, as `Ann,absent,absent`
    does, but then it has a label and one word for what is lacking."""
    if len(data) < 3 or len(names) < 2:
        return
    first, *below = data
    typed = _column_families(below, min(len(names), len(first.cells)))
    units = {names[place]: cell for place in typed if (cell := first.cells[place])}
    if any(family_of(cell) != "text" or name in (file.options.types or ()) for name, cell in units.items()):
        return
    words = {cell for cell in units.values() if not is_missing(cell)}
    labels = [cell for place, cell in enumerate(first.cells) if place not in typed]
    if all(map(_NO_LABEL.fullmatch, labels)):
        are_units = bool(words) or any(map(_DASHES.fullmatch, units.values()))
    else:
        are_units = len(words) > 1 or any(map(_BRACKETED.fullmatch, words))
    if are_units:
        shown = ", ".join(map(repr, list(units.values())[:3]))
        advice = f"To leave it out, pass skip_rows={first.last_line}, fields={list(names)}"
        problem = f"the row under the header looks like units ({shown:.60}), not data"
        raise file.error(first.line, f"{problem}. {advice}. To load it, pass header=True")


def _one_column_warnings(file: InputFile, samples: dict[str, list[TableRow]]) -> Iterator[str]:
    for separator, sample in samples.items():
        widths = {len(row.cells) for row in sample[1:]}
        if len(sample) > 2 and len(widths) == 1 and widths != {1}:
            advice = "If the first row is a title, pass skip_rows=1"
            yield str(
                file.error(None, f"read as one column, though {separator!r} divides its rows. {advice}")
            )


def _separator(file: InputFile, samples: dict[str, list[TableRow]]) -> str:
    """The one that gives most rows as many cells as the header has. The name's own wins where none does."""
    usual = "\t" if file.format.name == "tsv" else ","
    fits = {separator: _fit(file, sample) for separator, sample in samples.items()}
    best = [separator for separator, fit in fits.items() if fit == max(fits.values())]
    if not fits[best[0]]:
        return usual
    if len(best) > 1 and best[0] != "\t" and best[1] != "|":
        raise file.error(None, f"both {best[0]!r} and {best[1]!r} divide the rows evenly: pass separator=")
    return best[0]


def _fit(file: InputFile, sample: list[TableRow]) -> float:
    fields = file.options.fields
    if not sample:
        return 0
    place = _table_start(sample) if file.options.skip_rows is None and not fields else 0
    if place and not _is_clearly_titled(sample, place):
        place = 0
    width = len(fields or sample[place].cells)
    if width < 2:
        return 0
    return sum(len(row.cells) >= width >= row.reach for row in sample[place:]) / len(sample[place:])


def _header_place(file: InputFile, sample: list[TableRow]) -> int:
    place = _table_start(sample) if file.options.skip_rows is None else 0
    if place and not _is_clearly_titled(sample, place):
        line = sample[place].line
        advice = f"If the header is line {line}, pass skip_rows={line - 1}; if this is, pass skip_rows=0"
        raise file.error(sample[0].line, f"the row has fewer cells than those below, like a title. {advice}")
    return place


def _table_start(sample: list[TableRow]) -> int:
    """The first row as wide as most are, if it can be a header."""
    counts = Counter(row.reach for row in sample[len(_hash_rows(sample)) :] or sample)
    usual = max(counts, key=lambda reach: (counts[reach], reach))
    place = next(place for place, row in enumerate(sample) if row.reach >= usual)
    return 0 if _is_data(sample[place], sample[place + 1 :]) else place


def _is_clearly_titled(sample: list[TableRow], place: int) -> bool:
    """Whether an empty row, or names above numbers, show that the rows above are a title."""
    header, data = sample[place], sample[place + 1 :]
    if header.line > sample[place - 1].last_line + 1:
        return True
    is_one_cell = all(sum(map(bool, row.cells)) == 1 for row in sample[:place])
    return is_one_cell and any(family_of(name) != family for name, family in _typed_columns(header, data))


def _is_data(first: TableRow, below: list[TableRow]) -> bool:
    """Whether it has numbers or dates wherever the rows below do. Years and 0, 1, 2 are common as names."""
    columns = _typed_columns(first, below or [first])
    if not columns or any(family_of(name) != family for name, family in columns):
        return False
    names = [name for name, _ in columns]
    are_years = all(re.fullmatch(r"(19|20)\d\d", name) for name in names)
    return len(names) < 2 or not (are_years or names == [str(number) for number in range(len(names))])


def _typed_columns(first: TableRow, below: list[TableRow]) -> list[tuple[str, str]]:
    """The first row's cell, and the family of those below, for each column of numbers or of dates."""
    families = _column_families(below, len(first.cells))
    return [(first.cells[place], family) for place, family in families.items() if first.cells[place]]


def _column_families(sample: list[TableRow], width: int) -> dict[int, str]:
    """By place, "number" or "date" for each column that holds only those."""
    found = {}
    for place in range(width):
        cells = (cell for row in sample for cell in row.cells[place : place + 1])
        families = {family_of(cell) for cell in cells if cell and not is_missing(cell)}
        if families in ({"number"}, {"date"}):
            found[place] = families.pop()
    return found


def _names(file: InputFile, header: TableRow) -> tuple[str, ...]:
    """pandas and R write their row labels under no name."""
    names = [unguard_formula(name.strip()) for name in header.cells[: header.reach]]
    names[0] = names[0] or "index"
    if re.search("[\0\udc80-\udcff]", "".join(names)):
        raise file.error(header.line, explain(UnicodeError()))
    for name, count in Counter(names).items():
        if name and count > 1:
            advice = "pass fields= with header=True to rename them, or skip_rows= if this is not the header"
            raise file.error(header.line, f"{count} columns are named {name!r}: {advice}")
    return tuple(names)

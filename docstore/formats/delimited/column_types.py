"""One type for each column of delimited text, judged on all of its cells in all the files of a load."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from bson import ObjectId

from docstore.formats import cells
from docstore.formats.cells import INTEGERS, NUMBERS
from docstore.formats.delimited.nesting import to_array
from docstore.formats.input_file import InputFile

Converter = Callable[[str], Any]
NumberMarks = dict[tuple[str, str], set[str]]  # The decimal marks that a load shows, by separator and column.

_ANY_NUMBER = NUMBERS["."] | NUMBERS[","]
# No list of whole numbers holds such an item as this.
_SURELY_A_FRACTION = re.compile(r",0\d|\d[. '\u2019\u00a0\u202f]\d|^[\u2212-]")


class ColumnProfile:
    """The kinds of cell that a column holds, with the first of each."""

    def __init__(self, name: str, date_format: str | None, may_hold_arrays: bool = False) -> None:
        self.name = name
        self.date_format = date_format  # None, once a cell does not fit it.
        self.may_hold_arrays = may_hold_arrays  # False, once a cell is not one.
        self.kinds: Counter[str] = Counter()
        self.has_missing = False  # Whether a cell is n/a or the like, which `kinds` leaves out.
        self.currencies: dict[str, tuple[int, str]] = {}  # The first number with each sign, or with none.
        self.comma_places: set[int] = set()  # How many digits follow a decimal comma. 0 is for a sure one.
        self._first: dict[str, tuple[int, str]] = {}

    def observe(self, lines: Sequence[int], texts: Sequence[str], repeats: Sequence[int] = ()) -> None:
        """With `repeats`, the texts differ, and each stands for so many cells of its kind."""
        counts = dict(zip(texts, repeats, strict=True)) if repeats else Counter(texts)
        counts.pop("", None)
        if self.date_format and not _all_dates(counts, self.date_format):
            self.date_format = None
        self.may_hold_arrays = self.may_hold_arrays and _all_arrays(counts)
        if self.is_plainly_text():
            return
        for text, count in counts.items():
            kind, number, currency = cells.kind_of(text), text, ""
            if kind == "missing":
                self.has_missing = True
                continue
            if kind == "text":
                number, currency = cells.without_currency(text)
                kind = cells.kind_of(number) if currency else kind
            if kind == "comma":
                is_sure = currency or _SURELY_A_FRACTION.search(number)
                self.comma_places.add(0 if is_sure else len(number.partition(",")[2]))
            if kind in _ANY_NUMBER and currency not in self.currencies:
                self.currencies[currency] = lines[texts.index(text)], text
            self.kinds[kind] += count
            if kind not in self._first:
                self._first[kind] = lines[texts.index(text)], text

    def is_plainly_text(self) -> bool:
        """Then its other cells cannot change its type, and it needs no warning."""
        return self.kinds["text"] > 100 + self.kinds.total() // 2

    def holds_only(self, kinds: set[str]) -> bool:
        is_sure = bool(self._first.keys() - cells.AMBIGUOUS)
        return is_sure and self._first.keys() <= kinds and len(self.currencies) < 2

    def first(self, kinds: set[str]) -> tuple[int, str] | None:
        return min((self._first[kind] for kind in kinds & self._first.keys()), default=None)

    def marks(self) -> set[str]:
        """The decimal marks that some cell shows beyond doubt."""
        shown = {".": {"point", "thousands_commas"}, ",": {"comma"}}
        return {mark for mark, kinds in shown.items() if self.first(kinds)}


class ColumnType(NamedTuple):
    kind: type | None  # None for a column with no value that shows its type.
    decimal: str = "."
    currency: str = ""
    has_missing: bool = False
    is_empty: bool = False  # Whether no cell has a value, so that later rows may have any type.
    is_not_finite: bool = False  # Whether it holds just NaN and inf, which are numbers only beside others.
    date_format: str | None = None
    is_asked_for: bool = False  # Then a cell that does not fit is a bad record.
    warning: str | None = None


def marks_by_column(tables: Iterable[tuple[str, list[ColumnProfile]]]) -> NumberMarks:
    """Files with different separators may come from different countries, so each kind has its own."""
    found: NumberMarks = defaultdict(set)
    for separator, columns in tables:
        for column in columns:
            found[separator, column.name] |= column.marks() if column.holds_only(_ANY_NUMBER) else set()
    return found


def judge(
    file: InputFile, columns: list[ColumnProfile], separator: str, load_marks: NumberMarks
) -> list[ColumnType]:
    types, date_format = file.options.types or {}, file.options.date_format
    for name in types.keys() - {column.name for column in columns}:
        raise file.error(None, f"types= names {name!r}, and the file has no such column")
    dated = {column for column in columns if column.date_format and column.kinds and column.name not in types}
    if date_format and not dated and datetime not in types.values() and any(it.kinds for it in columns):
        raise file.error(None, f"no column has all its cells in the date_format {date_format!r}")
    numeric = {column for column in columns if column.name not in types and column.holds_only(_ANY_NUMBER)}
    file_marks = set().union(*(column.marks() for column in numeric))
    judged = []
    for column in columns:
        asked = types.get(column.name, datetime if column in dated else None)
        is_number = asked in (int, float) or (column in numeric and not asked)
        marks = file_marks or load_marks[separator, column.name]
        decimal = _decimal_mark(file, column, separator, marks) if is_number else "."
        found = ColumnType(None, decimal, min(column.currencies, default=""), column.has_missing)
        if asked:
            judged.append(found._replace(kind=asked, date_format=date_format, is_asked_for=True))
        elif column.may_hold_arrays and column.kinds:
            judged.append(found._replace(kind=list))
        elif kind := _shown_type(column, decimal):
            judged.append(found._replace(kind=kind))
        elif column.kinds.keys() <= {"not_finite"}:
            judged.append(found._replace(is_not_finite=bool(column.kinds), is_empty=not column.kinds))
        else:
            judged.append(found._replace(kind=str, warning=_why_text(file, column, decimal)))
    return judged


def _shown_type(column: ColumnProfile, decimal: str) -> type | None:
    kinds = {int: INTEGERS[decimal], float: NUMBERS[decimal], datetime: {"date"}, ObjectId: {"object_id"}}
    return next((kind for kind, spellings in kinds.items() if column.holds_only(spellings)), None)


def shared(tables: list[dict[str, ColumnType]]) -> list[dict[str, ColumnType]]:
    """Columns of one name get the type that holds them all. Each file keeps its own way to spell it."""
    kinds: defaultdict[str, set[type]] = defaultdict(set)
    currencies: defaultdict[str, set[str]] = defaultdict(set)
    not_finite = set()
    for table in tables:
        for name, column in table.items():
            if column.kind:
                kinds[name].add(column.kind)
                currencies[name].add(column.currency)
            elif column.is_not_finite:
                not_finite.add(name)

    def widest(name: str) -> type:
        found = kinds[name] | ({float} if name in not_finite and kinds[name] else set())
        if len(currencies[name]) > 1:
            return str
        return float if found == {int, float} else found.pop() if len(found) == 1 else str

    return [
        {
            name: it if it.is_asked_for and it.kind is not datetime else it._replace(kind=widest(name))
            for name, it in table.items()
        }
        for table in tables
    ]


def converter(name: str, column: ColumnType) -> Converter:
    """The function that converts a cell of the column, unless the cell is empty."""
    if column.kind is str:
        return cells.unguard_formula
    convert = _checked(name, column) if column.is_asked_for else _plain_converter(column)
    if not (column.has_missing or column.currency or column.is_asked_for):
        return convert

    def convert_marked(cell: str) -> Any:
        if cells.is_missing(cell):
            return None
        number, currency = cells.without_currency(cell)
        return convert(number if currency == column.currency else cell)

    return convert_marked


def _plain_converter(column: ColumnType) -> Converter:
    if column.kind is datetime:
        return partial(_date, pattern=column.date_format)
    if column.kind is bool:
        return cells.to_flag
    if column.kind is list:
        return to_array
    if column.kind is ObjectId:
        return cells.to_object_id
    return partial(cells.to_integer if column.kind is int else cells.to_float, decimal=column.decimal)


def _date(cell: str, pattern: str | None) -> datetime:
    """A small number is a year or a spreadsheet's serial date, and no time since the epoch."""
    if not pattern and cells.PLAIN_NUMBER.fullmatch(cell) and 0 < abs(float(cell)) < 10**8:
        raise ValueError
    return cells.asked_date(cell, pattern)


def _checked(name: str, column: ColumnType) -> Converter:
    convert, kind = _plain_converter(column), column.kind or str
    spellings = (INTEGERS if kind is int else NUMBERS)[column.decimal] | {"code"}

    def convert_or_refuse(cell: str) -> Any:
        with suppress(ValueError, OverflowError):
            if kind in (datetime, bool) or cells.kind_of(cell) in spellings:
                return convert(cell)
        raise ValueError(f"{cell!r:.60} in column {name!r} is not a valid {kind.__name__}")

    return convert_or_refuse


def _decimal_mark(file: InputFile, column: ColumnProfile, separator: str, other_marks: set[str]) -> str:
    """Between commas, a quoted "1,5" may as well be a list, unless the column's digits show otherwise."""
    if file.options.decimal:
        return file.options.decimal
    marks = column.marks() or other_marks
    if len(column.marks()) > 1:
        return "."
    places = column.comma_places
    is_no_list = separator != "," or 0 in places or (len(places) == 1 and places != {1})
    if marks == {"."} or (marks == {","} and is_no_list):
        return min(marks)
    if (
        len(marks) != 1
        and column.currencies
        and column.currencies.keys() <= cells.SIGNS_WITH_POINT
        and separator != ";"
    ):
        return "."
    unclear = {"comma", "comma_or_thousands"} | ({"point_or_thousands"} if separator == ";" else set())
    if doubt := column.first(unclear):
        advice = f"pass decimal=',' or decimal='.' for its decimal mark, or types={{{column.name!r}: str}}"
        raise file.error(doubt[0], f"{doubt[1]!r} in column {column.name!r} can be read two ways: {advice}")
    return "."


def _why_text(file: InputFile, column: ColumnProfile, decimal: str) -> str | None:
    """A warning for a column that someone would expect to be numbers or dates."""
    if len(column.currencies) > 1 and column.kinds.keys() <= _ANY_NUMBER:
        (_, one), (line, other) = sorted(column.currencies.values())[:2]
        problem = f"{one!r} and {other!r} do not have the same currency sign"
        return str(file.error(line, f"column {column.name!r} is text: {problem}"))
    if column.holds_only({"other_date", "date"}) and (odd := column.first({"other_date"})):
        advice = "To read dates, pass their pattern, as in date_format='%d/%m/%Y'"
        return str(
            file.error(odd[0], f"column {column.name!r} is text: {odd[1]!r} is not an ISO date. {advice}")
        )
    for kinds, wanted, kind in (NUMBERS[decimal], "a number", "float"), ({"date"}, "an ISO date", "datetime"):
        odd = column.first(set(column.kinds) - kinds)
        if (
            odd
            and not column.kinds["code"]
            and 2 * sum(column.kinds[k] for k in kinds) > column.kinds.total()
        ):
            advice = f"To settle it, pass types={{{column.name!r}: str}}, or {kind} with on_error='skip'"
            return str(
                file.error(
                    odd[0], f"column {column.name!r} is text: {odd[1]!r:.60} is not {wanted}. {advice}"
                )
            )
    return None


def _all_dates(texts: Iterable[str], pattern: str) -> bool:
    try:
        return all(cells.is_missing(text) or cells.to_date(text, pattern) for text in texts)
    except (ValueError, OverflowError):
        return False


def _all_arrays(texts: Iterable[str]) -> bool:
    try:
        return all(to_array(text) is not None for text in texts)
    except (ValueError, RecursionError):
        return False

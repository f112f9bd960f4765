"""A grown CSV or TSV file keeps the column types that its earlier rows were loaded with.

Types are judged on the whole file, so one new cell could otherwise change them: `02134` would turn a column
of postal codes into text, and the collection would hold both `10001` and `"10001"`.
"""

from dataclasses import replace
from datetime import datetime

from bson import ObjectId

from docstore.formats.delimited.column_types import ColumnType
from docstore.formats.delimited.reader import settled_survey
from docstore.storage import Table
from docstore.transfer.history import ScannedFile
from docstore.values import codec

_KINDS = {kind.__name__: kind for kind in (str, int, float, bool, datetime, ObjectId, list)}
_ASKED, _JUDGED = "asked", "judged"
_LATEST_ROWS = 1000


def keep_column_types(scanned: ScannedFile, table: Table) -> None:
    """Settle a table's types in `scanned.file`, and note them in `scanned.column_types`.

    Each note is `[column, type, "asked" or "judged"]`. A column that is empty so far has none.
    """
    with scanned.file.open() as reading:
        survey = settled_survey(reading)
    types = dict(survey.types)
    earlier = scanned.column_types
    if not earlier and scanned.was_seen:
        earlier = _types_in_documents(table, set(filter(None, types)))
    for name, kind, source in earlier:
        if name in types:
            types[name] = _kept(scanned, name, types[name], _KINDS[kind], source == _ASKED)
    scanned.file = replace(scanned.file, layout=replace(survey, types=types))
    scanned.column_types = [
        [name, column.kind.__name__, _ASKED if column.is_asked_for else _JUDGED]
        for name, column in types.items()
        if column.kind and not column.is_empty
    ]


def _kept(scanned: ScannedFile, name: str, column: ColumnType, before: type, was_asked: bool) -> ColumnType:
    """The column with the type that it was loaded with before, unless the user now asks for another."""
    now = column.kind or str
    if now is before:
        return column._replace(is_asked_for=column.is_asked_for or was_asked, is_empty=False)
    change = f"column {name!r} was loaded as {before.__name__}"
    if column.is_asked_for:
        if {before, now} != {int, float}:
            problem = f"{change}, and its new rows as {now.__name__}, so the collection holds both types"
            scanned.warnings.append(str(scanned.file.error(None, problem)))
        return column
    if was_asked or column.is_empty or before is str or (before, now) == (float, int):
        return column._replace(kind=before, is_asked_for=was_asked, is_empty=False)
    if (before, now) == (int, float):
        advice = f"To load the new rows so, pass types={{{name!r}: float}}"
    elif before in (ObjectId, list):
        advice = f"To load the new rows so, pass types={{{name!r}: str}}"
    else:
        advice = (
            f"To keep its type, pass types={{{name!r}: {before.__name__}}}, with on_error='skip' if a cell "
            f"does not fit. Or load the whole file into a new collection, with types={{{name!r}: str}}"
        )
    raise scanned.file.error(None, f"{change}, and with its new rows it would be {now.__name__}. {advice}")


def _types_in_documents(table: Table, names: set[str]) -> list[list[str]]:
    """The column types of the latest documents that have these columns.

    This is for tables loaded by releases before 0.3.0, which noted no types.
    """
    rows = table.numbers(range(table.next_row() - _LATEST_ROWS, table.next_row()))
    documents = [it for _, body in table.rows(rows) if names <= (it := codec.decode(body)).keys()]
    found = []
    for name in names:
        kinds = {kind for it in documents for kind in _KINDS if isinstance(it[name], _KINDS[kind])}
        if len(kinds) == 1:
            found.append([name, kinds.pop(), _JUDGED])
    return found

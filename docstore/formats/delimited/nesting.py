"""`nested=True`: a table's dotted columns as subdocuments, which undoes what an export to CSV does."""

from typing import Any

from docstore.formats.json.scanner import check_size
from docstore.values import extended_json
from docstore.values.codec import Document


def nested(row: Document) -> Document:
    """{"geo.city": "Oslo", "n": 1} gives {"geo": {"city": "Oslo"}, "n": 1}.

    An export has both `geo` and `geo.city` if geo is not always a subdocument. Only one may be filled."""
    document: Document = {}
    inner: dict[str, Document] = {}
    for name, value in row.items():
        first, *rest = name.split(".")
        if rest and first and all(rest):
            document.setdefault(first, None)
            inner.setdefault(first, {})[".".join(rest)] = value
        else:
            document[name] = value
    for name, fields in inner.items():
        filled = [field for field, value in fields.items() if value is not None]
        if filled and document[name] is not None:
            raise ValueError(f"the columns {name!r} and {f'{name}.{filled[0]}'!r} both have a value")
        if filled or name not in row:
            document[name] = nested(fields)
    return document


def to_array(cell: str) -> Any:
    """An array or an empty subdocument, which an export writes as JSON. Raises ValueError for other text."""
    if cell != "{}" and not cell.startswith("["):
        raise ValueError(f"{cell!r:.60} is not an array")
    check_size(cell)
    return extended_json.loads(cell)

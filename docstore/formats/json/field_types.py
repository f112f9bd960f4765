"""`types=` for JSON: the named fields become dates, numbers, flags or text."""

from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any

from docstore.formats import cells
from docstore.formats.json.plain import stored_integer
from docstore.formats.options import ReadOptions
from docstore.values.codec import Document


def with_types(document: Any, options: ReadOptions) -> Any:
    """A name with dots is a field of that very name if there is one, and else a path."""
    if isinstance(document, dict):
        for name, kind in (options.types or {}).items():
            _convert_field(document, name, name, kind, options.date_format)
    return document


def _convert_field(parent: Document, path: str, name: str, kind: type, date_format: str | None) -> None:
    if path in parent:
        parent[path] = _converted(parent[path], name, kind, date_format)
        return
    head, _, rest = path.partition(".")
    inner = parent.get(head)
    for item in inner if isinstance(inner, list) else [inner]:
        if isinstance(item, dict):
            _convert_field(item, rest, name, kind, date_format)


def _converted(value: Any, name: str, kind: type, date_format: str | None) -> Any:
    if value is None or (isinstance(value, kind) and isinstance(value, bool) == (kind is bool)):
        return value
    if isinstance(value, list):
        return [_converted(item, name, kind, date_format) for item in value]
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        text = (
            repr(value) if isinstance(value, float) else value if isinstance(value, str) else str(int(value))
        )
        if kind is str:
            return text
        if not text or cells.is_missing(text):  # nginx writes - for a variable that is not set.
            return None
        with suppress(ValueError, ArithmeticError):
            if kind is bool:
                return cells.to_flag(text)
            return cells.asked_date(text, date_format) if kind is datetime else _number(text, kind)
    advice = ": pass its pattern as date_format=" if kind is datetime and not date_format else ""
    raise ValueError(f"{value!r:.60} in the field {name!r} is not a valid {kind.__name__}{advice}")


def _number(text: str, kind: type) -> float:
    if not cells.PLAIN_NUMBER.fullmatch(text) or (kind is int and Decimal(text) != int(Decimal(text))):
        raise ValueError
    return float(text) if kind is float else stored_integer(int(Decimal(text)))

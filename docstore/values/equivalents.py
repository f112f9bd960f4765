"""Python values that BSON holds under another type: a date is its midnight, a NumPy scalar its number."""

from datetime import date, datetime, time
from typing import Any

from bson.codec_options import TypeRegistry
from bson.errors import InvalidDocument

from docstore.values import codec


def _equivalent(value: Any) -> Any:
    if isinstance(value, date):
        return datetime.combine(value, time())
    if type(value).__module__ == "numpy" and value.shape == ():
        return value.astype("datetime64[ms]").item() if value.dtype.kind == "M" else value.item()
    raise InvalidDocument(f"{value!r:.80} is of type {type(value).__name__}")


WITH_EQUIVALENTS = codec.OPTIONS.with_options(type_registry=TypeRegistry(fallback_encoder=_equivalent))
"""Options for `codec.encode`. They slow every call down, so they suit a second try."""

"""Keys and output values as BSON: a tuple is an array, a date its midnight, a NumPy scalar its number."""

from collections.abc import Mapping
from datetime import date, datetime, time
from typing import Any

from bson.codec_options import TypeRegistry
from bson.errors import BSONError, InvalidDocument
from pymongo.errors import OperationFailure

from docstore.values import codec
from docstore.values.order import sort_key


def _fallback(value: Any) -> Any:
    if isinstance(value, date):
        return datetime.combine(value, time())
    if type(value).__module__ == "numpy" and value.shape == ():
        return value.astype("datetime64[ms]").item() if value.dtype.kind == "M" else value.item()
    raise InvalidDocument(f"{value!r:.80} is of type {type(value).__name__}")


_OPTIONS = codec.OPTIONS.with_options(type_registry=TypeRegistry(fallback_encoder=_fallback))


def encode(document: Mapping[str, Any], what: str) -> bytes:
    """`what` names the document in an error."""
    try:
        try:
            return codec.encode(document)
        except InvalidDocument:
            return codec.encode(document, _OPTIONS)  # Options with a fallback slow every call down.
    except (BSONError, OverflowError, ValueError, OperationFailure) as error:
        raise InvalidDocument(f"BSON cannot hold {what}: {error}") from None


def encode_key(key: Any) -> tuple[bytes, bytes]:
    """Its sort key, and the BSON of `{"_id": key}`."""
    body = encode({"_id": key}, "this key")
    return sort_key(key if type(key) is str else codec.decode(body)["_id"]), body


def as_stored(value: Any) -> Any:
    return codec.decode(encode({"value": value}, "this value"))["value"]

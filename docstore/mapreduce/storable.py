"""Keys and output values as BSON: a tuple is an array, a date its midnight, a NumPy scalar its number.

`options` come from `with_equivalents`. A job passes `Spec.codec_options`, which hold its client's time zone.
"""

from collections.abc import Mapping
from typing import Any

import bson
from bson import CodecOptions
from bson.errors import BSONError, InvalidDocument
from pymongo.errors import OperationFailure

from docstore.values import codec
from docstore.values.collation import SIMPLE, Collation
from docstore.values.equivalents import WITH_EQUIVALENTS

_AS_DECODED = frozenset({str, int, float, bool, type(None)})  # BSON gives these back as they are.


def encode(document: Mapping[str, Any], what: str, options: CodecOptions[Any] = WITH_EQUIVALENTS) -> bytes:
    """`what` names the document in an error."""
    try:
        try:
            return codec.encode(document)
        except InvalidDocument:
            return codec.encode(document, options)
    except (BSONError, OverflowError, ValueError, OperationFailure) as error:
        raise InvalidDocument(f"BSON cannot hold {what}: {error}") from None


def encode_key(
    key: Any, options: CodecOptions[Any] = WITH_EQUIVALENTS, collation: Collation = SIMPLE
) -> tuple[bytes, bytes]:
    """The key's sort key, and the BSON of `{"_id": key}`."""
    body = encode({"_id": key}, "this key", options)
    fields = key.values() if type(key) is dict else (key,)
    stored = key if _AS_DECODED.issuperset(map(type, fields)) else codec.decode(body)["_id"]
    return collation.key(stored), body


def as_stored(value: Any, options: CodecOptions[Any]) -> Any:
    return bson.decode(encode({"value": value}, "this value", options), options)["value"]

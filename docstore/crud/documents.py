"""What makes a document fit to store: a valid `_id`, first among its fields."""

from typing import Any

from bson import ObjectId, Timestamp

from docstore.errors import Code, failure
from docstore.values import clock, codec, order
from docstore.values.codec import Document
from docstore.values.collation import Collation
from docstore.values.types import type_name

PLAIN_IDS = {ObjectId, int, str}  # Always valid, never an operator, and the same after a trip through BSON.

_NEVER_AN_ID = (order.ARRAY, order.REGEX, order.UNDEFINED)
_EMPTY_TIMESTAMP = Timestamp(0, 0)


def is_own_key(value: Any, collation: Collation | None) -> bool:
    """Whether `{"_id": value}` can be answered by looking up the value's sort key."""
    kind = type(value)
    return kind in PLAIN_IDS and (kind is not str or collation is None or collation.is_simple)


def prepare(document: Document) -> tuple[bytes, bytes]:
    """The key and body to store. A document with no `_id` is given one."""
    if "_id" not in document:
        document["_id"] = ObjectId()
    body = codec.encode(document)
    return id_key(document["_id"]), body


def id_key(value: Any) -> bytes:
    key = order.sort_key(value)
    if key[:1] in _NEVER_AN_ID:
        raise failure(Code.InvalidIdField, f"an _id cannot be of type {type_name(value)}")
    if isinstance(value, dict):
        _check_names(value)
    return key


def _check_names(value: Any) -> None:
    if isinstance(value, dict):
        for name, field in value.items():
            if name.startswith("$"):
                raise failure(Code.DollarPrefixedFieldName, f"an _id cannot hold the $ name {name!r}")
            _check_names(field)
    elif isinstance(value, list):
        for element in value:
            _check_names(element)


def stamp(document: Document) -> Document:
    """Fill each empty top-level timestamp with the current time, as MongoDB does in a new document."""
    for name, value in document.items():
        if type(value) is Timestamp and value == _EMPTY_TIMESTAMP and name != "_id":
            document[name] = clock.timestamp()
    return document

"""The caller's new documents, encoded for an insert. This is the hot loop of `insert_many`."""

import re
from collections.abc import Sequence
from typing import Any

import bson
from bson import CodecOptions, ObjectId
from bson.raw_bson import RawBSONDocument
from pymongo.common import validate_is_document_type
from pymongo.errors import DocumentTooLarge, WriteError

from docstore.crud.documents import PLAIN_IDS
from docstore.crud.insertion import Insertion
from docstore.errors import Code, failure
from docstore.values import codec, order

_CHUNK = 1_000
# An insert replaces `Timestamp(0, 0)` with the time. This is its BSON: a type byte, a name and zeros.
_EMPTY_TIMESTAMP = re.compile(rb"\x11[^\x00\x11]*\x00{9}")


class TooLarge(WriteError, DocumentTooLarge):
    """PyMongo raises one or the other, depending on how far over the limit a document is."""


def give_ids(documents: Sequence[Any]) -> list[Any]:
    """Add an `_id` to each of the caller's documents that lacks one, as PyMongo does, and give the ids.

    A `RawBSONDocument` is left out, and gets its `_id` when it is stored."""
    if set(map(type, documents)) != {dict}:
        for document in documents:
            validate_is_document_type("document", document)
        documents = [document for document in documents if not isinstance(document, RawBSONDocument)]
    for document in documents:
        if "_id" not in document:
            document["_id"] = ObjectId()
    return [document["_id"] for document in documents]


def encode_ordinary(document: Any, options: CodecOptions[Any]) -> tuple[bytes, bytes] | None:
    """The key and body of one everyday document, without the overhead of a batch. None for any other."""
    if type(document) is not dict:
        return None
    if "_id" not in document:
        document["_id"] = ObjectId()
    if type(document["_id"]) not in PLAIN_IDS:
        return None
    try:
        body = bson.encode(document, False, options)
    except RecursionError:
        return None
    if len(body) > codec.ALWAYS_WITHIN_LIMITS:
        _check_limits([document], [body])
    return None if _EMPTY_TIMESTAMP.search(body) else (order.sort_key(document["_id"]), body)


def encode_new(documents: Sequence[Any], options: CodecOptions[Any]) -> tuple[Insertion, list[Any]]:
    """Encode documents for an insert, and give their ids. Raises if BSON or its limits cannot hold one."""
    insertion = Insertion()
    inserted_ids = []
    for start in range(0, len(documents), _CHUNK):
        chunk = documents[start : start + _CHUNK]
        ids = give_ids(chunk)
        inserted_ids += ids
        bodies = _encode(chunk, options)
        if len(ids) == len(chunk) and set(map(type, ids)) <= PLAIN_IDS and not _may_need_stamp(bodies):
            insertion.add_encoded(list(map(order.sort_key, ids)), bodies)
        else:
            for body in bodies:
                insertion.add(codec.decode(body))
    return insertion, inserted_ids


def _encode(documents: Sequence[Any], options: CodecOptions[Any]) -> list[bytes]:
    try:
        bodies = [bson.encode(document, False, options) for document in documents]
    except RecursionError:
        raise codec.too_deep() from None
    _check_limits(documents, bodies)
    return bodies


def _check_limits(documents: Sequence[Any], bodies: list[bytes]) -> None:
    longest = max(map(len, bodies))
    if longest > codec.MAX_BYTES:
        message = f"a document of {longest:,} bytes is over the 16 MiB limit"
        raise failure(Code.BSONObjectTooLarge, message, TooLarge)
    if longest > codec.ALWAYS_WITHIN_LIMITS:
        for document, body in zip(documents, bodies, strict=True):
            codec.check_limits(document, body)


def _may_need_stamp(bodies: list[bytes]) -> bool:
    return _EMPTY_TIMESTAMP.search(b"".join(bodies)) is not None

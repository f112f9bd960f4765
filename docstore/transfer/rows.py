"""Turning documents into rows to store: a key and a BSON body each. For a large file, workers do this."""

import os
import struct
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

import bson
from pymongo.errors import OperationFailure

from docstore.crud.documents import prepare
from docstore.formats.input_file import InputFile, LineBlock
from docstore.formats.readers import parse_block
from docstore.formats.records import RecordBatch, Skipped, reject
from docstore.runtime.garbage import patient_collector
from docstore.values import codec, order
from docstore.values.codec import Document

if TYPE_CHECKING:
    from docstore.columns.stored.shredding import Shredded

_ID_BYTES = 17
_pack_start = struct.Struct("<i5s12s").pack
_read_length = struct.Struct("<i").unpack_from
_ENCODED_AT_ONCE = 32  # Even if all are too large to store, they stay within the 2 GiB that BSON can have.


class EncodedRows(NamedTuple):
    keys: list[bytes]
    bodies: list[bytes]
    lines: Sequence[int]
    skipped: list[Skipped]
    columns: "Shredded | None" = None


def first_id() -> int:
    """Where a batch's ObjectIds start: the time to a fraction of a second, then random bits.

    Batches made one after another get ascending ids, whichever process encodes them.
    """
    return (time.time_ns() << 32) // 10**9 << 32 | int.from_bytes(os.urandom(4), "big")


@patient_collector()
def parse_rows(file: InputFile, has_columns: bool, task: tuple[LineBlock, int]) -> EncodedRows:
    block, start = task
    return batch_rows(file, parse_block(file, block), start, has_columns)


def batch_rows(file: InputFile, batch: RecordBatch, start: int, has_columns: bool) -> EncodedRows:
    """Encode a batch as rows, and as columns too if `has_columns`.

    Documents with no `_id` get consecutive ObjectIds from `start` on.
    """
    documents = batch.documents
    have_new_ids = all(it and "_id" not in it for it in documents)
    rows = encode_rows(file, batch, count(start))
    if not (has_columns and rows.bodies):
        return rows
    from docstore.columns.stored.shredding import shred_bodies, shred_documents, with_ids

    if not have_new_ids or len(rows.bodies) < len(documents):
        return rows._replace(columns=shred_bodies(rows.bodies))
    return rows._replace(columns=with_ids(shred_documents(documents), [key[-12:] for key in rows.keys]))


def encode_rows(file: InputFile, batch: RecordBatch, ids: Iterable[int]) -> EncodedRows:
    keys, bodies, lines = [], [], []
    without_ids = _encode_each([it for it in batch.documents if "_id" not in it])
    largest = codec.MAX_BYTES - _ID_BYTES
    for line, document, number in zip(batch.lines, batch.documents, ids, strict=False):
        # The file's reader has checked size and depth, so a new _id can go straight into the bytes.
        if "_id" not in document and len(body := next(without_ids)) <= largest:
            identity = number.to_bytes(12, "big")
            key = order.OBJECT_ID + identity
            body = _pack_start(len(body) + _ID_BYTES, b"\x07_id\x00", identity) + body[4:]
        else:
            try:
                key, body = prepare(document)
            except OperationFailure as error:
                batch.skipped.append(reject(file, line, error))
                continue
        keys.append(key)
        bodies.append(body)
        lines.append(line)
    return EncodedRows(keys, bodies, lines, batch.skipped)


def _encode_each(documents: list[Document]) -> Iterator[bytes]:
    """Each document's BSON, cut from that of an array, since each call of `bson.encode` is costly."""
    for first in range(0, len(documents), _ENCODED_AT_ONCE):
        some = documents[first : first + _ENCODED_AT_ONCE]
        array, end = bson.encode({"": some}, False, codec.OPTIONS), 10  # Where the first item starts.
        for place in range(len(some)):
            start = end + (3 if place < 10 else 4)  # After the item's type, its place in digits and a NUL.
            end = start + _read_length(array, start)[0]
            yield array[start:end]

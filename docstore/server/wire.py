"""Messages: OP_MSG, and the OP_QUERY that drivers use for their handshake."""

import struct
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from bson.errors import BSONError

from docstore.commands.info import MAX_MESSAGE_BYTES
from docstore.values import codec
from docstore.values.codec import Document

OP_REPLY, OP_QUERY, OP_MSG = 1, 2004, 2013
CHECKSUM_PRESENT, MORE_TO_COME = 1, 2
MAX_BYTES_BEFORE_LOGIN = 64 * 1024  # Decoded, a message can take twenty times its size.

_REQUIRED_FLAGS = 0xFFFF  # A reader must refuse these unless it knows them, and may ignore the others.
_BODY, _SEQUENCE = 0, 1
_HEADER = struct.Struct("<iiii")  # Length, id, the id that this answers, operation.
_INTEGER = struct.Struct("<i")
_MSG_START = struct.pack("<iB", 0, _BODY)
_REPLY_START = struct.pack("<iqii", 0, 0, 0, 1)  # Flags, cursor, position, number of documents.
_reply_ids = count(1)


class Malformed(Exception):
    """The bytes are not a valid message, so nothing that follows them can be trusted either."""


class Request(NamedTuple):
    id: int
    operation: int
    command: Document | None  # With its database in `$db`. None if it was too large to read before a login.
    wants_reply: bool


def read_request(read: Callable[[int], bytes], is_admitted: bool = True) -> Request | None:
    """Read the next request. Returns None if the stream ends between messages."""
    header = read(_HEADER.size)
    if not header:
        return None
    length, request_id, _, operation = _HEADER.unpack(_whole(header, _HEADER.size))
    if not _HEADER.size < length <= MAX_MESSAGE_BYTES:
        raise Malformed(f"it claims {length:,} bytes, and the limit is {MAX_MESSAGE_BYTES:,}")
    if operation not in _PARSERS:
        raise Malformed(f"its operation is {operation}, not OP_MSG or OP_QUERY")
    if length > MAX_BYTES_BEFORE_LOGIN and not is_admitted:
        return Request(request_id, operation, None, _skip(read, length - _HEADER.size))
    payload = _whole(read(length - _HEADER.size), length - _HEADER.size)
    try:
        return Request(request_id, operation, *_PARSERS[operation](payload))
    except (BSONError, ValueError, struct.error) as error:
        raise Malformed(f"it cannot be decoded: {error!s:.200}") from None


def _skip(read: Callable[[int], bytes], length: int) -> bool:
    """Pass over a payload without holding it. Returns whether its sender waits for a reply."""
    (flags,) = _INTEGER.unpack(_whole(read(_INTEGER.size), _INTEGER.size))
    for left in range(length - _INTEGER.size, 0, -MAX_BYTES_BEFORE_LOGIN):
        size = min(left, MAX_BYTES_BEFORE_LOGIN)
        _whole(read(size), size)
    return not flags & MORE_TO_COME


def frame_reply(request: Request, body: bytes) -> bytes:
    operation, start = (OP_MSG, _MSG_START) if request.operation == OP_MSG else (OP_REPLY, _REPLY_START)
    length = _HEADER.size + len(start) + len(body)
    return _HEADER.pack(length, next(_reply_ids) % 2**31, request.id, operation) + start + body


def _parse_msg(payload: bytes) -> tuple[Document, bool]:
    (flags,) = _INTEGER.unpack_from(payload)
    if flags & _REQUIRED_FLAGS & ~(CHECKSUM_PRESENT | MORE_TO_COME):
        raise Malformed(f"it has unknown flags: {flags:#x}")
    if flags & CHECKSUM_PRESENT:
        payload = payload[: -_INTEGER.size]
    bodies: list[bytes] = []
    sequences: list[bytes] = []
    position = _INTEGER.size
    while position < len(payload):
        kind, section = payload[position], _sized(payload, position + 1)
        if kind not in (_BODY, _SEQUENCE):
            raise Malformed(f"it has a section of unknown kind {kind}")
        (bodies if kind == _BODY else sequences).append(section)
        position += 1 + len(section)
    if len(bodies) != 1:
        raise Malformed(f"it has {len(bodies)} commands, not one")
    command = codec.decode(bodies[0])
    for section in sequences:
        name, start = _name(section, _INTEGER.size)
        if name in command:
            raise Malformed(f"it gives {name!r:.80} twice")
        command[name] = codec.decode_all(section[start:])
    return command, not flags & MORE_TO_COME


def _parse_query(payload: bytes) -> tuple[Document, bool]:
    namespace, position = _name(payload, _INTEGER.size)
    db, _, collection = namespace.partition(".")
    if collection != "$cmd":
        raise Malformed("OP_QUERY carries only commands: use a driver for MongoDB 3.6 or later")
    query = codec.decode(_sized(payload, position + 2 * _INTEGER.size))  # After the skip and the limit.
    command = query["$query"] if isinstance(query.get("$query"), dict) else query
    return {**command, "$db": db}, True


_PARSERS = {OP_MSG: _parse_msg, OP_QUERY: _parse_query}


def _sized(data: bytes, start: int) -> bytes:
    """A document or a sequence, each of which starts with its own length."""
    (length,) = _INTEGER.unpack_from(data, start)
    if length <= _INTEGER.size:
        raise Malformed(f"a section claims {length} bytes")
    return _whole(data[start : start + length], length)


def _name(data: bytes, start: int) -> tuple[str, int]:
    """The text up to a null byte, and the position after that."""
    end = data.index(0, start)
    return data[start:end].decode(), end + 1


def _whole(data: bytes, length: int) -> bytes:
    if len(data) < length:
        raise Malformed(f"it ends after {len(data):,} of {length:,} bytes")
    return data

"""From a client's command to the BSON of its reply. A command that fails has a reply too."""

import logging

from bson.errors import InvalidDocument
from pymongo.errors import OperationFailure

from docstore.errors import Code, failure
from docstore.server.caller import Caller, needs_login
from docstore.values import codec
from docstore.values.codec import Document, encode_in_order

MAX_REPLY_BYTES = codec.MAX_BYTES + 16 * 1024  # The largest document, and the reply around it.

_MESSAGE_LENGTH = 10_000
_FULL_WRITE_ERRORS = 100

_log = logging.getLogger("docstore.server")


class Abandoned(Exception):
    """Nobody waits for the reply. Unlike a write's own failure, this undoes the whole command."""


def answer(caller: Caller, command: Document | None) -> bytes:
    if command is None:
        return _encode_failure(needs_login("A message of this size"))
    try:
        return _encode(_run(caller, command))
    except Abandoned:
        raise
    except OperationFailure as error:
        return _encode_failure(error)
    except InvalidDocument as error:
        return _encode_failure(failure(Code.InvalidBSON, str(error)))
    except Exception as error:
        _log.exception("%.80r from %s failed unexpectedly", next(iter(command), ""), caller.address)
        return _encode_failure(failure(Code.InternalError, f"{type(error).__name__}: {error}"))


def _run(caller: Caller, command: Document) -> Document:
    db = command.pop("$db", None)
    if not isinstance(db, str):
        raise failure(40571, "a command needs the name of its database in $db")
    return caller.run(db, command)


def _encode(reply: Document) -> bytes:
    body = encode_in_order(reply)
    if len(body) > MAX_REPLY_BYTES and "writeErrors" in reply:
        # The other writes are made, so the client must still learn which ones were not.
        errors = enumerate(reply["writeErrors"])
        brief = [
            _brief(error, _MESSAGE_LENGTH if place < _FULL_WRITE_ERRORS else 0) for place, error in errors
        ]
        body = encode_in_order({**reply, "writeErrors": brief})
    if len(body) > MAX_REPLY_BYTES:
        message = (
            f"a reply of {len(body):,} bytes is over the 16 MiB limit: "
            "send the output to a collection, or use a command that gives a cursor"
        )
        raise failure(Code.BSONObjectTooLarge, message)
    return body


def _encode_failure(error: OperationFailure) -> bytes:
    reply = dict(error.details or {})
    body = encode_in_order(reply)
    return body if len(body) <= MAX_REPLY_BYTES else encode_in_order(_brief(reply, _MESSAGE_LENGTH))


def _brief(error: Document, length: int) -> Document:
    kept: Document = {name: error[name] for name in ("ok", "index", "code", "codeName") if name in error}
    return {**kept, "errmsg": error["errmsg"][:length]}

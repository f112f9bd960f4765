"""Running a command: the fields that every command takes, then its handler."""

from functools import partial
from typing import Any

from docstore.commands import stable_api, transactions
from docstore.commands.arguments import (
    Check,
    anything,
    document,
    lacking,
    natural,
    one_of,
    parse_fields,
)
from docstore.commands.cursors import FIRST_BATCH, ResultStream, first_reply
from docstore.commands.profiler import profiled
from docstore.commands.table import COMMANDS, UNSUPPORTED
from docstore.crud.names import check_database_name
from docstore.errors import Code, failure, unsupported
from docstore.runtime import deadline
from docstore.storage import Store
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.numbers import whole_number
from docstore.values.types import INT32


def _time_limit(name: str, value: Any) -> int:
    milliseconds = natural(name, value)
    if milliseconds != whole_number(value) or milliseconds not in INT32:
        raise failure(Code.BadValue, f"{name} must be a whole number below 2**31, not {value!r}")
    return milliseconds


_READ_CONCERN = {
    "level": one_of("local", "available", "majority", "linearizable", "snapshot"),
    "afterClusterTime": anything,
    "atClusterTime": lacking("reading at an earlier time"),
}
_WRITE_CONCERN = dict.fromkeys(["w", "j", "wtimeout", "fsync"], anything)
# With one copy of the data, every read preference is met, and so is every concern but `snapshot`.
_GENERIC: dict[str, Check] = {
    "maxTimeMS": _time_limit,
    "readConcern": lambda name, value: parse_fields(name, document(name, value), _READ_CONCERN),
    "writeConcern": lambda name, value: parse_fields(name, document(name, value), _WRITE_CONCERN),
    **dict.fromkeys(["lsid", *transactions.FIELDS], anything),
    **dict.fromkeys(["comment", "$db", "$clusterTime", "$readPreference"], anything),
    **dict.fromkeys(stable_api.FIELDS, anything),
}


def run(store: Store, db: str, command: Document) -> Document:
    """MongoDB's reply. A failed command raises OperationFailure, whose `details` are the reply."""
    return profiled(store, db, command, lambda: _reply(store, db, command))


def _reply(store: Store, db: str, command: Document) -> Document:
    reply = _handle(store, db, command)
    if isinstance(reply, ResultStream):
        size = (command.get("cursor") or command).get("batchSize")
        reply = first_reply(store, reply, FIRST_BATCH if size is None else natural("batchSize", size))
    return {**reply, "ok": 1.0}


def open_cursor(store: Store, db: str, command: Document) -> ResultStream:
    """The results of a command such as `find`, for a caller that takes the batches itself."""
    stream = profiled(store, db, command, lambda: _handle(store, db, command))
    if not isinstance(stream, ResultStream):
        raise failure(Code.BadValue, f"the command {next(iter(command))} gives no cursor")
    return stream


def _handle(store: Store, db: str, command: Document) -> Document | ResultStream:
    name = next(iter(command), "")
    if name in UNSUPPORTED:
        raise unsupported(UNSUPPORTED[name])
    if name not in COMMANDS:
        raise failure(Code.CommandNotFound, f"no such command: {name!r}")
    check_database_name(db)
    if name == "explain" and isinstance(explained := command[name], dict):
        # The fields that every command takes belong to the `explain`, wherever the driver put them.
        own = {field: value for field, value in explained.items() if field not in _GENERIC}
        command = {**command, **{field: explained[field] for field in explained.keys() - own}, name: own}
    try:
        if _GENERIC.keys().isdisjoint(command):
            return COMMANDS[name](store, db, command)
        return _handle_generic(store, db, name, command)
    except RecursionError:
        raise codec.too_deep() from None


def check_read_level(level: str | None) -> None:
    """Refuse the level of read concern that docstore has only in a transaction."""
    if level == "snapshot":
        raise unsupported("snapshot sessions, or the read concern 'snapshot' outside a transaction")


def _handle_generic(store: Store, db: str, name: str, command: Document) -> Document | ResultStream:
    stable_api.check(command)
    generic = {field: value for field, value in command.items() if field in _GENERIC}
    own = {field: value for field, value in command.items() if field not in _GENERIC}
    options = parse_fields(name, generic, _GENERIC)
    milliseconds = options.get("maxTimeMS") or None
    handler = COMMANDS[name]
    if not transactions.FIELDS.isdisjoint(options):
        handler = partial(transactions.run, handler, options)
    else:
        check_read_level(options.get("readConcern", {}).get("level"))
    with deadline.time_limit(milliseconds):
        reply = handler(store.honouring(options.get("writeConcern")), db, own)
    if isinstance(reply, ResultStream):
        reply.time_left = milliseconds
    return reply

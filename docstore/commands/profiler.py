"""The `profile` command, and the entries that it has a database write to its `system.profile`."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from pymongo.errors import OperationFailure

from docstore.commands.arguments import Check, integer, lacking, parse
from docstore.crud import catalog
from docstore.crud.write import Writer
from docstore.errors import Code, failure
from docstore.storage import Namespace, Store, Transaction
from docstore.values import clock, codec
from docstore.values.codec import Document, encode_in_order

Reply = TypeVar("Reply")

COLLECTION = "system.profile"

_CAP = {"capped": True, "size": 2**20}
_COMMAND_BYTES = 50 * 1024
# Only what reads or changes a collection is profiled, so no password ever is.
_OPERATIONS = {
    "find": "query",
    "getMore": "getmore",
    "killCursors": "killcursors",
    "insert": "insert",
    "update": "update",
    "delete": "remove",
    **dict.fromkeys(["aggregate", "count", "distinct", "explain", "mapReduce", "mapreduce"], "command"),
    **dict.fromkeys(["findAndModify", "findandmodify", "create", "collMod", "drop"], "command"),
    **dict.fromkeys(["createIndexes", "dropIndexes", "listIndexes", "collStats", "dbStats"], "command"),
}
_COUNTS = {"insert": "ninserted", "update": "nMatched", "delete": "ndeleted"}
_FIELDS: dict[str, Check] = {
    "slowms": integer,
    "sampleRate": lambda name, value: lacking("sampling in the profiler")(name, value != 1),
    "filter": lacking("a filter in the profiler"),
}


@dataclass
class _Profiler:
    levels: dict[str, int] = field(default_factory=dict)  # By database, for those that are not off.
    slow_milliseconds: int = 100
    unwritten: list[tuple[str, Document]] = field(default_factory=list)


def profile(store: Store, db: str, command: Document) -> Document:
    level, options = integer("profile", command["profile"]), parse(command, _FIELDS)
    profiler = store.state.setdefault("profiler", _Profiler())
    reply = {"was": profiler.levels.get(db, 0), "slowms": profiler.slow_milliseconds, "sampleRate": 1.0}
    profiler.slow_milliseconds = options.get("slowms", profiler.slow_milliseconds)
    with store.write() as transaction:
        _write(profiler, transaction)
        if level in (1, 2):
            _log_of(transaction, db)
            profiler.levels[db] = level
        elif level == 0:
            turn_off(store, db)
    return reply


def is_on(store: Store, db: str) -> bool:
    return "profiler" in store.state and db in store.state["profiler"].levels


def turn_off(store: Store, db: str) -> None:
    if is_on(store, db):
        del store.state["profiler"].levels[db]


def check_drop(store: Store, namespace: Namespace) -> None:
    if namespace.name == COLLECTION and is_on(store, namespace.db):
        raise failure(Code.IllegalOperation, f"turn off profiling before dropping {COLLECTION}")


def profiled(store: Store, db: str, command: Document, run: Callable[[], Reply]) -> Reply:
    """Run the command, and note it if the database's level asks for that."""
    if not is_on(store, db) or next(iter(command), "") not in _OPERATIONS:
        return run()
    start = time.perf_counter()
    try:
        reply = run()
    except OperationFailure as error:
        _note(store, db, command, start, {"ok": 0.0, "errMsg": str(error)[:1000], "errCode": error.code})
        raise
    if not isinstance(reply, dict):
        _note(store, db, command, start, {})
    elif not _was_needless(command, reply):
        _note(store, db, command, start, _figures(command, reply))
    return reply


def _was_needless(command: Document, reply: Document) -> bool:
    """Whether the command found nothing to do, and so gets no entry.

    MongoDB notes neither an index that exists already nor the drop of a missing collection.
    """
    return "note" in reply or ("drop" in command and "ns" not in reply)


def _note(store: Store, db: str, command: Document, start: float, outcome: Document) -> None:
    profiler, milliseconds = store.state["profiler"], int((time.perf_counter() - start) * 1000)
    if profiler.levels.get(db) == 2 or milliseconds >= profiler.slow_milliseconds:
        timing = {"millis": milliseconds, "ts": clock.now()}
        profiler.unwritten += [(db, entry | timing) for entry in _entries(db, command, outcome)]
        # A read must not wait for a writer, so entries wait for a later command instead.
        store.try_write(lambda transaction: _write(profiler, transaction))


def _figures(command: Document, reply: Document) -> Document:
    if cursor := reply.get("cursor"):
        return {"nreturned": len(cursor.get("firstBatch") or cursor.get("nextBatch", ()))}
    name = _COUNTS.get(next(iter(command)))
    figures = {name: reply["n"] - len(reply.get("upserted", ()))} if name else {}
    return figures | ({"nModified": reply["nModified"]} if "nModified" in reply else {})


def _entries(db: str, command: Document, outcome: Document) -> list[Document]:
    """The entries for a command: one, or one for each statement of an update or a delete.

    Figures are known only for the whole command, so they are left out if it has several entries.
    """
    name = next(iter(command))
    target = command.get("collection") if name == "getMore" else command[name]
    if isinstance(target, dict):  # The command to explain.
        target = next(iter(target.values()), None)
    shown = [{**{field: value for field, value in command.items() if field != "documents"}, "$db": db}]
    if name in ("update", "delete") and "errCode" not in outcome:
        shown = [_as_noted(statement, command) for statement in command[f"{name}s"]]
    start = {"op": _OPERATIONS[name], "ns": f"{db}.{target}" if isinstance(target, str) else db}
    return [{**start, "command": _brief(each), **(outcome if len(shown) == 1 else {})} for each in shown]


def _as_noted(statement: Document, command: Document) -> Document:
    """A statement as MongoDB notes it: with the command's comment, and a named hint as a document."""
    hint = {"hint": {"$hint": statement["hint"]}} if isinstance(statement.get("hint"), str) else {}
    return statement | hint | ({"comment": command["comment"]} if "comment" in command else {})


def _brief(command: Document) -> Document:
    with suppress(OperationFailure):
        codec.check_depth(command, codec.MAX_DEPTH - 1)
        if len(encode_in_order(command)) <= _COMMAND_BYTES:
            return command
    return {"$truncated": str(command)[:_COMMAND_BYTES]}


def _write(profiler: _Profiler, transaction: Transaction) -> None:
    while profiler.unwritten:
        db, entry = profiler.unwritten.pop(0)
        _log_of(transaction, db).insert(entry)


def _log_of(transaction: Transaction, db: str) -> Writer:
    namespace = Namespace(db, COLLECTION)
    if transaction.table(namespace) is None:
        catalog.create(transaction, namespace, _CAP)
    return Writer(transaction, namespace)

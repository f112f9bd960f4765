"""`bulkWrite`, a driver's writes to several collections, in terms of the plain write commands."""

from collections import Counter
from typing import Any

from docstore import commands
from docstore.commands.arguments import (
    anything,
    boolean,
    cursor_options,
    documents,
    full_name,
    natural,
    parse,
)
from docstore.commands.cursors import Rows, first_reply
from docstore.errors import Code, failure
from docstore.runtime import deadline
from docstore.storage import Namespace, Store
from docstore.values.codec import Document

_RESULTS = Namespace("admin", "$cmd.bulkWrite")
_TOTALS = ("nErrors", "nInserted", "nMatched", "nModified", "nUpserted", "nDeleted")
_RENAMED = {"filter": "q", "updateMods": "u", "constants": "c"}
_OWN = {
    "ops": documents,
    "nsInfo": documents,
    "ordered": boolean,
    "errorsOnly": boolean,
    "cursor": cursor_options,
    "let": anything,
    "maxTimeMS": natural,
}


def bulk_write(store: Store, db: str, command: Document) -> Document:
    if db != _RESULTS.db:
        raise failure(Code.Unauthorized, "bulkWrite runs only on the admin database")
    # The write commands check the other fields.
    shared = {name: value for name, value in command.items() if name not in ("bulkWrite", *_OWN)}
    options = parse({name: command[name] for name in command if name not in shared}, _OWN, ["ops", "nsInfo"])
    namespaces = [full_name("nsInfo.ns", entry.get("ns")) for entry in options["nsInfo"]]
    writes = [_as_command(operation, namespaces, options.get("let")) for operation in options["ops"]]
    totals = Counter(dict.fromkeys(_TOTALS, 0))
    results = []
    with deadline.time_limit(options.get("maxTimeMS")), store.write():
        for index, (target_db, write) in enumerate(writes):
            deadline.check()
            result = _result(next(iter(write)), commands.run(store, target_db, write | shared), totals)
            if not result["ok"] or not options.get("errorsOnly"):
                results.append({"idx": index, **result})
            if not result["ok"] and options.get("ordered", True):
                break
    size = options.get("cursor", {}).get("batchSize")
    return {**first_reply(store, Rows.of(_RESULTS, results), size), **totals}


def _as_command(operation: Document, namespaces: list[Namespace], let: Any) -> tuple[str, Document]:
    verb, place = next(iter(operation.items()), (None, None))
    if verb not in ("insert", "update", "delete"):
        raise failure(Code.FailedToParse, f"each of ops must be an insert, update or delete, not {verb!r}")
    if natural(verb, place) >= len(namespaces):
        raise failure(Code.BadValue, f"nsInfo has no entry {place}")
    db, name = namespaces[natural(verb, place)]
    if verb == "insert":
        return db, {verb: name, "documents": [parse(operation, {"document": anything}).get("document")]}
    statement = {_RENAMED.get(field, field): value for field, value in operation.items() if field != verb}
    if verb == "delete":
        statement["limit"] = 0 if statement.pop("multi", False) else 1
    return db, {verb: name, f"{verb}s": [statement], "let": let}


def _result(verb: str, reply: Document, totals: Counter[str]) -> Document:
    """One write's entry in the cursor. Its figures are added to `totals`."""
    result: Document = {"ok": 1.0, **{name: reply[name] for name in ("n", "nModified") if name in reply}}
    totals["nModified"] += reply.get("nModified", 0)
    if "upserted" in reply:
        result["upserted"] = {"_id": reply["upserted"][0]["_id"]}
        totals["nUpserted"] += 1
    else:
        totals[{"insert": "nInserted", "update": "nMatched", "delete": "nDeleted"}[verb]] += reply["n"]
    for error in reply.get("writeErrors", ()):
        result |= {"ok": 0.0, **{name: value for name, value in error.items() if name != "index"}}
        totals["nErrors"] += 1
    return result

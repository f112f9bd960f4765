"""`bulkWrite`, a driver's writes to several collections, in terms of the plain write commands."""

from collections import Counter

from docstore.commands import writes
from docstore.commands.arguments import (
    Check,
    anything,
    boolean,
    cursor_options,
    documents,
    full_name,
    natural,
    parse,
    require_admin,
)
from docstore.commands.cursors import ResultStream, first_reply
from docstore.errors import Code, failure
from docstore.runtime import deadline
from docstore.storage import Namespace, Store
from docstore.values.codec import Document

TOTALS = ("nInserted", "nMatched", "nModified", "nUpserted", "nDeleted")
STATEMENT_FIELDS = {"filter": "q", "updateMods": "u", "constants": "c"}  # What the plain commands call them.

_RESULTS = Namespace("admin", "$cmd.bulkWrite")
_HANDLERS = {"insert": writes.insert, "update": writes.update, "delete": writes.delete}
_COUNTED = {"insert": "nInserted", "update": "nMatched", "delete": "nDeleted"}
_FIELDS: dict[str, Check] = {
    **dict.fromkeys(["ops", "nsInfo"], documents),
    **dict.fromkeys(["ordered", "errorsOnly"], boolean),
    **dict.fromkeys(["let", "bypassDocumentValidation"], anything),  # The write commands check these.
    "cursor": cursor_options,
}


def bulk_write(store: Store, db: str, command: Document) -> Document:
    require_admin(db, command)
    options = parse(command, _FIELDS, ["ops", "nsInfo"])
    namespaces = [full_name("nsInfo.ns", entry.get("ns")) for entry in options["nsInfo"]]
    commands = [_as_command(operation, namespaces, options) for operation in options["ops"]]
    totals = Counter(dict.fromkeys(["nErrors", *TOTALS], 0))
    results = []
    with store.write():
        for index, (target_db, write) in enumerate(commands):
            deadline.check()
            verb = next(iter(write))
            result = _result(verb, index, _HANDLERS[verb](store, target_db, write), totals)
            if not result["ok"] or not options.get("errorsOnly"):
                results.append(result)
            if not result["ok"] and options.get("ordered", True):
                break
    size = options.get("cursor", {}).get("batchSize")
    return {**first_reply(store, ResultStream.of(_RESULTS, results), size), **totals}


def _as_command(operation: Document, namespaces: list[Namespace], options: Document) -> tuple[str, Document]:
    verb, place = next(iter(operation.items()), ("", None))
    if verb not in _HANDLERS:
        raise failure(Code.FailedToParse, f"each of ops must be an insert, update or delete, not {verb!r}")
    if natural(verb, place) >= len(namespaces):
        raise failure(Code.BadValue, f"nsInfo has no entry {place}")
    db, name = namespaces[natural(verb, place)]
    write = {verb: name, "bypassDocumentValidation": options.get("bypassDocumentValidation")}
    if verb == "insert":
        return db, {**write, "documents": [parse(operation, {"document": anything}).get("document")]}
    statement = {STATEMENT_FIELDS.get(key, key): value for key, value in operation.items() if key != verb}
    if verb == "delete":
        statement["limit"] = 0 if statement.pop("multi", False) else 1
    return db, {**write, f"{verb}s": [statement], "let": options.get("let")}


def _result(verb: str, index: int, reply: Document, totals: Counter[str]) -> Document:
    """One write's entry in the cursor. Its figures are added to `totals`."""
    figures: Document = {name: reply[name] for name in ("n", "nModified") if name in reply}
    result: Document = {"ok": 1.0, "idx": index, **figures}
    totals["nModified"] += reply.get("nModified", 0)
    if "upserted" in reply:
        result["upserted"] = {"_id": reply["upserted"][0]["_id"]}
        totals["nUpserted"] += 1
    else:
        totals[_COUNTED[verb]] += reply["n"]
    for error in reply.get("writeErrors", ()):
        result |= {"ok": 0.0, **{name: value for name, value in error.items() if name != "index"}}
        totals["nErrors"] += 1
    return result

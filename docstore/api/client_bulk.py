"""`MongoClient.bulk_write`: requests that each name their own collection, sent as one `bulkWrite`."""

from collections.abc import Sequence
from typing import Any

from pymongo import WriteConcern
from pymongo.errors import ClientBulkWriteException, InvalidOperation
from pymongo.results import ClientBulkWriteResult, DeleteResult, InsertOneResult, UpdateResult

from docstore.api.bulk import Bulk, Statement
from docstore.api.database import Database
from docstore.api.session import Session, in_transaction
from docstore.commands.bulk import STATEMENT_FIELDS, TOTALS
from docstore.values.codec import Document

_OPERATION_FIELDS = {short: long for long, short in STATEMENT_FIELDS.items()}


def write_across(
    admin: Database,
    models: Sequence[Any],
    session: Session,
    verbose: bool,
    concern: WriteConcern,
    options: Document,
) -> ClientBulkWriteResult:
    statements = Bulk(models).statements
    names = [model._namespace for model in models]
    if not all(names):
        raise InvalidOperation('each request needs a namespace, such as namespace="shop.orders"')
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    operations = [_operation(each, places[name]) for each, name in zip(statements, names, strict=True)]
    command = {"bulkWrite": 1, "ops": operations, "nsInfo": [{"ns": name} for name in places], **options}
    if not in_transaction(session):
        command["writeConcern"] = concern.document
    reply, entries = _send(admin, command, session)
    result: Document = {
        "anySuccessful": any(entry["ok"] for entry in entries),
        "error": None,
        "writeErrors": [{**entry, "op": operations[entry["idx"]]} for entry in entries if not entry["ok"]],
        "writeConcernErrors": [],
        **{total: reply[total] for total in TOTALS},
        **{f"{verb}Results": {} for verb in ("insert", "update", "delete")},
    }
    for statement, entry in zip(statements, entries, strict=False):
        if verbose and entry["ok"]:
            result[f"{statement.verb}Results"][statement.position] = _result_of(statement, entry)
    if not concern.acknowledged:
        return ClientBulkWriteResult(None, False, False)  # type: ignore[arg-type]
    if result["writeErrors"]:
        raise ClientBulkWriteException(result, verbose)
    return ClientBulkWriteResult(result, True, verbose)


def _operation(statement: Statement, namespace: int) -> Document:
    _, verb, body = statement
    if verb == "insert":
        return {verb: namespace, "document": body}
    fields = {_OPERATION_FIELDS.get(name, name): value for name, value in body.items()}
    if verb == "delete":
        fields["multi"] = not fields.pop("limit")
    return {verb: namespace, **fields}


def _send(admin: Database, command: Document, session: Session) -> tuple[Document, list[Document]]:
    """The reply, and an entry for each write that was tried."""
    options = admin.codec_options.with_options(document_class=dict)
    reply = admin.command(command, codec_options=options, session=session)
    cursor = reply["cursor"]
    entries = cursor["firstBatch"]
    while cursor["id"]:
        more = {"getMore": cursor["id"], "collection": cursor["ns"].partition(".")[2]}
        cursor = admin.command(more, codec_options=options)["cursor"]
        entries += cursor["nextBatch"]
    return reply, entries


def _result_of(statement: Statement, entry: Document) -> InsertOneResult | UpdateResult | DeleteResult:
    if statement.verb == "insert":
        return InsertOneResult(statement.body.get("_id"), True)
    if statement.verb == "delete":
        return DeleteResult(entry, True)
    return UpdateResult(entry, True, in_client_bulk=True)

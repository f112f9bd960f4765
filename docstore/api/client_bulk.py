"""`MongoClient.bulk_write`: requests that each name their own collection."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pymongo import WriteConcern
from pymongo.errors import ClientBulkWriteException, InvalidOperation
from pymongo.results import ClientBulkWriteResult, DeleteResult, InsertOneResult, UpdateResult

from docstore.api.bulk import TOTALS, Bulk, Statement
from docstore.api.session import Session
from docstore.values.codec import Document

if TYPE_CHECKING:
    from docstore.api.client import MongoClient


def write_across(
    client: "MongoClient",
    models: Sequence[Any],
    session: Session,
    ordered: bool,
    verbose: bool,
    concern: WriteConcern,
    **options: Any,
) -> ClientBulkWriteResult:
    statements = Bulk(models).statements
    if not all(model._namespace for model in models):
        raise InvalidOperation('each request needs a namespace, such as namespace="shop.orders"')
    result: Document = {"anySuccessful": False, "error": None, "writeErrors": [], "writeConcernErrors": []}
    result |= {**dict.fromkeys(TOTALS, 0), "insertResults": {}, "updateResults": {}, "deleteResults": {}}
    for model, statement in zip(models, statements, strict=True):
        db, _, name = model._namespace.partition(".")
        totals = Bulk([model]).send(
            client[db].get_collection(name, write_concern=concern), session, True, **options
        )
        for error in totals["writeErrors"]:
            del error["index"]
            result["writeErrors"].append({**error, "idx": statement.position})
        if not totals["writeErrors"]:
            result |= {"anySuccessful": True, **{total: result[total] + totals[total] for total in TOTALS}}
            if verbose:
                result[f"{statement.verb}Results"][statement.position] = _result_of(statement, totals)
        elif ordered:
            break
    result["nDeleted"] = result.pop("nRemoved")
    if result["writeErrors"] and concern.acknowledged:
        raise ClientBulkWriteException(result, verbose)
    return ClientBulkWriteResult(result, concern.acknowledged, verbose)


def _result_of(statement: Statement, totals: Document) -> InsertOneResult | UpdateResult | DeleteResult:
    if statement.verb == "insert":
        return InsertOneResult(statement.body.get("_id"), True)
    if statement.verb == "delete":
        return DeleteResult({"n": totals["nRemoved"]}, True)
    reply = {"n": totals["nMatched"] + totals["nUpserted"], "nModified": totals["nModified"]}
    if totals["upserted"]:
        reply["upserted"] = {"_id": totals["upserted"][0]["_id"]}
    return UpdateResult(reply, True, in_client_bulk=True)

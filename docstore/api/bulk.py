"""Write statements as PyMongo builds them, and `bulk_write`, which sends many."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from pymongo import common
from pymongo.errors import InvalidOperation
from pymongo.write_concern import validate_boolean

from docstore.api.collection_base import CollectionBase
from docstore.api.encoding import give_ids
from docstore.api.session import Session
from docstore.api.translate import Fields, given
from docstore.commands.writes import MOST_STATEMENTS
from docstore.values.codec import Document

_FIELDS = {"insert": "documents", "update": "updates", "delete": "deletes"}
_TOTALS = ("nInserted", "nUpserted", "nMatched", "nModified", "nRemoved")


def update_statement(
    filter: Fields, update: Any, multi: bool, upsert: bool | None, array_filters: Any = None, **options: Any
) -> Document:
    common.validate_ok_for_update(update)
    common.validate_list_or_none("array_filters", array_filters)
    return _change(filter, update, multi, upsert, arrayFilters=array_filters, **options)


def replace_statement(filter: Fields, replacement: Fields, upsert: bool | None, **options: Any) -> Document:
    common.validate_ok_for_replace(replacement)
    return _change(filter, replacement, False, upsert, **options)


def _change(filter: Fields, update: Any, multi: bool, upsert: bool | None, **options: Any) -> Document:
    common.validate_is_mapping("filter", filter)
    if upsert is not None:
        validate_boolean("upsert", upsert)
    return {"q": filter, "u": update, "multi": multi, **given(upsert=upsert, **options)}


def delete_statement(filter: Fields, limit: int, **options: Any) -> Document:
    common.validate_is_mapping("filter", filter)
    return {"q": filter, "limit": limit, **given(**options)}


class Statement(NamedTuple):
    position: int
    verb: str
    body: Any


class Bulk:
    """The statements of one `bulk_write`. Requests such as `UpdateOne` call the `add_` methods."""

    def __init__(self, requests: Sequence[Any]) -> None:
        self.statements: list[Statement] = []
        for request in common.validate_list("requests", requests):
            if not hasattr(request, "_add_to_bulk"):
                raise TypeError(f"{request!r} is not a request such as InsertOne or UpdateMany")
            request._add_to_bulk(self)
        if not self.statements:
            raise InvalidOperation("bulk_write needs at least one request")

    def add_insert(self, document: Any) -> None:
        give_ids([document])
        self._add("insert", document)

    def add_update(self, *args: Any, **options: Any) -> None:
        self._add("update", update_statement(*args, **options))

    def add_replace(self, *args: Any, **options: Any) -> None:
        self._add("update", replace_statement(*args, **options))

    def add_delete(self, *args: Any, **options: Any) -> None:
        self._add("delete", delete_statement(*args, **options))

    def _add(self, verb: str, body: Any) -> None:
        self.statements.append(Statement(len(self.statements), verb, body))

    def send(self, collection: CollectionBase, session: Session, ordered: bool, **options: Any) -> Document:
        """Run the statements, and give their totals in the form that `BulkWriteResult` takes."""
        totals = empty_totals()
        for run in self._runs(ordered):
            verb = run[0].verb
            fields = {**options, "ordered": ordered, _FIELDS[verb]: [statement.body for statement in run]}
            if verb == "insert":
                fields.pop("let", None)
            reply = collection._write(verb, session, **fields)
            _add_reply(totals, run, collection._presented(reply))
            if ordered and totals["writeErrors"]:
                break
        totals["writeErrors"].sort(key=lambda error: error["index"])
        return totals

    def _runs(self, ordered: bool) -> Iterator[list[Statement]]:
        """The statements in lists of one kind. If unordered, inserts go first, then updates, then deletes."""
        verbs = list(_FIELDS)
        statements = (
            self.statements if ordered else sorted(self.statements, key=lambda each: verbs.index(each.verb))
        )
        for _, group in groupby(statements, lambda statement: statement.verb):
            run = list(group)
            for start in range(0, len(run), MOST_STATEMENTS):
                yield run[start : start + MOST_STATEMENTS]


def empty_totals() -> Document:
    return {"writeErrors": [], "writeConcernErrors": [], **dict.fromkeys(_TOTALS, 0), "upserted": []}


def _add_reply(totals: Document, run: list[Statement], reply: Document) -> None:
    upserted = reply.get("upserted", [])
    counted = {"insert": "nInserted", "update": "nMatched", "delete": "nRemoved"}[run[0].verb]
    totals[counted] += reply["n"] - len(upserted)
    totals["nUpserted"] += len(upserted)
    totals["nModified"] += reply.get("nModified", 0)
    totals["upserted"] += [{**entry, "index": run[entry["index"]].position} for entry in upserted]
    for error in reply.get("writeErrors", []):
        statement = run[error["index"]]
        totals["writeErrors"].append({**error, "index": statement.position, "op": statement.body})

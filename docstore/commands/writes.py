"""The `insert`, `update`, `delete` and `findAndModify` commands."""

from collections.abc import Callable
from typing import Any

from pymongo.errors import ExecutionTimeout, OperationFailure

from docstore.commands.arguments import (
    Check,
    anything,
    boolean,
    collation,
    document,
    documents,
    flag,
    index_hint,
    namespace_of,
    parse,
    parse_fields,
)
from docstore.crud import change
from docstore.crud.change import Modification
from docstore.crud.insertion import Insertion
from docstore.crud.query import Query, prepared
from docstore.crud.write import Writer
from docstore.errors import Code, StoreError, failure
from docstore.expressions import Variables, evaluate_let
from docstore.expressions.reshaping import read_stage
from docstore.query import compile_projection
from docstore.storage import Namespace, Store
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.collation import Collation
from docstore.values.numbers import whole_number

MOST_STATEMENTS = 100_000


def _update_spec(name: str, value: Any) -> Document | list[Document]:
    if isinstance(value, dict):
        return value
    if not isinstance(value, list):
        raise failure(Code.FailedToParse, f"{name} must be a document or a pipeline, not {value!r}")
    # An unknown stage fails the whole command, not just its statement.
    return [dict([read_stage(stage)]) for stage in documents(name, value)]


def _delete_limit(name: str, value: Any) -> int:
    if whole_number(value) not in (0, 1):
        raise failure(Code.FailedToParse, f"{name} must be 1, or 0 for every match, not {value!r}")
    return whole_number(value) or 0


_BATCH: dict[str, Check] = {
    "ordered": boolean,
    "bypassEmptyTsReplacement": boolean,
    "bypassDocumentValidation": flag,
    "stmtIds": anything,
}
_CHOICE: dict[str, Check] = {"q": document, "hint": index_hint, "collation": document}
_UPDATE: dict[str, Check] = {
    **_CHOICE,
    "u": _update_spec,
    "arrayFilters": documents,
    "upsert": boolean,
    "multi": boolean,
    "sort": document,
    "c": document,
}
_DELETE: dict[str, Check] = {**_CHOICE, "limit": _delete_limit}
_FIND_AND_MODIFY: dict[str, Check] = {
    **dict.fromkeys(["query", "fields", "sort", "let"], document),
    **dict.fromkeys(["remove", "new", "upsert", "bypassDocumentValidation"], flag),
    "update": _update_spec,
    "arrayFilters": documents,
    "hint": index_hint,
    "collation": collation,
}


def insert(store: Store, db: str, command: Document) -> Document:
    namespace, options = namespace_of(db, command), _parse_batch(command, "documents")
    batch = Insertion()
    for new in options["documents"]:
        batch.add(new, keeps_timestamps=options.get("bypassEmptyTsReplacement", False))
    return insert_batch(store, namespace, batch, options)


def insert_batch(store: Store, namespace: Namespace, batch: Insertion, options: Document) -> Document:
    """The reply of `insert`, for documents that are already encoded."""
    with store.write() as transaction:
        writer = Writer(transaction, namespace, not options.get("bypassDocumentValidation"))
        count, refused = batch.write(writer, options.get("ordered", True))
    errors = [write_error(index, error) for index, error in refused]
    return {"n": count, "writeErrors": errors} if errors else {"n": count}


def update(store: Store, db: str, command: Document) -> Document:
    return update_batch(store, namespace_of(db, command), _parse_batch(command, "updates", let=document))


def update_batch(store: Store, namespace: Namespace, options: Document) -> Document:
    """The reply of `update`, for options that are already checked."""
    statements = [parse_fields("update.updates", each, _UPDATE, ["q", "u"]) for each in options["updates"]]
    for each in statements:
        if each.get("multi") and each.get("sort"):
            raise failure(Code.FailedToParse, "sort chooses one document, so it cannot go with multi")
    variables = _variables(options)
    reply: Document = {"n": 0, "nModified": 0}

    def apply(writer: Writer, index: int) -> None:
        get = statements[index].get
        if get("c") and not isinstance(get("u"), list):
            raise failure(51198, "the constants in c are only for a pipeline")
        known = {**(variables or {}), **statements[index]["c"]} if get("c") else variables
        limit = 0 if get("multi") else 1
        query = Query(
            get("q", {}), None, get("sort"), 0, limit, get("hint"), known, _collation(statements[index])
        )
        modification = Modification(
            statements[index]["u"],
            get("arrayFilters"),
            get("upsert", False),
            options.get("bypassEmptyTsReplacement", False),
        )
        matched = modified = 0
        for old, new, is_modified in change.update(writer, query, modification):
            matched += 1
            modified += is_modified
            if old is None:
                reply.setdefault("upserted", []).append({"index": index, "_id": codec.decode(new)["_id"]})
        reply["n"] += matched
        reply["nModified"] += modified

    errors = _apply_each(store, namespace, options, len(statements), apply)
    return reply | errors


def delete(store: Store, db: str, command: Document) -> Document:
    return delete_batch(store, namespace_of(db, command), _parse_batch(command, "deletes", let=document))


def delete_batch(store: Store, namespace: Namespace, options: Document) -> Document:
    """The reply of `delete`, for options that are already checked."""
    statements = [
        parse_fields("delete.deletes", each, _DELETE, ["q", "limit"]) for each in options["deletes"]
    ]
    _variables(options)  # A mistake in `let` fails the whole command, not each statement.
    reply: Document = {"n": 0}

    def apply(writer: Writer, index: int) -> None:
        get = statements[index].get
        query = Query(
            get("q", {}),
            limit=get("limit", 0),
            hint=get("hint"),
            collation=_collation(statements[index]),
            let=options.get("let"),
        )
        reply["n"] += change.delete(writer, query)

    errors = _apply_each(store, namespace, options, len(statements), apply)
    return reply | errors


def _variables(options: Document) -> Variables | None:
    """The values of `let`. For `update` and `findAndModify`, MongoDB works them out with no collation."""
    return evaluate_let(options["let"]) if "let" in options else None


def _collation(statement: Document) -> Collation | None:
    """A statement's collation. It is parsed late, so that a mistake in it fails only that statement."""
    return collation("collation", statement["collation"]) if "collation" in statement else None


def _parse_batch(command: Document, field: str, **checks: Check) -> Document:
    options = parse(command, {field: documents, **_BATCH, **checks}, [field])
    if not 0 < len(options[field]) <= MOST_STATEMENTS:
        message = f"{field} must hold 1 to {MOST_STATEMENTS:,} entries, and it has {len(options[field]):,}"
        raise failure(Code.InvalidLength, message)
    return options


def _apply_each(
    store: Store, namespace: Namespace, options: Document, count: int, apply: Callable[[Writer, int], None]
) -> Document:
    """Run the statements in one transaction, and give the reply's `writeErrors`, if any."""
    errors = []
    with store.write() as transaction:
        writer = Writer(transaction, namespace, not options.get("bypassDocumentValidation"))
        for index in range(count):
            try:
                apply(writer, index)
            except (StoreError, ExecutionTimeout):
                raise
            except OperationFailure as error:
                errors.append(write_error(index, error))
                if options.get("ordered", True):
                    break
    return {"writeErrors": errors} if errors else {}


def write_error(index: int, error: OperationFailure) -> Document:
    details = {name: value for name, value in (error.details or {}).items() if name not in ("ok", "codeName")}
    return {"index": index, "code": error.code, **details}


def find_and_modify(store: Store, db: str, command: Document) -> Document:
    namespace, options = namespace_of(db, command), parse(command, _FIND_AND_MODIFY)
    _check_mode(options)
    get = options.get
    query = Query(
        get("query", {}), None, get("sort"), 0, 1, get("hint"), _variables(options), get("collation")
    )
    with store.write() as transaction:
        writer = Writer(transaction, namespace, not get("bypassDocumentValidation"))
        query = prepared(query, transaction, writer.table)
        project = compile_projection(options["fields"], query.parsed) if get("fields") else dict
        if get("remove"):
            body = next(change.remove(writer, query), None)
            outcome: Document = {"n": int(body is not None)}
        else:
            modification = Modification(options["update"], get("arrayFilters"), get("upsert", False))
            old, new, _ = next(change.update(writer, query, modification), (None, None, False))
            body = new if get("new") else old
            outcome = {"n": int(new is not None), "updatedExisting": old is not None}
            if new and not old:
                outcome["upserted"] = codec.decode(new)["_id"]
        # Inside the transaction, so that a projection that fails undoes the change.
        return {"lastErrorObject": outcome, "value": project(codec.decode(body)) if body else None}


def _check_mode(options: Document) -> None:
    if not options.get("remove"):
        if "update" not in options:
            raise failure(Code.FailedToParse, "findAndModify needs either update or remove")
        if options.get("new") and any(path.endswith(".$") for path in options.get("fields", ())):
            raise failure(Code.BadValue, "a positional projection cannot show the new document")
    elif "update" in options or "arrayFilters" in options or options.get("upsert") or options.get("new"):
        raise failure(Code.FailedToParse, "remove cannot go with update, arrayFilters, upsert or new")

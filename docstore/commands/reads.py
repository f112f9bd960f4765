"""The `find`, `count` and `distinct` commands."""

from typing import Any

from docstore.commands.arguments import (
    Check,
    anything,
    boolean,
    collation,
    document,
    index_hint,
    lacking,
    namespace_of,
    natural,
    parse,
    text,
)
from docstore.commands.cursors import ResultStream
from docstore.crud.query import Query
from docstore.errors import Code, failure
from docstore.expressions.fields import split_path
from docstore.pipeline import reads
from docstore.storage import Store
from docstore.values.codec import Document
from docstore.values.numbers import is_number, whole_number


def _count_limit(name: str, value: Any) -> int:
    limit = whole_number(value)
    if limit is None:
        code = Code.FailedToParse if is_number(value) else Code.BadValue
        raise failure(code, f"{name} must be a whole number, not {value!r}")
    return abs(limit)


_FIND: dict[str, Check] = {
    **dict.fromkeys(["filter", "projection", "sort", "let"], document),
    **dict.fromkeys(["skip", "limit", "batchSize"], natural),
    "hint": index_hint,
    "collation": collation,
    "singleBatch": boolean,
    **dict.fromkeys(["allowDiskUse", "allowPartialResults", "noCursorTimeout", "oplogReplay"], boolean),
    **dict.fromkeys(["tailable", "awaitData"], lacking("tailable cursors")),
    **dict.fromkeys(["min", "max"], lacking("min and max index bounds: use $gte and $lt in the filter")),
    "returnKey": lacking("returnKey"),
    "showRecordId": lacking("showRecordId"),
}
_COUNT: dict[str, Check] = {
    "query": document,
    "skip": natural,
    "limit": _count_limit,
    "hint": index_hint,
    "collation": collation,
    "let": document,  # For count_documents, which PyMongo sends as a pipeline.
    "fields": anything,  # The mongo shell sends it.
}
_DISTINCT: dict[str, Check] = {"key": text, "query": document, "hint": index_hint, "collation": collation}


def find_query(command: Document) -> Query:
    options = parse(command, _FIND)
    get = options.get
    return Query(
        get("filter", {}),
        get("projection"),
        get("sort"),
        get("skip", 0),
        get("limit", 0),
        get("hint"),
        collation=get("collation"),
        let=get("let"),
    )


def count_query(command: Document) -> Query:
    options = parse(command, _COUNT)
    get = options.get
    return Query(
        get("query", {}),
        skip=get("skip", 0),
        limit=get("limit", 0),
        hint=get("hint"),
        collation=get("collation"),
        let=get("let"),
    )


def distinct_query(command: Document) -> Query:
    options = parse(command, _DISTINCT, ["key"])
    if "\0" in options["key"]:
        raise failure(31032, "the key of distinct cannot hold a null character")
    split_path(options["key"])
    return Query(options.get("query", {}), hint=options.get("hint"), collation=options.get("collation"))


def find(store: Store, db: str, command: Document) -> ResultStream:
    namespace = namespace_of(db, command)
    bodies = reads.find(store, namespace, find_query(command))
    stream = ResultStream(namespace, bodies, single_batch=bool(command.get("singleBatch")))
    stream.expires = not command.get("noCursorTimeout")
    return stream


def count(store: Store, db: str, command: Document) -> Document:
    return {"n": reads.count(store, namespace_of(db, command), count_query(command))}


def distinct(store: Store, db: str, command: Document) -> Document:
    namespace, query = namespace_of(db, command), distinct_query(command)
    return {"values": reads.distinct(store, namespace, command["key"], query)}

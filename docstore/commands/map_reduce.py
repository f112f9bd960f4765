"""The `mapReduce` command. Its functions are JavaScript, and its options are MongoDB's own."""

from typing import Any

from docstore.commands.arguments import anything, boolean, document, integer, namespace_of, parse, text
from docstore.errors import Code, failure
from docstore.mapreduce import engine
from docstore.mapreduce.output import Destination
from docstore.mapreduce.sources import CollectionSource
from docstore.mapreduce.spec import parse_spec
from docstore.query import without_where
from docstore.storage import Store
from docstore.values.codec import Document
from docstore.values.types import type_name

_REQUIRED = ("map", "reduce", "out")


def _javascript(name: str, value: Any) -> str:
    if not isinstance(value, str):
        message = f"{name} must be JavaScript, as a string or as Code, and it is of type {type_name(value)}"
        raise failure(Code.BadValue, message)
    return value


def _query(name: str, value: Any) -> Document:
    return without_where(document(name, value), name).spec


_FIELDS = {
    "map": _javascript,
    "reduce": _javascript,
    "finalize": _javascript,
    "out": anything,
    "scope": anything,
    "query": _query,
    "sort": document,
    "collation": document,
    "limit": integer,
    "jsMode": boolean,
    "verbose": boolean,
    "bypassDocumentValidation": boolean,
}


def map_reduce(store: Store, db: str, command: Document) -> Document:
    text("the collection's name", next(iter(command.values())))
    for name in _REQUIRED:
        if name in command and command[name] is None:
            raise failure(Code.BadValue, f"mapReduce.{name} cannot be null")
    options = parse(command, _FIELDS, _REQUIRED)
    source = CollectionSource(store, namespace_of(db, command))
    spec = parse_spec(options.pop("map"), options.pop("reduce"), options)
    rows = engine.map_reduce(spec, source, Destination(store, db)).rows
    return {"result": spec.out.description()} if rows is None else {"results": rows}

"""The options of the `aggregate` command, which `explain` reads too."""

from dataclasses import replace

from docstore.commands.arguments import (
    boolean,
    collation,
    cursor_options,
    document,
    documents,
    flag,
    index_hint,
    namespace_of,
    parse,
)
from docstore.errors import Code, failure
from docstore.pipeline.compiler import NO_COLLECTION, Pipeline
from docstore.pipeline.source import context_for
from docstore.storage import Namespace, Store
from docstore.values.codec import Document
from docstore.values.numbers import is_number, whole_number

_FIELDS = {
    "pipeline": documents,
    "cursor": cursor_options,
    "let": document,
    "hint": index_hint,
    "collation": collation,
    "bypassDocumentValidation": flag,
    "allowDiskUse": boolean,  # It lifts a limit on memory that docstore does not set.
    "explain": flag,
}


def read_options(command: Document) -> Document:
    return parse(command, _FIELDS, ["pipeline"])


def compiled(store: Store, db: str, command: Document, options: Document) -> Pipeline:
    context = context_for(store, source_of(db, command), options.get("collation"), options.get("let"))
    if options.get("bypassDocumentValidation"):
        context = replace(context, validate=False)
    return Pipeline(options["pipeline"], context)


def source_of(db: str, command: Document) -> Namespace:
    if not is_number(command["aggregate"]):
        return namespace_of(db, command)
    if whole_number(command["aggregate"]) != 1:
        raise failure(Code.BadValue, "aggregate takes the name of a collection, or 1 for none")
    return Namespace(db, NO_COLLECTION)

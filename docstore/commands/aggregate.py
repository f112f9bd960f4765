"""The `aggregate` command."""

from docstore import pipeline
from docstore.commands.arguments import (
    boolean,
    collation,
    cursor_options,
    document,
    documents,
    flag,
    index_hint,
    lacking,
    namespace_of,
    parse,
)
from docstore.commands.cursors import Rows
from docstore.errors import Code, failure
from docstore.expressions import evaluate_let
from docstore.pipeline.compiler import NO_COLLECTION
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
    "explain": lacking("explaining a pipeline"),
}


def aggregate(store: Store, db: str, command: Document) -> Rows:
    options = parse(command, _FIELDS, ["pipeline"])
    if "cursor" not in options:
        raise failure(Code.FailedToParse, "aggregate needs the field 'cursor'; {} will do")
    namespace, variables = _source(db, command), evaluate_let(options.get("let"))
    validate = not options.get("bypassDocumentValidation")
    results = pipeline.aggregate(
        store,
        namespace,
        options["pipeline"],
        variables,
        options.get("hint"),
        validate,
        options.get("collation"),
    )
    return Rows.of(namespace, results)


def _source(db: str, command: Document) -> Namespace:
    if not is_number(command["aggregate"]):
        return namespace_of(db, command)
    if whole_number(command["aggregate"]) != 1:
        raise failure(Code.BadValue, "aggregate takes the name of a collection, or 1 for none")
    return Namespace(db, NO_COLLECTION)

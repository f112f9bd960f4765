"""`$out` and `$merge`. Each writes in one transaction, once the rest of the pipeline has finished."""

from collections.abc import Callable
from typing import Any

from bson import ObjectId

from docstore.crud.names import check_namespace
from docstore.crud.query import Query
from docstore.crud.read import search
from docstore.crud.settings import settings_of
from docstore.crud.write import Writer, replace_all
from docstore.errors import Code, failure, unsupported
from docstore.expressions import compile_reshaping
from docstore.expressions.arguments import as_string, read_fields, wrong
from docstore.expressions.fields import get_nested, split_path
from docstore.expressions.operators.logic import compile_bindings
from docstore.pipeline.stage import Context, Documents, Stage, stage, watched
from docstore.query import Filter, Update
from docstore.storage import Namespace, Table
from docstore.values import codec
from docstore.values.codec import Document, encode_in_order
from docstore.values.order import equal, sort_key
from docstore.values.types import is_null

Combine = Callable[[Document, Document], Document]  # It takes the stored document and the new one.

# These two act as upserts, which add fields in the order of their names.
_UPSERTS = {"merge": "$set", "keepExisting": "$setOnInsert"}
_WHEN_MATCHED: dict[str, Combine | None] = {
    "replace": lambda stored, new: new,
    "keepExisting": lambda stored, new: stored,
    "merge": lambda stored, new: Update({"$set": new}).apply(stored),
    "fail": None,  # It inserts, and the unique index refuses a match.
}
_WHEN_NOT_MATCHED = ("insert", "discard", "fail")


def _target(name: str, db: Any, collection: Any) -> Namespace:
    namespace = Namespace(
        *(as_string(part, Code.TypeMismatch, f"the target of {name}") for part in (db, collection))
    )
    check_namespace(namespace)
    return namespace


@stage("$out")
def _out(spec: Any, context: Context) -> Stage:
    spec = {"db": context.namespace.db, "coll": spec} if type(spec) is str else spec
    required = dict.fromkeys(("db", "coll"), Code.IDLFailedToParse)
    fields = read_fields("$out", spec, required, ["timeseries"], not_document=16990)
    if "timeseries" in fields:
        raise unsupported("time series collections")
    target = _target("$out", fields["db"], fields["coll"])

    def run(documents: Documents) -> Documents:
        replace_all(context.store, target, map(dict, documents), context.validate)
        return ()

    return run


@stage("$merge")
def _merge(spec: Any, context: Context) -> Stage:
    spec = {"into": spec} if type(spec) is str else spec
    optional = ["on", "let", "whenMatched", "whenNotMatched"]
    fields = read_fields(
        "$merge", spec, {"into": Code.IDLFailedToParse}, optional, not_document=Code.TypeMismatch
    )
    into = {"coll": fields["into"]} if type(fields["into"]) is str else fields["into"]
    into = read_fields("into of $merge", into, {"coll": 5786801}, ["db"], not_document=51178)
    target = _target("$merge", into.get("db", context.namespace.db), into["coll"])
    merger = _Merger(fields, context)

    def run(documents: Documents) -> Documents:
        with context.store.read() as transaction:
            merger.check_index(transaction.table(target))
        # Finishing first keeps writers from waiting on the pipeline, and it from reading its own output.
        bodies = [encode_in_order(document) for document in documents]
        with context.store.write() as transaction:
            writer = Writer(transaction, target, context.validate)
            writer.begin_merging()
            for document in watched(map(codec.decode, bodies)):
                merger.write(writer, document)
        return ()

    return run


class _Merger:
    def __init__(self, fields: Document, context: Context) -> None:
        self.paths = _as_paths(fields.get("on", "_id"))
        self.collation = context.collation
        self.when_not_matched = fields.get("whenNotMatched", "insert")
        if as_string(self.when_not_matched, Code.TypeMismatch, "whenNotMatched") not in _WHEN_NOT_MATCHED:
            raise wrong(Code.BadValue, "whenNotMatched", "insert, discard or fail", self.when_not_matched)
        action = fields.get("whenMatched", "merge")
        if action in ("keepExisting", "fail") and self.when_not_matched != "insert":
            raise failure(51181, f"$merge with whenMatched {action!r} can only insert what does not match")
        self.combine = _compile_action(action, fields.get("let"), self.when_not_matched == "insert", context)
        self.upsert = _UPSERTS.get(action) if isinstance(action, str) else None

    def check_index(self, table: Table | None) -> None:
        keys = [
            set(index.paths)
            for index in settings_of(table).listed_indexes
            if index.is_unique and not index.partial and index.collation == self.collation
        ]
        if set(self.paths) not in keys and set(self.paths) != {"_id"}:
            paths = ", ".join(self.paths)
            raise failure(
                51183, f"$merge needs a unique index on exactly {paths}, with the pipeline's collation"
            )

    def write(self, writer: Writer, new: Document) -> None:
        if "_id" in self.paths and "_id" not in new:
            new["_id"] = ObjectId()
        filter = {path: {"$eq": _match_value(new, path, parts)} for path, parts in self.paths.items()}
        stored = _find_one(writer, filter)
        if stored is not None and self.combine:
            identity = stored["_id"]
            combined = {"_id": identity, **self.combine(stored, new)}
            if not equal(combined["_id"], identity):
                raise failure(Code.ImmutableField, f"$merge would change the _id {identity!r}")
            writer.save(combined)
        elif self.when_not_matched == "insert":
            writer.insert(Update({self.upsert: new}, Filter(filter)).upsert() if self.upsert else new)
        elif self.when_not_matched == "fail":
            raise failure(13113, f"$merge found no match in {writer.namespace} for {filter!r:.200}")


def _match_value(document: Document, path: str, parts: list[str]) -> Any:
    value = get_nested(document, parts)
    if is_null(value) or type(value) is list:
        code = 51132 if is_null(value) else 51185
        raise wrong(code, f"the field {path!r} that $merge matches on", "one value, and not null", value)
    return value


def _find_one(writer: Writer, filter: Document) -> Document | None:
    """As in MongoDB, a match is by the collation of the target, and not by that of the pipeline."""
    collation = settings_of(writer.table).collation
    if list(filter) == ["_id"] and collation.is_simple:
        return writer.get(sort_key(filter["_id"]["$eq"]))
    found = search(writer.table, Query(filter, limit=1, collation=collation))
    return next((document for document, *_ in found), None)


def _as_paths(on: Any) -> dict[str, list[str]]:
    names = [on] if type(on) is str else on
    if not isinstance(names, list) or not names:
        raise wrong(51187 if on == [] else 51186, "on of $merge", "a field name or an array of them", on)
    paths = {name: split_path(name) for name in (as_string(name, 51134, "a field in on") for name in names)}
    if len(paths) < len(names):
        raise failure(31465, "on of $merge names a field twice")
    return paths


def _compile_action(action: Any, let: Any, inserts: bool, context: Context) -> Combine | None:
    if not isinstance(let, dict | None):
        raise wrong(Code.TypeMismatch, "let of $merge", "a document", let)
    if not isinstance(action, list):
        if as_string(action, 51191, "whenMatched, unless it is a pipeline,") not in _WHEN_MATCHED:
            raise wrong(Code.BadValue, "whenMatched", f"{', '.join(_WHEN_MATCHED)} or a pipeline", action)
        if let is not None:
            raise failure(51199, "let of $merge needs a pipeline as whenMatched")
        return _WHEN_MATCHED[action]
    if let is None or inserts:  # Otherwise MongoDB lets `let` take the place of $$new.
        let = {"new": "$$ROOT", **(let or {})}
    if let.get("new", "$$ROOT") != "$$ROOT":
        raise failure(51273, "let of $merge cannot give $$new another meaning")
    variables, bind = compile_bindings(let, context.variables)
    reshape = compile_reshaping(action, variables)

    def combine(stored: Document, new: Document) -> Document:
        bind(new)
        return reshape(stored)

    return combine

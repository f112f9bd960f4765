"""The commands that create, change, list and drop collections."""

from dataclasses import replace
from typing import Any

from docstore.commands import profiler, time_series
from docstore.commands.arguments import (
    Check,
    cursor_options,
    document,
    documents,
    flag,
    full_name,
    integer,
    lacking,
    namespace_of,
    one_of,
    parse,
    parse_fields,
    require_admin,
    text,
)
from docstore.commands.cursors import ResultStream
from docstore.crud import capped, catalog
from docstore.crud.index import ID_INDEX
from docstore.crud.index_rules import check_expiry, checked_spec, is_on_id
from docstore.crud.names import check_collection_name
from docstore.crud.settings import Settings, settings_of
from docstore.crud.write import Writer
from docstore.errors import Code, failure
from docstore.jobs import records
from docstore.pipeline import views
from docstore.query import compile_filter, without_where
from docstore.storage import Namespace, Store, Table
from docstore.values.codec import Document
from docstore.values.collation import icu_version, parse_collation
from docstore.values.types import INT32


def _validator(name: str, value: Any) -> Document:
    return without_where(document(name, value), "a validator", text=Code.BadValue).spec


def _cap_size(name: str, value: Any) -> int:
    if (size := integer(name, value)) < 1:
        raise failure(Code.BadValue, f"{name} must be at least 1 byte, not {value!r}")
    return size


def _cap_count(name: str, value: Any) -> int:
    """Check a capped collection's `max`. Zero or less means no limit."""
    return count if (count := integer(name, value)) > 0 else INT32.stop - 1


def _source_name(name: str, value: Any) -> str:
    if not text(name, value):
        raise failure(Code.BadValue, f"{name} cannot be empty")
    check_collection_name(value)
    return str(value)


def _id_index(name: str, value: Any) -> None:
    """Check `idIndex`, and ignore it. mongorestore sends the definition that every collection has anyway."""
    if not is_on_id(checked_spec({**document(name, value), "collation": {"locale": "simple"}})):
        raise failure(Code.BadValue, f"{name} must be an index on _id")


def _default_collation(name: str, value: Any) -> Document:
    if (chosen := parse_collation(document(name, value))).is_simple:
        return {}
    icu_version()  # It raises without ICU, which every use of the collection would need.
    return chosen.spec


_VALIDATION: dict[str, Check] = {
    "validator": _validator,
    "validationLevel": one_of("off", "strict", "moderate"),
    "validationAction": one_of("error", "warn"),
}
_VIEW: dict[str, Check] = {"viewOn": _source_name, "pipeline": documents}
_LACKING: dict[str, Check] = {
    **dict.fromkeys(["storageEngine", "indexOptionDefaults"], lacking("storage engine options")),
    "clusteredIndex": lacking("clustered collections"),
    "changeStreamPreAndPostImages": lacking("change streams"),
    "encryptedFields": lacking("encrypted fields"),
}
_CREATE: dict[str, Check] = {  # In the order that MongoDB lists them.
    "capped": flag,
    "size": _cap_size,
    "max": _cap_count,
    **_VALIDATION,
    **_VIEW,
    "collation": _default_collation,
    "expireAfterSeconds": time_series.lifetime,
    "timeseries": time_series.definition,
    **_LACKING,
    "idIndex": _id_index,
}
_MODIFY: dict[str, Check] = {
    "cappedSize": _cap_size,
    "cappedMax": _cap_count,
    **_VALIDATION,
    **_VIEW,
    "expireAfterSeconds": time_series.lifetime,
    "timeseries": time_series.change,
    **_LACKING,
    "index": document,
}
_CAP_CHANGES = {"cappedSize": "size", "cappedMax": "max"}
_ALLOWED = {
    "collection": {"capped", "size", "max", *_VALIDATION},
    "view": set(_VIEW),
    "timeseries": {"timeseries", "expireAfterSeconds"},
}
_INDEX_CHANGE: dict[str, Check] = {
    "name": text,
    "keyPattern": document,
    "expireAfterSeconds": integer,
    "hidden": flag,
    **dict.fromkeys(
        ["unique", "prepareUnique"], lacking("making an index unique: drop it and create it again")
    ),
}
_LIST: dict[str, Check] = {
    "filter": document,
    "nameOnly": flag,
    "authorizedCollections": flag,
    "cursor": cursor_options,
}


def create(store: Store, db: str, command: Document) -> Document:
    namespace, options = namespace_of(db, command), _kept(parse(command, _CREATE))
    if "viewOn" in options:
        options = _kept(
            {name: options.get(name) for name in ("viewOn", "collation")}
            | {"pipeline": options.get("pipeline", [])}
        )
    with store.write() as transaction:
        _check_options(store, namespace, options, Settings(options).kind)
        indexes = time_series.default_indexes(options.get("timeseries", {}))
        catalog.create(transaction, namespace, options, indexes)
    return {}


def _kept(options: Document) -> Document:
    """The options that are set, in the order that `listCollections` shows them."""
    return {
        name: options[name]
        for name in _CREATE
        if options.get(name) not in (None, {}) and options[name] is not False
    }


def _check_options(store: Store, namespace: Namespace, options: Document, kind: str) -> None:
    if misplaced := options.keys() - _ALLOWED[kind] - {"collation"}:
        raise failure(Code.InvalidOptions, f"{min(misplaced)} is no option for {namespace}, of type {kind}")
    if options.keys() & {"capped", "size", "max"} and not options.keys() >= {"capped", "size"}:
        raise failure(Code.InvalidOptions, "a capped collection needs both capped and size")
    if kind == "view":
        views.check_definition(store, namespace, options)


def modify(store: Store, db: str, command: Document) -> Document:
    namespace = namespace_of(db, command)
    changes = {_CAP_CHANGES.get(name, name): value for name, value in parse(command, _MODIFY).items()}
    index_change = changes.pop("index", None)
    with store.write() as transaction:
        table = catalog.lookup(transaction, namespace)
        settings = settings_of(table)
        if "timeseries" in changes and settings.time_field:
            changes["timeseries"] = time_series.changed(settings.options["timeseries"], changes["timeseries"])
        defaults = {"validationLevel": "strict", "validationAction": "error"}
        options = _kept((defaults if changes.keys() & _VALIDATION else {}) | settings.options | changes)
        _check_options(store, namespace, options, settings.kind)
        replace(settings, options=options).save(table)
        return {} if index_change is None else _modify_index(table, index_change)


def convert_to_capped(store: Store, db: str, command: Document) -> Document:
    """`convertToCapped`. As in MongoDB, only the index on `_id` stays."""
    namespace, options = namespace_of(db, command), parse(command, {"size": _cap_size}, ["size"])
    with store.write() as transaction:
        table = catalog.existing(transaction, namespace)
        for index in settings_of(table).defined:
            catalog.drop_index(table, index)
        options = _kept(settings_of(table).options | {"capped": True, **options})
        _check_options(store, namespace, options, settings_of(table).kind)
        replace(settings_of(table), options=options).save(table)
        capped.note_growth(table, 0)
        Writer(transaction, namespace).trim()
    return {}


def _modify_index(table: Table, request: Document) -> Document:
    options = parse_fields("collMod.index", request, _INDEX_CHANGE)
    changes = {name: options[name] for name in ("expireAfterSeconds", "hidden") if name in options}
    if not changes or ("name" in options) == ("keyPattern" in options):
        message = "collMod.index needs either name or keyPattern, and expireAfterSeconds or hidden"
        raise failure(Code.InvalidOptions, message)
    index = catalog.find_index(table, options.get("name") or options["keyPattern"])
    if index.name == ID_INDEX.name:
        raise failure(Code.BadValue, "the index on _id cannot be changed")
    if "expireAfterSeconds" in changes:
        check_expiry(index.spec | changes, Code.InvalidOptions)
    changed = replace(index, spec=checked_spec(index.spec | changes), is_dormant=False)
    settings_of(table).with_index(changed).save(table)
    before = {"hidden": False, **index.spec}
    reply: Document = {}
    for name, value in changes.items():
        if before.get(name) != value:
            reply |= {f"{name}_old": before[name]} if name in before else {}
            reply[f"{name}_new"] = value
    return reply


def drop(store: Store, db: str, command: Document) -> Document:
    namespace = namespace_of(db, command)
    parse(command, {})
    profiler.check_drop(store, namespace)
    with store.write() as transaction:
        records.forget(store, namespace.db, namespace.name)
        table = transaction.table(namespace)
        if table is None:
            return {}
        transaction.drop(table)
        return {"nIndexesWas": len(settings_of(table).listed_indexes), "ns": str(namespace)}


def drop_database(store: Store, db: str, command: Document) -> Document:
    parse(command, {})
    if command["dropDatabase"] != 1:
        raise failure(5255100, "dropDatabase takes 1, and drops the database that it is sent to")
    profiler.turn_off(store, db)
    with store.write() as transaction:
        records.forget(store, db)
        for table in catalog.tables_of(transaction, db):
            transaction.drop(table)
    return {}


def rename(store: Store, db: str, command: Document) -> Document:
    options = parse(command, {"to": full_name, "dropTarget": flag, "stayTemp": flag}, ["to"])
    source = full_name("renameCollection", command["renameCollection"])
    require_admin(db, command)
    with store.write() as transaction:
        if transaction.table(options["to"]):
            records.forget(store, *options["to"])
        catalog.rename(transaction, source, options["to"], options.get("dropTarget", False))
        records.follow_rename(store, source, options["to"])
    return {}


def compact(store: Store, db: str, command: Document) -> Document:
    """Give free space back to the file system. A store is one file, so this compacts every collection."""
    options = parse(command, {"force": flag, "dryRun": flag, "freeSpaceTargetMB": integer})
    with store.read() as transaction:
        catalog.existing(transaction, namespace_of(db, command))
    if options.get("dryRun"):
        return {"estimatedBytesFreed": store.free_bytes()}
    is_worthwhile = store.free_bytes() >= options.get("freeSpaceTargetMB", 0) * 2**20
    return {"bytesFreed": store.compact() if is_worthwhile else 0}


def list_collections(store: Store, db: str, command: Document) -> ResultStream:
    options = parse(command, _LIST)
    matches = compile_filter(options.get("filter", {}))
    with store.read() as transaction:
        entries = [
            _describe(table, options.get("nameOnly", False)) for table in catalog.tables_of(transaction, db)
        ]
    return ResultStream.of(Namespace(db, "$cmd.listCollections"), filter(matches, entries))


def _describe(table: Table, name_only: bool) -> Document:
    settings = settings_of(table)
    entry: Document = {"name": table.namespace.name, "type": settings.kind}
    if name_only:
        return entry
    entry |= {"options": settings.options, "info": {"readOnly": settings.kind == "view"}}
    return {**entry, "idIndex": settings.id_index.spec} if settings.kind == "collection" else entry

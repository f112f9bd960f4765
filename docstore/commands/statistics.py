"""The commands that measure and check what is stored."""

from typing import Any

from bson import Int64

from docstore.commands.arguments import document, flag, namespace_of, natural, parse, require_admin
from docstore.crud import catalog, entries
from docstore.crud.settings import settings_of
from docstore.crud.statistics import index_sizes, storage_stats
from docstore.errors import Code, failure
from docstore.query import compile_filter
from docstore.storage import Store
from docstore.values.codec import Document


def _scale(name: str, value: Any) -> int:
    if not (scale := natural(name, value)):
        raise failure(Code.BadValue, f"{name} must be at least 1")
    return scale


def collection_stats(store: Store, db: str, command: Document) -> Document:
    namespace = namespace_of(db, command)
    scale = parse(command, {"scale": _scale, "verbose": flag}).get("scale", 1)
    with store.read() as transaction:
        return {"ns": str(namespace), **storage_stats(transaction.table(namespace), scale)}


def database_stats(store: Store, db: str, command: Document) -> Document:
    scale = parse(command, {"scale": _scale, "freeStorage": flag}).get("scale", 1)
    with store.read() as transaction:
        tables = catalog.tables_of(transaction, db)
        views = sum(settings_of(table).kind == "view" for table in tables)
        count, size = sum(table.count for table in tables), sum(table.data_size() for table in tables)
        indexes = [size for table in tables for size in index_sizes(table).values()]
    return {
        "db": db,
        "collections": Int64(len(tables) - views),
        "views": Int64(views),
        "objects": Int64(count),
        "avgObjSize": size / count if count else 0.0,
        "dataSize": size / scale,
        "storageSize": size / scale,
        "indexes": Int64(len(indexes)),
        "indexSize": sum(indexes) / scale,
        "totalSize": (size + sum(indexes)) / scale,
        "scaleFactor": Int64(scale),
    }


def list_databases(store: Store, db: str, command: Document) -> Document:
    options = parse(command, {"filter": document, "nameOnly": flag, "authorizedDatabases": flag})
    require_admin(db, command)
    matches = compile_filter(options.get("filter", {}))
    with store.read() as transaction:
        names = dict.fromkeys(namespace.db for namespace in transaction.namespaces())
        if options.get("nameOnly"):
            return {"databases": list(filter(matches, ({"name": name} for name in names)))}
        sizes = {
            name: sum(table.data_size() for table in catalog.tables_of(transaction, name)) for name in names
        }
    described: list[Document] = [
        {"name": name, "sizeOnDisk": Int64(size), "empty": False} for name, size in sizes.items()
    ]
    databases = list(filter(matches, described))
    total = sum(database["sizeOnDisk"] for database in databases)
    return {"databases": databases, "totalSize": Int64(total), "totalSizeMb": Int64(total >> 20)}


def validate(store: Store, db: str, command: Document) -> Document:
    """Compare every index with the documents. A damaged file is an error, as in any read."""
    namespace = namespace_of(db, command)
    parse(command, dict.fromkeys(["full", "scandata", "background", "checkBSONConformance"], flag))
    with store.read() as transaction:
        table = catalog.existing(transaction, namespace)
        table.verify()
        audits = {index.name: entries.audit(table, index) for index in settings_of(table).listed_indexes}
    errors = [
        f"the index {name} does not match the documents"
        for name, audit in audits.items()
        if not audit.is_sound
    ]
    return {
        "ns": str(namespace),
        "nrecords": table.count,
        "nIndexes": len(audits),
        "keysPerIndex": {name: audit.keys for name, audit in audits.items()},
        "valid": not errors,
        "warnings": [],
        "errors": errors,
    }

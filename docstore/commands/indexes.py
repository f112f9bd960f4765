"""The commands that create, list and drop indexes."""

from typing import Any

from docstore.commands.arguments import (
    anything,
    cursor_options,
    documents,
    flag,
    namespace_of,
    parse,
    text,
    wrong_type,
)
from docstore.commands.cursors import ResultStream
from docstore.crud import catalog
from docstore.crud.index_rules import checked_spec
from docstore.crud.settings import settings_of
from docstore.crud.write import Writer
from docstore.errors import Code, failure
from docstore.storage import Store
from docstore.values.codec import Document


def create_indexes(store: Store, db: str, command: Document) -> Document:
    namespace = namespace_of(db, command)
    options = parse(
        command,
        {"indexes": documents, "commitQuorum": anything, "ignoreUnknownIndexOptions": flag},
        ["indexes"],
    )
    if not options["indexes"]:
        raise failure(Code.BadValue, "createIndexes needs at least one index")
    with store.write() as transaction:
        writer = Writer(transaction, namespace)
        is_lenient, default = (
            options.get("ignoreUnknownIndexOptions", False),
            settings_of(writer.table).collation,
        )
        specs = [checked_spec(spec, is_lenient, default) for spec in options["indexes"]]
        is_new, table = writer.table is None, writer.ensure()
        before = len(settings_of(table).listed_indexes)
        catalog.create_indexes(table, specs)
        after = len(settings_of(table).listed_indexes)
    reply = {"numIndexesBefore": before, "numIndexesAfter": after}
    if before == after and not is_new:
        return {**reply, "note": "all indexes already exist"}
    return {**reply, "createdCollectionAutomatically": is_new}


def list_indexes(store: Store, db: str, command: Document) -> ResultStream:
    namespace = namespace_of(db, command)
    parse(command, {"cursor": cursor_options})
    with store.read() as transaction:
        indexes = settings_of(catalog.existing(transaction, namespace)).listed_indexes
    return ResultStream.of(namespace, [index.spec for index in indexes])


def drop_indexes(store: Store, db: str, command: Document) -> Document:
    namespace = namespace_of(db, command)
    chosen = parse(command, {"index": _names_or_key}, ["index"])["index"]
    with store.write() as transaction:
        table = catalog.existing(transaction, namespace)
        settings = settings_of(table)
        for index in (
            settings.defined if chosen == ["*"] else [catalog.find_index(table, each) for each in chosen]
        ):
            catalog.drop_index(table, index)
    return {"nIndexesWas": len(settings.listed_indexes)}


def _names_or_key(name: str, value: Any) -> list[Any]:
    if isinstance(value, list):
        return [text(f"each of {name}", each) for each in value]
    if not isinstance(value, str | dict):
        raise wrong_type(name, value, "a name, an array of names or a key")
    return [value]

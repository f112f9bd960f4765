"""Creating, dropping and renaming collections, and their indexes."""

from collections.abc import Iterable
from dataclasses import replace

from pymongo.errors import OperationFailure

from docstore.crud import entries
from docstore.crud.index import ID_INDEX, Index
from docstore.crud.index_rules import is_new, is_on_id
from docstore.crud.names import check_namespace
from docstore.crud.settings import Settings, settings_of
from docstore.crud.write import Writer
from docstore.errors import Code, failure
from docstore.storage import Namespace, Table, Transaction
from docstore.values.codec import Document
from docstore.values.order import equal

_MOST_INDEXES = 64


def existing(transaction: Transaction, namespace: Namespace) -> Table:
    table = transaction.table(namespace)
    if table is None:
        raise failure(Code.NamespaceNotFound, f"there is no collection {namespace}")
    return table


def tables_of(transaction: Transaction, db: str) -> list[Table]:
    return [existing(transaction, namespace) for namespace in transaction.namespaces() if namespace.db == db]


def create(transaction: Transaction, namespace: Namespace, options: Document) -> None:
    """Asking again for the same collection changes nothing."""
    table = transaction.table(namespace)
    if table is None:
        Settings(options).save(Writer(transaction, namespace).ensure())
    elif not equal(settings_of(table).options, options):
        raise failure(Code.NamespaceExists, f"{namespace} exists, with other options")


def rename(transaction: Transaction, source: Namespace, target: Namespace, drop_target: bool) -> None:
    try:
        check_namespace(target)
    except OperationFailure as error:
        raise failure(Code.IllegalOperation, str(error)) from None
    if source == target:
        raise failure(Code.IllegalOperation, f"{source} already has that name")
    table = existing(transaction, source)
    if occupant := transaction.table(target):
        if not drop_target:
            raise failure(Code.NamespaceExists, f"{target} exists: pass dropTarget=True to replace it")
        transaction.drop(occupant)
    transaction.rename(table, target)


def create_indexes(table: Table, specs: Iterable[Document]) -> None:
    """The definitions are those that `checked_spec` gave. On an error, the transaction must be undone."""
    for spec in specs:
        indexes = settings_of(table).all_indexes
        if is_on_id(spec) or not is_new(spec, indexes):
            continue
        if len(indexes) == _MOST_INDEXES:
            raise failure(Code.CannotCreateIndex, f"a collection can have at most {_MOST_INDEXES} indexes")
        entries.build(table, Index(max(index.number for index in indexes) + 1, spec))


def find_index(table: Table, name_or_key: str | Document) -> Index:
    found = [index for index in settings_of(table).all_indexes if index.is_called(name_or_key)]
    if not found:
        raise failure(Code.IndexNotFound, f"{table.namespace} has no index {name_or_key!r}")
    if len(found) > 1:
        raise failure(181, f"several indexes have the key {name_or_key!r}: give the name of one")
    return found[0]


def drop_index(table: Table, index: Index) -> None:
    if index is ID_INDEX:
        raise failure(Code.InvalidOptions, "the index on _id cannot be dropped")
    settings = settings_of(table)
    table.remove_entries(index.number)
    kept = tuple(other for other in settings.indexes if other.number != index.number)
    replace(settings, indexes=kept).save(table)

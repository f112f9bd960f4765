"""Creating, dropping and renaming collections, and their indexes."""

from collections.abc import Iterable
from dataclasses import replace

from pymongo.errors import OperationFailure

from docstore.crud import entries
from docstore.crud.index import ID_INDEX, Index
from docstore.crud.index_rules import is_on_id, same_index
from docstore.crud.names import check_namespace
from docstore.crud.settings import Settings, refuse_view, settings_of
from docstore.crud.write import Writer
from docstore.errors import Code, failure
from docstore.storage import Namespace, Table, Transaction
from docstore.values.codec import Document
from docstore.values.order import equal

_MOST_INDEXES = 64


def existing(transaction: Transaction, namespace: Namespace) -> Table:
    """A collection's table. It raises if the name is unknown or is a view's."""
    table = lookup(transaction, namespace)
    refuse_view(table)
    return table


def lookup(transaction: Transaction, namespace: Namespace) -> Table:
    """The table of a collection or a view."""
    table = transaction.table(namespace)
    if table is None:
        raise failure(Code.NamespaceNotFound, f"ns does not exist: {namespace}")
    return table


def tables_of(transaction: Transaction, db: str) -> list[Table]:
    return [lookup(transaction, namespace) for namespace in transaction.namespaces() if namespace.db == db]


def create(
    transaction: Transaction, namespace: Namespace, options: Document, indexes: Iterable[Document] = ()
) -> None:
    """Create a collection. Asking again for the same one changes nothing."""
    table = transaction.table(namespace)
    if table is None:
        table = Writer(transaction, namespace).ensure()
        Settings(options).save(table)
        create_indexes(table, indexes)
    elif not equal(settings_of(table).options, options):
        raise failure(Code.NamespaceExists, f"namespace {namespace} already exists, with other options")


def rename(transaction: Transaction, source: Namespace, target: Namespace, drop_target: bool) -> None:
    try:
        check_namespace(target)
    except OperationFailure as error:
        raise failure(Code.IllegalOperation, str(error)) from None
    if source == target:
        raise failure(Code.IllegalOperation, f"{source} already has that name")
    table = existing(transaction, source)
    if settings_of(table).time_field:
        raise failure(Code.CommandNotSupportedOnView, f"{source} is a time series, so it cannot be renamed")
    if occupant := transaction.table(target):
        if settings_of(occupant).kind != "collection":
            raise failure(Code.NamespaceExists, f"{target} is a view or a time series")
        if not drop_target:
            raise failure(Code.NamespaceExists, f"{target} exists: pass dropTarget=True to replace it")
        transaction.drop(occupant)
    transaction.rename(table, target)


def create_indexes(table: Table, specs: Iterable[Document]) -> None:
    """Build indexes from definitions that `checked_spec` gave. After an error, the caller must roll back."""
    for spec in specs:
        settings = settings_of(table)
        indexes = (settings.id_index, *settings.defined)
        if is_on_id(spec):
            continue
        if settings.time_field:
            _check_on_time_series(spec, settings.time_field)
        if same := same_index(spec, indexes):
            if same.is_dormant:
                settings.with_index(replace(same, is_dormant=False)).save(table)
        elif len(indexes) == _MOST_INDEXES:
            raise failure(Code.CannotCreateIndex, f"a collection can have at most {_MOST_INDEXES} indexes")
        else:
            entries.build(table, Index(max(index.number for index in indexes) + 1, spec))


def _check_on_time_series(spec: Document, time_field: str) -> None:
    if spec.get("unique"):
        raise failure(Code.InvalidOptions, "a time series collection cannot have a unique index")
    if "expireAfterSeconds" in spec and not (time_field in spec["key"] and "partialFilterExpression" in spec):
        message = (
            f"a TTL index of a time series must be on {time_field} and have a partialFilterExpression. "
            "For every document to expire, give the collection expireAfterSeconds"
        )
        raise failure(Code.InvalidOptions, message)


def find_index(table: Table, name_or_key: str | Document) -> Index:
    found = [index for index in settings_of(table).listed_indexes if index.is_called(name_or_key)]
    if not found:
        raise failure(Code.IndexNotFound, f"index not found in {table.namespace}: {name_or_key!r}")
    if len(found) > 1:
        raise failure(181, f"several indexes have the key {name_or_key!r}: give the name of one")
    return found[0]


def drop_index(table: Table, index: Index) -> None:
    if index.name == ID_INDEX.name:
        raise failure(Code.InvalidOptions, "the index on _id cannot be dropped")
    settings = settings_of(table)
    table.remove_entries(index.number)
    kept = tuple(other for other in settings.defined if other.number != index.number)
    replace(settings, defined=kept).save(table)

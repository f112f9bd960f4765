"""Checking the definition of a view."""

from docstore.crud.settings import settings_of
from docstore.errors import Code, failure
from docstore.pipeline.compiler import Pipeline
from docstore.pipeline.source import context_for, view_definition
from docstore.pipeline.targets import targets
from docstore.storage import Namespace, Store, Transaction
from docstore.values.codec import Document
from docstore.values.collation import Collation

_MOST_DEPTH = 20


def check_definition(store: Store, namespace: Namespace, definition: Document) -> None:
    if any(target.is_written for target in targets(namespace.db, definition["pipeline"])):
        raise failure(Code.OptionNotSupportedOnView, "the pipeline of a view cannot write")
    collation = Collation(definition.get("collation"))
    source = namespace._replace(name=definition["viewOn"])
    Pipeline(definition["pipeline"], context_for(store, source, collation))
    for name in _sources(namespace.db, definition):  # It raises for a view with another collation.
        view_definition(context_for(store, namespace._replace(name=name), collation))
    with store.read() as transaction:
        names = _sources(namespace.db, definition)
        for _ in range(_MOST_DEPTH):
            if namespace.name in names:
                raise failure(Code.GraphContainsCycle, f"the view {namespace} would read itself")
            names = {
                inner for name in names for inner in _read_by(transaction, namespace._replace(name=name))
            }
    if names:
        raise failure(Code.ViewDepthLimitExceeded, f"views can be nested at most {_MOST_DEPTH} deep")


def _read_by(transaction: Transaction, namespace: Namespace) -> set[str]:
    settings = settings_of(transaction.table(namespace))
    return _sources(namespace.db, settings.options) if settings.kind == "view" else set()


def _sources(db: str, definition: Document) -> set[str]:
    named = (target.name for target in targets(db, definition["pipeline"]))
    return {definition["viewOn"], *(name for name in named if isinstance(name, str))}

"""Deleting the documents whose time is up. Each operation first runs a sweep, if one is due."""

from collections.abc import Iterator
from contextlib import suppress

from docstore.commands.parameters import parameters_of
from docstore.crud import change
from docstore.crud.query import Query
from docstore.crud.settings import settings_of
from docstore.crud.write import Writer
from docstore.errors import StoreError
from docstore.expressions.instants import SECOND, to_date
from docstore.storage import Namespace, Store, Transaction
from docstore.values import clock
from docstore.values.types import INT64

_RETRY_SECONDS = 1


def sweep_if_due(store: Store) -> None:
    """A store's first sweep is due at once, so that a short script gets one. It waits for no writer."""
    now, parameters = clock.seconds(), parameters_of(store)
    interval = parameters["ttlMonitorSleepSecs"]
    # A store in memory starts empty.
    last = store.state.get("last sweep") if store.path else store.state.setdefault("last sweep", now)
    # A test may also set the clock back.
    if (last is not None and last - _RETRY_SECONDS < now < last + interval) or store.is_writing:
        return
    is_done = not parameters["ttlMonitorEnabled"] or _sweep(store, int(now * SECOND))
    store.state["last sweep"] = now if is_done else now - interval + _RETRY_SECONDS


def _sweep(store: Store, now: int) -> bool:
    def delete(transaction: Transaction) -> None:
        for namespace, query in _expired(transaction, now):
            change.delete(Writer(transaction, namespace), query)

    has_lifetimes = False
    with suppress(StoreError), store.read() as transaction:  # The operation itself reports any damage.
        has_lifetimes = any(_expired(transaction, now))
    return not has_lifetimes or store.try_write(delete)


def _expired(transaction: Transaction, now: int) -> Iterator[tuple[Namespace, Query]]:
    """Queries for the documents to delete. Of an array of dates the earliest counts, as in any filter."""
    for namespace in transaction.namespaces():
        table = transaction.table(namespace)
        for path, seconds, partial, collation in settings_of(table).lifetimes if table else ():
            cutoff = to_date(max(now - seconds * SECOND, INT64.start))
            yield namespace, Query({"$and": [{path: {"$lte": cutoff}}, partial]}, collation=collation)

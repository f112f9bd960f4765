"""Deleting the documents whose time is up. Each operation first starts a sweep, if one is due.

A small sweep is done there and then. A backlog goes to a thread, which commits as it goes.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import Context
from functools import partial
from typing import NamedTuple

from pymongo.errors import InvalidOperation

from docstore.commands.parameters import parameters_of
from docstore.crud import change
from docstore.crud.access_path import choose_access_path
from docstore.crud.extremes import possible_segments
from docstore.crud.query import Query, prepared
from docstore.crud.settings import settings_of
from docstore.crud.write import Writer
from docstore.errors import StoreError
from docstore.expressions.instants import SECOND, to_date
from docstore.query import Filter
from docstore.runtime import deadline
from docstore.storage import Namespace, Store, Table, Transaction
from docstore.values import clock, codec
from docstore.values.types import INT64

_RETRY_SECONDS = 1
_BATCH = 1_000  # A sweep that must look at more documents than this is a backlog.
# How long an operation with no time limit waits for a backlog, in case its script is about to end.
_PATIENCE_SECONDS = 1
_PAUSE_SECONDS = 0.002  # Between batches, so that other writers get their turns.


class _Expired(NamedTuple):
    namespace: Namespace
    query: Query


def sweep_if_due(store: Store) -> None:
    """Delete expired documents, if it is time to. It waits for no writer.

    A store's first sweep is due at once, so that a short script gets one.
    """
    now, parameters = clock.seconds(), parameters_of(store)
    interval = parameters["ttlMonitorSleepSecs"]
    # A store in memory starts empty.
    last = store.state.get("last sweep") if store.path else store.state.setdefault("last sweep", now)
    # A test may also set the clock back.
    if (last is not None and last - _RETRY_SECONDS < now < last + interval) or store.is_writing:
        return
    # In a context of its own, the operation's time limit cannot undo the sweep.
    patience = 0 if deadline.is_watched() else _PATIENCE_SECONDS
    is_done = not parameters["ttlMonitorEnabled"] or Context().run(_sweep, store, int(now * SECOND), patience)
    store.state["last sweep"] = now if is_done else now - interval + _RETRY_SECONDS


def _sweep(store: Store, now: int, patience: float) -> bool:
    def delete(transaction: Transaction) -> None:
        for namespace, query in _expired(transaction, now):
            change.delete(Writer(transaction, namespace), query)

    if "backlog" in store.local:
        return True
    work = 0
    with suppress(StoreError), store.read() as transaction:  # The operation itself reports any damage.
        work = sum(_work(*_target(transaction, expired)) for expired in _expired(transaction, now))
    if work <= _BATCH:
        return not work or store.try_write(delete)
    backlog = _Backlog(store, now)
    if store.local.setdefault("backlog", backlog) is backlog:
        backlog.thread.start()
        backlog.thread.join(patience)
    return True


def _expired(transaction: Transaction, now: int) -> Iterator[_Expired]:
    """Queries for the documents to delete. Of an array of dates the earliest counts, as in any filter."""
    for namespace in transaction.namespaces():
        table = transaction.table(namespace)
        for path, seconds, condition, collation in settings_of(table).lifetimes if table else ():
            cutoff = to_date(max(now - seconds * SECOND, INT64.start))
            yield _Expired(
                namespace, Query({"$and": [{path: {"$lte": cutoff}}, condition]}, collation=collation)
            )


def _target(transaction: Transaction, expired: _Expired) -> tuple[Table, Filter]:
    table = transaction.table(expired.namespace)
    assert table
    return table, prepared(expired.query, transaction, table).parsed


def _work(table: Table, filter: Filter) -> int:
    """How many documents a sweep must look at, counting little further than a batch."""
    if scans := choose_access_path(table, filter).scans:
        return sum(table.count_keys(scan.index.number, scan.ranges, _BATCH + 1) for scan in scans)
    possible = possible_segments(table, filter)
    return table.count if possible is None else len(possible)


class _Stopped(Exception):
    pass


class _Backlog:
    def __init__(self, store: Store, now: int) -> None:
        self.thread = threading.Thread(target=self._run, name="docstore expiry", daemon=True)
        self._store, self._now = store, now
        self._must_stop = threading.Event()

    def _run(self) -> None:
        store = self._store
        store.before_close.append(self._stop_and_wait)
        try:
            with suppress(_Stopped, StoreError, InvalidOperation), deadline.watching(self._check):
                for step in self._steps():
                    self._must_stop.wait(_PAUSE_SECONDS)
                    with store.write() as transaction:
                        self._check()
                        step(transaction)
        finally:
            del store.local["backlog"]
            with suppress(ValueError):  # `Store.close` has taken the hook, and is waiting in it.
                store.before_close.remove(self._stop_and_wait)

    def _steps(self) -> Iterator[Callable[[Transaction], None]]:
        for expired in self._listed():
            yield partial(self._delete, expired, None)
            rows = self._candidates(expired)
            for start in range(0, len(rows), _BATCH):
                yield partial(self._delete, expired, rows[start : start + _BATCH])

    def _listed(self) -> list[_Expired]:
        with self._store.read() as transaction:
            return list(_expired(transaction, self._now))

    def _candidates(self, expired: _Expired) -> list[int]:
        with self._store.read() as transaction:
            if not transaction.table(expired.namespace):
                return []
            table, filter = _target(transaction, expired)
            if (rows := choose_access_path(table, filter).rows()) is not None:
                return rows
            possible = possible_segments(table, filter)
            spans = [table.all_rows] if possible is None else possible.spans
            return [row for span in spans for row in table.numbers(span)]

    def _delete(self, expired: _Expired, rows: list[int] | None, transaction: Transaction) -> None:
        """Delete those of the rows that have expired. Given no rows, delete the wholly expired segments."""
        if expired not in _expired(transaction, self._now):  # The index has been dropped or changed since.
            return
        (table, filter), writer = _target(transaction, expired), Writer(transaction, expired.namespace)
        if rows is None:
            writer.delete_segments(filter)
        for page in table.pages(rows or []):
            decoded = ((codec.decode(body), body, row) for row, body in page)
            if found := [match for match in decoded if filter.matches(match[0])]:
                writer.delete_all(found)

    def _check(self) -> None:
        if self._must_stop.is_set() or not parameters_of(self._store)["ttlMonitorEnabled"]:
            raise _Stopped

    def _stop_and_wait(self) -> None:
        self._must_stop.set()
        self.thread.join()

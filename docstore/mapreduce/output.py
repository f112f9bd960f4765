"""Where a job's rows go. A collection gets all of them in one transaction, or none.

Every function has run, and every row is encoded, before the write lock is taken.
"""

import struct
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Protocol

import bson
from bson.errors import InvalidDocument

from docstore.crud.documents import prepare
from docstore.crud.settings import settings_of
from docstore.crud.write import Writer
from docstore.errors import Code, MapReduceError, failure
from docstore.mapreduce import storable
from docstore.mapreduce.failures import describe_key
from docstore.mapreduce.finish import Finisher
from docstore.mapreduce.groups import DecodedRows, Page, Row, Tally
from docstore.mapreduce.monitor import Monitor
from docstore.mapreduce.outcome import Outcome
from docstore.mapreduce.rows.spool import Spool
from docstore.mapreduce.spec import Spec
from docstore.mapreduce.target import EncodedRow, TargetRows
from docstore.runtime import deadline
from docstore.storage import Store, Table, Transaction
from docstore.values import codec, order
from docstore.values.codec import Document
from docstore.values.collation import SIMPLE, Collation
from docstore.values.records import Record

CONFLICT_SECONDS = 60
"""For how long `out={"reduce": ...}` tries again while other writers keep changing its rows."""

_pack_length = struct.Struct("<i").pack


@dataclass(frozen=True)
class Destination:
    store: Store
    db: str
    sink: Callable[[Iterable[Document]], int] | None = None  # Takes inline rows as a stream, and counts them.


class _PendingRow(NamedTuple):
    """What `out={"reduce": ...}` is to write for one key."""

    row: Row  # What the job itself computed.
    stored: bytes | None = None  # The target's document when the row was reduced onto it.
    body: bytes = b""  # The result. It is empty until then.


class Bookkeeper(Protocol):
    """Keeps a record in the transaction that writes the rows of `out={"reduce": ...}`."""

    def check(self, writer: Writer) -> None: ...

    def record(self, writer: Writer) -> None: ...


class Publisher:
    """Delivers a job's finished rows, inline or to a collection, and makes its `Outcome`."""

    def __init__(
        self, spec: Spec, destination: Destination, monitor: Monitor, before_commit: Callable[[], None]
    ) -> None:
        self.monitor = monitor
        self.store = destination.store
        self.preface = ""  # What an incremental job read, and why. It opens the reason of its report.
        self.bookkeeper: Bookkeeper | None = None
        self.check_target: Callable[[Transaction], None] = lambda _: None  # Raises to refuse the write.
        self._before_commit = before_commit
        self._spec = spec
        self._destination = destination
        self.target = spec.out.namespace(destination.db)
        self._rows = TargetRows(spec.collation)
        self._started = time.perf_counter()

    def planned(self, describe: Callable[[], Record]) -> None:
        """Tell the monitor that the job is about to start. `describe` gives its report."""
        self.monitor.planned(lambda: self._with_preface(describe(), "incremental, and its result would say"))

    def _with_preface(self, report: Record, heading: str) -> Record:
        if self.preface:
            report.update(incremental=True, reason=f"{heading}: {self.preface}; {report.reason}")
        return report

    def publish(self, finished: Iterable[Page], finisher: Finisher, report: Record) -> Outcome:
        spec = self._spec
        if spec.out.mode == "inline":
            return self._deliver(map(_as_documents, finished), report)
        pages = map(_as_rows, finished)
        if spec.out.mode != "replace" and spec.is_all_javascript:
            pages = map(_refuse_as_mongodb_does, pages)
            if not (spec.collation.is_simple or spec.incremental or self._target_has(spec.collation)):
                # MongoDB matches rows with the target's by the collation of the target.
                pages, self._rows = map(_with_simple_keys, pages), TargetRows(SIMPLE)
        with Spool() as spool:
            if spec.out.mode == "reduce":
                return self._reduce_onto_target(pages, finisher, spool, report)
            encoded = spool.write(encode_rows(rows, spec) for rows in pages)
            with self.writing() as writer:
                if spec.out.mode == "replace":
                    writer.begin_replacing()
                else:
                    writer.begin_merging()
                written = sum(self._rows.write(writer, rows, spec.out.mode == "merge") for rows in encoded)
                return self.complete(None, written, report)

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """The transaction in which the job writes to its target."""
        with self.store.write() as transaction:
            self.check_target(transaction)
            yield Writer(transaction, self.target, self._spec.validate)

    def _target_has(self, collation: Collation) -> bool:
        with self.store.read() as transaction:
            return settings_of(transaction.table(self.target)).collation == collation

    def _deliver(self, pages: Iterable[list[Document]], report: Record) -> Outcome:
        """Publish inline rows."""
        if self._spec.timezone:
            pages = ([_in_zone(row, self._spec) for row in page] for page in pages)
        if self._destination.sink:
            with Spool() as spool:
                written = self._destination.sink(chain.from_iterable(spool.write(pages)))
            return self.complete(None, written, report)
        rows = list(chain.from_iterable(pages))
        return self.complete(rows, len(rows), report)

    def _reduce_onto_target(
        self, pages: Iterable[list[Row]], finisher: Finisher, spool: Spool, report: Record
    ) -> Outcome:
        """Optimistic concurrency: reduce with no lock, and write only if the stored rows are unchanged."""
        updates = spool.write(
            self._refreshed(list(map(_PendingRow, rows)), finisher, self.monitor.tally) for rows in pages
        )
        give_up = time.monotonic() + CONFLICT_SECONDS
        while True:
            with self.writing() as writer:
                if self.bookkeeper:
                    self.bookkeeper.check(writer)
                if all(self._stored(writer.table, page) == [it.stored for it in page] for page in updates):
                    if not self.bookkeeper:
                        writer.begin_merging()
                    encoded = ([(it.row[0], it.body) for it in page] for page in updates)
                    written = sum(self._rows.write(writer, rows) for rows in encoded)
                    if self.bookkeeper:
                        self.bookkeeper.record(writer)
                    return self.complete(None, written, report)
            deadline.check()
            if time.monotonic() > give_up:
                message = f"other writers keep changing these rows of {self.target}. Nothing was written"
                raise failure(Code.WriteConflict, message, MapReduceError)
            updates = spool.write(self._refreshed(page, finisher, Tally()) for page in updates)

    def _refreshed(self, updates: list[_PendingRow], finisher: Finisher, tally: Tally) -> list[_PendingRow]:
        """Reduce each row onto the target's document, unless that was done and the document is unchanged."""
        with self.store.read() as transaction:
            bodies = self._stored(transaction.table(self.target), updates)
        rows, values = [], {}
        for update, stored in zip(updates, bodies, strict=True):
            if not update.body or update.stored != stored:
                sort_key, key, value = update.row
                if stored is not None:
                    document = bson.decode(stored, self._spec.codec_options)
                    # A stored row keeps its own `_id`, which may be an equal value that is spelt otherwise.
                    key, values[sort_key] = codec.encode({"_id": document["_id"]}), document.get("value")
                rows.append((sort_key, key, value))
        fresh = dict(encode_rows(finisher.reduce_onto(values, rows, tally), self._spec))
        return [
            _PendingRow(update.row, stored, fresh.get(update.row[0], update.body))
            for update, stored in zip(updates, bodies, strict=True)
        ]

    def _stored(self, table: Table | None, updates: list[_PendingRow]) -> list[bytes | None]:
        return [
            found[1] if found else None for found in self._rows.find(table, [it.row[0] for it in updates])
        ]

    def complete(self, rows: list[Document] | None, written: int, report: Record) -> Outcome:
        """End the job. For output to a collection, call it last in the transaction."""
        self._before_commit()
        report = self._with_preface(report, "incremental")
        tally = self.monitor.tally
        counts = Record(input=tally.input, emit=tally.emit, reduce=tally.reduce, output=written)
        milliseconds = round(1000 * (time.perf_counter() - self._started))
        outcome = Outcome(self._spec.out, rows, counts, dict(tally.counters), report, milliseconds)
        self.monitor.completed(outcome)
        return outcome


def encode_rows(rows: list[Row], spec: Spec) -> list[EncodedRow]:
    return [(row[0], _body(row, spec)) for row in rows]


def _as_rows(page: Page) -> list[Row]:
    if isinstance(page, DecodedRows):
        return [(*storable.encode_key(key), value) for key, value in zip(*page, strict=True)]
    return page


def _with_simple_keys(rows: list[Row]) -> list[Row]:
    return [(order.sort_key(codec.decode(key)["_id"]), key, value) for _, key, value in rows]


def _as_documents(rows: Page) -> list[Document]:
    if isinstance(rows, DecodedRows):
        return [{"_id": key, "value": value} for key, value in zip(*rows, strict=True)]
    documents = codec.decode_all(b"".join([row[1] for row in rows]))
    for document, row in zip(documents, rows, strict=True):
        document["value"] = row[2]
    return documents


def _in_zone(row: Document, spec: Spec) -> Document:
    """The row as its client would read it from a collection. A value that BSON cannot hold stays as it is."""
    try:
        return dict(bson.decode(storable.encode(row, "a row", spec.codec_options), spec.codec_options))
    except InvalidDocument:
        return {**row, "_id": storable.as_stored(row["_id"], spec.codec_options)}


def _refuse_as_mongodb_does(rows: list[Row]) -> list[Row]:
    for sort_key, key, _ in rows:
        if sort_key[:1] in (order.NULL, order.ARRAY):
            message = (
                f"MongoDB cannot merge {describe_key(key)} into a collection: use out={{'replace': name}}"
            )
            raise failure(51132 if sort_key == order.NULL else 51185, message, MapReduceError)
    return rows


def _body(row: Row, spec: Spec) -> bytes:
    sort_key, key, value = row
    try:
        field = storable.encode({"value": value}, "its value", spec.codec_options)
    except InvalidDocument as error:
        message = f"cannot store the row of {describe_key(key)}: {error}. Convert it in finalize"
        raise failure(Code.BadValue, message, MapReduceError) from None
    body = _pack_length(len(key) + len(field) - 5) + key[4:-1] + field[4:]
    if sort_key[:1] == order.ARRAY:
        message = (
            f"cannot store the row of {describe_key(key)}: an _id cannot be an array, which is what a tuple "
            "or a list becomes. Name its parts in a document: emit({'day': day, 'page': page}, value)"
        )
        raise failure(Code.InvalidIdField, message, MapReduceError)
    if sort_key[:1] == order.REGEX or b"$" in key or len(body) > codec.MAX_BYTES:
        prepare(codec.decode(body))  # It raises for those of these rows that cannot be stored.
    return body

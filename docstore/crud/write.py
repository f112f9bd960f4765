"""The one way to change a collection's rows. A document that is refused leaves no trace."""

import marshal
from collections.abc import Collection, Iterable, Iterator, Sequence
from operator import itemgetter
from tempfile import SpooledTemporaryFile

from pymongo.errors import OperationFailure

from docstore.crud import capped, changed_fields, rewrites
from docstore.crud.documents import prepare
from docstore.crud.entries import (
    Claims,
    add_entries,
    check_unique,
    current_settings,
    free_keys,
    remove_entries,
)
from docstore.crud.extremes import matching_segments
from docstore.crud.index import ID_INDEX, IndexKeys
from docstore.crud.names import check_namespace
from docstore.crud.settings import Settings, refuse_view, settings_of
from docstore.errors import Code, failure
from docstore.query import Filter
from docstore.runtime import deadline
from docstore.storage import WHOLE_DOCUMENT, FieldPath, KeyConflict, Namespace, Store, Table, Transaction
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.order import sort_key
from docstore.values.types import type_name

_BATCH = 2_000
_SPOOL_BYTES = 64 * 2**20


class Writer:
    def __init__(self, transaction: Transaction, namespace: Namespace, validate: bool = True) -> None:
        self.namespace = namespace
        self.transaction = transaction
        self._validate = validate

    @property
    def table(self) -> Table | None:
        table = self.transaction.table(self.namespace)
        refuse_view(table)
        return table

    def ensure(self) -> Table:
        if table := self.table:
            return table
        check_namespace(self.namespace)
        return self.transaction.create(self.namespace)

    def get(self, key: bytes) -> Document | None:
        found = table.get(key) if (table := self.table) else None
        return codec.decode(found[1]) if found else None

    def insert(self, document: Document) -> None:
        key, body = prepare(document)
        self.insert_encoded([key], [body])

    def save(self, document: Document) -> None:
        """Insert the document, or replace the one with its `_id`."""
        key, body = prepare(document)
        if found := self.ensure().get(key):
            self.replace(*found, body)
        else:
            self.insert_encoded([key], [body])

    def insert_encoded(self, keys: Sequence[bytes], bodies: Sequence[bytes]) -> None:
        """Insert bodies that `prepare` made. If one is refused, those before it stay in the transaction."""
        for _, error in self.insert_each(keys, bodies):
            raise error

    def insert_each(
        self, keys: Sequence[bytes], bodies: Sequence[bytes]
    ) -> Iterator[tuple[int, OperationFailure]]:
        """Insert in order, pausing at each refused document to give its position and the reason."""
        start, size = 0, _BATCH
        while start < len(keys):
            deadline.check()
            done, error = self.insert_until_refused(keys[start : start + size], bodies[start : start + size])
            start += done
            # A refusal wastes the work on the rest of its batch, so batches shrink where refusals are common.
            size = 1 if error else min(2 * size, _BATCH)
            if error:
                yield start, error
                start += 1

    def insert_until_refused(
        self, keys: Sequence[bytes], bodies: Sequence[bytes]
    ) -> tuple[int, OperationFailure | None]:
        """Insert in order. Returns how many went in, and the error that stopped the next."""
        try:
            table = self.ensure()
        except OperationFailure as error:
            if error.code != Code.CommandNotSupportedOnView:
                raise
            return 0, error
        settings = current_settings(table)
        if not settings.is_capped:
            return self._insert(table, settings, keys, bodies)
        # A capped insert may push out a document, and so free its key for a later one.
        for done, (key, body) in enumerate(zip(keys, bodies, strict=True)):
            if refusal := self._insert(table, settings, [key], [body])[1]:
                return done, refusal
            capped.note_growth(table, len(body))
            self.trim()
        return len(keys), None

    def trim(self) -> None:
        """Bring a capped collection within its limits."""
        table = self.ensure()
        for row, body in capped.overflow(table, settings_of(table).options):
            self.delete(row, body)

    def _insert(
        self, table: Table, settings: Settings, keys: Sequence[bytes], bodies: Sequence[bytes]
    ) -> tuple[int, OperationFailure | None]:
        if not settings.reads_documents:
            return _insert_rows(table, keys, bodies)
        admitted: list[list[IndexKeys]] = []
        claimed: Claims = set()
        refusal = None
        for key, body in zip(keys, bodies, strict=True):
            document = codec.decode(body)
            try:
                self._check_valid(settings, document)
                admitted.append([free_keys(table, index, document, claimed) for index in settings.indexes])
            except OperationFailure as error:
                is_known = error.code == Code.DuplicateKey and table.get(key)
                refusal = _duplicate_id(table, body) if is_known else error
                break
        first_row = table.next_row()
        done, conflict = _insert_rows(table, keys[: len(admitted)], bodies[: len(admitted)])
        for index, column in zip(settings.indexes, zip(*admitted[:done], strict=True), strict=False):
            add_entries(table, index, list(enumerate(column, first_row)))
        return done, conflict or refusal

    def replace(
        self, row: int, old_body: bytes, body: bytes, changed: Collection[FieldPath] | None = None
    ) -> None:
        """Give a row a new body, which must have the same `_id`, and differ only in the `changed` fields."""
        table = self.ensure()
        settings = current_settings(table)
        if settings.reads_documents:
            self._reindex(table, settings, row, old_body, body)
        # Finding the changed fields pays only in a large collection, whose columns are slow to make again.
        if changed is None and table.is_large:
            changed = list(changed_fields.differing(codec.decode(old_body), codec.decode(body)))
        table.replace(row, body, [WHOLE_DOCUMENT] if changed is None else changed)
        if settings.is_capped:
            capped.note_growth(table, len(body) - len(old_body))

    def _reindex(self, table: Table, settings: Settings, row: int, old_body: bytes, body: bytes) -> None:
        """Move a row's index entries.

        Every check comes before the first change, so a refusal changes nothing.
        """
        old, new = codec.decode(old_body), codec.decode(body)
        self._check_valid(settings, new, old)
        changes = []
        for index in settings.indexes:
            if index.is_untouched(old, new):
                continue
            before, after = index.keys(old).values, index.keys(new)
            added = IndexKeys(
                {key: values for key, values in after.values.items() if key not in before}, after.arrays
            )
            check_unique(table, index, added, set())
            changes.append((index, before.keys() - after.values.keys(), added))
        for index, removed, added in changes:
            remove_entries(table, index, row, removed)
            add_entries(table, index, [(row, added)])

    def delete(self, row: int, body: bytes) -> None:
        self.delete_all([(codec.decode(body), body, row)])

    def delete_all(self, found: Iterable[tuple[Document, bytes, int]]) -> None:
        """Delete these rows and their index entries. Each is given as (document, body, row number)."""
        table = self.ensure()
        settings = current_settings(table)
        documents, bodies, rows = zip(*sorted(found, key=itemgetter(2)), strict=True)
        for index in settings.indexes:
            for row, document in zip(rows, documents, strict=True):
                remove_entries(table, index, row, index.keys(document).values)
        table.delete(rows, [sort_key(document["_id"]) for document in documents])
        if settings.is_capped:
            capped.note_growth(table, -sum(map(len, bodies)))

    def delete_segments(self, filter: Filter) -> None:
        """Delete the segments in which every document is known to match, without reading them."""
        table = self.ensure()
        if not current_settings(table).is_capped and (segments := matching_segments(table, filter)):
            table.delete_segments(segments)

    def clear(self) -> None:
        """Delete every row and forget what was loaded, but keep the definitions of the indexes."""
        if table := self.table:
            table.clear()
            rewrites.note_emptied(table)

    def begin_merging(self) -> None:
        """Record that `$merge` or a job is about to write among the collection's documents."""
        if table := self.table:
            rewrites.note_merged(table)

    def begin_replacing(self) -> None:
        """Create or empty the target of `$out` or a job. A capped one would keep only some of the output."""
        if settings_of(table := self.ensure()).is_capped:
            raise failure(17152, f"{table.namespace} is capped, so it cannot be replaced")
        table.clear()
        rewrites.note_replaced(table)

    def _check_valid(self, settings: Settings, document: Document, old: Document | None = None) -> None:
        if settings.time_field and type_name(document.get(settings.time_field)) != "date":
            message = f"'{settings.time_field}' must be present and contain a valid BSON UTC datetime value"
            raise failure(Code.BadValue, message)
        for index in settings.checking_indexes:
            # An update may keep a fault that was stored before writes were checked.
            if (refusal := index.refusal(document)) and (
                old is None or str(index.refusal(old)) != str(refusal)
            ):
                raise refusal
        is_valid = settings.validator if self._validate else None
        if is_valid is None or is_valid(document):
            return
        if old is not None and settings.options.get("validationLevel") == "moderate" and not is_valid(old):
            return
        message = (
            f"Document failed validation: _id {document['_id']!r} fails the validator of {self.namespace}"
        )
        raise failure(Code.DocumentValidationFailure, message, errInfo={"failingDocumentId": document["_id"]})


def _insert_rows(
    table: Table, keys: Sequence[bytes], bodies: Sequence[bytes]
) -> tuple[int, OperationFailure | None]:
    try:
        table.insert(keys, bodies)
    except KeyConflict as conflict:
        return conflict.position, _duplicate_id(table, bodies[conflict.position])
    return len(keys), None


def _duplicate_id(table: Table, body: bytes) -> OperationFailure:
    return ID_INDEX.duplicate(table.namespace, [codec.decode(body)["_id"]])


def replace_all(
    store: Store, namespace: Namespace, documents: Iterable[Document], validate: bool = True
) -> None:
    """Swap the contents atomically. The documents are made first, so they may read the target."""
    with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        sizes = [spool.write(marshal.dumps(batch)) for batch in _batches(documents)]
        spool.seek(0)
        with store.write() as transaction:
            writer = Writer(transaction, namespace, validate)
            writer.begin_replacing()
            for size in sizes:
                writer.insert_encoded(*marshal.loads(spool.read(size)))


def _batches(documents: Iterable[Document]) -> Iterator[tuple[list[bytes], list[bytes]]]:
    keys: list[bytes] = []
    bodies: list[bytes] = []
    size = 0
    for key, body in map(prepare, documents):
        keys.append(key)
        bodies.append(body)
        size += len(body)
        if len(keys) == _BATCH or size > codec.MAX_BYTES:
            yield keys, bodies
            keys, bodies, size = [], [], 0
    yield keys, bodies

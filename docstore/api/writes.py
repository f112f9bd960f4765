"""A collection's methods that insert, update and delete."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from typing import Any

from pymongo import ReturnDocument, common
from pymongo.errors import (
    BulkWriteError,
    DuplicateKeyError,
    InvalidOperation,
    WriteError,
)
from pymongo.results import BulkWriteResult, DeleteResult, InsertManyResult, InsertOneResult, UpdateResult
from pymongo.write_concern import validate_boolean

from docstore.api.bulk import Bulk, delete_statement, empty_totals, replace_statement, update_statement
from docstore.api.collection_base import CollectionBase
from docstore.api.display import Displayed
from docstore.api.encoding import TooLarge, encode_new, encode_ordinary
from docstore.api.session import Session, check_session, in_transaction
from docstore.api.translate import Fields, Keys, presented
from docstore.commands.profiler import is_on, profiled
from docstore.commands.writes import delete_batch, insert_batch, update_batch
from docstore.crud.write import Writer
from docstore.errors import Code
from docstore.formats.frames import data_frames
from docstore.storage import Namespace, Store
from docstore.values.codec import Document

_WRITE_ERRORS = {Code.DuplicateKey: DuplicateKeyError, Code.BSONObjectTooLarge: TooLarge}


class WriteMethods(CollectionBase):
    def insert_one(
        self,
        document: Any,
        bypass_document_validation: bool | None = None,
        session: Session = None,
        comment: Any = None,
    ) -> InsertOneResult:
        """Insert a document. One with no `_id` gets an `ObjectId`, in the caller's own dict too."""
        if session is None and self.write_concern.is_server_default and self._insert_ordinary(document):
            return InsertOneResult(document["_id"], True)
        reply, ids = self._insert([document], True, bypass_document_validation, session)
        self._raise_write_error(reply)
        return InsertOneResult(ids[0] if ids else None, self.write_concern.acknowledged)

    def insert_many(
        self,
        documents: Iterable[Any],
        ordered: bool = True,
        bypass_document_validation: bool | None = None,
        session: Session = None,
        comment: Any = None,
    ) -> InsertManyResult:
        """Insert documents, or the rows of a pandas or Polars DataFrame or of an Arrow stream.

        If `ordered`, the first error stops the rest."""
        if isinstance(documents, CollectionBase) and isinstance(documents, Displayed):
            documents = documents._peek()
        # Our own cursors and results are Arrow streams too, but only their documents keep every type.
        if data_frames.is_frame(documents) and not isinstance(documents, Displayed):
            documents = data_frames.frame_documents(documents)
        if not isinstance(documents, Iterable) or isinstance(documents, Mapping):
            raise TypeError(f"documents must be a list, not {type(documents).__name__}")
        if not (batch := list(documents)):
            kind = TypeError if isinstance(documents, Sized) else InvalidOperation  # As in PyMongo.
            raise kind("documents must be a non-empty list")
        reply, ids = self._insert(batch, ordered, bypass_document_validation, session)
        if "writeErrors" in reply and self.write_concern.acknowledged:
            errors = [
                {**error, "op": batch[error["index"]]} for error in self._presented(reply)["writeErrors"]
            ]
            raise BulkWriteError({**empty_totals(), "nInserted": reply["n"], "writeErrors": errors})
        return InsertManyResult(ids, self.write_concern.acknowledged)

    def replace_one(
        self,
        filter: Fields,
        replacement: Fields,
        upsert: bool = False,
        bypass_document_validation: bool | None = None,
        collation: Any = None,
        hint: Keys | None = None,
        session: Session = None,
        let: Fields | None = None,
        sort: Keys | None = None,
        comment: Any = None,
    ) -> UpdateResult:
        """Replace the first match, which keeps its `_id`. With `upsert`, insert if nothing matches."""
        statement = replace_statement(filter, replacement, upsert, collation=collation, hint=hint, sort=sort)
        return self._update(statement, session, let, bypass_document_validation)

    def update_one(
        self,
        filter: Fields,
        update: Any,
        upsert: bool = False,
        bypass_document_validation: bool | None = None,
        collation: Any = None,
        array_filters: Sequence[Fields] | None = None,
        hint: Keys | None = None,
        session: Session = None,
        let: Fields | None = None,
        sort: Keys | None = None,
        comment: Any = None,
    ) -> UpdateResult:
        """Apply operators or a pipeline to the first match. With `upsert`, insert if nothing matches."""
        options = {"collation": collation, "hint": hint, "sort": sort}
        statement = update_statement(filter, update, False, upsert, array_filters, **options)
        return self._update(statement, session, let, bypass_document_validation)

    def update_many(
        self,
        filter: Fields,
        update: Any,
        upsert: bool = False,
        array_filters: Sequence[Fields] | None = None,
        bypass_document_validation: bool | None = None,
        collation: Any = None,
        hint: Keys | None = None,
        session: Session = None,
        let: Fields | None = None,
        comment: Any = None,
    ) -> UpdateResult:
        """Apply operators or a pipeline to every match. With `upsert`, insert if nothing matches."""
        statement = update_statement(
            filter, update, True, upsert, array_filters, collation=collation, hint=hint
        )
        return self._update(statement, session, let, bypass_document_validation)

    def delete_one(
        self,
        filter: Fields,
        collation: Any = None,
        hint: Keys | None = None,
        session: Session = None,
        let: Fields | None = None,
        comment: Any = None,
    ) -> DeleteResult:
        """Delete the first match."""
        return self._delete(delete_statement(filter, 1, collation=collation, hint=hint), session, let)

    def delete_many(
        self,
        filter: Fields,
        collation: Any = None,
        hint: Keys | None = None,
        session: Session = None,
        let: Fields | None = None,
        comment: Any = None,
    ) -> DeleteResult:
        """Delete every match."""
        return self._delete(delete_statement(filter, 0, collation=collation, hint=hint), session, let)

    def bulk_write(
        self,
        requests: Sequence[Any],
        ordered: bool = True,
        bypass_document_validation: bool | None = None,
        session: Session = None,
        comment: Any = None,
        let: Fields | None = None,
    ) -> BulkWriteResult:
        """Run PyMongo's requests, such as `InsertOne`. If `ordered`, the first error stops the rest."""
        totals = Bulk(requests).send(
            self, session, bool(ordered), let=let, bypassDocumentValidation=bypass_document_validation
        )
        if not self.write_concern.acknowledged:
            return BulkWriteResult({}, False)
        if totals["writeErrors"]:
            raise BulkWriteError(totals)
        return BulkWriteResult(totals, True)

    def _insert_ordinary(self, document: Any) -> bool:
        """Try to insert an everyday document without a command, which is quicker. Returns whether it did."""
        encoded = encode_ordinary(document, self.codec_options)
        store = self._store
        if encoded is None or is_on(store, self._namespace.db):
            return False
        with store.write() as transaction:
            return Writer(transaction, self._namespace).insert_until_refused(encoded[:1], encoded[1:])[0] == 1

    def _insert(
        self, documents: list[Any], ordered: bool, bypass: bool | None, session: Session
    ) -> tuple[Document, list[Any]]:
        check_session(session, self.database.client)
        batch, ids = encode_new(documents, self.codec_options)
        options = {"ordered": ordered, "bypassDocumentValidation": bypass}
        if in_transaction(session):
            return self._command("insert", session, documents=documents, **options), ids
        store, command = self._store, {"insert": self.name, "ordered": ordered}
        reply = profiled(
            store, self._namespace.db, command, lambda: insert_batch(store, self._namespace, batch, options)
        )
        return reply, ids

    def _update(
        self, statement: Document, session: Session, let: Fields | None, bypass: bool | None
    ) -> UpdateResult:
        if (session, let, bypass) == (None, None, None) and self.write_concern.is_server_default:
            reply = self._run_directly(
                update_batch, {"update": self.name, "updates": [self._plain(statement)]}
            )
        else:
            options = {"let": let, "bypassDocumentValidation": bypass}
            reply = self._write("update", session, updates=[statement], **options)
        if not self.write_concern.acknowledged:
            return UpdateResult(None, False)
        self._raise_write_error(reply)
        reply["updatedExisting"] = bool(reply["n"]) and "upserted" not in reply
        if "upserted" in reply:
            reply["upserted"] = self._presented(reply["upserted"][0])["_id"]
        return UpdateResult(reply, True)

    def _delete(self, statement: Document, session: Session, let: Fields | None) -> DeleteResult:
        if session is None and let is None and self.write_concern.is_server_default:
            reply = self._run_directly(
                delete_batch, {"delete": self.name, "deletes": [self._plain(statement)]}
            )
        else:
            reply = self._write("delete", session, deletes=[statement], let=let)
        self._raise_write_error(reply)
        return (
            DeleteResult(reply, True) if self.write_concern.acknowledged else DeleteResult({"ok": 1}, False)
        )

    def _run_directly(
        self, run: Callable[[Store, Namespace, Document], Document], command: Document
    ) -> Document:
        """Run a write that has no options to check, which is quicker than dispatching it as a command."""
        store, namespace = self._store, self._namespace
        reply = profiled(store, namespace.db, command, lambda: run(store, namespace, command))
        reply["ok"] = 1.0
        return reply

    def _raise_write_error(self, reply: Document) -> None:
        if "writeErrors" in reply and self.write_concern.acknowledged:
            details = self._presented(reply["writeErrors"][0])
            kind = _WRITE_ERRORS.get(details["code"], WriteError)
            error = kind(details["errmsg"], details["code"], details)
            error.args = (details["errmsg"],)
            raise error

    def find_one_and_delete(
        self,
        filter: Fields,
        projection: Any = None,
        sort: Keys | None = None,
        hint: Keys | None = None,
        session: Session = None,
        let: Fields | None = None,
        comment: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Delete the first match and give it, or None."""
        return self._find_and_modify(
            filter, session, remove=True, fields=projection, sort=sort, hint=hint, let=let, **kwargs
        )

    def find_one_and_replace(
        self,
        filter: Fields,
        replacement: Fields,
        projection: Any = None,
        sort: Keys | None = None,
        upsert: bool = False,
        return_document: bool = ReturnDocument.BEFORE,
        hint: Keys | None = None,
        session: Session = None,
        let: Fields | None = None,
        comment: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Replace the first match, and give it as it was, or as it is with `ReturnDocument.AFTER`."""
        common.validate_ok_for_replace(replacement)
        kwargs = {"update": replacement, "upsert": upsert, "new": return_document, **kwargs}
        return self._find_and_modify(
            filter, session, fields=projection, sort=sort, hint=hint, let=let, **kwargs
        )

    def find_one_and_update(
        self,
        filter: Fields,
        update: Any,
        projection: Any = None,
        sort: Keys | None = None,
        upsert: bool = False,
        return_document: bool = ReturnDocument.BEFORE,
        array_filters: Sequence[Fields] | None = None,
        hint: Keys | None = None,
        session: Session = None,
        let: Fields | None = None,
        comment: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Update the first match, and give it as it was, or as it is with `ReturnDocument.AFTER`."""
        common.validate_ok_for_update(update)
        if common.validate_list_or_none("array_filters", array_filters) is not None:
            kwargs["arrayFilters"] = array_filters
        kwargs = {"update": update, "upsert": upsert, "new": return_document, **kwargs}
        return self._find_and_modify(
            filter, session, fields=projection, sort=sort, hint=hint, let=let, **kwargs
        )

    def _find_and_modify(self, filter: Fields, session: Session, /, **options: Any) -> Any:
        common.validate_is_mapping("filter", filter)
        validate_boolean("return_document", options.get("new", False))
        reply = self._write("findAndModify", session, query=filter, **options)
        if reply["value"] is None or not self.write_concern.acknowledged:
            return None
        return presented(reply["value"], self.codec_options)

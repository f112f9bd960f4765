"""A collection's methods that insert, update and delete."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any

from pymongo.errors import BulkWriteError, DuplicateKeyError, InvalidOperation, WriteError
from pymongo.results import BulkWriteResult, DeleteResult, InsertManyResult, InsertOneResult, UpdateResult

from docstore.api.bulk import Bulk, delete_statement, empty_totals, replace_statement, update_statement
from docstore.api.encoding import TooLarge, encode_new, encode_ordinary
from docstore.api.handle import CollectionHandle
from docstore.api.session import Session, check_session
from docstore.api.translate import Keys, Spec
from docstore.commands.writes import honour_concern, insert_batch, update_batch
from docstore.crud.write import Writer
from docstore.errors import Code
from docstore.formats import frames
from docstore.values.codec import Document

_WRITE_ERRORS = {Code.DuplicateKey: DuplicateKeyError, Code.BSONObjectTooLarge: TooLarge}


class WriteMethods(CollectionHandle):
    def insert_one(
        self,
        document: Any,
        bypass_document_validation: bool | None = None,
        session: Session = None,
        comment: Any = None,
    ) -> InsertOneResult:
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
        if frames.is_frame(documents):
            documents = frames.frame_documents(documents)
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
        filter: Spec,
        replacement: Spec,
        upsert: bool = False,
        bypass_document_validation: bool | None = None,
        collation: Any = None,
        hint: Keys | None = None,
        session: Session = None,
        let: Spec | None = None,
        sort: Keys | None = None,
        comment: Any = None,
    ) -> UpdateResult:
        statement = replace_statement(filter, replacement, upsert, collation=collation, hint=hint, sort=sort)
        return self._update(statement, session, let, bypass_document_validation)

    def update_one(
        self,
        filter: Spec,
        update: Any,
        upsert: bool = False,
        bypass_document_validation: bool | None = None,
        collation: Any = None,
        array_filters: Sequence[Spec] | None = None,
        hint: Keys | None = None,
        session: Session = None,
        let: Spec | None = None,
        sort: Keys | None = None,
        comment: Any = None,
    ) -> UpdateResult:
        options = {"collation": collation, "hint": hint, "sort": sort}
        statement = update_statement(filter, update, False, upsert, array_filters, **options)
        return self._update(statement, session, let, bypass_document_validation)

    def update_many(
        self,
        filter: Spec,
        update: Any,
        upsert: bool = False,
        array_filters: Sequence[Spec] | None = None,
        bypass_document_validation: bool | None = None,
        collation: Any = None,
        hint: Keys | None = None,
        session: Session = None,
        let: Spec | None = None,
        comment: Any = None,
    ) -> UpdateResult:
        statement = update_statement(
            filter, update, True, upsert, array_filters, collation=collation, hint=hint
        )
        return self._update(statement, session, let, bypass_document_validation)

    def delete_one(
        self,
        filter: Spec,
        collation: Any = None,
        hint: Keys | None = None,
        session: Session = None,
        let: Spec | None = None,
        comment: Any = None,
    ) -> DeleteResult:
        return self._delete(delete_statement(filter, 1, collation=collation, hint=hint), session, let)

    def delete_many(
        self,
        filter: Spec,
        collation: Any = None,
        hint: Keys | None = None,
        session: Session = None,
        let: Spec | None = None,
        comment: Any = None,
    ) -> DeleteResult:
        return self._delete(delete_statement(filter, 0, collation=collation, hint=hint), session, let)

    def bulk_write(
        self,
        requests: Sequence[Any],
        ordered: bool = True,
        bypass_document_validation: bool | None = None,
        session: Session = None,
        comment: Any = None,
        let: Spec | None = None,
    ) -> BulkWriteResult:
        totals = Bulk(requests).send(
            self, session, bool(ordered), let=let, bypassDocumentValidation=bypass_document_validation
        )
        if totals["writeErrors"] and self.write_concern.acknowledged:
            raise BulkWriteError(totals)
        return BulkWriteResult(totals, self.write_concern.acknowledged)

    def _insert_ordinary(self, document: Any) -> bool:
        """The quick way, which may decline. The general one then stores the document, or says why not."""
        encoded = encode_ordinary(document, self.codec_options)
        if encoded is None:
            return False
        with self._store.write() as transaction:
            return Writer(transaction, self._namespace).insert_until_refused(encoded[:1], encoded[1:])[0] == 1

    def _insert(
        self, documents: list[Any], ordered: bool, bypass: bool | None, session: Session
    ) -> tuple[Document, list[Any]]:
        check_session(session, self.database.client)
        batch, ids = encode_new(documents, self.codec_options)
        options = {"ordered": ordered, "bypassDocumentValidation": bypass}
        reply = insert_batch(self._store, self._namespace, batch, options)
        honour_concern(self._store, self.write_concern.document)
        return reply, ids

    def _update(
        self, statement: Document, session: Session, let: Spec | None, bypass: bool | None
    ) -> UpdateResult:
        if (session, let, bypass) == (None, None, None) and self.write_concern.is_server_default:
            # With no option to check, this is quicker than a command.
            reply = update_batch(self._store, self._namespace, self._plain({"updates": [statement]}))
            reply["ok"] = 1.0
        else:
            options = {"let": let, "bypassDocumentValidation": bypass}
            reply = self._write("update", session, updates=[statement], **options)
        self._raise_write_error(reply)
        reply["updatedExisting"] = bool(reply["n"]) and "upserted" not in reply
        if "upserted" in reply:
            reply["upserted"] = self._presented(reply["upserted"][0])["_id"]
        return UpdateResult(reply, self.write_concern.acknowledged)

    def _delete(self, statement: Document, session: Session, let: Spec | None) -> DeleteResult:
        reply = self._write("delete", session, deletes=[statement], let=let)
        self._raise_write_error(reply)
        return DeleteResult(reply, self.write_concern.acknowledged)

    def _raise_write_error(self, reply: Document) -> None:
        if "writeErrors" in reply and self.write_concern.acknowledged:
            details = self._presented(reply["writeErrors"][0])
            kind = _WRITE_ERRORS.get(details["code"], WriteError)
            error = kind(details["errmsg"], details["code"], details)
            error.args = (details["errmsg"],)
            raise error

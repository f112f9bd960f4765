"""A collection: PyMongo 4's methods, each of which checks its arguments and delegates."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import bson
from bson import SON, CodecOptions
from pymongo import IndexModel, ReturnDocument, WriteConcern, common
from pymongo.common import validate_is_mapping, validate_list
from pymongo.errors import (
    BulkWriteError,
    ConfigurationError,
    DuplicateKeyError,
    InvalidName,
    InvalidOperation,
    OperationFailure,
    WriteError,
)
from pymongo.read_concern import ReadConcern
from pymongo.results import BulkWriteResult, DeleteResult, InsertManyResult, InsertOneResult, UpdateResult
from pymongo.write_concern import validate_boolean

from docstore import commands
from docstore.api.batches import CommandCursor
from docstore.api.bulk import Bulk, delete_statement, empty_totals, replace_statement, update_statement
from docstore.api.configured import Configured
from docstore.api.cursor import Cursor
from docstore.api.display import Displayed
from docstore.api.encoding import TooLarge, encode_new, encode_ordinary
from docstore.api.map_reduce import JobInput, PyMongo3Methods
from docstore.api.session import Session, check_session, in_session, in_transaction
from docstore.api.shell import ShellSpellings
from docstore.api.translate import Fields, Keys, given, plain, presented
from docstore.commands import Rows
from docstore.commands.arguments import integer
from docstore.commands.profiler import is_on, profiled
from docstore.commands.writes import insert_batch, update_batch
from docstore.crud.query import Query
from docstore.crud.write import Writer
from docstore.display import counted
from docstore.errors import Code, failure, unsupported
from docstore.formats.frames import data_frames
from docstore.formats.paths import Paths
from docstore.mapreduce.sources import CollectionSource, Source
from docstore.mapreduce.spec import Function
from docstore.pipeline import reads
from docstore.storage import Namespace, Store
from docstore.values.codec import Document

if TYPE_CHECKING:
    from docstore import transfer
    from docstore.api.database import Database
    from docstore.api.results import MapReduceResult

_WRITE_ERRORS = {Code.DuplicateKey: DuplicateKeyError, Code.BSONObjectTooLarge: TooLarge}


class Collection(Configured, ShellSpellings, JobInput, PyMongo3Methods, Displayed):
    """A collection exists from its first document or index."""

    def __init__(
        self,
        database: "Database",
        name: str,
        create: bool = False,
        codec_options: CodecOptions[Any] | None = None,
        read_preference: Any = None,
        write_concern: WriteConcern | None = None,
        read_concern: ReadConcern | None = None,
        session: Session = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*database._overridden(codec_options, read_preference, write_concern, read_concern))
        self._database = database
        self._namespace = Namespace(database.name, _checked_name(name))
        if create or kwargs:
            self._command("create", session, **kwargs)

    @property
    def database(self) -> "Database":
        """The `Database` that holds it."""
        return self._database

    @property
    def name(self) -> str:
        """Its name within its database."""
        return self._namespace.name

    @property
    def full_name(self) -> str:
        """Its name after its database's, as in `test.hits`."""
        return str(self._namespace)

    @property
    def _store(self) -> Store:
        return self._database._client._store_for(self.write_concern)

    # Reading

    def find(self, *args: Any, **kwargs: Any) -> Cursor:
        """The arguments are those of `Cursor`: `filter`, `projection`, `sort`, `skip`, `limit`..."""
        return Cursor(self, *args, **kwargs)

    def find_one(self, filter: Any = None, *args: Any, **kwargs: Any) -> Any:
        """The first match, or None. A filter that is not a mapping is an `_id`."""
        if filter is not None and not isinstance(filter, Mapping):
            filter = {"_id": filter}
        if not args and not kwargs:
            body = next(self._find_plainly(filter or {}, 1), None)
            return body and bson.decode(body, self.codec_options)
        return next(self.find(filter, *args, **kwargs).limit(1), None)

    def find_raw_batches(self, *args: Any, **kwargs: Any) -> Cursor:
        """`find`, with each batch as undecoded BSON."""
        cursor = self.find(*args, **kwargs)
        cursor._is_raw = True
        return cursor

    def count_documents(
        self, filter: Fields, session: Session = None, comment: Any = None, **kwargs: Any
    ) -> int:
        """The number of matches. It also takes `skip`, `limit`, `hint` and `maxTimeMS`."""
        validate_is_mapping("filter", filter)
        # PyMongo counts with a pipeline, so these are a pipeline's options and error codes.
        kwargs.pop("allowDiskUse", None)
        if integer("limit", kwargs.get("limit", 1)) <= 0:
            raise failure(15958, "the limit of count_documents must be positive")
        if integer("skip", kwargs.get("skip", 0)) < 0:
            raise failure(5107200, "the skip of count_documents cannot be negative")
        if in_transaction(session):  # The quicker command is not allowed there.
            stages = [{f"${name}": kwargs.pop(name)} for name in ("skip", "limit") if name in kwargs]
            counts = self.aggregate([{"$match": filter}, *stages, {"$count": "n"}], session, **kwargs)
            return sum(count["n"] for count in counts)
        return int(self._command("count", session, query=filter, **kwargs)["n"])

    def estimated_document_count(self, comment: Any = None, **kwargs: Any) -> int:
        """The number of documents, without reading them. Here it is exact."""
        if "session" in kwargs:
            raise ConfigurationError("estimated_document_count takes no session")
        return int(self._command("count", None, **kwargs)["n"])

    def distinct(
        self,
        key: str,
        filter: Fields | None = None,
        session: Session | Fields = None,
        comment: Any = None,
        hint: Keys | None = None,
        **kwargs: Any,
    ) -> list[Any]:
        """The different values of the field `key` among the matches. An array gives its elements."""
        if isinstance(session, Mapping):  # The shell's options document.
            return self.distinct(key, filter, **session, **kwargs)
        if not isinstance(key, str):
            raise TypeError(f"key must be a string, not {key!r}")
        if filter is not None and "query" in kwargs:
            raise ConfigurationError("give either filter or query")
        reply = self._command("distinct", session, **{"key": key, "query": filter, "hint": hint, **kwargs})
        return list(presented(reply, self.codec_options)["values"])

    def aggregate(
        self,
        pipeline: Sequence[Fields] | Fields,
        session: Session | Fields = None,
        let: Fields | None = None,
        comment: Any = None,
        *more_stages: Fields,
        **kwargs: Any,
    ) -> CommandCursor:
        """Run a list of stages. As in the shell, each stage may also be an argument of its own."""
        if isinstance(pipeline, Mapping):
            arguments = [pipeline, session, let, comment, *more_stages]
            if any(
                isinstance(it, Mapping) and not next(iter(it), "$").startswith("$") for it in arguments[1:]
            ):
                raise TypeError(
                    "with options or let, the stages go in a list: aggregate([stage, ...], options)"
                )
            stages = [it for it in arguments if isinstance(it, Mapping)]
            return self.aggregate(stages, None if isinstance(session, Mapping) else session, **kwargs)
        if more_stages:
            raise TypeError("give the stages either in one list or as separate arguments")
        if isinstance(session, Mapping):  # The shell's options document.
            return self.aggregate(pipeline, **session, **kwargs)
        return self._aggregate(pipeline, session, {"let": let, **kwargs})

    def aggregate_raw_batches(
        self, pipeline: Sequence[Fields], session: Session = None, comment: Any = None, **kwargs: Any
    ) -> CommandCursor:
        """`aggregate`, with each batch as undecoded BSON."""
        return self._aggregate(pipeline, session, kwargs, raw=True)

    def _aggregate(
        self, pipeline: Sequence[Fields], session: Session, options: dict[str, Any], raw: bool = False
    ) -> CommandCursor:
        if "explain" in options:
            raise ConfigurationError("to explain a pipeline, use collection.explain().aggregate(...)")
        batch_size = options.pop("batchSize", None) or 0
        fields = {"pipeline": validate_list("pipeline", pipeline), "cursor": {}, **options}
        rows = self._open_cursor("aggregate", session, **fields)
        return CommandCursor(rows, self.codec_options, session, batch_size, raw)

    # Writing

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
        if isinstance(documents, Collection):
            documents = documents.find()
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
        """Insert without a command. After False, `_insert` must store the document, or say why not."""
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
            # With no option to check, this is quicker than a command.
            store, command = self._store, {"update": self.name, "updates": [self._plain(statement)]}
            reply = profiled(
                store, self._namespace.db, command, lambda: update_batch(store, self._namespace, command)
            )
            reply["ok"] = 1.0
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
        reply = self._write("delete", session, deletes=[statement], let=let)
        self._raise_write_error(reply)
        return (
            DeleteResult(reply, True) if self.write_concern.acknowledged else DeleteResult({"ok": 1}, False)
        )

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

    # Indexes

    def create_index(self, keys: Keys, session: Session = None, comment: Any = None, **kwargs: Any) -> str:
        """Index a field or a list of them, with options such as `unique=True`. Gives the index's name."""
        options = given(maxTimeMS=kwargs.pop("maxTimeMS", None))
        return self.create_indexes([IndexModel(keys, **kwargs)], session, **options)[0]

    def create_indexes(
        self, indexes: Sequence[IndexModel], session: Session = None, comment: Any = None, **kwargs: Any
    ) -> list[str]:
        """Build several `pymongo.IndexModel`s, and give their names."""
        if not all(isinstance(index, IndexModel) for index in validate_list("indexes", indexes)):
            raise TypeError(f"indexes must be a list of pymongo.IndexModel, not {indexes!r}")
        self._write("createIndexes", session, indexes=[index.document for index in indexes], **kwargs)
        return [index.document["name"] for index in indexes]

    def drop_index(
        self, index_or_name: Keys, session: Session = None, comment: Any = None, **kwargs: Any
    ) -> None:
        """Remove the index with this name or these keys."""
        if not isinstance(index_or_name, str | Mapping):
            index_or_name = IndexModel(index_or_name).document["name"]
        with _no_collection_is_fine():
            self._write("dropIndexes", session, index=index_or_name, **kwargs)

    def drop_indexes(self, session: Session = None, comment: Any = None, **kwargs: Any) -> None:
        """Remove every index but that of `_id`."""
        self.drop_index("*", session, **kwargs)

    def list_indexes(self, session: Session = None, comment: Any = None) -> CommandCursor:
        """A cursor with a document for each index."""
        rows = Rows(self._namespace, ())
        with _no_collection_is_fine():
            rows = self._open_cursor("listIndexes", session)
        return CommandCursor(rows, CodecOptions(SON), session)

    def index_information(self, session: Session = None, comment: Any = None) -> dict[str, Any]:
        """The keys and options of each index, by its name."""
        return {
            spec.pop("name"): {**spec, "key": list(spec["key"].items())}
            for spec in self.list_indexes(session)
        }

    def create_search_index(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Raises `OperationFailure`, since docstore has no search indexes."""
        raise unsupported("search indexes")

    create_search_indexes = update_search_index = drop_search_index = list_search_indexes = (
        create_search_index
    )

    # The collection itself

    def with_options(
        self,
        codec_options: CodecOptions[Any] | None = None,
        read_preference: Any = None,
        write_concern: WriteConcern | None = None,
        read_concern: ReadConcern | None = None,
    ) -> "Collection":
        """The same collection with other settings. Those left out stay as they are."""
        settings = self._overridden(codec_options, read_preference, write_concern, read_concern)
        return Collection(self._database, self.name, False, *settings)

    def options(self, session: Session = None, comment: Any = None) -> dict[str, Any]:
        """The options that it was created with, such as `validator` and `capped`."""
        entry = self._database.list_collections(session, {"name": self.name}).try_next()
        return dict(entry["options"]) if entry else {}

    def rename(self, new_name: str, session: Session = None, comment: Any = None, **kwargs: Any) -> Any:
        """Give it another name in its database. `dropTarget=True` replaces a collection of that name."""
        target = str(Namespace(self._database.name, _checked_name(new_name)))
        admin = self._database.client.get_database("admin", write_concern=self.write_concern)
        return admin.command("renameCollection", self.full_name, session=session, to=target, **kwargs)

    def drop(self, session: Session = None, comment: Any = None, encrypted_fields: Any = None) -> None:
        """Delete the collection, with its indexes and its record of loaded files."""
        database = self._database.with_options(write_concern=self.write_concern)
        database.drop_collection(self.name, session, comment, encrypted_fields)

    # Files

    def load(
        self,
        path_or_glob: Paths,
        format: str | None = None,
        fields: Sequence[str] | None = None,
        **options: Any,
    ) -> "transfer.LoadResult":
        """Insert the records of files, all or none, and give `inserted` and `skipped`.

        Takes paths, globs, folders and open streams of access logs, JSON Lines, JSON, CSV, TSV, BSON,
        Parquet or raw lines, compressed or not. Records that the collection has loaded before are left out,
        unless `again=True`. With `origin="web1"`, equal records of another origin are not those.
        `resume="last_run"` goes on in a log that has been edited.

        Options: `on_error="skip"`, `encoding`, `file_field`, `workers` and `progress`; for logs,
        `log_format`; for JSON, `types`; for CSV and TSV, `types`, `fields`, `separator`, `header`,
        `skip_rows`, `skip_footer`, `decimal`, `date_format` and `nested`.
        """
        from docstore import transfer

        return transfer.load(
            self._store, self._namespace, path_or_glob, format=format, fields=fields, **options
        )

    def export(
        self,
        path: "transfer.Target",
        format: str | None = None,
        *,
        query: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> int:
        """Write the documents, or those that match `query`, and give their number.

        The name gives the format: .jsonl, .json, .bson, .parquet, .csv or .tsv, and then .gz, .bz2, .xz or
        .zst compresses it.
        CSV and TSV take `separator`, `header` and `fields`, and Parquet takes `fields`.
        """
        return self.find(query).export(path, format, **options)

    # What mapReduce and the displays ask of their input

    def _home(self) -> "Collection":
        return self

    def _source(self) -> Source:
        return CollectionSource(self._store, self._namespace)

    def _run_in_session(
        self, session: Any, map: Function, reduce: Function, out: Document, options: Document
    ) -> "MapReduceResult":
        check_session(session, self.database.client)
        if in_transaction(session):
            raise failure(Code.OperationNotSupportedInTransaction, "mapReduce cannot run in a transaction")
        return self.mapReduce(map, reduce, out, **options)

    def _peek(self, limit: int | None = None) -> Iterable[Any]:
        return self.find(limit=limit or 0)

    def _documents(self) -> Iterable[Document]:
        return self.find()._documents()

    def _caption(self) -> str:
        return f"{self.full_name}: {counted(self.estimated_document_count(), 'document')}"

    # Sending commands

    def _plain(self, document: Fields) -> Document:
        return plain(document, self.codec_options)

    def _presented(self, reply: Document) -> Document:
        """A reply as a dict, with the caller's types inside."""
        shown: Document = presented(reply, self.codec_options.with_options(document_class=dict))
        return shown

    def _command(self, verb: str, session: Session, /, **fields: Any) -> Document:
        """Send this collection a command, and give the plain reply. Fields that are None are left out."""
        return commands.run(self._store, self._namespace.db, self._prepare(verb, session, fields))

    def _write(self, verb: str, session: Session, /, **fields: Any) -> Document:
        concern = None if in_transaction(session) else self.write_concern.document or None
        return self._command(verb, session, **{"writeConcern": concern, **fields})

    def _open_cursor(self, verb: str, session: Session, /, **fields: Any) -> Rows:
        return commands.open_cursor(self._store, self._namespace.db, self._prepare(verb, session, fields))

    def _find_plainly(self, filter: Fields, limit: int) -> Iterator[bytes]:
        """Run a `find` that has no option to check, which is quicker without a command."""
        store, query = self._store, Query(self._plain(filter), limit=limit)
        if not is_on(store, self._namespace.db):
            return reads.find(store, self._namespace, query)
        command = {"find": self.name, "filter": query.filter}
        return profiled(store, self._namespace.db, command, lambda: reads.find(store, self._namespace, query))

    def _prepare(self, verb: str, session: Session, fields: Document) -> Document:
        return in_session(
            self._plain({verb: self._namespace.name, **given(**fields)}), session, self._database.client
        )

    def __getattr__(self, name: str) -> "Collection":
        self._refuse_private(name)
        return self[name]

    def __getitem__(self, name: str) -> "Collection":
        """The collection whose name is this one's, a dot and `name`."""
        return Collection(
            self._database, f"{self.name}.{name}", False, *self._overridden(None, None, None, None)
        )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        owner, _, method = self.name.rpartition(".")
        if method == "stats":  # As a method, it would hide a collection of that common name.
            return self._database._stats(owner, *args, **kwargs)
        kind = "Collection" if owner else "Database"
        raise TypeError(
            f"a {kind} has no method {method!r}, and the collection {self.name!r} is not callable"
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Collection):
            return NotImplemented
        return self._database == other._database and self.name == other.name

    def __hash__(self) -> int:
        return hash((self._database, self.name))

    def __bool__(self) -> NoReturn:
        raise NotImplementedError("a collection is neither true nor false: compare it with None")

    def __repr__(self) -> str:
        return f"Collection({self._database!r}, {self.name!r})"


def _checked_name(name: str) -> str:
    if not isinstance(name, str):
        raise TypeError(f"a collection's name must be a string, not {name!r}")
    if "" in name.split(".") or "$" in name or "\0" in name:
        raise InvalidName(f"{name!r} cannot name a collection: it holds $, a null character or an empty part")
    return name


@contextmanager
def _no_collection_is_fine() -> Iterator[None]:
    try:
        yield
    except OperationFailure as error:
        if error.code != Code.NamespaceNotFound:
            raise

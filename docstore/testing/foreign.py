"""Reading and writing another library's collection, as nearly all-or-nothing as that library allows."""

import uuid
from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from bson import CodecOptions
from pymongo import DeleteOne, ReadPreference, ReplaceOne, WriteConcern
from pymongo.collection import Collection
from pymongo.errors import BulkWriteError

from docstore.api.translate import plain
from docstore.crud.query import Query
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.collation import Collation
from docstore.values.order import sort_key

_KEYS_PER_FIND = 1_000


class Foreign(Protocol):
    """Another library's collection. Documents go in and come out as plain values."""

    def find(self, query: Query) -> tuple[Iterable[Document], Query]:
        """Run as much of the query as the library can be trusted with. Gives the documents, and the rest."""

    def replace(self, rows: list[Document]) -> None: ...

    def merge(self, rows: list[Document]) -> None: ...


def codec_options_of(collection: Any) -> CodecOptions[Any]:
    """The collection's codec options, in PyMongo's class. mongomock has a class of its own."""
    options = collection.codec_options
    return options if isinstance(options, CodecOptions) else CodecOptions(**options._asdict())


def default_collation(collection: Any) -> Collation | None:
    """The collation of a server's collection, if it has one. mongomock has none."""
    spec = collection.options().get("collation") if isinstance(collection, Collection) else None
    return Collation(dict(spec)) if spec else None


def foreign(collection: Any, session: Any, options: Document) -> Foreign:
    """Adapt a PyMongo or mongomock collection for a job that has these `options`."""
    return (
        _Served(collection, session, options) if isinstance(collection, Collection) else _Mocked(collection)
    )


class _Served:
    def __init__(self, collection: Collection[Any], session: Any, options: Document) -> None:
        concern = WriteConcern(**options["writeConcern"]) if options.get("writeConcern") else None
        self._collection = collection.with_options(codec.OPTIONS, write_concern=concern)
        self._session = session
        self._max_time_ms = options.get("maxTimeMS")
        self._bypass = bool(options.get("bypassDocumentValidation"))

    def find(self, query: Query) -> tuple[Iterable[Document], Query]:
        cursor = self._collection.find(
            query.filter,
            query.projection,
            sort=query.sort,
            limit=query.limit,
            collation=query.collation and (query.collation.spec or {"locale": "simple"}),
            max_time_ms=self._max_time_ms,
            session=self._session,
        )
        return cursor, Query()

    def replace(self, rows: list[Document]) -> None:
        """`$out` swaps the contents in one step, and keeps the target's indexes and validator."""
        target, session = self._collection, self._session
        name = f"tmp.docstore.{uuid.uuid4().hex}"
        staged = target.database.get_collection(
            name, codec.OPTIONS, ReadPreference.PRIMARY, self._confirmed()
        )
        try:
            if rows:
                staged.insert_many(rows, session=session)
            stages: list[Document] = [{"$sort": {"_id": 1}}, {"$out": target.name}]
            staged.aggregate(stages, session, bypassDocumentValidation=self._bypass)
        finally:
            staged.drop(session)

    def merge(self, rows: list[Document]) -> None:
        """Write row by row, since a swap would lose what others write to the target meanwhile."""
        keys = [row["_id"] for row in rows]
        stored = {sort_key(row["_id"]): row for row in self._stored(keys)}
        try:
            self._write(zip(keys, rows, strict=True))
        except BaseException as error:
            if isinstance(error, BulkWriteError) and error.details["writeErrors"]:
                keys = keys[: error.details["writeErrors"][0]["index"]]
            self._write((key, stored.get(sort_key(key))) for key in reversed(keys))
            raise

    def _stored(self, keys: list[Any]) -> Iterator[Document]:
        for start in range(0, len(keys), _KEYS_PER_FIND):
            yield from self.find(Query({"_id": {"$in": keys[start : start + _KEYS_PER_FIND]}}))[0]

    def _write(self, changes: Iterable[tuple[Any, Document | None]]) -> None:
        requests: list[Any] = [
            DeleteOne({"_id": key}) if row is None else ReplaceOne({"_id": key}, row, upsert=True)
            for key, row in changes
        ]
        if requests:
            target = self._collection.with_options(write_concern=self._confirmed())
            target.bulk_write(requests, bypass_document_validation=self._bypass, session=self._session)

    def _confirmed(self) -> WriteConcern:
        """The collection's write concern, but never w=0, under which a write could fail unnoticed."""
        concern = self._collection.write_concern
        return concern if concern.acknowledged else WriteConcern(w=1)


class _Mocked:
    def __init__(self, collection: Any) -> None:
        self._collection = collection

    def find(self, query: Query) -> tuple[Iterable[Document], Query]:
        """docstore applies the query, because mongomock's answers are not always MongoDB's."""
        return map(self._plain, self._collection.find()), query

    def replace(self, rows: list[Document]) -> None:
        """Empty and refill the collection, since mongomock's `$out` and `drop` would lose the indexes."""
        collection, database = self._collection, self._collection.database
        existed = collection.name in database.list_collection_names()
        before = list(collection.find())
        try:
            self._fill(rows)
        except BaseException:
            self._fill(before) if existed else collection.drop()
            raise
        if collection.name not in database.list_collection_names():
            database.create_collection(collection.name)

    def merge(self, rows: list[Document]) -> None:
        """Rewrite the collection once, since mongomock scans all of it for each upsert."""
        if rows:
            every = [*self._collection.find(), *rows]
            self.replace(list({sort_key(self._plain(row)["_id"]): row for row in every}.values()))

    def _fill(self, rows: list[Document]) -> None:
        self._collection.delete_many({})
        if rows:
            self._collection.insert_many(rows)

    def _plain(self, document: Document) -> Document:
        return plain(document, codec_options_of(self._collection))

"""Opening a store."""

import os
from collections.abc import Sequence
from datetime import tzinfo as TimeZone
from typing import Any

from bson import CodecOptions
from bson.codec_options import TypeRegistry
from pymongo import WriteConcern
from pymongo.errors import ConfigurationError, InvalidOperation
from pymongo.read_concern import ReadConcern
from pymongo.results import ClientBulkWriteResult

from docstore.api.batches import CommandCursor
from docstore.api.client_bulk import write_across
from docstore.api.client_options import DEFAULT_PORT, Host, parse_host, parse_options
from docstore.api.configured import Configured
from docstore.api.database import Database
from docstore.api.session import ClientSession, Session, SessionOptions
from docstore.api.translate import Fields, given
from docstore.commands import ResultStream
from docstore.commands.expiry import sweep_if_due
from docstore.storage import Namespace, Store

FilePath = str | os.PathLike[str]


def connect(
    path: FilePath | None = None,
    db: str = "test",
    *,
    tz_aware: bool | None = None,
    tzinfo: TimeZone | None = None,
) -> Database:
    """A database in memory, or in the file at `path`, which is created if it is not there.

    Dates are naive UTC. With `tz_aware=True` they carry UTC as their zone, and with `tzinfo` that zone.
    """
    is_aware = tzinfo is not None if tz_aware is None else tz_aware
    return MongoClient(path=path, tz_aware=is_aware or None, **given(tzinfo=tzinfo))[db]


class MongoClient(Configured):
    """PyMongo's client, on the store in the file at `path`, or else on a new one in memory.

    `path` may also be an open `Store`, which clients then share, and which closing one of them leaves open.
    """

    HOST = "localhost"
    PORT = DEFAULT_PORT
    is_primary = True
    is_mongos = False
    primary = None
    secondaries = arbiters = frozenset[tuple[str, int]]()

    def __init__(
        self,
        host: Host = None,
        port: int | None = None,
        document_class: type | None = None,
        tz_aware: bool | None = None,
        connect: bool | None = None,
        type_registry: TypeRegistry | None = None,
        *,
        path: FilePath | Store | None = None,
        **kwargs: Any,
    ) -> None:
        self.address, self._default_database, in_uri = parse_host(host, port)
        named = given(document_class=document_class, tz_aware=tz_aware, type_registry=type_registry)
        self.options = options = parse_options({**in_uri, **kwargs, **named})
        super().__init__(
            options.codec_options, options.read_preference, options.write_concern, options.read_concern
        )
        if isinstance(path, str) and "://" in path:
            raise ConfigurationError(
                "a store's path names a file, not a server: MongoClient(host) takes a URI"
            )
        self._owns_store = not isinstance(path, Store)
        self._open_store = path if isinstance(path, Store) else Store(None if path == ":memory:" else path)
        self._is_closed = False

    @property
    def _store(self) -> Store:
        if self._is_closed:
            raise InvalidOperation("cannot use a MongoClient after close")
        sweep_if_due(self._open_store)
        return self._open_store

    def _store_for(self, concern: WriteConcern) -> Store:
        """The store, with commits that wait for the disk if the write concern asks for that."""
        return self._store if concern.is_server_default else self._store.honouring(concern.document)

    @staticmethod
    def _scratch() -> "MongoClient":
        """A client on a new store in memory."""
        return MongoClient()

    @property
    def nodes(self) -> frozenset[tuple[str, int]]:
        """The address that the client was given. Nothing connects to it."""
        return frozenset([self.address])

    def close(self) -> None:
        """Close the client. A store in memory is gone afterwards."""
        self._is_closed = True
        if self._owns_store:
            self._open_store.close()

    def get_database(
        self,
        name: str | None = None,
        codec_options: CodecOptions[Any] | None = None,
        read_preference: Any = None,
        write_concern: WriteConcern | None = None,
        read_concern: ReadConcern | None = None,
    ) -> Database:
        """`client[name]`, with any settings of its own. With no name, the database in the URI."""
        name = self._default_database if name is None else name
        if name is None:
            raise ConfigurationError("there is no default database: name one here, or in the URI")
        return Database(self, name, codec_options, read_preference, write_concern, read_concern)

    def get_default_database(
        self,
        default: str | None = None,
        codec_options: CodecOptions[Any] | None = None,
        read_preference: Any = None,
        write_concern: WriteConcern | None = None,
        read_concern: ReadConcern | None = None,
    ) -> Database:
        """The database in the URI, or else the one named `default`."""
        name = self._default_database or default
        return self.get_database(name, codec_options, read_preference, write_concern, read_concern)

    def list_databases(self, session: Session = None, comment: Any = None, **kwargs: Any) -> CommandCursor:
        """A cursor with the name and size of each database."""
        databases = self.admin.command("listDatabases", session=session, **kwargs)["databases"]
        return CommandCursor(ResultStream.of(Namespace("admin", "$cmd"), databases), CodecOptions(), session)

    def list_database_names(self, session: Session = None, comment: Any = None) -> list[str]:
        """The names of the databases that hold a collection."""
        return [database["name"] for database in self.list_databases(session, nameOnly=True)]

    def drop_database(
        self, name_or_database: str | Database, session: Session = None, comment: Any = None
    ) -> None:
        """Delete every collection of a database."""
        name = name_or_database.name if isinstance(name_or_database, Database) else name_or_database
        self[name].command("dropDatabase", session=session)

    def create_backup(self, path: FilePath) -> None:
        """Write the whole store, as it is at one moment, to a new file. The copy is a store too."""
        self._store.back_up(path)

    def server_info(self, session: Session = None) -> Any:
        """The reply to `buildInfo`, with the version of MongoDB that docstore follows."""
        return self.admin.command("buildInfo", session=session)

    def start_session(
        self,
        causal_consistency: bool | None = None,
        default_transaction_options: Any = None,
        snapshot: bool = False,
    ) -> ClientSession:
        """A session, which a transaction needs."""
        return ClientSession(
            self, SessionOptions(causal_consistency is not False, default_transaction_options, snapshot)
        )

    def bulk_write(
        self,
        models: Sequence[Any],
        session: Session = None,
        ordered: bool = True,
        verbose_results: bool = False,
        bypass_document_validation: bool | None = None,
        comment: Any = None,
        let: Fields | None = None,
        write_concern: WriteConcern | None = None,
    ) -> ClientBulkWriteResult:
        """Run PyMongo's requests on any collections. Each names its own with `namespace=`."""
        concern = write_concern or self.write_concern
        options = given(ordered=bool(ordered), let=let, bypassDocumentValidation=bypass_document_validation)
        return write_across(self.admin, models, session, verbose_results, concern, options)

    def append_metadata(self, driver_info: Any) -> None:
        """Does nothing. Libraries call this to name themselves to a server."""

    def __getattr__(self, name: str) -> Database:
        self._refuse_private(name)
        return Database(self, name)

    def __getitem__(self, name: str) -> Database:
        return Database(self, name)

    def __enter__(self) -> "MongoClient":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _identity(self) -> object:
        return self._open_store.path or self._open_store

    def __eq__(self, other: object) -> bool:
        """Clients are equal when they hold the same data."""
        return self._identity() == other._identity() if isinstance(other, MongoClient) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        path = self._open_store.path
        return f"MongoClient(path={str(path)!r})" if path else "MongoClient()"

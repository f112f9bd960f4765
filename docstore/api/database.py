"""A database: a set of collections, and the way to send commands."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from bson import CodecOptions, DBRef
from pymongo import WriteConcern
from pymongo.common import validate_list
from pymongo.errors import CollectionInvalid, InvalidName, OperationFailure
from pymongo.read_concern import ReadConcern

from docstore import commands
from docstore.api.batches import CommandCursor
from docstore.api.collection import Collection
from docstore.api.configured import Configured
from docstore.api.map_reduce import Job
from docstore.api.session import Session, in_session, in_transaction
from docstore.api.translate import Fields, given, plain, presented
from docstore.errors import unsupported
from docstore.jobs import records
from docstore.storage import Store
from docstore.values.codec import Document

if TYPE_CHECKING:
    from docstore.api.client import MongoClient

_DEFAULT_OPTIONS: CodecOptions[Any] = CodecOptions()


class Database(Configured):
    """`db.NAME` and `db["NAME"]` are collections. As a context manager, it closes its client."""

    def __init__(
        self,
        client: "MongoClient",
        name: str,
        codec_options: CodecOptions[Any] | None = None,
        read_preference: Any = None,
        write_concern: WriteConcern | None = None,
        read_concern: ReadConcern | None = None,
    ) -> None:
        super().__init__(*client._overridden(codec_options, read_preference, write_concern, read_concern))
        if not isinstance(name, str):
            raise TypeError(f"a database's name must be a string, not {name!r}")
        if not name or not set(name).isdisjoint(' ."$/\\\0'):
            raise InvalidName(
                f'{name!r} cannot name a database: it is empty, or holds a space or one of /\\."$'
            )
        self._client = client
        self._name = name

    @property
    def client(self) -> "MongoClient":
        """The `MongoClient` that it belongs to."""
        return self._client

    @property
    def name(self) -> str:
        """Its name within the store."""
        return self._name

    @property
    def _store(self) -> Store:
        return self._client._store_for(self.write_concern)

    def with_options(
        self,
        codec_options: CodecOptions[Any] | None = None,
        read_preference: Any = None,
        write_concern: WriteConcern | None = None,
        read_concern: ReadConcern | None = None,
    ) -> "Database":
        """The same database with other settings. Those left out stay as they are."""
        settings = self._overridden(codec_options, read_preference, write_concern, read_concern)
        return Database(self._client, self._name, *settings)

    def get_collection(
        self,
        name: str,
        codec_options: CodecOptions[Any] | None = None,
        read_preference: Any = None,
        write_concern: WriteConcern | None = None,
        read_concern: ReadConcern | None = None,
    ) -> Collection:
        """`db[name]`, with any settings of its own."""
        return Collection(self, name, False, codec_options, read_preference, write_concern, read_concern)

    def create_collection(
        self,
        name: str,
        codec_options: CodecOptions[Any] | None = None,
        read_preference: Any = None,
        write_concern: WriteConcern | None = None,
        read_concern: ReadConcern | None = None,
        session: Session = None,
        check_exists: bool = True,
        **kwargs: Any,
    ) -> Collection:
        """Create a collection with options such as `validator` or `viewOn`. A write creates a plain one."""
        if check_exists and not in_transaction(session) and name in self.list_collection_names(session):
            raise CollectionInvalid(f"collection {name} already exists")
        settings = (codec_options, read_preference, write_concern, read_concern)
        return Collection(self, name, True, *settings, session, **kwargs)

    def drop_collection(
        self,
        name_or_collection: str | Collection,
        session: Session = None,
        comment: Any = None,
        encrypted_fields: Any = None,
    ) -> Any:
        """Delete a collection. It is no error if there is none."""
        if encrypted_fields:
            raise unsupported("encrypted fields")
        return self.command("drop", _name_of(name_or_collection), session=session)

    def list_collections(
        self, session: Session = None, filter: Fields | None = None, comment: Any = None, **kwargs: Any
    ) -> CommandCursor:
        """A cursor with the `name`, `type` and `options` of each collection and view."""
        return self.cursor_command("listCollections", session=session, **given(filter=filter), **kwargs)

    def list_collection_names(
        self, session: Session = None, filter: Fields | None = None, comment: Any = None, **kwargs: Any
    ) -> list[str]:
        """The names of the collections and views."""
        return [entry["name"] for entry in self.list_collections(session, filter, **kwargs)]

    def validate_collection(
        self,
        name_or_collection: str | Collection,
        scandata: bool = False,
        full: bool = False,
        session: Session = None,
        background: bool | None = None,
        comment: Any = None,
    ) -> Any:
        """Check every index against every document, whatever the options say."""
        reply = self.command("validate", _name_of(name_or_collection), session=session)
        if not reply["valid"]:
            raise CollectionInvalid(f"{reply['ns']} is damaged: {'; '.join(reply['errors'])}")
        return reply

    def dereference(self, dbref: DBRef, session: Session = None, comment: Any = None, **kwargs: Any) -> Any:
        """The document that a `DBRef` points to, or None."""
        if not isinstance(dbref, DBRef):
            raise TypeError(f"only a DBRef can be dereferenced, not {dbref!r}")
        if dbref.database not in (None, self._name):
            raise ValueError(f"the DBRef points to the database {dbref.database!r}, not to {self._name!r}")
        return self[dbref.collection].find_one({"_id": dbref.id}, session=session, **kwargs)

    def command(
        self,
        command: str | Fields,
        value: Any = 1,
        check: bool = True,
        allowable_errors: Sequence[str | int] | None = None,
        read_preference: Any = None,
        codec_options: CodecOptions[Any] | None = None,
        session: Session = None,
        comment: Any = None,
        **kwargs: Any,
    ) -> Any:
        """MongoDB's reply. With `check=False`, an error is a reply too."""
        request = self._request(command, value, codec_options, session, kwargs)
        try:
            reply = commands.run(self._store, self._name, request)
        except OperationFailure as error:
            reply = dict(error.details or {})
            if check and not {error.code, reply.get("errmsg")}.intersection(allowable_errors or ()):
                raise
        return presented(reply, codec_options or _DEFAULT_OPTIONS)

    def cursor_command(
        self,
        command: str | Fields,
        value: Any = 1,
        read_preference: Any = None,
        codec_options: CodecOptions[Any] | None = None,
        session: Session = None,
        comment: Any = None,
        max_await_time_ms: int | None = None,
        **kwargs: Any,
    ) -> CommandCursor:
        """Send a command that answers with a cursor, such as `listIndexes`."""
        request = self._request(command, value, codec_options, session, kwargs)
        stream = commands.open_cursor(self._store, self._name, request)
        return CommandCursor(stream, codec_options or self.codec_options, session)

    def aggregate(self, pipeline: Sequence[Fields], session: Session = None, **kwargs: Any) -> CommandCursor:
        """Run a pipeline that needs no collection, such as one that starts with `$documents`."""
        if not in_transaction(session):
            commands.check_read_level(self.read_concern.level)
        options = given(batchSize=kwargs.pop("batchSize", None))
        fields = {"pipeline": validate_list("pipeline", pipeline), "cursor": options, **given(**kwargs)}
        return self.cursor_command({"aggregate": 1, **fields}, session=session)

    def list_jobs(self) -> list[Job]:
        """This database's jobs, oldest first, whichever process started them."""
        return [self._job(record) for record in records.read_all(self._store) if record["db"] == self.name]

    def get_job(self, id: str) -> Job:
        """The job with this `id`, whichever process started it."""
        return self._job(records.read(self._store, id))

    def _job(self, record: Document) -> Job:
        home = self._client[record["db"]].get_collection(record["collection"] or "jobs", self.codec_options)
        return Job(record["id"], home)

    def _request(
        self,
        command: str | Fields,
        value: Any,
        options: CodecOptions[Any] | None,
        session: Session,
        more: Fields,
    ) -> Document:
        if not isinstance(command, str | Mapping):
            raise TypeError(f"a command is a name or a document, not {command!r}")
        fields = {command: value} if isinstance(command, str) else command
        return in_session(plain({**fields, **more}, options or self.codec_options), session, self._client)

    getCollection = get_collection

    def getCollectionNames(self) -> list[str]:
        """The shell's `list_collection_names`."""
        return self.list_collection_names()

    def getCollectionInfos(self, filter: Fields | None = None) -> list[Any]:
        """The shell's `list_collections`, as a list."""
        return list(self.list_collections(filter=filter))

    def createCollection(self, name: str, options: Fields | None = None, **more: Any) -> Collection:
        """The shell's `create_collection`."""
        return self.create_collection(name, **(options or {}), **more)

    def dropDatabase(self) -> Any:
        """Delete every collection of this database."""
        return self.command("dropDatabase")

    def getName(self) -> str:
        """The shell's `name`."""
        return self._name

    def getSiblingDB(self, name: str) -> "Database":
        """Another database of the same client."""
        return self._client[name]

    def runCommand(self, command: str | Fields) -> Any:
        """The shell's `command`. The reply is decoded with this database's codec options."""
        return self.command(command, codec_options=self.codec_options)

    def adminCommand(self, command: str | Fields) -> Any:
        """`runCommand` on the `admin` database."""
        return self._client.admin.runCommand(command)

    def _stats(self, collection: str, scale: int | Fields = 1) -> Any:
        """The shell's `db.stats()` and `db.NAME.stats()`."""
        options = dict(scale) if isinstance(scale, Mapping) else {"scale": scale}
        command = {"collStats": collection} if collection else {"dbStats": 1}
        return self.runCommand({**command, **options})

    def __getattr__(self, name: str) -> Collection:
        self._refuse_private(name)
        return Collection(self, name)

    def __getitem__(self, name: str) -> Collection:
        return Collection(self, name)

    def __dir__(self) -> list[str]:
        """With the collections, so that a prompt or a notebook completes their names."""
        return [*super().__dir__(), *filter(str.isidentifier, self._ipython_key_completions_())]

    def _ipython_key_completions_(self) -> list[str]:
        return [] if self._client._is_closed else self.list_collection_names()

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *error: object) -> None:
        self._client.close()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Database):
            return NotImplemented
        return self._client == other._client and self._name == other._name

    def __hash__(self) -> int:
        return hash((self._client, self._name))

    def __bool__(self) -> NoReturn:
        raise NotImplementedError("a database is neither true nor false: compare it with None")

    def __repr__(self) -> str:
        return f"Database({self._client!r}, {self._name!r})"


def _name_of(collection: str | Collection) -> str:
    if not isinstance(collection, str | Collection):
        raise TypeError(f"expected a collection or its name, not {collection!r}")
    return collection if isinstance(collection, str) else collection.name

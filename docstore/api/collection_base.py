"""What every method of a collection stands on: its name, its settings, and the sending of commands."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from bson import CodecOptions
from pymongo import WriteConcern
from pymongo.errors import InvalidName
from pymongo.read_concern import ReadConcern

from docstore import commands
from docstore.api.configured import Configured
from docstore.api.session import Session, in_session, in_transaction
from docstore.api.translate import Fields, given, plain, presented
from docstore.commands import ResultStream
from docstore.commands.profiler import is_on, profiled
from docstore.crud.query import Query
from docstore.pipeline import reads
from docstore.storage import Namespace, Store
from docstore.values.codec import Document

if TYPE_CHECKING:
    from docstore.api.database import Database

_READS = ("find", "count", "distinct", "aggregate")  # The commands that follow a collection's read concern.


class CollectionBase(Configured):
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
        self._namespace = Namespace(database.name, checked_name(name))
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

    def _open_cursor(self, verb: str, session: Session, /, **fields: Any) -> ResultStream:
        return commands.open_cursor(self._store, self._namespace.db, self._prepare(verb, session, fields))

    def _find_plainly(self, filter: Fields, limit: int) -> Iterator[bytes]:
        """Run a `find` that has no option to check, which is quicker without a command."""
        commands.check_read_level(self.read_concern.level)
        store, query = self._store, Query(self._plain(filter), limit=limit)
        if not is_on(store, self._namespace.db):
            return reads.find(store, self._namespace, query)
        command = {"find": self.name, "filter": query.filter}
        return profiled(store, self._namespace.db, command, lambda: reads.find(store, self._namespace, query))

    def _prepare(self, verb: str, session: Session, fields: Document) -> Document:
        if verb in _READS and not in_transaction(session):
            commands.check_read_level(self.read_concern.level)
        return in_session(
            self._plain({verb: self._namespace.name, **given(**fields)}), session, self._database.client
        )


def checked_name(name: str) -> str:
    if not isinstance(name, str):
        raise TypeError(f"a collection's name must be a string, not {name!r}")
    if "" in name.split(".") or "$" in name or "\0" in name:
        raise InvalidName(f"{name!r} cannot name a collection: it holds $, a null character or an empty part")
    return name

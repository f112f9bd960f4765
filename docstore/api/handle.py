"""What every group of a collection's methods builds on."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from docstore import commands
from docstore.api.configured import Configured
from docstore.api.session import Session, check_session
from docstore.api.translate import Spec, given, plain, presented
from docstore.crud import read
from docstore.storage import Namespace, Store
from docstore.values.codec import Document

if TYPE_CHECKING:
    from docstore.api.cursor import Cursor
    from docstore.api.database import Database


class CollectionHandle(Configured):
    _database: "Database"
    _namespace: Namespace

    @property
    def database(self) -> "Database":
        return self._database

    @property
    def name(self) -> str:
        return self._namespace.name

    @property
    def full_name(self) -> str:
        return str(self._namespace)

    @property
    def _store(self) -> Store:
        return self._database._store

    def find(self, *args: Any, **kwargs: Any) -> "Cursor":
        raise NotImplementedError

    def _plain(self, document: Spec) -> Document:
        return plain(document, self.codec_options)

    def _presented(self, reply: Document) -> Document:
        """A reply as a dict, with the caller's types inside."""
        shown: Document = presented(reply, self.codec_options.with_options(document_class=dict))
        return shown

    def _command(self, verb: str, session: Session, /, **fields: Any) -> Document:
        """Send this collection a command, and give the plain reply. Fields that are None are left out."""
        return commands.run(self._store, self._namespace.db, self._prepare(verb, session, fields))

    def _write(self, verb: str, session: Session, /, **fields: Any) -> Document:
        return self._command(verb, session, **{"writeConcern": self.write_concern.document or None, **fields})

    def _open_cursor(self, verb: str, session: Session, /, **fields: Any) -> commands.Rows:
        return commands.open_cursor(self._store, self._namespace.db, self._prepare(verb, session, fields))

    def _find_plainly(self, filter: Spec, limit: int) -> Iterator[bytes]:
        """For a `find` with no option to check, which is quicker without a command."""
        return read.find(self._store, self._namespace, read.Query(self._plain(filter), limit=limit))

    def _prepare(self, verb: str, session: Session, fields: Document) -> Document:
        check_session(session, self._database.client)
        return self._plain({verb: self._namespace.name, **given(**fields)})

"""A collection: PyMongo 4's methods, the shell's spellings, mapReduce and files."""

from typing import TYPE_CHECKING, Any, NoReturn

from bson import CodecOptions
from pymongo import WriteConcern
from pymongo.errors import InvalidName
from pymongo.read_concern import ReadConcern

from docstore.api.cursor import Cursor
from docstore.api.display import CollectionDisplay
from docstore.api.files import FileMethods
from docstore.api.map_reduce import MapReduceMethods
from docstore.api.session import Session
from docstore.api.shell import ShellMethods
from docstore.storage import Namespace

if TYPE_CHECKING:
    from docstore.api.database import Database


class Collection(ShellMethods, MapReduceMethods, FileMethods, CollectionDisplay):
    """It comes into being with its first document or index."""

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

    def find(self, *args: Any, **kwargs: Any) -> Cursor:
        """The arguments are those of `Cursor`: `filter`, `projection`, `sort`, `skip`, `limit`..."""
        return Cursor(self, *args, **kwargs)

    def with_options(
        self,
        codec_options: CodecOptions[Any] | None = None,
        read_preference: Any = None,
        write_concern: WriteConcern | None = None,
        read_concern: ReadConcern | None = None,
    ) -> "Collection":
        settings = self._overridden(codec_options, read_preference, write_concern, read_concern)
        return Collection(self._database, self.name, False, *settings)

    def options(self, session: Session = None, comment: Any = None) -> dict[str, Any]:
        entry = self._database.list_collections(session, {"name": self.name}).try_next()
        return dict(entry["options"]) if entry else {}

    def rename(self, new_name: str, session: Session = None, comment: Any = None, **kwargs: Any) -> Any:
        target = str(Namespace(self._database.name, _checked_name(new_name)))
        admin = self._database.client.admin
        return admin.command("renameCollection", self.full_name, session=session, to=target, **kwargs)

    def drop(self, session: Session = None, comment: Any = None, encrypted_fields: Any = None) -> None:
        self._database.drop_collection(self.name, session, comment, encrypted_fields)

    def renameCollection(self, target: str, dropTarget: bool = False) -> Any:
        return self.rename(target, dropTarget=dropTarget)

    def __getattr__(self, name: str) -> "Collection":
        self._refuse_private(name)
        return self[name]

    def __getitem__(self, name: str) -> "Collection":
        """The collection whose name is this one's, a dot and `name`."""
        return Collection(
            self._database, f"{self.name}.{name}", False, *self._overridden(None, None, None, None)
        )

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        owner, _, method = self.name.rpartition(".")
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

"""A collection's methods that create, list and drop indexes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from bson import SON, CodecOptions
from pymongo import IndexModel
from pymongo.common import validate_list
from pymongo.errors import (
    OperationFailure,
)

from docstore.api.batches import CommandCursor
from docstore.api.collection_base import CollectionBase
from docstore.api.session import Session
from docstore.api.translate import Keys, given
from docstore.commands import ResultStream
from docstore.errors import Code, unsupported


class IndexMethods(CollectionBase):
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
        stream = ResultStream(self._namespace, ())
        with _no_collection_is_fine():
            stream = self._open_cursor("listIndexes", session)
        return CommandCursor(stream, CodecOptions(SON), session)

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


@contextmanager
def _no_collection_is_fine() -> Iterator[None]:
    try:
        yield
    except OperationFailure as error:
        if error.code != Code.NamespaceNotFound:
            raise

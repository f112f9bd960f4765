"""A collection's methods that read."""

from collections.abc import Mapping, Sequence
from typing import Any

import bson
from pymongo.common import validate_is_mapping, validate_list
from pymongo.errors import ConfigurationError

from docstore.api.batches import CommandCursor
from docstore.api.cursor import Cursor
from docstore.api.handle import CollectionHandle
from docstore.api.session import Session
from docstore.api.translate import Keys, Spec, presented
from docstore.commands.arguments import integer
from docstore.errors import failure


class ReadMethods(CollectionHandle):
    def find_one(self, filter: Any = None, *args: Any, **kwargs: Any) -> Any:
        """The first match, or None. A filter that is not a mapping is an `_id`."""
        if filter is not None and not isinstance(filter, Mapping):
            filter = {"_id": filter}
        if not args and not kwargs:
            body = next(self._find_plainly(filter or {}, 1), None)
            return body and bson.decode(body, self.codec_options)
        return next(self.find(filter, *args, **kwargs).limit(1), None)

    def find_raw_batches(self, *args: Any, **kwargs: Any) -> Cursor:
        cursor = self.find(*args, **kwargs)
        cursor._is_raw = True
        return cursor

    def count_documents(
        self, filter: Spec, session: Session = None, comment: Any = None, **kwargs: Any
    ) -> int:
        validate_is_mapping("filter", filter)
        # PyMongo counts with a pipeline, so these are a pipeline's options and error codes.
        kwargs.pop("allowDiskUse", None)
        if integer("limit", kwargs.get("limit", 1)) <= 0:
            raise failure(15958, "the limit of count_documents must be positive")
        if integer("skip", kwargs.get("skip", 0)) < 0:
            raise failure(5107200, "the skip of count_documents cannot be negative")
        return int(self._command("count", session, query=filter, **kwargs)["n"])

    def estimated_document_count(self, comment: Any = None, **kwargs: Any) -> int:
        if "session" in kwargs:
            raise ConfigurationError("estimated_document_count takes no session")
        return int(self._command("count", None, **kwargs)["n"])

    def distinct(
        self,
        key: str,
        filter: Spec | None = None,
        session: Session | Spec = None,
        comment: Any = None,
        hint: Keys | None = None,
        **kwargs: Any,
    ) -> list[Any]:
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
        pipeline: Sequence[Spec],
        session: Session | Spec = None,
        let: Spec | None = None,
        comment: Any = None,
        **kwargs: Any,
    ) -> CommandCursor:
        if isinstance(session, Mapping):  # The shell's options document.
            return self.aggregate(pipeline, **session, **kwargs)
        return self._aggregate(pipeline, session, {"let": let, **kwargs})

    def aggregate_raw_batches(
        self, pipeline: Sequence[Spec], session: Session = None, comment: Any = None, **kwargs: Any
    ) -> CommandCursor:
        return self._aggregate(pipeline, session, kwargs, raw=True)

    def _aggregate(
        self, pipeline: Sequence[Spec], session: Session, options: dict[str, Any], raw: bool = False
    ) -> CommandCursor:
        if "explain" in options:
            raise ConfigurationError('to explain a pipeline, use db.command("explain", {"aggregate": ...})')
        batch_size = options.pop("batchSize", None) or 0
        fields = {"pipeline": validate_list("pipeline", pipeline), "cursor": {}, **options}
        rows = self._open_cursor("aggregate", session, **fields)
        return CommandCursor(rows, self.codec_options, session, batch_size, raw)

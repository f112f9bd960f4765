"""A collection: PyMongo 4's methods, each of which checks its arguments and delegates.

Reads, files and the collection's own settings are here. Each base class adds one more family of methods."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import bson
from bson import CodecOptions
from pymongo import WriteConcern
from pymongo.common import validate_is_mapping, validate_list
from pymongo.errors import (
    ConfigurationError,
)
from pymongo.read_concern import ReadConcern

from docstore.api.batches import CommandCursor
from docstore.api.collection_base import checked_name
from docstore.api.cursor import Cursor
from docstore.api.display import Displayed
from docstore.api.explain import Explainer
from docstore.api.indexes import IndexMethods
from docstore.api.map_reduce import JobInput, MapReduceResult
from docstore.api.pymongo3 import PyMongo3Methods
from docstore.api.session import Session, check_session, in_transaction
from docstore.api.shell import ShellSpellings
from docstore.api.translate import Fields, Keys, presented
from docstore.api.writes import WriteMethods
from docstore.commands.arguments import integer
from docstore.display import counted
from docstore.errors import Code, failure
from docstore.formats.paths import Paths
from docstore.mapreduce.sources import CollectionSource, Source
from docstore.mapreduce.spec import Function
from docstore.storage import Namespace
from docstore.values.codec import Document

if TYPE_CHECKING:
    from docstore import transfer


class Collection(ShellSpellings, WriteMethods, IndexMethods, JobInput, PyMongo3Methods, Displayed):
    """A collection exists from its first document or index."""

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
        stream = self._open_cursor("aggregate", session, **fields)
        return CommandCursor(stream, self.codec_options, session, batch_size, raw)

    def explain(self) -> Explainer:
        """`explain().mapReduce(...)` and `explain().aggregate(...)` say how they would run."""
        return Explainer(self)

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
        target = str(Namespace(self._database.name, checked_name(new_name)))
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
        unless `again=True`. `origin="web1"` keeps one server's records apart from equal ones of another.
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
    ) -> MapReduceResult:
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

    def __getattr__(self, name: str) -> "Collection":
        self._refuse_private(name)
        return self[name]

    def __getitem__(self, name: str) -> "Collection":
        """The collection whose name is this one's, a dot and `name`."""
        return Collection(self._database, f"{self.name}.{name}", False, *self._settings)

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

"""`wrap`: docstore's mapReduce on another library's collection.

The job runs here, with a scratch store as its destination. Only finished rows reach the real target.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import pymongo.collection

from docstore.api.client import MongoClient
from docstore.api.collection import Collection
from docstore.api.map_reduce import MapReduceResult, OutOrOptions
from docstore.api.pymongo3 import PyMongo3Methods
from docstore.crud import read
from docstore.crud.query import Query
from docstore.crud.write import replace_all
from docstore.errors import unsupported
from docstore.mapreduce import engine
from docstore.mapreduce.outcome import Outcome
from docstore.mapreduce.sources import DocumentSource, Input, Source
from docstore.mapreduce.spec import Function, Spec
from docstore.testing.foreign import Foreign, codec_options_of, default_collation, foreign
from docstore.values import codec
from docstore.values.codec import Document


def wrap(collection: Any) -> Any:
    """A PyMongo or mongomock collection with docstore's `mapReduce`, `map_reduce` and `inline_map_reduce`."""
    if isinstance(collection, Collection | WrappedCollection):
        return collection
    ancestors = {f"{kind.__module__}.{kind.__name__}" for kind in type(collection).__mro__}
    if (
        isinstance(collection, pymongo.collection.Collection)
        or "mongomock.collection.Collection" in ancestors
    ):
        return WrappedCollection(collection)
    raise TypeError(f"wrap takes a synchronous PyMongo or a mongomock collection, not {collection!r:.200}")


class WrappedCollection(PyMongo3Methods):
    """Everything but mapReduce is the wrapped collection's own."""

    __iter__ = None  # Otherwise Python would iterate by calling `__getitem__` with 0, 1, 2...

    def __init__(self, collection: Any) -> None:
        self.__wrapped__ = collection

    def mapReduce(
        self,
        map: Function,
        reduce: Function,
        out: OutOrOptions = None,
        *,
        session: Any = None,
        **options: Any,
    ) -> MapReduceResult:
        """Run a job, with the arguments and result of `Collection.mapReduce`."""
        return _WrappedJob(self.__wrapped__, session, map, reduce, out, options).run()

    def _run_in_session(
        self, session: Any, map: Function, reduce: Function, out: Document, options: Document
    ) -> MapReduceResult:
        return self.mapReduce(map, reduce, out, session=session, **options)

    def with_options(self, *args: Any, **kwargs: Any) -> "WrappedCollection":
        return WrappedCollection(self.__wrapped__.with_options(*args, **kwargs))

    def __getattr__(self, name: str) -> Any:
        if name == "__wrapped__":  # `copy` asks for attributes before this one is set.
            raise AttributeError(name)
        return getattr(self.__wrapped__, name)

    def __getitem__(self, name: str) -> "WrappedCollection":
        return WrappedCollection(self.__wrapped__[name])

    def __eq__(self, other: object) -> bool:
        return bool(
            self.__wrapped__ == (other.__wrapped__ if isinstance(other, WrappedCollection) else other)
        )

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __bool__(self) -> bool:
        return bool(self.__wrapped__)

    def __repr__(self) -> str:
        return f"wrap({self.__wrapped__!r})"


class _WrappedJob:
    def __init__(
        self,
        collection: Any,
        session: Any,
        map: Function,
        reduce: Function,
        out: OutOrOptions,
        options: Mapping[str, Any],
    ) -> None:
        self._collection = collection
        self._session = session
        scratch = MongoClient()[collection.database.name]
        self._home = scratch.get_collection("scratch", codec_options_of(collection))
        self._options = self._home._options(out, options)
        self._spec = self._home._spec(map, reduce, self._options)

    def run(self, source: Source | None = None) -> MapReduceResult:
        if source is None and (query := self._spec.query).collation is None:
            query = replace(query, collation=default_collation(self._collection))
            self._spec = replace(self._spec, query=query)
        source = source or _ForeignSource(foreign(self._collection, self._session, self._options))
        if self._spec.out.mode == "inline":
            outcome = engine.map_reduce(self._spec, source, self._home._destination())
            return _WrappedResult(outcome, self._home, self._spec.map, self._collection, None)
        db, name = self._spec.out.namespace(self._collection.database.name)
        target = self._collection.database.client[db].get_collection(
            name,
            codec_options=self._collection.codec_options,
            read_preference=pymongo.ReadPreference.PRIMARY,
            write_concern=self._collection.write_concern,
        )
        outcome = self._run_into(source, foreign(target, self._session, self._options))
        return _WrappedResult(
            outcome, self._home, self._spec.map, self._collection, WrappedCollection(target)
        )

    def _run_into(self, source: Source, target: Foreign) -> Outcome:
        out, destination = self._spec.out, self._home._destination()
        store, namespace = destination.store, out.namespace(destination.db)
        if out.mode == "merge" and not self._spec.collation.is_simple:
            raise unsupported("a collation with out={'merge': ...} on a wrapped collection")
        if out.mode == "reduce":
            replace_all(store, namespace, target.find(Query())[0])
        before = set(read.find(store, namespace, Query()))
        outcome = engine.map_reduce(self._spec, source, destination)
        changed = [codec.decode(body) for body in read.find(store, namespace, Query()) if body not in before]
        self._home.database.client.drop_database(namespace.db)
        (target.replace if out.mode == "replace" else target.merge)(changed)
        return outcome


@dataclass(frozen=True)
class _ForeignSource:
    collection: Foreign

    def pinned(self, spec: Spec) -> NoReturn:
        raise unsupported("background jobs on a wrapped collection")

    @contextmanager
    def open(self, spec: Spec) -> Iterator[Input]:
        documents, remaining = self.collection.find(spec.query)
        with DocumentSource(documents).open(replace(spec, query=remaining)) as input:
            yield input


class _WrappedResult(MapReduceResult):
    """A wrapped collection's result. A job chained to it writes to that collection's database too."""

    def __init__(self, outcome: Outcome, home: Collection, map: Function, wrapped: Any, target: Any) -> None:
        super().__init__(outcome, home, map)
        self.collection = target
        self._wrapped = wrapped

    def mapReduce(
        self,
        map: Function,
        reduce: Function,
        out: OutOrOptions = None,
        *,
        session: Any = None,
        **options: Any,
    ) -> MapReduceResult:
        job = _WrappedJob(self._wrapped, session, map, reduce, out, options)
        if self.collection is None:
            return job.run(self._source())
        return job.run(_ForeignSource(foreign(self.collection.__wrapped__, session, options)))

    def _documents(self) -> Iterable[Document]:
        return super()._documents() if self.collection is None else map(self._origin._plain, self)

    def start_map_reduce(self, *args: Any, **options: Any) -> NoReturn:
        raise unsupported("background jobs on a wrapped collection")

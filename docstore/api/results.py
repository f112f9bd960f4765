"""What mapReduce returns."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import bson
from bson.errors import InvalidDocument

from docstore.api.collection import Collection
from docstore.api.cursor import Cursor
from docstore.api.display import Displayed
from docstore.api.map_reduce import JobInput
from docstore.display import counted
from docstore.mapreduce import storable
from docstore.mapreduce.outcome import Outcome
from docstore.mapreduce.sources import RowsSource, Source
from docstore.mapreduce.spec import Function
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.order import sort_key
from docstore.values.records import Record, with_records

if TYPE_CHECKING:
    from docstore import transfer


class MapReduceResult(JobInput, Displayed):
    """The fields of MongoDB's reply, by attribute or by item. Iterate it for the rows, wherever they went.

    results: the rows, if they are inline.
    result, collection: otherwise the name of their collection, and the `Collection` itself.
    counts: `input`, `emit`, `reduce` and `output`.
    counters: the totals of `increment_counter`.
    plan: `engine`, `workers`, `combine`, and the `reason` for each.
    timeMillis: how long the job took.
    """

    ok = 1.0
    counts: Record
    counters: dict[str, float]
    plan: Record
    timeMillis: int
    results: list[Document] | None = None
    result: str | dict[str, str] | None = None
    collection: Collection | None = None

    def __init__(self, outcome: Outcome, home: Collection, map: Function | None = None) -> None:
        self.counts = outcome.counts
        self.counters = outcome.counters
        self.plan = outcome.plan
        self.timeMillis = outcome.milliseconds
        self._outcome = outcome
        self._origin = home
        self._javascript = map if isinstance(map, str) else None
        if outcome.out.mode == "inline":
            self.results = _as_configured(outcome.rows or [], home.codec_options)
        else:
            self.result = outcome.out.description()
            db, name = outcome.out.namespace(home.database.name)
            self.collection = home.database.client[db].get_collection(name, home.codec_options)

    def reply(self) -> Document:
        """A dict of `results` or `result`, `timeMillis`, `counts`, `counters`, `plan` and `ok`."""
        where = "results" if self.collection is None else "result"
        return {
            name: getattr(self, name) for name in (where, "timeMillis", "counts", "counters", "plan", "ok")
        }

    def __getitem__(self, name: str | int | slice) -> Any:
        if isinstance(name, str):
            return self.reply()[name]
        return (list(self) if self.results is None else self.results)[name]

    def __contains__(self, item: object) -> bool:
        return item in (self.reply() if isinstance(item, str) else iter(self))

    def __iter__(self) -> Iterator[Document]:
        return iter(self.find() if self.results is None else self.results)

    def __len__(self) -> int:
        return len(self.results or ()) if self.collection is None else self.collection.count_documents({})

    def find(self, *arguments: Any, **options: Any) -> Any:
        """`Collection.find` on the rows, which are in key order unless sorted otherwise."""
        if self.collection is not None:
            cursor = self.collection.find(*arguments, **options)
            return cursor if "sort" in options else self._in_key_order(cursor)
        try:
            return self._searchable_copy.find(*arguments, **options)
        except InvalidDocument:
            if arguments or options:
                raise
            return iter(self)

    def export(self, path: "transfer.Target", format: str | None = None, **options: Any) -> int:
        """Write the rows, and give their number. The name gives the format, as in `Collection.export`.

        A folder gets part files. A table has a column for each field of a compound key or value."""
        return super().export(path, format, **options)

    def _in_key_order(self, cursor: Cursor) -> Cursor:
        is_in_order = self._outcome.out.mode == "replace" and not self.plan.get("incremental")
        return cursor if is_in_order else cursor.sort("_id")

    def _peek(self, limit: int | None = None) -> Iterable[Document]:
        return self.find(limit=limit or 0) if self.results is None else islice(self.results, limit)

    def _documents(self) -> Iterable[Document]:
        if self.collection is None:
            return self._outcome.rows or []
        return self._in_key_order(self.collection.find())._documents()

    def _caption(self) -> str:
        place = "" if self.collection is None else f" in {self.collection.full_name}"
        read = counted(self.counts.input, "document")
        return f"{counted(len(self), 'row')}{place}; the job read {read} in {self.timeMillis:,} ms"

    def _map_text(self) -> str | None:
        return self._javascript

    @cached_property
    def _searchable_copy(self) -> Collection:
        from docstore.api.client import MongoClient

        bodies = [storable.encode(row, "a row to search") for row in self._outcome.rows or ()]
        copy = MongoClient().results.get_collection("rows", self._origin.codec_options)
        with copy._store.write() as transaction:
            keys = [sort_key(codec.decode(body)["_id"]) for body in bodies]
            transaction.create(copy._namespace).insert(keys, bodies)
        return copy

    def _home(self) -> Collection:
        return self._origin

    def _source(self) -> Source:
        return RowsSource(self._outcome.rows or []) if self.collection is None else self.collection._source()


def _as_configured(rows: list[Document], options: bson.CodecOptions[Any]) -> list[Document]:
    """With the client's `tz_aware` and `document_class`, as a server's reply would be."""
    if options.document_class is Record and not options.tz_aware:  # The shell keeps Python's own values.
        return list(map(with_records, rows))
    if options.tz_aware or options.document_class is not dict:
        with suppress(InvalidDocument):  # Such rows never were BSON.
            return [bson.decode(storable.encode(row, "a row"), options) for row in rows]
    return rows

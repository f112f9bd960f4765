"""The mapReduce methods (`JobInput`), and what they give: a `MapReduceResult`, or a `Job` in the background.

They share a module because each leads to the others: a job gives a result, which can feed another job."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import timezone
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import bson
from bson.errors import InvalidDocument
from pymongo.collation import Collation

from docstore.api.cursor import Cursor
from docstore.api.display import Displayed
from docstore.api.translate import key_document, projection_document
from docstore.display import counted
from docstore.errors import Code, MapReduceError, failure
from docstore.jobs import background, records
from docstore.jobs.records import DEFAULT_PRIORITY
from docstore.mapreduce import storable
from docstore.mapreduce.engine import check_input, map_reduce
from docstore.mapreduce.outcome import Outcome
from docstore.mapreduce.output import Destination
from docstore.mapreduce.sources import CollectionSource, DocumentSource, Source
from docstore.mapreduce.spec import OPTIONS, Function, Spec, parse_out, parse_spec
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.order import sort_key
from docstore.values.records import Record, with_records

if TYPE_CHECKING:
    from docstore import transfer
    from docstore.api.collection import Collection

_POLL_SECONDS = 0.05

OutOrOptions = str | Mapping[str, Any] | None


class JobInput:
    """Documents that a job can read."""

    def _home(self) -> "Collection":
        """A collection of the database that takes the output, with the codec options to use."""
        raise NotImplementedError

    def _source(self) -> Source:
        raise NotImplementedError

    def mapReduce(
        self, map: Function, reduce: Function, out: OutOrOptions = None, **options: Any
    ) -> "MapReduceResult":
        """Call `map(this)` on each document, then `reduce(key, values)` on what it emitted for each key.

        Functions are Python callables or JavaScript text. `out` is `{"inline": 1}` (the default), a
        collection's name, `{"replace" | "merge" | "reduce": name}`, or the shell's document of options:

        query, sort, limit, projection: choose the input.
        finalize: `finalize(key, value)` has the last word on each row.
        scope: names that the functions see as globals.
        batchSize: the number of documents in a batch.
        combine: whether to reduce each batch early. By default, only if reduce is a proven fold.
        incremental: read only what has changed since the last run into `out`.
        resume: "last_run", "start" or "now": how kept totals go on where a run would be refused.
        workers, engine, executor: where and how the job runs. The rows stay the same.
        maxTimeMS, progress, retries: a time limit, a progress bar, and reruns of a failed batch.
        """
        given = self._options(out, options)
        spec, destination = self._spec(map, reduce, given), self._destination(given.get("writeConcern"))
        return MapReduceResult(map_reduce(spec, self._source(), destination), self._home(), map)

    def start_map_reduce(
        self,
        map: Function,
        reduce: Function,
        out: OutOrOptions = None,
        *,
        priority: int = DEFAULT_PRIORITY,
        **options: Any,
    ) -> "Job":
        """`mapReduce` in the background. Of several jobs, the lowest `priority` runs its batches first."""
        given = self._options(out, options)
        return _start_job(self, map, reduce, given, given.pop("priority", priority))

    def _options(self, out: OutOrOptions, options: Mapping[str, Any]) -> Document:
        """One document of the job's options, from `out` and the keywords, with plain BSON values."""
        is_options = isinstance(out, Mapping) and any(name in OPTIONS for name in out)
        given: Document = dict(out) if is_options else {} if out is None else {"out": out}  # type: ignore[arg-type]
        for name in given.keys() & options.keys():
            raise failure(Code.BadValue, f"the option {name} is given twice")
        given.update(options)
        if isinstance(sort := given.get("sort"), str | list | tuple):
            given["sort"] = key_document(sort) if sort else {}
        if isinstance(projection := given.get("projection"), list | tuple | set):
            given["projection"] = projection_document(projection or ["_id"])
        if isinstance(given.get("collation"), Collation):
            given["collation"] = given["collation"].document
        for name in ("query", "sort", "projection", "collation"):
            if isinstance(given.get(name), Mapping):
                given[name] = self._home()._plain(given[name])
        return given

    def _spec(self, map: Function, reduce: Function, options: Mapping[str, Any]) -> Spec:
        codec_options = self._home().codec_options
        zone = (codec_options.tzinfo or timezone.utc) if codec_options.tz_aware else None
        if hasattr(zone, "localize") and (name := getattr(zone, "zone", None)):
            zone = ZoneInfo(name)  # With a zone from pytz, bson fails under the engine's `DATETIME_AUTO`.
        return parse_spec(map, reduce, options, zone)

    def _destination(self, write_concern: Any = None) -> Destination:
        home, concern = self._home(), getattr(write_concern, "document", write_concern)
        return Destination(home._store.honouring(concern), home._namespace.db)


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
    collection: "Collection | None" = None

    def __init__(self, outcome: Outcome, home: "Collection", map: Function | None = None) -> None:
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
    def _searchable_copy(self) -> "Collection":
        bodies = [storable.encode(row, "a row to search") for row in self._outcome.rows or ()]
        copy = self._origin.database.client._scratch().results.get_collection(
            "rows", self._origin.codec_options
        )
        with copy._store.write() as transaction:
            keys = [sort_key(codec.decode(body)["_id"]) for body in bodies]
            transaction.create(copy._namespace).insert(keys, bodies)
        return copy

    def _home(self) -> "Collection":
        return self._origin

    def _source(self) -> Source:
        return (
            DocumentSource(self._outcome.rows or []) if self.collection is None else self.collection._source()
        )


def _as_configured(rows: list[Document], options: bson.CodecOptions[Any]) -> list[Document]:
    """With the client's `tz_aware` and `document_class`, as a server's reply would be."""
    if options.document_class is Record and not options.tz_aware:  # The shell keeps Python's own values.
        return list(map(with_records, rows))
    if options.tz_aware or options.document_class is not dict:
        with suppress(InvalidDocument):  # Such rows never were BSON.
            return [bson.decode(storable.encode(row, "a row"), options) for row in rows]
    return rows


class Job:
    """What `start_map_reduce` gives. Its `id` finds it again in any process, through `db.get_job`."""

    def __init__(self, id: str, home: "Collection") -> None:
        self.id = id
        self._home = home
        self._store = home._store
        self._thread = background.running.get(id)
        # What the record cannot hold is known only to the handle that started the job.
        self._input: JobInput | None = None
        self._options: Mapping[str, Any] = {}
        self._map: Function | None = None

    def __repr__(self) -> str:
        status = self.status()
        return (
            f"<Job {self.id}: {status['state']}, {'{done} of {total}'.format(**status['batches'])} batches>"
        )

    def __getitem__(self, name: str) -> Any:
        return self.status()[name]

    def status(self) -> Document:
        """Ready for `json.dumps`: `state`, `batches`, `counts`, `counters`, `errors` and more."""
        record = records.read(self._store, self.id)
        if self._thread and record["state"] == "running":
            record |= self._thread.figures()
        return records.status(record)

    def result(self, timeout: float | None = None) -> "MapReduceResult":
        """Wait for the job. Raises its error, or TimeoutError after `timeout` seconds."""
        if not self._wait(timeout):
            raise TimeoutError(f"job {self.id} has not finished after {timeout} seconds")
        if self._thread and self._thread.error:
            raise self._thread.error
        outcome = (self._thread and self._thread.outcome) or self._stored_outcome()
        return MapReduceResult(outcome, self._home, self._map)

    def _wait(self, timeout: float | None) -> bool:
        if self._thread:
            return self._thread.ended.wait(timeout)
        start = time.monotonic()
        while self.status()["state"] in records.ACTIVE:
            if timeout is not None and time.monotonic() - start >= timeout:
                return False
            time.sleep(_POLL_SECONDS)
        return True

    def _stored_outcome(self) -> Outcome:
        record = records.read(self._store, self.id)
        if record["state"] == "cancelled":
            raise background.cancellation(self.id)
        if record["state"] == "failed":
            error = record["errors"][-1]
            message = f"{error['message']}\n{error['traceback'] or ''}".rstrip()
            raise failure(record.get("code") or Code.UnknownError, message, MapReduceError)
        out = parse_out(record["out"])
        rows = records.load_rows(self._store, record) if out.mode == "inline" else None
        counts, plan = Record(record["counts"]), Record(record["plan"])
        return Outcome(out, rows, counts, record["counters"], plan, record["timeMillis"])

    def cancel(self) -> bool:
        """Stop the job and leave its target as it was. False if it had already ended."""
        return self._order(state="cancelled", finished=records.now())

    def set_priority(self, priority: int) -> None:
        """Change the job's priority, from its next batch on. 0 is the highest."""
        self._order(priority=_checked_priority(priority))

    def _order(self, **fields: Any) -> bool:
        """Change the job's record, which its thread obeys. Returns False if the job had ended."""
        was_active = self.status()["state"] in records.ACTIVE and records.update(
            self._store, self.id, **fields
        )
        if thread := background.running.get(self.id):
            thread.read_orders()
        return was_active

    def recover(
        self, map: Function, reduce: Function, finalize: Function | None = None, **options: Any
    ) -> "Job":
        """Run a failed or cancelled job again from the start, with its options and these functions."""
        record = records.read(self._store, self.id)
        if self._input is None and record["collection"] is None:
            raise _unrecoverable(self.id, "read files or inline rows: start it again on those")
        if record["state"] not in records.UNSUCCESSFUL:
            raise _unrecoverable(self.id, f"is {record['state']}, neither failed nor cancelled")
        options = {**record["options"], **self._options, "finalize": finalize, **options}
        for name in record["unstored"]:
            if options.get(name) is None and name != "executor":
                raise _unrecoverable(self.id, f"had a {name} that a store cannot hold: pass it again")
        input = self._home if self._input is None else self._input
        return _start_job(input, map, reduce, input._options(None, options), record["priority"], self.id)

    def remove(self) -> None:
        """Delete the record of a job that has ended, with its inline rows."""
        records.remove(self._store, self.id)


def _start_job(
    input: JobInput,
    map: Function,
    reduce: Function,
    options: Document,
    priority: int,
    after: str | None = None,
) -> Job:
    """Record a background job and start its thread. `after` is the id of the job that it recovers."""
    spec, destination = input._spec(map, reduce, options), input._destination(options.get("writeConcern"))
    spec = replace(spec, progress=spec.progress or False)  # A bar would scribble over the prompt.
    check_input(spec, input._source(), destination)
    source = input._source().pinned(spec)
    collection = None
    if isinstance(source, CollectionSource) and source.namespace.db == destination.db:
        collection = source.namespace.name
    fields = {"db": destination.db, "collection": collection, "out": spec.out.option(), "recovers": after}
    fields["origin"] = input._home().full_name
    id = records.create(destination.store, options, priority=_checked_priority(priority), **fields)
    job = Job(id, input._home())
    job._input, job._options, job._map = input, options, map
    job._thread = background.BackgroundJob(id, spec, source, destination, priority)
    return job


def _unrecoverable(id: str, problem: str) -> Exception:
    return failure(Code.IllegalOperation, f"cannot recover job {id}, which {problem}")


def _checked_priority(priority: int) -> int:
    if type(priority) is not int or priority < 0:
        raise failure(
            Code.BadValue, f"priority must be a whole number, where 0 is the highest, not {priority!r}"
        )
    return priority

"""The mapReduce methods of a collection, and of whatever else can feed a job."""

from collections.abc import Mapping
from datetime import timezone
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from pymongo.collation import Collation

from docstore.api.translate import key_document, projection_document
from docstore.errors import Code, failure
from docstore.jobs.records import DEFAULT_PRIORITY
from docstore.mapreduce.engine import map_reduce
from docstore.mapreduce.output import Destination
from docstore.mapreduce.sources import Source
from docstore.mapreduce.spec import OPTIONS, Function, Spec, parse_spec
from docstore.values.codec import Document

if TYPE_CHECKING:
    from docstore.api.collection import Collection
    from docstore.api.jobs import Job
    from docstore.api.results import MapReduceResult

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
        batchSize, combine: documents in a batch, and whether to reduce each. Unset, only a proven fold is.
        incremental: read only what has changed since the last run into `out`.
        resume: "last_run", "start" or "now": how kept totals go on where a run would be refused.
        workers, engine, executor: where and how the job runs. The rows stay the same.
        maxTimeMS, progress, retries: a time limit, a progress bar, and reruns of a failed batch.
        """
        from docstore.api.results import MapReduceResult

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
        from docstore.api.jobs import start_job

        given = self._options(out, options)
        return start_job(self, map, reduce, given, given.pop("priority", priority))

    def _options(self, out: OutOrOptions, options: Mapping[str, Any]) -> Document:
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


class PyMongo3Methods:
    """The two that PyMongo 4 removed, for docstore's collections and for wrapped ones."""

    def _run_in_session(
        self, session: Any, map: Function, reduce: Function, out: Document, options: Document
    ) -> "MapReduceResult":
        raise NotImplementedError

    def map_reduce(
        self,
        map: Function,
        reduce: Function,
        out: str | Mapping[str, Any],
        full_response: bool = False,
        session: Any = None,
        **kwargs: Any,
    ) -> Any:
        """PyMongo 3's method: the output collection, or the whole reply if asked for or if inline."""
        if not isinstance(out, str | Mapping):
            raise TypeError(f"out must be a collection's name or a mapping, not {type(out).__name__}")
        result = self._run_in_session(session, map, reduce, {"out": out}, kwargs)
        return result.reply() if full_response or result.collection is None else result.collection

    def inline_map_reduce(
        self, map: Function, reduce: Function, full_response: bool = False, session: Any = None, **kwargs: Any
    ) -> Any:
        """PyMongo 3's method: the list of rows, or the whole reply."""
        result = self._run_in_session(session, map, reduce, {"out": {"inline": 1}}, kwargs)
        return result.reply() if full_response else result.results

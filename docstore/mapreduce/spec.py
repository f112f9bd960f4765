"""A job's functions and options, checked. The error codes are MongoDB's."""

import difflib
import inspect
import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import cached_property
from numbers import Integral
from types import FunctionType
from typing import Any, NamedTuple

from bson import Code as JavaScript
from bson import CodecOptions

from docstore.crud.names import check_namespace
from docstore.crud.query import Query
from docstore.errors import Code, MapReduceError, failure
from docstore.query import compile_projection, compile_sort
from docstore.query.filters.parser import NEAR_REFUSED
from docstore.storage import Namespace
from docstore.values.collation import SIMPLE, Collation, parse_collation
from docstore.values.equivalents import with_equivalents
from docstore.values.numbers import to_float, whole_number

Function = Callable[..., Any] | str
"""A Python callable, or JavaScript source as a `str` or `bson.Code`."""

ENGINES = ("auto", "rows", "columns")
RESUMES = ("last_run", "start", "now")
OUT_MODES = ("inline", "replace", "merge", "reduce")
OPTIONS = (
    *("out", "query", "sort", "limit", "projection", "finalize", "scope", "batchSize", "combine"),
    *("incremental", "resume", "workers", "engine", "executor", "maxTimeMS", "progress", "retries"),
    *("bypassDocumentValidation", "collation"),
    # MongoDB takes these too, and on one server they change no answer.
    *("jsMode", "verbose", "comment", "readConcern", "writeConcern"),
)
_SUMMARY_MODULES = ("builtins", "math", "statistics", "numpy", "collections")


class Out(NamedTuple):
    mode: str = "inline"
    name: str = ""
    db: str | None = None

    def namespace(self, default_db: str) -> Namespace:
        return Namespace(default_db if self.db is None else self.db, self.name)

    def check(self, default_db: str) -> None:
        if self.mode == "inline":
            return
        target = self.namespace(default_db)
        check_namespace(target)
        if target.db in ("admin", "config"):
            code = Code.CommandNotSupported if self.db else 31321 if self.mode == "replace" else 31320
            raise failure(code, f"mapReduce cannot write its output to the internal database {target.db}")

    def option(self) -> dict[str, Any]:
        """The `out` option that `parse_out` turns back into this."""
        return {self.mode: self.name or 1} | ({} if self.db is None else {"db": self.db})

    def description(self) -> str | dict[str, str]:
        """The `result` of MongoDB's reply."""
        return self.name if self.db is None else {"db": self.db, "collection": self.name}


@dataclass(frozen=True)
class Spec:
    map: Function
    reduce: Function
    finalize: Function | None = None
    scope: Mapping[str, Any] = field(default_factory=dict)
    out: Out = field(default_factory=Out)
    query: Query = field(default_factory=Query)
    batch_size: int | None = None
    combine: bool | None = None
    incremental: bool = False
    resume: tuple[str, ...] = ()  # The user's promises about kept totals. Each is one of `RESUMES`.
    workers: int | None = None
    engine: str = "auto"
    executor: Any = None
    max_time_ms: int | None = None
    progress: bool | None = None
    retries: int = 0
    validate: bool = True
    timezone: tzinfo | None = None  # A `tz_aware` client's zone, for the dates that Python functions see.

    @cached_property
    def codec_options(self) -> CodecOptions[Any]:
        """For keys and values, on their way to BSON and back."""
        return with_equivalents(self.timezone)

    @property
    def collation(self) -> Collation:
        """It decides which emitted keys are equal, as well as what the query and the sort compare."""
        return self.query.collation or SIMPLE

    @cached_property
    def sample_rate(self) -> float | None:
        """The `$sampleRate` that the whole query is subject to. Columns draw it before they test the rest."""
        rates = _without_sampling(self.query.filter)[1]
        return math.prod(rates) if rates else None

    @cached_property
    def selection(self) -> Query:
        """The filter and projection for documents that are sampled and sorted already."""
        if self.sample_rate is None and not self.query.sort:
            return self.query
        return replace(self.query, filter=_without_sampling(self.query.filter)[0], sort=None)

    @property
    def functions(self) -> dict[str, Function]:
        named = {"map": self.map, "reduce": self.reduce, "finalize": self.finalize}
        return {phase: function for phase, function in named.items() if function is not None}

    @property
    def is_all_javascript(self) -> bool:
        return all(isinstance(function, str) for function in self.functions.values())

    @property
    def reduces_onto_stored(self) -> bool:
        """Whether the plain rule of `out={"reduce": ...}` applies: finalize(reduce([stored, new]))."""
        return self.out.mode == "reduce" and not self.is_all_javascript


def parse_spec(map: Any, reduce: Any, options: Mapping[str, Any], timezone: tzinfo | None = None) -> Spec:
    """`query`, `sort` and `projection` must be plain BSON values already. None means absent."""
    for name in options:
        if name not in OPTIONS:
            close = difflib.get_close_matches(str(name), OPTIONS, 1)
            advice = f"Did you mean {close[0]!r}?" if close else f"The options are {', '.join(OPTIONS)}"
            raise failure(Code.IDLUnknownField, f"mapReduce has no option {name!r}. {advice}")
    given = {name: value for name, value in options.items() if value is not None}
    for name in ("jsMode", "verbose"):
        _typed(given, name, bool)
    spec = Spec(
        map=_function("map", map),
        reduce=_function("reduce", reduce),
        finalize=_function("finalize", given["finalize"]) if "finalize" in given else None,
        scope=_scope(given.get("scope", {})),
        out=parse_out(given.get("out", {"inline": 1})),
        query=_query(given),
        batch_size=_count(given, "batchSize", least=1),
        combine=_typed(given, "combine", bool),
        incremental=_typed(given, "incremental", bool) or False,
        resume=_resume(given.get("resume")),
        workers=_count(given, "workers", least=1),
        engine=given.get("engine", "auto"),
        executor=given.get("executor"),
        max_time_ms=_count(given, "maxTimeMS", least=0),
        progress=_typed(given, "progress", bool),
        retries=_count(given, "retries", least=0) or 0,
        validate=not given.get("bypassDocumentValidation"),
        timezone=timezone,
    )
    if spec.engine not in ENGINES:
        raise _bad(f"engine must be 'auto', 'rows' or 'columns', not {spec.engine!r}")
    if spec.resume and not (spec.incremental and spec.out.mode == "reduce"):
        raise failure(Code.InvalidOptions, "resume needs out={'reduce': name} with incremental=True")
    if spec.incremental:
        _check_incremental(spec)
    if spec.executor is not None:
        if not hasattr(spec.executor, "scheduler_info"):
            raise _bad(f"executor must be a dask.distributed.Client, not {type(spec.executor).__name__}")
        if spec.executor.status == "closed":
            raise _bad("executor is a Dask client that has been closed")
        if spec.workers is not None:
            raise _bad("give workers or executor, not both: a cluster brings its own workers")
    return spec


def _check_incremental(spec: Spec) -> None:
    conflicts = {
        "inline output, which keeps no rows to update: use out=name": spec.out.mode == "inline",
        "out={'merge': ...}, where new rows would overwrite totals: use out=name": spec.out.mode == "merge",
        "limit, since any change could alter which documents are the first": spec.query.limit,
        "sort, since new documents are read after the old ones: sort the values in reduce": spec.query.sort,
    }
    for conflict in filter(conflicts.get, conflicts):
        raise failure(Code.InvalidOptions, f"incremental=True cannot go with {conflict}")


def _resume(given: Any) -> tuple[str, ...]:
    values = tuple(given) if isinstance(given, list | tuple) else () if given is None else (given,)
    if not all(isinstance(value, str) and value in RESUMES for value in values):
        raise _bad(f"resume must be 'last_run', 'start' or 'now', not {given!r:.80}")
    return values


def parse_out(out: Any) -> Out:
    if isinstance(out, str):
        out = {"replace": out}
    if not isinstance(out, Mapping):
        raise _bad(f"out must be a collection's name or a document, not {type(out).__name__}")
    if "inline" in out:
        if len(out) > 1:
            raise failure(Code.InvalidOptions, f"inline output takes nothing else: {dict(out)}")
        if whole_number(out["inline"]) != 1:
            raise _bad(f"inline output is spelt {{'inline': 1}}, not {dict(out)}")
        return Out()
    modes = [name for name in out if name not in ("db", "nonAtomic", "sharded")]
    if len(modes) != 1 or modes[0] not in OUT_MODES:
        raise _bad(f"out needs exactly one mode of {', '.join(OUT_MODES)}, and has {modes or 'none'}")
    mode, name, db = modes[0], out[modes[0]], out.get("db")
    if out.get("nonAtomic", True) is not True or out.get("sharded", True) is not True:
        raise _bad("out takes the old flags only as nonAtomic: true, which changes nothing")
    if "sharded" in out:
        raise failure(Code.InvalidOptions, "out cannot be sharded: a docstore has no shards")
    if not all(isinstance(it, str) and not isinstance(it, JavaScript) for it in (name, out.get("db", ""))):
        raise _bad(f"the names in out must be text: {dict(out)}")
    if "$" in name and mode == "replace":
        raise failure(Code.IllegalOperation, f"the output collection's name cannot hold '$': {name!r}")
    if name.startswith("system."):
        raise failure(
            17385 if mode == "replace" else 31319, f"{name!r} is a name that MongoDB keeps for itself"
        )
    return Out(mode, name, db)


def _function(phase: str, function: Any) -> Function:
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise _bad(f"{phase} must be an ordinary function: nothing would await an async one")
    if phase != "map" and inspect.isgeneratorfunction(function):
        raise _bad(f"{phase} must return one value, not yield. For more rows, chain another mapReduce")
    if phase != "map" and callable(function) and not _takes_key_and_value(function):
        value, name = "values" if phase == "reduce" else "value", getattr(function, "__name__", "")
        example = f"{name}({value})" if name.isidentifier() else "..."
        message = (
            f"{phase} is called with the key and the {value}: write {phase}=lambda key, {value}: {example}"
        )
        raise failure(Code.BadValue, message, MapReduceError)
    if callable(function) or isinstance(function, str):
        return function  # type: ignore[no-any-return]
    raise _bad(f"{phase} must be callable, or JavaScript text, not {type(function).__name__}")


def _takes_key_and_value(function: Callable[..., Any]) -> bool:
    """False for `sum`, `len`, `statistics.mean` and the like, which take only the values."""
    library, name = getattr(function, "__module__", None), getattr(function, "__name__", "")
    if library in _SUMMARY_MODULES and getattr(sys.modules.get(library), name, None) is function:
        return False
    code = function.__code__ if type(function) is FunctionType else None
    return code is None or code.co_argcount >= 2 or bool(code.co_flags & inspect.CO_VARARGS)


def _scope(scope: Any) -> dict[str, Any]:
    if not isinstance(scope, Mapping) or not all(isinstance(name, str) for name in scope):
        raise _bad(f"scope must be a document of names and values, not {scope!r:.80}")
    return dict(scope)


def _query(given: Mapping[str, Any]) -> Query:
    filter, sort, projection = (_typed(given, name, dict) for name in ("query", "sort", "projection"))
    limit = _count(given, "limit", least=1, too_small=15958)
    query = Query(filter=filter or {}, projection=projection or None, sort=sort, limit=limit or 0)
    if rules := _typed(given, "collation", dict):
        query = replace(query, collation=parse_collation(rules))
    # Compile them now, so that a mistake shows before any work, and with no input too.
    parsed = query.parsed
    if parsed.near:
        raise failure(NEAR_REFUSED, "the query of mapReduce cannot have $near: use $geoWithin")
    if sort == {}:
        raise failure(15976, "sort needs at least one field")
    if sort:
        compile_sort(sort, parsed.variables)
    if projection:
        compile_projection(projection, None if filter is None else parsed)
    return query


def _without_sampling(filter: Mapping[str, Any]) -> tuple[dict[str, Any], list[float]]:
    """The filter without the `$sampleRate`s at its top or in its `$and`, and their rates."""
    rest = dict(filter)
    rates = [to_float(rest.pop("$sampleRate"))] if "$sampleRate" in rest else []
    if branches := [_without_sampling(branch) for branch in rest.get("$and", ())]:
        rest["$and"] = [branch for branch, _ in branches]
        rates += [rate for _, own in branches for rate in own]
    return rest, rates


def _typed(given: Mapping[str, Any], name: str, kind: type) -> Any:
    if name in given and not isinstance(given[name], kind):
        raise failure(Code.TypeMismatch, f"{name} must be a {kind.__name__}, not {given[name]!r:.80}")
    return given.get(name)


def _count(given: Mapping[str, Any], name: str, least: int, too_small: int = Code.BadValue) -> int | None:
    if name not in given:
        return None
    value = given[name]
    number = (
        int(value) if isinstance(value, Integral) and not isinstance(value, bool) else whole_number(value)
    )
    if number is None:
        raise failure(Code.TypeMismatch, f"{name} must be a whole number, not {value!r:.80}")
    if number < least:
        raise failure(too_small, f"{name} must be at least {least}, not {number}")
    return number


def _bad(message: str) -> Exception:
    return failure(Code.BadValue, message)

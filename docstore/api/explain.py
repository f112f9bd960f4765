"""`explain()`, as in the mongo shell: how something would run, without running it."""

from collections.abc import Mapping, Sequence
from typing import Any

from docstore.api.map_reduce import JobInput, OutOrOptions
from docstore.api.translate import Fields
from docstore.mapreduce import engine
from docstore.mapreduce.spec import Function
from docstore.values.records import Record


class JobExplainer:
    """What `explain()` of files gives."""

    def __init__(self, input: JobInput) -> None:
        self._input = input

    def __repr__(self) -> str:
        return f"{self._input!r}.explain()"

    def mapReduce(self, map: Function, reduce: Function, out: OutOrOptions = None, **options: Any) -> Record:
        """The `plan` that the job would start with: `engine`, `workers`, `combine` and the `reason` for each.

        It calls none of the functions, and writes nothing."""
        input = self._input
        spec = input._spec(map, reduce, input._options(out, options))
        return engine.explain(spec, input._source(), input._destination())


class Explainer(JobExplainer):
    """What `explain()` of a collection gives. Each method takes the arguments of the collection's own."""

    def aggregate(self, pipeline: Sequence[Fields] | Fields, *stages: Fields, **options: Any) -> Record:
        """The pipeline's plan: its `engine`, and a `reason` that says which stage leaves columns, and why.

        It runs the stages that are on columns, since their data can send them to rows. It writes nothing."""
        if isinstance(pipeline, Mapping):
            pipeline = [pipeline, *stages]
        elif stages:  # The shell's options document.
            options = dict(*stages, **options)
        collection, session = self._input._home(), options.pop("session", None)
        options.pop("batchSize", None)
        command = {"aggregate": collection.name, "pipeline": list(pipeline), "cursor": {}, **options}
        reply = collection.database.command(
            {"explain": collection._plain(command), "verbosity": "queryPlanner"}, session=session
        )
        return Record(engine=reply["engine"], reason=reply["reason"])

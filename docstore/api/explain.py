"""`explain()`, as in the mongo shell: how something would run, without running it."""

from typing import TYPE_CHECKING, Any

from docstore.api.map_reduce import JobInput, OutOrOptions
from docstore.mapreduce import engine
from docstore.mapreduce.spec import Function
from docstore.values.records import Record

if TYPE_CHECKING:
    from docstore.api.collection import Collection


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

    def __init__(self, collection: "Collection") -> None:
        super().__init__(collection)
        self._collection = collection

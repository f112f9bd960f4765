"""From a list of stages to a running pipeline."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

from docstore.crud.access_path import Hint
from docstore.crud.query import Query
from docstore.errors import Code, failure, unsupported
from docstore.expressions.arguments import as_array
from docstore.expressions.reshaping import read_stage
from docstore.pipeline import columnar
from docstore.pipeline.search import SEARCH, compile_search, with_search_joined
from docstore.pipeline.source import leading_query, read, read_if_small, view_definition
from docstore.pipeline.stage import STAGES, Context, Documents, Spec, Stage
from docstore.pipeline.targets import WRITING_STAGES
from docstore.plans.plan import Declined
from docstore.values.codec import Document
from docstore.values.records import Record

NO_COLLECTION = "$cmd.aggregate"
"""The name that MongoDB gives to the source of a pipeline that starts with `$documents`."""

_SOURCES = ("$documents", "$collStats", "$indexStats")
_MOST_STAGES = 1000
_MOST_PARENTS = 20
_STAGES_PER_STREAM = 100


class Pipeline:
    """Making one checks all its stages. Its results may share parts with each other."""

    def __init__(self, stages: Any, context: Context) -> None:
        self._context = context
        self._specs = [read_stage(stage) for stage in as_array(stages, Code.TypeMismatch, "a pipeline")]
        _check_placement([name for name, _ in self._specs], context)
        self._specs = with_search_joined(self._specs, context)
        self._stages = _compile(self._specs, context)

    def run(self, hint: Hint = None) -> Documents:
        """Run the stages on the context's collection. `$out` and `$merge` have written when this returns."""
        context = self._context
        if context.namespace.name == NO_COLLECTION:
            return self.apply(())
        query, done = self._query(hint)
        if (few := read_if_small(context, query)) is not None:
            return self.apply(few, done)
        if view := view_definition(context):
            inlined, done = self._after_view(view)
            return self.apply(inlined.run(hint), done)
        try:
            on_columns = columnar.start(context, self._specs, query, self._on_rows)
        except Declined:
            return self.apply(read(context, query), done)
        return on_columns.results()

    def explain(self, hint: Hint = None) -> Record:
        """The `engine` that `run` starts on, and the `reason`, which names any stage that leaves columns."""
        from docstore.pipeline.columnar.explaining import explain, rows_plan

        if self._context.namespace.name == NO_COLLECTION:
            return rows_plan("it reads no collection")
        if view := view_definition(self._context):
            return self._after_view(view)[0].explain(hint)
        return explain(self._context, self._specs, self._query(hint)[0], self._on_rows)

    def apply(self, documents: Documents, start: int = 0) -> Documents:
        return _apply(self._stages[start:], documents)

    def _query(self, hint: Hint) -> tuple[Query, int]:
        query, done = leading_query(self._specs)
        query.hint, query.variables, query.collation = hint, self._context.variables, self._context.collation
        return query, done

    def _on_rows(self, specs: Sequence[Spec]) -> Stage:
        return partial(_apply, _compile(specs, self._context))

    def _after_view(self, view: Document) -> tuple["Pipeline", int]:
        """The view's stages and then the first of these, as one pipeline, and the number of the latter."""
        room = max(0, _MOST_STAGES - len(view["pipeline"]))
        movable = takewhile(lambda spec: spec[0] in STAGES and spec[0] not in _SOURCES, self._specs[:room])
        stages = [{name: spec} for name, spec in movable if name not in WRITING_STAGES]
        source = self._context.namespace._replace(name=view["viewOn"])
        return Pipeline([*view["pipeline"], *stages], replace(self._context, namespace=source)), len(stages)


def _compile(specs: Sequence[Spec], context: Context) -> list[Stage]:
    stages = []
    for position, (name, spec) in enumerate(specs):
        rest = leading_query(specs[position:])[0] if name == "$sort" else None
        needed = rest.end if rest and not rest.filter else None
        build = compile_search if name == SEARCH else STAGES[name]
        stages.append(build(spec, context if needed == context.needed else replace(context, needed=needed)))
    return stages


def _apply(stages: Sequence[Stage], documents: Documents) -> Documents:
    for count, stage in enumerate(stages, 1):
        documents = stage(documents)
        if count % _STAGES_PER_STREAM == 0:  # Each stage of a stream is a frame on Python's stack.
            documents = list(documents)
    return documents


def _check_placement(names: list[str], context: Context) -> None:
    if len(names) > _MOST_STAGES:
        raise failure(7749501, f"a pipeline can have at most {_MOST_STAGES} stages")
    if len(context.parents) > _MOST_PARENTS:
        raise failure(232, f"pipelines can be nested at most {_MOST_PARENTS} deep")
    parent = context.parents[-1] if context.parents else None
    for position, name in enumerate(names):
        if parent == "$facet" and name in (*WRITING_STAGES, "$facet", *_SOURCES):
            raise failure(40600, f"{name} cannot be used inside $facet")
        if parent and name in WRITING_STAGES:
            raise failure(51047 if parent == "$lookup" else 31441, f"{name} cannot be used inside {parent}")
        if name in WRITING_STAGES and position < len(names) - 1:
            raise failure(40601, f"{name} must be the last stage")
        if name not in STAGES:
            raise unsupported(f"the stage {name}")
        if name in _SOURCES and position:
            raise failure(40602, f"{name} must be the first stage")
    has_documents, has_collection = names[:1] == ["$documents"], context.namespace.name != NO_COLLECTION
    if parent != "$facet" and has_documents == has_collection:
        code = Code.FailedToParse if parent and not has_collection else Code.InvalidNamespace
        raise failure(code, "a pipeline needs one source: a collection, or else $documents")

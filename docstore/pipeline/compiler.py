"""From a list of stages to a running pipeline."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from docstore.crud.plan import Hint
from docstore.crud.query import Query
from docstore.errors import Code, failure, unsupported
from docstore.expressions import Variables
from docstore.expressions.arguments import as_array
from docstore.expressions.reshaping import read_stage
from docstore.pipeline.columnar import group_on_columns
from docstore.pipeline.search import SEARCH, compile_search, with_search_joined
from docstore.pipeline.source import context_for, leading_query, query_stages, read, view_definition
from docstore.pipeline.stage import STAGES, Context, Documents, Stage
from docstore.pipeline.targets import WRITING_STAGES
from docstore.storage import Namespace, Store
from docstore.values.codec import Document
from docstore.values.collation import Collation

NO_COLLECTION = "$cmd.aggregate"
"""The name that MongoDB gives to the source of a pipeline that starts with `$documents`."""

_SOURCES = ("$documents", "$collStats", "$indexStats")
_MOST_STAGES = 1000
_MOST_PARENTS = 20
_STAGES_PER_STREAM = 100


def aggregate(
    store: Store,
    namespace: Namespace,
    stages: list[Document],
    variables: Variables | None = None,
    hint: Hint = None,
    validate: bool = True,
    collation: Collation | None = None,
) -> Iterator[Document]:
    """Run a pipeline.

    Its results may share parts with each other. `$out` and `$merge` have written when this returns.
    """
    context = replace(context_for(store, namespace, variables, collation), validate=validate)
    return iter(Pipeline(stages, context).run(hint))


class Pipeline:
    def __init__(self, stages: Any, context: Context) -> None:
        self._context = context
        self._specs = [read_stage(stage) for stage in as_array(stages, Code.TypeMismatch, "a pipeline")]
        _check_placement([name for name, _ in self._specs], context)
        self._specs = with_search_joined(self._specs, context)
        self._stages = [self._compile(position) for position in range(len(self._specs))]

    def _compile(self, position: int) -> Stage:
        name, spec = self._specs[position]
        rest = leading_query(self._specs[position:])[0] if name == "$sort" else Query()
        needed = None if rest.filter else rest.end
        build = compile_search if name == SEARCH else STAGES[name]
        return build(spec, replace(self._context, needed=needed))

    def run(self, hint: Hint = None) -> Documents:
        """Run the stages on the context's collection."""
        if self._context.namespace.name == NO_COLLECTION:
            return self.apply(())
        query, done = leading_query(self._specs)
        context = self._context
        if view := view_definition(context):
            source = replace(context, namespace=context.namespace._replace(name=view["viewOn"]), needed=None)
            return self.apply(Pipeline([*view["pipeline"], *query_stages(query)], source).run(hint), done)
        query = replace(query, hint=hint, variables=context.variables, collation=context.collation)
        if (groups := self._group_on_columns(query, done)) is not None:
            return self.apply(groups, done + 1)
        return self.apply(read(self._context, query), done)

    def apply(self, documents: Documents, start: int = 0) -> Documents:
        for count, stage in enumerate(self._stages[start:], 1):
            documents = stage(documents)
            if count % _STAGES_PER_STREAM == 0:  # Each stage of a stream is a frame on Python's stack.
                documents = list(documents)
        return documents

    def _group_on_columns(self, query: Query, position: int) -> Documents | None:
        if position == len(self._specs) or query.sort or query.skip or query.limit or query.hint:
            return None
        name, spec = self._specs[position]
        return group_on_columns(self._context, query.parsed, spec) if name == "$group" else None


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

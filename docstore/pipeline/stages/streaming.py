"""Stages that choose, order, cut or reshape documents."""

import heapq
import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from bson import Int64

from docstore.errors import failure
from docstore.expressions import Variables, compile_expression
from docstore.expressions.arguments import as_array, as_int, as_string, read_fields, wrong
from docstore.expressions.compiler import Slot
from docstore.expressions.fields import get_nested, split_path, with_nested
from docstore.expressions.projection import Reshape
from docstore.expressions.reshaping import RESHAPING_STAGES
from docstore.pipeline.stage import STAGES, Context, Documents, Stage, stage, watched
from docstore.query import compile_sort, without_where
from docstore.values.codec import Document
from docstore.values.numbers import is_number, to_float
from docstore.values.types import INT64, MISSING, as_document, is_null


def _each(build: Callable[[Any, Variables], Reshape], spec: Any, context: Context) -> Stage:
    return partial(map, build(spec, context.variables))


STAGES.update({name: partial(_each, build) for name, build in RESHAPING_STAGES.items()})


@stage("$match")
def _match(spec: Any, context: Context) -> Stage:
    if not isinstance(spec, dict):
        raise wrong(15959, "the filter of $match", "a document", spec)
    # A first `$match` with `$text` does not come here: `pipeline/search/` runs it.
    return partial(filter, without_where(spec, "this $match", context.variables, text=17313).matches)


@stage("$sort")
def _sort(spec: Any, context: Context) -> Stage:
    if not isinstance(spec, dict):
        raise wrong(15973, "the argument of $sort", "a document", spec)
    if not spec:
        raise failure(15976, "$sort needs at least one field")
    key, needed = compile_sort(spec, context.variables), context.needed

    def run(documents: Documents) -> Iterator[Document]:
        yield from watched(heapq.nsmallest(needed, documents, key) if needed else sorted(documents, key=key))

    return run


@stage("$skip")
def _skip(spec: Any, context: Context) -> Stage:
    count = as_int(spec, 5107200, "the argument of $skip", range(INT64.stop))
    return lambda documents: islice(documents, count, None)


@stage("$limit")
def _limit(spec: Any, context: Context) -> Stage:
    count = as_int(spec, 5107201, "the argument of $limit", range(INT64.stop))
    if not count:
        raise failure(15958, "the argument of $limit must be 1 or more")
    return lambda documents: islice(documents, count)


@stage("$sample")
def _sample(spec: Any, context: Context) -> Stage:
    size = read_fields("$sample", spec, {"size": 28749}, not_document=28745, unknown=28748)["size"]
    if not is_number(size) or not to_float(size) >= 0:
        raise wrong(28747 if is_number(size) else 28746, "the size of $sample", "a number, 0 or more", size)
    count = int(min(to_float(size), 2**62))

    def run(documents: Documents) -> Iterator[Document]:
        yield from heapq.nsmallest(count, documents, lambda document: random.random())

    return run


@stage("$unwind")
def _unwind(spec: Any, context: Context) -> Stage:
    options = ["includeArrayIndex", "preserveNullAndEmptyArrays"]
    spec = {"path": spec} if type(spec) is str else spec
    fields = read_fields("$unwind", spec, {"path": 28812}, options, not_document=15981, unknown=28811)
    if not (path := as_string(fields["path"], 28808, "the path of $unwind")).startswith("$"):
        raise wrong(28818 if path else 28812, "the path of $unwind", "a field path that starts with $", path)
    if not isinstance(keeps_empty := fields.get("preserveNullAndEmptyArrays", False), bool):
        raise wrong(28809, "preserveNullAndEmptyArrays of $unwind", "a boolean", keeps_empty)
    parts = split_path(path[1:])
    index_parts = _index_path(fields["includeArrayIndex"]) if "includeArrayIndex" in fields else None

    def unwound(documents: Documents) -> Iterator[Document]:
        for document in documents:
            value = get_nested(document, parts)
            if type(value) is list and value:
                for index, item in enumerate(value):
                    copy = with_nested(document, parts, item)
                    yield with_nested(copy, index_parts, Int64(index)) if index_parts else copy
            elif keeps_empty or not (is_null(value) or type(value) is list):
                copy = with_nested(document, parts, MISSING) if type(value) is list else document
                yield with_nested(copy, index_parts, None) if index_parts else copy

    return lambda documents: watched(unwound(documents))


def _index_path(path: Any) -> list[str]:
    if type(path) is not str or not path or path.startswith("$"):
        code = 28822 if path and type(path) is str else 28810
        raise wrong(code, "includeArrayIndex of $unwind", "a field name without a $", path)
    return split_path(path)


@stage("$redact")
def _redact(spec: Any, context: Context) -> Stage:
    verdicts = {"KEEP": "keep", "PRUNE": "prune", "DESCEND": "descend"}
    level = Slot()
    judge = compile_expression(spec, {**context.variables, **verdicts, "CURRENT": level})

    def redacted(value: Any, root: Document) -> Any:
        if type(value) is list:
            return [kept for item in value if (kept := redacted(item, root)) is not MISSING]
        if (fields := as_document(value)) is None:
            return value
        level.value = fields
        if (verdict := judge(root)) not in verdicts.values():
            raise wrong(17053, "the result of $redact", "$$KEEP, $$PRUNE or $$DESCEND", verdict)
        if verdict != "descend":
            return value if verdict == "keep" else MISSING
        return {
            name: kept for name, field in fields.items() if (kept := redacted(field, root)) is not MISSING
        }

    return lambda documents: (kept for root in documents if (kept := redacted(root, root)) is not MISSING)


@stage("$documents")
def _documents(spec: Any, context: Context) -> Stage:
    evaluate = compile_expression(spec, context.variables)

    def run(nothing: Documents) -> Iterator[Document]:
        for item in as_array(evaluate({}), 5858203, "the argument of $documents"):
            if (document := as_document(item)) is None:
                raise wrong(40228, "each element of $documents", "a document", item)
            yield document

    return run

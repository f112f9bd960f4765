"""Stages that make one document of many."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from operator import itemgetter
from typing import Any

from docstore.errors import failure, unsupported
from docstore.expressions import Evaluate, Variables, collation_of, compile_expression
from docstore.expressions.accumulators import Summary
from docstore.expressions.arguments import as_array, as_int, read_fields, wrong
from docstore.expressions.compiler import as_constant, is_operator
from docstore.expressions.operators.arithmetic import as_number
from docstore.pipeline.accumulators import Outputs, group_key
from docstore.pipeline.stage import STAGES, Context, Documents, Stage, stage, watched
from docstore.values.codec import Document
from docstore.values.collation import Collation
from docstore.values.types import INT32, MISSING, or_null

_COUNT = {"count": {"$sum": 1}}


def _grouped(key_of: Evaluate, outputs: Outputs, collation: Collation) -> Stage:
    """Groups come out in key order. Of equal keys, such as 1 and 1.0, the first stands for all."""
    sort_key = collation.key

    def run(documents: Documents) -> Iterator[Document]:
        groups: dict[bytes, tuple[Any, list[tuple[Summary, Evaluate]]]] = {}
        for document in documents:
            if (key := key_of(document)) is MISSING:
                key = None
            identity = sort_key(key)
            if (group := groups.get(identity)) is None:
                group = groups[identity] = key, outputs.start(key)
            for summary, value in group[1]:
                summary.add(value(document))
        yield from watched(outputs.finish(*groups.pop(identity)) for identity in sorted(groups))

    return run


@stage("$group")
def _group(spec: Any, context: Context) -> Stage:
    if not isinstance(spec, dict):
        raise wrong(15947, "the argument of $group", "a document", spec)
    outputs = Outputs({name: field for name, field in spec.items() if name != "_id"}, context.variables)
    if "_id" not in spec:
        raise failure(15955, "$group needs an _id; use None to make one group of everything")
    return _grouped(compile_expression(group_key(spec["_id"]), context.variables), outputs, context.collation)


@stage("$count")
def _count(name: Any, context: Context) -> Stage:
    if type(name) is not str or not name:
        raise wrong(40157 if name == "" else 40156, "the argument of $count", "a field name", name)
    for is_bad, code in (
        (name[0] == "$", 40158),
        ("\0" in name, 40159),
        ("." in name, 40160),
        (name == "_id", 15948),
    ):
        if is_bad:
            raise failure(code, f"$count cannot name its field {name!r}: avoid _id, dots and a leading $")

    def run(documents: Documents) -> Iterator[Document]:
        if count := sum(1 for _ in documents):
            yield {name: count}

    return run


@stage("$sortByCount")
def _sort_by_count(spec: Any, context: Context) -> Stage:
    if not _is_computed(spec) or spec == "$":
        code = 40147 if isinstance(spec, dict) else 40148 if isinstance(spec, str) else 40149
        raise wrong(code, "the argument of $sortByCount", "a $path or an operator", spec)
    group, sort = _group({"_id": spec, **_COUNT}, context), STAGES["$sort"]({"count": -1}, context)
    return lambda documents: sort(group(documents))


def _is_computed(spec: Any) -> bool:
    return is_operator(spec) or (type(spec) is str and spec.startswith("$"))


def _bucket_outputs(name: str, fields: Document, variables: Variables, code: int) -> Outputs:
    if not isinstance(spec := fields.get("output", _COUNT), dict):
        raise wrong(code, f"the output of {name}", "a document", spec)
    if "_id" in spec:
        raise failure(15948, f"the output of {name} cannot set _id")
    return Outputs(spec, variables)


def _boundaries(spec: Any, variables: Variables) -> list[Any]:
    subject = "the boundaries of $bucket"
    bounds = [
        as_constant(bound, variables, 40191, f"each of {subject}") for bound in as_array(spec, 40200, subject)
    ]
    if len(bounds) < 2:
        raise wrong(40192, subject, "at least two", bounds)
    for low, high in pairwise(map(collation_of(variables).key, bounds)):
        if low[0] != high[0]:
            raise wrong(40193, subject, "of one type", bounds)
        if low >= high:
            raise wrong(40194, subject, "in ascending order", bounds)
    return bounds


@stage("$bucket")
def _bucket(spec: Any, context: Context) -> Stage:
    required, variables = {"groupBy": 40198, "boundaries": 40198}, context.variables
    fields = read_fields("$bucket", spec, required, ["default", "output"], not_document=40201, unknown=40197)
    if not _is_computed(fields["groupBy"]):
        raise wrong(40202, "groupBy of $bucket", "a $path or an operator", fields["groupBy"])
    value_of, bounds = (
        compile_expression(fields["groupBy"], variables),
        _boundaries(fields["boundaries"], variables),
    )
    sort_key = context.collation.key
    keys = [sort_key(bound) for bound in bounds]
    default = as_constant(fields.get("default", "$$REMOVE"), variables, 40195, "the default of $bucket")
    if keys[0] <= sort_key(default) < keys[-1]:
        raise wrong(40199, "the default of $bucket", "outside its boundaries", default)

    def bucket_of(document: Document) -> Any:
        value = value_of(document)
        if 0 < (position := bisect_right(keys, sort_key(value))) < len(keys):
            return bounds[position - 1]
        if "default" not in fields:
            raise wrong(40066, "with no default, a value of $bucket", "within its boundaries", value)
        return default

    return _grouped(bucket_of, _bucket_outputs("$bucket", fields, variables, 40196), context.collation)


@stage("$bucketAuto")
def _bucket_auto(spec: Any, context: Context) -> Stage:
    required, optional = {"groupBy": 40246, "buckets": 40246}, ["output", "granularity"]
    fields = read_fields("$bucketAuto", spec, required, optional, not_document=40240, unknown=40245)
    if "granularity" in fields:
        raise unsupported("the granularity of $bucketAuto")
    if not _is_computed(fields["groupBy"]) and not isinstance(fields["groupBy"], dict):
        raise wrong(40239, "groupBy of $bucketAuto", "a $path or an expression", fields["groupBy"])
    value_of, subject = compile_expression(fields["groupBy"], context.variables), "buckets of $bucketAuto"
    count = as_int(as_number(fields["buckets"], 40241, subject), 40242, subject)
    as_int(count, 40243, subject, range(1, INT32.stop))
    fields = {**fields, "output": _COUNT} if fields.get("output") == {} else fields
    outputs = _bucket_outputs("$bucketAuto", fields, context.variables, 40244)
    sort_key = context.collation.key

    def run(documents: Documents) -> Iterator[Document]:
        values = ((or_null(value_of(document)), document) for document in documents)
        rows = sorted(((sort_key(value), value, document) for value, document in values), key=itemgetter(0))
        for start, end in _even_spans([row[0] for row in rows], count):
            group = outputs.start(None)
            for _, _, document in rows[start:end]:
                for summary, value in group:
                    summary.add(value(document))
            yield outputs.finish({"min": rows[start][1], "max": rows[min(end, len(rows) - 1)][1]}, group)

    return run


def _even_spans(keys: list[bytes], count: int) -> Iterator[tuple[int, int]]:
    """At most `count` spans of about one size. Equal keys stay together, and the last span takes the rest."""
    size, start = max(1, int(len(keys) / count + 0.5)), 0
    while start < len(keys):
        count -= 1
        end = bisect_right(keys, keys[min(start + size, len(keys)) - 1]) if count else len(keys)
        yield start, end
        start = end

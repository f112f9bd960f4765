"""`$setWindowFields`, and `$fill`, which is a rewrite to it."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

from docstore.errors import Code, failure
from docstore.expressions import compile_expression
from docstore.expressions.arguments import as_array, as_string, read_fields, wrong
from docstore.expressions.compiler import Slot
from docstore.expressions.fields import split_path
from docstore.expressions.projection import compile_additions
from docstore.pipeline.stage import STAGES, Context, Documents, Stage, stage, watched
from docstore.pipeline.windows.aggregates import AGGREGATES
from docstore.pipeline.windows.frames import Partition
from docstore.pipeline.windows.series import SERIES
from docstore.pipeline.windows.spec import as_options, read_window_fields
from docstore.query import compile_sort
from docstore.values.codec import Document
from docstore.values.types import or_null

WINDOW_FUNCTIONS = AGGREGATES | SERIES

_FILL_METHODS = {"locf": "$locf", "linear": "$linearFill"}


@stage("$setWindowFields")
def _set_window_fields(spec: Any, context: Context) -> Stage:
    """Documents come out by partition, and in the order of `sortBy` within each."""
    fields, variables = read_window_fields(spec, context.variables), context.variables
    for call in fields.outputs.values():
        if call.function not in WINDOW_FUNCTIONS:
            raise failure(Code.FailedToParse, f"there is no window function {call.function}")
    functions = [WINDOW_FUNCTIONS[call.function](call, variables) for call in fields.outputs.values()]
    partition_of, order = (
        compile_expression(fields.partition_by, variables),
        compile_sort(fields.sort_by, variables),
    )
    slots = {f"output{number}": Slot() for number in range(len(functions))}
    add = compile_additions(dict(zip(fields.outputs, (f"$${name}" for name in slots), strict=True)), slots)

    def windowed(documents: Documents) -> Iterator[Document]:
        partitions: dict[bytes, Partition] = {}
        for document in documents:
            if type(key := or_null(partition_of(document))) is list:
                raise wrong(Code.TypeMismatch, "the value of partitionBy", "anything but an array", key)
            partitions.setdefault(context.collation.key(key), []).append(document)
        for identity in sorted(partitions):
            partition = sorted(partitions.pop(identity), key=order)
            for document, *values in zip(partition, *(run(partition) for run in functions), strict=True):
                for slot, value in zip(slots.values(), values, strict=True):
                    slot.value = value
                yield add(document)

    return lambda documents: watched(windowed(documents))


@stage("$fill")
def _fill(spec: Any, context: Context) -> Stage:
    stages = [STAGES[name](argument, context) for name, argument in rewrite_fill(spec)]
    return lambda documents: reduce(lambda given, run: run(given), stages, documents)


def rewrite_fill(spec: Any) -> list[tuple[str, Any]]:
    """The stages that `$fill` stands for: `$setWindowFields` for its methods, then `$set` for its values."""
    optional = ["partitionBy", "partitionByFields", "sortBy"]
    fields = read_fields("$fill", spec, {"output": Code.IDLFailedToParse}, optional)
    if not as_options(fields["output"], "output of $fill"):
        raise failure(6050203, "the output of $fill needs at least one field")
    methods, values = {}, {}
    for path, output in fields["output"].items():
        way = read_fields(
            f"the output {path!r} of $fill", output, {}, ["method", "value"], not_document=6050200
        )
        if len(way) > 1:
            raise failure(6050201, f"the output {path!r} of $fill takes a method or a value, not both")
        if "value" in way:
            values[path] = {"$ifNull": [f"${path}", way["value"]]}
        elif way:
            if as_string(way["method"], Code.TypeMismatch, "a method of $fill") not in _FILL_METHODS:
                raise wrong(6050202, "a method of $fill", "'locf' or 'linear'", way["method"])
            methods[path] = {_FILL_METHODS[way["method"]]: f"${path}"}
    sort_by = as_options(fields.get("sortBy", {}), "sortBy of $fill")
    windows = {"partitionBy": _fill_partition(fields), "sortBy": sort_by, "output": methods}
    return [("$setWindowFields", windows)] * bool(methods) + [("$set", values)] * bool(values)


def _fill_partition(fields: Document) -> Any:
    if "partitionByFields" not in fields:
        if not isinstance(expression := fields.get("partitionBy", ""), str | dict):
            raise wrong(Code.TypeMismatch, "partitionBy of $fill", "a $path or a document", expression)
        return expression
    if "partitionBy" in fields:
        raise failure(6050204, "$fill takes partitionBy or partitionByFields, not both")
    paths = read_partition_fields(fields["partitionByFields"], "$fill")
    return {f"field{number}": f"${path}" for number, path in enumerate(paths)}


def read_partition_fields(spec: Any, name: str) -> list[str]:
    subject = f"partitionByFields of {name}"
    for path in as_array(spec, Code.TypeMismatch, subject):
        split_path(as_string(path, Code.TypeMismatch, f"each of {subject}"))
    return list(spec)

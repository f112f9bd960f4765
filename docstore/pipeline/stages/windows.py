"""`$setWindowFields`, and `$fill`, which is a rewrite to it."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

from docstore.errors import Code, failure
from docstore.expressions import compile_expression
from docstore.expressions.arguments import wrong
from docstore.expressions.compiler import Slot
from docstore.expressions.projection import compile_additions
from docstore.pipeline.search.findings import compile_keeping_findings, findings_of
from docstore.pipeline.stage import Context, Documents, Stage, stage, watched
from docstore.pipeline.windows.aggregates import AGGREGATES
from docstore.pipeline.windows.fill import rewrite_fill
from docstore.pipeline.windows.frames import Partition
from docstore.pipeline.windows.series import SERIES
from docstore.pipeline.windows.spec import read_window_fields
from docstore.query import compile_sort
from docstore.values.codec import Document
from docstore.values.types import or_null

WINDOW_FUNCTIONS = AGGREGATES | SERIES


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
    findings = findings_of(context)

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
                yield findings.inherit(document, add(document)) if findings else add(document)

    return lambda documents: watched(windowed(documents))


@stage("$fill")
def _fill(spec: Any, context: Context) -> Stage:
    stages = [compile_keeping_findings(name, argument, context) for name, argument in rewrite_fill(spec)]
    return lambda documents: reduce(lambda given, run: run(given), stages, documents)

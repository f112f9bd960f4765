"""Accumulators used as expressions: they summarise one array, or their several arguments."""

from collections.abc import Callable
from typing import Any

from docstore.expressions.accumulators import (
    COUNTED_SUMMARIES,
    NUMERIC_SUMMARIES,
    MergeObjects,
    Summary,
    as_count,
    read_counted,
    read_percentiles,
    summarise,
)
from docstore.expressions.arguments import as_array
from docstore.expressions.compiler import Evaluate, Variables, collation_of, compile_expression
from docstore.expressions.define import apply, compile_operands, special_form


def _of_arguments(start: Callable[[], Summary]) -> Callable[..., Any]:
    def evaluate(*values: Any) -> Any:
        return summarise(start(), values[0] if len(values) == 1 and type(values[0]) is list else values)

    return evaluate


def _plain(name: str, start: Callable[[], Summary]) -> None:
    @special_form(name, pure=True)
    def build(spec: Any, variables: Variables) -> Evaluate:
        return apply(_of_arguments(collation_of(variables).bind(start)), compile_operands(spec, variables))


def _counted(name: str, start: Callable[[int], Summary]) -> None:
    @special_form(name, pure=True)
    def build(spec: Any, variables: Variables) -> Evaluate:
        fields, begin = read_counted(name, spec), collation_of(variables).bind(start)

        def evaluate(count: Any, array: Any) -> Any:
            return summarise(begin(as_count(count, name)), as_array(array, 5788200, f"the input of {name}"))

        return apply(evaluate, [compile_expression(fields[field], variables) for field in ("n", "input")])


def _percentiles(name: str) -> None:
    @special_form(name, pure=True)
    def build(spec: Any, variables: Variables) -> Evaluate:
        source, start = read_percentiles(name, spec, variables)
        return apply(_of_arguments(start), [compile_expression(source, variables)])


for _name, _start in {**NUMERIC_SUMMARIES, "$mergeObjects": MergeObjects}.items():
    _plain(_name, _start)
for _name, _start_counted in COUNTED_SUMMARIES.items():
    _counted(_name, _start_counted)
_percentiles("$median")
_percentiles("$percentile")

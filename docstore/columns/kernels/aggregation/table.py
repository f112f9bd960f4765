"""Running the kernel of an aggregation operator, and leaving to Python the rows that it is not sure of."""

import inspect
from functools import cache

import polars as pl

from docstore.columns.forms.building import interleave
from docstore.columns.forms.codes import Codes, combine, examples, rank, renumber, row_numbers
from docstore.columns.forms.column import Column, Dictionary, constant, is_constant
from docstore.columns.kernels.aggregation import arrays, conversions, dates, documents, logic, numbers, texts
from docstore.columns.kernels.aggregation.results import Kernels, Partly, Result, SameFor
from docstore.columns.mapping.calls import Budget, call_python
from docstore.plans.aggregation import PATH, Operator
from docstore.plans.plan import Call, Constant

KERNELS: Kernels = {
    name: kernel
    for family in (arrays, conversions, dates, documents, logic, numbers, texts)
    for name, kernel in family.KERNELS.items()
}
_signature = cache(inspect.signature)


def apply_operator(call: Call, operator: Operator, arguments: list[Column]) -> Column | None:
    """None if the operator has no kernel for these arguments."""
    has_kernel = operator.name == PATH or (operator.name in KERNELS and operator.operands is not None)
    if not has_kernel or all(map(is_constant, arguments)):
        return None
    varying = [it for it in arguments if isinstance(it, Dictionary) and not is_constant(it)]
    if len(varying) < sum(not is_constant(it) for it in arguments):
        return _complete(call, arguments, _attempt(operator, arguments))
    # Each distinct combination of the dictionaries' values is worked out once.
    first = varying[0]
    if len(varying) == 1 and first.whole is None:
        codes, count = first.codes, len(first.values)
        distinct = Dictionary(row_numbers(count), first.values, first.is_sorted, first)
        arguments = [
            distinct if it is first else it.take(row_numbers(1).new_from_index(0, count)) for it in arguments
        ]
    else:
        codes, used = renumber(combine([Codes(it.codes, len(it.values)) for it in varying]))
        arguments = [it.take(examples(codes, len(used))) for it in arguments]
    found = _complete(call, arguments, _attempt(operator, arguments))
    return found and found.take(codes)


def _attempt(operator: Operator, arguments: list[Column]) -> Result:
    if operator.name == PATH:
        return documents.follow(arguments[0], operator.argument.split("."))
    kernel, rows = KERNELS[operator.name], len(arguments[0])
    operands = {
        key: constant(it.value, rows) if isinstance(it, Constant) else arguments[it]
        for key, it in (operator.operands or {}).items()
    }
    named = {key: it for key, it in operands.items() if isinstance(key, str)}
    listed = () if named else tuple(operands.values())
    try:
        _signature(kernel).bind(*listed, **named)
    except TypeError:  # It is given an option that the kernel does not know.
        return None
    return kernel(*listed, **named)


def _complete(call: Call, arguments: list[Column], result: Result) -> Column | None:
    def in_python(rows: pl.Series) -> Column:
        return call_python(call, [it.take(rows).dictionary() for it in arguments], len(rows), Budget())

    sized = result[0] if isinstance(result, tuple) else result
    if sized is None or len(sized) != len(arguments[0]):  # Only its constants played a part.
        return None
    if isinstance(result, SameFor):
        codes, used = rank(result.keys)
        return in_python(examples(codes, len(used))).take(codes)
    if not isinstance(result, Partly):
        return result
    column, unsure = result
    if not unsure.any():
        return column
    if unsure.all():
        return None
    return interleave(
        [((~unsure).arg_true(), column.take(~unsure)), (unsure.arg_true(), in_python(unsure.arg_true()))]
    )

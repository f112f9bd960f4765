"""Running the kernel of an aggregation operator, and leaving to Python the rows that it is not sure of."""

import inspect
from functools import cache

import polars as pl

from docstore.columns.calls.budget import Budget
from docstore.columns.calls.python import call_python
from docstore.columns.forms.building import interleave
from docstore.columns.forms.codes import (
    Codes,
    bounds,
    combine,
    examples,
    offsets_of,
    rank,
    renumber,
    row_numbers,
    rows_where,
)
from docstore.columns.forms.column import Column, Dictionary, Lists, Vector, constant, is_constant
from docstore.columns.forms.tidying import each_value
from docstore.columns.kernels.aggregation import arrays, conversions, dates, documents, logic, numbers, texts
from docstore.columns.kernels.aggregation.results import Kernels, Partly, Result, SameFor
from docstore.plans.aggregation import PATH, Operator
from docstore.plans.plan import Call, Constant

KERNELS: Kernels = {
    name: kernel
    for family in (arrays, conversions, dates, documents, logic, numbers, texts)
    for name, kernel in family.KERNELS.items()
}
_LONGEST_COMPARED = 10
_signature = cache(inspect.signature)


def apply_operator(call: Call, operator: Operator, arguments: list[Column]) -> Column | None:
    """An operator's value for whole columns. None leaves it to Python, once for each distinct input."""
    if all(map(is_constant, arguments)):
        return None
    has_kernel = operator.name == PATH or (operator.name in KERNELS and operator.operands is not None)
    found = _with_kernel(call, operator, arguments) if has_kernel else None
    if found is None and any(isinstance(it, Lists) for it in arguments):
        return _complete(call, arguments, SameFor(combine(list(map(_identities, arguments))).numbers))
    return found


def _identities(column: Column) -> Codes:
    """Rows share a code only if nothing tells their values apart. Short arrays often repeat, as tags do."""
    if not isinstance(column, Lists):
        distinct = column.dictionary()
        return Codes(distinct.codes, len(distinct.values))
    longest = bounds(column.lengths)[1]
    if not 0 < longest <= _LONGEST_COMPARED or not isinstance(column.items, Dictionary | Vector):
        return offsets_of((column.starts + 1) * column.truth())
    codes, span = _identities(column.items)
    places = ((column.starts + position).clip(upper_bound=len(codes) - 1) for position in range(longest))
    parts = [(codes.gather(own) + 1) * (column.lengths > position) for position, own in enumerate(places)]
    return combine([Codes(part, span + 1) for part in parts])


def _with_kernel(call: Call, operator: Operator, arguments: list[Column]) -> Column | None:
    varying = [it for it in arguments if isinstance(it, Dictionary) and not is_constant(it)]
    if len(varying) < sum(not is_constant(it) for it in arguments):
        return _complete(call, arguments, _attempt(operator, arguments))
    # Each distinct combination of the dictionaries' values is worked out once.
    first = varying[0]
    if len(varying) == 1 and first.whole is None:
        codes, count = first.codes, len(first.values)
        distinct = each_value(first)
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
        [(rows_where(~unsure), column.take(~unsure)), (rows_where(unsure), in_python(rows_where(unsure)))]
    )

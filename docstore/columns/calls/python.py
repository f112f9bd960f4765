"""Calling Python once for each distinct combination of a call's arguments."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, repeat
from time import thread_time
from types import NoneType
from typing import Any
from urllib.parse import parse_qs, parse_qsl

import polars as pl

from docstore.columns.cache import check_fits, memory_limit
from docstore.columns.calls.budget import Budget
from docstore.columns.forms.codes import Codes, combine, examples, pick, renumber, zeros
from docstore.columns.forms.column import Column, Dictionary, constant
from docstore.columns.forms.contents import remade_at_nans
from docstore.columns.forms.objects import object_bytes
from docstore.plans.javascript.operations import Operation
from docstore.plans.operations import ONLY_LOOKING, python_function
from docstore.plans.plan import Call, Constant, Declined
from docstore.plans.python.maps.plan_calls import ErrorOf
from docstore.plans.sharing import Survey, survey
from docstore.runtime import deadline

_FIRST_CALLS, CALLS_AT_ONCE = 64, 10_000  # The time and memory of a call are checked between lots.
_TEXT = frozenset({str, int, NoneType, slice, re.Pattern})
# Given text, or containers of text, these give nothing else.
_GIVING_TEXT = (
    ".split",
    ".rsplit",
    ".splitlines",
    ".findall",
    "item",
    re.findall,
    re.split,
    parse_qs,
    parse_qsl,
)


def call_python(expression: Call, arguments: list[Dictionary], rows: int, budget: Budget) -> Column:
    _check_sharing(expression, arguments)
    rows = len(arguments[0]) if arguments else rows
    codes, count, values = _combinations(arguments, rows)
    budget.spend(expression, count, rows, [it for it in arguments if len(it.values) > 1])
    results = _results(expression, values, count, rows, budget)
    if _are_same(results):
        return constant(results[0], len(codes))
    column = Dictionary(codes, results, known_contents=_known_contents(expression, arguments, results))
    if any(issubclass(kind, Iterator) for kind in column.contents.kinds):
        raise Declined(f"{expression} gives an iterator, which documents cannot share: have it give a list")
    if not column.contents.has_nan or count == rows:
        return column

    def call_again(chosen: pl.Series) -> list[Any]:
        """Only the call knows whether it makes a new NaN each time, or gives one that it has."""
        budget.spend(expression, len(chosen), len(chosen), [])
        own = [pick(it, codes.gather(chosen)) if len(it) > 1 else it for it in values]
        return _results(expression, own, len(chosen), rows, budget)

    return remade_at_nans(column, call_again)


def _known_contents(expression: Call, arguments: list[Dictionary], results: list[Any]) -> Survey | None:
    """Looking through many new lists is slow, and is not needed where they can hold only text."""
    if expression.function not in _GIVING_TEXT or type(results[0]) not in (list, dict):
        return None
    if not all(it.kinds <= _TEXT or it.known_contents for it in arguments):
        return None
    sample = results[:: 1 + len(results) // _FIRST_CALLS]
    return Survey(_TEXT | {list, tuple, dict}, False, survey(sample).size * len(results) // len(sample))


def _check_sharing(expression: Call, arguments: list[Dictionary]) -> None:
    """Documents share each argument, so the call must be unable to change one. Constants are plain data."""
    made = expression.function.call if isinstance(expression.function, ErrorOf) else expression
    if made.function in ONLY_LOOKING:
        return
    for node, argument in zip(expression.arguments, arguments, strict=True):
        if not isinstance(node, Constant) and argument.contents.objects:
            raise Declined(
                f"{expression} could change a {argument.contents.objects[0].__name__} that documents would "
                "share: make it and use it in one helper that takes fields and returns a value"
            )


def _are_same(results: list[Any]) -> bool:
    """Often they are, as the years of a month's dates are."""
    first = results[0]
    is_plain = first is None or type(first) in (str, int, bool)
    return is_plain and all(type(result) is type(first) and result == first for result in results)


def _combinations(arguments: list[Dictionary], rows: int) -> tuple[pl.Series, int, list[list[Any]]]:
    """Each row's combination, their number, and each argument's value in them (just one, if it is fixed)."""
    if len(_varying(arguments)) > 1 or sum(len(argument.values) > 1 for argument in arguments) == 1:
        arguments = [argument.distinct for argument in arguments]
    varying = _varying(arguments)
    if len(varying) <= 1:
        codes, count = varying[0] if varying else (zeros(rows), 1)
        return codes, count, [argument.values for argument in arguments]
    codes, used = renumber(combine(varying))
    typical = examples(codes, len(used))
    values = [
        pick(it.values, it.codes.gather(typical)) if len(it.values) > 1 else it.values for it in arguments
    ]
    return codes, len(used), values


def _varying(arguments: list[Dictionary]) -> list[Codes]:
    """Columns that were worked out from the same one share its codes."""
    return list(
        {id(it.codes): Codes(it.codes, len(it.values)) for it in arguments if len(it.values) > 1}.values()
    )


def _results(expression: Call, values: list[list[Any]], count: int, rows: int, budget: Budget) -> list[Any]:
    """The results of `count` calls, in place of one for each of the `rows`."""
    with _declining_on_failure(expression):
        function = python_function(expression, values)
    columns = [repeat(column[0], count) if len(column) == 1 else column for column in values]
    calls: Iterator[Any] = map(function, *columns) if columns else (function() for _ in range(count))
    if isinstance(function, Operation):  # V8 makes these calls, many to a request.
        calls = function.for_each(values, count)
    results: list[Any] = []
    size = 0
    while wanted := min(count - len(results), max(_FIRST_CALLS, 7 * len(results)), CALLS_AT_ONCE):
        start = thread_time()
        with _declining_on_failure(expression):
            some = list(islice(calls, wanted))
        if len(some) < wanted:  # To `map`, this error means the end.
            raise Declined(f"{expression} raises StopIteration for some documents: give next() a default")
        if results:  # The first calls may have loaded a library's data.
            budget.check_pace(expression, (thread_time() - start) / wanted, count - len(results), rows)
            size += object_bytes(some)
            if size > memory_limit():
                check_fits(size, f"the values of {expression}")
        results += some
    return results


@contextmanager
def _declining_on_failure(expression: Call) -> Iterator[None]:
    deadline.check()
    try:
        yield
    except Declined:
        raise
    except Exception as error:
        deadline.check()
        raise Declined(
            f"{expression} fails for some documents ({type(error).__name__}: {error}): "
            "leave them out with an if or a query"
        ) from None

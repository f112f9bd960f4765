"""A query's condition on one field, for a whole column, where MongoDB's rules are also Polars'."""

from functools import reduce
from operator import and_, or_
from types import NoneType
from typing import Any

import polars as pl

from docstore.columns.calls.budget import Budget
from docstore.columns.calls.python import call_python
from docstore.columns.forms.codes import join, row_numbers, rows_where, zeros
from docstore.columns.forms.column import (
    Column,
    Containers,
    Dictionary,
    Lists,
    Mixed,
    Vector,
    constant,
    holds,
    places_of,
)
from docstore.columns.forms.objects import SCALARS
from docstore.columns.kernels.aggregation.documents import field_of
from docstore.columns.kernels.operators import MONGODB_COMPARISONS, compare
from docstore.columns.kernels.patterns import search
from docstore.plans.operations import COMPARISONS, matcher
from docstore.plans.plan import Constant, Path, Variable, call
from docstore.query import Clause, Filter
from docstore.query.filters.conditions import Condition
from docstore.query.filters.parser import element_match
from docstore.values.collation import SIMPLE
from docstore.values.numbers import whole_number
from docstore.values.paths import is_digits

_MOST_CHOICES = 20
FEW_VALUES = 200  # Python is faster than Polars on this few distinct texts.


def matches(column: Column, condition: Column, path: Column | None = None) -> Vector | None:
    """None unless it is sure of every row. With a `path`, the condition is on a field inside the column."""
    ((operator, operand),) = condition.dictionary().values[0].items()
    verdicts = _test(column, path.dictionary().values[0] if path else (), operator, operand)
    return None if verdicts is None else Vector(bool, verdicts)


def _test(column: Column, path: Path, operator: str, operand: Any) -> pl.Series | None:
    if path and not holds(column, list):
        child = field_of(column, path[0])
        return _verdicts(child, path[1:], operator, operand) if child else None
    if isinstance(column, Lists):
        return _test_arrays(column, path, operator, operand)
    if isinstance(column, Vector):
        return _test_vector(column, operator, operand)
    if isinstance(column, Dictionary) and len(column.values) > FEW_VALUES and not path:
        return _test_texts(column, operator, operand)
    if isinstance(column, Containers) and column.kinds == {dict} and _has_scalars(operator, operand):
        return pl.repeat(matcher({operator: operand})({}), len(column), eager=True)
    return None


def _verdicts(column: Column, path: Path, operator: str, operand: Any) -> pl.Series:
    """As `_test`, but Python does what that cannot."""
    if isinstance(column, Mixed):
        rows, parts = zip(*column.split, strict=True)
        return join([_verdicts(part, path, operator, operand) for part in parts]).gather(places_of(rows))
    if (verdicts := _test(column, path, operator, operand)) is not None:
        return verdicts
    options = [{operator: operand}, path]
    question = call("matches", Variable("value"), *map(Constant, options))
    arguments = [column.dictionary(), *(constant(option, len(column)) for option in options)]
    return call_python(question, arguments, len(column), Budget()).truth()


def _has_scalars(operator: str, operand: Any) -> bool:
    """Whether the condition is the same for every document, and for every array taken as a whole."""
    if operator in ("$exists", "$type", "$regex"):
        return True
    values = operand if operator == "$in" else [operand]
    return (operator == "$in" or operator in MONGODB_COMPARISONS) and SCALARS.issuperset(map(type, values))


def _test_arrays(lists: Lists, path: Path, operator: str, operand: Any) -> pl.Series | None:
    if operator == "$size" and not path:
        return lists.lengths == whole_number(operand)
    if not lists.lengths.sum() or (not path and operator == "$exists"):
        return pl.repeat(matcher({operator: operand}, path)([]), len(lists), eager=True)
    owners, items = lists.flatten()
    if holds(items, list) or (path and (is_digits(path[0]) or items.kinds != {dict})):
        return None
    if path or _has_scalars(operator, operand):
        passing = _verdicts(items, path, operator, operand)
    elif operator == "$eq" and operand == []:
        return lists.lengths == 0
    elif operator == "$elemMatch":
        is_on_values = element_match(operand, SIMPLE).is_on_values
        if not is_on_values and items.kinds != {dict}:
            return None
        documents = Containers("{}", ("item",), (items,)) if is_on_values else items
        if (
            found := _pass_all(documents, Filter({"item": operand} if is_on_values else operand).clauses)
        ) is None:
            return None
        passing = found
    else:
        return None
    is_whole = not path and matcher({operator: operand})([])
    return (zeros(len(lists)).scatter(owners.filter(passing), 1) > 0) | is_whole


def _pass_all(documents: Column, clauses: list[Clause]) -> pl.Series | None:
    def meets(path: Path, condition: Condition) -> pl.Series:
        if condition.operator == "$not":
            return ~reduce(and_, (meets(path, inner) for inner in condition.operand))
        return _verdicts(documents, path, condition.operator, condition.operand)

    tests = [meets(tuple(it.path.split(".")), it.condition) for it in clauses if it.condition]
    return reduce(and_, tests) if tests and len(tests) == len(clauses) else None


def _test_vector(column: Vector, operator: str, operand: Any) -> pl.Series | None:
    if operator == "$in" and 0 < len(operand) <= _MOST_CHOICES:
        tests = [test for choice in operand if (test := _test_vector(column, "$eq", choice)) is not None]
        return reduce(or_, tests) if len(tests) == len(operand) else None
    if operator == "$exists" or (operator in MONGODB_COMPARISONS and type(operand) in (str, NoneType)):
        (first,) = column.take(row_numbers(1)).to_list()  # The type alone decides.
        return pl.repeat(matcher({operator: operand})(first), len(column), eager=True)
    if operator not in MONGODB_COMPARISONS or (column.kind is bool) != (type(operand) is bool):
        return None
    verdicts = compare(MONGODB_COMPARISONS[operator], column, constant(operand, 1))
    return None if verdicts is None else verdicts.data


def _test_texts(column: Dictionary, operator: str, operand: Any) -> pl.Series | None:
    if (texts := column.texts) is None:
        return None
    codes = row_numbers(len(texts))
    if is_sparse := len(column) < len(texts):
        codes, texts = column.codes, texts.gather(column.codes)
    verdicts: pl.Series | None = None
    if operator == "$in" and all(type(choice) is str for choice in operand):
        verdicts = texts.is_in(pl.Series(list(operand), dtype=pl.String).implode())
    elif operator in MONGODB_COMPARISONS and type(operand) is str:
        verdicts = COMPARISONS[MONGODB_COMPARISONS[operator]](texts, operand)
    elif operator == "$exists" or (operator == "$eq" and operand is None):
        verdicts = pl.repeat(matcher({operator: operand})(""), len(texts), eager=True).set(
            texts.is_null(), None
        )
    elif operator == "$regex":
        verdicts = search(texts, operand)
    if verdicts is None:
        return None
    gaps = rows_where(verdicts.is_null())
    unsure = Dictionary(codes.gather(gaps), column.values, whole=column.whole or column).dictionary()
    found = pl.Series(list(map(matcher({operator: operand}), unsure.values)), dtype=pl.Boolean)
    verdicts.scatter(gaps, found.gather(unsure.codes))
    return verdicts if is_sparse else verdicts.gather(column.codes)

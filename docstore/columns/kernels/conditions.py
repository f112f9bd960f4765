"""A query's condition on one field, for a whole column, where MongoDB's rules are also Polars'."""

from functools import reduce
from operator import or_
from types import NoneType
from typing import Any

import polars as pl

from docstore.columns.forms.codes import row_numbers
from docstore.columns.forms.column import Column, Dictionary, Vector, constant
from docstore.columns.kernels.operators import MONGODB_COMPARISONS, compare
from docstore.columns.kernels.patterns import search
from docstore.plans.operations import COMPARISONS, matcher

_MOST_CHOICES = 20
_FEW_VALUES = 200  # Python is faster than Polars on this few distinct texts.


def matches(column: Column, condition: Column) -> Vector | None:
    """None unless it is sure of every row."""
    ((operator, operand),) = condition.dictionary().values[0].items()
    verdicts = None
    if isinstance(column, Vector):
        verdicts = _test_vector(column, operator, operand)
    elif isinstance(column, Dictionary) and len(column.values) > _FEW_VALUES:
        verdicts = _test_texts(column, operator, operand)
    return None if verdicts is None else Vector(bool, verdicts)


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
    gaps = verdicts.is_null().arg_true()
    unsure = Dictionary(codes.gather(gaps), column.values, whole=column.whole or column).dictionary()
    found = pl.Series(list(map(matcher({operator: operand}), unsure.values)), dtype=pl.Boolean)
    verdicts.scatter(gaps, found.gather(unsure.codes))
    return verdicts if is_sparse else verdicts.gather(column.codes)

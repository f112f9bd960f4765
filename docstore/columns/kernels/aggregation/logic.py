"""Comparisons, booleans and conditions."""

from collections.abc import Callable
from functools import partial, reduce
from operator import and_, or_
from types import NoneType

import polars as pl

from docstore.columns.forms.building import interleave
from docstore.columns.forms.codes import row_numbers, rows_where, zeros
from docstore.columns.forms.column import (
    Column,
    Dictionary,
    Vector,
    holds,
    is_constant,
    possible_kinds,
)
from docstore.columns.forms.objects import NUMBERS
from docstore.columns.kernels.aggregation.documents import has_kind, or_null
from docstore.columns.kernels.aggregation.results import Kernels, Partly, Result, fixed, texts_of
from docstore.columns.kernels.dates import operand
from docstore.columns.kernels.operators import MONGODB_COMPARISONS, compare
from docstore.columns.ordering import BRACKETS, shared_codes
from docstore.expressions import is_true
from docstore.plans.operations import COMPARISONS
from docstore.values.types import Missing

_MOST_NESTED = 20  # Polars takes a level of recursion for each case.


def _bracket(column: Column) -> bytes | None:
    """The one bracket of all its values, if it has one."""
    brackets = set(map(BRACKETS.get, possible_kinds(column)))
    return brackets.pop() if len(brackets) == 1 else None


def _compare(sign: str, left: Column, right: Column) -> Result:
    first, second, test = _bracket(left), _bracket(right), COMPARISONS[sign]
    if first and second and first != second:
        return Vector(bool, pl.repeat(test(first, second), len(left), eager=True))
    if first and second and (verdicts := compare(sign, left, right)):
        return verdicts
    if (texts := texts_of(left)) is not None and (others := texts_of(right)) is not None:
        return Partly(Vector(bool, test(texts, others)), texts.is_null() | others.is_null())
    (codes, other_codes), _ = shared_codes([left, right])
    return Vector(bool, test(codes, other_codes))


def _cmp(left: Column, right: Column) -> Result:
    (codes, other_codes), _ = shared_codes([left, right])
    return Vector(int, (codes > other_codes).cast(pl.Int64) - (codes < other_codes).cast(pl.Int64))


def truth(column: Column) -> pl.Series:
    """Only false, null, missing and zero are false."""
    if isinstance(column, Dictionary) and not possible_kinds(column) <= NUMBERS:
        return Dictionary(column.codes, list(map(is_true, column.values))).truth()
    return column.truth() if column.kinds <= NUMBERS else pl.repeat(True, len(column), eager=True)


def _logic(operation: Callable[[pl.Series, pl.Series], pl.Series], *columns: Column) -> Result:
    return Vector(bool, reduce(operation, map(truth, columns)))


def first_case(*cases: Column) -> Column:
    """The value after the first true one among conditions and values in turn, or else the last."""
    tests, values = [column.truth() for column in cases[:-1:2]], [*cases[1::2], cases[-1]]
    numbers, is_open = zeros(len(cases[0])), pl.Series([True])
    for test in tests:
        is_open = is_open & ~test
        numbers = numbers + is_open.cast(pl.UInt32)
    vectors = list(filter(None, map(operand, values)))
    if len(vectors) == len(values) <= _MOST_NESTED and len({it.kind for it in vectors}) == 1:
        chosen = pl.lit(vectors[-1].data) if len(vectors[-1]) > 1 else pl.lit(vectors[-1].data).first()
        for test, vector in reversed(list(zip(tests, vectors, strict=False))):
            value = pl.lit(vector.data) if len(vector) > 1 else pl.lit(vector.data).first()
            chosen = pl.when(pl.lit(test)).then(value).otherwise(chosen)
        return Vector(vectors[0].kind, pl.select(chosen).to_series())
    if all(map(is_constant, values)):
        return Dictionary(row_numbers(len(values)), list(map(fixed, values))).take(numbers)
    sides = [(numbers == number, value) for number, value in enumerate(values)]
    return interleave([(rows_where(flags), value.take(flags)) for flags, value in sides if flags.any()])


def _if_null(column: Column, default: Column) -> Result:
    if not holds(column, NoneType, Missing):
        return column
    if is_constant(default) and fixed(default) is None:
        return or_null(column)
    return first_case(Vector(bool, has_kind(column, NoneType, Missing)), default, column)


KERNELS: Kernels = {
    **{name: partial(_compare, sign) for name, sign in MONGODB_COMPARISONS.items()},
    "$and": partial(_logic, and_),
    "$cmp": _cmp,
    "$ifNull": _if_null,
    "$not": lambda column: Vector(bool, ~truth(column)),
    "$or": partial(_logic, or_),
    "$toBool": lambda column: Partly(Vector(bool, truth(column)), has_kind(column, NoneType, Missing)),
}

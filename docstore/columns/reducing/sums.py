"""Sums by group with no rounding on the way, so that the order of the additions cannot show."""

import math
from collections.abc import Callable
from typing import Any

import polars as pl

from docstore.columns.forms.codes import bounds
from docstore.columns.forms.column import Column, Mixed, Vector, is_constant, vector_of
from docstore.columns.forms.objects import WHOLE
from docstore.columns.reducing.grouping import Grouping

_DIGITS = 53  # The bits of a float.


def sum_numbers(column: Column, grouping: Grouping) -> Callable[[], list[Any]] | None:
    """Python's sum of each group's numbers, rounded once. None for infinities, or too many digits."""
    if (
        is_constant(column)
        and column.kinds <= WHOLE
        and abs(step := int(column.dictionary().values[0])) < 2**31
    ):
        return lambda: (grouping.sizes() * step).to_list()
    numbers = numbers_by_kind(column, WHOLE | {float})
    terms = numbers and exact_sums(numbers, grouping)
    if not numbers or not terms:
        return None
    if float not in numbers:
        return lambda: terms[0]().to_list()
    has_float = grouping.aggregate(numbers[float].is_not_null(), "any") if len(numbers) > 1 else None

    def totals() -> list[Any]:
        rows = zip(*(term().to_list() for term in terms), strict=True)
        if has_float is None:
            return list(map(math.fsum, rows))
        return [
            math.fsum(row) if is_float else row[0] for row, is_float in zip(rows, has_float(), strict=True)
        ]

    return totals


def numbers_by_kind(column: Column, kinds: frozenset[type]) -> dict[type, pl.Series] | None:
    """For each of the `kinds` in the column, a series that is null in the other rows."""
    if isinstance(column, Vector):
        return {column.kind: column.data} if column.kind in kinds else {}
    found = {}
    if isinstance(column, Mixed):
        tables = []
        for part in column.parts:
            if (numbers := numbers_by_kind(part, kinds)) is None:
                return None
            named = {kind.__name__: series for kind, series in numbers.items()}
            tables.append(pl.DataFrame(named or {"none": pl.repeat(None, len(part), eager=True)}))
        table = pl.concat(tables, how="diagonal")
        return {kind: table[kind.__name__].gather(column.places) for kind in column.kinds & kinds}
    for kind in column.kinds & kinds:
        distinct = column.dictionary()
        is_own = pl.Series([type(value) is kind for value in distinct.values])
        vector = vector_of([value for value in distinct.values if type(value) is kind], frozenset({kind}))
        if vector is None:
            return None
        found[kind] = vector.data.gather((is_own.cum_sum() - 1).set(~is_own, None)).gather(distinct.codes)
    return found


def exact_sums(numbers: dict[type, pl.Series], grouping: Grouping) -> list[Callable[[], pl.Series]] | None:
    """Terms that add up to each group's total exactly. That of the whole numbers, if any, comes first."""
    terms = []
    if wholes := [series.cast(pl.Int64) for kind, series in numbers.items() if kind is not float]:
        terms.append(wholes[0] if len(wholes) == 1 else pl.select(pl.coalesce(wholes)).to_series())
        if magnitude(terms[0]) * len(terms[0]) >= 2 ** (_DIGITS if float in numbers else 63):
            return None
    if float in numbers:
        if (slices := exact_slices(numbers[float])) is None:
            return None
        terms += slices
    return [grouping.aggregate(term, "sum") for term in terms]


def exact_slices(floats: pl.Series) -> list[pl.Series] | None:
    """Floats cut into runs of bits, each so short that adding up all of its rows rounds nothing.

    None if their sum could overflow.
    """
    headroom, largest = len(floats).bit_length() + 1, magnitude(floats)
    if largest * len(floats) > 1e300:
        return None
    slices = []
    while True:
        # Adding a much larger number, and taking it away again, rounds off the lower bits.
        larger = math.ldexp(1.5, math.frexp(largest)[1] + headroom)
        upper = (floats + larger) - larger
        slices.append(upper)
        floats = floats - upper
        if not (largest := magnitude(floats)):
            return slices


def magnitude(numbers: pl.Series) -> Any:
    low, high = bounds(numbers)
    return max(-low, high)

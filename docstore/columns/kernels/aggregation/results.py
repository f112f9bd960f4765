"""What a kernel may give in place of a whole column, and what kernels share to read their operands."""

from collections.abc import Callable
from typing import Any, NamedTuple

import polars as pl

from docstore.columns.forms.building import encode_text
from docstore.columns.forms.codes import has_many_values, row_numbers
from docstore.columns.forms.column import Column, Dictionary, is_constant


class Partly(NamedTuple):
    """A result that is right in all but the `unsure` rows, which Python works out."""

    column: Column
    unsure: pl.Series


class SameFor(NamedTuple):
    """Rows with equal `keys` have equal results, so Python works out one row of each."""

    keys: pl.Series


Result = Column | Partly | SameFor | None
Kernels = dict[str, Callable[..., Result]]


def fixed(column: Column | None, default: Any = None) -> Any:
    """The value of a constant operand, the default if it is not given, and None if it varies."""
    if column is None:
        return default
    return column.values[0] if isinstance(column, Dictionary) and is_constant(column) else None


def whole_constant(column: Column | None, default: int | None = None) -> int | None:
    value = fixed(column, default)
    return int(value) if isinstance(value, int) and type(value) is not bool and abs(value) < 2**31 else None


def text_column(texts: pl.Series) -> Dictionary:
    """A column of these texts. If they are mostly distinct, they are ranked only if a later step needs it."""
    return (
        Dictionary(row_numbers(len(texts)), texts.to_list()) if has_many_values(texts) else encode_text(texts)
    )


def texts_of(column: Column) -> pl.Series | None:
    """Each row's text, with null for None and MISSING. None if the column can hold anything else."""
    if not isinstance(column, Dictionary) or (texts := column.texts) is None:
        return None
    return texts.gather(column.codes)

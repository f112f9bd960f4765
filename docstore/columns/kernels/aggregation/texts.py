"""Operators on text. A row that holds no text is left to Python, which knows each operator's rule for it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl

from docstore.columns.cache import check_fits
from docstore.columns.forms.codes import bounds
from docstore.columns.forms.column import Column, Containers, Lists, Vector, constant
from docstore.columns.kernels.aggregation.documents import spread
from docstore.columns.kernels.aggregation.numbers import number_operand
from docstore.columns.kernels.aggregation.results import (
    Kernels,
    Partly,
    Result,
    fixed,
    text_column,
    texts_of,
)
from docstore.columns.kernels.patterns import is_beyond_ascii, is_unsure, portable, search
from docstore.values.codec import MAX_BYTES

_WORKING_BYTES_PER_CHARACTER = 6


def _length(measure: Callable[[pl.Series], pl.Series], column: Column) -> Result:
    if (texts := texts_of(column)) is None:
        return None
    return Partly(Vector(int, measure(texts).cast(pl.Int64)), texts.is_null())


def _recased(change: Callable[[pl.Series], pl.Series], column: Column) -> Result:
    """MongoDB changes only ASCII letters."""
    if (texts := texts_of(column)) is None:
        return None
    return Partly(text_column(change(texts)), is_beyond_ascii(texts).fill_null(True))


def _substring(in_bytes: bool, column: Column, start: Column, length: Column) -> Result:
    texts, first, count = texts_of(column), number_operand(start), number_operand(length)
    if texts is None or not first or not count or not first.kind is count.kind is int:
        return None
    unsure = (is_beyond_ascii(texts).fill_null(True) if in_bytes else texts.is_null()) | (first.data < 0)
    if not in_bytes:
        unsure |= count.data < 0
    lengths = count.data.set(count.data < 0, MAX_BYTES)  # In bytes, a negative length means the rest.
    parts = pl.lit(texts).str.slice(_repeatable(first.data.clip(0)), _repeatable(lengths))
    return Partly(text_column(pl.select(parts).to_series()), unsure)


def _repeatable(numbers: pl.Series) -> Any:
    """Polars repeats a scalar for each row, but not a series of one row."""
    return numbers[0] if len(numbers) == 1 else pl.lit(numbers)


def _concat(*columns: Column) -> Result:
    parts = [texts for column in columns if (texts := texts_of(column)) is not None]
    if len(parts) < len(columns) or sum(bounds(it.str.len_bytes())[1] or 0 for it in parts) > MAX_BYTES:
        return None
    return text_column(pl.select(pl.concat_str(parts)).to_series())


def _split(column: Column, separator: Column) -> Result:
    texts, between = texts_of(column), fixed(separator)
    if texts is None or type(between) is not str or not between:
        return None
    check_fits(int(texts.str.len_bytes().sum()) * _WORKING_BYTES_PER_CHARACTER, "the parts of the texts")
    lists = texts.fill_null("").str.split(between)
    return Partly(Lists.of(lists.list.len(), text_column(lists.explode())), texts.is_null())


def _index_of(column: Column, part: Column) -> Result:
    texts, wanted = texts_of(column), fixed(part)
    if texts is None or type(wanted) is not str or not wanted:
        return None
    places = texts.str.find(wanted, literal=True).cast(pl.Int64).fill_null(-1)
    return Partly(Vector(int, places), is_beyond_ascii(texts).fill_null(True))


def _replace(count: int, input: Column, find: Column, replacement: Column) -> Result:
    texts, old, new = texts_of(input), fixed(find), fixed(replacement)
    if texts is None or type(old) is not str or type(new) is not str or not old or "$" in new:
        return None
    return text_column(
        texts.str.replace(old, new, literal=True)
        if count == 1
        else texts.str.replace_all(old, new, literal=True)
    )


def _regex_match(input: Column, regex: Column, options: Column | None = None) -> Result:
    texts = texts_of(input)
    found = None if texts is None else search(texts, fixed(regex), fixed(options, ""))
    return None if found is None else Partly(Vector(bool, found), found.is_null())


def _regex_find(input: Column, regex: Column, options: Column | None = None) -> Result:
    texts, pattern = texts_of(input), portable(fixed(regex), fixed(options, ""))
    if texts is None or pattern is None:
        return None
    places = texts.str.find(pattern)
    is_found = places.is_not_null()
    whole, *groups = texts.filter(is_found).str.extract_groups(f"({pattern})").struct.unnest()
    captures = Containers("[]", (), tuple(map(text_column, groups))) if groups else constant([], len(whole))
    parts = (
        text_column(whole),
        Vector(int, places.drop_nulls().cast(pl.Int64)),
        captures,
    )
    # Only in ASCII is a place the same in bytes and in characters.
    unsure = is_unsure(texts, pattern) | ((places > 0) & is_beyond_ascii(texts)).fill_null(False)
    return Partly(spread(Containers("{}", ("match", "idx", "captures"), parts), is_found, None), unsure)


KERNELS: Kernels = {
    "$concat": _concat,
    "$indexOfBytes": _index_of,
    "$indexOfCP": _index_of,
    "$regexFind": _regex_find,
    "$regexMatch": _regex_match,
    "$replaceAll": partial(_replace, -1),
    "$replaceOne": partial(_replace, 1),
    "$split": _split,
    "$strLenBytes": partial(_length, lambda texts: texts.str.len_bytes()),
    "$strLenCP": partial(_length, lambda texts: texts.str.len_chars()),
    "$substr": partial(_substring, True),
    "$substrBytes": partial(_substring, True),
    "$substrCP": partial(_substring, False),
    "$toLower": partial(_recased, lambda texts: texts.str.to_lowercase()),
    "$toUpper": partial(_recased, lambda texts: texts.str.to_uppercase()),
}

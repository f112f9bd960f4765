"""`str.split` without a Python object for every word."""

import re

import polars as pl

from docstore.columns.cache import check_fits
from docstore.columns.column import Coded, Column, Lists, number_distinct
from docstore.runtime import deadline

_TEXTS_PER_BATCH = 10_000
_WORKING_BYTES_PER_WORD = 16
# Python's whitespace, which is not quite Unicode's. The last of it is the ideographic space.
_WORD = "[^" + "".join(f"\\x{{{code:x}}}" for code in range(0x3001) if chr(code).isspace()) + "]+"
_SURROGATE = re.compile("[\ud800-\udfff]")


def split(column: Column, *options: Column) -> Lists | None:
    """With no options, or one fixed separator."""
    separators = [value for option in options for value in option.coded().values]
    if not isinstance(column, Coded) or len(separators) > 1 or "" in separators:
        return None
    if not all(type(text) is str and _is_utf8(text) for text in (*column.values, *separators)):
        return None
    dtype = pl.Categorical(pl.Categories.random())
    lengths, words = [], []
    for start in range(0, len(column.values), _TEXTS_PER_BATCH):
        deadline.check()
        texts = pl.Series(column.values[start : start + _TEXTS_PER_BATCH]).str
        lists = texts.split(separators[0]) if separators else texts.extract_all(_WORD)
        lengths.append(lists.list.len().cast(pl.Int64))
        words.append(lists.explode().drop_nulls().cast(dtype))
        check_fits(sum(map(len, words)) * _WORKING_BYTES_PER_WORD, "the words of the texts")
    joined = pl.concat(words, rechunk=True)
    if joined.is_empty():
        return None
    codes, _ = number_distinct(joined.to_physical())
    examples = codes.arg_unique()
    items = Coded(codes, joined.gather(examples).gather(codes.gather(examples).arg_sort()).to_list())
    return Lists.of(pl.concat(lengths, rechunk=True), items).take(column.codes)


def _is_utf8(text: str) -> bool:
    return text.isascii() or not _SURROGATE.search(text)

"""Making a column from Python values, from text, or from other columns."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import polars as pl

from docstore.columns.forms.codes import as_rows, bounds, join, row_numbers, zeros
from docstore.columns.forms.column import (
    Column,
    Containers,
    Dictionary,
    Lists,
    Mixed,
    as_vector,
    dictionary_encode,
    join_dictionaries,
    places_of,
    vector_of,
)


def column_of(values: list[Any]) -> Column:
    kinds = frozenset(map(type, values))
    if kinds == {list}:
        return Lists.of(pl.Series(list(map(len, values))), column_of(list(chain.from_iterable(values))))
    return vector_of(values, kinds) or dictionary_encode(values, kinds)


def encode_text(texts: pl.Series) -> Dictionary:
    categories = texts.cast(pl.Categorical(pl.Categories.random()))
    distinct = categories.unique().drop_nulls()
    words = distinct.cast(pl.String)
    order, first = as_rows(words.arg_sort()), int(texts.has_nulls())
    physical = distinct.to_physical().gather(order)
    of_null = bounds(physical)[1] + 1 if len(words) else 0
    table = zeros(of_null + 1).scatter(physical, row_numbers(len(words)) + first)
    codes = table.gather(categories.to_physical().fill_null(of_null)).rechunk()
    return Dictionary(codes, [None] * first + words.gather(order).to_list(), is_sorted=True)


def concatenate(columns: Sequence[Column]) -> Column:
    columns = [column for column in columns if len(column)] or columns[:1]
    if len(columns) == 1:
        return columns[0]
    dictionaries = [column for column in columns if isinstance(column, Dictionary)]
    if len(dictionaries) == len(columns):
        first = dictionaries[0]
        if all(column.values is first.values for column in dictionaries):
            return replace(first, codes=join([column.codes for column in dictionaries]))
        return join_dictionaries([column.dictionary() for column in columns])
    lists = [column for column in columns if isinstance(column, Lists)]
    if len(lists) == len(columns):
        return Lists.of(join([it.lengths for it in lists]), concatenate([it.flatten()[1] for it in lists]))
    containers = [column for column in columns if isinstance(column, Containers)]
    if len(containers) == len(columns) and len({column.shape for column in containers}) == 1:
        arguments = zip(*(column.arguments for column in containers), strict=True)
        return replace(containers[0], arguments=tuple(map(concatenate, arguments)))
    vectors = list(filter(None, map(as_vector, columns)))
    if len(vectors) == len(columns) and len({(it.kind, id(it.zone)) for it in vectors}) == 1:
        return replace(vectors[0], data=join([vector.data for vector in vectors]))
    return Mixed(row_numbers(sum(map(len, columns))), tuple(columns))


def interleave(parts: Sequence[tuple[pl.Series, Column]]) -> Column:
    """Each part has the numbers of some rows and their values. Every row is in one part."""
    if len(parts) == 1:
        return parts[0][1]
    return concatenate([column for _, column in parts]).take(places_of([rows for rows, _ in parts]))

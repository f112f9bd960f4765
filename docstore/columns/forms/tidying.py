"""Undoing what many takes and joins leave behind: forms inside forms, and values that no row holds."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from docstore.columns.forms.building import column_of, concatenate, interleave
from docstore.columns.forms.codes import join, pick, row_numbers, zeros
from docstore.columns.forms.column import Column, Containers, Dictionary, Lists, Mixed, Vector, places_of
from docstore.columns.forms.objects import build


def pieces(column: Column) -> Iterator[tuple[pl.Series, Column]]:
    """Each plain form inside the column: the numbers of its rows, and their values."""
    if not isinstance(column, Mixed):
        yield row_numbers(len(column)), column
        return
    for rows, part in column.split:
        if isinstance(part, Mixed):
            yield from ((rows.gather(inner), piece) for inner, piece in pieces(part))
        else:
            yield rows, part


def merged(column: Column) -> Column:
    """The same column, with one part for each form."""
    if not isinstance(column, Mixed) or not len(column):
        return column
    alike: defaultdict[tuple[type, Hashable], list[tuple[pl.Series, Column]]] = defaultdict(list)
    for rows, piece in pieces(column):
        form = (
            piece.kind
            if isinstance(piece, Vector)
            else piece.shape
            if isinstance(piece, Containers)
            else None
        )
        alike[type(piece), form].append((rows, piece))
    parts = [(join([rows for rows, _ in own]), concatenate([it for _, it in own])) for own in alike.values()]
    return interleave(parts) if len(parts) > 1 else parts[0][1].take(places_of([parts[0][0]]))


def as_lists(column: Column) -> Lists:
    """A column in which every row holds a list, in the form that a loop needs."""
    if isinstance(column, Lists):
        return column
    if isinstance(column, Mixed) and len(column):
        lists = interleave([(rows, as_lists(part)) for rows, part in column.split])
    elif isinstance(column, Containers) and column.function == "[]":
        count, width = len(column), len(column.arguments)
        positions = row_numbers(count * width)
        items = concatenate(column.arguments).take(positions % width * count + positions // width)
        lists = Lists.of(zeros(count) + width, items)
    else:
        distinct = column.dictionary()
        lists = column_of(distinct.values).take(distinct.codes)
    assert isinstance(lists, Lists)
    return lists


def each_value(column: Dictionary) -> Dictionary:
    """A row for each of its `values`. It shares what is known of those, such as their `texts`."""
    return Dictionary(
        row_numbers(len(column.values)), column.values, column.is_sorted, column.whole or column
    )


def compact(column: Column) -> Column:
    """The same column, holding nothing of the rows that it was taken from."""
    if isinstance(column, Containers):
        return replace(column, arguments=tuple(map(compact, column.arguments)))
    if isinstance(column, Lists):
        return Lists.of(column.lengths, compact(column.in_turn()))
    if isinstance(column, Mixed) and isinstance(column := merged(column), Mixed):
        return Mixed(column.places, tuple(map(compact, column.parts)))
    return column.dictionary() if isinstance(column, Dictionary) and len(column) else column


def appended(columns: Sequence[Column]) -> Column:
    return columns[0] if len(columns) == 1 else compact(concatenate(columns))


def shared_values(column: Column) -> list[Any]:
    """As `to_list`, but rows may share their values, which must therefore never be changed."""
    if not len(column):
        return []
    if isinstance(column, Dictionary):
        return pick(column.values, column.codes)
    if isinstance(column, Containers):
        return build(column.function, column.keywords, list(map(shared_values, column.arguments)))
    if isinstance(column, Lists):
        ends, items = column.lengths.cum_sum().to_list(), shared_values(column.in_turn())
        return list(map(items.__getitem__, map(slice, [0, *ends], ends)))
    if isinstance(column, Mixed):
        values = [value for _, part in column.split for value in shared_values(part)]
        return pick(values, places_of([rows for rows, _ in column.split]))
    return column.to_list()

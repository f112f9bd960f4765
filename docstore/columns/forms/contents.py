"""What a column holds at any depth: how many items, and whether any is a NaN."""

import pickle
from collections.abc import Callable, Iterator, Sized
from dataclasses import replace
from typing import Any

import polars as pl

from docstore.columns.forms.building import interleave
from docstore.columns.forms.codes import row_numbers, rows_where
from docstore.columns.forms.column import Column, Containers, Dictionary, Lists, Mixed
from docstore.plans.sharing import is_container, survey


def item_count(column: Column) -> float:
    """About how many values and items the rows would hold if none shared any with another."""
    match column:
        case Containers(arguments=arguments):
            return sum(map(item_count, arguments))
        case Lists(_, lengths, items):
            return len(column) + int(lengths.sum()) * item_count(items) / (len(items) or 1)
        case Mixed():
            return sum(item_count(part) for _, part in column.split)
        case Dictionary(codes, values) if column.contents.size > len(values):
            lengths = pl.Series([1 + len(it) if isinstance(it, Sized) else 1 for it in values])
            return int(lengths.gather(codes).sum()) * column.contents.size / int(lengths.sum())
    return len(column)


def has_nan(column: Column) -> bool:
    return any(part.contents.has_nan for part in _dictionaries(column))


def _dictionaries(column: Column) -> Iterator[Dictionary]:
    match column:
        case Dictionary():
            yield column
        case Lists(items=items):
            yield from _dictionaries(items)
        case Containers(arguments=parts) | Mixed(parts=parts):
            for part in parts:
                yield from _dictionaries(part)


def with_own_nans(column: Column) -> Column:
    """A stored column in which each row has NaNs of its own, as a decoded document has.

    A NaN equals nothing, but sets and lists take one object for one item. So `len(set(values))` can tell
    whether documents share theirs."""
    match column if has_nan(column) else None:
        case Lists(_, lengths) as lists:
            return Lists.of(lengths, with_own_nans(lists.flatten()[1]))
        case Containers(arguments=arguments) as containers:
            return replace(containers, arguments=tuple(map(with_own_nans, arguments)))
        case Mixed() as mixed:
            return interleave([(rows, with_own_nans(part)) for rows, part in mixed.split])
        case Dictionary() as dictionary:
            return remade_at_nans(
                dictionary, lambda rows: list(map(_decoded_again, dictionary.take(rows).to_list()))
            )
    return column


def _decoded_again(value: Any) -> Any:
    return value * 1.0 if type(value) is float else pickle.loads(pickle.dumps(value))


def remade_at_nans(column: Dictionary, make: Callable[[pl.Series], list[Any]]) -> Dictionary:
    """The column, with a value from `make` for each row whose value holds a NaN. `make` gets those rows."""
    flags = [
        survey([it]).has_nan if is_container(type(it)) else isinstance(it, float) and it != it
        for it in column.values
    ]
    rows = rows_where(pl.Series(flags, dtype=pl.Boolean).gather(column.codes))
    if not len(rows):
        return column
    codes = column.codes.clone().scatter(rows, row_numbers(len(rows)) + len(column.values))
    remade = Dictionary(codes, column.values + make(rows))
    return Dictionary(codes, remade.values, whole=remade).dictionary()

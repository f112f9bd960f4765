"""From emitted columns to reduced rows, in BSON key order."""

import copy
from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import polars as pl
from bson.errors import BSONError
from pymongo.errors import OperationFailure

from docstore.columns.aggregates import prepare
from docstore.columns.column import Coded, Column, combine, concatenate, constant, pick, row_numbers
from docstore.columns.packing import deduplicate
from docstore.columns.plan import (
    CONTAINERS,
    Aggregate,
    Call,
    Constant,
    Declined,
    Expression,
    leaves,
    shape_of,
)
from docstore.columns.steps import Emitted, emission_order
from docstore.runtime import deadline
from docstore.values.order import sort_key

_KEYS_PER_CALL = 1000


class _KeyPart(NamedTuple):
    """One leaf of the keys, as stored, with the rank of each of its values in BSON order."""

    column: Coded
    ranks: list[int]
    span: int
    has_ties: bool  # Between values that can be told apart, such as 1 and 1.0.


def reduce_groups(
    emitted: Sequence[Emitted], result: Expression, as_stored: Callable[[Any], Any]
) -> tuple[list[Any], list[Any]]:
    """The keys, and the value of each."""
    shape, columns = _key_columns(emitted)
    parts = [_rank(column.coded(), as_stored) for column in columns]
    aggregates = [leaf for leaf in leaves(result) if isinstance(leaf, Aggregate)]
    folds = [prepare(aggregate, _value_column(emitted, aggregate.position)) for aggregate in aggregates]
    needs_order = any(part.has_ties for part in parts) or any(it.function == "first" for it in aggregates)
    sizes, firsts, *results = _group(
        _group_codes(parts, sum(one.frame.size for one in emitted)),
        [one for fold in folds for one in fold.inputs],
        emission_order(emitted) if needs_order and len(emitted) > 1 else None,
    )
    deadline.check()
    values = [fold.finish(sizes, firsts, *(results.pop(0) for _ in fold.inputs)) for fold in folds]
    keys = [_first_keys(part.column, firsts) for part in parts]
    return _build(shape, iter(keys), len(sizes), list), _build(result, iter(values), len(sizes), tuple)


def _key_columns(emitted: Sequence[Emitted]) -> tuple[Expression, list[Column]]:
    """Keys of one shape are compared leaf by leaf. Others have to be made whole."""
    shapes = {shape_of(one.emit.key) for one in emitted}
    if len(shapes) > 1:
        return Constant(None), [concatenate([one.frame.evaluate(one.emit.key) for one in emitted])]
    columns = [[one.frame.evaluate(leaf) for leaf in leaves(one.emit.key)] for one in emitted]
    return shapes.pop(), [concatenate(same) for same in zip(*columns, strict=True)]


def _value_column(emitted: Sequence[Emitted], position: int) -> Column:
    return concatenate([one.frame.evaluate(one.emit.values[position]) for one in emitted])


def _rank(column: Coded, as_stored: Callable[[Any], Any]) -> _KeyPart:
    stored: list[Any] = []
    for start in range(0, len(column.values), _KEYS_PER_CALL):
        deadline.check()
        try:
            stored += as_stored(column.values[start : start + _KEYS_PER_CALL])
        except (BSONError, OperationFailure, OverflowError, ValueError) as error:
            raise Declined(f"a key cannot be stored ({error})") from None
    # Python orders text, and whole numbers, as BSON does.
    is_plain = set(map(type, stored)) in ({str}, {int})
    keys = stored if is_plain else list(map(sort_key, stored))
    rank_of = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    has_ties = not is_plain and len(stored) > len(rank_of) < len(deduplicate(stored).values)
    return _KeyPart(Coded(column.codes, stored), list(map(rank_of.__getitem__, keys)), len(rank_of), has_ties)


def _group_codes(parts: list[_KeyPart], rows: int) -> pl.Series:
    varying = [
        (pl.Series(it.ranks, dtype=pl.UInt32).gather(it.column.codes), it.span) for it in parts if it.span > 1
    ]
    return combine(varying)[0] if varying else constant(None, rows).codes


def _group(codes: pl.Series, inputs: list[tuple[pl.Series, str]], order: pl.Series | None) -> list[pl.Series]:
    """Each group's size, first row and aggregated inputs, in the order of the codes."""
    inputs = [(row_numbers(len(codes)), "first"), *inputs]
    table = pl.DataFrame({"code": codes} | {str(place): series for place, (series, _) in enumerate(inputs)})
    aggregations = [getattr(pl.col(str(place)), name)() for place, (_, name) in enumerate(inputs)]
    groups = (table if order is None else table[order]).group_by("code").agg(pl.len(), *aggregations)
    return groups.sort("code").get_columns()[1:]


def _first_keys(column: Coded, firsts: pl.Series) -> list[Any]:
    keys = pick(column.values, column.codes.gather(firsts))
    is_mutable = any(isinstance(value, dict | list) for value in column.values)
    return list(map(copy.deepcopy, keys)) if is_mutable else keys


def _build(shape: Expression, columns: Iterator[list[Any]], count: int, tuple_type: type) -> list[Any]:
    """The containers of `shape` around the columns, row by row."""
    if not isinstance(shape, Call) or shape.function not in CONTAINERS:
        return next(columns)
    fields = [_build(argument, columns, count, tuple_type) for argument in shape.arguments]
    if shape.function != "{}":
        rows = zip(*fields, strict=True) if fields else repeat((), count)
        return list(map(tuple_type if shape.function == "()" else list, rows))
    # Filling copies a field at a time is over twice as fast as making each dict from pairs.
    documents = list(map(dict.copy, repeat(dict.fromkeys(shape.keywords), count)))
    for name, column in zip(shape.keywords, fields, strict=True):
        for document, value in zip(documents, column, strict=True):
            document[name] = value
    return documents

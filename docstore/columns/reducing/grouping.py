"""Putting rows into groups: by BSON's equality and order for keys, and by Python's for a set's items."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property
from types import NoneType
from typing import Any

import polars as pl
from bson import ObjectId
from bson.errors import BSONError
from pymongo.errors import OperationFailure

from docstore.columns.forms.building import encode_text
from docstore.columns.forms.codes import (
    MANY_VALUES,
    Codes,
    as_rows,
    changes,
    combine,
    has_many_values,
    offsets_of,
    rank,
    row_numbers,
    rows_where,
    stable_sort,
    zeros,
)
from docstore.columns.forms.column import (
    Column,
    Containers,
    Dictionary,
    Mixed,
    Vector,
    as_vector,
    leaves,
    possible_kinds,
    vector_of,
)
from docstore.columns.kernels.dates import checked
from docstore.columns.ordering import Order, inverted, order_codes
from docstore.plans.plan import Declined
from docstore.runtime import deadline
from docstore.values.order import sort_key
from docstore.values.types import INT32

_KEYS_PER_CALL = 1000
VALUES_AT_ONCE = 50_000
_MANY_GROUPS = 25_000
_MOST_PENDING = 12  # Each holds a series as long as the rows.
_TABLE_SLOTS_PER_ROW = 8
_TEXT = frozenset({str, NoneType})
# Two keys of these types are equal in BSON only if they are stored alike.
_WITHOUT_TWINS = _TEXT | {int, bool, date, datetime, ObjectId}

_Pending = dict[str, tuple[pl.Series, str]]
"""The series and the function of each aggregate that waits for the next pass."""


class Grouping:
    """The rows of each code, in the order of the codes. Aggregates asked for together run together."""

    def __init__(self, codes: Codes) -> None:
        self.codes = codes
        self._pending: _Pending = {}
        self._results: dict[str, pl.Series] = {}

    def aggregate(self, series: pl.Series, function: str) -> Callable[[], pl.Series]:
        """Gives a function that gives each group's result. `function` is the name of one of Polars'."""
        name = str(len(self._pending) + len(self._results))
        self._pending[name] = series, function
        if len(self._pending) == _MOST_PENDING or self.codes.span == 1:
            self._result(name)
        return lambda: self._result(name)

    def sizes(self) -> pl.Series:
        return self._result("size").cast(pl.Int64)

    def firsts(self) -> pl.Series:
        return self._result("first")

    def used(self) -> pl.Series:
        """The code of each group."""
        return self._result("code")

    def count(self) -> int:
        return len(self.used())

    def numbers(self, rows: pl.Series | None = None) -> pl.Series:
        """The group of some rows, or of all, counted from 0."""
        (codes, span), used = self.within(rows), self.used()
        if len(used) == span:
            return codes.cast(pl.UInt32)
        if span <= _TABLE_SLOTS_PER_ROW * len(self.codes.numbers):
            return zeros(span).scatter(used, row_numbers(len(used))).gather(codes)
        if self._has_many:
            positions, counts = self._arranged
            starts = zeros(len(positions)).scatter(counts.cum_sum()[:-1], 1)
            groups = zeros(len(positions)).scatter(positions, starts.cum_sum())
            return groups if rows is None else groups.gather(rows)
        return codes.replace_strict(used, row_numbers(len(used)), return_dtype=pl.UInt32)

    def best_rows(self, orders: Sequence[Order], ties: str) -> Callable[[], pl.Series]:
        """The row of each group that comes first in an order. `ties` is "first" or "last"."""
        count = len(self.codes.numbers)
        if not orders:
            return self.firsts if ties == "first" else self.aggregate(row_numbers(count), "max")
        positions = Codes(row_numbers(count), count)
        scores = combine([*order_codes(orders), positions if ties == "first" else inverted(positions)])
        lowest = self.aggregate(scores.numbers, "min")
        return lambda: lowest() % count if ties == "first" else (count - 1) - lowest() % count

    def _result(self, name: str) -> pl.Series:
        if name not in self._results:
            deadline.check()
            pending, self._pending = self._pending, {}
            if self.codes.span == 1 and len(self.codes.numbers):
                self._results |= self._of_one_group(pending)
            else:
                self._results |= self._by_sorting(pending) if self._has_many else self._by_hashing(pending)
        return self._results[name]

    @cached_property
    def _has_many(self) -> bool:
        return self.codes.span > MANY_VALUES and has_many_values(self.codes.numbers)

    def _of_one_group(self, pending: _Pending) -> dict[str, pl.Series]:
        found = {
            name: series.to_frame().select(getattr(pl.first(), it)())
            for name, (series, it) in pending.items()
        }
        basics = {"code": zeros(1), "first": zeros(1), "size": pl.Series([len(self.codes.numbers)])}
        return basics | {name: table.to_series() for name, table in found.items()}

    def _by_hashing(self, pending: _Pending) -> dict[str, pl.Series]:
        table = pl.DataFrame({"code": self.codes.numbers} | {name: it[0] for name, it in pending.items()})
        wanted = [getattr(pl.col(name), function)() for name, (_, function) in pending.items()]
        if not self._results:
            wanted += [pl.len().cast(pl.UInt32).alias("size"), pl.col("first").min().cast(pl.UInt32)]
        query = table.lazy().with_row_index("first").group_by("code").agg(wanted).sort("code")
        return query.collect(engine="streaming").to_dict()

    def _by_sorting(self, pending: _Pending) -> dict[str, pl.Series]:
        positions, counts = self._arranged
        found, others, ends = dict(self._results), {}, counts.cum_sum() - 1
        for name, (series, function) in pending.items():
            ordered = series.gather(positions)
            if function == "sum" and series.dtype in (pl.Int64, pl.Int128):
                running = ordered.fill_null(0).cum_sum().gather(ends)
                found[name] = running - running.shift(1, fill_value=0)
            else:
                others[name] = ordered
        if others:
            table = pl.DataFrame({"code": self.codes.numbers.gather(positions).set_sorted(), **others})
            wanted = [getattr(pl.col(name), pending[name][1])() for name in others]
            found |= (
                table.lazy()
                .group_by("code", maintain_order=True)
                .agg(wanted)
                .collect(engine="in-memory")
                .to_dict()
            )
        return found

    def within(self, rows: pl.Series | None) -> Codes:
        """The codes of some rows, or of all."""
        return self.codes if rows is None else Codes(self.codes.numbers.gather(rows), self.codes.span)

    def arrange(self, owners: pl.Series | None = None) -> tuple[pl.Series, pl.Series]:
        """The positions of some items, group by group, and how many each group has. Ties keep their order.

        Item `i` belongs to row `owners[i]`, or else to row `i`."""
        if owners is None:
            return self._arranged
        positions, used, sizes = _sort_by_code(self.within(owners))
        groups = self._result("code")
        counts = pl.zeros(len(groups), pl.Int64, eager=True)
        return positions, counts.scatter(as_rows(groups.search_sorted(used)), sizes)

    @cached_property
    def _arranged(self) -> tuple[pl.Series, pl.Series]:
        positions, used, counts = _sort_by_code(self.codes)
        if not self._results:
            firsts = positions.gather(counts.cum_sum() - counts)
            self._results = {"code": used, "size": counts, "first": firsts}
        return positions, counts

    def lists(self, items: Column, owners: pl.Series | None = None) -> Iterator[list[Any]]:
        """Each group's items in order, made into Python values a few groups at a time."""
        positions, counts = self.arrange(owners)
        return _cut(items, positions, counts.cum_sum().to_list())


def _sort_by_code(codes: Codes) -> tuple[pl.Series, pl.Series, pl.Series]:
    """The positions in order of their codes, the codes that are in use, and how many positions each has."""
    numbers, positions = codes.numbers, row_numbers(len(codes.numbers))
    if codes.span > _MANY_GROUPS and len(numbers):  # One sort is quicker than many lists.
        positions = stable_sort(numbers)
        ordered = numbers.gather(positions)
        starts = rows_where(changes(ordered))
        sizes = starts.shift(-1, fill_value=len(numbers)) - starts
        return positions, ordered.gather(starts), sizes.cast(pl.Int64)
    rows = pl.DataFrame({"code": numbers, "position": positions}).lazy()
    used, lists = rows.group_by("code").agg("position").sort("code").collect(engine="in-memory")
    return lists.explode(), used, lists.list.len().cast(pl.Int64)


def _cut(items: Column, positions: pl.Series, ends: list[int]) -> Iterator[list[Any]]:
    done = start = 0
    while done < len(ends):
        deadline.check()
        upto = max(done + 1, bisect_right(ends, start + VALUES_AT_ONCE))
        own = [end - start for end in ends[done:upto]]
        values = items.take(positions.slice(start, own[-1])).to_list() if own[-1] else []
        yield from map(values.__getitem__, map(slice, [0, *own], own)) if len(own) > 1 else [values]
        done, start = upto, ends[upto - 1]


def may_have_twins(keys: Column) -> bool:
    """Whether equal keys could differ, as 1 and 1.0 do. Then the first one emitted stands for all."""
    return not all(possible_kinds(leaf) <= _WITHOUT_TWINS for leaf in leaves(keys))


def stored_keys(keys: Column, as_stored: Callable[[Any], Any]) -> Column:
    """The keys as they would be read back from BSON. `as_stored` converts a list of them."""
    if isinstance(keys, Containers) and keys.function in ("{}", "()", "[]"):
        parts = tuple(stored_keys(argument, as_stored) for argument in keys.arguments)
        return replace(keys, function="{}" if keys.function == "{}" else "[]", arguments=parts)
    if isinstance(keys, Mixed):
        keys = as_vector(keys) or keys
    if isinstance(keys, Vector):
        if keys.kind is datetime and checked(keys):
            return Vector(datetime, keys.data - keys.data % 1000)
        if keys.kind in (float, bool, ObjectId) or (
            keys.kind is int and all(it in INT32 for it in keys.bounds)
        ):
            return keys
    is_text = isinstance(keys, Dictionary) and possible_kinds(keys) <= _TEXT
    if is_text and keys.is_sorted and len(keys.values) > 1:  # type: ignore[union-attr]
        return keys  # Polars has held these, so they are valid.
    dictionary = keys.dictionary()
    try:
        if dictionary.kinds <= _TEXT:
            encoded = encode_text(pl.Series(dictionary.values, dtype=pl.String))
            return replace(encoded, codes=encoded.codes.gather(dictionary.codes))
        dictionary = _without_repeats(dictionary)
        stored: list[Any] = []
        for start in range(0, len(dictionary.values), _KEYS_PER_CALL):
            deadline.check()
            stored += as_stored(dictionary.values[start : start + _KEYS_PER_CALL])
    except (BSONError, OperationFailure, OverflowError, ValueError) as error:
        deadline.check()
        raise Declined(f"a key cannot be stored ({error}): emit text, numbers or dates") from None
    return Dictionary(dictionary.codes, stored)


def _without_repeats(keys: Dictionary) -> Dictionary:
    """A call such as `round` gives few results for its many distinct arguments."""
    vector = vector_of(keys.values, keys.kinds) if len(keys.values) > _KEYS_PER_CALL else None
    if vector is None:
        return keys.distinct
    distinct = vector.dictionary()
    return Dictionary(distinct.codes.gather(keys.codes), distinct.values)


def bson_ranks(column: Column) -> Codes:
    """Codes that sort, and are equal, as the stored values do in BSON."""
    if isinstance(column, Containers):
        return combine([bson_ranks(argument) for argument in column.arguments])
    return ranks(column, sort_key)


def ranks(column: Column, key: Callable[[Any], Any] | None = None) -> Codes:
    """Codes that sort, and are equal, as Python's values do, or as their `key`s do."""
    if isinstance(column, Dictionary) and column.is_sorted and possible_kinds(column) <= _TEXT:
        return Codes(column.codes, len(column.values))
    if isinstance(column, Vector):
        if column.kind not in (float, ObjectId):
            return offsets_of(column.data.cast(pl.Int64))
        if column.kind is float and column.magnitude() < 2**53 and (column.data.floor() == column.data).all():
            return offsets_of(column.data.cast(pl.Int64))  # As every number of JavaScript's is a float.
        numbers, distinct = rank(column.data)
        return Codes(numbers, len(distinct))
    dictionary = column.dictionary()
    keys = dictionary.values if key is None else list(map(key, dictionary.values))
    rank_of = {value: position for position, value in enumerate(sorted(set(keys)))}
    table = pl.Series(list(map(rank_of.__getitem__, keys)), dtype=pl.UInt32)
    return Codes(table.gather(dictionary.codes), len(rank_of))

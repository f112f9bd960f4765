"""A plan at work on columns, some documents at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, tzinfo
from itertools import islice
from typing import Any, NamedTuple

import bson
import polars as pl

from docstore.columns.calls.budget import Budget
from docstore.columns.forms.codes import row_numbers, rows_where
from docstore.columns.forms.column import Column, Containers, Dictionary, Lists, Mixed, Vector
from docstore.columns.kernels import dates
from docstore.columns.mapping.selection import Selection
from docstore.columns.mapping.steps import Emitted, run_steps
from docstore.columns.ordering import sorted_rows
from docstore.columns.reducing.aggregates import aggregate, ignores_order
from docstore.columns.reducing.grouping import Grouping, bson_ranks, may_have_twins, stored_keys
from docstore.plans.folds import Fold
from docstore.plans.javascript.folds import GuardedFold
from docstore.plans.plan import Declined, Field, Path, Plan
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.numbers import to_float

KEYS_PER_PAGE = 10_000
VALUES_PER_PAGE = 50_000
_VALUES_PER_COLUMN = 250_000
_WITH_DATES = (datetime, dict, list, bson.DBRef, bson.Code)


class KeyedValues(NamedTuple):
    """Keys as they would be stored, in BSON order. Each has a list of its values, or else reduce's result."""

    keys: Column
    values: Iterable[Any]
    is_reduced: bool
    as_column: Callable[[], Lists] | None = None  # Gives the lists of values, unless an aggregate has run.

    def pages(self) -> Iterator[tuple[list[Any], list[Any]]]:
        """Some keys and their values. Python's values are made only as they are needed."""
        values, rows, done = iter(self.values), row_numbers(len(self.keys)), 0
        while page := list(islice(values if self.is_reduced else _until_full(values), KEYS_PER_PAGE)):
            yield self.keys.take(rows.slice(done, len(page))).to_list(), page
            done += len(page)

    def column_pages(self) -> Iterator[tuple[list[Any], Lists]]:
        """As `pages`, but the values stay a column."""
        assert self.as_column
        lists, done = self.as_column(), 0
        ends, rows = lists.lengths.cum_sum(), row_numbers(len(lists))
        while done < len(lists):
            fitting = ends.search_sorted(lists.starts[done] + _VALUES_PER_COLUMN, "right") - done
            page = rows.slice(done, min(max(1, fitting), KEYS_PER_PAGE))
            yield self.keys.take(page).to_list(), lists.take(page)
            done += len(page)


def _until_full(lists: Iterator[list[Any]]) -> Iterator[list[Any]]:
    size = 0
    for values in lists:
        yield values
        if (size := size + len(values)) >= VALUES_PER_PAGE:
            return


def run_plan(
    plan: Plan,
    documents: int,
    columns: Mapping[Path, Column],
    budget: Budget,
    counters: Counter[str],
    zone: tzinfo | None = None,
) -> tuple[int, Emitted | None]:
    """How many of the documents pass the filter and the limit, and what those emit, if anything.

    With a `zone`, map sees dates in it. Raises `Declined`."""
    selection = Selection(documents, columns, budget)
    rows = selection.evaluate(plan.filter).truth() if plan.filter else None
    if plan.limit:
        rows = (row_numbers(documents) if rows is None else rows_where(rows)).head(plan.limit)
    if zone is not None:
        selection = Selection(documents, {path: in_zone(it, zone) for path, it in columns.items()}, budget)
    selection = selection if rows is None else selection.select(rows)
    return selection.size, run_steps(plan.steps, selection, counters)


def sorted_positions(plan: Plan, documents: int, columns: Mapping[Path, Column], sort: Document) -> pl.Series:
    """The documents' positions in the order of `sort`. Ties keep their order.

    If the plan has a limit, they are only those that pass its filter and that limit. Raises `Declined`."""
    selection, rows, orders = Selection(documents, columns, Budget()), row_numbers(documents), []
    if plan.limit and plan.filter:
        rows = rows_where(selection.evaluate(plan.filter).truth())
        selection = selection.select(rows)
    if rows.is_empty():
        return rows
    for name, direction in sort.items():
        column = selection.evaluate(Field(tuple(name.split(".")), "any"))
        if list in column.kinds:
            raise Declined(f"{name!r} holds arrays, which sort by one of their items: sort by another field")
        orders.append((column, to_float(direction) < 0))
    return rows.gather(sorted_rows(orders, plan.limit or None))


def group(emitted: Emitted, fold: Fold | None, as_stored: Callable[[Any], Any]) -> KeyedValues:
    """The values are reduced if the fold can run on them. `as_stored` reads back a list of keys."""
    is_unordered = ignores_order(fold, emitted.values) and not may_have_twins(emitted.keys)
    ordered = emitted if is_unordered else emitted.in_order()
    keys = stored_keys(ordered.keys, as_stored)
    grouping = Grouping(bson_ranks(keys))
    results = aggregate(fold, ordered.values, grouping) if fold else None
    if results is None and ordered.owners:
        return group(emitted, None, as_stored)
    if results:
        needs_reduce = isinstance(fold, GuardedFold) and fold.needs_reduce
        values = ([result] for result in results()) if needs_reduce else results()
        return KeyedValues(keys.take(grouping.firsts()), values, not needs_reduce)

    def as_column() -> Lists:
        positions, counts = grouping.arrange()
        return Lists.of(counts, ordered.values.take(positions))

    values = grouping.lists(ordered.values)
    return KeyedValues(keys.take(grouping.firsts()), values, False, as_column)


def in_zone(column: Column, zone: tzinfo) -> Column:
    """The column as a client with `tz_aware` decodes it."""
    if isinstance(column, Mixed):
        return Mixed(column.places, tuple(in_zone(part, zone) for part in column.parts))
    if isinstance(column, Lists):
        return replace(column, items=in_zone(column.items, zone))
    if isinstance(column, Containers):
        return replace(column, arguments=tuple(in_zone(field, zone) for field in column.arguments))
    if column.kinds.isdisjoint(_WITH_DATES):
        return column
    if not dates.is_readable(zone):
        raise Declined("columns do not know the client's kind of time zone: give it a ZoneInfo")
    if isinstance(column, Vector) and dates.checked(column):
        return Vector(datetime, column.data, zone)
    options, naive = codec.OPTIONS.with_options(tz_aware=True, tzinfo=zone), column.dictionary()
    aware = [
        bson.decode(bson.encode({"": it}), options)[""] if type(it) in _WITH_DATES else it
        for it in naive.values
    ]
    return Dictionary(naive.codes, aware)

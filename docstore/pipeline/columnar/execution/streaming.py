"""Steps that compute, choose, order, cut or unwind rows."""

import random
from collections.abc import Collection, Iterator
from types import NoneType

import polars as pl
from bson import Int64

from docstore.columns.forms.building import concatenate
from docstore.columns.forms.codes import Codes, join, row_numbers
from docstore.columns.forms.column import Column, Lists, Vector, constant
from docstore.columns.forms.tidying import merged
from docstore.columns.kernels.aggregation.arrays import as_lists
from docstore.columns.kernels.aggregation.documents import has_kind
from docstore.columns.ordering import sorted_rows, stable_order
from docstore.columns.stored.reader import ROW_GROUP_DOCUMENTS
from docstore.pipeline.columnar.execution.batch import Batch, Run, joined, split_paths
from docstore.pipeline.columnar.steps import Bind, Match, Sample, Slice, Sort, Unwind, paths_in
from docstore.plans.plan import Path
from docstore.values.types import MISSING, Missing

MOST_ROWS = 4 * ROW_GROUP_DOCUMENTS
"""A step that makes several rows of one cuts its batches to about this size."""


def bind(run: Run, step: Bind, wanted: Collection[Path]) -> Iterator[Batch]:
    needed = {path for path in {*wanted, *paths_in(step.values)} if path[0] not in step.values}
    for batch in run(step.source, needed):
        for name, value in step.values.items():
            batch = batch.plus({(name,): batch.evaluate(value)})
        yield batch.only(wanted)


def match(run: Run, step: Match, wanted: Collection[Path]) -> Iterator[Batch]:
    for batch in run(step.source, {*wanted, *paths_in(step.condition)}):
        yield batch.only(wanted).take(batch.evaluate(step.condition).truth())


def sort(run: Run, step: Sort, wanted: Collection[Path]) -> Iterator[Batch]:
    kept: list[Batch] = []
    for batch in run(step.source, {*wanted, *paths_in(step.keys)}):
        if step.most is None:
            kept.append(batch)
        else:
            leaders = batch.take(sorted_rows(batch.orders(step.keys), step.most))
            kept = [joined([*kept, leaders])]
            if kept[0].size > leaders.size:
                kept = [kept[0].take(sorted_rows(kept[0].orders(step.keys), step.most))]
    if kept:
        whole = joined(kept)
        kept.clear()
        yield (
            whole.only(wanted) if step.most else whole.only(wanted).take(sorted_rows(whole.orders(step.keys)))
        )


def cut(run: Run, step: Slice, wanted: Collection[Path]) -> Iterator[Batch]:
    skip, left = step.skip, step.limit
    for batch in run(step.source, wanted):
        if skip < batch.size:
            part = batch.slice(skip, batch.size if left is None else left)
            yield part
            if left is not None and not (left := left - part.size):
                return
        skip = max(0, skip - batch.size)


def sample(run: Run, step: Sample, wanted: Collection[Path]) -> Iterator[Batch]:
    """One pass counts the rows, so that a second need hold only those that are drawn."""
    total = sum(batch.size for batch in run(step.source, ()))
    drawn = pl.Series(random.Random(step.seed).sample(range(total), min(step.size, total)), dtype=pl.Int64)
    ascending, parts, start = drawn.sort(), [], 0
    for batch in run(step.source, wanted) if len(drawn) else ():
        own = ascending.filter(ascending.is_between(start, start + batch.size, "left")) - start
        parts += [batch.take(own)] if len(own) else []
        start += batch.size
    if parts:
        yield joined(parts).take(ascending.search_sorted(drawn))


def unwind(run: Run, step: Unwind, wanted: Collection[Path]) -> Iterator[Batch]:
    own, others = split_paths(wanted, step.name)
    for batch in run(step.source, others | paths_in(step.array)):
        values = batch.evaluate(step.array)
        for rows in bounded(_lengths(values)):
            part = values if rows is None else values.take(rows)
            owners, items, indexes = _unwound(part, step.keeps_empty, (step.name, "index") in own)
            if len(owners):
                repeated = batch.only(others).take(owners if rows is None else rows.gather(owners))
                yield repeated.plus({(step.name, "item"): items, (step.name, "index"): indexes}).only(wanted)


def _lengths(values: Column) -> pl.Series:
    is_array = has_kind(values, list)
    lists = _arrays(values, is_array) if is_array.any() else None
    lengths = pl.ones(len(values), pl.Int64, eager=True)
    return (
        lengths
        if lists is None
        else lists.lengths
        if is_array.all()
        else lengths.scatter(is_array.arg_true(), lists.lengths)
    )


def bounded(lengths: pl.Series) -> Iterator[pl.Series | None]:
    """Runs of rows whose lengths add up to about `MOST_ROWS` at most. None stands for all the rows."""
    if lengths.sum() <= MOST_ROWS:
        yield None
        return
    start, rows = 0, row_numbers(len(lengths))
    for count in (lengths.cum_sum() // MOST_ROWS).rle().struct.field("len"):
        yield rows.slice(start, count)
        start += count


def _arrays(values: Column, is_array: pl.Series) -> Lists:
    arrays = merged(values if is_array.all() else values.take(is_array))
    lists = as_lists(arrays)
    assert lists is not None
    return lists


def _unwound(values: Column, keeps_empty: bool, has_index: bool) -> tuple[pl.Series, Column, Column]:
    """For each row of the result: the row that it comes from, its item and its position in the array."""
    is_array, parts = has_kind(values, list), list[tuple[pl.Series, Column, Column]]()
    if is_array.any():
        lists, rows = _arrays(values, is_array), is_array.arg_true()
        owners, items = lists.flatten()
        indexes: Column = constant(None, len(owners))
        if has_index:
            starts = (lists.lengths.cum_sum() - lists.lengths).gather(owners)
            indexes = Vector(Int64, row_numbers(len(owners)).cast(pl.Int64) - starts)
        parts.append((owners if len(rows) == len(values) else rows.gather(owners), items, indexes))
        empty = rows.filter((lists.lengths == 0) & keeps_empty)
        parts.append((empty, constant(MISSING, len(empty)), constant(None, len(empty))))
    lone = (~is_array if keeps_empty else ~is_array & ~has_kind(values, NoneType, Missing)).arg_true()
    parts.append((lone, values.take(lone), constant(None, len(lone))))
    first, *others = [part for part in parts if len(part[0])] or parts[-1:]
    if not others:
        return first
    all_owners, all_items, all_indexes = zip(first, *others, strict=True)
    order = stable_order([Codes(join(all_owners), len(values))])
    return (
        join(all_owners).gather(order),
        concatenate(all_items).take(order),
        concatenate(all_indexes).take(order),
    )

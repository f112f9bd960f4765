"""Steps that compute, choose, order, cut or unwind rows."""

import random
from collections.abc import Collection, Iterator
from itertools import accumulate
from types import NoneType

import polars as pl
from bson import Int64

from docstore.columns.forms.building import concatenate
from docstore.columns.forms.codes import as_rows, join, row_numbers, zeros
from docstore.columns.forms.column import Column, Lists, Vector, constant, places_of
from docstore.columns.forms.tidying import as_lists, pieces
from docstore.columns.kernels.aggregation.documents import has_kind, where
from docstore.columns.ordering import sorted_rows
from docstore.columns.stored.reader import ROW_GROUP_DOCUMENTS
from docstore.pipeline.columnar.execution.batch import Batch, Run, joined, split_paths
from docstore.pipeline.columnar.steps import Bind, Match, Sample, Slice, Sort, Unwind, paths_in
from docstore.plans.plan import Path
from docstore.values.types import MISSING, Missing

MOST_ROWS = ROW_GROUP_DOCUMENTS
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
        yield joined(parts).take(as_rows(ascending.search_sorted(drawn)))


def unwind(run: Run, step: Unwind, wanted: Collection[Path]) -> Iterator[Batch]:
    own, others = split_paths(wanted, step.name)
    for batch in run(step.source, others | paths_in(step.array)):
        lists, has_items = _as_rows(batch.evaluate(step.array), step.keeps_empty)
        for rows in bounded(lists.lengths):
            part = lists if rows is None else lists.take(rows)
            if not (size := int(part.lengths.sum())):
                continue
            result = Batch(size, {(step.name, "item"): part.in_turn()} if own else {})
            if others or (step.name, "index") in own:
                owners = part.owners()
                sources = owners if rows is None else rows.gather(owners)
                result = result.plus(batch.only(others).take(sources).columns)
            if (step.name, "index") in own:
                indexes = row_numbers(size).cast(pl.Int64) - (part.lengths.cum_sum() - part.lengths).gather(
                    owners
                )
                result = result.plus(
                    {(step.name, "index"): where(has_items.gather(sources), Vector(Int64, indexes), None)}
                )
            yield result.only(wanted)


def _as_rows(values: Column, keeps_empty: bool) -> tuple[Lists, pl.Series]:
    """The list that each row unwinds to, such as `[3]` for 3, and whether the row was an array with items."""
    parts, has_items = [], zeros(len(values))
    for rows, piece in pieces(values):
        is_array = has_kind(piece, list)
        if is_array.any():
            own, lists = rows.filter(is_array), as_lists(piece if is_array.all() else piece.take(is_array))
            is_filled = lists.truth()
            has_items.scatter(own.filter(is_filled), 1)
            if keeps_empty and not is_filled.all():
                empty = own.filter(~is_filled)
                parts.append((empty, Lists.of(zeros(len(empty)) + 1, constant(MISSING, len(empty)))))
                own, lists = own.filter(is_filled), lists.take(is_filled)
            parts.append((own, lists))
        if not is_array.all():
            lone = piece.take(~is_array)
            is_kept = ~has_kind(lone, NoneType, Missing) | keeps_empty
            parts.append((rows.filter(~is_array), Lists.of(is_kept, lone.take(is_kept))))
    return _side_by_side(parts), has_items > 0


def _side_by_side(parts: list[tuple[pl.Series, Lists]]) -> Lists:
    """As `interleave`, but rows that share their items go on doing so."""
    if len(parts) == 1:
        return parts[0][1]
    offsets = accumulate((len(lists.items) for _, lists in parts), initial=0)
    starts = join([lists.starts + offset for (_, lists), offset in zip(parts, offsets, strict=False)])
    items = concatenate([lists.items for _, lists in parts])
    return Lists(starts, join([lists.lengths for _, lists in parts]), items).take(
        places_of([rows for rows, _ in parts])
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

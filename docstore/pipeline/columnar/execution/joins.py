"""Steps that bring in the documents of another collection."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import polars as pl

from docstore.columns.forms.building import column_of
from docstore.columns.forms.codes import Codes, join, rank, renumber, row_numbers, zeros
from docstore.columns.forms.column import Column, Dictionary, Lists, Vector, holds
from docstore.columns.forms.tidying import each_value
from docstore.columns.kernels.aggregation.documents import has_kind, spread, without
from docstore.columns.ordering import shared_codes, stable_order
from docstore.columns.reducing.summaries import sizes_of
from docstore.pipeline.columnar.documents import reach, value_at
from docstore.pipeline.columnar.execution.batch import Batch, Run, joined, split_paths
from docstore.pipeline.columnar.execution.streaming import bounded
from docstore.pipeline.columnar.steps import EACH, SIZE, Join, Reached, ThroughArray, Union, paths_in
from docstore.plans.plan import Expression, Path
from docstore.values.paths import existing_values, values_at
from docstore.values.types import MISSING, Missing


def union(run: Run, step: Union, wanted: Collection[Path]) -> Iterator[Batch]:
    for source, document in ((step.source, step.document), (step.other.step, step.other.document)):
        values = _values_inside(document, wanted, step.other.arrays)
        for batch in run(source, paths_in(values)):
            yield Batch(batch.size, {path: batch.evaluate(value) for path, value in values.items()})


def _values_inside(
    document: Expression, paths: Collection[Path], arrays: Collection[Path]
) -> dict[Path, Expression]:
    """An expression for each path. `(step.name, "a", "b")` reads the field `a.b` of `document`."""
    values = {}
    for path in paths:
        values[path], rest = reach(document, path[1:], arrays)
        if rest:
            raise ThroughArray(path[: -len(rest)])
    return values


def look_up(run: Run, step: Join, wanted: Collection[Path]) -> Iterator[Batch]:
    own, others = split_paths(wanted, step.name)
    if step.unwinds:
        values = _values_inside(step.other.document, own, step.other.arrays)
    else:
        values = {path[:3]: _item_of(step, path[:3]) for path in own if path[1:2] != (SIZE,)}
    foreign = None
    for batch in run(step.source, others | paths_in(step.local)):
        if foreign is None:
            foreign = joined(list(run(step.other.step, paths_in(values, step.foreign))) or [Batch(0, {})])
        matches = _matches(step, batch, foreign)
        for rows in bounded(matches.lengths):
            part, lists = (batch, matches) if rows is None else (batch.take(rows), matches.take(rows))
            yield _attach(step, part.only(others), lists, foreign, values).only(wanted)


def _item_of(step: Join, path: Path) -> Expression:
    """What each joined document gives to the array at `path`."""
    if len(path) > 1 and path[1] != EACH:
        raise ThroughArray((step.name,))
    return value_at(step.other.document, path[2:], step.other.arrays)


def _attach(
    step: Join, batch: Batch, matches: Lists, foreign: Batch, values: dict[Path, Expression]
) -> Batch:
    found = matches.in_turn()
    assert isinstance(found, Vector)
    columns: dict[Path, Column] = dict.fromkeys(values, found)
    if len(found) and values:  # Each foreign document is made once, however many rows it matches.
        codes, used = rank(found.data)
        matched = foreign.take(used)
        columns = {path: matched.evaluate(value).take(codes) for path, value in values.items()}
    if not step.unwinds:
        arrays: dict[Path, Column] = {
            path: without(Lists.of(matches.lengths, items), has_kind(items, Missing))
            for path, items in columns.items()
        }
        return batch.plus({**arrays, (step.name, SIZE): Vector(int, matches.lengths)})
    if not step.keeps_empty or matches.lengths.min():
        return (batch.take(matches.owners()) if batch.columns else Batch(len(found), {})).plus(columns)
    owners = Lists.of(matches.lengths.clip(1), found).owners()
    is_matched = matches.truth().gather(owners)
    return batch.take(owners).plus({path: spread(it, is_matched, MISSING) for path, it in columns.items()})


def _matches(step: Join, batch: Batch, foreign: Batch) -> Lists:
    """For each row, the numbers of the foreign rows that it matches, ascending."""
    if not foreign.size:
        return Lists.of(zeros(batch.size), Vector(int, row_numbers(0)))
    owners, local = _join_values(batch, step.local, None if step.is_exact else _local_values)
    rows, others = _join_values(foreign, step.foreign, None if step.is_exact else values_at)
    repeats = None
    if isinstance(local, Dictionary) and len(local.values) < len(local):  # Each value is looked up once.
        repeats, local = local.codes, each_value(local)
    both, span = shared_codes([local, others], missing_is_null=not step.is_exact)
    codes, used = renumber(Codes(join(both), span))
    local_codes, foreign_codes = codes[: len(local)], codes[len(local) :]
    order = stable_order([Codes(foreign_codes, len(used))]) if len(others) else row_numbers(0)
    by_code = Lists.of(
        sizes_of(foreign_codes, len(used)), Vector(int, order if rows is None else rows.gather(order))
    )
    matches = by_code.take(local_codes if repeats is None else local_codes.gather(repeats))
    if owners is None and rows is None:
        return matches
    # With several values on either side, a pair of rows can match more than once.
    positions, found = matches.flatten()
    assert isinstance(found, Vector)
    positions = positions if owners is None else owners.gather(positions)
    pairs = (positions.cast(pl.Int64) * foreign.size + found.data).unique().sort()
    return Lists.of(
        sizes_of((pairs // foreign.size).cast(pl.UInt32), batch.size), Vector(int, pairs % foreign.size)
    )


def _local_values(document: Any, parts: Sequence[str]) -> list[Any]:
    return [*existing_values(document, parts)] or [None]


def _join_values(
    batch: Batch, key: Reached, values_of: Callable[[Any, Sequence[str]], list[Any]] | None
) -> tuple[pl.Series | None, Column]:
    """Each join value's row, and the values. An array gives several. With no arrays, the rows are None."""
    column = batch.evaluate(key.value)
    if values_of is None or not (key.rest or holds(column, list)):
        return None, column
    distinct, parts = column.dictionary(), ("field", *key.rest)
    lists = column_of([values_of({"field": value}, parts) for value in distinct.values]).take(distinct.codes)
    assert isinstance(lists, Lists)
    return lists.flatten()

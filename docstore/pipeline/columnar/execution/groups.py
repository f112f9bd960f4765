"""Grouping. Each batch gives partial results with a row for each of its groups, and those are merged."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from types import NoneType
from typing import Any, NamedTuple

import polars as pl
from bson import Int64

from docstore.columns.forms.codes import Codes, as_rows, combine, join, row_numbers, rows_where
from docstore.columns.forms.column import Column, Lists, Vector, holds
from docstore.columns.forms.tidying import appended
from docstore.columns.kernels.aggregation.documents import has_kind
from docstore.columns.ordering import bson_codes, inverted, order_codes, stable_order
from docstore.columns.reducing.grouping import Grouping
from docstore.columns.reducing.summaries import sizes_of, summarise
from docstore.columns.reducing.totals import add_up
from docstore.columns.stored import reader
from docstore.pipeline.columnar.documents import is_document
from docstore.pipeline.columnar.execution.batch import Batch, Run, joined
from docstore.pipeline.columnar.steps import (
    SIZE,
    Aggregate,
    Collect,
    Group,
    Pick,
    Summarise,
    paths_in,
)
from docstore.plans.aggregation import Operator
from docstore.plans.plan import Call, Constant, Path
from docstore.values.types import INT32, Missing


class _Partial(NamedTuple):
    """The keys in order, and the state of each output."""

    keys: Column
    states: dict[str, Any]


def group(run: Run, step: Group, wanted: Collection[Path]) -> Iterator[Batch]:
    inner: dict[str, set[Path]] = {}  # The paths that are wanted below each output.
    for _, output, *path in wanted:
        inner.setdefault(output, set()).add(tuple(path))
    outputs = {name: it for name, it in step.outputs.items() if name in inner or _can_fail(it)}
    reads = {
        name: paths_in(it) | (inner.get(name, set()) if isinstance(it, Pick) else set())
        for name, it in outputs.items()
    }
    partials: list[_Partial] = []
    unmerged = 0
    for batch in run(step.source, paths_in(step.key).union(*reads.values())):
        keys = batch.evaluate(step.key)
        grouping = Grouping(bson_codes(keys))
        waiting = {name: _start(it, batch.only(reads[name]), grouping) for name, it in outputs.items()}
        states = {name: state() for name, state in waiting.items() if name in inner}
        partials.append(_Partial(keys.take(grouping.firsts()), states))
        unmerged += batch.size
        del batch, keys, grouping, waiting  # The next batch is read before the loop lets go of these.
        # Merging once the newer ones are as large as the first keeps both memory and work linear.
        is_due = unmerged >= reader.ROW_GROUP_DOCUMENTS * 0.9
        if is_due and sum(len(it.keys) for it in partials[1:]) * 2 >= len(partials[0].keys):
            partials, unmerged = [_merge(partials)], 0
    if partials:
        yield _finish(step, _merge(partials), inner).only(wanted)


def _can_fail(aggregate: Aggregate) -> bool:
    return isinstance(aggregate.value, Call) if isinstance(aggregate, Summarise) else bool(aggregate.order)


def _start(aggregate: Aggregate, batch: Batch, grouping: Grouping) -> Callable[[], Any]:
    match aggregate:
        case Summarise("$sum" | "$avg", Call(Operator(name="$toDecimal"), (value,))):
            # It is the usual way to add up longs exactly, which columns do without making the decimals.
            if (wholes := batch.evaluate(value)).kinds <= {int, Int64, NoneType, Missing}:
                totals = add_up(wholes, grouping.aggregate, grouping.sizes)
                return lambda: totals().as_decimals()
        case Summarise("$sum" | "$avg", Call(Operator(name="$add") as operator, (value,))):
            # The sum of `x + 1` is that of `x`, plus the count, so long as every `x + 1` is an int.
            step, column = _added_int(operator), batch.evaluate(value)
            if step is not None and _stays_int(column, step):
                totals = add_up(column, grouping.aggregate, grouping.sizes)
                return lambda: totals().with_each_raised(step)
    if isinstance(aggregate, Summarise):
        return summarise(aggregate.function, batch.evaluate(aggregate.value), grouping, aggregate.fractions)
    if isinstance(aggregate, Pick):
        return _pick(aggregate, batch, grouping)
    return lambda: _collect(aggregate, batch, grouping)


def _added_int(operator: Operator) -> int | None:
    """The constant of an `$add` of one varying operand and one int."""
    match list((operator.operands or {}).values()):
        case [0, Constant(step)] | [Constant(step), 0] if type(step) is int and step in INT32:
            return step
    return None


def _stays_int(column: Column, step: int) -> bool:
    if not isinstance(column, Vector) or column.kind is not int:
        return False
    return all(end in INT32 and end + step in INT32 for end in column.bounds)


def _merge(partials: list[_Partial]) -> _Partial:
    if len(partials) == 1:
        return partials[0]
    keys = appended([it.keys for it in partials])
    grouping = Grouping(bson_codes(keys))
    states = {
        name: state.merge([it.states[name] for it in partials], grouping)
        for name, state in partials[0].states.items()
    }
    return _Partial(keys.take(grouping.firsts()), states)


def _finish(step: Group, whole: _Partial, inner: dict[str, set[Path]]) -> Batch:
    columns: dict[Path, Column] = {(step.name, "_id"): whole.keys}
    for name, state in whole.states.items():
        aggregate = step.outputs[name]
        if isinstance(aggregate, Summarise):
            columns[step.name, name] = state.result(aggregate.function)
        elif isinstance(aggregate, Pick):
            columns |= {(step.name, name, *path): column for path, column in state.rows.columns.items()}
        else:
            columns[step.name, name, SIZE] = Vector(int, state.sizes())
            if inner[name] != {(SIZE,)}:
                columns[step.name, name] = state.arrays()
    return Batch(len(whole.keys), columns)


@dataclass(frozen=True)
class _Picked:
    pick: Pick
    rows: Batch

    def merge(self, states: Sequence["_Picked"], grouping: Grouping) -> "_Picked":
        return _pick(self.pick, joined([state.rows for state in states]), grouping)()


def _pick(pick: Pick, batch: Batch, grouping: Grouping) -> Callable[[], _Picked]:
    orders = [(column, way != pick.is_last) for column, way in batch.orders(pick.order)]
    rows = grouping.best_rows(orders, "last" if pick.is_last else "first")
    return lambda: _Picked(pick, batch.take(rows()))


@dataclass(frozen=True)
class _Collected:
    """The rows that may be in the arrays, in the order in which they came, and the group of each."""

    collect: Collect
    rows: Batch
    groups: pl.Series
    size: int

    def merge(self, states: Sequence["_Collected"], grouping: Grouping) -> "_Collected":
        starts = accumulate((state.size for state in states), initial=0)
        owners = join([state.groups + start for state, start in zip(states, starts, strict=False)])
        return _collect(self.collect, joined([state.rows for state in states]), grouping, owners)

    def sizes(self) -> pl.Series:
        sizes = sizes_of(self.groups, self.size)
        return sizes.clip(upper_bound=self.collect.count) if self.collect.keeps == "greatest" else sizes

    def arrays(self) -> Lists:
        collect, rows = self.collect, self.rows
        if not rows.size:
            return Lists.of(self.sizes(), Vector(int, pl.Series(dtype=pl.Int64)))
        codes = order_codes(rows.orders(collect.order))
        if collect.keeps == "greatest":
            order = _as_bottom_n(self.groups, combine(codes).numbers, collect.count)
        else:
            order = stable_order([Codes(self.groups, self.size), *codes])
        return Lists.of(self.sizes(), rows.take(order).evaluate(collect.value))


def _collect(
    collect: Collect, batch: Batch, grouping: Grouping, owners: pl.Series | None = None
) -> _Collected:
    """Row `i` of the batch belongs to the group of row `owners[i]`, or else of row `i`."""

    def narrow(rows: pl.Series) -> None:
        nonlocal batch, owners
        batch, owners = batch.take(rows), rows if owners is None else owners.gather(rows)

    if batch.size and collect.condition:
        narrow(rows_where(batch.evaluate(collect.condition).truth()))
    elif (
        batch.size
        and not is_document(collect.value)
        and holds(values := batch.evaluate(collect.value), Missing)
    ):
        narrow(rows_where(~has_kind(values, Missing)))
    if batch.size and collect.keeps == "distinct":
        narrow(
            as_rows(
                combine(
                    [grouping.within(owners), bson_codes(batch.evaluate(collect.value))]
                ).numbers.arg_unique()
            )
        )
    elif batch.size and collect.count:
        narrow(_leaders(collect, batch, grouping.within(owners)))
    groups = grouping.numbers(owners) if batch.size else row_numbers(0)
    return _Collected(collect, batch, groups, grouping.count())


def _leaders(collect: Collect, batch: Batch, groups: Codes) -> pl.Series:
    """The rows that are among the first, or the last, so many of their group."""
    codes, count = order_codes(batch.orders(collect.order)), collect.count
    if collect.keeps == "greatest":  # `_as_bottom_n` also needs up to as many rows that tie with the last.
        codes, count = list(map(inverted, codes)), 2 * count
    order = stable_order([groups, *codes])
    order = order.reverse() if collect.keeps == "last" else order
    ordered = groups.numbers.gather(order)
    return order.filter((ordered != ordered.shift(min(count, batch.size))).fill_null(True)).sort()


def _as_bottom_n(groups: pl.Series, codes: pl.Series, count: int) -> pl.Series:
    """The rows that `$bottomN` keeps, in its order.

    On rows, one that ties with the lowest that is kept gets in only while there is room, and the oldest of
    those is the first to be pushed out.
    """
    code, place = pl.col("code"), pl.int_range(pl.len()).over("group")
    table = pl.DataFrame({"group": groups, "code": codes}).with_row_index("row")
    table = table.with_columns(lowest=code.top_k(min(count, len(codes))).min().over("group"))
    table = table.filter(code >= pl.col("lowest")).filter((code > pl.col("lowest")) | (place < count))
    return as_rows(table.sort("group", "code", "row").filter(pl.len().over("group") - place <= count)["row"])

"""Following a plan's steps to what they emit."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import polars as pl

from docstore.columns.cache import check_fits
from docstore.columns.forms.building import concatenate
from docstore.columns.forms.codes import join, row_numbers, rows_where
from docstore.columns.forms.column import Column, Containers
from docstore.columns.forms.contents import item_count
from docstore.columns.forms.objects import NUMBERS
from docstore.columns.mapping.selection import Selection
from docstore.plans.plan import Branch, Compute, Declined, Each, Emit, Increment, Step, all_steps

_BYTES_PER_ITEM = 16


class Emitted(NamedTuple):
    """All the keys and values that a plan emits.

    Several `emit` calls give theirs one call after another. `owners` then gives the row that emitted each, by
    which they can be put in order. It is None if they are in order already.
    """

    keys: Column
    values: Column
    owners: Callable[[], pl.Series] | None

    def in_order(self) -> "Emitted":
        """The keys and values in the order in which the row engine would emit them."""
        if self.owners is None:
            return self
        order = _stable_order(self.owners())
        return Emitted(self.keys.take(order), self.values.take(order), None)


class _Emits(NamedTuple):
    """What one step emits, in order. `rows` gives the row of the selection that emitted each."""

    keys: Column
    values: Column
    rows: Callable[[], pl.Series]


def run_steps(
    steps: tuple[Step, ...], selection: Selection, counters: Counter[str] | None = None
) -> Emitted | None:
    """What the steps emit for these rows, or None. `counters` are added to only if no step declines."""
    counted = Counter[str]()
    parts = list(_follow(steps, selection, counted))
    # Aggregates and reduce take each value apart, however many documents shared it until now.
    items = sum(item_count(part.values) for part in parts)
    check_fits(items * _BYTES_PER_ITEM, "the values that map emits")
    if counters is not None:
        counters.update(counted)
    if not parts:
        return None
    joined = _joined(parts)
    return Emitted(joined.keys, joined.values, joined.rows if len(parts) > 1 else None)


def _follow(steps: tuple[Step, ...], selection: Selection, counters: Counter[str]) -> Iterator[_Emits]:
    for step in steps if selection.size else ():
        match step:
            case Compute(value):
                selection.evaluate(value)
            case Emit(key, value):
                yield _Emits(
                    selection.evaluate(key), selection.evaluate(value), lambda: row_numbers(selection.size)
                )
            case Increment(name, amount):
                _count(selection.evaluate(name), selection.evaluate(amount), counters)
            case Branch(condition, then, otherwise):
                truth = selection.evaluate(condition).truth()
                for side, taken in ((then, truth), (otherwise, ~truth)):
                    for part in _follow(side, selection.select(taken), counters) if side else ():
                        yield _within(partial(rows_where, taken), part)
            case Each(item, source, body):
                owners, inner = selection.each(item, source, any(type(it) is Emit for it in all_steps(body)))
                if parts := list(_follow(body, inner, counters)):
                    yield _within(owners.clone, parts[0] if len(parts) == 1 else _sorted(_joined(parts)))


def _count(names: Column, amounts: Column, counters: Counter[str]) -> None:
    if names.kinds != {str} or not amounts.kinds <= NUMBERS:
        raise Declined("map gives increment_counter something other than a name and a plain number")
    pairs = Containers("()", (), (names, amounts)).dictionary()
    codes, times = pairs.codes.value_counts(name="times of each code")
    for code, count in sorted(zip(codes, times, strict=True)):
        name, amount = pairs.values[code]
        counters[name] += amount * count


def _within(outer_rows: Callable[[], pl.Series], part: _Emits) -> _Emits:
    """A child selection's emits, with their rows numbered as in its parent."""
    rows = part.rows
    return part._replace(rows=lambda: outer_rows().gather(rows()))


def _joined(parts: list[_Emits]) -> _Emits:
    keys, values, rows = zip(*parts, strict=True)
    return _Emits(concatenate(keys), concatenate(values), lambda: join([own() for own in rows]))


def _sorted(emits: _Emits) -> _Emits:
    rows = emits.rows()
    order = _stable_order(rows)
    return _Emits(emits.keys.take(order), emits.values.take(order), lambda: rows.gather(order))


def _stable_order(rows: pl.Series) -> pl.Series:
    return ((rows.cast(pl.Int64) * 2**32 + row_numbers(len(rows))).sort() % 2**32).cast(pl.UInt32)

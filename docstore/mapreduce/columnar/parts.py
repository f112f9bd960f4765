"""A job's input for the columnar engine: documents that can be had as columns, or else as BSON."""

import random
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import polars as pl

from docstore.columns.forms.building import concatenate
from docstore.columns.forms.codes import row_numbers, rows_where
from docstore.columns.forms.column import Column
from docstore.columns.run import sorted_positions
from docstore.plans.plan import Path, Plan
from docstore.storage import Chunk
from docstore.values.codec import Document

_BODIES_AT_ONCE = 2**16

Columns = Mapping[Path, Column]
Bodies = Callable[[Sequence[int]], list[bytes]]
"""Gives the BSON of the documents at some positions, in the order of the positions."""


@dataclass(frozen=True)
class ColumnPart:
    """Consecutive documents of a job's input. Nothing is read until it is asked for."""

    documents: int
    columns: Callable[[], Columns]  # It may raise `Declined`, and is to be called once.
    bodies: Bodies
    is_whole_input: bool = False

    def loaded(self) -> "ColumnPart":
        """The same part with its columns in memory, so that they can be asked for again."""
        columns = self.columns()
        return ColumnPart(self.documents, lambda: columns, self.bodies, self.is_whole_input)

    def take(self, positions: pl.Series, is_whole_input: bool = False) -> "ColumnPart":
        """The documents at these positions, in this order."""
        return ColumnPart(
            len(positions),
            lambda: {path: column.take(positions) for path, column in self.columns().items()},
            lambda own: self.bodies(positions.gather(list(own)).to_list()),
            is_whole_input,
        )

    def cut(self, span: range) -> "ColumnPart":
        if len(span) == self.documents:
            return self
        return self.take(pl.int_range(span.start, span.stop, dtype=pl.UInt32, eager=True))

    def chunks(self, size: int) -> Iterator[Chunk]:
        """The documents as BSON, `size` at a time."""
        step = size * max(1, _BODIES_AT_ONCE // size)
        for first in range(0, self.documents, step):
            bodies = self.bodies(range(first, min(first + step, self.documents)))
            for start in range(0, len(bodies), size):
                yield Chunk(b"".join(piece := bodies[start : start + size]), len(piece))


class ColumnParts(NamedTuple):
    """All of an input's parts, in order."""

    parts: Iterator[ColumnPart]
    batches: int  # The total for the job's progress.
    describe: Callable[[], tuple[str, int]]  # Where the columns come from, and how many workers read them.
    skipped: Sequence[Any] = ()  # The malformed lines that have been met.


def joined_bodies(sizes: Sequence[int], pieces: Sequence[Bodies]) -> Bodies:
    """The bodies of several pieces, end to end. `sizes` has the number of documents in each."""
    starts = [0, *accumulate(sizes)]

    def bodies(positions: Sequence[int]) -> list[bytes]:
        wanted: dict[int, list[int]] = defaultdict(list)
        for position in positions:
            wanted[bisect_right(starts, position) - 1].append(position)
        found: dict[int, bytes] = {}
        for piece, own in wanted.items():
            found.update(zip(own, pieces[piece]([it - starts[piece] for it in own]), strict=True))
        return [found[position] for position in positions]

    return bodies


def sorted_part(parts: Iterable[ColumnPart], plan: Plan, sort: Document) -> ColumnPart:
    """The documents as one part, in the order of `sort`, up to the plan's limit. Raises `Declined`."""
    loaded = [part.loaded() for part in parts]
    sizes = [part.documents for part in loaded]
    if not sum(sizes):
        return ColumnPart(0, dict, lambda positions: [])
    columns = {path: concatenate([it.columns()[path] for it in loaded]) for path in loaded[0].columns()}
    whole = ColumnPart(sum(sizes), lambda: columns, joined_bodies(sizes, [it.bodies for it in loaded]), True)
    positions = sorted_positions(plan, whole.documents, columns, sort)
    is_unchanged = len(positions) == whole.documents and positions.is_sorted()
    return whole if is_unchanged else whole.take(positions, is_whole_input=True)


def sampled_part(part: ColumnPart, rate: float) -> ColumnPart:
    """Each document, with the probability `rate`."""
    high, low = (
        row_numbers(2**16).sample(part.documents, with_replacement=True, seed=random.getrandbits(63))
        for _ in range(2)
    )
    draws = high.cast(pl.Int64) * 2**16 + low
    return part.take(rows_where(draws < round(rate * 2**32)), part.is_whole_input)

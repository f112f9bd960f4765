"""Mapping a report's changed rows, with each slice's groups kept apart."""

from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from docstore.mapreduce.groups import Groups
from docstore.mapreduce.incremental.slices import RowsToMap
from docstore.mapreduce.monitor import Monitor
from docstore.mapreduce.runners.protocol import Runner
from docstore.mapreduce.sources import LARGE_INPUT, CollectionInput, Part, Parts, encoded_parts
from docstore.mapreduce.spec import Spec
from docstore.plans.plan import Path
from docstore.storage import Snapshot, Store

if TYPE_CHECKING:
    from docstore.mapreduce.columnar.parts import ColumnParts


class CombiningStopped(Exception):
    """A value failed the fold's check, so the partial results that were combined may not be used."""


class SliceInput(CollectionInput):
    """The rows that a report has to map. No part holds rows of two slices."""

    def __init__(self, spec: Spec, store: Store, snapshot: Snapshot, to_map: Sequence[RowsToMap]) -> None:
        super().__init__(spec, store, snapshot, is_pinned=True)
        self._to_map, self._documents = to_map, sum(it.documents for it in to_map)
        self._slice_of_part: list[int] = []

    def groups_by_slice(self, runner: Runner) -> Generator[tuple[int, Groups], None, None]:
        """What the runner maps, in input order, with the start of each slice."""
        was_on = runner.strategy.combining.is_on
        with closing(runner.groups()) as mapped:
            for number, groups in mapped:
                if runner.combiner.is_on != was_on:
                    break
                yield self._slice_of_part[number], groups
        if runner.combiner.is_on != was_on:
            raise CombiningStopped
        runner.check_mapped()

    def _cut(self) -> Parts:
        spec = self._spec
        cuts = [
            encoded_parts(spec, it.documents, partial(self._snapshot.chunks, rows=it.rows), spec.query)
            for it in self._to_map
        ]

        def read() -> Iterator[Part]:
            self._slice_of_part = []  # A runner may go through the parts again.
            for rows, parts in zip(self._to_map, cuts, strict=True):
                for part in parts.read():
                    self._slice_of_part.append(rows.slice)
                    yield part

        return Parts(read, sum(it.count for it in cuts), self._documents >= LARGE_INPUT, spec.query)

    @contextmanager
    def columns(self, paths: Collection[Path], monitor: Monitor) -> Iterator["ColumnParts"]:
        from docstore.mapreduce.columnar.stored import range_parts

        self._slice_of_part = [it.slice for it in self._to_map]
        ranges = [(it.rows, it.documents) for it in self._to_map]
        yield range_parts(self._spec, self._store, self._snapshot, paths, monitor, ranges)

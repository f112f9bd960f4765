"""Running as many of a pipeline's stages on columns as can, and the rest on rows.

Columns may decline at any time, even after they have given some documents. The stages before the one that
declined then run on columns again, and the row engine takes over from there, on the same snapshot.
"""

import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from pymongo.errors import OperationFailure

from docstore.columns.threshold import is_worthwhile, require_polars
from docstore.crud.access_path import choose_access_path
from docstore.crud.query import Query
from docstore.crud.read import candidates
from docstore.expressions.compiler import Slot
from docstore.expressions.references import References
from docstore.expressions.reshaping import read_stage
from docstore.pipeline.columnar.lowering.builder import Surroundings
from docstore.pipeline.columnar.lowering.stages import Lowered, lower
from docstore.pipeline.columnar.steps import (
    Group,
    StageDeclined,
    ThroughArray,
    chain_of,
    paths_in,
    stored_paths,
)
from docstore.pipeline.columnar.worth import READ_ALL, deciding_step, naming, why_rows
from docstore.pipeline.source import leading_query, read_snapshot, view_definition
from docstore.pipeline.stage import CompileRows, Context, Documents, Spec
from docstore.plans.plan import Declined
from docstore.query import EVERYTHING, Filter
from docstore.runtime import deadline
from docstore.storage import Snapshot
from docstore.values.codec import Document

_FEW_FOR_FACETS = 5000


class Handover(NamedTuple):
    """The first stage that runs on rows, and why."""

    stage: int
    reason: str


class Rehearsal(NamedTuple):
    """Whether any of some stages ran on columns, and why not all did. The reason is empty if they did."""

    has_columns: bool
    reason: str


class ColumnarRun:
    """One run of a pipeline. It holds the snapshots, and what it has learnt of the data."""

    def __init__(self, context: Context, specs: Sequence[Spec], query: Query, on_rows: CompileRows) -> None:
        """Open the snapshot that `query` reads. It raises `Declined` if no stage is worth columns."""
        self._context, self._specs, self._on_rows = context, specs, on_rows
        self._open, self._others = ExitStack(), dict[str, Snapshot]()
        # A pipeline inside `$lookup` runs once for each binding of its variables.
        variables = {name: it.value if isinstance(it, Slot) else it for name, it in context.variables.items()}
        self._surroundings = Surroundings(
            context.store, variables, self._other, self._has_index, random.getrandbits(64)
        )
        self._snapshot = self._open.enter_context(candidates(context.store, context.namespace, query.parsed))
        try:
            self._end = self._begin()
        except BaseException:
            self._open.close()
            raise

    def _begin(self) -> int:
        """Choose the input, and return how many of the first stages columns will try."""
        if not is_worthwhile(self._snapshot.count):
            raise Declined("its first stages leave too few documents for columns to be faster")
        lowered = lower(self._specs, self._snapshot, self._surroundings)
        has_facet = self._has_facet(self._specs, lowered)
        if not has_facet and (reason := self._why_rows(self._specs, lowered)):
            raise Declined(reason)
        require_polars()
        if not self._snapshot.is_whole:
            from docstore.columns.stored.reader import cheapest_input

            paths = stored_paths(lowered.relation)
            self._snapshot = self._open.enter_context(
                cheapest_input(self._context.store, self._snapshot, paths)
            )
        return lowered.end + has_facet

    def results(self) -> Documents:
        def until_closed() -> Iterator[Document]:
            with self._open:
                yield from self._output(self._specs[: self._end])

        return self._on_rows(self._specs[self._end :])(until_closed())

    def rehearse(self) -> dict[str | None, Rehearsal]:
        """Run the plans without making their documents. There is one for each facet, or else just one."""
        with self._open:
            lowered = lower(self._specs, self._snapshot, self._surroundings)
            if not self._has_facet(self._specs, lowered):
                return {None: self._rehearse(self._specs)}
            before, (_, facets) = self._specs[: lowered.end], self._specs[lowered.end]
            return {name: self._rehearse(own) for name, own in _branches(before, facets).items()}

    def _rehearse(self, specs: Sequence[Spec]) -> Rehearsal:
        from docstore.pipeline.columnar.execution.runner import batches

        lowered = lower(specs, self._snapshot, self._surroundings)
        if reason := self._why_rows(specs, lowered):
            return Rehearsal(False, reason)
        try:
            for _ in batches(self._context.store, lowered.relation.step, paths_in(lowered.relation.document)):
                pass
        except (ThroughArray, StageDeclined) as declined:
            if (handover := self._after(declined)) is None:
                return self._rehearse(specs)
            earlier = self._rehearse(specs[: handover.stage])
            is_cause = not (earlier.has_columns and earlier.reason)
            return earlier._replace(reason=naming(specs, *handover)) if is_cause else earlier
        return Rehearsal(True, naming(specs, lowered.end, lowered.reason) if lowered.reason else "")

    def _output(self, specs: Sequence[Spec]) -> Iterator[Document]:
        """The documents after these stages."""
        from docstore.pipeline.columnar.execution.runner import documents

        given, end = 0, None
        while end is None:
            lowered = lower(specs, self._snapshot, self._surroundings)
            if self._has_facet(specs, lowered):
                yield from self._on_rows(specs[lowered.end + 1 :])(
                    self._facet(specs[: lowered.end + 1], lowered)
                )
                return
            if self._why_rows(specs, lowered):
                end = 0
            elif lowered.end < len(specs):
                end = lowered.end
            else:
                try:
                    for document in islice(documents(self._context.store, lowered.relation), given, None):
                        given += 1
                        yield document
                    return
                except (ThroughArray, StageDeclined) as declined:
                    handover = self._after(declined)
                    end = handover and handover.stage
        yield from islice(self._handed_over(specs, end), given, None)

    def _after(self, declined: ThroughArray | StageDeclined) -> Handover | None:
        """Where rows take over from a plan that declined. None says to plan again, knowing of an array."""
        if isinstance(declined, StageDeclined):
            return Handover(declined.stage, str(declined))
        if declined.path in self._surroundings.arrays:
            return Handover(0, str(declined))
        self._surroundings.arrays.add(declined.path)
        return None

    def _handed_over(self, specs: Sequence[Spec], end: int) -> Documents:
        query, done = self._leading_query(specs)
        if end >= max(done, 1):
            return self._on_rows(specs[end:])(self._output(specs[:end]))
        return self._on_rows(specs[done:])(read_snapshot(self._context.store, self._snapshot, query))

    def _leading_query(self, specs: Sequence[Spec]) -> tuple[Query, int]:
        query, done = leading_query(specs)
        return replace(query, variables=self._context.variables, collation=self._context.collation), done

    def _why_rows(self, specs: Sequence[Spec], lowered: Lowered) -> str:
        return why_rows(specs, lowered, self._context.store, self._snapshot)

    def _has_facet(self, specs: Sequence[Spec], lowered: Lowered) -> bool:
        """Whether a `$facet` comes next whose pipelines can each start from the collection instead."""
        if lowered.end == len(specs) or specs[lowered.end][0] != "$facet":
            return False
        before, facets = specs[: lowered.end], specs[lowered.end][1]
        if References([dict([spec]) for spec in before]).is_volatile or "$limit" in dict(before):
            return False
        # One has to read all its input, so that no error in the stages before the facets goes unseen.
        branches = (
            lower(own, self._snapshot, self._surroundings) for own in _branches(before, facets).values()
        )
        return any(isinstance(deciding_step(it.relation.step, len(before)), READ_ALL) for it in branches)

    def _facet(self, specs: Sequence[Spec], lowered: Lowered) -> Documents:
        *before, (_, facets) = specs
        if any(isinstance(step, Group) for step in chain_of(lowered.relation.step)):
            first = list(islice(self._output(before), _FEW_FOR_FACETS))
            if len(first) < _FEW_FOR_FACETS:  # That is cheaper than grouping again for each facet.
                return self._on_rows(specs[-1:])(first)
        try:
            return [{name: list(self._output(own)) for name, own in _branches(before, facets).items()}]
        except OperationFailure:  # Rows settle which error comes first.
            deadline.check()
            return self._handed_over(specs, 0)

    def _other(self, name: str) -> Snapshot:
        if name not in self._others:
            context = replace(self._context, namespace=self._context.namespace._replace(name=name))
            if view_definition(context):
                raise Declined(f"{name!r} is a view")
            self._others[name] = self._open.enter_context(
                candidates(context.store, context.namespace, EVERYTHING)
            )
        return self._others[name]

    def _has_index(self, name: str, path: str) -> bool:
        with self._context.store.read() as transaction:
            table = transaction.table(self._context.namespace._replace(name=name))
            return bool(table and choose_access_path(table, Filter({path: 0}), None).scans)


def _branches(before: Sequence[Spec], facets: Document) -> dict[str, list[Spec]]:
    return {name: [*before, *map(read_stage, stages)] for name, stages in facets.items()}

"""The table of steps, and the making of a plan's documents."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from pymongo.errors import OperationFailure

from docstore.columns.forms.codes import row_numbers
from docstore.columns.forms.column import Column, Vector
from docstore.columns.forms.tidying import shared_values
from docstore.pipeline.columnar import steps
from docstore.pipeline.columnar.documents import reads_whole
from docstore.pipeline.columnar.execution import groups, joins, streaming, windows
from docstore.pipeline.columnar.execution.batch import Batch, Run
from docstore.pipeline.columnar.execution.scanning import scan
from docstore.pipeline.columnar.steps import ROW_NUMBER, Relation, StageDeclined, Step, ThroughArray, paths_in
from docstore.plans.plan import Declined, Path
from docstore.runtime.garbage import patient_collector
from docstore.storage import Store
from docstore.values.codec import Document

_STEPS: dict[type, Callable[[Run, Any, Collection[Path]], Iterator[Batch]]] = {
    steps.Bind: streaming.bind,
    steps.Group: groups.group,
    steps.Join: joins.look_up,
    steps.Match: streaming.match,
    steps.Sample: streaming.sample,
    steps.Slice: streaming.cut,
    steps.Sort: streaming.sort,
    steps.Union: joins.union,
    steps.Unwind: streaming.unwind,
    steps.Window: windows.window,
}
_DOCUMENTS_AT_ONCE = 10_000


def batches(store: Store, step: Step, wanted: Collection[Path]) -> Iterator[Batch]:
    """Run a step, for the columns that are `wanted`. It may raise `StageDeclined` or `ThroughArray`."""

    def run(source: Step, paths: Collection[Path]) -> Iterator[Batch]:
        return batches(store, source, paths)

    found = (
        scan(store, step, wanted) if isinstance(step, steps.Scan) else _STEPS[type(step)](run, step, wanted)
    )
    try:
        yield from filter(lambda batch: batch.size, found)
    except (StageDeclined, ThroughArray):
        raise
    except Declined as declined:
        error = declined.__context__
        reason = (
            f"it fails for some documents: {error}" if isinstance(error, OperationFailure) else str(declined)
        )
        raise StageDeclined(step.stage, reason) from None


def documents(store: Store, relation: Relation) -> Iterator[Document]:
    """Run a plan, and make its documents some at a time, as they are asked for."""
    found = batches(store, relation.step, paths_in(relation.document))
    while batch := _next_batch(found):
        # Whole documents take much memory, so they are fetched some at a time if that reads each block once.
        is_paged = reads_whole(relation.document) and _reads_in_order(batch)
        size = _DOCUMENTS_AT_ONCE if is_paged else batch.size
        for start in range(0, batch.size, size):
            column = _evaluated(batch.slice(start, size), relation)
            rows = row_numbers(len(column))
            for first in range(0, len(column), _DOCUMENTS_AT_ONCE):
                with patient_collector():
                    page = shared_values(column.take(rows.slice(first, _DOCUMENTS_AT_ONCE)))
                yield from page


@patient_collector()
def _next_batch(found: Iterator[Batch]) -> Batch | None:
    return next(found, None)


@patient_collector()
def _evaluated(batch: Batch, relation: Relation) -> Column:
    try:
        return batch.evaluate(relation.document)
    except Declined as declined:
        raise StageDeclined(relation.step.stage, str(declined)) from None


def _reads_in_order(batch: Batch) -> bool:
    numbers = (column for path, column in batch.columns.items() if path[-1] == ROW_NUMBER)
    return all(isinstance(column, Vector) and column.data.is_sorted() for column in numbers)

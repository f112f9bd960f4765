"""Whether a plan is likely to be sooner done than the same stages on rows. Either gives the same answer."""

from collections.abc import Sequence

from docstore.columns.threshold import is_worthwhile
from docstore.expressions.references import References
from docstore.pipeline.columnar.documents import reads_whole
from docstore.pipeline.columnar.lowering.stages import Lowered
from docstore.pipeline.columnar.steps import (
    Bind,
    Group,
    Match,
    Relation,
    Sample,
    Slice,
    Sort,
    Step,
    Window,
    chain_of,
    stored_paths,
)
from docstore.pipeline.source import leading_query
from docstore.pipeline.stage import Spec
from docstore.runtime import polars
from docstore.storage import Snapshot, Store

READ_ALL = (Group, Sort, Sample, Window)
"""The steps that take all their input before they give anything."""


def why_rows(specs: Sequence[Spec], lowered: Lowered, store: Store, snapshot: Snapshot) -> str:
    """The reason to run these stages on rows, or "" if their plan is worth running."""
    (query, done), relation = leading_query(specs), lowered.relation
    if lowered.end < max(done, 1):
        return naming(specs, lowered.end, lowered.reason) if specs else "it has no stages"
    if is_worthwhile(0):  # Columns are asked for at any size.
        return ""
    later = [step for step in chain_of(relation.step)[1:] if step.stage >= done]
    cut = deciding_step(relation.step)
    if isinstance(cut, Slice) and not is_worthwhile(cut.limit or 0):
        is_sifted = any(isinstance(step, Match) and step.stage < cut.stage for step in later)
        if not (is_sifted and _is_extracted(relation, store, snapshot)):
            return "it stops at a $limit, before it has read many documents"
    # `find` chooses documents from columns too, and is quicker to give its first.
    suits_find = "$expr" not in References(query.filter).operators and bool(query.end or not query.sort)
    only_reshapes = all(isinstance(step, Bind | Slice) for step in later) and reads_whole(relation.document)
    if suits_find and only_reshapes and (lowered.end == done or not query.sort):
        return (
            naming(specs, lowered.end, lowered.reason) if lowered.reason else "it needs each document whole"
        )
    return ""


def deciding_step(last: Step, stage: int = 0) -> Step | None:
    """From a stage on, the first step that either reads all its input or stops at a limit."""
    steps = (step for step in chain_of(last) if step.stage >= stage)
    return next(
        (it for it in steps if isinstance(it, READ_ALL) or (isinstance(it, Slice) and it.limit)), None
    )


def naming(specs: Sequence[Spec], stage: int, reason: str) -> str:
    return f"stage {stage + 1} ({specs[stage][0]}) leaves columns: {reason}"


def _is_extracted(relation: Relation, store: Store, snapshot: Snapshot) -> bool:
    if polars.why_unusable():
        return False
    from docstore.columns.stored.reader import ColumnReader

    return not ColumnReader(store, snapshot, stored_paths(relation)).unextracted()

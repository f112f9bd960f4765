"""How a pipeline would run, in words."""

from collections.abc import Sequence

from docstore.columns import reads
from docstore.crud.query import Query
from docstore.crud.read import candidates
from docstore.pipeline.columnar import start
from docstore.pipeline.columnar.steps import describe
from docstore.pipeline.columnar.worth import naming
from docstore.pipeline.stage import CompileRows, Context, Spec
from docstore.plans.plan import Declined
from docstore.values.records import Record


def explain(context: Context, specs: Sequence[Spec], query: Query, on_rows: CompileRows) -> Record:
    """Columns do their share, to find out whether they can. No stage runs on rows, so nothing is written."""
    try:
        rehearsals = start(context, specs, query, on_rows).rehearse()
    except Declined as declined:
        if _finds_on_columns(context, query):
            return Record(engine="columns", reason=f"columns choose the documents, and then {declined}")
        return rows_plan(str(declined))
    reasons = {}
    for facet, (own, (stage, reason), relation) in rehearsals.items():
        if relation is None:
            reasons[facet] = f"on rows, since {reason}"
        elif stage < len(own):
            reasons[facet] = f"on columns, but {naming(own, stage, reason)}\n{describe(relation)}"
        else:
            reasons[facet] = f"every stage runs on columns\n{describe(relation)}"
    lines = [
        reason if facet is None else f"the facet {facet!r}: {reason}" for facet, reason in reasons.items()
    ]
    if None not in rehearsals and specs[-1][0] != "$facet":
        lines.append("the stages after $facet run on rows, since it gives only one document")
    is_on_columns = any(it.relation for it in rehearsals.values())
    return Record(engine="columns" if is_on_columns else "rows", reason="\n".join(lines).rstrip())


def rows_plan(reason: str) -> Record:
    return Record(engine="rows", reason=f"on rows, since {reason}")


def _finds_on_columns(context: Context, query: Query) -> bool:
    """Whether `find` would answer the query of the first stages from columns."""
    with candidates(context.store, context.namespace, query.parsed, query.hint) as snapshot:
        if query.sort:
            return reads.find(context.store, snapshot, query) is not None
        return reads.count(context.store, snapshot, query) is not None

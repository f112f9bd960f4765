"""How a pipeline would run, in words."""

from collections.abc import Sequence

from docstore.columns import reads
from docstore.crud.query import Query
from docstore.crud.read import candidates
from docstore.pipeline.columnar import start
from docstore.pipeline.stage import CompileRows, Context, Spec
from docstore.plans.plan import Declined
from docstore.values.records import Record


def explain(context: Context, specs: Sequence[Spec], query: Query, on_rows: CompileRows) -> Record:
    """Columns do their share, to find out whether they can. No stage runs on rows, so nothing is written."""
    try:
        rehearsals = start(context, specs, query, on_rows).rehearse()
    except Declined as declined:
        if _finds_on_columns(context, query):
            return Record(engine="columns", reason=f"columns choose the documents, but {declined}")
        return rows_plan(str(declined))
    lines = []
    for facet, (has_columns, reason) in rehearsals.items():
        line = f"on columns, but {reason}" if has_columns else f"on rows, since {reason}"
        line = line if reason else "every stage runs on columns"
        lines.append(line if facet is None else f"the facet {facet!r}: {line}")
    if None not in rehearsals and specs[-1][0] != "$facet":
        lines.append("the stages after $facet run on rows, since it gives only one document")
    is_on_columns = any(it.has_columns for it in rehearsals.values())
    return Record(engine="columns" if is_on_columns else "rows", reason="\n".join(lines))


def rows_plan(reason: str) -> Record:
    return Record(engine="rows", reason=f"on rows, since {reason}")


def _finds_on_columns(context: Context, query: Query) -> bool:
    """Whether `find` would answer the query of the first stages from columns."""
    with candidates(context.store, context.namespace, query.parsed, query.hint) as snapshot:
        if query.sort:
            return reads.find(context.store, snapshot, query) is not None
        return reads.count(context.store, snapshot, query) is not None

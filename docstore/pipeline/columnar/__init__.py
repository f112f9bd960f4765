"""Pipelines on columns.

`lowering/` turns stages into `steps`, with no data and no Polars. `execution/` runs the steps on batches of
columns. `driver` chooses how many stages do so, and hands the documents to the row engine for the rest.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from docstore.columns.threshold import is_worthwhile
from docstore.crud.index_order import index_order
from docstore.crud.query import Query
from docstore.pipeline.stage import CompileRows, Context, Spec
from docstore.plans.plan import Declined

if TYPE_CHECKING:
    from docstore.pipeline.columnar.driver import ColumnarRun


def start(context: Context, specs: Sequence[Spec], query: Query, on_rows: CompileRows) -> "ColumnarRun":
    """Start a pipeline on columns, or raise `Declined`. For a small collection it imports nothing more.

    `query` is the pipeline's leading `$match`, `$sort`, `$skip` and `$limit`, as a find.
    """
    if not context.collation.is_simple:
        raise Declined("columns compare text only by the simple collation")
    if query.hint:
        raise Declined("it has a hint")
    with context.store.read() as transaction:
        table = transaction.table(context.namespace)
        if table is None or not is_worthwhile(table.count):
            raise Declined("the collection is too small for columns to be faster")
        if query.end and not query.sort and not is_worthwhile(query.end):
            raise Declined("it stops at a $limit, before it has read many documents")
        if query.sort and query.end and index_order(table, query.parsed, query.sort, None):
            raise Declined("an index gives the first documents in the order of its $sort")
    from docstore.pipeline.columnar.driver import ColumnarRun

    return ColumnarRun(context, specs, query, on_rows)

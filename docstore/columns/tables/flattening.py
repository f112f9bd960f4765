"""A table with subdocuments as dotted columns, just as `formats.flatten` makes them of each document."""

from collections.abc import Iterator

import polars as pl

from docstore.columns.forms.column import Column
from docstore.columns.stored.shredding import join_shreds, unshred
from docstore.columns.tables.table import Table
from docstore.columns.tables.typed import fully_shredded, kept_fields
from docstore.formats import flatten
from docstore.plans.plan import Declined


def flat_columns(table: Table) -> dict[str, Column]:
    """The columns by dotted name, in order of first appearance. A missing field is None."""
    documents = join_shreds([page.to_frame() for page in table.pages()]).to_series()
    leaves = list(_leaves("", documents))
    columns = {name: unshred(shreds) for name, shreds, _ in leaves}
    if len(columns) < len(leaves):
        raise Declined("a field with a dot in its name is named like a field of a subdocument")
    examples = documents.gather(sorted({first_row for *_, first_row in leaves}))
    rows = unshred(examples.to_frame()).to_list()
    return {name: columns[name] for row in rows for name in flatten(row) if name in columns}


def _leaves(prefix: str, documents: pl.Series) -> Iterator[tuple[str, pl.DataFrame, int]]:
    """The dotted name of each field that is not always a subdocument, its shreds, and its first row."""
    for name, stored in kept_fields(documents):
        shreds = fully_shredded(stored)
        is_leaf = (
            shreds["marker"].is_null() if "marker" in shreds else pl.repeat(True, len(shreds), eager=True)
        )
        if "document" in shreds:
            if shreds["document"].count() > shreds["document"].struct.field("names").count():
                raise Declined("an empty subdocument is a value of its own")
            yield from _leaves(f"{prefix}{name}.", shreds["document"])
            is_leaf &= shreds["document"].is_null()
        if is_leaf.any():
            values = shreds.drop("marker", "document", strict=False)
            nulls = pl.Series("string", dtype=pl.String).clear(len(shreds)).to_frame()
            yield prefix + name, values if values.width else nulls, int(is_leaf.arg_max() or 0)

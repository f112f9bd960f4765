"""What `$text` and `$near` require of a collection's indexes.

They scan the rows either way, but a query that MongoDB would refuse is refused here too.
"""

from docstore.crud.access_path import Hint, hinted_index, holds_all_matches
from docstore.crud.settings import settings_of
from docstore.errors import Code, failure
from docstore.query import Clause, Filter
from docstore.query.filters.clauses import walk
from docstore.query.text.search import no_text_index
from docstore.storage import Table
from docstore.values.codec import Document


def search_indexes(table: Table, filter: Filter, hint: Hint) -> list[Document]:
    """The definitions of the indexes that may serve the filter. A partial one must hold all its matches."""
    hinted = hinted_index(table, hint) if hint and filter.near else None
    indexes = [hinted] if hinted else settings_of(table).defined
    usable = [
        it
        for it in indexes
        if it.checks and not it.spec.get("hidden") and holds_all_matches(it, filter.clauses)
    ]
    if filter.near and not hinted:  # A compound index also needs a condition on its first field.
        paths = {filter.near.path, *(clause.path for clause in filter.clauses)}
        usable = [index for index in usable if index.paths[0] in paths]
    return [index.spec for index in usable]


def check_search(table: Table, filter: Filter, sort: Document | None, hint: Hint) -> None:
    """Raise if MongoDB would refuse this `$text` or `$near`, as for a missing index.

    `filter` has been parsed with the `search_indexes`.
    """
    if "$natural" in (sort or ()) or (hint and (filter.text or "$natural" in hint)):
        raise failure(Code.BadValue, "$text takes no hint, and neither it nor $near goes with $natural")
    if filter.near and not filter.near.index:
        raise filter.near.no_index()
    if filter.text:
        _check_text(table, filter, filter.text.index)


def _check_text(table: Table, filter: Filter, index: Document | None) -> None:
    indexes = settings_of(table).listed_indexes
    if index is None:
        if not any("weights" in other.spec for other in indexes):
            raise no_text_index()
        raise _no_plan("the text index is hidden, or is partial and may lack some matches")
    paths = list(index["key"])
    fixed = {clause.path for clause in filter.walk() if clause.operator == "$eq"}
    if missing := [path for path in paths[: paths.index("_fts")] if path not in fixed]:
        raise _no_plan(f"the text index starts with {missing[0]!r}, so the filter must give that one value")
    leading = {other.paths[0] for other in indexes}
    for clause in filter.walk():
        has_text = clause.operator == "$or" and any(it.operator == "$text" for it in walk([clause]))
        if has_text and not _is_indexed(clause, leading):
            raise _no_plan("each branch of its $or needs an index")


def _is_indexed(clause: Clause, paths: set[str]) -> bool:
    if clause.operator == "$or":
        return all(any(_is_indexed(it, paths) for it in branch) for branch in clause.branches)
    return clause.operator == "$text" or clause.path in paths or any(it.endswith("$**") for it in paths)


def _no_plan(reason: str) -> Exception:
    return failure(Code.NoQueryExecutionPlans, f"$text cannot be used here: {reason}")

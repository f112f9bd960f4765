"""The document that an upsert starts from: the filter's equalities."""

from copy import deepcopy

from docstore.errors import Code, failure
from docstore.expressions import Variables
from docstore.query.filters.parser import Scope, parse
from docstore.query.updates import fields, tree
from docstore.query.updates.place import Place
from docstore.values.codec import Document


def seed(filter: Document, variables: Variables | None, only_id: bool) -> Document:
    equalities: dict[str, object] = {}
    for _, path, condition in parse(filter, Scope(variables)):
        if condition is None or condition.operator != "$eq":
            continue
        if only_id and path.partition(".")[0] != "_id":
            continue
        if only_id and path != "_id":
            raise failure(111, f"a replacing upsert needs the whole _id in its filter, not {path!r}")
        if any(f"{path}.".startswith(f"{other}.") or other.startswith(f"{path}.") for other in equalities):
            raise failure(Code.NotSingleValueField, f"the filter gives an upsert two values for {path!r}")
        equalities[path] = condition.operand
    changes: tree.Tree = {}
    for path, value in equalities.items():
        tree.add(changes, path.split("."), fields.set_to(deepcopy(value)))
    document: Document = {}
    tree.apply(changes, Place(document), tree.Selection({}))
    return document

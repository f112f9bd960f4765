"""Updates made of operators: their table, their paths and their array filters."""

import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

from docstore.errors import Code, failure
from docstore.query.filters import Filter
from docstore.query.filters.conditions import Test, always
from docstore.query.filters.parser import ELEMENT_SCOPE, MAX_PATH_PARTS
from docstore.query.filters.positional import compile_position
from docstore.query.updates import arrays, fields, guards, tree
from docstore.query.updates.fields import FieldChange
from docstore.query.updates.place import FieldPlace, UpdateEffect
from docstore.values.codec import Document
from docstore.values.collation import Collation
from docstore.values.types import as_document, type_name


def _no_change(place: FieldPlace) -> None:
    """A change that only claims its path, so that another change to that path is a conflict."""


UPDATE_OPERATORS: dict[str, Callable[[Any], FieldChange]] = {
    "$set": fields.set_to,
    "$setOnInsert": fields.set_to,
    "$unset": fields.unset,
    "$inc": fields.arithmetic("$inc", operator.add),
    "$mul": fields.arithmetic("$mul", operator.mul),
    "$min": fields.extreme(operator.lt),
    "$max": fields.extreme(operator.gt),
    "$rename": lambda source: fields.rename_from(source.split(".")),
    "$currentDate": fields.current_date,
    "$bit": fields.bitwise,
    "$push": arrays.push,
    "$addToSet": arrays.add_to_set,
    "$pop": arrays.pop,
    "$pull": arrays.pull,
    "$pullAll": arrays.pull_all,
}


def compile_operators(
    spec: Document,
    filter: Filter,
    array_filters: list[Document] | None,
    collation: Collation,
    inserting: bool,
) -> Callable[[Document], UpdateEffect]:
    filters = _element_filters(array_filters or [], collation)
    changes: tree.ChangeTree = {}
    used: set[str] = set()
    for name, path, operand in _entries(spec):
        parts = _parts(path)
        if "$" in path:
            _check_positional_parts(path, parts, filters)
            used.update(parts)
        tree.add(changes, parts, _change(name, parts[0], operand, collation, inserting))
    if array_filters and (unused := filters.keys() - used - {"$[]"}):
        raise failure(Code.FailedToParse, f"no path of the update uses the array filter {min(unused)}")
    position = compile_position(filter) if "$" in used and not inserting else None

    def apply(document: Document) -> UpdateEffect:
        root = FieldPlace(document)
        tree.apply(changes, root, tree.ElementChoice(filters, position(document) if position else None))
        return UpdateEffect(document, root.is_rewritten)

    return apply


def _change(name: str | None, field: str, operand: Any, collation: Collation, inserting: bool) -> FieldChange:
    """The change that an operator makes. `field` is the top-level field that its path starts with."""
    if name is None or (name == "$setOnInsert" and not inserting):
        return _no_change
    change = collation.bind(UPDATE_OPERATORS[name])(operand)
    if field == "_id" or name == "$rename":
        change = guards.keeping_id(change)
    return guards.refusing_field(field, change) if field[0] == "$" and not inserting else change


def _entries(spec: Document) -> Iterator[tuple[str | None, str, Any]]:
    """Each operator, path and operand. A rename changes its new path, and also claims its old one."""
    for name, assignments in spec.items():
        if name not in UPDATE_OPERATORS:
            raise failure(Code.FailedToParse, f"{name!r} is not an update operator")
        operands = as_document(assignments)
        if operands is None:
            raise failure(
                Code.FailedToParse, f"{name} takes a document of paths, not {type_name(assignments)}"
            )
        for path, operand in operands.items():
            if name == "$rename":
                yield None, path, None
                _check_rename(path, operand)
                yield name, operand, path
            else:
                yield name, path, operand


def _check_rename(source: str, target: Any) -> None:
    if type(target) is not str:
        raise failure(Code.BadValue, f"$rename takes the new path of {source!r} as a string")
    if "\0" in target:
        raise failure(9867600, f"the new path of {source!r} holds a null character")
    old, new = _parts(source), _parts(target)
    if old[: len(new)] == new[: len(old)]:
        raise failure(Code.BadValue, f"$rename cannot move {source!r} to {target!r}, on the same path")
    if any(part == "$" or tree.is_array_part(part) for part in old + new):
        raise failure(Code.BadValue, "$rename cannot take a positional path")


def _parts(path: str) -> list[str]:
    parts = path.split(".")
    if "" in parts:
        raise failure(Code.EmptyFieldName, f"the update path {path!r} is empty or has an empty part")
    if len(parts) > MAX_PATH_PARTS:
        raise failure(Code.Overflow, f"a path has more than {MAX_PATH_PARTS} parts")
    return parts


def _check_positional_parts(path: str, parts: list[str], filters: dict[str, Test]) -> None:
    if parts.count("$") > 1:
        raise failure(Code.BadValue, f"{path!r} has more than one positional $")
    if parts[0] == "$" or tree.is_array_part(parts[0]):
        raise failure(Code.BadValue, f"{path!r} starts with a positional part")
    for part in parts:
        if tree.is_array_part(part) and part not in filters:
            raise failure(Code.BadValue, f"arrayFilters has no filter for the {part} in {path!r}")


def _element_filters(array_filters: list[Document], collation: Collation) -> dict[str, Test]:
    filters: dict[str, Test] = {"$[]": always}
    for spec in array_filters:
        name, test = _element_filter(Filter(spec, ELEMENT_SCOPE.comparing_by(collation)))
        if filters.setdefault(f"$[{name}]", test) is not test:
            raise failure(Code.FailedToParse, f"arrayFilters has two filters for {name!r}")
    return filters


def _element_filter(filter: Filter) -> tuple[str, Test]:
    matches, names = (
        filter.matches,
        {clause.path.partition(".")[0] for clause in filter.walk() if clause.condition},
    )
    if len(names) != 1:
        raise failure(Code.FailedToParse, "the paths of an array filter all start with one and the same name")
    (name,) = names
    if not re.fullmatch("[a-z][a-zA-Z0-9]*", name):
        raise failure(
            Code.BadValue, f"an array filter's name is a lowercase letter, then letters or digits: {name!r}"
        )
    return name, lambda item: matches({name: item})

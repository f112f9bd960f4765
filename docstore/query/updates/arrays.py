"""The update operators for arrays."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from bson import Regex

from docstore.errors import Code, failure
from docstore.query.filters.clauses import predicate
from docstore.query.filters.conditions import Test
from docstore.query.filters.parser import ELEMENT_SCOPE, parse, starts_with_field_operator
from docstore.query.updates.fields import FieldChange
from docstore.query.updates.place import FieldPlace
from docstore.values.collation import SIMPLE, Collation
from docstore.values.numbers import is_number, to_float, whole_number
from docstore.values.order import descending
from docstore.values.paths import child
from docstore.values.types import INT64, MISSING, as_document, type_name

PUSH_MODIFIERS = ("$each", "$position", "$sort", "$slice")


def _array_at(place: FieldPlace, name: str, code: int = Code.BadValue) -> list[Any]:
    if place.value is MISSING:
        return []
    if type(place.value) is not list:
        raise failure(code, f"{name} needs an array, but {place} is {type_name(place.value)}")
    return place.value


def push(operand: Any, collation: Collation = SIMPLE) -> FieldChange:
    modifiers = operand if type(operand) is dict and "$each" in operand else {"$each": [operand]}
    if unknown := modifiers.keys() - PUSH_MODIFIERS:
        raise failure(Code.BadValue, f"{min(unknown)} is not a modifier of $push")
    items = modifiers["$each"]
    if type(items) is not list:
        raise failure(Code.BadValue, f"$each takes an array, not {type_name(items)}")
    position, limit = _whole_modifier(modifiers, "$position"), _whole_modifier(modifiers, "$slice")
    key = _element_key(modifiers["$sort"], collation) if "$sort" in modifiers else None

    def change(place: FieldPlace) -> None:
        array = _array_at(place, "$push")
        array = array + items if position is None else array[:position] + items + array[position:]
        store = place.rewrite if items or (key and array) else place.set
        if key:
            array.sort(key=key)
        store(array if limit is None else array[limit:] if limit < 0 else array[:limit])

    return change


def _whole_modifier(modifiers: dict[str, Any], name: str) -> int | None:
    if name not in modifiers:
        return None
    number = whole_number(modifiers[name])
    if number is None or number not in INT64:
        raise failure(Code.BadValue, f"{name} takes a whole number, not {modifiers[name]!r}")
    return number


def _element_key(spec: Any, collation: Collation) -> Callable[[Any], bytes]:
    """The sort key for `$push`'s `$sort`. Unlike a query's sort, it compares an array as a whole."""
    if type(spec) is not dict:
        fields: list[tuple[list[str], Any]] = [([], spec)]
    else:
        fields = [(path.split("."), direction) for path, direction in spec.items()]
    if not fields or any("" in parts or not is_number(n) or abs(to_float(n)) != 1 for parts, n in fields):
        raise failure(Code.BadValue, "$sort takes 1, -1, or a document that gives paths one of those")

    def part(item: Any, parts: list[str], direction: Any) -> bytes:
        value = reduce(child, parts, as_document(item) if parts else item)
        key = collation.key(None if value is MISSING else value)
        return key if to_float(direction) > 0 else descending(key)

    return lambda item: b"".join(part(item, *field) for field in fields)


def add_to_set(operand: Any, collation: Collation = SIMPLE) -> FieldChange:
    items = [operand]
    if type(operand) is dict and next(iter(operand), None) == "$each":
        items = operand["$each"]
        if type(items) is not list:
            raise failure(Code.TypeMismatch, f"$each takes an array, not {type_name(items)}")
        if len(operand) > 1:
            raise failure(Code.BadValue, "$addToSet takes no modifier but $each")
    distinct: dict[bytes, Any] = {}
    for item in items:
        distinct.setdefault(collation.key(item), item)

    def change(place: FieldPlace) -> None:
        array = _array_at(place, "$addToSet")
        present = set(map(collation.key, array))
        place.set(array + [item for key, item in distinct.items() if key not in present])

    return change


def _shrinking(name: str, keep: Callable[[list[Any]], list[Any]], code: int = Code.BadValue) -> FieldChange:
    def change(place: FieldPlace) -> None:
        if place.value is MISSING:
            place.check_reachable()
        else:
            place.set(keep(_array_at(place, name, code)))

    return change


def pop(operand: Any) -> FieldChange:
    end = whole_number(operand)
    if end not in (1, -1):
        raise failure(Code.FailedToParse, "$pop takes 1 for the last element or -1 for the first")
    return _shrinking("$pop", lambda array: array[:-1] if end == 1 else array[1:], Code.TypeMismatch)


def pull(operand: Any, collation: Collation = SIMPLE) -> FieldChange:
    unwanted = _pull_test(operand, collation)
    return _shrinking("$pull", lambda array: [item for item in array if not unwanted(item)])


def _pull_test(operand: Any, collation: Collation) -> Test:
    spec, scope = as_document(operand), ELEMENT_SCOPE.comparing_by(collation)
    if spec is None and type(operand) is not Regex:
        key = collation.key(operand)
        return lambda item: collation.key(item) == key
    if spec is None or starts_with_field_operator(spec):
        matches = predicate(parse({"element": operand}, scope))
        return lambda item: matches({"element": item})
    matches = predicate(parse(spec, scope))
    return lambda item: (fields := as_document(item)) is not None and matches(fields)


def pull_all(operand: Any, collation: Collation = SIMPLE) -> FieldChange:
    if type(operand) is not list:
        raise failure(Code.BadValue, f"$pullAll takes an array, not {type_name(operand)}")
    keys = set(map(collation.key, operand))
    return _shrinking("$pullAll", lambda array: [item for item in array if collation.key(item) not in keys])

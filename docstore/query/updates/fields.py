"""The update operators for fields of any kind. Each turns its operand into a change to one place."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from docstore.errors import Code, failure
from docstore.query.updates.place import FieldPlace
from docstore.values import clock
from docstore.values.collation import SIMPLE, Collation
from docstore.values.numbers import calculate, is_number
from docstore.values.order import NAN, sort_key
from docstore.values.types import MISSING, type_name

FieldChange = Callable[[FieldPlace], None]

_BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


def set_to(operand: Any) -> FieldChange:
    return lambda place: place.set(operand)


def unset(operand: Any) -> FieldChange:
    return lambda place: None if place.value is MISSING else place.remove()


def arithmetic(name: str, operation: Callable[[Any, Any], Any]) -> Callable[[Any], FieldChange]:
    def build(operand: Any) -> FieldChange:
        if not is_number(operand):
            raise failure(Code.TypeMismatch, f"{name} takes a number, not {type_name(operand)}")

        def change(place: FieldPlace) -> None:
            value = place.value
            if value is MISSING:
                place.set(operand if name == "$inc" else calculate(operation, operand, 0))
                return
            if not is_number(value):
                raise failure(Code.TypeMismatch, f"{name} needs a number, but {place} is {type_name(value)}")
            try:
                result = calculate(operation, value, operand)
            except OverflowError:
                raise failure(Code.BadValue, f"{name} takes {place} past a 64-bit integer") from None
            # An equal result leaves the stored form alone: 0.0 is not made -0.0, nor 1.0 made 1.00.
            if type(result) is not type(value) or (key := sort_key(result)) != sort_key(value) or key == NAN:
                place.rewrite(result)

        return change

    return build


def extreme(beats: Callable[[bytes, bytes], bool]) -> Callable[[Any], FieldChange]:
    def build(operand: Any, collation: Collation = SIMPLE) -> FieldChange:
        key = collation.key(operand)

        def change(place: FieldPlace) -> None:
            if place.value is MISSING or beats(key, collation.key(place.value)):
                place.set(operand)

        return change

    return build


def current_date(operand: Any) -> FieldChange:
    if type(operand) is bool or operand == {"$type": "date"}:
        return lambda place: place.rewrite(clock.now())
    if operand == {"$type": "timestamp"}:
        return lambda place: place.set(clock.timestamp())
    raise failure(Code.BadValue, '$currentDate takes true, {"$type": "date"} or {"$type": "timestamp"}')


def bitwise(operand: Any) -> FieldChange:
    if type(operand) is not dict or not operand or not operand.keys() <= _BITWISE.keys():
        raise failure(Code.BadValue, '$bit takes a document of "and", "or" and "xor"')
    if not all(map(_is_integer, operand.values())):
        raise failure(Code.BadValue, "the masks of $bit are integers")

    def change(place: FieldPlace) -> None:
        value = 0 if place.value is MISSING else place.value
        if not _is_integer(value):
            raise failure(Code.BadValue, f"$bit needs an integer, but {place} is {type_name(value)}")
        for name, mask in operand.items():
            value = calculate(_BITWISE[name], value, mask)
        place.set(value)

    return change


def _is_integer(value: Any) -> bool:
    return type_name(value) in ("int", "long")


def rename_from(source: list[str]) -> FieldChange:
    """The change that `$rename` makes at the new path, which takes the value from the old one."""

    def change(target: FieldPlace) -> None:
        origin = reduce(FieldPlace.child, source, target.root())
        if origin.value is MISSING:
            origin.check_reachable()
            return
        for place in origin, target:
            if any(type(ancestor.value) is list for ancestor in place.ancestors()):
                raise failure(Code.BadValue, f"$rename cannot reach {place}, which is inside an array")
        target.set(origin.value)
        origin.remove()

    return change

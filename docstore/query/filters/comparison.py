"""Equality and order. A value is only compared with values of its own type bracket."""

import operator
from collections.abc import Callable
from datetime import datetime
from typing import Any

from bson import DatetimeMS, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex

from docstore.errors import Code, failure
from docstore.query.filters.conditions import Condition, Negation, Test, any_of, never
from docstore.query.filters.strings import matches_regex
from docstore.values.collation import Collation
from docstore.values.order import NAN, sort_key
from docstore.values.types import MISSING, is_null

Compare = Callable[[Any, Any], bool]

_NUMBERS = (frozenset({int, float, Int64}), Decimal128)
# For an operand's type: the types that Python compares with it as MongoDB does, and the bracket's other type.
_NATIVE: dict[type, tuple[frozenset[type], type | None]] = {
    int: _NUMBERS,
    float: _NUMBERS,
    Int64: _NUMBERS,
    str: (frozenset({str}), None),
    bool: (frozenset({bool}), None),
    ObjectId: (frozenset({ObjectId}), None),
    datetime: (frozenset({datetime}), DatetimeMS),
}
_HASHED_AS_IN_MONGODB = frozenset({str, int, Int64})


def _comparing(compare: Compare, operand: Any, collation: Collation) -> Test:
    kind = type(operand)
    # NaN has rules of its own.
    if kind in _NATIVE and operand == operand and (kind is not str or collation.is_simple):
        natives, other = _NATIVE[kind]

        def test(value: Any) -> bool:
            if type(value) in natives:
                return compare(value, operand)
            return type(value) is other and _comparing_keys(compare, operand, collation.key)(value)

        return test
    if operand is None:
        return is_null if compare(0, 0) else never
    if kind is MinKey or kind is MaxKey:
        bound = sort_key(operand)
        return lambda value: compare(sort_key(value), bound)
    return _comparing_keys(compare, operand, collation.key)


def _comparing_keys(compare: Compare, operand: Any, key_of: Callable[[Any], bytes]) -> Test:
    bound = key_of(operand)

    def test(value: Any) -> bool:
        key = key_of(value)
        return key[0] == bound[0] and (key == NAN) == (bound == NAN) and compare(key, bound)

    return test


def equals(operand: Any, collation: Collation) -> Condition:
    return Condition("$eq", _comparing(operator.eq, operand, collation), operand)


def matches_value(operand: Any, collation: Collation) -> Condition:
    """What a bare value means in a filter: equality, or for a regular expression a search."""
    return matches_regex(operand) if type(operand) is Regex else equals(operand, collation)


def differs(operand: Any, collation: Collation) -> Condition:
    _refuse_regex("$ne", operand)
    return Negation(equals(operand, collation))


def ordering(name: str, compare: Compare) -> Callable[[Any, Collation], Condition]:
    def condition(operand: Any, collation: Collation) -> Condition:
        _refuse_regex(name, operand)
        return Condition(name, _comparing(compare, operand, collation), operand)

    return condition


def _refuse_regex(name: str, operand: Any) -> None:
    if type(operand) is Regex:
        raise failure(Code.BadValue, f"{name} cannot take a regular expression")


def is_among(operand: Any, collation: Collation) -> Condition:
    if type(operand) is not list:
        raise failure(Code.BadValue, "$in and $nin take an array")
    if any(map(is_operator_document, operand)):
        raise failure(Code.BadValue, "$in and $nin take values, not operators")
    searches = [matches_regex(item).test for item in operand if type(item) is Regex]
    equality = equals_any([item for item in operand if type(item) is not Regex], collation)
    return Condition("$in", any_of([equality.test, *searches]), operand) if searches else equality


def equals_any(members: list[Any], collation: Collation) -> Condition:
    key_of = collation.key
    keys = set(map(key_of, members))
    if len(keys) == 1:
        return equals(members[0], collation)
    if None in members:
        keys.add(sort_key(MISSING))
    # Where every member is text or an integer, Python's own set gives the answer for those types.
    is_hashed = collation.is_simple and _HASHED_AS_IN_MONGODB.issuperset(map(type, members))
    hashed = _HASHED_AS_IN_MONGODB if is_hashed else frozenset()
    plain = set(members if hashed else ())
    return Condition(
        "$in", lambda value: value in plain if type(value) in hashed else key_of(value) in keys, members
    )


def is_operator_document(value: Any) -> bool:
    """Whether a value in a filter holds operators. The $ fields of a DBRef do not count."""
    if type(value) is not dict:
        return False
    return next(iter(value), "").startswith("$") and not ("$ref" in value and "$id" in value)

"""Arrays taken as sets. Of equal elements, such as 1 and 1.0, the first stands for all."""

from collections.abc import Iterable
from typing import Any

from docstore.errors import failure
from docstore.expressions.arguments import as_array
from docstore.expressions.compiler import Evaluate, Variables, collation_of, is_true
from docstore.expressions.define import apply, compile_operands, operator, series_operator, special_form
from docstore.values.collation import SIMPLE, Collation
from docstore.values.types import is_null


def _members(items: Iterable[Any], collation: Collation) -> dict[bytes, Any]:
    members: dict[bytes, Any] = {}
    for item in items:
        members.setdefault(collation.key(item), item)
    return members


def _keys(array: Any, code: int, name: str, collation: Collation) -> set[bytes]:
    return set(map(collation.key, as_array(array, code, f"an argument of {name}")))


@series_operator("$setUnion", pure=True)
def _union(*arrays: Any, collation: Collation = SIMPLE) -> list[Any]:
    members = _members(
        (item for array in arrays for item in as_array(array, 17043, "an argument of $setUnion")), collation
    )
    return [members[key] for key in sorted(members)]


@series_operator("$setIntersection", pure=True)
def _intersection(*arrays: Any, collation: Collation = SIMPLE) -> list[Any]:
    sets = [
        _members(as_array(array, 17047, "an argument of $setIntersection"), collation) for array in arrays
    ]
    smallest, *others = sorted(sets, key=len) or [{}]
    return [smallest[key] for key in sorted(set(smallest).intersection(*others))]


@operator("$setDifference", pure=True)
def _difference(left: Any, right: Any, collation: Collation = SIMPLE) -> list[Any] | None:
    if is_null(left) or is_null(right):
        return None
    members = _members(as_array(left, 17048, "an argument of $setDifference"), collation)
    removed = _keys(right, 17049, "$setDifference", collation)
    return [member for key, member in members.items() if key not in removed]


@operator("$setIsSubset", pure=True)
def _is_subset(left: Any, right: Any, collation: Collation = SIMPLE) -> bool:
    return _keys(left, 17046, "$setIsSubset", collation) <= _keys(right, 17042, "$setIsSubset", collation)


@special_form("$setEquals", pure=True)
def _set_equals(spec: Any, variables: Variables) -> Evaluate:
    operands = compile_operands(spec, variables)
    if len(operands) < 2:
        raise failure(17045, f"$setEquals takes at least 2 arguments, but got {len(operands)}")
    return apply(collation_of(variables).bind(_are_equal), operands)


def _are_equal(first: Any, *others: Any, collation: Collation = SIMPLE) -> bool:
    keys = _keys(first, 17044, "$setEquals", collation)
    return all(_keys(other, 17044, "$setEquals", collation) == keys for other in others)


@operator("$anyElementTrue", pure=True)
def _any_true(array: Any) -> bool:
    return any(map(is_true, as_array(array, 17041, "the argument of $anyElementTrue")))


@operator("$allElementsTrue", pure=True)
def _all_true(array: Any) -> bool:
    return all(map(is_true, as_array(array, 17040, "the argument of $allElementsTrue")))

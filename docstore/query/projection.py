"""Find's projection: that of `$project`, plus `$slice`, `$elemMatch` and the positional `$`."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from docstore.errors import failure
from docstore.expressions import collation_of, is_true, projection
from docstore.expressions.projection import Claim, Reshape
from docstore.query.filters import EVERYTHING, Filter
from docstore.query.filters.parser import element_match
from docstore.query.filters.positional import compile_position
from docstore.values.codec import Document
from docstore.values.collation import Collation
from docstore.values.numbers import is_number, to_float
from docstore.values.paths import Parts
from docstore.values.types import INT32, MISSING, as_document

PROJECTION_OPERATORS = ("$", "$elemMatch", "$slice")


def compile_projection(spec: Document, filter: Filter | None = None) -> Reshape:
    """Compile find's projection to a function of a document.

    `filter` is the one that found the documents. It gives the variables, and the positional `$`.
    """
    variables = filter.variables if filter else None
    operators = _FindOperators(spec, collation_of(variables))
    reshape = projection.compile_projection(spec, variables, operators.claim)
    slices, positional = operators.slices, operators.positional
    if not slices and not positional:
        return reshape
    if positional and filter is None:
        raise failure(51050, "the positional $ needs a filter")
    position = compile_position(filter or EVERYTHING)

    def project(document: Document) -> Document:
        result = reshape(document)
        if positional:
            result = _change_array(result, positional, partial(_element, position(document)), first=True)
        for parts, cut in slices:
            result = _change_array(result, parts, cut)
        return result

    return project


class _FindOperators:
    """Collects find's own operators while the rest of the projection is parsed."""

    def __init__(self, spec: Document, collation: Collation) -> None:
        self.collation = collation
        # With no plain field to decide, `$elemMatch` leaves the other fields out unless `$slice` keeps them.
        self.has_slice = any(type(value) is dict and "$slice" in value for value in spec.values())
        self.slices: list[tuple[Parts, Callable[[list[Any]], list[Any]]]] = []
        self.positional: Parts = ()
        self.has_element_match = False

    def claim(self, path: str, value: Any) -> Claim | None:
        if ".$." in path:
            raise failure(31394, f"the positional $ has to come last in {path!r}")
        if path.endswith(".$"):
            return self._claim_positional(path[:-2], value)
        if type(value) is not dict or len(value) != 1:
            return None
        if "$elemMatch" in value:
            return self._claim_element_match(path, value["$elemMatch"])
        if "$slice" in value and (cut := _slicer(value["$slice"])):
            self.slices.append((path.split("."), cut))
            return Claim(path)
        return None

    def _claim_positional(self, path: str, value: Any) -> Claim:
        if type(value) is not bool and not is_number(value):
            code = 31308 if as_document(value) is None else 31271
            raise failure(code, f"the positional projection of {path!r} takes 1 or true")
        if not is_true(value):
            raise failure(31395, "the positional $ cannot exclude")
        if self.positional:
            raise failure(31276, "a projection can have only one positional $")
        if self.has_element_match:
            raise failure(31256, "a projection cannot have both $elemMatch and the positional $")
        self.positional = path.split(".")
        return Claim(path, forces_inclusion=True)

    def _claim_element_match(self, path: str, operand: Any) -> Claim:
        if as_document(operand) is None:
            raise failure(31274, "$elemMatch takes a document")
        if "." in path:
            raise failure(31275, f"$elemMatch projects only top-level fields, not {path!r}")
        if self.positional:
            raise failure(31255, "a projection cannot have both the positional $ and $elemMatch")
        self.has_element_match = True
        condition = element_match(operand, self.collation)

        def first_match(document: Document) -> Any:
            position = condition.position(document, [path])
            return MISSING if position is None else [document[path][position]]

        return Claim(path, compute=first_match, prefers_inclusion=not self.has_slice)


def _slicer(operand: Any) -> Callable[[list[Any]], list[Any]] | None:
    """The function for find's `$slice`.

    None means that the operand is for the expression `$slice` instead.
    """
    if is_number(operand):
        count = _clamped(operand)
        return lambda array: array[count:] if count < 0 else array[:count]
    if type(operand) is not list or len(operand) != 2 or not all(map(is_number, operand)):
        return None
    skip, limit = map(_clamped, operand)
    if limit <= 0:
        raise failure(28724, "the limit in $slice's [skip, limit] has to be positive")
    return lambda array: array[skip:][:limit]


def _clamped(number: Any) -> int:
    double = to_float(number)
    return 0 if math.isnan(double) else int(max(INT32[0], min(double, INT32[-1])))


def _element(position: int | None, array: list[Any]) -> list[Any]:
    if position is None:
        raise failure(51246, "the positional $ needs a filter that matches an array element")
    if position >= len(array):
        raise failure(51247, "the positional $ is on a shorter array than the one that the filter matched")
    return [array[position]]


def _change_array(value: Any, parts: Parts, change: Callable[[list[Any]], Any], first: bool = False) -> Any:
    """A copy with the arrays at the end of the path changed, or with the `first` array on the way."""
    fields = as_document(value)
    if not parts or fields is None or parts[0] not in fields:
        return value
    inner, rest = fields[parts[0]], parts[1:]
    if type(inner) is not list:
        inner = _change_array(inner, rest, change, first)
    elif first or not rest:
        inner = change(inner)
    else:
        inner = [_change_array(item, rest, change) for item in inner]
    return fields | {parts[0]: inner}

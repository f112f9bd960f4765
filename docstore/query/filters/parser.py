"""A filter's grammar: its operator tables, and the operators that hold further filters."""

import operator
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from bson import Regex

from docstore.errors import Code, failure
from docstore.expressions import Variables, collation_of, compile_expression, is_true, with_collation
from docstore.query.filters import comparison, elements, numeric, strings
from docstore.query.filters.clauses import Clause, any_branch, as_membership, on_field, predicate
from docstore.query.filters.comparison import is_operator_document, matches_value
from docstore.query.filters.conditions import (
    ArrayCondition,
    Condition,
    ElementCondition,
    Negation,
    Test,
    all_of,
    always,
    negate,
    never,
)
from docstore.query.filters.schema import compile_schema
from docstore.query.geo import regions
from docstore.query.geo.near import NEAR_OPERATORS, Near
from docstore.query.text.search import TextSearch
from docstore.values.codec import Document
from docstore.values.collation import Collation
from docstore.values.numbers import is_number, to_float, whole_number
from docstore.values.types import DBREF_FIELDS, INT32, as_document

MAX_PATH_PARTS = 180
NEAR_REFUSED = 5626500

FieldOperator = Callable[[Any, Document, Collation], list[Condition]]
"""Given its operand, the document of operators that it stands in, and the collation."""


class Scope(NamedTuple):
    """The place where a filter is used, which decides its variables and the operators that it may have."""

    variables: Variables | None = None
    place: str = ""
    refused: Mapping[str, int] = {}
    """The operators that cannot be used there, each with its error code."""
    saved_functions: Document | None = None
    """The globals of `$where`, from `system.js`."""
    indexes: Sequence[Document] = ()
    """The definitions of the indexes from which `$text` and `$near` read their options."""

    def comparing_by(self, collation: Collation) -> "Scope":
        return (
            self
            if collation.is_simple
            else self._replace(variables=with_collation(self.variables, collation))
        )


_ELEMENT_MATCH_SCOPE = Scope(
    None, "$elemMatch", dict.fromkeys(["$expr", "$where", "$text", "$near"], Code.BadValue)
)
ELEMENT_SCOPE = Scope(
    None,
    "a condition on array elements",
    {
        **_ELEMENT_MATCH_SCOPE.refused,
        **dict.fromkeys(["$expr", "$jsonSchema"], Code.QueryFeatureNotAllowed),
        "$near": NEAR_REFUSED,
    },
)


def parse(spec: Document, scope: Scope) -> list[Clause]:
    clauses, collation = [], collation_of(scope.variables)
    for name, operand in spec.items():
        if name[:1] == "$" and name not in DBREF_FIELDS:
            if name in scope.refused:
                raise failure(scope.refused[name], f"{name} cannot be used in {scope.place}")
            clauses += _look_up(FILTER_OPERATORS, name, "at the top of a filter")(operand, scope)
            continue
        parts = name.split(".")
        if len(parts) > MAX_PATH_PARTS:
            raise failure(5729100, f"a path has more than {MAX_PATH_PARTS} parts")
        if type(operand) is dict and next(iter(operand), "") in NEAR_OPERATORS:
            clauses.append(_near(name, operand, scope))
            continue
        for condition in _parse_field(operand, collation):
            clauses.append(on_field(name, parts, condition))
    return clauses


def _parse_field(operand: Any, collation: Collation) -> list[Condition]:
    if is_operator_document(operand):
        return _parse_operators(operand, collation)
    return [matches_value(operand, collation)]


def starts_with_field_operator(value: Any) -> bool:
    """Whether `$all` and `$pull` read a document as conditions. MongoDB does not count `$not` here."""
    name = next(iter(value), None) if type(value) is dict else None
    return name != "$not" and name in FIELD_OPERATORS


def _parse_operators(spec: Document, collation: Collation) -> list[Condition]:
    conditions = []
    for name, operand in spec.items():
        conditions += _look_up(FIELD_OPERATORS, name, "for a field")(operand, spec, collation)
    return conditions


def _look_up(table: Mapping[str, Any], name: str, where: str) -> Any:
    if name in table:
        return table[name]
    raise failure(Code.BadValue, f"{name} is not a query operator {where}")


def _branches(name: str, operand: Any, scope: Scope) -> list[list[Clause]]:
    if type(operand) is not list or not operand or any(as_document(item) is None for item in operand):
        raise failure(Code.BadValue, f"{name} takes an array of one or more filters")
    return [parse(as_document(item) or {}, scope) for item in operand]


def _and(operand: Any, scope: Scope) -> list[Clause]:
    return [clause for branch in _branches("$and", operand, scope) for clause in branch]


def _or(operand: Any, scope: Scope) -> list[Clause]:
    branches = _branches("$or", operand, scope)
    if len(branches) == 1:
        return branches[0]
    membership = as_membership(branches, collation_of(scope.variables))
    return [membership or Clause(any_branch(branches), "$or", operand, branches=branches)]


def _nor(operand: Any, scope: Scope) -> list[Clause]:
    branches = _branches("$nor", operand, scope)
    return [Clause(negate(any_branch(branches)), "$nor", operand, branches=branches)]


def _expr(operand: Any, scope: Scope) -> list[Clause]:
    evaluate = compile_expression(operand, scope.variables)
    return [Clause(lambda document: is_true(evaluate(document)), "$expr", operand)]


def _where(operand: Any, scope: Scope) -> list[Clause]:
    from docstore.javascript import Where

    if not isinstance(operand, str):
        raise failure(Code.BadValue, "$where takes JavaScript, as a string or as Code")
    return [Clause(Where(operand, scope.saved_functions), "$where", operand)]


def _text(operand: Any, scope: Scope) -> list[Clause]:
    search = TextSearch(operand, next((index for index in scope.indexes if "weights" in index), None))
    return [Clause(search.matches, "$text", search)]


def _near(path: str, operators: Document, scope: Scope) -> Clause:
    if "$near" in scope.refused:
        # Libraries recognise the error by its first words.
        message = f"$geoNear, $near, and $nearSphere are not allowed in this context ({scope.place})"
        raise failure(scope.refused["$near"], f"{message}: use $geoWithin, which does not sort")
    near = Near(path, operators, scope.indexes)
    return Clause(near.matches, "$near", near)


def _nested_near(operand: Any) -> Condition:
    raise failure(Code.BadValue, "$near and $nearSphere cannot follow another operator, or be inside one")


def _region(name: str, build: Callable[[Any], Test]) -> FieldOperator:
    def conditions(operand: Any, siblings: Document, collation: Collation) -> list[Condition]:
        if len(siblings) > 1:
            raise failure(Code.BadValue, f"{name} takes no other operator beside it: use $and")
        return [Condition(name, build(operand), operand)]

    return conditions


def _sample_rate(operand: Any, scope: Scope) -> list[Clause]:
    if not is_number(operand) or not 0 <= (rate := to_float(operand)) <= 1:
        raise failure(Code.BadValue, "$sampleRate takes a number from 0 to 1")
    return [Clause(lambda document: random.random() < rate, "$sampleRate", operand)]


def _constant(name: str, test: Test) -> Callable[[Any, Scope], list[Clause]]:
    def clauses(operand: Any, scope: Scope) -> list[Clause]:
        if whole_number(operand) != 1:
            raise failure(Code.FailedToParse, f"{name} takes the number 1")
        return [Clause(test, name, operand)]

    return clauses


def _not(operand: Any, collation: Collation) -> Condition:
    if type(operand) is Regex:
        return Negation(matches_value(operand, collation))
    if type(operand) is not dict or not operand:
        raise failure(Code.BadValue, "$not takes operators or a regular expression")
    return Negation(*_parse_operators(operand, collation))


def _size(operand: Any) -> Condition:
    size = whole_number(operand)
    if size is None or not 0 <= size < INT32.stop:
        raise failure(Code.BadValue, "$size takes a whole number from 0")
    return ArrayCondition("$size", lambda value: type(value) is list and len(value) == size, size)


def _all(operand: Any, siblings: Document, collation: Collation) -> list[Condition]:
    if type(operand) is not list:
        raise failure(Code.BadValue, "$all takes an array")
    if operand and all(type(item) is dict and next(iter(item), "") == "$elemMatch" for item in operand):
        return [element_match(item["$elemMatch"], collation) for item in operand]
    if any(map(starts_with_field_operator, operand)):
        raise failure(Code.BadValue, "$all takes either values or $elemMatch conditions")
    return [matches_value(item, collation) for item in operand] or [Condition("$all", never, operand)]


def element_match(operand: Any, collation: Collation) -> ElementCondition:
    spec = as_document(operand)
    if spec is None:
        raise failure(Code.BadValue, "$elemMatch takes a document")
    if is_operator_document(spec) and next(iter(spec)) not in {*FILTER_OPERATORS, *DBREF_FIELDS}:
        tests = [condition.test for condition in _parse_operators(spec, collation)]
        return ElementCondition(all_of(tests), spec, is_on_values=True)
    matches = predicate(parse(spec, _ELEMENT_MATCH_SCOPE.comparing_by(collation)))

    def passes(item: Any) -> bool:
        fields = {str(n): value for n, value in enumerate(item)} if type(item) is list else as_document(item)
        return fields is not None and matches(fields)

    return ElementCondition(passes, spec, is_on_values=False)


def _single(build: Callable[[Any], Condition]) -> FieldOperator:
    return lambda operand, siblings, collation: [build(operand)]


def _comparing(build: Callable[[Any, Collation], Condition]) -> FieldOperator:
    return lambda operand, siblings, collation: [build(operand, collation)]


FILTER_OPERATORS: dict[str, Callable[[Any, Scope], list[Clause]]] = {
    "$and": _and,
    "$or": _or,
    "$nor": _nor,
    "$expr": _expr,
    "$where": _where,
    "$text": _text,
    "$jsonSchema": lambda operand, scope: [Clause(compile_schema(operand), "$jsonSchema", operand)],
    "$sampleRate": _sample_rate,
    "$comment": lambda operand, scope: [],
    "$alwaysTrue": _constant("$alwaysTrue", always),
    "$alwaysFalse": _constant("$alwaysFalse", never),
}

FIELD_OPERATORS: dict[str, FieldOperator] = {
    "$eq": _comparing(comparison.equals),
    "$ne": _comparing(comparison.differs),
    "$gt": _comparing(comparison.ordering("$gt", operator.gt)),
    "$gte": _comparing(comparison.ordering("$gte", operator.ge)),
    "$lt": _comparing(comparison.ordering("$lt", operator.lt)),
    "$lte": _comparing(comparison.ordering("$lte", operator.le)),
    "$in": _comparing(comparison.is_among),
    "$nin": _comparing(lambda operand, collation: Negation(comparison.is_among(operand, collation))),
    "$not": _comparing(_not),
    "$exists": _single(elements.exists),
    "$type": _single(elements.has_type),
    "$all": _all,
    "$size": _single(_size),
    "$elemMatch": _comparing(element_match),
    "$regex": strings.regex_operator,
    "$options": strings.options_operator,
    "$mod": _single(numeric.has_remainder),
    "$bitsAllSet": _single(numeric.bit_test("$bitsAllSet", bit=0, found=False)),
    "$bitsAllClear": _single(numeric.bit_test("$bitsAllClear", bit=1, found=False)),
    "$bitsAnySet": _single(numeric.bit_test("$bitsAnySet", bit=1, found=True)),
    "$bitsAnyClear": _single(numeric.bit_test("$bitsAnyClear", bit=0, found=True)),
    **dict.fromkeys(["$geoWithin", "$within"], _region("$geoWithin", regions.within)),
    "$geoIntersects": _region("$geoIntersects", regions.intersects),
    # `parse` itself reads a well-placed `$near`, so one that gets here is an error.
    **dict.fromkeys(NEAR_OPERATORS, _single(_nested_near)),
}

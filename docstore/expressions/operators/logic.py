"""Comparisons, booleans, conditions, literals and variables."""

import operator as python
import random
from collections.abc import Callable
from typing import Any

from docstore.errors import failure
from docstore.expressions.arguments import as_array, read_fields, wrong
from docstore.expressions.compiler import (
    Evaluate,
    Slot,
    Variables,
    check_variable_name,
    compile_expression,
    constant,
    is_constant,
    is_true,
    precomputed,
)
from docstore.expressions.define import compile_operands, operator, special_form
from docstore.values.codec import Document
from docstore.values.collation import SIMPLE, Collation
from docstore.values.types import is_null


def _comparison(test: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def compare(left: Any, right: Any, collation: Collation = SIMPLE) -> bool:
        kind = type(left)
        # Python orders these as MongoDB does.
        if kind is type(right) and (kind is int or (kind is str and collation.is_simple)):
            return test(left, right)
        return test(collation.key(left), collation.key(right))

    return compare


for _name, _test in {
    "$eq": python.eq,
    "$ne": python.ne,
    "$gt": python.gt,
    "$gte": python.ge,
    "$lt": python.lt,
    "$lte": python.le,
}.items():
    operator(_name, pure=True)(_comparison(_test))


@operator("$cmp", pure=True)
def _cmp(left: Any, right: Any, collation: Collation = SIMPLE) -> int:
    first, second = collation.key(left), collation.key(right)
    return (first > second) - (first < second)


@operator("$not", pure=True)
def _not(value: Any) -> bool:
    return not is_true(value)


def _until(decisive: bool, spec: Any, variables: Variables) -> Evaluate:
    operands = compile_operands(spec, variables)
    if any(is_constant(operand) and is_true(operand({})) is decisive for operand in operands):
        return constant(decisive)

    def evaluate(document: Document) -> bool:
        for operand in operands:
            if is_true(operand(document)) is decisive:
                return decisive
        return not decisive

    return precomputed(evaluate, operands)


@special_form("$and", pure=True)
def _and(spec: Any, variables: Variables) -> Evaluate:
    return _until(False, spec, variables)


@special_form("$or", pure=True)
def _or(spec: Any, variables: Variables) -> Evaluate:
    return _until(True, spec, variables)


@special_form("$cond", pure=True)
def _cond(spec: Any, variables: Variables) -> Evaluate:
    if isinstance(spec, dict):
        required = {"if": 17080, "then": 17081, "else": 17082}
        fields = read_fields("$cond", spec, required, unknown=17083)
        spec = [fields[name] for name in required]
    operands = compile_operands(spec, variables)
    if len(operands) != 3:
        raise failure(16020, f"$cond takes 3 arguments, but got {len(operands)}")
    test, then, otherwise = operands
    return precomputed(
        lambda document: then(document) if is_true(test(document)) else otherwise(document), operands
    )


@special_form("$ifNull", pure=True)
def _if_null(spec: Any, variables: Variables) -> Evaluate:
    operands = compile_operands(spec, variables)
    if len(operands) < 2:
        raise failure(1257300, f"$ifNull takes at least 2 arguments, but got {len(operands)}")

    def evaluate(document: Document) -> Any:
        for operand in operands:
            if not is_null(value := operand(document)):
                break
        return value

    return precomputed(evaluate, operands)


@special_form("$switch", pure=True)
def _switch(spec: Any, variables: Variables) -> Evaluate:
    fields = read_fields("$switch", spec, {"branches": 40068}, ["default"], not_document=40060, unknown=40067)
    branches = []
    for branch in as_array(fields["branches"], 40061, "the branches of $switch"):
        required = {"case": 40064, "then": 40065}
        read_fields("a branch of $switch", branch, required, not_document=40062, unknown=40063)
        branches.append([compile_expression(branch[name], variables) for name in required])
    if not branches:
        raise failure(40068, "$switch needs at least one branch")
    default = compile_expression(fields["default"], variables) if "default" in fields else None

    def evaluate(document: Document) -> Any:
        for case, then in branches:
            if is_true(case(document)):
                return then(document)
        if default is None:
            raise failure(40066, "no branch of $switch matches, and it has no default")
        return default(document)

    return evaluate


@special_form("$let", pure=True)
def _let(spec: Any, variables: Variables) -> Evaluate:
    fields = read_fields("$let", spec, {"vars": 16876, "in": 16877}, not_document=16874, unknown=16875)
    if not isinstance(fields["vars"], dict):
        raise wrong(10065, "the vars of $let", "a document", fields["vars"])
    inner, bind = compile_bindings(fields["vars"], variables)
    body = compile_expression(fields["in"], inner)

    def evaluate(document: Document) -> Any:
        bind(document)
        return body(document)

    return evaluate


def compile_bindings(spec: Document, variables: Variables) -> tuple[Variables, Callable[[Document], None]]:
    """The variables with those of `spec` added, and a function that binds these from a document."""
    for name in spec:
        check_variable_name(name)
    slots = {name: Slot() for name in spec}
    bindings = [(slots[name], compile_expression(value, variables)) for name, value in spec.items()]

    def bind(document: Document) -> None:
        for slot, evaluate in bindings:
            slot.value = evaluate(document)

    return {**variables, **slots}, bind


@special_form("$literal", pure=True)
def _literal(spec: Any, variables: Variables) -> Evaluate:
    return constant(spec)


@special_form("$rand")
def _rand(spec: Any, variables: Variables) -> Evaluate:
    if spec not in ({}, []):
        raise wrong(3040501 if isinstance(spec, dict | list) else 10065, "the argument of $rand", "{}", spec)
    return lambda document: random.random()

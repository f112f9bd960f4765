"""Decorators that enter a function into the table of expressions.

`pure=True` declares that an operator depends only on its arguments and has no effect. It may then run once
for all the documents that give it the same arguments. Any other operator runs for each document.
"""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, Final, TypeVar

from docstore.errors import failure
from docstore.expressions.arguments import read_fields
from docstore.expressions.compiler import (
    EXPRESSIONS,
    PURE_EXPRESSIONS,
    Builder,
    Evaluate,
    Variables,
    collation_of,
    compile_expression,
    constant,
    precomputed,
)
from docstore.values.codec import Document
from docstore.values.types import is_null

Implementation = TypeVar("Implementation", bound=Callable[..., Any])

ABSENT: Final[Any] = object()
"""An optional argument that was not given. One that was given may still evaluate to null or MISSING."""


def special_form(name: str, *, pure: bool = False) -> Callable[[Builder], Builder]:
    """An operator that compiles its own argument, to bind variables or to leave a part unevaluated."""

    def register(build: Builder) -> Builder:
        EXPRESSIONS[name] = build
        (PURE_EXPRESSIONS.add if pure else PURE_EXPRESSIONS.discard)(name)
        return build

    return register


def operator(name: str, *, pure: bool = False) -> Callable[[Implementation], Implementation]:
    """A function of the values of `{name: [a, b, ...]}`. Its signature says how many it takes.

    One that compares values also takes the keyword `collation`.
    """

    def register(function: Implementation) -> Implementation:
        def build(spec: Any, variables: Variables) -> Evaluate:
            operands = compile_operands(spec, variables)
            _check_count(name, function, len(operands))
            return (apply if pure else _call)(collation_of(variables).bind(function), operands)

        special_form(name, pure=pure)(build)
        return function

    return register


def series_operator(name: str, *, pure: bool = False) -> Callable[[Implementation], Implementation]:
    """A function of any number of values. At the first null it gives null, and the rest go unevaluated."""

    def register(function: Implementation) -> Implementation:
        def build(spec: Any, variables: Variables) -> Evaluate:
            operands, bound = compile_operands(spec, variables), collation_of(variables).bind(function)

            def evaluate(document: Document) -> Any:
                values: list[Any] = []
                for operand in operands:
                    if is_null(value := operand(document)):
                        function(*values)  # An earlier value may be of the wrong type.
                        return None
                    values.append(value)
                return bound(*values)

            return precomputed(evaluate, operands) if pure else evaluate

        special_form(name, pure=pure)(build)
        return function

    return register


def named_operator(
    name: str,
    required: Mapping[str, int],
    optional: Mapping[str, Any] | None = None,
    lazy: Collection[str] = (),
    *,
    pure: bool = False,
    **codes: int,
) -> Callable[[Implementation], Implementation]:
    """A function of the values of `{name: {field: a, ...}}`, in the order that they are declared in.

    `required` and `codes` are as for `read_fields`, and `optional` gives defaults. A `lazy` field arrives as
    a function, to call if its value is needed.
    """
    defaults = optional or {}

    def register(function: Implementation) -> Implementation:
        def build(spec: Any, variables: Variables) -> Evaluate:
            fields = read_fields(name, spec, required, defaults, **codes)
            operands = {
                field: compile_expression(fields[field], variables)
                if field in fields
                else constant(defaults[field])
                for field in (*required, *defaults)
            }
            return (apply if pure else _call)(
                function, [_deferred(each) if field in lazy else each for field, each in operands.items()]
            )

        special_form(name, pure=pure)(build)
        return function

    return register


def _deferred(operand: Evaluate) -> Evaluate:
    return precomputed(lambda document: partial(operand, document), [operand])


def compile_operands(spec: Any, variables: Variables) -> list[Evaluate]:
    return [compile_expression(item, variables) for item in (spec if isinstance(spec, list) else [spec])]


def apply(function: Callable[..., Any], operands: list[Evaluate]) -> Evaluate:
    return precomputed(_call(function, operands), operands)


def _call(function: Callable[..., Any], operands: list[Evaluate]) -> Evaluate:
    # The usual counts are spelt out, because building a list for each document doubles the cost.
    match operands:
        case [only]:
            return lambda document: function(only(document))
        case [first, second]:
            return lambda document: function(first(document), second(document))
        case [first, second, third]:
            return lambda document: function(first(document), second(document), third(document))
    return lambda document: function(*[operand(document) for operand in operands])


def _check_count(name: str, function: Callable[..., Any], count: int) -> None:
    parameters = [it for it in inspect.signature(function).parameters.values() if it.name != "collation"]
    if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters):
        return
    least = sum(parameter.default is parameter.empty for parameter in parameters)
    if least == len(parameters) != count:
        raise failure(16020, f"{name} takes {least} argument{'s' * (least != 1)}, but got {count}")
    if not least <= count <= len(parameters):
        raise failure(28667, f"{name} takes {least} to {len(parameters)} arguments, but got {count}")

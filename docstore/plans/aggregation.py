"""The functions that a plan calls for MongoDB's aggregation expressions. Kernels may only speed them up."""

from collections.abc import Mapping
from typing import Any

from docstore.expressions import Variables, compile_expression
from docstore.plans.plan import Constant, Declined
from docstore.values import codec
from docstore.values.types import MISSING, as_document

Operands = Mapping[int | str, int | Constant]
"""Each operand by its position or name: the number of one of the call's arguments, or a constant."""


class Operator:
    """A pure operator as a function of the values that vary. In `argument`, "$0" stands for the first.

    `Operator("$add", ["$0", 1], ...)(2)` is 3. `operands` is None if the argument has any other shape.
    """

    def __init__(
        self, name: str, argument: Any, variables: Variables, operands: Operands | None = None
    ) -> None:
        self.name, self.argument, self.operands = name, argument, operands
        spec = {name: argument} if name != PATH else f"$0.{argument}"
        self._evaluate = compile_expression(spec, variables)
        self._identity = codec.encode({"": spec})
        self.__name__ = name if name != PATH else f"path[{argument}]"

    def __call__(self, *values: Any) -> Any:
        return self._evaluate(dict(zip(_NUMERALS, values, strict=False)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Operator) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)


PATH = "$path"
"""The name of the `Operator` that follows a dotted path, also through arrays."""

MOST_ARGUMENTS = 1000
_NUMERALS = tuple(map(str, range(MOST_ARGUMENTS)))


def first_case(*cases: Any) -> Any:
    """The value after the first True among conditions and values in turn, or else the last argument."""
    return next((value for holds, value in zip(cases[::2], cases[1::2], strict=False) if holds), cases[-1])


def as_root(value: Any) -> Any:
    if (fields := as_document(value)) is None:
        raise Declined("the new root is not always a document")
    return fields


def literal(value: Any) -> Constant:
    return _Literal(value) if isinstance(value, dict | list) else Constant(value)


class _Literal(Constant):
    """An array or a document. Its `repr` would not tell a long inside it from an int."""

    @property
    def _identity(self) -> object:
        return codec.encode({"": self.value})


ABSENT_VALUE, NULL = Constant(MISSING), Constant(None)

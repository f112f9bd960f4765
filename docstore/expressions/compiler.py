"""From an expression's specification to a function of the document."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from bson import Decimal128
from pymongo.errors import OperationFailure

from docstore.errors import Code, failure, unsupported
from docstore.expressions.arguments import wrong
from docstore.expressions.fields import follow, split_path
from docstore.values import clock
from docstore.values.codec import Document
from docstore.values.collation import SIMPLE, Collation
from docstore.values.numbers import NUMBER_TYPES
from docstore.values.types import MISSING, as_document

Variables = Mapping[str, Any]
Evaluate = Callable[[Document], Any]
Builder = Callable[[Any, Variables], Evaluate]

EXPRESSIONS: dict[str, Builder] = {}
"""Every operator by name. The modules of `docstore.expressions.operators` fill it."""

PURE_EXPRESSIONS: set[str] = set()
"""The operators that are declared to depend only on their arguments."""

UNSUPPORTED_EXPRESSIONS = frozenset({"$toHashedIndexKey"})
_UNSUPPORTED_VARIABLES = frozenset({"CLUSTER_TIME", "SEARCH_META", "USER_ROLES"})
_COLLATION = "$collation"  # No variable can have this name.

_FIRST_LETTER = re.compile(r"[a-z\x80-\U0010ffff]")
_NAME = re.compile(r"[a-zA-Z0-9_\x80-\U0010ffff]+")


class Slot:
    """Holds a variable that is set while the expression runs, such as `$$this`.

    Because of slots, a compiled expression must be used by one thread at a time.
    """

    __slots__ = ("value",)

    def __init__(self) -> None:
        self.value: Any = MISSING


def constant(value: Any) -> Evaluate:
    def evaluate(document: Document) -> Any:
        return value

    evaluate.is_constant = True  # type: ignore[attr-defined]
    return evaluate


def is_constant(evaluate: Evaluate) -> bool:
    return hasattr(evaluate, "is_constant")


def precomputed(evaluate: Evaluate, operands: list[Evaluate]) -> Evaluate:
    """If the operands are the same for every document, evaluate now, once. That may fail, as in MongoDB."""
    try:
        return constant(evaluate({})) if all(map(is_constant, operands)) else evaluate
    except OperationFailure:
        if _fails_late.get():
            return evaluate
        raise


@contextmanager
def failing_late() -> Iterator[None]:
    """Inside this context, an error in a constant is put off until the expression is evaluated."""
    token = _fails_late.set(True)
    try:
        yield
    finally:
        _fails_late.reset(token)


_fails_late = ContextVar("fails_late", default=False)


def is_true(value: Any) -> bool:
    """Only false, null, missing and zero are false: an empty string or array is true."""
    if value is True:
        return True
    if value is False or value is None or value is MISSING:
        return False
    if type(value) is Decimal128:
        return not value.to_decimal().is_zero()
    return type(value) not in NUMBER_TYPES or bool(value)


def compile_expression(spec: Any, variables: Variables | None = None) -> Evaluate:
    """Compile an expression to a function of a document.

    The function may give MISSING. What it gives may share parts with its input, so never change it.
    """
    variables = variables or {}
    if type(spec) is str and spec.startswith("$"):
        return _reference(spec, variables)
    if isinstance(spec, list):
        return _array(spec, variables)
    if (fields := as_document(spec)) is None:
        return constant(spec)
    if is_operator(fields):
        return _operation(fields, variables)
    return _object(fields, variables)


def as_constant(spec: Any, variables: Variables, code: int, subject: str) -> Any:
    """The value of an expression that must be the same for every document."""
    evaluate = compile_expression(spec, variables)
    if not is_constant(evaluate):
        raise wrong(code, subject, "a constant", spec)
    return evaluate({})


def is_operator(spec: Any) -> bool:
    return isinstance(spec, dict) and next(iter(spec), "").startswith("$")


def evaluate_let(let: Document | None, collation: Collation = SIMPLE) -> Variables:
    """A command's variables: its `let`, where each may use those before it, and one `$$NOW` for all of it."""
    variables = {"NOW": clock.now()}
    for name, spec in (let or {}).items():
        check_variable_name(name)
        variables[name] = compile_expression(
            spec, {**variables, "ROOT": _NO_DOCUMENT, _COLLATION: collation}
        )({})
    return variables


def with_collation(variables: Variables | None, collation: Collation) -> Variables:
    """The variables with a collation added, which is how it reaches every operator."""
    return {**(variables or {}), _COLLATION: collation}


def collation_of(variables: Variables | None) -> Collation:
    collation: Collation = variables.get(_COLLATION, SIMPLE) if variables else SIMPLE
    return collation


def check_variable_name(name: str) -> None:
    if name == "CURRENT":
        return
    if not (_FIRST_LETTER.match(name) and _NAME.fullmatch(name)):
        message = f"{name!r} cannot name a variable: use a lower-case letter, then letters, digits or _"
        raise failure(Code.FailedToParse, message)


_NO_DOCUMENT = object()


def _operation(spec: Document, variables: Variables) -> Evaluate:
    if len(spec) > 1:
        raise failure(15983, f"an expression has one operator and no other field, but got {list(spec)}")
    ((name, argument),) = spec.items()
    if name in UNSUPPORTED_EXPRESSIONS:
        raise unsupported(f"the expression {name}")
    if name not in EXPRESSIONS:
        raise failure(Code.InvalidPipelineOperator, f"there is no expression operator {name}")
    return EXPRESSIONS[name](argument, variables)


def _array(spec: list[Any], variables: Variables) -> Evaluate:
    items = [compile_expression(item, variables) for item in spec]
    return precomputed(
        lambda document: [None if (value := item(document)) is MISSING else value for item in items], items
    )


def _object(spec: Document, variables: Variables) -> Evaluate:
    for name in spec:
        if "." in name:
            raise failure(16412, f"the field name {name!r} in an expression cannot hold a dot")
        split_path(name, if_empty=15998)
    fields = [(name, compile_expression(field, variables)) for name, field in spec.items()]
    return precomputed(
        lambda document: {name: value for name, field in fields if (value := field(document)) is not MISSING},
        [field for _, field in fields],
    )


def _reference(spec: str, variables: Variables) -> Evaluate:
    """`$path`, `$$name` or `$$name.path`."""
    if spec == "$":
        raise failure(16872, "'$' alone is not a field path; use {'$literal': '$'} for the text")
    name, dot, path = (spec[2:] if spec.startswith("$$") else f"CURRENT.{spec[1:]}").partition(".")
    if not _NAME.fullmatch(name) or not (name[0].isupper() or _FIRST_LETTER.match(name)):
        raise failure(Code.FailedToParse, f"{spec!r} does not name a variable")
    parts = split_path(f"{name}.{path}")[1:] if dot else []
    if name == "ROOT" or (name == "CURRENT" and name not in variables):
        if variables.get("ROOT") is _NO_DOCUMENT:
            raise failure(4890500, f"a command's let has no document, so it cannot read {spec}")
        return _field(parts)
    value = _variable(name, variables)
    if not isinstance(value, Slot):
        return constant(follow(value, parts))
    if parts:
        return lambda document: follow(value.value, parts)
    return lambda document: value.value


def _variable(name: str, variables: Variables) -> Any:
    if name in variables:
        return variables[name]
    if name == "REMOVE":
        return MISSING
    if name == "NOW":
        return clock.now()
    if name in _UNSUPPORTED_VARIABLES:
        raise unsupported(f"the variable $${name}")
    raise failure(17276, f"the variable $${name} is not defined")


def _field(parts: list[str]) -> Evaluate:
    if len(parts) == 1:
        name = parts[0]
        return lambda document: document.get(name, MISSING)
    return lambda document: follow(document, parts)

"""Reading and checking the arguments of operators and stages. The numbers are MongoDB's error codes."""

from collections.abc import Collection, Mapping
from typing import Any

from pymongo.errors import OperationFailure

from docstore.errors import Code, failure
from docstore.values.codec import Document
from docstore.values.numbers import whole_number
from docstore.values.types import INT32, INT64, is_null, type_name


def wrong(code: int, subject: str, wanted: str, value: Any) -> OperationFailure:
    shown = "" if is_null(value) else f" {value!r:.60}"
    return failure(code, f"{subject} must be {wanted}, but got {type_name(value)}{shown}")


def read_fields(
    name: str,
    spec: Any,
    required: Mapping[str, int],
    optional: Collection[str] = (),
    *,
    not_document: int = Code.FailedToParse,
    unknown: int = Code.IDLUnknownField,
) -> Document:
    """Check an operator's document of named arguments, such as `{input: ..., as: ...}`.

    `required` maps each required name to the error code for its absence.
    """
    if not isinstance(spec, dict):
        raise wrong(not_document, f"the argument of {name}", "a document", spec)
    for field in spec:
        if field not in required and field not in optional:
            known = ", ".join([*required, *optional]) or "none"
            raise failure(unknown, f"{name} has no argument {field!r}; it takes {known}")
    for field, code in required.items():
        if field not in spec:
            raise failure(code, f"{name} needs the argument {field!r}")
    return spec


def as_string(value: Any, code: int, subject: str) -> str:
    if type(value) is not str:
        raise wrong(code, subject, "a string", value)
    return value


def as_array(value: Any, code: int, subject: str) -> list[Any]:
    if type(value) is not list:
        raise wrong(code, subject, "an array", value)
    return value


def as_int(value: Any, code: int, subject: str, bounds: range = INT32) -> int:
    """A number of any type that is whole and within the bounds."""
    whole = value if type(value) is int else whole_number(value)
    if whole is None or whole not in bounds:
        limits = "" if whole is None else f" from {bounds.start} to {bounds.stop - 1}"
        raise wrong(code, subject, f"a whole number{limits}", value)
    return whole


def as_long(value: Any, code: int, subject: str) -> int:
    return as_int(value, code, subject, INT64)

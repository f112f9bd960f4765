"""The argument of `$setWindowFields`, checked and read as plain data."""

from itertools import combinations
from typing import Any, Literal, NamedTuple

from docstore.errors import Code, failure
from docstore.expressions import Variables
from docstore.expressions.arguments import as_int, as_string, read_fields, wrong
from docstore.expressions.compiler import as_constant
from docstore.expressions.fields import split_path
from docstore.expressions.instants import TIME_UNITS
from docstore.query import compile_sort
from docstore.values.codec import Document
from docstore.values.numbers import Number, is_number, to_float
from docstore.values.order import sort_key


class Window(NamedTuple):
    """The neighbours of a document, by their distance from it. Both bounds are included.

    `documents` counts positions, and `range` measures along the sort field. None is unbounded.
    """

    kind: Literal["documents", "range"] = "documents"
    lower: Number | None = None
    upper: Number | None = None
    unit: str | None = None


class WindowCall(NamedTuple):
    """One output field, such as `{"$sum": "$n", "window": {"documents": [-2, 0]}}`."""

    function: str
    argument: Any
    window: Window | None  # None if the field names no window.
    sort_by: Document


class WindowFields(NamedTuple):
    partition_by: Any  # An expression.
    sort_by: Document
    outputs: dict[str, WindowCall]


def read_window_fields(spec: Any, variables: Variables) -> WindowFields:
    required = {"output": Code.IDLFailedToParse}
    fields = read_fields("$setWindowFields", spec, required, ["partitionBy", "sortBy"])
    sort_by = as_options(fields.get("sortBy", {}), "sortBy of $setWindowFields")
    compile_sort(sort_by, variables)
    outputs = as_options(fields["output"], "output of $setWindowFields")
    for short, long in combinations(sorted(map(split_path, outputs), key=len), 2):
        if long[: len(short)] == short:
            raise failure(6307900, f"the outputs {'.'.join(short)!r} and {'.'.join(long)!r} overlap")
    calls = {path: _read_call(path, call, sort_by, variables) for path, call in outputs.items()}
    return WindowFields(fields.get("partitionBy"), sort_by, calls)


def as_options(value: Any, subject: str, code: int = Code.TypeMismatch) -> Document:
    if not isinstance(value, dict):
        raise wrong(code, subject, "a document", value)
    return value


def as_unit(value: Any, subject: str) -> str:
    if as_string(value, Code.FailedToParse, subject) not in TIME_UNITS:
        raise wrong(Code.FailedToParse, subject, f"one of {', '.join(TIME_UNITS)}", value)
    return str(value)


def _read_call(path: str, spec: Any, sort_by: Document, variables: Variables) -> WindowCall:
    names = [
        name for name in as_options(spec, f"the output {path!r}", Code.FailedToParse) if name != "window"
    ]
    if len(names) != 1:
        message = f"the output {path!r} takes one window function and perhaps a window, but got {list(spec)}"
        raise failure(Code.FailedToParse, message)
    window = _read_window(spec["window"], sort_by, variables) if "window" in spec else None
    return WindowCall(names[0], spec[names[0]], window, sort_by)


def _read_window(spec: Any, sort_by: Document, variables: Variables) -> Window:
    fields = read_fields("a window", spec, {}, ["documents", "range", "unit"], unknown=Code.FailedToParse)
    if not fields:
        return Window()
    if set(fields) not in ({"documents"}, {"range"}, {"range", "unit"}):
        raise failure(Code.FailedToParse, "a window takes documents, or else a range and perhaps its unit")
    kind: Literal["documents", "range"] = "range" if "range" in fields else "documents"
    unit = as_unit(fields["unit"], "the unit of a window") if "unit" in fields else None
    if type(bounds := fields[kind]) is not list or len(bounds) != 2:
        raise wrong(Code.FailedToParse, f"{kind} of a window", "an array of two bounds", bounds)
    lower, upper = (_read_bound(bound, kind == "documents" or bool(unit), variables) for bound in bounds)
    if lower is not None and upper is not None and sort_key(lower) > sort_key(upper):
        raise failure(5339900, f"the lower bound of the window {bounds} is above its upper bound")
    if kind == "range":
        if len(sort_by) != 1:
            raise failure(5339902, "a range window needs a sortBy of one field")
        if to_float(*sort_by.values()) < 0:
            raise failure(8947401, "a range window needs an ascending sortBy")
    elif not sort_by and (lower, upper) != (None, None):
        raise failure(5339901, "a window of documents needs a sortBy")
    return Window(kind, lower, upper, unit)


def _read_bound(spec: Any, is_whole: bool, variables: Variables) -> Number | None:
    if spec in ("unbounded", "current"):
        return None if spec == "unbounded" else 0
    subject = "a bound of a window"
    if not is_number(bound := as_constant(spec, variables, Code.FailedToParse, subject)):
        raise wrong(Code.FailedToParse, subject, "'unbounded', 'current' or a number", bound)
    return as_int(bound, Code.FailedToParse, subject) if is_whole else bound

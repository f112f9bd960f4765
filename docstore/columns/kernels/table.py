"""The kernel of each call, and the calls whose containers need not be made."""

import inspect
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from functools import cache, partial
from operator import and_, or_
from typing import Any
from urllib.parse import urlparse, urlsplit

from docstore.columns.forms.column import (
    Column,
    Containers,
    Dictionary,
    Lists,
    Vector,
    constant,
    holds,
    is_constant,
    possible_kinds,
)
from docstore.columns.forms.objects import SCALARS
from docstore.columns.kernels import containers, dates, javascript, rounding, timestamps, urls
from docstore.columns.kernels.aggregation import documents
from docstore.columns.kernels.aggregation import logic as aggregation_logic
from docstore.columns.kernels.aggregation.table import apply_operator
from docstore.columns.kernels.operators import calculate, compare, convert, logic, negative
from docstore.plans.aggregation import Operator, as_root, first_case
from docstore.plans.operations import COMPARISONS
from docstore.plans.plan import Call
from docstore.values.types import Missing

_COLLECTIONS = (Counter, set, frozenset, list, tuple)
# Python is quicker than the other kernels on the distinct values of one dictionary.
_FOR_DICTIONARIES: tuple[object, ...] = ("and", "or", "default", "exists", as_root, urlparse, urlsplit)
_FOR_DICTIONARIES += (*javascript.FOR_DICTIONARIES, datetime.fromisoformat, datetime.strptime)


def as_containers(call: Call, arguments: list[Column]) -> Containers | None:
    """A call that makes a container, and cannot fail, waits until its result is needed."""
    function = call.function
    if function == "{?}":
        return documents.document_of(call.keywords, arguments)
    if function in ("{,}", "{:}"):
        is_safe = all(map(is_hashable, arguments[:: 2 if function == "{:}" else 1]))
    elif function in _COLLECTIONS and len(arguments) == 1 and not call.keywords:
        is_safe = _is_collection(arguments[0], function)
    else:
        is_safe = function in ("{}", "()", "[]")
    return Containers(function, call.keywords, tuple(arguments)) if is_safe and arguments else None


def _is_collection(column: Column, kind: Any) -> bool:
    if isinstance(column, Containers):
        if column.function in ("{}", "{:}"):
            return kind is Counter
        return column.function in ("[]", "()") and all(map(is_hashable, column.arguments))
    return isinstance(column, Lists) and is_hashable(column.items)


def is_hashable(column: Column) -> bool:
    if isinstance(column, Containers):
        return column.function == "()" and all(map(is_hashable, column.arguments))
    return all(kind in SCALARS and kind.__hash__ is not None for kind in possible_kinds(column))


def _is_none(column: Column, other: Column, /) -> Column | None:
    is_never = not isinstance(column, Dictionary) and other.kinds == {type(None)}
    return constant(False, len(column)) if is_never else None


def _default(column: Column, default: Column, /) -> Column | None:
    if not holds(column, Missing):
        return column
    return documents.or_null(column) if default.kinds == {type(None)} else None


def _attribute(owner: Column, name: Column, /) -> Column | None:
    kernels = (
        urls.part,
        dates.time_part,
        dates.duration_part,
        timestamps.generation_time,
        timestamps.time_tuple_part,
    )
    return next(filter(None, (kernel(owner, name) for kernel in kernels)), None)


KERNELS: dict[object, Callable[..., Column | None]] = {
    **containers.KERNELS,
    **dates.KERNELS,
    **timestamps.KERNELS,
    **javascript.KERNELS,
    "floor_date": rounding.floor_date,
    **{name: partial(compare, name) for name in COMPARISONS},
    **{name: partial(calculate, name) for name in ("+", "-", "*", "/", "//", "%")},
    **{kind: partial(convert, kind) for kind in (int, float)},
    **{parser: partial(urls.parse, parser) for parser in (urlparse, urlsplit)},
    first_case: aggregation_logic.first_case,
    as_root: lambda column, /: column if column.kinds == {dict} else None,
    "negative": negative,
    "and": partial(logic, and_),
    "or": partial(logic, or_),
    "not": lambda column, /: Vector(bool, ~column.truth()),
    "is": _is_none,
    "attribute": _attribute,
    "field": lambda owner, name, /: containers.field(owner, name) or _attribute(owner, name),
    "exists": lambda column, /: None if holds(column, Missing) else constant(True, len(column)),
    "default": _default,
    "immutable": lambda column, /: column if isinstance(column, Vector) else None,
    "type": lambda column, /: constant(column.kind, len(column)) if isinstance(column, Vector) else None,
    bool: lambda column, /: Vector(bool, column.truth()),
    len: lambda column, /: Vector(int, column.lengths) if isinstance(column, Lists) else None,
}
_signature = cache(inspect.signature)


def vectorised(call: Call, arguments: list[Column]) -> Column | None:
    if isinstance(call.function, Operator):
        return apply_operator(call, call.function, arguments)
    kernel = KERNELS.get(call.function)
    if kernel is None or (call.function not in _FOR_DICTIONARIES and _is_one_dictionary(arguments)):
        return None
    split = len(arguments) - len(call.keywords)
    named = dict(zip(call.keywords, arguments[split:], strict=True))
    try:
        _signature(kernel).bind(*arguments[:split], **named)
    except TypeError:
        return None
    return kernel(*arguments[:split], **named)


def _is_one_dictionary(arguments: list[Column]) -> bool:
    codes = {id(it.codes) if isinstance(it, Dictionary) else None for it in arguments if not is_constant(it)}
    return len(codes) <= 1 and None not in codes

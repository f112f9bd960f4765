"""Which of a library's functions a plan may call."""

import operator
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, MethodType
from typing import Any

from docstore.plans import library
from docstore.plans.python.purity import Impure
from docstore.plans.python.purity.dataflow import reaches

# They are pure, but tell a document's dicts from plain ones, or one call's result from another's.
_REVEALING = (type, object, hasattr, callable, operator.is_, operator.is_not)


def is_from_library(value: Any) -> bool:
    if type(value) in (BuiltinFunctionType, MethodDescriptorType, operator.itemgetter):
        return True
    module = (
        getattr(value, "__module__", None) if isinstance(value, type | FunctionType | MethodType) else None
    )
    if library.is_decorated(value):
        module = value.__module__
    return library.is_known_module(module or "")


def is_pure_call(function: Any, argument_count: int = 0) -> bool:
    """Whether it is a library call that changes nothing, not even its arguments."""
    if not is_from_library(function) or any(function is it for it in _REVEALING):
        return False
    name = getattr(function, "__name__", "")
    reads_clock = argument_count < library.fewest_arguments(function)
    if name in library.MUTATORS or reads_clock:
        return False
    try:
        reaches({"map": function}, {}, may_emit=True)
    except Impure:
        return False
    return True

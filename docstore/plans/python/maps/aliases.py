"""Which containers a map may change. An expression is a snapshot, and misses a change to what it holds."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qs, parse_qsl

from docstore.plans.operations import COMPARISONS
from docstore.plans.plan import Call, Constant, Expression
from docstore.plans.python.maps.containers import Changeable
from docstore.plans.python.maps.plan_calls import AfterChange
from docstore.plans.python.symbolic.semantics import Restart
from docstore.plans.python.symbolic.state import State
from docstore.plans.python.symbolic.symbols import Symbol, Unsupported, describe, outlives_the_call

# A list, dict or set that one of these gives is a new one, which nothing else refers to.
_MAKERS = (
    *(".split", ".rsplit", ".splitlines", ".findall", ".copy", "+", "*"),
    *(list, sorted, dict, set, Counter, re.split, re.findall, parse_qs, parse_qsl),
)
# What these give may hold an argument's items, but neither the argument itself nor a view of it.
_KEEP_NO_ARGUMENT = (
    *COMPARISONS,
    *("in", "not", "+", "-", "*", "%", "&", "|", "^", "item", "unpack", "immutable", ".join", ".format"),
    *(all, any, bool, dict, format, frozenset, isinstance, len, list, repr, set, sorted, str, tuple, Counter),
    *(".copy", ".count", ".index", ".most_common", ".union", ".intersection", ".difference"),
)
_KEEP_NO_FIRST_ARGUMENT = (".get", AfterChange, sum)


class Aliases:
    def __init__(self) -> None:
        self._made_by: dict[int, tuple[Expression, Call]] = {}  # Each result of a maker, by its id.
        self._changed_later: set[Call] = set()
        self._captured: dict[int, Symbol] = {}  # Containers that an expression may hold, by their ids.

    def note_arguments(self, function: Any, arguments: Sequence[Symbol]) -> None:
        """Note the containers that the call's result may refer to."""
        only_reads_first = function in _KEEP_NO_FIRST_ARGUMENT or type(function) in _KEEP_NO_FIRST_ARGUMENT
        only_reads_all = function in _KEEP_NO_ARGUMENT or (function in (min, max) and len(arguments) == 1)
        for position, argument in enumerate(arguments):
            if not isinstance(argument, Expression):
                held = State(argument).objects
                if only_reads_all or (only_reads_first and position == 0):
                    held.pop(id(argument), None)
                self._captured |= held

    def symbol_for_result(self, call: Call, result: Expression) -> Symbol:
        if call.function in _MAKERS or _is_slice(call):
            if call in self._changed_later:
                return Changeable(result)
            self._made_by[id(result)] = result, call
        return result

    def check_can_change(self, container: Symbol) -> None:
        """The first change to a call's new container starts the run again, with that as a `Changeable`."""
        if id(container) in self._made_by:
            self._changed_later.add(self._made_by[id(container)][1])
            raise Restart
        if id(container) in self._captured:
            raise Unsupported(f"changes {describe(container)} that another value may hold", "change it first")
        if isinstance(container, Constant):
            raise outlives_the_call(container)


def _is_slice(call: Call) -> bool:
    index = call.arguments[-1] if call.function == "item" else None
    return (
        type(index.value) is slice
        if isinstance(index, Constant)
        else getattr(index, "function", None) is slice
    )

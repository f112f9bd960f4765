"""The user's helper functions. One is stepped into, so that its work is done on whole columns, if it can be.

Otherwise a pure one is *opaque*: the plan calls it, once for each distinct combination of its arguments."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType, MethodType
from typing import Any

from docstore.plans import library
from docstore.plans.python.bytecode import control_flow
from docstore.plans.python.maps.plan_calls import Helper
from docstore.plans.python.promises import calls_the_job, is_promised, pure
from docstore.plans.python.purity import may_change_arguments, why_impure
from docstore.plans.python.symbolic.paths import TooMuchEffort
from docstore.plans.python.symbolic.semantics import Restart
from docstore.plans.python.symbolic.symbols import Outside, Unsupported, describe


class UnknownCall(Unsupported):
    """A call of a library's function that is not known to be pure."""

    def __init__(self, function: Any) -> None:
        name, advice = describe(Outside(function)), "remove that call, or store its result in a field"
        if function is pure:
            advice = "call it once, outside map"
        super().__init__(
            f"calls {name}", library.promise_advice(name) if library.could_be_pure(function) else advice
        )


class Helpers:
    """Decides, for one map, which helpers are stepped into and which are opaque."""

    def __init__(self) -> None:
        self._pure: dict[object, tuple[Any, Helper | None]] = {}  # Holding a function keeps its id in use.
        self._opaque: set[Helper] = set()
        self._entered: list[Any] = []
        self._branching: list[Any] = []

    def if_pure(self, function: Any) -> Helper | None:
        """The function as a plan would call it, or None if it is not pure."""
        key = (id(function.__func__), id(function.__self__)) if type(function) is MethodType else id(function)
        if key not in self._pure:
            is_pure = why_impure({"map": function}, {}, may_emit=False) is None
            self._pure[key] = function, Helper(function, may_change_arguments(function)) if is_pure else None
        return self._pure[key][1]

    def if_opaque(self, function: Any) -> Helper | None:
        """The helper, if it is opaque. Stepping into one with a `try` would call each operation twice."""
        if is_promised(function) or (
            type(function) is FunctionType and control_flow.has_try(function.__code__)
        ):
            return self.if_pure(function)
        helper = self.if_pure(function) if self._opaque else None
        return helper if helper in self._opaque else None

    @contextmanager
    def stepping_into(self, function: Any) -> Iterator[None]:
        """If a pure helper turns out to be unsupported, make it opaque and start planning again."""
        self._entered.append(function)
        try:
            yield
        except TooMuchEffort:
            raise
        except Unsupported as why:
            if helper := self.if_pure(function):
                self._opaque.add(helper)
                raise Restart from None
            if not isinstance(why, UnknownCall) and not calls_the_job(function):
                why.advice = library.promise_advice(describe(Outside(function)))
            raise
        finally:
            self._entered.pop()

    def note_branch(self) -> None:
        self._branching += self._entered[:1]

    def make_branching_ones_opaque(self) -> None:
        self._opaque.update(filter(None, map(self.if_pure, self._branching)))

"""What the calls on `js` mean in both map and reduce. Each method takes the interpreter, then symbols."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from docstore.plans.javascript.translation import arrays
from docstore.plans.plan import Constant
from docstore.plans.python.symbolic.interpreter import Interpreter
from docstore.plans.python.symbolic.symbols import (
    FunctionSymbol,
    Intrinsic,
    Outside,
    Symbol,
    Unsupported,
    has_rest,
)
from docstore.values.types import MISSING

UNDEFINED = Constant(MISSING)


@dataclass(frozen=True, eq=False)
class Spread:
    """`...source`, among the arguments of a call or the items of an array."""

    source: Symbol


class _Js(SimpleNamespace):
    """The `js` of a translated function."""


class Meaning:
    """Each public method is what `js.name(...)` does in a translated function."""

    def __init__(self) -> None:
        names = (name for name in dir(self) if not name.startswith("_"))
        self.js = _Js(**{name: Intrinsic(getattr(self, name)) for name in names})

    def undefined(self, run: Interpreter) -> Symbol:
        return UNDEFINED

    def number(self, run: Interpreter, value: Constant) -> Symbol:
        return value

    def spread(self, run: Interpreter, source: Symbol) -> Symbol:
        return Spread(source)

    def throw(self, run: Interpreter) -> Symbol:
        run.fail()

    def same_end(self, run: Interpreter, before: Symbol, now: Symbol) -> Symbol:
        """Refuse a loop that has moved its own end, as by `list.pop()` in a loop up to `list.length`."""
        if before != now:
            raise Unsupported("changes the length of what it loops over")
        return UNDEFINED

    def invoke(self, run: Interpreter, function: Symbol, arguments: list[Symbol]) -> Symbol:
        """Call one of the job's own functions. It gets as many arguments as it names."""
        if not isinstance(function, FunctionSymbol) or any(isinstance(it, Spread) for it in arguments):
            raise Unsupported("calls a function in an unusual way")
        count = function.code.co_argcount
        return run.call(function, *(arguments + [UNDEFINED] * count)[:count])

    def method(self, run: Any, owner: Symbol, method: Constant, arguments: list[Symbol]) -> Symbol:
        raise NotImplementedError

    def length(self, run: Any, array: Symbol) -> Symbol:
        raise NotImplementedError

    def _step_through(self, run: Any, function: Callable[..., Any], array: Symbol, *others: Symbol) -> Symbol:
        """Run one of the functions in `arrays`."""
        length = self.length(run, array)
        result = run.call(FunctionSymbol(function.__code__, function), Outside(self.js), array, *others)  # type: ignore[arg-type]
        self.same_end(run, length, self.length(run, array))
        return result

    def _with_callback(self, run: Interpreter, array: Symbol, name: str, arguments: list[Symbol]) -> Symbol:
        """The result of a method such as `forEach`, or None if the call is not one of those."""
        if not arguments or not isinstance(callback := arguments[0], FunctionSymbol):
            return None
        if name in arrays.WITH_CALLBACK:
            return self._step_through(run, arrays.WITH_CALLBACK[name], array, callback)
        if name == "flatMap":
            return self.method(run, self._with_callback(run, array, "map", arguments), Constant("flat"), [])
        if name == "reduce" and len(arguments) == 2:
            return self._step_through(run, arrays.fold, array, callback, arguments[1], Constant(0.0))
        if name == "reduce" and isinstance(array, list) and array and not has_rest(array[:1]):
            return self._step_through(run, arrays.fold, array, callback, array[0], Constant(1.0))
        raise Unsupported(f"gives a function to {name}")


def whole_number(symbol: Symbol) -> int | None:
    is_whole = isinstance(symbol, Constant) and type(symbol.value) in (int, float) and symbol.value % 1 == 0
    return int(symbol.value) if is_whole else None

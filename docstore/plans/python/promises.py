"""`docstore.pure`: the user's promise about a function that docstore cannot see into."""

from collections.abc import Callable
from functools import update_wrapper
from types import MethodType
from typing import Any, Generic, ParamSpec, TypeVar

from docstore.plans.library import CACHED_FUNCTION
from docstore.plans.python.reachable import Reachable

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


class pure(Generic[_Parameters, _Result]):
    """Promises that a helper's result depends only on its arguments, and that nobody changes that result.

    Write `parse = docstore.pure(user_agents.parse)`, or use it as a decorator. Columns then call the helper
    once for each distinct argument, and workers and incremental reports accept it."""

    __wrapped__: Callable[_Parameters, _Result]

    def __init__(self, function: Callable[_Parameters, _Result]) -> None:
        if not callable(function):
            raise TypeError(f"pure takes a function, as in docstore.pure(parse), not {function!r:.80}")
        self.__name__ = type(function).__name__  # For a callable that has no name to copy.
        update_wrapper(self, function, updated=())

    def __call__(self, /, *arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        return self.__wrapped__(*arguments, **keywords)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        is_method = instance is not None and hasattr(type(self.__wrapped__), "__get__")
        return MethodType(self, instance) if is_method else self

    def __reduce__(self) -> tuple[Any, ...]:
        return pure, (self.__wrapped__,)


def is_promised(callee: Any) -> bool:
    """Whether it is a `pure` function, also as a method or inside a cache."""
    if type(callee) is MethodType:
        return is_promised(callee.__func__)
    return type(callee) is pure or (type(callee) is CACHED_FUNCTION and is_promised(callee.__wrapped__))


def calls_the_job(function: Any) -> bool:
    """Whether its code, or that of a helper, names `emit` or `increment_counter`. No promise covers those."""
    names = Reachable([function], {}).code
    return any(not {"emit", "increment_counter"}.isdisjoint(it.globals | it.attributes) for it in names)

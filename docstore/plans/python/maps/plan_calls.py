"""Functions that this front end puts into plans. Each is called once for each distinct set of arguments."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from operator import is_
from types import NoneType
from typing import Any, NoReturn

from docstore.plans.operations import python_function
from docstore.plans.plan import Call, Declined
from docstore.plans.python.holdings import IMMUTABLE
from docstore.plans.python.promises import is_promised
from docstore.plans.sharing import DICTS, Promised, copied, is_container, leads_to_a_class, promised, survey

_KEYS = frozenset({str, bytes, int, bool, NoneType})  # Two of one type are the same if they are equal.
_MOST_REMEMBERED = 100_000


class Helper:
    """A function that is known, or promised, to be pure, as a plan calls it.

    A pure function may still change its arguments, which documents share. So it gets copies of containers,
    and the plan declines if it changes one. A class or an enum's member cannot be copied, and is never
    given to a function that `may_change_arguments`."""

    def __init__(self, function: Callable[..., Any], may_change_arguments: bool) -> None:
        self.function, self._may_change_arguments = function, may_change_arguments
        self.__name__: str = getattr(function, "__name__", type(function).__name__)
        # A promised function is usually slow, and a plan may call it in several places and for each part.
        self._remembered = (
            lru_cache(_MOST_REMEMBERED, typed=True)(self._promised) if is_promised(function) else None
        )

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        given = [*arguments, *keywords.values()]
        if _KEYS.issuperset(map(type, given)):
            return (self._remembered or self.function)(*arguments, **keywords)
        function = self._promised if self._remembered else self.function
        if not keywords and all(map(_is_flat, arguments)):  # The usual case, made quick.
            own = [it.copy() if type(it) is list else it for it in arguments]
            try:
                return function(*own)
            finally:
                self._check_unchanged(all(map(_has_same_items, own, arguments)))
        if self._may_change_arguments:
            self._check_shares_no_class(given)
        if not any(map(is_container, map(type, given))) or (contents := survey(given)).is_frozen:
            return function(*arguments, **keywords)
        # A document's dicts answer to attributes, and the ones in columns do not.
        if not contents.kinds.isdisjoint(DICTS):
            raise Declined(f"map passes a dict to {self.__name__}: pass it the fields that it needs")
        own_arguments, own_keywords = copied(arguments), copied(keywords)
        try:
            return function(*own_arguments, **own_keywords)
        finally:
            self._check_unchanged(repr((own_arguments, own_keywords)) == repr((arguments, keywords)))

    def _check_shares_no_class(self, given: list[Any]) -> None:
        for kind in filter(leads_to_a_class, survey(given).kinds):
            what = "a class" if issubclass(kind, type) else f"a {kind.__name__}"
            raise Declined(f"{self.__name__} could change {what} that documents share: pass it plain values")

    def _check_unchanged(self, is_unchanged: bool) -> None:
        if not is_unchanged:
            raise Declined(f"{self.__name__} changes its argument: have it work on a copy")

    def _promised(self, /, *arguments: Any, **keywords: Any) -> Any:
        return promised(self.function(*arguments, **keywords))

    def __repr__(self) -> str:
        return f"{self.__name__} at {id(self):x}"

    def __reduce__(self) -> tuple[Any, ...]:
        return Helper, (self.function, self._may_change_arguments)


def _is_flat(value: Any) -> bool:
    return IMMUTABLE.issuperset(map(type, value)) if type(value) is list else type(value) in IMMUTABLE


def _has_same_items(own: Any, given: Any) -> bool:
    return own is given or (len(own) == len(given) and all(map(is_, own, given)))


@dataclass(frozen=True)
class ErrorOf:
    """Gives the class of the exception that a call raises, or None. `call` has no arguments of its own."""

    call: Call

    @property
    def __name__(self) -> str:
        return f"error of {getattr(self.call.function, '__name__', self.call.function)}"

    def __call__(self, *values: Any) -> type[Exception] | None:
        try:
            python_function(self.call, [[value] for value in values])(*values)
        except Declined:
            if (
                (name := self._attribute(values))
                and type(values[0]) not in (dict, Promised)
                and not hasattr(values[0], name)
            ):
                return AttributeError
            raise
        except Exception as error:
            return type(error)
        return None

    def _attribute(self, values: tuple[Any, ...]) -> str | None:
        function = self.call.function
        if function in ("attribute", "field"):
            return str(values[1])
        return function[1:] if isinstance(function, str) and function.startswith(".") else None


@dataclass(frozen=True)
class AfterChange:
    """Calls a method on a copy of a container. It gives the changed copy, and the method's result."""

    method: str

    @property
    def __name__(self) -> str:
        return f"after {self.method.strip('_')}"

    def __call__(self, container: Any, /, *arguments: Any, **keywords: Any) -> tuple[Any, Any]:
        if type(container) not in (list, set, dict, Counter):
            raise Declined(f"map changes a {type(container).__name__}: build a new value instead")
        changed = container.copy()
        return changed, getattr(changed, self.method)(*arguments, **keywords)


class AbsentField(KeyError, AttributeError):
    """What reading a field that the document lacks raises."""


def is_caught(error: type[Exception], caught: Any) -> bool:
    if error is KeyError and issubclass(AbsentField, caught) and not issubclass(KeyError, caught):
        raise Declined("map catches a missing key as an AttributeError: catch KeyError too")
    return issubclass(error, caught)


def joined(lists: list[list[Any]]) -> list[Any]:
    return list(chain.from_iterable(lists))


def raises() -> NoReturn:
    raise Declined("map raises an exception for some documents: leave them out with an if or a query")

"""`value.count` and `key.day` in reduce and finalize. Only a function that needs them pays for them."""

from collections.abc import Callable
from itertools import chain
from operator import attrgetter
from typing import Any

from docstore.plans.python.holdings import levels
from docstore.plans.python.reachable import Reachable
from docstore.values.records import with_records, without_records


class FieldAccess:
    """What a function's code, with its helpers', shows of its use of attributes."""

    def __init__(self, function: Any) -> None:
        graph = Reachable([function], {})
        self._fields = frozenset().union(*(it.fields for it in graph.code))
        self._may_use_any = any(
            it.sets_attributes or not {"getattr", "attrgetter"}.isdisjoint(it.globals | it.attributes)
            for it in graph.code
        ) or attrgetter in map(type, graph.objects.values())

    def is_used_on(self, *arguments: Any) -> bool:
        """Whether the function may read a field of these arguments as an attribute.

        `date.year` and `value.count` look alike in code, so it checks for a dict with such a field."""
        if not self._fields and not self._may_use_any:
            return False
        for level in levels(arguments):
            if dict in map(type, level):
                names = chain.from_iterable([it for it in level if type(it) is dict])
                if self._may_use_any or not self._fields.isdisjoint(names):
                    return True
        return False


def with_field_access(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """The function gets dicts that also read by attribute, and its result holds plain ones again."""
    return lambda key, argument: without_records(function(with_records(key), with_records(argument)))

"""The array position that `$` stands for in an update or a projection: the one that the filter matched."""

from collections.abc import Callable

from docstore.expressions import Variables
from docstore.query.filters.parser import Scope, parse
from docstore.values.codec import Document

# Where several conditions match array elements, MongoDB keeps the last in this order, then in path order.
_ORDER = [
    *("$elemMatch", "$elemMatch of values", "$size", "$eq", "$lte", "$lt", "$gt", "$gte", "$regex", "$mod"),
    *("$exists", "$in", "$bitsAllSet", "$bitsAllClear", "$bitsAnySet", "$bitsAnyClear", "$type"),
]


def compile_position(filter: Document, variables: Variables | None) -> Callable[[Document], int | None]:
    conditions = [
        (_ORDER.index(condition.operator), path, number, condition)
        for number, (_, path, condition, _) in enumerate(parse(filter, Scope(variables)))
        if condition and condition.operator in _ORDER
    ]
    conditions.sort(reverse=True)

    def position(document: Document) -> int | None:
        found = (condition.position(document, path.split(".")) for _, path, _, condition in conditions)
        return next((position for position in found if position is not None), None)

    return position

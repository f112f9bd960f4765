"""The array position that `$` stands for in an update or a projection: the one that the filter matched."""

from collections.abc import Callable

from docstore.query.filters import Filter
from docstore.query.filters.conditions import Condition, ElementCondition
from docstore.values.codec import Document

# Where several conditions match array elements, MongoDB keeps the last in this order, then in path order.
_ORDER = [
    *("$elemMatch", "$elemMatch of values", "$size", "$eq", "$lte", "$lt", "$gt", "$gte", "$regex", "$mod"),
    *("$exists", "$in", "$bitsAllSet", "$bitsAllClear", "$bitsAnySet", "$bitsAnyClear", "$type"),
    *("$geoWithin", "$geoIntersects"),
]


def _rank(condition: Condition) -> int:
    is_on_values = isinstance(condition, ElementCondition) and condition.is_on_values
    return _ORDER.index("$elemMatch of values" if is_on_values else condition.operator)


def compile_position(filter: Filter) -> Callable[[Document], int | None]:
    conditions = [
        (_rank(clause.condition), clause.path, number, clause.condition)
        for number, clause in enumerate(filter.clauses)
        if clause.condition and clause.operator in _ORDER
    ]
    conditions.sort(reverse=True)

    def position(document: Document) -> int | None:
        found = (condition.position(document, path.split(".")) for _, path, _, condition in conditions)
        return next((position for position in found if position is not None), None)

    return position

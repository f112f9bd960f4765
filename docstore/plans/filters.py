"""A query filter as a plan's expression. Each field's condition is still judged by `docstore.query`."""

from collections.abc import Callable, Iterable

from docstore.javascript import Where
from docstore.plans.plan import Call, Constant, Declined, Expression, Field, Path, call
from docstore.query import Filter
from docstore.query.filters.clauses import Clause
from docstore.query.filters.conditions import Condition
from docstore.values.codec import Document


def lower_filter(filter: Filter) -> Expression | None:
    """None matches every document."""
    if not filter.collation.is_simple:
        raise Declined("columns compare text by its bytes, and not by a collation")
    return _all_of(map(_lower, filter.clauses)) if filter.clauses else None


def _lower(clause: Clause) -> Expression:
    if clause.condition:
        return lower_condition(Field(tuple(clause.path.split(".")), "any"), clause.condition)
    if isinstance(clause.matches, Where):
        from docstore.plans.javascript.lowering import lower_where  # Other filters need no translator.

        return lower_where(clause.matches)
    if clause.operator not in ("$or", "$nor"):
        raise Declined(f"the query uses {clause.operator}: say it with conditions on fields")
    any_branch = Call("or", tuple(_all_of(map(_lower, branch)) for branch in clause.branches))
    return call("not", any_branch) if clause.operator == "$nor" else any_branch


def lower_condition(value: Expression, condition: Condition, inside: Path = ()) -> Expression:
    """A condition with the simple collation, on a value or on a path `inside` it."""
    if condition.operator == "$not":
        return call("not", _all_of(lower_condition(value, inner, inside) for inner in condition.operand))
    return call(
        "matches",
        value,
        Constant({condition.operator: condition.operand}),
        *[Constant(inside)] * bool(inside),
    )


def _all_of(tests: Iterable[Expression]) -> Expression:
    first, *others = list(tests) or [Constant(True)]
    return call("and", first, *others) if others else first


def plain_projection(projection: Document | None) -> Callable[[str], bool] | None:
    """Whether it keeps a top-level field, if all it does is to keep or drop those."""
    flags = projection or {}
    if not all(type(flag) in (int, bool) and not set(name) & set(".$") for name, flag in flags.items()):
        return None
    others = {bool(flag) for name, flag in flags.items() if name != "_id" or len(flags) == 1}
    if len(others) > 1:  # An error, which the rows report.
        return None
    return lambda name: bool(flags.get(name, name == "_id" or others != {True}))

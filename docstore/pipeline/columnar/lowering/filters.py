"""`$match`. Each field's condition is still judged by `docstore.query`."""

from docstore.pipeline.columnar.lowering.builder import Builder
from docstore.pipeline.columnar.lowering.expressions import apply
from docstore.pipeline.columnar.steps import Match
from docstore.plans.filters import lower_condition
from docstore.plans.plan import Constant, Declined, Expression, Field, call
from docstore.query import Clause, Filter, Scope
from docstore.query.filters.conditions import Condition
from docstore.values.codec import Document


def match(plan: Builder, spec: Document) -> None:
    """As on rows, `$expr` sees only the documents that have passed the clauses before it."""
    clauses = Filter(spec, Scope(plan.surroundings.variables)).clauses
    if plain := [clause for clause in clauses if not clause.runs_code]:
        plan.add(Match, _all_of(plan, plain))
    for clause in clauses:
        if clause.runs_code:
            plan.add(Match, _test(plan, clause))


def _all_of(plan: Builder, clauses: list[Clause]) -> Expression:
    first, *others = [_test(plan, clause) for clause in clauses] or [Constant(True)]
    return call("and", first, *others) if others else first


def _test(plan: Builder, clause: Clause) -> Expression:
    if clause.operator == "$expr":
        return plan.scope.condition(clause.operand)
    if clause.operator in ("$or", "$nor"):
        any_branch = call("or", *(_all_of(plan, branch) for branch in clause.branches))
        return call("not", any_branch) if clause.operator == "$nor" else any_branch
    if not clause.condition:
        raise Declined(f"columns have no {clause.operator}")
    value, rest = plan.reach(clause.path)
    is_joined = isinstance(value, Field) and value.path in plan.joined and not rest
    if is_joined and (test := _by_length(plan.scope.lower({"$size": f"${clause.path}"}), clause.condition)):
        return test
    return lower_condition(value, clause.condition, rest)


def _by_length(length: Expression, condition: Condition) -> Expression | None:
    """A condition such as `{"$ne": []}` on a join's array, as a test of its length. It reads no document."""
    match condition.operator, condition.operand:
        case "$eq", []:
            return apply("$eq", length, Constant(0))
        case "$size", int(size):
            return apply("$eq", length, Constant(size))
        case "$not", [negated]:
            test = _by_length(length, negated)
            return test and call("not", test)
    return None

"""A parsed filter is a list of clauses. These are the ways to join them."""

from operator import attrgetter
from typing import NamedTuple

from docstore.query.filters.comparison import equals_any
from docstore.query.filters.conditions import Condition, Test, all_of, any_of


class Clause(NamedTuple):
    """One of the demands that a filter makes, all of which a document has to meet."""

    matches: Test
    path: str = ""
    condition: Condition | None = None
    runs_code: bool = False


def predicate(clauses: list[Clause]) -> Test:
    """`$expr` and `$where` go last: they are slow, and may fail on documents that the rest rules out."""
    if len(clauses) == 1:
        return clauses[0].matches
    return all_of([clause.matches for clause in sorted(clauses, key=attrgetter("runs_code"))])


def as_membership(branches: list[list[Clause]]) -> Clause | None:
    """Equalities on one path are `$in`, which unlike `$or` gives the positional `$` a position."""
    if any(len(branch) != 1 or branch[0].path != branches[0][0].path for branch in branches):
        return None
    members = [c.operand for (clause,) in branches if (c := clause.condition) and c.operator == "$eq"]
    if len(members) < len(branches):
        return None
    path, condition = branches[0][0].path, equals_any(members)
    return Clause(condition.on(path.split(".")), path, condition)


def either(branches: list[list[Clause]]) -> Clause:
    def runs_code(branch: list[Clause]) -> bool:
        return any(clause.runs_code for clause in branch)

    tests = [predicate(branch) for branch in sorted(branches, key=runs_code)]
    return Clause(any_of(tests), runs_code=any(map(runs_code, branches)))

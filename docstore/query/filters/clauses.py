"""The tree of a parsed filter, and the ways to join its clauses."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from docstore.query.filters.comparison import equals_any
from docstore.query.filters.conditions import Condition, Test, all_of, any_of
from docstore.values.collation import Collation


class Clause(NamedTuple):
    """One demand of a filter: a condition on the field at `path`, or an operator such as `$or`."""

    matches: Test
    operator: str
    operand: Any = None
    path: str = ""
    condition: Condition | None = None
    branches: Sequence[list["Clause"]] = ()  # Only `$or` and `$nor` have these.

    @property
    def runs_code(self) -> bool:
        return any(map(_runs_code, self.branches)) if self.branches else self.operator in ("$expr", "$where")


def on_field(path: str, parts: list[str], condition: Condition) -> Clause:
    return Clause(condition.on(parts), condition.operator, condition.operand, path, condition)


def walk(clauses: list[Clause]) -> Iterator[Clause]:
    for clause in clauses:
        yield clause
        for branch in clause.branches:
            yield from walk(branch)


def _runs_code(clauses: list[Clause]) -> bool:
    return any(clause.runs_code for clause in clauses)


def predicate(clauses: list[Clause]) -> Test:
    """One test that a document meets all the clauses.

    `$expr` and `$where` go last: they are slow, and may fail on documents that the rest rules out.
    """
    if len(clauses) == 1:
        return clauses[0].matches
    return all_of([clause.matches for clause in sorted(clauses, key=attrgetter("runs_code"))])


def as_membership(branches: list[list[Clause]], collation: Collation) -> Clause | None:
    """Turn the branches of an `$or` into an `$in`, if they are all equalities on one path.

    It matters because `$in`, unlike `$or`, gives the positional `$` a position.
    """
    if any(len(branch) != 1 or branch[0].path != branches[0][0].path for branch in branches):
        return None
    members = [clause.operand for (clause,) in branches if clause.operator == "$eq"]
    if len(members) < len(branches):
        return None
    path = branches[0][0].path
    return on_field(path, path.split("."), equals_any(members, collation))


def any_branch(branches: list[list[Clause]]) -> Test:
    return any_of([predicate(branch) for branch in sorted(branches, key=_runs_code)])

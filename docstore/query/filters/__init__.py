"""Filters. Each is parsed once, to a tree of clauses that all its users read."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

from docstore.errors import Code
from docstore.expressions import Variables, collation_of
from docstore.query.filters.clauses import Clause, predicate, walk
from docstore.query.filters.parser import Scope, parse
from docstore.values.codec import Document

_ANYWHERE = Scope()
_RUNS_CODE = attrgetter("runs_code")


class Filter:
    """A document matches if it meets all of `clauses`. `$and` is flattened into that list."""

    __slots__ = ("_scope", "clauses", "collation", "matches", "runs_code", "spec", "variables")

    def __init__(self, spec: Document, scope: Scope = _ANYWHERE) -> None:
        self.spec, self._scope = spec, scope
        self.collation = collation_of(scope.variables)
        self.clauses = parse(spec, scope)
        self.variables = scope.variables  # Those of the projection and the sort that follow the filter.
        self.matches = predicate(self.clauses)
        self.runs_code = any(map(_RUNS_CODE, self.clauses))

    def __reduce__(self) -> tuple[Any, ...]:
        """Closures cannot be pickled, so another process parses it for itself."""
        return Filter, (self.spec, self._scope)

    def walk(self) -> Iterator[Clause]:
        """Every clause, with those inside `$or` and `$nor`."""
        return walk(self.clauses)

    def uses(self, operator: str) -> bool:
        return any(clause.operator == operator for clause in self.walk())


EVERYTHING = Filter({})


def compile_filter(spec: Document, variables: Variables | None = None) -> Callable[[Document], bool]:
    return Filter(spec, Scope(variables)).matches


def without_where(spec: Document, place: str, variables: Variables | None = None) -> Filter:
    """Parse a filter for a place where MongoDB refuses `$where`, at any depth."""
    return Filter(spec, Scope(variables, place, {"$where": Code.BadValue}))

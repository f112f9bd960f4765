"""Filters. Each is parsed once, to a tree of clauses that all its users read."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

from docstore.errors import Code, failure
from docstore.expressions import Variables, collation_of
from docstore.expressions.operators.metadata import with_metadata
from docstore.query.filters.clauses import Clause, predicate, walk
from docstore.query.filters.parser import NEAR_REFUSED, Scope, parse
from docstore.query.geo.near import Near
from docstore.query.text.search import TextSearch
from docstore.values.codec import Document

_ANYWHERE = Scope()
_CONDITION = attrgetter("condition")


class Filter:
    """A parsed filter.

    A document matches if it meets all of `clauses`. `$and` is flattened into that list.
    """

    __slots__ = (
        "_scope",
        "clauses",
        "collation",
        "matches",
        "near",
        "runs_code",
        "spec",
        "text",
        "variables",
    )

    def __init__(self, spec: Document, scope: Scope = _ANYWHERE) -> None:
        self.spec, self._scope = spec, scope
        self.collation = collation_of(scope.variables)
        self.clauses = parse(spec, scope)
        self.variables = scope.variables  # The query's projection and sort use these too.
        self.matches = predicate(self.clauses)
        self.runs_code = False
        self.text: TextSearch | None = None
        self.near: Near | None = None
        if not all(map(_CONDITION, self.clauses)):
            self.runs_code = any(clause.runs_code for clause in self.clauses)
            self._find_search()

    def _find_search(self) -> None:
        """Find the filter's `$text` or `$near`, and offer its score or distance to `$meta`."""
        searches = [clause for clause in self.walk() if clause.operator in ("$text", "$near")]
        if not searches:
            return
        if len(searches) > 1:
            raise failure(Code.BadValue, "a filter can have only one $text, $near or $nearSphere")
        (search,) = searches
        if search.operator == "$near":
            if not any(clause is search for clause in self.clauses):
                raise failure(Code.BadValue, "$near and $nearSphere cannot be inside $or or $nor")
            self.near = near = search.operand
            metadata = {"geoNearDistance": near.distance, "geoNearPoint": near.location}
        else:
            if any(it is search for nor in self.walk() if nor.operator == "$nor" for it in walk([nor])):
                raise failure(Code.BadValue, "$text cannot be inside $nor")
            self.text = search.operand
            metadata = {"textScore": search.operand.score}
        self.variables = with_metadata(self.variables, metadata)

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


def without_where(spec: Document, place: str, variables: Variables | None = None, text: int = 0) -> Filter:
    """Parse a filter for a place where MongoDB refuses `$where` and `$near`, at any depth.

    `text` is the error code for `$text`, if that is refused too.
    """
    refused = {"$where": Code.BadValue, "$near": NEAR_REFUSED} | ({"$text": text} if text else {})
    return Filter(spec, Scope(variables, place, refused))

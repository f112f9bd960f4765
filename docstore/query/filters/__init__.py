"""Filters, compiled once to a predicate."""

from collections.abc import Callable

from docstore.expressions import Variables
from docstore.query.filters.clauses import predicate
from docstore.query.filters.parser import Scope, parse
from docstore.values.codec import Document

_NO_VARIABLES = Scope()


def compile_filter(spec: Document, variables: Variables | None = None) -> Callable[[Document], bool]:
    return predicate(parse(spec, Scope(variables) if variables else _NO_VARIABLES))

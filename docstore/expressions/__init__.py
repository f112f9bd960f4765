"""Aggregation expressions, compiled once to functions of a document."""

from docstore.expressions import operators  # noqa: F401 (fills the table)
from docstore.expressions.compiler import (
    EXPRESSIONS,
    Evaluate,
    Variables,
    collation_of,
    compile_expression,
    evaluate_let,
    is_true,
    with_collation,
)
from docstore.expressions.reshaping import compile_reshaping

__all__ = [
    "EXPRESSIONS",
    "Evaluate",
    "Variables",
    "collation_of",
    "compile_expression",
    "compile_reshaping",
    "evaluate_let",
    "is_true",
    "with_collation",
]

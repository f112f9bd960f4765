"""Searching text with a regular expression."""

from typing import Any

from bson import Regex

from docstore.errors import Code, failure
from docstore.query.filters.conditions import Condition
from docstore.values.codec import Document
from docstore.values.collation import Collation
from docstore.values.order import regex_flags
from docstore.values.patterns import compile_pattern

SEARCH_SECONDS = 5
"""A search that backtracks without end stops here, where PCRE would reach its match limit."""


def matches_regex(regex: Regex[str]) -> Condition:
    return _search(regex.pattern, regex_flags(regex))


def regex_operator(operand: Any, siblings: Document, collation: Collation) -> list[Condition]:
    options = siblings.get("$options", "")
    if type(options) is not str:
        raise failure(Code.BadValue, "$options takes a string")
    if type(operand) is str:
        return [_search(operand, options)]
    if type(operand) is not Regex:
        raise failure(Code.BadValue, "$regex takes a string or a regular expression")
    options_first = next(name for name in siblings if name in ("$options", "$regex")) == "$options"
    if operand.flags and (options if options_first else "$options" in siblings):
        code = 51074 if options_first else 51075
        raise failure(code, "the options of a regular expression go in $regex or in $options, not in both")
    return [_search(operand.pattern, options or regex_flags(operand))]


def options_operator(operand: Any, siblings: Document, collation: Collation) -> list[Condition]:
    if "$regex" not in siblings:
        raise failure(Code.BadValue, "$options goes with $regex")
    return []


def _search(pattern: str, options: str) -> Condition:
    search = compile_pattern(pattern, options).search
    # A timeout costs more than a short search. Only a pattern with a group or two repeats can backtrack far.
    untimed_length = 1000 if "(" not in pattern and sum(map(pattern.count, "*+?{")) < 2 else 0

    def test(value: Any) -> bool:
        if type(value) is not str:
            return type(value) is Regex and value.pattern == pattern and regex_flags(value) == options
        if len(value) < untimed_length:
            return search(value) is not None
        try:
            return search(value, timeout=SEARCH_SECONDS) is not None
        except TimeoutError:
            raise failure(51156, f"the regular expression {pattern!r:.200} backtracks too much") from None

    return Condition("$regex", test, Regex(pattern, options))

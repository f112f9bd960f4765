"""Searching text with regular expressions."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from bson import Regex

from docstore.errors import failure
from docstore.expressions.arguments import as_string, read_fields
from docstore.expressions.compiler import Evaluate, Variables, compile_expression
from docstore.expressions.define import apply, special_form
from docstore.values.codec import Document
from docstore.values.order import regex_flags
from docstore.values.patterns import compile_pattern
from docstore.values.types import is_null


def _pattern(name: str, regex: Any, options: Any) -> Any:
    flags = "" if is_null(options) else as_string(options, 51106, f"the options of {name}")
    if isinstance(regex, Regex):
        if regex_flags(regex) and not is_null(options):
            raise failure(51107, f"{name} has options both in its regex and beside it")
        regex, flags = regex.pattern, flags or regex_flags(regex)
    if is_null(regex):
        return None
    if "\0" in as_string(regex, 51105, f"the regex of {name}, unless it is a Regex,") + flags:
        raise failure(
            51109 if "\0" in regex else 51110, f"the regex or options of {name} hold a null character"
        )
    return compile_pattern(regex, flags, 51111)


def _matches(pattern: Any, text: str) -> Iterator[Document]:
    """Yield each match as `$regexFindAll` gives it.

    Unlike Python's `finditer`, it tries no further match once it has reached the end of the text.
    """
    position = 0
    while match := pattern.search(text, position):
        yield {"match": match[0], "idx": match.start(), "captures": list(match.groups())}
        position = match.end() + (not match[0])
        if position >= len(text):
            return


def _searcher(name: str, summarise: Callable[[Iterator[Document]], Any]) -> None:
    def search(text: Any, pattern: Any) -> Any:
        if not is_null(text):
            as_string(text, 51104, f"the input of {name}")
        return summarise(iter(()) if is_null(text) or pattern is None else _matches(pattern, text))

    @special_form(name, pure=True)
    def build(spec: Any, variables: Variables) -> Evaluate:
        required = {"input": 31022, "regex": 31023}
        fields = read_fields(name, spec, required, ["options"], not_document=51103, unknown=31024)
        text, *regex = (compile_expression(fields.get(field), variables) for field in (*required, "options"))
        return apply(search, [text, apply(partial(_pattern, name), regex)])


_searcher("$regexMatch", any)
_searcher("$regexFind", lambda matches: next(matches, None))
_searcher("$regexFindAll", list)

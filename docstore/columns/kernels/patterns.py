"""Searching a series of texts with a regular expression that means the same to Polars as to MongoDB."""

import re
from typing import Any

import polars as pl
from bson import Regex

from docstore.values.order import regex_flags

_CHARACTER = r"""[A-Za-z0-9 _/:;,=@%!'"-]|\\[./?*+()\[\]|^$\\-]"""
_SET = r"\[\^?(?:a-z|A-Z|0-9|[A-Za-z0-9 _/:.?=]|\\[./])+\]"
_REPEAT = r"(?:[*+?]\??)?"
_ATOM = rf"(?:(?:{_CHARACTER}|{_SET}|\.){_REPEAT})"
_GROUP = rf"\((?:\?:)?{_ATOM}+(?:\|{_ATOM}+)*\)\??"
_BRANCH = rf"\^?(?:{_ATOM}|{_GROUP})+\$?"
_PORTABLE = re.compile(rf"{_BRANCH}(?:\|{_BRANCH})*")
_LONGEST = 500


def is_beyond_ascii(texts: pl.Series) -> pl.Series:
    return texts.str.len_bytes() != texts.str.len_chars()


def search(texts: pl.Series, regex: Any, options: Any = "") -> pl.Series | None:
    """Whether each text has a match, or null where that is not sure. None for any other kind of pattern."""
    if (pattern := portable(regex, options)) is None:
        return None
    return texts.str.contains(pattern).set(is_unsure(texts, pattern), None)


def is_unsure(texts: pl.Series, pattern: str) -> pl.Series:
    """For MongoDB `$` also matches before a final newline, and some letters have other cases."""
    flags = texts.str.ends_with("\n") if "$" in pattern else texts.is_null()
    return (flags | is_beyond_ascii(texts) if pattern.startswith("(?i") else flags).fill_null(True)


def portable(regex: Any, options: Any) -> str | None:
    """The pattern for Polars, if it is of a kind that is known to mean the same there."""
    if isinstance(regex, Regex) and not options:
        regex, options = regex.pattern, regex_flags(regex)
    if type(regex) is not str or type(options) is not str or not set(options) <= set("isu"):
        return None
    if len(regex) > _LONGEST or not _PORTABLE.fullmatch(regex):
        return None
    flags = "".join(sorted(set(options) - {"u"}))
    return f"(?{flags}){regex}" if flags else regex

"""`urlparse` and `urlsplit`, which take Python several microseconds for each URL."""

from collections.abc import Callable
from typing import Any
from urllib.parse import ParseResult, SplitResult, urlsplit

import polars as pl

from docstore.columns.forms.codes import rows_where
from docstore.columns.forms.column import Column, Containers, Dictionary

# Every Python cuts these URLs in the same way: printable ASCII, without the brackets of IPv6 or `;`.
_PLAIN = r"^(?:[a-z][a-z0-9+.-]*://|/[A-Za-z0-9])[!-:<-Z\\^-~]*$"
_FROM_NETLOC = ("hostname", "port", "username", "password")


def parse(parser: Callable[[str], Any], urls: Column, /) -> Containers | None:
    """The parts of plain URLs are cut by Polars, and of the others by `parser`."""
    if urls.kinds != {str}:
        return None
    urls = urls.dictionary()
    try:
        texts = pl.Series(urls.values, dtype=pl.String)
        others = rows_where(~texts.str.contains(_PLAIN))
        parsed = [parser(urls.values[position]) for position in others]
    except ValueError:
        return None
    kind = SplitResult if parser is urlsplit else ParseResult
    parts = _cut(texts)
    for position, name in enumerate(kind._fields if parsed else ()):
        parts[name] = parts[name].scatter(others, [result[position] for result in parsed])
    return Containers(kind, (), tuple(Dictionary(urls.codes, parts[name].to_list()) for name in kind._fields))


def _cut(texts: pl.Series) -> dict[str, pl.Series]:
    def partition(whole: pl.Series, separator: str) -> list[pl.Series]:
        return whole.str.splitn(separator, 2).struct.unnest().fill_null("").get_columns()

    rest, fragment = partition(texts, "#")
    rest, query = partition(rest, "?")
    scheme, address = partition(rest, "://")
    is_path, empty = rest.str.starts_with("/"), pl.repeat("", len(texts), eager=True)
    netloc = empty.zip_with(is_path, partition(address, "/")[0])
    path = rest.zip_with(is_path, address.str.slice(netloc.str.len_bytes()))
    scheme = empty.zip_with(is_path, scheme)
    return {
        "scheme": scheme,
        "netloc": netloc,
        "path": path,
        "params": empty,
        "query": query,
        "fragment": fragment,
    }


def part(urls: Column, name: Column, /) -> Column | None:
    if not isinstance(urls, Containers) or urls.function not in (ParseResult, SplitResult):
        return None
    fields, wanted = urls.function._fields, name.dictionary().values[0]
    if wanted not in _FROM_NETLOC:
        return urls.arguments[fields.index(wanted)] if wanted in fields else None
    netlocs = urls.arguments[1].dictionary().distinct
    try:
        return Dictionary(
            netlocs.codes, [getattr(SplitResult("", it, "", "", ""), wanted) for it in netlocs.values]
        )
    except ValueError:
        return None

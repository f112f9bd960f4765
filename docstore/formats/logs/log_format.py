"""The `log_format` of nginx and the `LogFormat` of Apache, read into the parts of a layout."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import takewhile

from docstore.formats.logs import apache
from docstore.formats.logs.layout import LayoutPart
from docstore.formats.logs.variables import LogVariable, variable_named, with_dash_for_no_query, with_escape

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NGINX_DIRECTIVE = re.compile(r"log_format\s+\S+\s+(?:escape=(\w+)\s+)?(.*)", re.DOTALL)
_APACHE_DIRECTIVE = re.compile(
    rf"(?:LogFormat\s+|CustomLog\s+(?:{_STRING}|\S+)\s+)({_STRING})(?:[ \t]+[\w!=-]+)?\s*(?:\n(?s:.*))?",
    re.IGNORECASE,
)
# A bare format may start with a double quote too, so those strings need a space inside or nginx's semicolon.
_NGINX_STRINGS = re.compile(rf"(?:'(?:[^'\\]|\\.)*'\s*)+;?|(?:(?:{_STRING})\s*)+;")
_APACHE_STRING = re.compile(rf"(?=\"(?:[^\"\\ ]|\\.)* )({_STRING})(?:\s+[\w!=-]+)?")
_NGINX_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))", re.ASCII)
_TARGETS = [
    *([uri, "is_args", args] for uri in ("uri", "document_uri") for args in ("args", "query_string")),
    ["uri", apache.QUERY.name],
]
_ESCAPES = {"t": "\t", '"': '"', "'": "'", "\\": "\\", "n": "\n"}


def parse_log_format(log_format: str, own: Mapping[str, LogVariable] | None = None) -> list[LayoutPart]:
    """The variables of a format, and the texts between them. `own` overrides nginx's variables by name."""
    text, escape = _unquoted(log_format)
    if "\n" in text:
        raise ValueError("it spans lines: give the whole directive, or a format of one line")
    parts = _nginx_parts(text, own or {}) if _NGINX_VARIABLE.search(text) else list(apache.parts(text))
    if not any(isinstance(part, LogVariable) for part in parts):
        raise ValueError("it has no variable such as $remote_addr or %h. In a shell, put it in single quotes")
    if escape not in ("json", "none"):
        return list(_with_whole_targets(_joined_texts(parts), has_dashes=True))
    whole = _with_whole_targets(_joined_texts(parts), has_dashes=False)
    return [with_escape(it, escape) if isinstance(it, LogVariable) else it for it in whole]


def _unquoted(text: str) -> tuple[str, str | None]:
    """The format alone, and nginx's `escape=`, from a directive, its quoted strings or the bare format.

    Comments above a directive, and whatever follows it, are ignored."""
    text = re.sub(r"\A(?:\s*#.*\n)+|\\\r?\n", "", text).strip()  # Apache continues a line after a backslash.
    escape = None
    if (directive := _NGINX_DIRECTIVE.fullmatch(text)) or _NGINX_STRINGS.fullmatch(text):
        escape, text = directive.groups() if directive else (None, text)
        words = takewhile(";".__ne__, re.findall(rf"#.*|{_STRING}|[^\s;]+|;", text))
        text = "".join(word[1:-1] if word[0] in "'\"" else word for word in words if word[0] != "#")
    elif directive := _APACHE_DIRECTIVE.fullmatch(text) or _APACHE_STRING.fullmatch(text):
        text = directive[1][1:-1]
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), text).strip(), escape


def _nginx_parts(text: str, own: Mapping[str, LogVariable]) -> list[LayoutPart]:
    pieces = _NGINX_VARIABLE.split(text)
    parts: list[LayoutPart] = [pieces[0]]
    for braced, bare, following in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        name = (braced or bare).lower()
        parts += [own.get(name) or variable_named(name), following]
    return parts


def _joined_texts(parts: Iterable[LayoutPart]) -> list[LayoutPart]:
    joined: list[LayoutPart] = []
    for part in filter(None, parts):
        if isinstance(part, str) and joined and isinstance(joined[-1], str):
            joined[-1] += part
        else:
            joined.append(part)
    return joined


def _with_whole_targets(parts: list[LayoutPart], has_dashes: bool) -> Iterator[LayoutPart]:
    """The parts, with `$uri$is_args$args` or `%U%q` as one variable, since no text separates theirs."""
    names = [getattr(part, "name", "") for part in parts]
    place = 0
    while place < len(parts):
        for run in _TARGETS:
            if names[place : place + len(run)] == run:
                target = replace(variable_named("request_uri"), before_space=None)
                yield with_dash_for_no_query(target) if has_dashes and "is_args" in run else target
                place += len(run)
                break
        else:
            yield parts[place]
            place += 1

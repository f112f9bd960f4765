"""The W3C extended format of IIS and CloudFront, in which a `#Fields:` line names the fields."""

import re
from dataclasses import replace
from functools import lru_cache, partial
from urllib.parse import unquote

from docstore.formats.logs.field_types import (
    BYTE_COUNT,
    DECIMAL,
    INTEGER,
    MILLISECONDS,
    TIME,
    VERBATIM,
    FieldType,
)
from docstore.formats.logs.layout import Layout, LayoutPart
from docstore.formats.logs.variables import ORDINARY_CLOCK, LogVariable, Texts, number, text, variable_named

HEADER = "#Fields:"

_QUOTED = r'"(?:[^"]|"")*"(?![^ ])'
_NEEDLESSLY_QUOTED = re.compile(r'"[^ "]*"')
_DATES_AND_TIMES = (("date", "time"), ("date-local", "time-local"))
_NGINX_NAMES = {
    "c-ip": "remote_addr",
    "cs-username": "remote_user",
    "cs-method": "request_method",
    "cs-uri": "request_uri",
    "cs-uri-stem": "uri",
    "cs-uri-query": "args",
    "cs-version": "server_protocol",
    "cs-protocol-version": "server_protocol",
    "sc-status": "status",
    "cs(referer)": "http_referer",
    "cs(referrer)": "http_referer",
    "cs(user-agent)": "http_user_agent",
    "x-host-header": "host",  # CloudFront's cs(Host) is the name of the distribution.
    "cs-host": "http_host",
    "cs(host)": "http_host",
    "x-forwarded-for": "http_x_forwarded_for",
    "cs(x-forwarded-for)": "http_x_forwarded_for",
}
_WHOLE_NUMBERS = (
    "c-port cs-bytes s-port s-siteid sc-content-len sc-range-end sc-range-start sc-substatus sc-win32-status"
)
_DATE_AND_TIME = LogVariable(
    "date",
    {"date": FieldType(TIME.result, lambda text: TIME.parse(text.replace("\t", " ")))},
    None,
    r"\d{4}-\d\d-\d\d[ \t]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?",
    is_required=True,
)


def _seconds(text: str) -> float:
    """`time-taken` in seconds. A number with no decimal point is in milliseconds, as IIS writes it."""
    return float(text) if "." in text else float(MILLISECONDS.parse(text))


def _with_spaces(text: str) -> str:
    """Undo IIS's + for a space, but keep the + before a crawler's address, as in `(+http://...)`."""
    return re.sub(r"(?<![+(])\+", " ", text)


def _decoded(text: str) -> str:
    """CloudFront writes %20 for a space, and once wrote %2520."""
    return unquote(re.sub("%25(?=20|22|5C)", "%", text), errors="backslashreplace")


_TIME_TAKEN = FieldType(float, _seconds)
_SPACED = {" ": FieldType(str, _with_spaces), "\t": FieldType(str, _decoded)}


@lru_cache(64)
def w3c_layouts(header: str) -> tuple[Layout, ...]:
    """The layouts to try under a `#Fields:` line, with spaces or tabs between the values.

    Some read a line as it is, and the others read it once it is `_tidied`."""
    names = [name.strip('"') for name in header.lower().removeprefix(HEADER.lower()).split()]
    order, date = list(range(len(names))), None
    for day, time in (pair for pair in _DATES_AND_TIMES if set(pair) <= set(names)):
        order.remove(names.index(time))
        date = order.index(names.index(day))
        order.insert(date + 1, names.index(time))
        break
    layouts = {separator: _layout([names[place] for place in order], date, separator) for separator in " \t"}
    as_they_are = list(layouts.values()) if order == sorted(order) else []
    tidied = [replace(it, tidy=partial(_tidied, separator, order)) for separator, it in layouts.items()]
    return (*as_they_are, *tidied) if names else ()


def _tidied(separator: str, order: list[int], line: str) -> str:
    """The values in that order, with one separator between them, and in quotes only where they need to be."""
    values = re.findall(rf"{_QUOTED}|[^ ]+", line) if separator == " " else line.split("\t")
    if len(values) != len(order):
        return separator.join(values)
    bare = (
        (it[1:-1] or "-") if _NEEDLESSLY_QUOTED.fullmatch(it) else it for it in map(values.__getitem__, order)
    )
    return separator.join(bare)


def _layout(names: list[str], date: int | None, separator: str) -> Layout:
    """The layout of these fields. `date` is the place of a date that has its time right after it."""
    variables = [_variable(name, separator) for name in names]
    if date is not None:
        variables[date : date + 2] = [_date_and_time(separator)]
    parts: list[LayoutPart] = [part for variable in variables for part in (separator, variable)]
    return Layout(parts[1:], extra=None)


def _date_and_time(separator: str) -> LogVariable:
    kind = replace(_DATE_AND_TIME.fields["date"], time_pattern=f"%Y-%m-%d{separator}%H:%M:%S")
    return replace(
        _DATE_AND_TIME, fields={"date": kind}, ordinary=rf"(2[01]\d\d-\d\d-\d\d{separator}{ORDINARY_CLOCK})"
    )


def _variable(name: str, separator: str) -> LogVariable:
    own_name = "day" if name == "date" else re.sub(r"\W+", "_", name).strip("_") or "field"
    if name in ("sc-bytes", "bytes"):
        return number(own_name, BYTE_COUNT, "bytes")
    if name == "time-taken":
        return number(own_name, _TIME_TAKEN, "duration")
    if name == "time-to-first-byte":
        return number(own_name, DECIMAL)
    if name in _WHOLE_NUMBERS.split():  # A range of bytes is whatever the client asked for.
        return replace(number(own_name, INTEGER), shape=r"-?\d{1,19}")
    variable = (
        variable_named(_NGINX_NAMES[name]).named(own_name) if name in _NGINX_NAMES else text(own_name, rank=9)
    )
    if name == "sc-status":
        return variable
    fields = {
        field: _SPACED[separator] if field in ("agent", "forwarded_for") else VERBATIM
        for field in variable.fields
    }

    def cut(text: str) -> Texts:
        if text == '"-"':
            return (None,) * len(fields)
        return variable.cut(text[1:-1].replace('""', '"') if text[:1] == '"' == text[-1:] else text)

    return replace(
        variable,
        fields=fields,
        shape=rf"{_QUOTED}|(?!{_QUOTED})[^ \t]*" if separator == " " else r"[^\t]*",
        cut=cut,
        own_type=VERBATIM,
    )

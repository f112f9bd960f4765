"""The layout of a log: the one given, else a known one that its first lines fit. Any other is refused."""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from docstore.formats.input_file import InputFile
from docstore.formats.logs.known import FAMILIES, NAMED_FORMATS, NUMERIC_ADDRESS, known_layouts
from docstore.formats.logs.layout import ORDINARY_PREFIXES, Layout
from docstore.formats.logs.log_format import parse_log_format
from docstore.formats.logs.variables import IPV4, LogVariable
from docstore.formats.logs.w3c import HEADER, w3c_layouts
from docstore.formats.prefixes import COLOUR, without_json_prefix

GIVEN, W3C = "given", "W3C"

_LINES_JUDGED = 200
_METHODS = "(?:GET|POST|HEAD|PUT)"
_LOOKS_LIKE_A_HIT = (
    rf"\d\d/\w{{3}}/\d{{4}}:\d\d:\d\d|\[\d{{4}}-\d\d-\d\d[T ]\d\d:[^\]]*\].*{_METHODS} /"
    rf'|(?<!request: )"{_METHODS} \S+ HTTP/\d[\d.]*" |^\w+ \S+Z app/'
)
_JSON = re.compile(r'\[?\s*\{|"\w+": ')
_TABLE_ROW = re.compile(r'(?:"[^"]*"|[^ "]*)[,;\t][^ ]')
# Some layouts differ from common or combined only in what a field holds. Each pattern finds such a value.
_NO_HEADER = rf"{NUMERIC_ADDRESS}(?:, [^\"]*)?|\d+(?:\.\d+)?"
_HOST = r"[\w-]+(?:\.[\w-]+)+"
_HOST_IN_REQUEST = rf'(?:{_HOST} {_METHODS} |{_METHODS} {_HOST} ?/)[^"]*'
_AGENT = r'(?:Mozilla|curl|Wget)/\d[^"]*'
_MISPLACED = {
    "virtual host": r"^(https?|[\da-f]{32}) \S+ - \S+ \[\d",
    "client": rf"^(\w*[g-z_]\w*:{IPV4}) \S+ \S+ \[\d",
    "user": r" (www\.[\w.-]+|[\w.-]+\.(?:com|org|net|io|edu|gov|uk)|HIT|MISS|BYPASS|EXPIRED|\d+\.\d{3}) \[\d",
    "request": rf'\d\] "((?:/|https?://)[^ "]*|{_HOST}|{_HOST_IN_REQUEST})" [23]',
    "referrer": rf'" \d+ [\d-]+ "({_AGENT}|{_NO_HEADER})" "',
    "agent": rf'" \d+ [\d-]+ "[^"]*" "(https?://[^ "]*|{_NO_HEADER}|-(?=" "{_AGENT}"))"',
}
# gunicorn on a Unix socket writes no client before the identity, the user and the time.
_NO_CLIENT = re.compile(r"(?:^|(?<=[|:] )|(?<= F )|(?<=\dZ )) (?=- \S+ \[\d)")
_ADVICE = "Pass log_format= (or --log-format) with the format from nginx's or Apache's configuration"


class LayoutChoice(NamedTuple):
    """A file's layouts, in a form that is cheap to send to other processes."""

    family: str = FAMILIES[0]
    log_format: str = ""
    is_padded: bool = False  # Whether several spaces are more likely to be padding than an empty value.
    # Most lines have this one of the layouts, after this prefix. That bears only on the speed of reading.
    usual: int = 0
    prefix: str = ""
    is_mostly_ordinary: bool = False

    def layouts(self, header: str = "") -> tuple[Layout, ...]:
        if self.family == GIVEN:
            return _given_layouts(self.log_format, self.is_padded)
        return w3c_layouts(header) if self.family == W3C else known_layouts(self.family)

    def describe(self) -> str:
        if self.family == GIVEN:
            return "the line does not fit log_format"
        return (
            "the line does not fit #Fields" if self.family == W3C else f"not a line of this {self.family} log"
        )


@lru_cache(64)
def _given_layouts(log_format: str, is_padded: bool) -> tuple[Layout, ...]:
    """The ways to read a line in the user's format, in the order to try them.

    The first reads the line as it is. The others take two spaces in a row for padding, or for an empty value.
    Those allow no `extra` fields, or a value could shift into them unnoticed."""
    try:
        layout = Layout(parse_log_format(NAMED_FORMATS.get(log_format.strip().lower(), log_format)))
        layout.full  # noqa: B018 (Compiling it finds the rest of the faults.)
    except ValueError as error:
        raise ValueError(f"log_format cannot be {log_format!r}: {error}") from None
    if any(isinstance(part, LogVariable) and part.is_empty_null for part in layout.parts):
        return (layout,)
    parts = [re.sub(" +", " ", part) if isinstance(part, str) else part for part in layout.parts]
    padded, with_gaps = (
        Layout(parts, extra=None, space="(?<! ) +", has_gaps=False),
        replace(layout, extra=None),
    )
    return replace(layout, has_gaps=False), *((padded, with_gaps) if is_padded else (with_gaps, padded))


def _is_padded(log_format: str, lines: list[str]) -> bool:
    """Whether the log's runs of spaces are padding, rather than empty values.

    They are if some line fits as padded, and either fits no other way or has three spaces in a row."""
    exact, *others = _given_layouts(log_format, is_padded=True)
    if not others:
        return False
    padded, with_gaps = others
    spaced = (line for line in lines if "  " in line and not exact.match(line) and padded.match(line))
    return any("   " in line or not with_gaps.match(line) for line in spaced)


def cleaned(line: str) -> str:
    """The line without colour codes, and with a dash in the place of a client that is left out.

    The NULs that logrotate's `copytruncate` leaves before a line are removed too."""
    line = (re.sub(COLOUR, "", line) if "\x1b" in line else line).lstrip("\0\ufeff")
    return _NO_CLIENT.sub("- ", line, 1).lstrip("\0\ufeff \t")


def recognises(lines: list[str]) -> bool:
    """Whether a file's first lines are those of an access log.

    One in an unknown layout counts too, so that the error can ask for a `log_format`."""
    if _header(lines) or (len(lines) == 1 and re.match(rf"{IPV4} -(?: |$)", lines[0])):
        return True  # The second is a new log, which may have only half a line.
    hits = [
        line
        for line in lines
        if not _JSON.match(without_json_prefix(line)) and re.search(_LOOKS_LIKE_A_HIT, line)
    ]
    if 2 * len(hits) > len(lines) and not _TABLE_ROW.match(hits[0]):
        return True
    return any(_fitting(known_layouts(family), hits) for family in FAMILIES if hits)


def inspect(file: InputFile, head: str) -> InputFile:
    *whole, last = (cleaned(line) for line in head.encode(errors="replace").decode().split("\n"))
    lines = [line for line in whole if line.strip()][:_LINES_JUDGED]
    header = ""
    if file.options.log_format:
        choices = [LayoutChoice(GIVEN, file.options.log_format, _is_padded(file.options.log_format, lines))]
    elif header := _header([*lines, last]):
        choices, lines = [LayoutChoice(W3C)], _under(header, lines)
        last = "" if last.startswith("#") else last
    elif _is_unfinished_header([*lines, last]):
        return replace(file, layout=LayoutChoice(W3C))
    else:
        # Failing to fit is slow, so the first line alone settles the family where it can.
        own = next(([it] for it in FAMILIES if _fitting(known_layouts(it), lines[:1])), FAMILIES)
        choices = [LayoutChoice(family) for family in own]
    judged = lines if len(lines) > 20 else [*lines, last]  # In a longer file, the last may be cut short.
    for choice in choices:
        if fitting := _fitting(choice.layouts(header), judged):
            if choice.family not in (GIVEN, W3C):
                _refuse_other_layout(file, choice, judged, fitting)
            return replace(file, layout=_tuned(choice, header, fitting))
    if file.options.log_format and file.options.on_error == "skip":  # The layout may change further down.
        return replace(file, layout=choices[0])
    if not lines:  # The server may not have finished its first line.
        for choice in choices:
            if not last.strip() or any(_may_go_on(layout, last) for layout in choice.layouts(header)):
                return replace(file, layout=choice)
    raise file.error(None, _misfit(choices[0], header, judged[0]))


def _header(lines: list[str]) -> str:
    """The `#Fields:` line among the directives at the top."""
    for line in lines:
        if line.startswith(HEADER) or not line.startswith("#"):
            return line if line.startswith(HEADER) else ""
    return ""


def _is_unfinished_header(lines: list[str]) -> bool:
    starts = (first[: len(lines[0])] for first in ("#Software:", "#Version:"))
    is_w3c = lines[0] != "" and lines[0].startswith(tuple(starts))
    return is_w3c and all(line.startswith("#") for line in lines if line)


def _under(header: str, lines: list[str]) -> list[str]:
    found, is_under = [], False
    for line in lines:
        if line.startswith(HEADER):
            is_under = line == header
        elif is_under and not line.startswith("#"):
            found.append(line)
    return found


def _fitting(layouts: tuple[Layout, ...], lines: list[str]) -> dict[str, int]:
    """The lines that fit a layout, each with the place of the first that it fits."""
    found = {}
    for line in lines:
        place = next((place for place, layout in enumerate(layouts) if layout.match(line)), None)
        if place is not None:
            found[line] = place
    return found


def _refuse_other_layout(
    file: InputFile, choice: LayoutChoice, lines: list[str], fitting: dict[str, int]
) -> None:
    """Raise an error if the log has some other layout, and its lines fit the chosen one only by chance.

    The signs are that most hits do not fit, or that a field often holds another field's kind of value.
    Lines that are no hits, such as a server's messages, do not count."""
    others = [
        line
        for line in lines
        if line not in fitting and re.search(_LOOKS_LIKE_A_HIT, line) and re.search(_METHODS, line)
    ]
    if len(others) > sum(line in fitting for line in lines):
        raise file.error(None, _misfit(choice, "", others[0]))
    for field, pattern in _MISPLACED.items() if choice.family in FAMILIES[:2] else ():
        odd = [found for found in map(re.compile(pattern).search, fitting) if found]
        if 3 * len(odd) > len(fitting):
            problem = f"this is not the common or combined layout, as {odd[0][1]!r:.60} is no {field}"
            raise file.error(None, f"{problem}: {odd[0].string!r:.500}. {_ADVICE}")


def _tuned(choice: LayoutChoice, header: str, fitting: dict[str, int]) -> LayoutChoice:
    usual = Counter(fitting.values()).most_common(1)[0][0]
    layout, best = choice.layouts(header)[usual], (0, "")
    for prefix in ORDINARY_PREFIXES:
        count = sum(map(bool, map(re.compile(layout.ordinary(prefix)[0]).fullmatch, fitting)))
        best = max(best, (count, prefix), key=lambda found: found[0])
        if 2 * count > len(fitting):
            break
    if choice.family == FAMILIES[0] and "vhost" in layout.fields:
        choice, usual = LayoutChoice("virtual host"), usual % 2
    return choice._replace(usual=usual, prefix=best[1], is_mostly_ordinary=2 * best[0] > len(fitting))


def _may_go_on(layout: Layout, start: str) -> bool:
    import regex  # Unlike `re`, it can tell that a text matches the start of a pattern.

    return bool(regex.fullmatch("".join(layout.full_parts), start, regex.ASCII, partial=True))


def _misfit(choice: LayoutChoice, header: str, line: str) -> str:
    if choice.family == W3C:
        return f"the first line does not have the fields of {header!r:.500}: {line!r:.500}"
    if choice.family != GIVEN:
        problem = "its lines are in no known layout of access log"
        return f"{problem}, such as {line!r:.500}. {_ADVICE}, or pass format='lines'"
    layout = choice.layouts()[0]
    fitted, part = "", layout.parts[-1]
    for count, part in enumerate(layout.parts, 1):  # noqa: B007
        if not (match := re.match("".join(layout.full_parts[:count]), line, re.ASCII)):
            break
        fitted = match[0]
    expected = repr(part) if isinstance(part, str) else f"${part.name}"
    place = f"after {fitted[-40:]!r}" if fitted else "at its start"
    return f"log_format does not fit the first line, {line!r:.500}: expected {expected} {place}"

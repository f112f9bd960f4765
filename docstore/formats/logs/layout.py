"""A layout: the variables of a line and the text between them, compiled to two patterns.

The full pattern fits every line that the server can write. The ordinary pattern fits nearly all of them,
gives the fields as its groups, and means the same to Python and to Polars.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import count, groupby

from docstore.formats.logs.field_types import VERBATIM, FieldType
from docstore.formats.logs.variables import LIST, WORD, LogVariable, ordinary_unless_empty, spelt
from docstore.formats.prefixes import PREFIX
from docstore.values.codec import Document

LayoutPart = str | LogVariable

_STAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d[\d:.Z+-]* "
_PROGRAM = r"[\w./-]+(?:\[[\w.]+\])?: "
ORDINARY_PREFIXES = (
    "",
    rf"[A-Z][a-z][a-z] [ \d]\d \d\d:\d\d:\d\d [\w.-]+ {_PROGRAM}",
    rf"{_STAMP}[\w.-]+ {_PROGRAM}",
    _STAMP + _PROGRAM,
    rf"{_STAMP}std\w+ F ",
    _STAMP,
    r"[\w.-]+ +\| ",
)

_OFTEN_EMPTY = ("https", "is_args", "query_string", "request_completion")
_TRAILING_SPACES = r"(?:(?<![ \t])[ \t]+)?"
_QUOTED = r'[^"\\]*(?:\\.[^"\\]*)*'
_WORDS = r'(?:\\"|[^"]){0,4096}?'
# An open quote, or a second time and request, shows that the line is broken rather than longer.
EXTRA = rf'(?!.*\d{{4}}\] +"[A-Z]+ )[^"]*(?:"{_QUOTED}"[^"]*)*'
_ORDINARY_ITEM = r'(?:[^ :]|"(?:[^A-Z\]][^\]]*|[A-Z][^ \]]*)?")(?:[^ ]|"(?:[^A-Z\]][^\]]*|[A-Z][^ \]]*)?")*'
ORDINARY_EXTRA = rf"{_ORDINARY_ITEM}(?: {_ORDINARY_ITEM})*"

_FIRST_FIELDS = (
    "ip user date method resource query protocol status bytes referrer agent vhost duration forwarded_for"
)
_FIELD_ORDER = {name: place for place, name in enumerate(_FIRST_FIELDS.split())}
_GROUP = re.compile(r"(?<!\\)\((?!\?)")
_CLASS = re.compile(r"\[(?:\\.|[^\]\\])+\]|\\[dw]|\\.")
_PLAIN = [chr(code) for code in range(32, 127) if chr(code) not in '"\\']


@dataclass(frozen=True, eq=False)
class Layout:
    parts: Sequence[LayoutPart]  # No two texts are next to each other.
    # The line may end before any text from this part on, because newer versions of a server add fields.
    required_parts: int | None = None
    extra: str | None = EXTRA  # What may follow the last part.
    ordinary_extra: str = ORDINARY_EXTRA
    space: str = " "  # The pattern of a space between variables.
    has_gaps: bool = True  # Whether a value between two spaces may be empty.
    tidy: Callable[[str], str] = str  # What is done to a line before the full pattern is tried.

    @cached_property
    def fields(self) -> dict[str, FieldType]:
        """A hit's fields, in order. `extra` is the only one that a hit can lack."""
        found = [
            (name, kind)
            for variable, names in self._variables
            for name, kind in zip(names, variable.fields.values(), strict=True)
            if name
        ]
        found.sort(key=lambda field: _FIELD_ORDER.get(field[0], len(_FIELD_ORDER)))
        return dict(found) | ({"extra": VERBATIM} if self._takes_extra else {})

    def read(self, line: str) -> Document | None:
        """The line's hit, or None if it does not fit. Raises ValueError if it fits with a bad value."""
        match = self.match(line)
        if not match:
            return None
        hit = {name: kind.default for name, kind in self.fields.items() if name != "extra"}
        for (variable, names), found in zip(self._variables, match.groups(), strict=False):
            if found is not None and found != "-" and (found or not variable.is_empty_null):
                for name, text in zip(names, variable.cut(found), strict=True):
                    if name and text is not None:
                        hit[name] = self.fields[name].parse(text)
        if self._takes_extra and (extra := (match[match.re.groups] or "").strip()):
            hit["extra"] = extra
        return hit

    def match(self, line: str) -> re.Match[str] | None:
        return self.full.fullmatch(self.tidy(line))

    @cached_property
    def full(self) -> re.Pattern[str]:
        extra = rf"(?:\s({self.extra}))?" if self._takes_extra else ""
        return re.compile(PREFIX + self._joined(self.full_parts, extra) + _TRAILING_SPACES, re.ASCII)

    @cached_property
    def full_parts(self) -> list[str]:
        return [
            self._literal(part)
            if isinstance(part, str)
            else "(?! )" * self._must_be_filled(place) + self._full_variable(part, place)
            for place, part in enumerate(self.parts)
        ]

    def ordinary(self, prefix: str, wanted: Collection[str] | None = None) -> tuple[str, list[str]]:
        """The pattern, with groups only for the `wanted` fields, and the field of each group."""
        pattern, names = self._ordinary
        is_kept = [bool(name) and (wanted is None or name in wanted) for name in names]
        keeps = iter(is_kept)
        pattern = _narrowed(prefix) + _GROUP.sub(lambda _: "(" if next(keeps) else "(?:", pattern)
        return pattern, [name for name, kept in zip(names, is_kept, strict=True) if kept]

    @cached_property
    def _ordinary(self) -> tuple[str, list[str]]:
        variables = (variable for variable, _ in self._variables)
        patterns = [
            " ".join(map(spelt, part.split(" ")))
            if isinstance(part, str)
            else self._ordinary_variable(next(variables), place)
            for place, part in enumerate(self.parts)
        ]
        names = [name for _, names in self._variables for name in names]
        if self._takes_extra:
            return self._joined(patterns, f"(?: ({_narrowed(self.ordinary_extra)}))?"), [*names, "extra"]
        return self._joined(patterns, ""), names

    @cached_property
    def _variables(self) -> list[tuple[LogVariable, list[str]]]:
        """Each variable with the names of its fields. The name is empty where another gives that field."""
        variables = [part for part in self.parts if isinstance(part, LogVariable)]
        taken, settled = {"_id", "extra"}, {}
        for place, variable in sorted(enumerate(variables), key=lambda pair: pair[1].rank):
            if variable.fields and taken >= variable.fields.keys():
                variable = _under_own_name(variable, taken)
            settled[place] = variable, ["" if name in taken else name for name in variable.fields]
            taken |= variable.fields.keys()
        return [settled[place] for place in range(len(variables))]

    @cached_property
    def _takes_extra(self) -> bool:
        """Whether a line may go on after the layout's last part, with text that becomes the field `extra`.

        It may not if a variable can hold spaces and also ends at one, since its end would be unknown."""
        return self.extra is not None and not any(
            isinstance(part, LogVariable)
            and not (part.shape or part.before_space)
            and self._follower(place).isspace()
            and "\t" not in self._follower(place)
            for place, part in enumerate(self.parts)
        )

    def _follower(self, place: int) -> str:
        """The text that ends a variable. The last one ends as the one before it does, or at a space."""
        if place + 1 < len(self.parts):
            following = self.parts[place + 1]
            return following if isinstance(following, str) else following.first_character
        before = self.parts[place - 1]
        return before if isinstance(before, str) and before.strip(" ") in ("|", "\t", ",", ";") else " "

    def _must_be_filled(self, place: int) -> bool:
        """Whether the variable stands between spaces, where an empty value would look like padding.

        The last variable does so too, if a space and extra fields may follow it.
        """
        parts = [*self.parts, " "] if self._takes_extra else self.parts
        if self.has_gaps or not 0 < place < len(parts) - 1:
            return False
        before, variable, after = parts[place - 1 : place + 2]
        is_between = isinstance(before, str) and isinstance(after, str) and before[-1] == after[0] == " "
        return is_between and isinstance(variable, LogVariable) and variable.name not in _OFTEN_EMPTY

    def _full_variable(self, variable: LogVariable, place: int) -> str:
        """The variable's group in the full pattern. Text runs to its closing quote, or to what follows."""
        follower = self._follower(place)
        if variable.shape:
            return self._shaped(variable.shape, variable.is_required)
        if not follower:
            raise ValueError(f"nothing shows where ${variable.name} ends: it needs some text after it")
        if place + 1 < len(self.parts) and isinstance(self.parts[place + 1], LogVariable):
            return rf'([^ "{follower}]*?)(?={follower}|-(?![^ "]))'
        if follower.startswith(",") and "ip" in variable.fields:  # A list of addresses has commas of its own.
            return r'([^ ",]*(?:, [^ ",]+)*)'
        if follower == ":" and "vhost" in variable.fields:  # A Host header may have a port of its own.
            return f"({WORD})"
        if variable.is_unescaped and follower.strip(" "):
            return "(.*?)" if place >= len(self.parts) - 2 else f"((?:(?!{re.escape(follower)}).)*)"
        if follower.startswith('"'):
            return f"({_QUOTED})"
        if follower.strip(' "') or not follower.startswith(" "):
            end = re.escape(follower) + ('|"' if follower.startswith(" ") else "")
            return rf"((?:\\.|(?!{end})[^\\])*)"
        return f"({variable.before_space or _WORDS})"

    def _shaped(self, shape: str, is_required: bool) -> str:
        """The group for a variable with a known shape, such as a number.

        Unless it is required, it also matches a dash or nothing, which is how servers write a missing value.
        Each is added only if the shape lacks it, since two ways to match one text would double the time.
        """
        if is_required:
            return f"({shape})"
        fits = re.compile(f"(?:{shape}) ").fullmatch
        pattern = f"({shape})" if fits("- ") else f"({shape}|-)"
        return pattern if fits(" ") or self.space != " " else f"{pattern}?"

    def _ordinary_variable(self, variable: LogVariable, place: int) -> str:
        never = r"[\n]" + "()" * len(variable.fields)
        follower = self._follower(place)[:1]
        ends = " ," if follower == " " and variable.before_space == LIST else follower
        ordinary = ordinary_unless_empty(variable) if self._must_be_filled(place) else variable.ordinary
        pattern = _narrowed(ordinary or never, ends)
        pattern = f"(?:{pattern})" if variable.is_required else f"(?:-|{pattern})"
        return f"{pattern}?" if variable.is_empty_null else pattern

    def _literal(self, text: str) -> str:
        return self.space.join(map(re.escape, text.split(" ")))

    def _joined(self, patterns: list[str], end: str) -> str:
        """The parts' patterns as one. Those that a line may lack are nested, as in `a(?: b(?: c)?)?`."""
        required = len(patterns) if self.required_parts is None else self.required_parts
        later = end
        for place in reversed(range(required, len(patterns))):
            later = patterns[place] + later
            if isinstance(part := self.parts[place], str) and " " in part:
                closing, space, opening = later.partition(" ")
                later = f"{closing}(?:{space}{opening})?"
        return "".join(patterns[:required]) + later


def _under_own_name(variable: LogVariable, taken: set[str]) -> LogVariable:
    name = next(name for name in _numbered(variable.name) if name not in taken)
    ordinary = variable.ordinary and f"({_GROUP.sub('(?:', variable.ordinary)})"
    return replace(variable, fields={name: variable.own_type}, ordinary=ordinary, cut=lambda text: (text,))


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}_{number}" for number in count(2))


def _narrowed(pattern: str, without: str = "") -> str:
    """The pattern, with each character class cut down to a list of printable ASCII characters.

    Quotes, backslashes and those in `without` are left out. Python and Polars then match the same lines."""
    return _CLASS.sub(lambda found: _listed(found[0], without), pattern)


@cache
def _listed(pattern: str, without: str) -> str:
    if pattern[0] == "\\" and pattern not in (r"\d", r"\w"):
        return pattern
    fits = re.compile(pattern, re.ASCII).match
    codes = [ord(character) for character in _PLAIN if fits(character) and character not in without]
    runs = ([code for _, code in run] for _, run in groupby(enumerate(codes), lambda it: it[1] - it[0]))
    ranges = "".join(rf"\x{run[0]:02x}-\x{run[-1]:02x}" for run in runs)
    return f"[{ranges}]" if ranges else r"[\n]"  # No line holds a line feed.

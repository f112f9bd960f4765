"""MongoDB's regular expressions, which are PCRE's, translated for the `regex` package."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from docstore.errors import Code, failure

if TYPE_CHECKING:
    from regex import Pattern

MAX_PATTERN_BYTES = 32764
MAX_REPEATS = 65535

# In PCRE the classes are ASCII, though case and `.` follow Unicode.
_WORD, _SPACE = "0-9A-Za-z_", r"\t-\r\x20"
_VERTICAL = r"\n-\r\x85\u2028\u2029"
_HORIZONTAL = r"\t\x20\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000"
_CLASSES = {"d": "0-9", "w": _WORD, "s": _SPACE, "v": _VERTICAL, "h": _HORIZONTAL}
_POSIX_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t\x20",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": r"\x21-\x7e",
    "lower": "a-z",
    "print": r"\x20-\x7e",
    "punct": r"\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e",
    "space": _SPACE,
    "upper": "A-Z",
    "word": _WORD,
    "xdigit": "0-9A-Fa-f",
}
_OUTSIDE_SETS = {
    r"\b": f"(?:(?<=[{_WORD}])(?![{_WORD}])|(?<![{_WORD}])(?=[{_WORD}]))",
    r"\B": f"(?:(?<=[{_WORD}])(?=[{_WORD}])|(?<![{_WORD}])(?![{_WORD}]))",
    r"\z": r"\Z",
    r"\Z": r"(?=\n?\Z)",
    r"\N": r"[^\n]",
    r"\R": rf"(?>\r\n|[{_VERTICAL}])",
    # These braces are no quantifier, and `regex` would read some as fuzzy matching.
    "{": r"\{",
    # In multiline mode PCRE starts no line after a final newline.
    "^": r"(?:^(?!(?<=\n)\Z))",
    "(*UTF)": "",
    "(*UTF8)": "",
}

_ESCAPE = r"\\(?:Q.*?(?:\\E|\Z)|[xopP]\{[^}]{0,64}\}|N\{U\+\w+\}|x[0-9a-fA-F]{0,2}|[0-9]{1,3}|[cpP].|.)"
_POSIX = r"\[:\^?[a-z]+:\]"
_CLASS = re.compile(r"\\[dhpsvwDHPSVW]|\[:")
_SET_TOKEN = re.compile(rf"{_ESCAPE}|{_POSIX}|.", re.S)
_TOKEN = re.compile(
    rf"""(?P<reference> \\k[<{{'](?P<name>\w+)[>}}'] | \\g\{{(?P<braced>\w+)\}} | \\g(?P<number>[0-9]+) )
    | \\g[<'](?P<call>\w+)[>']
    | \(\?'(?P<group>\w+)'
    | \(\?(?!R\))(?P<flags>[a-zA-Z-]+)[:)]
    | \{{(?P<counts>[0-9]+(?:,[0-9]*)?)\}}
    | (?P<set> \[\^?\]? (?=(?P<members>(?:{_ESCAPE}|{_POSIX}|[^\]])*))(?P=members) \] )
    | {_ESCAPE} | \(\?\#[^)]*\) | \(\*UTF8?\) | .""",
    re.S | re.X,
)


@lru_cache(maxsize=256)
def compile_pattern(pattern: str, options: str, code: int = 51091) -> "Pattern[str]":
    """Compile a MongoDB regular expression. A bad one raises an error with this `code`."""
    import regex

    if "\0" in pattern or "\0" in options:
        raise failure(Code.BadValue, "a regular expression cannot hold a null character")
    if unknown := set(options) - set("imsux"):
        raise failure(51108, f"{min(unknown)!r} is not a regular expression option: use i, m, s, u or x")
    if len(pattern.encode()) > MAX_PATTERN_BYTES:
        raise failure(code, f"a regular expression is longer than {MAX_PATTERN_BYTES:,} bytes")
    try:
        # Version 1 nests sets and scopes inline flags as PCRE does. Its full case folding is turned off.
        return regex.compile(f"(?V1{options}-f)" + _translate(pattern, "x" in options))
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        reason = getattr(error, "msg", error)
        raise failure(code, f"{pattern!r:.200} is not a valid regular expression: {reason}") from None


def _translate(pattern: str, extended: bool) -> str:
    unicode_classes = pattern.startswith("(*UCP)")
    pattern = pattern.removeprefix("(*UCP)")
    tokens = list(_tokens(pattern, extended or bool(re.match(r"\(\?[a-z]*x[a-z]*\)", pattern))))
    _check_repeats(tokens)
    return "".join(_token(token, unicode_classes) for token in tokens)


def _tokens(pattern: str, extended: bool) -> Iterator[re.Match[str]]:
    start = 0
    while token := _TOKEN.match(pattern, start):
        start = token.end()
        if token[0] == "[":
            raise ValueError("a set has no closing ]")
        if extended and token[0] == "#":
            start = pattern.find("\n", start) + 1 or len(pattern)
        elif not (extended and token[0].isspace()):
            yield token


def _check_repeats(tokens: list[re.Match[str]]) -> None:
    """Refuse a pattern whose counted repeats, as in `(a{999}){999}`, come to too much.

    `regex` writes counted repeats out in full, so nested ones could take all memory.
    """
    size = last = 0
    group_starts: list[int] = []
    for token in tokens:
        text = token[0]
        if token["counts"]:
            counts = [int(count or 0) for count in token["counts"].split(",")]
            size += last * max(counts[0] - 1, 0)
            if max(size, *counts) > MAX_REPEATS:
                raise ValueError(f"its counted repeats come to more than {MAX_REPEATS:,} items")
        elif text == ")" and group_starts:
            last = size - group_starts.pop()
        elif text[0] == "(" and text[-1] != ")":
            group_starts.append(size)
        elif not text.startswith("(?#"):
            size, last = size + 1, 1


def _token(token: re.Match[str], unicode_classes: bool) -> str:
    text = token[0]
    if token["reference"]:
        return f"(?P={token['name'] or token['braced'] or token['number']})"
    if call := token["call"]:
        return f"(?{call})" if call.isdigit() else f"(?&{call})"
    if token["group"]:
        return f"(?P<{token['group']}>"
    if token["flags"] and not set(token["flags"]) <= set("imsx-"):
        raise ValueError("the inline options are i, m, s and x")
    if token["set"]:
        return _set(text, unicode_classes)
    if text in _OUTSIDE_SETS and not (unicode_classes and text in (r"\b", r"\B")):
        return _OUTSIDE_SETS[text]
    if _CLASS.match(text):
        return f"(?-i:{_escape(text, unicode_classes)})"  # Ignoring case does not widen a class.
    return _escape(text, unicode_classes) if text[0] == "\\" else text


def _set(text: str, unicode_classes: bool) -> str:
    if re.fullmatch(_POSIX, text):
        raise ValueError(f"{text} belongs inside a set, as in [{text}]")
    opening = "[^" if text[1] == "^" else "["
    members = []
    in_range = False
    tokens = _SET_TOKEN.findall(text, len(opening), len(text) - 1)
    for number, token in enumerate(tokens):
        if token == "-" and in_range and number < len(tokens) - 1:
            if _CLASS.match(tokens[number - 1]) or _CLASS.match(tokens[number + 1]):
                raise ValueError(r"a class cannot be the end of a range; write a hyphen as \-")
            members.append("-")
            in_range = False
            continue
        in_range = not members or members[-1] != "-"
        if len(token) == 1:
            members.append(_literal(token))
        else:
            members.append((_escape if token[0] == "\\" else _posix_class)(token, unicode_classes))
    return opening + "".join(members) + "]"


def _posix_class(text: str, unicode_classes: bool) -> str:
    name = text.strip("[:^]")
    if name not in _POSIX_CLASSES:
        raise ValueError(f"there is no class {text}")
    return text if unicode_classes else f"[{'^' * ('^' in text)}{_POSIX_CLASSES[name]}]"


def _escape(text: str, unicode_classes: bool) -> str:
    letter, argument = text[1:2], text[2:]
    if letter.lower() in _CLASSES and not (unicode_classes and letter in "dDwWsS"):
        return f"[{'^' * letter.isupper()}{_CLASSES[letter.lower()]}]"
    match letter:
        case "Q":
            return _literal(argument.removesuffix(r"\E"))
        case "E":
            return ""
        case "e":
            return r"\x1b"
        case "c" if argument:
            return _literal(chr(ord(argument.upper()) ^ 64))
        case "x" | "o":
            return _literal(chr(int(argument.strip("{}") or "0", 16 if letter == "x" else 8)))
        case "N" if argument:
            return _literal(chr(int(argument[3:-1], 16)))
        case "g" | "k":
            raise ValueError("a group is referred to by its name or by its number from the start")
        case "u" | "U" | "L" | "m" | "M":
            raise ValueError(rf"PCRE has no \{letter}; a character code is written as \x{{e9}}")
    return text


def _literal(text: str) -> str:
    return "".join(char if char.isalnum() else f"\\U{ord(char):08x}" for char in text)

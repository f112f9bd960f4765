"""What syslog, Heroku, Docker and Kubernetes put before each line of a program's log."""

import re

PREFIX = (
    r"(?:.{0,40}?\d:\d\d\S* (?:\S+ )?[\w./-]+(?:\[[\w.]+\])?: |(?:\d+ )?<\d+>1(?: \S+){5} (?:- )?)??"
    r"(?:\S+ +\| |\[pod/\S+\] )??(?:\d{4}-\d\d-\d\dT\S+ (?:std\w+ F )??)??"
)
COLOUR = r"\x1b\[[\d;]*m"  # Docker Compose colours its prefixes.

_BEFORE_JSON = re.compile(
    rf"^(?![{{\s\"]|\[(?!pod/))(?:{COLOUR}\S+ +\| ?{COLOUR} ?)?{PREFIX}(?=\{{)".encode(), re.MULTILINE
)


def without_json_prefixes(data: bytes) -> bytes:
    """The lines, without any prefix that a `{` follows."""
    starts = data.count(b"\n{") + data.startswith(b"{")
    return data if starts == data.count(b"\n") + (not data.endswith(b"\n")) else _BEFORE_JSON.sub(b"", data)


def without_json_prefix(line: str) -> str:
    return without_json_prefixes(line.encode(errors="replace")).decode()

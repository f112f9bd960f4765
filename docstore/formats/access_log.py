"""Access logs of Apache and nginx: common and combined, with or without a virtual host."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from bson import Int64

from docstore.formats.records import Batch, reject
from docstore.formats.source import Block, Source
from docstore.values.codec import MAX_BYTES, Document
from docstore.values.extended_json import iso_date
from docstore.values.types import INT32

_QUOTED = r'"([^"\\]*(?:\\.[^"\\]*)*)"'
_LINE = re.compile(
    r"(.{1,2000}?) \[(\d[\w/:.,+ -]{18,40})\] +"
    # Old servers leave quotes in a request unescaped, but `] "` means that two lines ran together.
    r'"((?:[^\\\]]|\\.|\](?! "))*?)" +(\d{3}|-) +(\d{1,18}|-)'
    # Fields after the last known one are ignored. A lone or open quote there is a line cut short.
    rf'(?: +{_QUOTED} +{_QUOTED}(?:\s.*)?|(?:\s[^"]*)?)',
    re.ASCII,
)
_CLIENT = re.compile(
    r"(?:.*?\d:\d\d\S* \S+ [\w./-]+(?:\[\d+\])?: )?"  # Added by syslog.
    r"(?:(?P<vhost>[^\s,]+?)(?::\d+)? +(?!- )(?=\S+ +- +\S|\S*[.:]\S* +\S+ +\S))?"
    r"(?P<ip>[^\s,]*[.:][^\s,]*|[^\s,]+(?=,| +- ))(?:, ?[^\s,]+)*"  # Proxies follow the client.
    r" +\S+ +(?P<user>\S.*?) *"
)
_REQUEST = re.compile(r"([A-Za-z][\w-]*) +(?:(\S.*?) +([A-Z]+/\d[\d.]*)|(/.*))", re.ASCII)
_STAMP = re.compile(r"(\d\d?)/(\w{3})/(\d{4}):(\S+ [+-]\d\d:?\d\d)")
_ESCAPE = re.compile(r'\\(["\\])|(?:\\x[2-9a-fA-F][0-9a-fA-F])+')
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

# Nearly every line has this shape, which needs none of the care above.
_ORDINARY_LINE = re.compile(
    r'([\w.:-]+) - - \[(.{11}):(.{8}) (.{5})\] "([A-Z]+) (/[^ ]*) (HTTP/\d\.\d)" (\d\d\d) (\d{1,9}|-)'
    r'(?: "([^"]*)" "([^"]*)"(?: .*)?)?',
    re.ASCII,
)


def parse_block(source: Source, block: Block) -> Batch:
    batch = Batch()
    documents, numbers, ordinary = batch.documents, batch.lines, _ORDINARY_LINE.fullmatch
    days, clocks, zones = _DAYS, _CLOCKS, _ZONES
    for number, line in enumerate(block.lines(), block.first_line):
        try:
            if "\\" not in line and len(line) < 2**16 and (match := ordinary(line)):
                ip, day, clock, zone, method, target, protocol, status, size, referrer, agent = match.groups()
                resource, mark, query = target.partition("?")
                hit = {
                    "ip": None if ip == "-" else ip,
                    "user": None,
                    "date": days[day] + clocks[clock] - zones[zone],
                    "method": method,
                    "resource": resource,
                    "query": query if mark else None,
                    "protocol": protocol,
                    "status": int(status),
                    "bytes": 0 if size == "-" else int(size),
                }
                if agent is not None:
                    hit["referrer"] = None if referrer == "-" else referrer
                    hit["agent"] = None if agent == "-" else agent
            elif line.strip():
                hit = parse_line(line)
            else:
                continue
        except (ValueError, OverflowError) as error:
            batch.skipped.append(reject(source, number, f"{error}: {line[:80]!r}"))
        else:
            documents.append(hit)
            numbers.append(number)
    return batch


def is_hit(line: str) -> bool:
    return bool(_LINE.fullmatch(line))


def parse_line(line: str) -> Document:
    """Any line that a server may write. Raises ValueError for a malformed one."""
    # Rotation by copy and truncate leaves NULs before the first line.
    line = line.strip("\0\ufeff \t")
    match = _LINE.fullmatch(line) if len(line) < MAX_BYTES // 8 else None
    client = match and _CLIENT.fullmatch(match[1])
    if not match or not client:
        raise ValueError("not a common or combined access-log line")
    _, stamp, request, status, size, referrer, agent = match.groups()
    count = 0 if size == "-" else int(size)
    hit = {
        "ip": _field(client["ip"]),
        "user": "" if client["user"] == '""' else _field(client["user"]),
        "date": _date(stamp),
        **_request(request),
        "status": None if status == "-" else int(status),
        "bytes": count if count in INT32 else Int64(count),
    }
    if agent is not None:
        hit["referrer"], hit["agent"] = _field(referrer), _field(agent)
    if client["vhost"]:
        hit["vhost"] = _field(client["vhost"])
    return hit


def _request(text: str) -> Document:
    """A timeout, a TLS handshake on a plain port or a scanner's noise is still a hit, with no request."""
    match = _REQUEST.fullmatch(" ".join(text.split()) if " " * 9 in text else text.strip())
    if not match:
        return dict.fromkeys(("method", "resource", "query", "protocol"))
    resource, mark, query = _unescape(match[2] or match[4]).partition("?")
    return {"method": match[1], "resource": resource, "query": query if mark else None, "protocol": match[3]}


def _field(text: str) -> str | None:
    return None if text == "-" else _unescape(text)


def _unescape(text: str) -> str:
    """Control characters, and bytes that are not UTF-8, stay as the server spelt them."""
    return _ESCAPE.sub(_unescaped, text) if "\\" in text else text


def _unescaped(match: re.Match[str]) -> str:
    return match[1] or bytes.fromhex(match[0].replace("\\x", "")).decode(errors="backslashreplace")


def _date(stamp: str) -> datetime:
    try:
        if match := _STAMP.fullmatch(stamp):
            day, month, year, time = match.groups()
            stamp = f"{year}-{_MONTHS.index(month.lower()) + 1:02}-{day:0>2}T{time}"
        return iso_date(stamp)
    except ValueError:
        raise ValueError("the time is not valid, or has no zone") from None


class _Memo(dict[str, Any]):
    """Parts of a time stamp repeat, so each is parsed once. A day has only 86,400 seconds to remember."""

    def __init__(self, parse: Callable[[str], datetime | timedelta]) -> None:
        self._parse = parse

    def __missing__(self, text: str) -> Any:
        value = self[text] = self._parse(text)
        return value


_MIDNIGHT = datetime(2000, 1, 1)
_DAYS = _Memo(lambda day: _date(f"{day}:00:00:00 +0000"))
_CLOCKS = _Memo(lambda clock: _date(f"01/Jan/2000:{clock} +0000") - _MIDNIGHT)
_ZONES = _Memo(lambda zone: _MIDNIGHT - _date(f"01/Jan/2000:00:00:00 {zone}"))

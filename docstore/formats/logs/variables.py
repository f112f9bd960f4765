"""The variables of a log format: what each looks like in a line, and which fields it gives.

They go by nginx's names. Apache's directives, and the fields of other servers, are translated to these.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from docstore.formats.logs.field_types import (
    BYTE_COUNT,
    DECIMAL,
    INTEGER,
    TEXT,
    TIME,
    VERBATIM,
    FieldType,
    epoch_time,
)

Texts = Sequence[str | None]

WORD = r'(?:\\"|[^ "])*'
# Servers put a space after a comma, and nginx puts spaces around the colon between groups of upstreams.
LIST = rf"{WORD}(?:(?<=,) {WORD}| : {WORD})*(?<!,)(?! : )"
_SOME_TEXT = r"[^-:][^\n]*"
_ORDINARY_TEXT = f"(?:{_SOME_TEXT})?"
ORDINARY_DECIMAL = r"\d{1,9}(?:\.\d{1,9})?"
ORDINARY_TARGET = r"(/[^ ?]*)(?:\?([^ ]*))?"
ORDINARY_PROTOCOL = r"(HTTP/\d(?:\.\d)?)"
ORDINARY_CLOCK = r"[0-2]\d:[0-5]\d:[0-5]\d"
# An address or a host name, spelt so that each character decides how the match goes on.
# It does not start with a u, as `unknown` does.
ORDINARY_ADDRESS = r"(?:[0-9A-TV-Za-tv-z][0-9A-Za-z]*(?:[.-][0-9A-Za-z.-]*|[:][0-9a-f:.]*)?|[:][0-9a-f:.]+)"
IPV4 = r"\d{1,3}(?:\.\d{1,3}){3}"
ADDRESS = rf'(?:{IPV4}:\d+|unix:\S*|[^\s,:="\[\]]+|\w*:[\w:.%]*)'

_REQUEST = re.compile(r"([A-Za-z][\w-]*) +(?:(\S.*?) +([A-Z]+/\d[\d.]*)|(/.*))", re.ASCII)
_PORT = re.compile(r"(\[.*\]|[^:]*):\d+")
_IPV4_AND_PORT = re.compile(rf"({IPV4}):\d+")


@dataclass(frozen=True)
class LogVariable:
    name: str
    fields: dict[str, FieldType]
    # Its usual form, with a group for each field. A layout narrows each [class] in it to printable ASCII
    # other than quotes, backslashes and the character that follows. With None, only a dash is usual.
    ordinary: str | None = f"({_ORDINARY_TEXT})"
    # The pattern of all its forms, with no group. With None it is text, which runs up to what follows it.
    shape: str | None = None
    # The pattern of such text where only a space follows. With None, it may hold any number of spaces.
    before_space: str | None = WORD
    # From its text in any form, this gives the text of each field.
    cut: Callable[[str], Texts] = lambda text: (text,)
    is_required: bool = False  # If not, a dash stands for no value.
    is_empty_null: bool = False  # Whether no text does too.
    is_unescaped: bool = False  # Whether its text may hold a bare quote, or end in a backslash.
    first_character: str = ""  # Where that is certain, it can follow another variable directly.
    rank: int = 0  # Of several variables that give a field, the one of lowest rank does.
    own_type: FieldType = TEXT  # If others give all its fields, it is kept under its name with this type.

    def named(self, name: str) -> "LogVariable":
        return replace(self, name=name)


def text(name: str, field: str = "", before_space: str | None = WORD, rank: int = 0) -> LogVariable:
    return LogVariable(name, {field or name: TEXT}, before_space=before_space, rank=rank)


def number(name: str, kind: FieldType = INTEGER, field: str = "", rank: int = 0) -> LogVariable:
    whole = kind.result is int
    ordinary, shape = (r"\d{1,9}", r"\d{1,18}") if whole else (ORDINARY_DECIMAL, r"\d{1,18}(?:\.\d{1,18})?")
    return LogVariable(name, {field or name: kind}, f"({ordinary})", shape, rank=rank, own_type=kind)


def since_epoch(name: str, units_per_second: int) -> LogVariable:
    variable = number(name, DECIMAL if units_per_second == 1 else INTEGER, rank=1)
    ordinary = {1: r"(\d{10}(?:\.\d{1,9})?)", 10**3: r"(\d{13})", 10**6: r"([1-8]\d{15})"}[units_per_second]
    return replace(variable, fields={"date": epoch_time(units_per_second)}, ordinary=ordinary)


def spelt(text: str) -> str:
    """The pattern of exactly this text, in escapes that every engine knows."""
    return "".join(rf"\x{ord(character):02x}" if character.isascii() else character for character in text)


def cut_target(target: str) -> Texts:
    resource, mark, query = target.partition("?")
    return resource, query if mark else None


def cut_request(request: str) -> Texts:
    """The method, resource, query and protocol of a request such as `GET /tea?cups=2 HTTP/1.1`.

    All are None for any other text, as a timeout or a scanner leaves. Its line is still a hit."""
    # The pattern would take quadratic time on a long run of spaces.
    match = _REQUEST.fullmatch(" ".join(request.split()) if " " * 9 in request else request.strip())
    return (match[1], *cut_target(match[2] or match[4]), match[3]) if match else (None,) * 4


def without_port(host: str) -> str:
    return match[1] if (match := _PORT.fullmatch(host)) else host


def first_address(addresses: str) -> str | None:
    """The first address in a list such as X-Forwarded-For, passing over a dash or `unknown`."""
    listed = (address.strip(" +") for address in addresses.split(","))
    first = next((it for it in listed if it.lower() not in ("", "-", "unknown")), None)
    return match[1] if first and (match := _IPV4_AND_PORT.fullmatch(first)) else first


def _host(name: str, rank: int) -> LogVariable:
    ordinary = r"(\w[\w.-]*)(?:[:]\d+)?"
    return LogVariable(name, {"vhost": TEXT}, ordinary, cut=lambda host: (without_port(host),), rank=rank)


def forwarded(name: str, field: str, rank: int) -> LogVariable:
    """A header in which a proxy names the client. It gives `ip` only if nothing better does."""
    return LogVariable(
        name,
        {field: TEXT, "ip": TEXT},
        rf"(({ORDINARY_ADDRESS})(?:,(?: |\+)?{ORDINARY_ADDRESS})*)",
        before_space=LIST,
        cut=lambda addresses: (addresses, first_address(addresses)),
        rank=rank,
    )


def _per_upstream(
    name: str,
    kind: FieldType,
    combine: Callable[[list[Decimal]], Decimal] = sum,  # type: ignore[assignment]
) -> LogVariable:
    """A variable that lists a number for each upstream server tried, which `combine` makes into one."""

    def cut(numbers: str) -> Texts:
        found = list(map(Decimal, re.findall(r"[\d.]+", numbers)))
        return (f"{combine(found):f}" if found else None,)

    single = number(name, kind)
    item = r"(?:\d{1,15}|-)" if kind.result is int else rf"(?:{single.shape}|-)"
    return replace(single, shape=rf"{item}(?:(?:, | : ){item}){{0,999}}(?! : )", cut=cut)


def _time(name: str, rank: int) -> LogVariable:
    common = rf"/[A-Z][a-z][a-z]/2[01]\d\d:{ORDINARY_CLOCK} [+-][01]\d[0-5]\d"
    iso = rf"\d\d-\d\d-\d\dT{ORDINARY_CLOCK}(?:\.\d{{1,9}})?(?:Z|[+-][01]\d:?[0-5]\d)"
    shape = (
        r"\d\d?/\w{3}/\d{4}:[\d:.,]{7,20} [+-]\d\d:?\d\d"
        r"|\d{4}-\d\d-\d\d[T ]\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?(?: ?(?:Z|UTC|[+-]\d\d:?(?:\d\d)?))?"
    )
    return LogVariable(name, {"date": TIME}, rf"(\d\d(?:{common}|{iso}))", shape, is_required=True, rank=rank)


def _target(name: str, rank: int) -> LogVariable:
    fields = {"resource": TEXT, "query": TEXT}
    return LogVariable(name, fields, ORDINARY_TARGET, cut=cut_target, first_character="/", rank=rank)


_WHOLE_NUMBERS = """
    bytes_received connection connection_requests connections_active connections_reading connections_waiting
    connections_writing content_length limit_rate pid proxy_port proxy_protocol_port
    proxy_protocol_server_port realip_remote_port remote_port request_length server_port ssl_client_v_remain
    tcpinfo_rcv_space tcpinfo_rtt tcpinfo_rttvar tcpinfo_snd_cwnd
"""
_WITH_SPACES = """
    content_type http_authorization http_content_type http_cookie request_body request_filename
    sent_http_content_type sent_http_set_cookie ssl_client_i_dn ssl_client_s_dn
"""

_KNOWN = {
    variable.name: variable
    for variable in (
        LogVariable(
            "remote_addr",
            {"ip": TEXT},
            f"({ORDINARY_ADDRESS})",
            rf"(?:{ADDRESS}|\[[\w:.%]+\])(?:, ?{ADDRESS})*?",
            cut=lambda addresses: (first_address(addresses),),
        ),
        forwarded("http_x_forwarded_for", "forwarded_for", rank=2),
        forwarded("proxy_add_x_forwarded_for", "forwarded_for", rank=3),
        *(
            forwarded(name, name, rank=4)
            for name in (
                "http_cf_connecting_ip",
                "http_true_client_ip",
                "http_x_real_ip",
                "proxy_protocol_addr",
                "realip_remote_addr",
            )
        ),
        LogVariable(
            "remote_user",
            {"user": TEXT},
            r"(\w[\w.@-]*)",
            r'(?!- )(?:\\"|[^"\t|]){0,256}?|""',
            cut=lambda user: ("" if user == '""' else user,),
        ),
        _time("time_local", rank=0),
        _time("time_iso8601", rank=0),
        since_epoch("msec", 1),
        LogVariable(
            "request",
            dict.fromkeys(("method", "resource", "query", "protocol"), TEXT),
            rf"([A-Z]+) {ORDINARY_TARGET} {ORDINARY_PROTOCOL}",
            before_space=rf"[A-Z]+ \S.{{0,9999}}? [A-Z]+/\d[\d.]*|{WORD}",
            cut=cut_request,
        ),
        LogVariable("request_method", {"method": TEXT}, "([A-Z]+)", rank=1),
        _target("request_uri", rank=1),
        LogVariable("uri", {"resource": TEXT}, "(/[^ ]*)", before_space=None, first_character="/", rank=2),
        *(
            LogVariable(name, {"query": TEXT}, "([^-: ][^ ]*)", cut=lambda query: (query or None,), rank=2)
            for name in ("args", "query_string")
        ),
        text("server_protocol", "protocol", rank=1),
        LogVariable("status", {"status": INTEGER}, r"(\d\d\d)", r"\d\d\d|0", own_type=INTEGER),
        number("body_bytes_sent", BYTE_COUNT, "bytes"),
        number("bytes_sent", BYTE_COUNT, "bytes", rank=1),
        text("http_referer", "referrer"),
        text("http_user_agent", "agent", before_space=None),
        _host("host", rank=0),
        _host("http_host", rank=1),
        _host("server_name", rank=2),
        number("request_time", DECIMAL, "duration", rank=2),
        *(text(name, before_space=None) for name in _WITH_SPACES.split()),
        *(number(name) for name in _WHOLE_NUMBERS.split()),
        *(
            number(name, DECIMAL)
            for name in ("gzip_ratio", "brotli_ratio", "connection_time", "session_time")
        ),
        *(
            _per_upstream(f"upstream_{step}_time", DECIMAL)
            for step in ("connect", "first_byte", "header", "queue", "response", "session")
        ),
        *(
            _per_upstream(f"upstream_{size}", INTEGER)
            for size in ("bytes_received", "bytes_sent", "response_length")
        ),
        _per_upstream("upstream_status", INTEGER, combine=lambda statuses: statuses[-1]),
    )
}


def ordinary_unless_empty(variable: LogVariable) -> str | None:
    return variable.ordinary and variable.ordinary.replace(_ORDINARY_TEXT, _SOME_TEXT)


def with_escape(variable: LogVariable, escape: str) -> LogVariable:
    """The variable as nginx writes it under `escape=json` or `escape=none`.

    Under both, a missing value is empty rather than a dash. Under `none`, a backslash is plain text."""
    variable = replace(
        variable, ordinary=ordinary_unless_empty(variable), is_empty_null=not variable.is_required
    )
    if escape != "none":
        return variable
    fields = {name: VERBATIM if kind is TEXT else kind for name, kind in variable.fields.items()}
    own_type = VERBATIM if variable.own_type is TEXT else variable.own_type
    return replace(variable, fields=fields, own_type=own_type, is_unescaped=True)


def with_dash_for_no_query(target: LogVariable) -> LogVariable:
    """The variable for `$uri$is_args$args`, which nginx by default writes as `/tea-` if there is no query."""
    return replace(
        target,
        ordinary=r"(/[^ ?]*)(?:-|\?([^ ]*))",
        cut=lambda text: cut_target(text if "?" in text else text.removesuffix("-")),
    )


def variable_named(name: str) -> LogVariable:
    return _KNOWN.get(name) or text(name, before_space=LIST, rank=9)

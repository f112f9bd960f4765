"""The layouts that need no `log_format`. Each is strict enough that a line of another layout fails to fit."""

import re
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from functools import cache

from docstore.formats.logs.apache import IDENT
from docstore.formats.logs.field_types import (
    BYTE_COUNT,
    DECIMAL,
    INTEGER,
    MILLISECONDS,
    TEXT,
    ZONELESS_TIME,
    FieldType,
)
from docstore.formats.logs.layout import Layout
from docstore.formats.logs.log_format import parse_log_format
from docstore.formats.logs.variables import (
    ADDRESS,
    IPV4,
    ORDINARY_CLOCK,
    ORDINARY_DECIMAL,
    ORDINARY_PROTOCOL,
    ORDINARY_TARGET,
    LogVariable,
    Texts,
    cut_request,
    number,
    text,
    variable_named,
    without_port,
)

# The formats that the servers' own configurations define, by their names there.
NAMED_FORMATS = {"common": '%h %l %u %t "%r" %>s %b'}
NAMED_FORMATS["combined"] = NAMED_FORMATS["common"] + ' "%{Referer}i" "%{User-Agent}i"'
NAMED_FORMATS["vhost_combined"] = "%v:%p " + NAMED_FORMATS["combined"]

NUMERIC_ADDRESS = rf"(?:{IPV4}(?::\d+)?|\[?[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:.]*\]?(?::\d+)?)"
_NAME = rf'(?!(?:-|{NUMERIC_ADDRESS}(?:,\S*)?) )[^\s"\[]\S*'
_CLIENT_FOLLOWS = r"(?= +(?!- )(?:\S*[.:]|\S+ +- ))"
_HOST_NAME = rf"(?!{NUMERIC_ADDRESS} )(?=[\d.-]*[A-Za-z_*])[\w.*-]+(?::\d+)?"
_DOMAIN = r"(?:[\w-]+\.)+[A-Za-z][\w-]+(?::\d+)?"
_URL = re.compile(r"[a-z]+://([^/]*)(.*)")


def _changed(name: str, **changes: object) -> LogVariable:
    return replace(variable_named(name), **changes)  # type: ignore[arg-type]


_STRICT = {
    "host": _changed(
        "host", shape=_HOST_NAME + _CLIENT_FOLLOWS, ordinary=r"([A-Za-z_][\w.-]*)(?::\d+)?", is_required=True
    ),
    # Where a file's other lines show that a host comes first, it may be whatever a client asked for.
    "any_host": _changed(
        "host", shape=rf"(?:{_HOST_NAME}|{NUMERIC_ADDRESS}|-){_CLIENT_FOLLOWS}", is_required=True
    ),
    "remote_addr": _changed("remote_addr", shape=rf"{ADDRESS}(?:, ?{ADDRESS})*"),
    "ident": replace(IDENT, shape=rf"(?!{_DOMAIN} ){_NAME}"),
    # OVH's logs have the site's name in place of the identity.
    "numeric_client": _changed("remote_addr", shape=NUMERIC_ADDRESS, ordinary=f"({IPV4})"),
    "site": _changed("host", shape=rf"{_DOMAIN}|-", ordinary=r"([A-Za-z][\w-]*(?:\.[A-Za-z][A-Za-z]+)+)"),
    "remote_user": _changed(
        "remote_user", shape=rf'{_NAME}(?: +{_NAME}){{0,9}}?|""', ordinary=r"([A-Za-z][\w.@-]*)"
    ),
    # Old servers leave a quote in a target unescaped. In anything else, a quote shows another layout.
    "request": _changed(
        "request", shape=r'[^"\\]*(?:\\.[^"\\]*)*|[A-Z]+ /(?:[^"\]]|\](?! ")|"(?! ))* HTTP/\d\.\d'
    ),
}
_COMMON = '$remote_addr $ident $remote_user [$time_local] "$request" $status $body_bytes_sent'
_COMBINED = _COMMON + ' "$http_referer" "$http_user_agent"'


def _cut_absolute_request(request: str) -> Texts:
    method, resource, query, protocol = cut_request(request)
    if url := _URL.fullmatch(resource or ""):
        return method, without_port(url[1]), url[2] or "/", query, protocol
    return method, None, resource, query, protocol


def _number_or_unknown(name: str, kind: FieldType = INTEGER, field: str = "") -> LogVariable:
    """A number that is None if it is -1, which a load balancer writes for a step that never took place.

    The + with which HAProxy marks an early count is dropped."""
    variable = number(name, kind, field)
    return replace(
        variable,
        shape=rf"-1|\+?{variable.shape}",
        cut=lambda text: (None if text == "-1" else text.removeprefix("+"),),
    )


def _sum_of_steps(times: str) -> float:
    return float(sum(map(Decimal, times.split())))


def _cut_steps(times: str) -> Texts:
    steps = [None if step == "-1" else step for step in times.split()]
    return None if None in steps else times, *steps


_BALANCER = {
    "client": LogVariable(
        "client",
        {"ip": TEXT, "client_port": INTEGER},
        rf"({IPV4}):(\d{{1,5}})",
        r"\[?[\da-fA-F.:]+\]?:\d{1,5}|unix:\d{1,5}",
        cut=lambda client: [part.strip("[]") for part in client.rsplit(":", 1)],
        is_required=True,
    ),
    "request": LogVariable(
        "request",
        dict.fromkeys(("method", "vhost", "resource", "query", "protocol"), TEXT),
        rf"([A-Z]+) (?:https?://(\w[\w.-]*)(?::\d+)?)?{ORDINARY_TARGET} {ORDINARY_PROTOCOL}",
        cut=_cut_absolute_request,
    ),
}

_STEPS = ("request_processing_time", "target_processing_time", "response_processing_time")
_ELB_VARIABLES = {
    **_BALANCER,
    "type": replace(text("type"), shape="[a-z][a-z0-9]*", ordinary="([a-z][a-z0-9]*)", is_required=True),
    "steps": LogVariable(
        "steps",
        {"duration": FieldType(float, _sum_of_steps), **dict.fromkeys(_STEPS, DECIMAL)},
        f"(?:-1 -1 -1|({' '.join([f'({ORDINARY_DECIMAL})'] * 3)}))",
        " ".join([r"(?:-1|\d{1,9}(?:\.\d{1,9})?)"] * 3),
        cut=_cut_steps,
        is_required=True,
    ),
    "target_status_code": number("target_status_code"),
    "received_bytes": number("received_bytes"),
    "matched_rule_priority": _number_or_unknown("matched_rule_priority"),
    "request_creation_time": _changed(
        "time_iso8601",
        fields={"request_creation_time": variable_named("time_iso8601").fields["date"]},
        is_required=False,
    ),
}
_ELB = (
    "$time_iso8601 $elb $client $target $steps $status $target_status_code $received_bytes $body_bytes_sent"
    ' "$request" "$http_user_agent" $ssl_cipher $ssl_protocol'
)
_ALB_LATER = (
    ' $target_group_arn "$trace_id" "$domain_name" "$chosen_cert_arn" $matched_rule_priority'
    ' $request_creation_time "$actions_executed" "$redirect_url" "$error_reason" "$target_port_list"'
    ' "$target_status_code_list" "$classification" "$classification_reason" $conn_trace_id'
)

_S3_VARIABLES = {
    "bucket_owner": replace(text("bucket_owner"), shape=r"[\w-]+", ordinary=r"(\w+)"),
    "requester": text("requester", "user"),
    "operation": replace(text("operation"), shape=r"[A-Z][A-Z\d_]*\.[\w.]+", ordinary=r"([A-Z]+\.[\w.]+)"),
    "object_size": number("object_size"),
    "total_time": number("total_time", MILLISECONDS, "duration"),
    "turn_around_time": number("turn_around_time", MILLISECONDS),
    # S3 does not escape a quote.
    "http_user_agent": _changed("http_user_agent", shape=r'(?:[^"]|"(?! ))*?"{0,2}'),
}
_S3 = (
    '$bucket_owner $bucket [$time_local] $remote_addr $requester $request_id $operation $key "$request"'
    " $status $error_code $body_bytes_sent $object_size $total_time $turn_around_time"
    ' "$http_referer" "$http_user_agent"'
)
_S3_LATER = (
    " $version_id $host_id $signature_version $cipher_suite $authentication_type $http_host $tls_version"
    " $access_point_arn $acl_required"
)

_HAPROXY_TIMERS = ("request_header_time", "queue_time", "connect_time", "response_time")
_HAPROXY_COUNTS = ("actconn", "feconn", "beconn", "srv_conn", "retries", "srv_queue", "backend_queue")
_HAPROXY_VARIABLES = {
    **_BALANCER,
    "request_date": LogVariable(
        "request_date",
        {"date": ZONELESS_TIME},
        rf"(\d\d/[A-Z][a-z][a-z]/2[01]\d\d:{ORDINARY_CLOCK}\.\d\d\d)",
        r"\d\d/\w{3}/\d{4}:\d\d:\d\d:\d\d\.\d+",
        is_required=True,
    ),
    **{name: _number_or_unknown(name, MILLISECONDS) for name in _HAPROXY_TIMERS},
    **{name: _number_or_unknown(name) for name in _HAPROXY_COUNTS},
    "active_time": _number_or_unknown("active_time", MILLISECONDS, "duration"),
    "status": _number_or_unknown("status"),
    "bytes_read": _number_or_unknown("bytes_read", BYTE_COUNT, "bytes"),
    "termination_state": replace(
        text("termination_state"), shape=r"[\w-]{4}", ordinary=r"([\w-]{4})", is_required=True
    ),
    "captured_headers": LogVariable(
        "captured_headers",
        {"captured_headers": FieldType(str, lambda headers: headers.strip() or None)},
        r"((?:\{[^}]*\} )*)",
        r"(?:\{[^}]*\} )*",
        is_required=True,
    ),
}
_HAPROXY = (
    "$client [$request_date] $frontend $backend/$server"
    " $request_header_time/$queue_time/$connect_time/$response_time/$active_time $status $bytes_read"
    " $captured_request_cookie $captured_response_cookie $termination_state"
    ' $actconn/$feconn/$beconn/$srv_conn/$retries $srv_queue/$backend_queue $captured_headers"$request"'
)


def _web_layout(log_format: str) -> Layout:
    layout = Layout(parse_log_format(log_format, _STRICT), space=" +")
    # After the common format, a quoted field would be a referrer or an agent, and nothing says which.
    return layout if "agent" in layout.fields else replace(layout, extra='[^"]*', ordinary_extra="[^ :]+")


def _growing(log_format: str, later: str, variables: Mapping[str, LogVariable]) -> Layout:
    required = len(parse_log_format(log_format.rstrip('"'), variables))
    return Layout(parse_log_format(log_format + later, variables), required)


@cache
def known_layouts(family: str) -> tuple[Layout, ...]:
    """The layouts that one file of this family may mix."""
    match family:
        case "common or combined" | "virtual host":
            hosts = ("", "$host ") if family == "common or combined" else ("$any_host ", "")
            return tuple(_web_layout(host + rest) for host in hosts for rest in (_COMBINED, _COMMON))
        case "OVH":
            layouts = (
                it.replace("$remote_addr $ident", "$numeric_client $site") for it in (_COMBINED, _COMMON)
            )
            return tuple(map(_web_layout, layouts))
        case "AWS load balancer":
            return _growing(f"$type {_ELB}", _ALB_LATER, _ELB_VARIABLES), _growing(_ELB, "", _ELB_VARIABLES)
        case "S3":  # What S3 does of its own accord has dashes with no quotes.
            return tuple(_growing(start, _S3_LATER, _S3_VARIABLES) for start in (_S3, _S3.replace('"', "")))
    # HAProxy cuts a long line short, in its request.
    cut_short = {**_HAPROXY_VARIABLES, "request": replace(_BALANCER["request"], shape='[A-Z]+ [^"]+')}
    return (
        Layout(parse_log_format(_HAPROXY, _HAPROXY_VARIABLES)),
        Layout(parse_log_format(_HAPROXY.removesuffix('"'), cut_short), extra=None),
    )


FAMILIES = ("common or combined", "OVH", "AWS load balancer", "S3", "HAProxy")

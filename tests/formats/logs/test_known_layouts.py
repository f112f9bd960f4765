from datetime import datetime

import pytest

from docstore import FileError, LoadWarning, formats
from tests import seams

TIME = datetime(2024, 3, 5, 10)
HIT = {
    "ip": "192.0.2.1",
    "date": TIME,
    "method": "GET",
    "resource": "/find",
    "query": "q=tea",
    "status": 200,
    "bytes": 10,
}

ELB = (
    "2024-03-05T10:00:00.000400Z app/shop/01 192.0.2.1:50718 203.0.113.9:80 0.001 0.200 0.100 200 200 29 10"
    ' "GET https://shop.example:443/find?q=tea HTTP/1.1" "probe/1 (a, b)" ECDHE-RSA TLSv1.2'
)
ALB = (
    f'https {ELB} arn:aws:elb:1 "Root=1-0" "shop.example" "-" 0 2024-03-05T10:00:00.000000Z "forward" "-" "-"'
    ' "203.0.113.9:80" "200" "-" "-" TID_1'
)
S3 = (
    "79a5 media [05/Mar/2024:10:00:00 +0000] 192.0.2.1 arn:aws:iam::1:user/ann 3E57 REST.GET.OBJECT find"
    ' "GET /find?q=tea HTTP/1.1" 200 - 10 99 7 6 "-" "probe/1" - s9lz= SigV4 ECDHE-RSA AuthHeader'
    " media.s3.amazonaws.com TLSv1.2 - -"
)
HAPROXY = (
    "192.0.2.1:40054 [05/Mar/2024:10:00:00.000] www~ static/s1 10/0/30/69/109 200 10 - - ---- 1/1/1/1/0 0/0"
    ' {shop.example|a b} {} "GET /find?q=tea HTTP/1.1"'
)
IIS = (
    "#Software: Microsoft Internet Information Services 10.0\r\n"
    "#Fields: date time cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip cs(User-Agent) cs-host"
    " sc-status sc-bytes time-taken X-Forwarded-For \r\n"
    r"2024-03-05 10:00:00 GET /find q=tea 443 CORP\x41nn 192.0.2.1 Bot/2+(a,+b;++http://b.example)"
    " shop.example:81 200 10 15 192.0.2.7,+192.0.2.8"
)
CLOUDFRONT = (
    "#Version: 1.0\n#Fields: date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status"
    " cs(Referer) cs(User-Agent) cs-uri-query x-host-header time-taken x-forwarded-for"
    " cs-protocol-version c-port\n"
    + "2024-03-05 10:00:00 LAX1 10 192.0.2.1 GET d1.cloudfront.net /find 200 - a%20(b;%2520c) q=tea"
    " shop.example 0.002 - HTTP/2.0 11040".replace(" ", "\t")
)

pytestmark = pytest.mark.filterwarnings("error", "default::ResourceWarning")


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (
            ALB,
            {
                "vhost": "shop.example",
                "duration": 0.301,
                "target_processing_time": 0.2,
                "conn_trace_id": "TID_1",
            },
        ),
        (ALB + ' "-" "new"', {"extra": '"-" "new"', "request_creation_time": TIME}),
        (ALB.partition(' "shop.example"')[0], {"trace_id": "Root=1-0", "domain_name": None}),
        (ALB.replace("0.200 0.100 200 200", "-1 -1 504 -"), {"status": 504, "duration": None}),
        (
            ALB.replace("GET https://shop.example:443/find?q=tea HTTP/1.1", "- http://shop.example:80- -"),
            dict.fromkeys(["method", "resource", "query"]),
        ),
        (ELB, {"agent": "probe/1 (a, b)", "client_port": 50718, "received_bytes": 29}),
        (
            S3,
            {
                "user": "arn:aws:iam::1:user/ann",
                "duration": 0.007,
                "vhost": "media.s3.amazonaws.com",
                "object_size": 99,
            },
        ),
        (S3.partition(" s9lz")[0].replace('"probe/1"', '""probe/1""'), {"agent": '"probe/1"', "vhost": None}),
        (
            S3.replace('"GET /find?q=tea HTTP/1.1"', "-").replace('"-" "probe/1"', "- -"),
            {"bucket": "media", **dict.fromkeys(["method", "resource", "query", "agent"])},
        ),
        (f"<134>1 2024-03-05T10:00:00+00:00 lb haproxy 40 - - {HAPROXY}", {}),
        (HAPROXY.removesuffix(' HTTP/1.1"'), {"protocol": None}),
        (HAPROXY, {"duration": 0.109, "server": "s1", "captured_headers": "{shop.example|a b} {}"}),
        (
            "2024-03-05T10:00:00.1+00:00 lb haproxy[8]: " + HAPROXY.replace("/109 200 10", "/+109 200 +10"),
            {"duration": 0.109, "response_time": 0.069},
        ),
        (
            HAPROXY.replace("GET /", "GET https://shop.example/") + " 0/0/0/0/0 a/TLSv1.3/b",
            {"vhost": "shop.example"},
        ),
        (
            "::1:40054 [05/Mar/2024:10:00:00.000] www www/<NOSRV> -1/-1/-1/-1/8 -1 0 - - CR-- 2/2/0/0/0 0/0"
            ' "<BADREQ>"',
            {
                "ip": "::1",
                "bytes": 0,
                **dict.fromkeys(["method", "resource", "query", "status", "queue_time"]),
            },
        ),
        (
            IIS,
            {
                "user": r"CORP\x41nn",
                "agent": "Bot/2 (a, b; +http://b.example)",
                "vhost": "shop.example",
                "duration": 0.015,
                "forwarded_for": "192.0.2.7, 192.0.2.8",
                "s_port": 443,
            },
        ),
        (
            CLOUDFRONT,
            {
                "agent": "a (b; c)",
                "vhost": "shop.example",
                "duration": 0.002,
                "protocol": "HTTP/2.0",
                "cs_host": "d1.cloudfront.net",
            },
        ),
    ],
)
@pytest.mark.parametrize("end", ["", " \n"])
def test_a_known_layout_needs_no_option(loaded, text, fields, end):
    (hit,) = loaded("download.gz", text + end)
    expected = HIT | fields
    assert repr({name: hit[name] for name in expected}) == repr(expected)


def test_each_fields_line_holds_until_the_next(loaded, write, monkeypatch):
    text = (
        "#Fields: sc-status sc-bytes\n"
        + "200 404\n" * 40
        + "#Date: x\n#Fields: sc-bytes sc-status\n"
        + "404 200\n" * 40
    )
    assert loaded("u_ex.log", text) == [{"status": 200, "bytes": 404}] * 80
    seams.splits_of(monkeypatch, 50)
    splits = formats.splits(write("u_ex.log", text))
    assert len(splits) > 10
    assert [hit for it in splits for batch in it.read() for hit in batch.documents] == [
        {"status": 200, "bytes": 404}
    ] * 80


def test_a_line_with_too_few_or_too_many_fields_is_skipped(loaded):
    with pytest.warns(LoadWarning, match="skipped 2.*line 3: the line does not fit #Fields"):
        assert len(loaded("u_ex.log", "#Fields: c-ip s-ip\na b\na\na b c\n")) == 1


def test_a_w3c_log_without_its_header_is_refused(loaded):
    with pytest.raises(FileError, match="log_format="):
        loaded("u_ex.log", IIS.split("\n")[-1] + "\n")


@pytest.mark.parametrize(
    ("name", "text"), [("ex.log", IIS), ("hits", '192.0.2.1 - - [05/Mar/2024:10:00:00 +0000] "-" 408 0')]
)
@pytest.mark.parametrize("length", [12, 30])
def test_a_log_that_has_only_just_started_loads_once_it_goes_on(memory_db, write, name, text, length):
    with pytest.warns(LoadWarning):
        assert memory_db.a.load(write(name, text[:length])).inserted == 0
    assert memory_db.a.load(write(name, text)).inserted == 1

"""Logs with empty values, padding, prefixes and other irregular lines keep each value in its field."""

from datetime import datetime

import pytest

from docstore import FileError, LoadWarning
from docstore.formats import input_file
from tests.formats.logs.recorded.record import DIRECTIVES, FOLDER, REQUESTS

TIME = datetime(2024, 3, 5, 10, 0, 1)
REST = '[05/Mar/2024:10:00:01 +0000] "GET /a HTTP/1.1" 200 5 "-" "curl/8"\n'


def fields(hits, *names):
    return [tuple(hit[name] for name in names) for hit in hits]


@pytest.mark.parametrize("name", DIRECTIVES)
def test_what_the_real_servers_wrote_gives_back_the_requests(loaded, name):
    hits = loaded("access.log", (FOLDER / f"{name}.log").read_bytes(), log_format=DIRECTIVES[name])
    assert fields(hits, "resource", "query", "agent", "forwarded_for", "referrer", "status") == [
        (target.partition("?")[0], target.partition("?")[2] or None, agent, forwarded, None, 404)
        for target, agent, forwarded in REQUESTS
    ]
    assert [hit["ip"] for hit in hits] == [None, "192.0.2.7", None, "192.0.2.8", None]


@pytest.mark.parametrize("last", ["$type", "$http_user_agent"])
def test_padded_columns(loaded, last):
    text = "".join(f"1709632801.000 {elapsed:6} 192.0.2.1 200 x\n" for elapsed in (45, 90631, 123456))
    hits = loaded("access.log", text, log_format=f"$msec $elapsed $remote_addr $status {last}")
    assert fields(hits, "elapsed", "ip") == [(it, "192.0.2.1") for it in ("45", "90631", "123456")]


def test_an_empty_value_is_no_padding(loaded):
    text = "200  Mozilla/5.0 (X11)\n200 de curl/8\n"
    hits = loaded("access.log", text, log_format="$status $country $http_user_agent")
    assert fields(hits, "country", "agent") == [("", "Mozilla/5.0 (X11)"), ("de", "curl/8")]


def test_two_spaces_and_further_fields_can_be_read_two_ways(loaded):
    with pytest.warns(LoadWarning, match="line 2: the line does not fit"):
        hits = loaded("access.log", "200 a b c\n200  a b c\n", log_format="$status $one $two")
    assert hits == [{"status": 200, "one": "a", "two": "b", "extra": "c"}]


@pytest.mark.parametrize(("last", "value"), [("status", 200), ("type", "200")])
def test_two_spaces_before_the_last_field(loaded, last, value):
    with pytest.warns(LoadWarning, match="line 3: the line does not fit"):
        hits = loaded("access.log", "::1 200\n::1  200\n::1  200 x\n", log_format=f"$remote_addr ${last}")
    assert hits == [{"ip": "::1", last: value}] * 2


def test_a_status_of_zero(loaded):
    assert loaded("a.log", "/a 0\n", log_format="$uri $status") == [{"resource": "/a", "status": 0}]


@pytest.mark.parametrize("prefix", ["", "web-1  | ", "2024-03-05T10:00:01.1Z stdout F "])
def test_an_empty_client(loaded, prefix):
    hits = loaded("access.log", f"{prefix} - ann {REST}{prefix}192.0.2.1 - - {REST}")
    assert fields(hits, "ip", "user") == [(None, "ann"), ("192.0.2.1", None)]


def test_a_host_name_in_place_of_the_identity(loaded):
    hits = loaded("access.log", f"192.0.2.1 www.example.com - {REST}2001:db8::1 - ann {REST}")
    assert fields(hits, "ip", "vhost") == [("192.0.2.1", "www.example.com"), ("2001:db8::1", None)]
    with pytest.raises(FileError, match="log_format="):
        loaded("access.log", f"192.0.2.1 - - {REST}" + f"192.0.2.1 example.com - {REST}" * 2)


@pytest.mark.parametrize(
    "prefix",
    [
        "<134>2024-03-05T10:00:01Z ams1 site[48]: ",
        "\x1b[36mweb-1  | \x1b[0m",
        "2024-03-05T10:00:01.1Z stdout F ",
    ],
)
def test_a_prefix_before_json(loaded, prefix):
    line = '{"time": "05/Mar/2024:10:00:01 +0000", "text": "a | {b}"}\n'
    assert loaded("app.log", (prefix + line) * 2 + line, types={"time": datetime}) == (
        [{"time": TIME, "text": "a | {b}"}] * 3
    )


@pytest.mark.parametrize(
    ("names", "values"),
    [
        (
            "date time c-ip sc-status cs(Referer) x-note",
            '"2024-03-05" "10:00:01" "192.0.2.1" "200" "-" "a b"',
        ),
        ("date time c-ip sc-status cs(Referer) x-note", '2024-03-05  10:00:01   192.0.2.1 200  "-" "a b"'),
        (
            "date-local time-local c-ip sc-status cs(Referer) x-note",
            '2024-03-05 10:00:01 192.0.2.1 200 "-" "a b"',
        ),
        ("time c-ip sc-status cs(Referer) x-note date", '10:00:01\t192.0.2.1\t"200"\t-\ta b\t2024-03-05'),
        (
            "date time-taken c-ip sc-status cs(Referer) x-note time",
            '2024-03-05 1 192.0.2.1 200 - "a b" 10:00:01',
        ),
    ],
)
def test_spellings_of_w3c(loaded, names, values):
    hits = loaded("access.log", f"#Fields: {names}\n{values}\n")
    assert fields(hits, "date", "ip", "status", "referrer", "x_note") == [
        (TIME, "192.0.2.1", 200, None, "a b")
    ]


def test_a_block_of_many_short_lines_is_cut(monkeypatch):
    monkeypatch.setattr(input_file, "MOST_BLOCK_LINES", 2)
    pieces = list(input_file.LineBlock(b"a long line\n#h\n\n\nb\n", 1).pieces(b"#"))
    assert [(*block, count) for block, count in pieces] == [
        (b"a long line\n", 1, b"", 1),
        (b"#h\n", 2, b"", 1),
        (b"\n\n", 3, b"#h", 2),
        (b"b\n", 5, b"#h", 1),
    ]

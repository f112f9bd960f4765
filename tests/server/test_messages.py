import io
import random
import socket
import struct
from contextlib import suppress

import bson
import pytest

from docstore import commands
from docstore.server.wire import Malformed, read_request
from tests.server.conftest import Wire

PING = Wire.msg({"ping": 1})
INSERT = Wire.msg(
    {"insert": "things"}, documents=[{"_id": 1, "a": [1.5, {"b": "c"}]}, {"r": bson.Regex("a")}]
)
HANDSHAKE = Wire.query("admin.$cmd", {"$query": {"isMaster": 1}, "$readPreference": {"mode": "primary"}})


def nested(levels):
    """Built as bytes, since no encoder would go this deep."""
    heads = (struct.pack("<i", 5 + 8 * level) + b"\x03a\0" for level in range(levels, 0, -1))
    return b"".join(heads) + bson.encode({}) + bytes(levels)


MALFORMED = {
    "oversized": struct.pack("<iiii", 48_000_001, 7, 0, 2013),
    "negative length": struct.pack("<iiii", -1, 7, 0, 2013),
    "header only": Wire.message(2013, b""),
    "http": b"POST / HTTP/1.1\r\nHost: localhost\r\n\r\n",
    "legacy insert": Wire.message(2002, bytes(4) + b"test.things\0" + bson.encode({})),
    "legacy find": Wire.query("test.things", {}),
    "unknown required flag": Wire.msg({"ping": 1}, flags=4),
    "no command": Wire.message(2013, bytes(4)),
    "two commands": Wire.msg({"ping": 1}, tail=b"\0" + bson.encode({"ping": 1})),
    "unknown section": Wire.msg({"ping": 1}, tail=b"\2" + bson.encode({})),
    "empty section": Wire.msg({"ping": 1}, tail=b"\1" + bytes(4)),
    "section past the end": Wire.msg({"ping": 1}, tail=b"\1" + struct.pack("<i", 99) + b"a\0"),
    "field given twice": Wire.msg({"insert": "things", "documents": []}, documents=[{}]),
    "bad bson": PING.replace(b"\x10ping", b"\x77ping"),
    "endless nesting": Wire.message(2013, bytes(5) + nested(100_000)),
}


def test_the_legacy_handshake_gets_a_legacy_reply(wire):
    operation, reply = wire.ask(HANDSHAKE)
    assert (operation, reply["ismaster"]) == (1, True)


def test_document_sequences(wire):
    assert wire.ask(INSERT) == (2013, {"n": 2, "ok": 1})


def test_a_checksum_and_optional_flags_are_allowed(wire):
    assert wire.ask(Wire.msg({"ping": 1}, flags=1 | 1 << 16 | 1 << 20, tail=b"crc!")) == (2013, {"ok": 1})


def test_a_message_may_arrive_a_byte_at_a_time(wire):
    wire.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    for byte in INSERT:
        wire.socket.sendall(bytes([byte]))
    assert wire.receive()[1]["n"] == 2


def test_a_client_is_told_its_address(wire):
    assert wire.ask(Wire.msg({"whatsmyuri": 1}))[1]["you"] == "{}:{}".format(*wire.socket.getsockname())


@pytest.mark.parametrize("name", MALFORMED)
def test_a_malformed_message_closes_that_connection_alone(server, wire, name, caplog):
    other = Wire(server.port)
    with other.socket:
        assert other.ask(MALFORMED[name]) is None
    assert "bad message" in caplog.text
    assert wire.ask(PING) == (2013, {"ok": 1})


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (Wire.msg({"eval": "1"}), 59),
        (Wire.msg({"ping": 1, "$db": 1}), 40571),
        (Wire.message(2013, bytes(5) + bson.encode({})), 40571),
        (Wire.msg({"findAndModify": "things", "update": bson.decode(nested(700)), "upsert": True}), 15),
        (Wire.msg({"mapReduce": "things", "map": b"pickle", "reduce": "f", "out": "rows"}), 2),
        (Wire.msg({"mapReduce": "things", "map": "f", "reduce": "f", "out": "rows", "workers": 2}), 40415),
        (Wire.msg({"bulkWrite": 1, "ops": [{"insert": 1}], "nsInfo": [{"ns": "a.b"}], "$db": "admin"}), 2),
    ],
    ids=["unknown", "bad $db", "empty", "too deep", "not JavaScript", "Python's option", "no such namespace"],
)
def test_a_bad_command_gets_an_error_and_keeps_its_connection(wire, message, code):
    assert wire.ask(message)[1]["code"] == code
    assert wire.ask(PING) == (2013, {"ok": 1})


def test_a_scope_that_is_too_deep_is_the_clients_fault(wire, caplog):
    job = {
        "map": "function () {}",
        "reduce": "function () {}",
        "scope": bson.decode(nested(200)),
        "out": "rows",
    }
    assert "levels deep" in wire.ask(Wire.msg({"mapReduce": "things", **job}))[1]["errmsg"]
    assert not caplog.text


def test_a_fault_in_a_command_is_reported_and_logged(wire, monkeypatch, caplog):
    monkeypatch.setitem(commands.COMMANDS, "faulty", lambda store, db, command: 1 / 0)
    assert wire.ask(Wire.msg({"faulty": 1}))[1]["codeName"] == "InternalError"
    assert "ZeroDivisionError" in caplog.text
    assert wire.ask(PING) == (2013, {"ok": 1})


def mutations(count):
    chance = random.Random(2013)
    for _ in range(count):
        message = bytearray(chance.choice([PING, INSERT, HANDSHAKE]))
        for _ in range(chance.randint(1, 3)):
            place = chance.randrange(12, len(message))
            integer = struct.pack("<i", chance.choice([0, 1, 4, 5, -1, len(message), 2**31 - 1, -(2**31)]))
            patch = chance.choice([chance.randbytes(1), bytes([chance.randrange(20)]), integer, b""])
            message[place : place + chance.choice([len(patch), len(patch), chance.randrange(4)])] = patch
        if chance.random() < 0.9:
            message[:4] = struct.pack("<i", len(message))
        yield bytes(message)


def test_the_parser_reads_or_refuses_any_mutation():
    read = 0
    for message in mutations(20_000):
        with suppress(Malformed):
            read += isinstance(read_request(io.BytesIO(message).read).command, dict)
    assert 1_000 < read < 19_000


def test_the_server_answers_or_hangs_up_on_any_mutation(server, wire, caplog):
    for message in mutations(400):
        other = Wire(server.port)
        with other.socket:
            other.socket.sendall(message)
            with suppress(OSError):  # The server may have hung up already.
                other.socket.shutdown(socket.SHUT_WR)
            other.receive()
    assert "unexpectedly" not in caplog.text
    assert wire.ask(PING) == (2013, {"ok": 1})

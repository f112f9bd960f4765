"""Replay the commands in cases/, and expect the replies that MongoDB 8.0 gave to them.

A line is one case in Extended JSON, and starts on an empty store. Types and field order count. Row order
counts only where a step has `ordered`. Of an error, only the code counts.
"""

import json
from pathlib import Path

import bson
import pytest
from bson import json_util
from pymongo.errors import OperationFailure

KEPT = ("results", "result", "n", "nModified", "upserted", "value", "lastErrorObject", "values")
ROWS = ("docs", "results", "values")


def parse(line):
    def convert(fields):
        # `$regex` is a query operator here, not the legacy form of a regular expression.
        return fields if "$regex" in fields else json_util.object_hook(fields, json_util.RELAXED_JSON_OPTIONS)

    return json.loads(line, object_hook=convert)


CASES = [
    pytest.param(case["steps"], id=f"{path.stem}/{case['name']}")
    for path in sorted(Path(__file__).with_name("cases").glob("*.jsonl"))
    for case in map(parse, path.read_text(encoding="utf-8").splitlines())
]


def answer(client, step):
    """The part of a reply that a program can rely on."""
    try:
        reply = client[step.get("db", "t")].command(step["command"])
    except OperationFailure as error:
        return {"error": error.code}
    kept = {name: reply[name] for name in KEPT if name in reply}
    if "cursor" in reply:
        kept["docs"] = reply["cursor"]["firstBatch"]
    if "writeErrors" in reply:
        kept["writeErrors"] = [[int(error["index"]), int(error["code"])] for error in reply["writeErrors"]]
    if "lastErrorObject" in kept:
        kept["lastErrorObject"] = dict(sorted(kept["lastErrorObject"].items()))
    return bson.decode(bson.encode(kept))


def comparable(reply, ordered):
    def text(value):
        return json_util.dumps(value, json_options=json_util.CANONICAL_JSON_OPTIONS)

    return {
        name: sorted(map(text, value)) if name in ROWS and not ordered else text(value)
        for name, value in reply.items()
        if name != "message"
    }


def replay(client, steps):
    for step in steps:
        ordered = step.get("ordered", False)
        assert comparable(answer(client, step), ordered) == comparable(step["reply"], ordered), step[
            "command"
        ]


@pytest.mark.parametrize("steps", CASES)
def test_case(client, steps):
    replay(client, steps)

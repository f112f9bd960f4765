"""Replay the commands in cases/, and expect the replies that MongoDB 8.0 gave to them.

Here they run on a file, with their rows packed. tests/server/ replays them in memory, over the wire.
"""

from pathlib import Path

import pytest

from tests.conformance.replies import answers, comparable, parse


def marks(case):
    reason = case.get("known_difference")
    return [pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)] if reason else []


CASES = [
    pytest.param(case["steps"], id=f"{path.stem}/{case['name']}", marks=marks(case))
    for path in sorted(Path(__file__).with_name("cases").glob("*.jsonl"))
    for case in map(parse, path.read_text(encoding="utf-8").splitlines())
]


def replay(client, steps):
    for step, reply in zip(steps, answers(client, steps), strict=True):
        ordered = step.get("ordered", False)
        got, expected = comparable(reply, ordered), comparable(step["reply"], ordered)
        assert got == expected, step["command"]


@pytest.fixture
def store_path(tmp_path, packed):
    return tmp_path / "store.db"


@pytest.mark.parametrize("steps", CASES)
def test_case(client, steps):
    replay(client, steps)

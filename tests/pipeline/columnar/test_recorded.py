"""Every recorded case that has a pipeline, with columns in use at any size."""

import pytest

from tests import seams
from tests.conformance.test_cases import CASES, replay


@pytest.fixture
def store_path():
    return None


@pytest.mark.parametrize(
    "steps", [case for case in CASES if any("aggregate" in it["command"] for it in case.values[0])]
)
def test_case(client, steps, monkeypatch):
    seams.columns_from(monkeypatch, 0)
    replay(client, steps)

"""Every recorded case with mapReduce or `$where` gives MongoDB's reply when columns are offered too."""

import pytest

from tests.conformance.test_cases import CASES, replay

WITH_JAVASCRIPT = [
    case for case in CASES if any(word in repr(case.values) for word in ("'mapReduce'", "'$where'"))
]


@pytest.mark.parametrize("steps", WITH_JAVASCRIPT)
def test_case(columns_offered, client, steps):
    replay(client, steps)


@pytest.fixture
def store_path():
    return None

import pymongo
import pytest

from docstore.server import Server
from docstore.storage import Store
from tests import seams
from tests.conformance.test_cases import CASES, replay


@pytest.fixture(scope="module")
def driver():
    with Server(Store()) as server, pymongo.MongoClient(server.uri) as client:
        yield client


@pytest.mark.parametrize("steps", CASES)
def test_case_through_pymongo(driver, steps, monkeypatch):
    """Here every mapReduce and `$where` is offered to columns. The replay on a file leaves them on rows."""
    if any(name in repr(steps) for name in ("'mapReduce'", "'$where'")):
        seams.columns_from(monkeypatch, 0)
    for name in driver.list_database_names():
        driver.drop_database(name)
    replay(driver, steps)

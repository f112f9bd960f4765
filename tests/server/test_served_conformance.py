import pymongo
import pytest

from docstore.server import Server
from docstore.storage import Store
from tests.conformance.test_cases import CASES, replay


@pytest.fixture(scope="module")
def driver():
    with Server(Store()) as server, pymongo.MongoClient(server.uri) as client:
        yield client


@pytest.mark.parametrize("steps", CASES)
def test_case_through_pymongo(driver, steps):
    for name in driver.list_database_names():
        driver.drop_database(name)
    replay(driver, steps)

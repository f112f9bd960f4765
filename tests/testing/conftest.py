import mongomock
import pymongo
import pytest

from docstore.server import Server
from docstore.storage import Store


@pytest.fixture(scope="module")
def served():
    with Server(Store()) as server:
        yield server.uri


@pytest.fixture(params=["mongomock", "pymongo"])
def open_foreign(request, served):
    """Opens another library's client, on empty data."""
    clients = []

    def open(**options):
        is_mock = request.param == "mongomock"
        clients.append(
            mongomock.MongoClient(**options) if is_mock else pymongo.MongoClient(served, **options)
        )
        return clients[-1]

    yield open
    for client in clients:
        for name in ("test", "reports"):
            client.drop_database(name)
        client.close()


@pytest.fixture
def foreign_db(open_foreign):
    return open_foreign().test

import pytest
from hypothesis import HealthCheck, settings

import docstore

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(params=["memory", "file"])
def store_path(request, tmp_path):
    return None if request.param == "memory" else tmp_path / "store.db"


@pytest.fixture
def client(store_path):
    with docstore.MongoClient(path=store_path) as client:
        yield client


@pytest.fixture
def db(client):
    """A database in memory, then on a file."""
    return client.test


@pytest.fixture
def memory_db():
    """For behaviour that storage has no part in."""
    with docstore.connect() as db:
        yield db

import pytest


@pytest.fixture
def memory_db(memory_db, packed):
    """Tests of indexes and writes that run only once do so on packed rows. The newest of those are loose."""
    return memory_db

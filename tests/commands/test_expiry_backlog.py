import threading
import time
from datetime import datetime

import pytest

import docstore
from docstore.runtime import deadline


@pytest.fixture
def path(tmp_path):
    with docstore.connect(tmp_path / "s.db") as db:
        db.c.insert_many({"at": datetime(2020 if n % 10 else 2999, 1, 1)} for n in range(4000))
        db.c.create_index("at", expireAfterSeconds=0)
    return tmp_path / "s.db"


def wait_for_the_sweep():
    for thread in threading.enumerate():
        if thread.name == "docstore expiry":
            thread.join()


def test_a_time_limit_does_not_undo_it(path):
    with docstore.connect(path) as db:
        with deadline.time_limit(1):
            time.sleep(0.002)
            assert db._store
        wait_for_the_sweep()
        assert db.c.count_documents({}) == 400 and db.validate_collection("c")["valid"]


def test_it_stops_when_the_index_is_dropped(path):
    with docstore.connect(path) as db, docstore.connect(path) as other:
        with deadline.time_limit(60_000), other.client._open_store.write():
            assert db._store  # Its sweep waits for this write.
            other.c.drop_index("at_1")
        wait_for_the_sweep()
        assert db.c.count_documents({}) == 4000


def test_closing_does_not_wait_for_it(path):
    with docstore.connect(path) as other, other.client._open_store.write(), docstore.connect(path) as db:
        with deadline.time_limit(60_000):
            assert db._store
        assert any(thread.name == "docstore expiry" for thread in threading.enumerate())
    assert not any(thread.name == "docstore expiry" for thread in threading.enumerate())

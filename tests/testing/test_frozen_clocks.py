import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pymongo
import pytest
from freezegun import freeze_time

import docstore
from docstore import emit
from tests.conformance.test_cases import CASES, replay

ENGINES = ["rows", "columns"]
IMPORTED_FROZEN = """
from freezegun import freeze_time

with freeze_time("2020-01-02"):
    from tests.testing.test_frozen_clocks import check_dates

    check_dates()
check_dates()
with freeze_time("2030-01-02"):
    check_dates()
"""
REWRITTEN = """
import datetime, sys, freezegun, pytest

def test_it():
    pytest.register_assert_rewrite("docstore")
    when = datetime.datetime(2020, 1, 1)
    with freezegun.freeze_time("2020-01-02"):
        import docstore

        db = docstore.connect()
        db.c.insert_one({"at": when})
        assert db.c.count_documents({"at": {"$type": "date"}}) == 1
    assert not [it for it in sys.meta_path if type(it).__module__.startswith("docstore")]
"""


def by_day(this):
    emit(this.at.day, this.at)


def latest(key, values):
    return max(values)


def check_dates():
    """The recorded cases that hold a date, and jobs."""
    cases = [case.values[0] for case in CASES if not case.marks]
    dated = [steps for steps in cases if "atetime(" in repr(steps) and "function" not in repr(steps)]
    assert len(dated) > 20
    for steps in dated:
        with docstore.MongoClient() as client:
            replay(client, steps)
    with docstore.connect() as db:
        db.c.insert_many({"at": datetime(2020, 1, 1, hour)} for hour in range(3))
        assert db.c.count_documents({"at": {"$type": "date"}, "$expr": {"$lt": ["$at", "$$NOW"]}}) == 3
        for engine in ENGINES:
            assert db.c.mapReduce(by_day, latest, engine=engine).results == [
                {"_id": 1, "value": datetime(2020, 1, 1, 2)}
            ]
        made = db.c.mapReduce(
            lambda this: emit(datetime(this.at.year, 1, 1), 1), lambda key, values: sum(values), out="made"
        )
        assert list(made) == [{"_id": datetime(2020, 1, 1), "value": 3}]


def test_it_adds_no_import_hook_and_holds_under_pytests_rewriting(tmp_path):
    """pytest rewrites every module of an installed package that has a plugin."""
    (tmp_path / "test_it.py").write_text(REWRITTEN)
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "test_it.py"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


def test_imported_under_a_frozen_clock():
    run = subprocess.run(
        [sys.executable, "-c", IMPORTED_FROZEN], cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("update", [[{"$set": {"at": "$$NOW"}}], {"$currentDate": {"at": True}}])
@pytest.mark.parametrize("tz_offset", [0, 5])
def test_the_current_time_is_the_frozen_one(memory_db, update, tz_offset):
    memory_db.c.create_index("at")
    with freeze_time("2020-01-02 03:04:05.678999", tz_offset=tz_offset):
        memory_db.c.update_one({}, update, upsert=True)
    assert memory_db.c.count_documents({"at": datetime(2020, 1, 2, 3, 4, 5, 678000)}) == 1


@docstore.patch()
def test_a_cursor_outlasts_a_jump_of_the_clock():
    with pymongo.MongoClient() as client:
        client.test.c.insert_many({"year": year} for year in range(2020, 2025))
        for document in client.test.c.find(batch_size=1):
            with freeze_time(datetime(document["year"], 1, 1)):
                assert client.test.c.find_one(document)

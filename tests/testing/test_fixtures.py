import subprocess
import sys

import pymongo
import pytest

UNRELATED = """
import sys

def test_unrelated(request):
    assert request.config.pluginmanager.has_plugin("docstore")
    assert not {"docstore", "pymongo", "bson"} & sys.modules.keys()
"""


@pytest.mark.parametrize("number", [1, 2])
def test_each_test_has_a_fresh_store(docstore_client, docstore_db, number):
    docstore_db.things.insert_one({"_id": number})
    assert docstore_client.test.things.distinct("_id") == [number]


@pytest.mark.parametrize("number", [1, 2])
def test_the_uri_serves_the_same_store(docstore_uri, docstore_db, number):
    docstore_db.things.insert_one({"_id": 0})
    with pymongo.MongoClient(docstore_uri) as client:
        client.test.things.insert_one({"_id": number})
        assert client.test.things.distinct("_id") == [0, number]


def test_the_plugin_registers_itself_and_imports_nothing_heavy(tmp_path):
    (tmp_path / "test_unrelated.py").write_text(UNRELATED)
    run = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in run.stdout, run.stdout

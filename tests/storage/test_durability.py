import io
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from pymongo import WriteConcern

import docstore
from docstore.crud.write import Writer
from docstore.storage import in_memory

ENDLESS_WRITER = """
import itertools, sys, docstore
db = docstore.connect(sys.argv[1])
db.c.create_index("batch")
for batch in itertools.count():
    db.c.insert_many({"batch": batch, "text": "x" * 500} for _ in range(20))
    print(batch, flush=True)
"""

FILLS_THE_DISK = """
import itertools, resource, sys, docstore
db = docstore.connect(sys.argv[1])
resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))
try:
    for batch in itertools.count():
        db.c.insert_many({"text": "x" * 5000} for _ in range(20))
except docstore.StoreError:
    print(batch, db.c.count_documents({}))
"""


def test_acknowledged_writes_survive_kill(tmp_path):
    path = tmp_path / "s.db"
    with subprocess.Popen([sys.executable, "-c", ENDLESS_WRITER, path], stdout=subprocess.PIPE) as writer:
        acknowledged = [writer.stdout.readline() for _ in range(50)]
        writer.kill()
        acknowledged += writer.stdout.readlines()
    with docstore.connect(path) as db:
        batches = db.c.distinct("batch")
        assert set(map(int, acknowledged)) <= set(batches)
        assert db.validate_collection("c")["nrecords"] == 20 * len(batches)


def test_file_that_cannot_grow_gives_an_error_and_still_opens(tmp_path):
    pytest.importorskip("resource")
    path = tmp_path / "s.db"
    batches, seen = map(int, subprocess.check_output([sys.executable, "-c", FILLS_THE_DISK, path]).split())
    with docstore.connect(path) as db:
        assert db.validate_collection("c")["nrecords"] == seen == 20 * batches > 0
        db.c.insert_one({})


def test_full_store_undoes_the_whole_write(monkeypatch, db):
    monkeypatch.setattr(in_memory, "MOST_SPARE_PAGES", 0)  # The limit must not reach the next store.
    db.c.create_index("n")
    db.c.insert_many({"n": n} for n in range(100))
    with db._store.write() as transaction:
        transaction.connection.execute("PRAGMA max_page_count = 30").fetchall()
    with pytest.raises(docstore.StoreError, match="full"):
        db.c.update_many({}, {"$set": {"n": -1, "text": os.urandom(10_000)}})
    assert db.c.distinct("n") == list(range(100)) and db.validate_collection("c")["valid"]


def test_interrupted_write_leaves_no_trace(db):
    db.c.insert_one({"_id": 1})
    with pytest.raises(KeyboardInterrupt), db._store.write() as transaction:
        Writer(transaction, db.c._namespace).insert({"_id": 2})
        Writer(transaction, db.new._namespace).insert({"_id": 2})
        raise KeyboardInterrupt
    assert (list(db.c.find()), db.c.count_documents({})) == ([{"_id": 1}], 1)
    assert db.new.find_one() is None and db.list_collection_names() == ["c"]


def synced_commits(db):
    """A list that grows with each commit that SQLite makes wait for the disk."""
    writer, synced = db._store._connections.writer(), []

    def note(connection, name, pages):
        if connection.pragma("synchronous") == 2 and connection.pragma("fullfsync"):
            synced.append(pages)
        return 0

    writer.set_wal_hook(note)
    return synced


def count_values(collection, **options):
    return collection.mapReduce(
        lambda this: docstore.emit(1, 1), lambda key, values: sum(values), "out", **options
    )


WRITES = {
    "insert": lambda c: c.insert_one({}),
    "update": lambda c: c.update_one({}, {"$set": {"a": 1}}),
    "no change": lambda c: c.delete_one({"a": 2}),
    "index": lambda c: c.create_index("a"),
    "mapReduce": count_values,
    "$out": lambda c: c.aggregate([{"$out": "out"}]),
    "$merge": lambda c: c.aggregate([{"$merge": "out"}]),
    "load": lambda c: c.load(io.StringIO('{"a": 1}\n'), format="jsonl", again=True),
    "rename": lambda c: c.rename("d", dropTarget=True),
    "drop": lambda c: c.drop(),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_journaled_writes_wait_for_the_disk(tmp_path, write):
    with docstore.connect(tmp_path / "s.db") as db:
        synced = synced_commits(db)
        db.c.insert_one({})
        write(db.c)
        db.c.insert_one({})
        assert not synced
        write(db.c.with_options(write_concern=WriteConcern(j=True)))
        assert len(synced) == 1


def test_each_way_to_ask_for_the_disk(tmp_path):
    with docstore.connect(tmp_path / "s.db") as db, db.client.start_session() as session:
        synced = synced_commits(db)
        db.c.insert({}, {"writeConcern": {"j": True}})
        db.command("insert", "c", documents=[{}], writeConcern={"fsync": True})
        count_values(db.c, writeConcern={"j": True})
        with session.start_transaction(write_concern=WriteConcern(j=True)):
            db.c.insert_one({}, session=session)
        assert len(synced) == 4
    with docstore.MongoClient(path=tmp_path / "s.db", journal=True) as client:
        synced = synced_commits(client.test)
        count_values(client.test.c)
        assert len(synced) == 1


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def newer_store(path):
    docstore.connect(path).client.close()
    run_sql(path, "PRAGMA user_version = 4")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_text('{"a": 1}\n' * 100), "not a docstore"),
        (lambda path: path.write_text("\n"), "not a docstore"),
        (lambda path: run_sql(path, "CREATE TABLE t (a)"), "not a docstore"),
        (lambda path: run_sql(path, "PRAGMA journal_mode = WAL; CREATE TABLE t (a)"), "not a docstore"),
        (newer_store, "format 4"),
    ],
)
def test_foreign_or_newer_file_is_refused_untouched(tmp_path, make, cause):
    path = tmp_path / "s.db"
    make(path)
    before = path.read_bytes()
    with pytest.raises(docstore.StoreError, match=cause):
        docstore.connect(path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_missing_folder_is_named(tmp_path):
    with pytest.raises(docstore.StoreError, match="no folder"):
        docstore.connect(tmp_path / "none" / "s.db")

"""Backups, space, and what a file gives away."""

import os
import random
import stat
import threading

import pytest
from click.testing import CliRunner
from pymongo.errors import OperationFailure

import docstore
from docstore.cli import main
from docstore.storage import shelves, store, upkeep


@pytest.fixture
def on_file(tmp_path):
    with docstore.connect(tmp_path / "s.db") as db:
        yield db


def test_backup_is_one_moment_while_another_writes(db, tmp_path, monkeypatch):
    monkeypatch.setattr(upkeep, "PAGES_BETWEEN_CHECKS", 10)
    db.c.create_index("n")
    db.c.insert_many({"n": 0, "more than SQLite caches": "x" * 20_000} for _ in range(500))
    done = threading.Event()

    def write():
        while not done.wait(0.001):
            db.c.update_many({}, {"$inc": {"n": 1}})

    writer = threading.Thread(target=write)
    writer.start()
    for name in "ab":
        db.client.create_backup(tmp_path / name)
    done.set()
    writer.join()
    for name in "ab":
        with docstore.connect(tmp_path / name, db.name) as copy:
            assert len(copy.c.distinct("n")) == 1 and copy.validate_collection("c")["nrecords"] == 500


@pytest.mark.parametrize(("name", "cause"), [("s.db", "never replaces"), ("none/b.db", "No such")])
def test_backup_that_cannot_be_written_changes_nothing(on_file, tmp_path, name, cause):
    on_file.c.insert_one({})
    before = set(tmp_path.iterdir())
    with pytest.raises(docstore.StoreError, match=cause):
        on_file.client.create_backup(tmp_path / name)
    assert set(tmp_path.iterdir()) == before and on_file.c.count_documents({}) == 1


def test_backup_command(on_file, tmp_path):
    on_file.c.insert_one({"_id": 1})
    arguments = ["backup", "--store", str(tmp_path / "s.db"), str(tmp_path / "b.db")]
    assert [CliRunner().invoke(main, arguments).exit_code for _ in range(2)] == [0, 1]
    with docstore.connect(tmp_path / "b.db") as copy:
        assert list(copy.c.find()) == [{"_id": 1}]


def test_compact_gives_space_back(on_file, tmp_path):
    on_file.c.insert_many({"_id": n, "text": "x" * 1000} for n in range(2000))
    on_file.c.delete_many({"_id": {"$gt": 9}})
    assert on_file.command("compact", "c", dryRun=True)["estimatedBytesFreed"] > 10**6
    assert on_file.command("compact", "c")["bytesFreed"] > 10**6
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 200_000
    assert on_file.validate_collection("c")["nrecords"] == 10
    with pytest.raises(OperationFailure, match="does not exist"):
        on_file.command("compact", "none")


@pytest.mark.skipif(os.name != "posix", reason="Windows gives a file the permissions of its folder")
@pytest.mark.parametrize("is_there", [False, True])
def test_files_are_private(tmp_path, is_there):
    if is_there:
        (tmp_path / "s.db").touch(0o644)
    with docstore.connect(tmp_path / "s.db") as db:
        db.c.insert_one({})
        db.client.create_backup(tmp_path / "b.db")
        assert [stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()] == [0o600] * 4


def emails(collection, **options):
    map, reduce = lambda this: docstore.emit(this.email, 1), lambda key, values: sum(values)
    return collection.start_map_reduce(map, reduce, **options)


@pytest.mark.parametrize("most_shelves", [1, 64])
@pytest.mark.parametrize("whole_database", [False, True])
def test_drop_leaves_no_text(on_file, tmp_path, monkeypatch, most_shelves, whole_database):
    monkeypatch.setattr(shelves, "SHELVES", most_shelves)
    users, kept, chance = on_file.people, on_file.client.other.kept, random.Random(1)
    for collection in users, kept:
        collection.create_index("email")
    for _ in range(30):
        for collection, word in (users, "SECRET"), (kept, "public"):
            names = [f"{chance.random()}{word * chance.randrange(1, 30)}" for _ in range(30)]
            collection.insert_many({"_id": name, "email": name} for name in names)
            collection.delete_many({"_id": {"$in": names[::3]}})
    emails(users, scope={"salt": "SECRET"}).result()
    emails(kept).result()
    users.rename("users")
    on_file.client.drop_database("test") if whole_database else on_file.users.drop()
    assert not any(b"SECRET" in file.read_bytes() for file in tmp_path.iterdir())
    assert on_file.list_jobs() == [] and len(kept.database.list_jobs()[0].result()) == 600
    assert kept.database.validate_collection("kept")["nrecords"] == 600


def test_text_that_a_cursor_kept_goes_with_the_next_write(on_file, tmp_path):
    on_file.kept.insert_many({} for _ in range(300))
    on_file.users.insert_one({"email": "SECRET"})
    with on_file.kept.find() as cursor:
        next(cursor)
        on_file.users.drop()
    on_file.kept.insert_one({})
    assert not any(b"SECRET" in file.read_bytes() for file in tmp_path.iterdir())


def test_job_outlives_its_collection_but_saves_no_rows(on_file, tmp_path):
    on_file.users.insert_one({"email": "SECRET"})
    is_dropped = threading.Event()

    def map(this):
        docstore.emit(this.email, is_dropped.wait())

    job = on_file.users.start_map_reduce(map, lambda key, values: sum(values), scope={"salt": "SECRET"})
    on_file.users.drop()
    is_dropped.set()
    assert list(job.result()) == [{"_id": "SECRET", "value": 1}]
    on_file.client.close()  # The job's snapshot kept the log from being emptied at the drop.
    assert not any(b"SECRET" in file.read_bytes() for file in tmp_path.iterdir())


def test_log_stays_small_while_a_cursor_is_open(on_file, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "LOG_BYTES", 2**20)
    on_file.c.insert_many({"_id": n, "n": 0} for n in range(1500))
    for document in on_file.c.find():
        assert document["n"] == 0
        on_file.c.update_one({"_id": 1499 - document["_id"]}, {"$set": {"n": 1}})
    assert (tmp_path / "s.db-wal").stat().st_size < 10 * 2**20
    assert on_file.c.count_documents({"n": 1}) == 1500


def test_many_collections_share_few_tables(on_file):
    for n in range(2 * shelves.SHELVES):
        on_file[f"c{n}"].insert_many([{"_id": 1, "n": n}, {"_id": 2}])
    on_file.c70.delete_many({})
    on_file.c71.drop()
    assert [on_file[f"c{n}"].count_documents({"n": n}) for n in (6, 7, 8, 70, 71, 72)] == [1, 1, 1, 0, 0, 1]
    with on_file._store.read() as transaction:
        tables = transaction.connection.execute("SELECT count(*) FROM sqlite_schema WHERE type = 'table'").get
    assert tables < 5 * shelves.SHELVES


def test_a_large_collection_shares_its_shelf_with_none(on_file, tmp_path, monkeypatch, packed):
    monkeypatch.setattr(shelves, "SHELVES", 1)
    monkeypatch.setattr(shelves, "LARGE_BYTES", 1000)
    on_file.small.insert_one({})
    on_file.large.create_index("n")
    on_file.large.insert_many({"_id": f"SECRET{n}", "n": n} for n in range(100))
    on_file.later.insert_one({})
    with on_file._store.read() as transaction:
        small, large, later = (
            transaction.table(on_file[name]._namespace) for name in ("small", "large", "later")
        )
        assert small.shelf == later.shelf != large.shelf
    assert on_file.validate_collection("large")["keysPerIndex"] == {"_id_": 100, "n_1": 100}
    on_file.large.drop()
    assert not any(b"SECRET" in file.read_bytes() for file in tmp_path.iterdir())

"""A kill, Ctrl-C, a full disk or damage, while rows are being packed, unpacked or migrated."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from itertools import count

import apsw
import pytest
from bson import encode

import docstore
from tests.storage.test_format import DOCUMENTS, FIXTURES
from tests.storage.test_interrupts import interrupted
from tests.storage.test_packing import id_of, never_packing


def documents(numbers):
    return [{"_id": id_of(n), "n": n, "noise": os.urandom(3_000)} for n in numbers]


WRITES = {
    "packing the rows that wait": lambda db: db.c.insert_many(documents(range(20, 30))),
    "changing blocks": lambda db: db.c.update_many({}, {"$set": {"more": os.urandom(9_000)}}),
    "cutting blocks and runs": lambda db: db.c.delete_many({"n": {"$mod": [2, 0]}}),
    "packing older rows": lambda db: db.command("compact", "c"),
}
each_write = pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)


@pytest.fixture
def path(tmp_path, packed):
    """A store with loose rows as an older format leaves them, then blocks, then a row that waits for one."""
    path = tmp_path / "live" / "s.db"
    path.parent.mkdir()
    with docstore.connect(path) as db:
        with never_packing():
            db.c.insert_many(documents(range(6)))
        db.c.insert_many(documents(range(6, 12)))
        db.c.insert_one(*documents([12]))
    return path


def content(db):
    assert db.validate_collection("c")["valid"]
    return [(document["n"], len(document)) for document in db.c.find()]


def content_of(path):
    with docstore.connect(path) as db:
        return content(db)


@pytest.fixture
def moments(tmp_path, monkeypatch):
    """Copies of a store's folder all through some work, which are what a kill would leave."""

    def moments(path, work, steps):
        folders = []

        def copy_folder():
            folders.append(shutil.copytree(path.parent, tmp_path / f"killed {len(folders)}"))
            return False

        def watch(connection):
            if connection.filename == str(path) and not connection.readonly("main"):
                with suppress(apsw.IOError):
                    connection.pragma("cache_spill", 1)  # SQLite then writes as it goes.
                connection.set_progress_handler(copy_folder, steps)

        with monkeypatch.context() as patch:
            patch.setattr(apsw, "connection_hooks", [watch])
            with docstore.connect(path) as db:
                work(db)
                copy_folder()
        assert len(folders) > 5
        return [folder / path.name for folder in folders[:: -max(1, len(folders) // 12)]]

    return moments


@each_write
def test_a_kill_leaves_all_or_nothing(path, moments, write):
    before = content_of(path)
    killed = [content_of(copy) for copy in moments(path, write, steps=40)]
    after = content_of(path)
    assert killed[0] == after and all(found in (before, after) for found in killed)


@each_write
def test_ctrl_c_leaves_all_or_nothing(path, write):
    with docstore.connect(shutil.copy(path, path.with_name("done.db"))) as db:
        write(db)
        after = content(db)
    with docstore.connect(path) as db:
        before = content(db)
        for step in count(0, 67):
            error = interrupted(write, db, step)
            found = content(db)
            assert found in (before, after)
            if error is None or found != before:
                break
    assert step > 300 and content_of(path) == after


@pytest.fixture
def size_limit():
    """Sets how long this process may make a file, until it is given None."""
    resource = pytest.importorskip("resource")
    usual, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    yield lambda size: resource.setrlimit(resource.RLIMIT_FSIZE, (size or usual, most))
    resource.setrlimit(resource.RLIMIT_FSIZE, (usual, most))


@each_write
def test_a_full_disk_leaves_all_or_nothing(path, size_limit, write):
    with docstore.connect(path) as db:
        before = content(db)
        for size in count(10_000, 25_000):
            size_limit(size)
            try:
                write(db)
                break
            except docstore.StoreError as error:
                assert "the disk is full" in str(error)
            finally:
                size_limit(None)
            assert content(db) == before
        after = content(db)
    assert size > 10_000 and content_of(path) == after


@pytest.fixture
def format_2(tmp_path):
    (tmp_path / "live").mkdir()
    return tmp_path / shutil.copy(FIXTURES / "format-2.db", tmp_path / "live")


def check_whole(path):
    with docstore.connect(path) as db:
        assert list(map(encode, db.values.find())) == list(map(encode, DOCUMENTS))


def test_a_kill_while_format_2_is_migrated(format_2, moments):
    for copy in moments(format_2, lambda db: None, steps=10):
        check_whole(copy)


def test_a_full_disk_while_format_2_is_migrated(format_2, size_limit):
    size_limit(10_000)
    with pytest.raises(docstore.StoreError, match="the disk is full"):
        docstore.connect(format_2)
    size_limit(None)
    check_whole(format_2)


def test_ctrl_c_while_format_2_is_migrated(tmp_path):
    for step in count(0, 23):
        path = shutil.copy(FIXTURES / "format-2.db", tmp_path / f"{step}.db")
        error = interrupted(lambda path: docstore.connect(path).client.close(), path, step)
        check_whole(path)
        if error is None:
            break
    assert step > 100


def test_format_2_is_not_rewritten_until_it_is_compacted(format_2, packed):
    before = format_2.read_bytes()
    check_whole(format_2)
    after = format_2.read_bytes()
    pages = range(0, len(before), 8192)
    assert sum(before[at : at + 8192] != after[at : at + 8192] for at in pages) == 1 < len(pages)
    with docstore.connect(format_2) as db:
        db.command("compact", "values")
        assert db.validate_collection("values")["valid"]
        with db._store.read() as transaction:
            assert transaction.connection.execute("SELECT count(*) FROM documents_0").get == 0
    check_whole(format_2)


def test_format_2_is_read_as_it_is_where_it_cannot_be_written(format_2):
    script = """import os, sys, docstore
os.access = lambda path, mode: not str(path).endswith(".db")  # Permissions do not hold for root.
print(len(list(docstore.connect(sys.argv[1]).values.find())))"""
    assert int(subprocess.check_output([sys.executable, "-c", script, format_2])) == len(DOCUMENTS)
    assert format_2.read_bytes()[60:64] == b"\0\0\0\2"


@pytest.mark.parametrize(
    "damage",
    [
        "bodies = substr(bodies, 1, length(bodies) - 9)",
        "bodies = CAST(substr(bodies, 1, 500) || zeroblob(8) || substr(bodies, 509) AS BLOB)",
        "bodies = zeroblob(length(bodies))",
        "details = x'00'",
        "size = size - 1",
    ],
)
def test_a_damaged_block_is_a_store_error(path, damage):
    with docstore.connect(path) as db:
        with db._store.write() as transaction:
            transaction.connection.execute(f"UPDATE blocks_1 SET {damage}")
        for use in (
            lambda: list(db.c.find()),
            lambda: db.c.find_one(id_of(7)),
            lambda: db.c.update_one({"_id": id_of(7)}, {"$set": {"n": 0}}),
            lambda: db.validate_collection("c"),
        ):
            with pytest.raises(docstore.StoreError, match="damaged"):
                use()
        assert db.c.find_one(id_of(12))["n"] == 12


@pytest.mark.parametrize("size", [200, 12_000])
@pytest.mark.parametrize("is_packed", [False, True])
def test_validate_notices_any_page_in_the_place_of_another(tmp_path, request, size, is_packed):
    if is_packed:
        request.getfixturevalue("packed")
    notes = [{"_id": n, "text": os.urandom(size)} for n in range(max(4, 30_000 // size))]
    with docstore.connect(tmp_path / "s.db") as db:
        db.c.insert_many(notes)
    sound, noticed = (tmp_path / "s.db").read_bytes(), 0
    for at in range(2 * 8192, len(sound), 8192):
        (tmp_path / "d.db").write_bytes(sound[:at] + sound[at - 8192 : at] + sound[at + 8192 :])
        try:
            with docstore.connect(tmp_path / "d.db") as db:
                if db.validate_collection("c")["valid"]:
                    assert list(db.c.find()) == notes
        except (docstore.StoreError, docstore.errors.OperationFailure):
            noticed += 1
    assert noticed > 3

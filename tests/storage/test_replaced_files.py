"""A store's file is deleted, or a backup takes its place."""

import os
import shutil
import subprocess
import sys

import pytest

import docstore
from docstore.storage import opening


@pytest.fixture
def path(tmp_path):
    return tmp_path / "s.db"


def look_with_two_clients(backup):
    first, second = docstore.connect(backup), docstore.connect(backup)
    assert first.c.distinct("_id") == second.c.distinct("_id") == ["early"]
    first.client.close()
    second.client.close()


def look_without_closing(backup):
    script = "import docstore, sys; db = docstore.connect(sys.argv[1]); assert db.c.find_one()"
    subprocess.run([sys.executable, "-c", script, backup], check=True)


@pytest.mark.parametrize("look", [None, look_with_two_clients, look_without_closing])
def test_a_backup_is_never_mixed_with_the_log_of_a_crash(path, tmp_path, look):
    crashed = tmp_path / "crashed"
    crashed.mkdir()
    with docstore.connect(path) as db:
        db.c.insert_one({"_id": "early"})
        db.client.create_backup(tmp_path / "backup.db")
        db.c.insert_one({"_id": "late"})
        for file in tmp_path.glob("s.db*"):
            shutil.copy(file, crashed)
    if look:
        look(tmp_path / "backup.db")
    os.replace(tmp_path / "backup.db", crashed / "s.db")
    with pytest.raises(docstore.StoreError, match=r"delete s\.db-wal"):
        docstore.connect(crashed / "s.db")
    for file in crashed.glob("s.db-*"):
        file.unlink()
    with docstore.connect(crashed / "s.db") as db:
        assert db.c.distinct("_id") == ["early"]


def test_a_restored_backup_keeps_its_own_log_through_a_crash(path, tmp_path_factory):
    docstore.connect().client.create_backup(path)
    crashed = tmp_path_factory.mktemp("crashed")
    with docstore.connect(path) as db:
        db.c.insert_one({"_id": 1})
        shutil.copytree(path.parent, crashed, dirs_exist_ok=True)
    with docstore.connect(crashed / "s.db") as db:
        assert db.c.distinct("_id") == [1]


@pytest.mark.skipif(os.name != "posix", reason="Windows does not delete an open file")
@pytest.mark.parametrize("was_backup", [False, True])
def test_deleting_the_file_and_connecting_again(path, tmp_path_factory, was_backup):
    if was_backup:
        docstore.connect().client.create_backup(path)
    old = docstore.connect(path)
    old.c.insert_one({"_id": "old"})
    path.unlink()
    with docstore.connect(path) as db:
        db.c.insert_one({"_id": "new"})
        with (
            pytest.raises(docstore.StoreError, match="deleted or replaced"),
            old.c.find(batch_size=2) as cursor,
        ):
            old.c.insert_many({} for _ in range(200))
            next(cursor), old.c.find_one()
        old.client.close()
        db.c.insert_one({"_id": "newer"})
        crashed = shutil.copytree(path.parent, tmp_path_factory.mktemp("crashed"), dirs_exist_ok=True)
    with docstore.connect(crashed / "s.db") as db:
        assert db.c.distinct("_id") == ["new", "newer"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, emptying the file drops its locks")
def test_emptying_an_open_file_and_connecting_again(path, monkeypatch):
    monkeypatch.setattr(opening, "CREATION_SECONDS", 0.01)
    with docstore.connect(path) as db:
        db.c.insert_one({})
        path.write_bytes(b"")
        with pytest.raises(docstore.StoreError, match="emptied while a client has it open"):
            docstore.connect(path)


def test_a_backup_to_a_full_disk_says_so_and_leaves_nothing(path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with docstore.connect() as db:
        db.c.insert_many({"pad": "x" * 200} for _ in range(2000))
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
        try:
            with pytest.raises(docstore.StoreError, match=r"s\.db: a write failed: the disk is full"):
                db.client.create_backup(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(path.parent.iterdir()) == []


def test_the_next_backup_clears_away_a_killed_one(path):
    path.with_name("s.db.0123abcd.partial").write_bytes(b"half")
    docstore.connect().client.create_backup(path)
    assert list(path.parent.iterdir()) == [path]

import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import apsw
import pytest
from bson import encode

import docstore
from docstore.crud.settings import settings_of
from docstore.storage import opening
from tests.storage.test_format import DOCUMENTS, FIXTURES


@pytest.fixture
def path(tmp_path):
    return shutil.copy(FIXTURES / "format-1.db", tmp_path)


def check_whole(path):
    with docstore.connect(path) as db:
        assert list(map(encode, db.values.find())) == list(map(encode, DOCUMENTS))
        assert db.validate_collection("values")["nIndexes"] == 8


def test_the_files_are_whole_at_any_moment_of_it(path, tmp_path_factory, monkeypatch):
    """A copy of the folder is what a kill would leave. A tiny cache makes SQLite write as it goes."""
    folders = []

    def copy_folder():
        folders.append(tmp_path_factory.mktemp("killed"))
        shutil.copytree(path.rpartition("format-1")[0], folders[-1], dirs_exist_ok=True)
        return False

    def watch(connection):
        if connection.filename == path and not connection.readonly("main"):
            with suppress(apsw.IOError):  # Its pages have no checksums yet.
                connection.pragma("cache_spill", 1)
            connection.set_progress_handler(copy_folder, 300)

    with monkeypatch.context() as patch:
        patch.setattr(apsw, "connection_hooks", [watch])
        check_whole(path)
    assert len(folders) > 30 and any((folder / "format-1.db-journal").exists() for folder in folders)
    for folder in folders[:: len(folders) // 30]:
        check_whole(folder / "format-1.db")


DIES_ON_THE_WAY = """
import os, sys, apsw, docstore
left = int(sys.argv[2])

def count():
    global left
    left -= 1
    if not left:
        os._exit(9)
    return False

apsw.connection_hooks.append(lambda connection: connection.set_progress_handler(count, 300))
docstore.connect(sys.argv[1])
"""


def test_it_goes_on_after_being_killed_again_and_again(path):
    for steps in "12":
        assert subprocess.run([sys.executable, "-c", DIES_ON_THE_WAY, path, steps]).returncode == 9
    check_whole(path)


def test_several_open_it_at_once(path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check_whole, [path] * 4))


def test_it_waits_for_an_older_docstore_to_close(path, monkeypatch):
    monkeypatch.setattr(opening, "MIGRATION_ATTEMPTS", 3)
    with closing(apsw.Connection(path)) as older:
        assert older.pragma("user_version") == 1
        with pytest.raises(docstore.StoreError, match="another program"):
            docstore.connect(path)
    check_whole(path)


def test_pages_have_checksums_afterwards(path):
    check_whole(path)
    with closing(sqlite3.connect(path)) as connection:  # It knows nothing of them.
        connection.executescript("UPDATE collections SET count = 0")
    with pytest.raises(docstore.StoreError, match="damaged"):
        check_whole(path)


def test_nothing_starts_to_expire(path):
    with docstore.connect(path) as db, db._store.read() as transaction:
        assert settings_of(transaction.table(db.values._namespace)).lifetimes == []

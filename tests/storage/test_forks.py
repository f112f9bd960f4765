import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import apsw
import pytest

import docstore
from docstore.storage import forks

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork"),
    pytest.mark.usefixtures("packed"),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "s.db"


class Child:
    def __init__(self, work):
        self.pipe, theirs = multiprocessing.Pipe()

        def run():
            try:
                theirs.send(work(theirs))
            except docstore.StoreError as error:
                theirs.send(str(error))

        self.process = multiprocessing.get_context("fork").Process(target=run, daemon=True)
        self.process.start()

    def answer(self):
        assert self.pipe.poll(60)
        return self.pipe.recv()


@pytest.mark.parametrize("is_own_client", [True, False])
def test_child_keeps_its_writes_after_the_parent_closes(path, is_own_client):
    def work(pipe):
        mine = docstore.connect(path) if is_own_client else db
        pipe.send(mine.c.insert_one({}).acknowledged)
        pipe.recv()
        return len([mine.c.insert_one({}) for _ in range(20)])

    with docstore.connect(path) as db:
        db.c.insert_many({} for _ in range(2000))
        cursor = db.c.find()
        next(cursor)
        child = Child(work)
        assert child.answer()
        assert len(list(cursor)) == 1999
    child.pipe.send("closed")
    assert child.answer() == 20
    with docstore.connect(path) as db:
        assert db.c.count_documents({}) == 2021


def test_inherited_cursor_names_the_fork(path):
    with docstore.connect(path) as db:
        db.c.insert_many({} for _ in range(2000))
        cursor = db.c.find()
        next(cursor)
        assert "fork" in Child(lambda pipe: len(list(cursor))).answer()


def test_fork_inside_a_write_refuses_only_that_store(path, tmp_path):
    with docstore.connect(path) as db:
        with db._store.write():
            db.c.insert_one({})
            assert "fork" in Child(lambda pipe: docstore.connect(path).c.find_one()).answer()
            assert Child(lambda pipe: docstore.connect(tmp_path / "t.db").c.find_one()).answer() is None
        assert db.validate_collection("c")["nrecords"] == 1


def test_fork_during_another_threads_long_write(path, monkeypatch):
    monkeypatch.setattr(forks, "PAUSES", 3)
    inside, done = threading.Event(), threading.Event()

    def write():
        with db._store.write():
            db.c.insert_one({})
            inside.set()
            done.wait()

    with docstore.connect(path) as db:
        writer = threading.Thread(target=write)
        writer.start()
        inside.wait()
        answer = Child(lambda pipe: db.c.insert_one({}).acknowledged).answer()
        done.set()
        writer.join()
        assert "fork" in answer and db.c.count_documents({}) == 1


def test_fork_waits_for_a_busy_thread(path, monkeypatch):
    monkeypatch.setattr(forks, "PAUSES", 60_000)
    done = threading.Event()

    def write():
        while not done.is_set():
            db.c.insert_one({})

    with docstore.connect(path) as db:
        writer = threading.Thread(target=write)
        writer.start()
        children = [Child(lambda pipe: db.d.insert_one({}).acknowledged) for _ in range(3)]
        done.set()
        writer.join()
        assert [child.answer() for child in children] == [True] * 3 and db.d.count_documents({}) == 3


@pytest.mark.parametrize("pattern", ["s.db", "s.db*"])
def test_reading_the_files_in_this_process_loses_nothing(path, pattern, tmp_path_factory):
    def insert_elsewhere():
        script = "import sys, docstore\nwith docstore.connect(sys.argv[1]) as db: db.c.insert_one({})"
        subprocess.run([sys.executable, "-c", script, path], check=True)

    with docstore.connect(path) as db:
        db.c.insert_one({})
        for file in path.parent.glob(pattern):
            shutil.copy(file, tmp_path_factory.mktemp("copy"))
        for _ in range(2):
            insert_elsewhere()
            db.c.insert_one({})
    with docstore.connect(path) as db:
        assert db.validate_collection("c")["nrecords"] == 5


def test_child_refuses_a_file_that_anything_still_holds_open(path, tmp_path):
    with (
        docstore.connect(path) as db,
        docstore.connect(tmp_path / "t.db") as other,
        closing(apsw.Connection(str(path))),  # As a connection that docstore has lost track of.
    ):
        assert "fork" in Child(lambda pipe: db.c.insert_one({}).acknowledged).answer()
        assert Child(lambda pipe: other.c.insert_one({}).acknowledged).answer() is True


def test_child_closes_without_waiting_for_its_parents_threads(path):
    with docstore.connect(path) as db, db.client.start_session() as session, session.start_transaction():
        db.c.insert_one({}, session=session)
        (current,) = db._store.local["sessions"].values()
        with ThreadPoolExecutor(1) as another_thread:
            another_thread.submit(current.lock.acquire).result()
            try:
                assert Child(lambda pipe: db.client.close()).answer() is None
            finally:
                another_thread.submit(current.lock.release).result()

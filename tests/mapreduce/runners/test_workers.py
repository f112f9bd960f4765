import enum
import importlib
import locale
import os
import re
import signal
import subprocess
import sys
import threading
import time
import types
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import psutil
import pytest

import docstore
from docstore import MapReduceError, emit
from docstore.mapreduce import sources
from docstore.plans import library
from tests import seams

FACTOR = 1
tally = Counter()
last = None


def total(key, values):
    return sum(values)


@pytest.fixture
def numbers(memory_db, monkeypatch):
    """Large enough for every core, by a lowered threshold."""
    monkeypatch.setattr(sources, "LARGE_INPUT", 3000)
    seams.cores(monkeypatch, 2)
    memory_db.numbers.insert_many([{"n": n} for n in range(3000)])
    return memory_db.numbers


def test_large_input_runs_on_workers_by_default(numbers):
    assert numbers.mapReduce(lambda this: emit(0, 1), total).plan.workers == 2


def test_an_impure_function_leaves_this_process_only_if_asked(numbers):
    here, there = (numbers.mapReduce(lambda this: emit(os.getpid(), 1), total, workers=n) for n in (None, 2))
    assert here.results == [{"_id": os.getpid(), "value": 3000}]
    assert "getpid" in here.plan.reason and "workers=" in here.plan.reason
    assert os.getpid() not in [row["_id"] for row in there]


def test_a_large_lookup_table_stays_in_process_unless_workers_are_asked_for(numbers):
    table = dict.fromkeys(range(300_000), 2)
    for workers, used in [(None, 1), (2, 2)]:
        result = numbers.mapReduce(lambda this: emit(0, table[this.n]), total, workers=workers)
        assert (result[0]["value"], result.plan.workers) == (6000, used)


def test_workers_see_globals_as_they_are_now(numbers, monkeypatch):
    for factor in (2, 3):
        monkeypatch.setitem(globals(), "FACTOR", factor)
        assert numbers.mapReduce(lambda this: emit(0, FACTOR), total, workers=2)[0]["value"] == 3000 * factor


def test_workers_see_the_folder_and_environment_as_they_are_now(numbers, monkeypatch, tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        monkeypatch.setenv("STAGE", name)
        result = numbers.mapReduce(lambda this: emit([os.getenv("STAGE"), os.getcwd()], 1), total, workers=2)
        assert result.results == [{"_id": [name, str(tmp_path / name)], "value": 3000}]


def test_workers_take_the_jobs_time_zone(numbers, time_zone):
    for zone, expected in [("Asia/Tokyo", "09"), ("America/New_York", "19")]:
        time_zone(zone)
        job = lambda this: emit(datetime.fromtimestamp(0).strftime("%H"), 1), total
        result = numbers.mapReduce(*job, engine="rows")
        assert (result.results, result.plan.workers) == ([{"_id": expected, "value": 3000}], 2)


def test_workers_take_the_jobs_locale(numbers):
    before = locale.setlocale(locale.LC_TIME)
    try:
        wanted = locale.setlocale(locale.LC_TIME, "C.UTF-8")
    except locale.Error:
        pytest.skip("this machine has no second locale")
    try:
        result = numbers.mapReduce(lambda this: emit(locale.setlocale(locale.LC_TIME), 1), total, workers=2)
    finally:
        locale.setlocale(locale.LC_TIME, before)
    assert result[0]["_id"] == wanted


def test_a_batch_that_emits_more_than_a_worker_holds(memory_db, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    memory_db.input.insert_many({"_id": n} for n in range(400))
    job = lambda this: emit(this._id % 2, f"{this._id:<200000}"), lambda _, values: list(map(int, values))
    result = memory_db.input.mapReduce(*job, workers=2)
    assert [row["value"] for row in result] == [list(range(0, 400, 2)), list(range(1, 400, 2))]
    assert not list(tmp_path.iterdir())


def test_an_enums_members_keep_their_attributes_in_a_worker(numbers):
    class Plan(enum.Enum):
        BASIC = ("basic", 2)

        def __init__(self, label, price):
            self.price = price

    assert numbers.mapReduce(lambda this: emit(0, Plan.BASIC.price), total, workers=2)[0]["value"] == 6000


def test_workers_that_nobody_asked_for_never_fail_a_job(numbers):
    job = lambda this: emit(0, re.match("a", "a") if this.n == 1500 else this.n), lambda _, it: len(it)
    result = numbers.mapReduce(*job)
    assert (result[0]["value"], result.counts.input) == (3000, 3000)
    assert "from batch 1 on" in result.plan.reason
    with pytest.raises(MapReduceError, match="cannot be pickled"):
        numbers.mapReduce(*job, workers=2)


def test_values_of_a_users_class_come_back_and_leave_it_as_it_was(numbers):
    @dataclass
    class Count:
        n: int

        def __add__(self, other):
            return Count(self.n + other.n)

    add = Count.__add__
    result = numbers.mapReduce(lambda this: emit(0, Count(1)), lambda _, it: sum(it[1:], it[0]), workers=2)
    assert result[0]["value"] == Count(3000) and Count.__add__ is add


def stateful_maps():
    seen, state, count, lock = [], types.SimpleNamespace(n=0), 0, threading.Lock()
    hidden = {"list": []}

    def assigns_closure(this):
        nonlocal count
        count += 1

    def assigns_global(this):
        global last
        last = this.n

    def counts(this):
        tally[this.n % 1] += 1

    def sets_attribute(this):
        state.n += 1

    def locks(this):
        with lock:
            seen.append(0)

    tally.clear()
    return {
        "append": (lambda this: seen.append(this.n), lambda: len(seen)),
        "closure": (assigns_closure, lambda: count),
        "global": (assigns_global, lambda: last + 1),
        "item": (counts, lambda: tally[0]),
        "attribute": (sets_attribute, lambda: state.n),
        "unpicklable": (locks, lambda: len(seen)),
        "late and hidden": (
            lambda this: this.n == 2999 and hidden["list"].append(3000),
            lambda: sum(hidden["list"]),
        ),
    }


@pytest.mark.parametrize("kind", stateful_maps())
def test_a_function_with_effects_runs_in_process(numbers, kind):
    map, effect = stateful_maps()[kind]
    with pytest.raises(MapReduceError, match="cannot use workers=2"):
        numbers.mapReduce(map, total, workers=2)
    assert numbers.mapReduce(map, total).plan.workers == 1
    assert effect() == 3000


def test_changing_a_scope_value_is_an_effect(numbers):
    seen = set()
    result = numbers.mapReduce(lambda this: bag.add(this.n), total, scope={"bag": seen})  # noqa: F821
    assert (result.plan.workers, len(seen)) == (1, 3000)


def test_reading_shared_values_and_writing_files_are_no_effects(numbers, tmp_path):
    weights, log = {0: [1], 1: [2]}, tmp_path / "log"

    def map(this):
        local = {}
        local[weights[0][0]] = weights
        if this.n == 5:
            with open(log, "a") as file:
                file.write("once")
        emit(0, weights[this.n % 2][0])

    result = numbers.mapReduce(map, total, workers=2)
    assert (result[0]["value"], log.read_text()) == (4500, "once")


def test_a_lost_worker_is_replaced_and_nothing_counts_twice(numbers, tmp_path):
    def map(this):
        if this.n == 1500 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        emit(0, 1)

    result = numbers.mapReduce(map, total, workers=2)
    assert (result[0]["value"], result.counts.input) == (3000, 3000) and (tmp_path / "died").exists()


def test_a_worker_that_always_dies_fails_the_job_cleanly(numbers):
    with pytest.raises(MapReduceError, match="worker process died"):
        numbers.mapReduce(lambda this: os._exit(3), total, workers=2, out="target")
    assert numbers.database.list_collection_names() == ["numbers"]
    assert numbers.mapReduce(lambda this: emit(0, 1), total, workers=2)[0]["value"] == 3000


SETTINGS = """
import threading
LOCK, FACTOR, SEEN = threading.Lock(), 1, []
def map(this):
    emit(0, FACTOR)
def note(n):
    SEEN.append(n)
"""


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """A module that cannot be pickled whole, and has changed since its import."""
    (tmp_path / "job_settings.py").write_text(SETTINGS)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("job_settings")
    module.FACTOR = 2
    yield module
    del sys.modules["job_settings"]


def test_a_module_that_holds_a_lock_travels_as_it_is_now(numbers, settings):
    assert numbers.mapReduce(lambda this: emit(0, settings.FACTOR), total, workers=2)[0]["value"] == 6000
    numbers.mapReduce(lambda this: settings.note(this.n), total)
    assert len(settings.SEEN) == 3000


def test_an_installed_job_travels_as_it_is_now(numbers, settings, tmp_path, monkeypatch):
    folders = (*library.library_folders(), str(tmp_path))
    monkeypatch.setattr(library, "library_folders", lambda: folders)
    assert numbers.mapReduce(settings.map, total, workers=2)[0]["value"] == 6000


def test_workers_agree_on_the_hash_of_text(numbers):
    def map(this):
        time.sleep(0.3 * (this.n % 1000 == 0))
        emit(hash("text"), 1)

    assert len(numbers.mapReduce(map, total, workers=2)) == 1


UNGUARDED = """
import os, sys, psutil, docstore
db = docstore.connect()
_ = db.numbers.insert([{"n": n} for n in range(100)])
def map(this):
    emit(0, this.n)

print(db.numbers.mapReduce(map, lambda key, values: sum(values), workers=2, batchSize=10)[0]["value"])
print(*[child.pid for child in psutil.Process().children(recursive=True)], flush=True)
"""


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("how", ["script", "prompt", "killed"])
def test_no_main_guard_is_needed_and_no_process_stays(tmp_path, how):
    script = tmp_path / "job.py"
    script.write_text(UNGUARDED + "os.kill(os.getpid(), 9)\n" * (how == "killed"))
    command = [sys.executable, "-i" if how == "prompt" else script]
    lines = subprocess.run(command, input=UNGUARDED, capture_output=True, text=True).stdout.splitlines()
    children = [int(pid) for pid in lines[1].split()]
    assert lines[0] == "4950" and len(children) >= 2
    end = time.monotonic() + 20
    while any(is_alive(pid) for pid in children) and time.monotonic() < end:
        time.sleep(0.05)
    assert not any(is_alive(pid) for pid in children)


def test_a_background_job_on_workers_outlasts_its_script(tmp_path):
    script = f"""
import docstore
db = docstore.connect({str(tmp_path / "store.db")!r})
db.numbers.insert([{{"n": n}} for n in range(100)])
job = lambda this: emit(0, this.n), lambda key, values: sum(values)
db.numbers.start_map_reduce(*job, out="total", workers=2, batchSize=10)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    with docstore.connect(tmp_path / "store.db") as db:
        assert db.total.find_one()["value"] == 4950


def test_a_small_job_imports_nothing_heavy():
    code = (
        "import sys, docstore; hits = docstore.connect().hits; hits.insert({});"
        "hits.mapReduce(lambda this: emit(0, 1), lambda key, values: sum(values)); print(*sys.modules)"
    )
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not modules & {"docstore.transfer", "docstore.formats.registry"}
    heavy = {
        "click",
        "cloudpickle",
        "distributed",
        "loky",
        "numpy",
        "pandas",
        "polars",
        "py_mini_racer",
        "tqdm",
    }
    assert "docstore" in modules and not modules & heavy

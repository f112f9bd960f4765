"""After any history of writes, runs and interrupted runs, a report is right."""

import random
import statistics
import subprocess
import sys
import threading
from collections import Counter
from contextlib import suppress

import pytest

import docstore
from docstore import emit
from docstore.mapreduce.output import Publisher
from docstore.mapreduce.runners.protocol import Runner


def by_key(this):
    emit(this.key, this.n)


def as_list(this):
    emit({"key": this.key}, [this.n])


def concatenate(key, lists):
    return [n for ns in lists for n in ns]


def total(key, values):
    return sum(values)


JOBS = {
    "sum": (by_key, total, {}),
    "median": (by_key, lambda key, values: statistics.median(values), {}),
    "in order": (as_list, concatenate, {"query": {"n": {"$gt": 20}}}),
    "minimum with NaN": (
        lambda this: emit(this.key, float("nan") if this.n == 7 else this.n),
        lambda key, values: min(values),
        {"finalize": lambda key, value: str(value)},
    ),
    "sets": (
        lambda this: emit(this.key, {(this.n % 5, "a")}),
        lambda key, sets: set().union(*sets),
        {"finalize": lambda key, value: sorted(value)},
    ),
    "counters": (
        lambda this: emit(this.key, Counter({str(this.n % 3): this.n - 2})),
        lambda key, counters: sum(counters, Counter()),
        {},
    ),
    "columns": (by_key, total, {"engine": "columns"}),
    "columns, any reduce": (as_list, lambda key, lists: [len(lists), lists[-1]], {"engine": "columns"}),
    "javascript": (
        "function () { emit(this.key, this.n * factor) }",
        "function (key, values) { return Array.sum(values) }",
        {"scope": {"factor": 2}},
    ),
}


def write_something(chance, hits):
    """Returns the documents that it inserted."""
    action, some = chance.random(), {"n": {"$mod": [chance.choice([3, 17, 60]), 1]}}
    if action < 0.5:
        keys = ["a", "b", 1, 1.0, f"rare {chance.randrange(30)}"]
        new = [
            {"key": chance.choice(keys), "n": chance.randrange(100)} for _ in range(chance.choice([1, 9, 70]))
        ]
        hits.insert_many(new)
        return new
    if action < 0.65:
        hits.update_one(some, {"$set": {"key": chance.choice("ac")}})
    elif action < 0.75:
        hits.update_many(some, {"$inc": {"n": 6}})
    elif action < 0.93:
        chance.choice([hits.delete_one, hits.delete_many])(some)
    else:
        chance.choice([hits.drop, lambda: hits.delete_many({})])()
    return []


def interrupt(monkeypatch, run):
    """Ctrl-C as late as can be: the rows and the record are written, but not committed."""

    def complete(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Publisher, "complete", complete)
        run()


@pytest.fixture
def seed(store_path):
    """Each kind of store gets a history of its own."""
    return int(store_path is not None)


@pytest.mark.parametrize("name", JOBS)
def test_the_target_equals_a_full_run(db, small_segments, monkeypatch, name, seed):
    map, reduce, options = JOBS[name]
    chance, read, stored = random.Random(f"{name} {seed}"), 0, 0
    for _ in range(25):
        for _ in range(chance.randrange(3)):
            write_something(chance, db.hits)
        if chance.random() < 0.2:
            interrupt(
                monkeypatch, lambda: db.hits.mapReduce(map, reduce, "report", incremental=True, **options)
            )
            continue
        report = db.hits.mapReduce(map, reduce, "report", incremental=True, **options)
        full = db.hits.mapReduce(map, reduce, "full", **{**options, "engine": "rows", "combine": False})
        assert repr(list(report)) == repr(list(full))
        assert "ran in full" not in report.plan.reason
        read, stored = read + report.counts.input, stored + full.counts.input
    assert read < stored


@pytest.mark.filterwarnings("ignore::docstore.errors.TotalsWarning")
@pytest.mark.parametrize("engine", ["rows", "columns"])
def test_each_document_is_folded_once_and_in_order(db, small_segments, monkeypatch, engine, seed):
    chance, expected, unread = random.Random(seed), {}, set()

    def run():
        options = {"incremental": True, "resume": "start", "engine": engine}
        return db.hits.mapReduce(as_list, concatenate, {"reduce": "report"}, **options)

    for _ in range(30):
        for _ in range(chance.randrange(3)):
            unread.update(it["_id"] for it in write_something(chance, db.hits))
        if chance.random() < 0.2:
            interrupt(monkeypatch, run)
            continue
        for hit in db.hits.find({"_id": {"$in": list(unread)}}, sort=[("$natural", 1)]):
            expected.setdefault(hit["key"], []).append(hit["n"])
        unread.clear()
        assert {row["_id"]["key"]: row["value"] for row in run()} == expected
    assert expected


@pytest.mark.parametrize("out", ["report", {"reduce": "report"}], ids=["replace", "reduce"])
def test_overlapping_runs_both_succeed(db, monkeypatch, out):
    """Each run has read the record, and mapped, before either commits."""
    both_have_mapped, results = threading.Barrier(2, timeout=60), []

    def run():
        results.append(db.hits.mapReduce(by_key, total, out, incremental=True))

    def after_the_other(self, original=Runner.check_mapped):
        with suppress(threading.BrokenBarrierError):
            both_have_mapped.wait()
            both_have_mapped.abort()
        original(self)

    for night in 1, 2:
        db.hits.insert_many({"key": "a", "n": 1} for _ in range(10))
        both_have_mapped.reset()
        monkeypatch.setattr(Runner, "check_mapped", after_the_other)
        threads = [threading.Thread(target=run) for _ in range(2)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        assert list(db.report.find()) == [{"_id": "a", "value": 10 * night}]
        assert sorted(result.counts.input for result in results[-2:]) == [0, 10]


KILLED = """
import os, sys, docstore
from docstore import emit
from docstore.storage.transaction import Transaction

def commit(self, original=Transaction.commit):
    if sys.argv[2] == "before":
        os._exit(9)
    original(self)
    os._exit(9)

db = docstore.connect(sys.argv[1])
Transaction.commit = commit
job = lambda this: emit(this.key, this.n), lambda key, values: sum(values)
db.hits.mapReduce(*job, {out!r}, incremental=True)
"""


@pytest.mark.parametrize("out", ["report", {"reduce": "report"}], ids=["replace", "reduce"])
def test_a_run_that_dies_at_its_commit_counts_nothing_twice(tmp_path, out):
    with docstore.connect(tmp_path / "hits.db") as db:
        for night, moment in enumerate(["after", "before", "after"], 1):
            db.hits.insert_many({"key": "a", "n": 1} for _ in range(10))
            command = [sys.executable, "-c", KILLED.format(out=out), tmp_path / "hits.db", moment]
            assert subprocess.run(command).returncode == 9
            assert db.report.find_one()["value"] == 10 * (night - (moment == "before"))
        assert list(db.hits.mapReduce(by_key, total, out, incremental=True)) == [{"_id": "a", "value": 30}]

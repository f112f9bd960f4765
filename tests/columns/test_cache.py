"""Columns are extracted once, until a write, the limit or the end of their store."""

import gc
import subprocess
import sys
from datetime import datetime, timezone

import pytest

import docstore
from docstore.columns.cache import CACHE, LIMIT_VARIABLE, Cache
from docstore.columns.forms.column import Column
from docstore.columns.stored import reader
from docstore.storage import Store
from tests import seams


def total_of(field):
    return lambda this, emit: emit(None, this[field])


def add(key, values):
    return sum(values)


def total(collection, field="n", **options):
    result = collection.mapReduce(total_of(field), add, **{"engine": "columns", **options})
    return result.results[0]["value"], "stored columns" in result.plan.reason


def test_every_kind_of_write_is_seen(db):
    db.things.insert_many({"n": n} for n in range(4))
    assert [total(db.things), total(db.things)] == [(6, False), (6, True)]
    db.things.insert_one({"n": 10})
    assert total(db.things) == (16, False)
    db.things.update_one({"n": 10}, {"$set": {"n": 20}})
    assert total(db.things) == (26, False)
    db.things.delete_one({"n": 1})
    assert total(db.things) == (25, False)
    db.other.insert_one({"n": 7})
    assert [total(db.things), total(db.other)] == [(25, True), (7, False)]
    db.other.rename("things", dropTarget=True)
    assert total(db.things)[0] == 7


def test_a_collection_made_again_is_not_taken_for_the_old_one(db):
    for n in (1, 2, 3):
        db.things.insert_one({"n": n})
        assert total(db.things) == (n, False)
        db.things.drop()


def test_a_write_from_another_process_is_seen(tmp_path):
    with docstore.connect(tmp_path / "store.db") as db:
        db.things.insert_one({"n": 1})
        assert total(db.things) == (1, False)
        code = "import sys, docstore; docstore.connect(sys.argv[1]).things.insert_one({'n': 2})"
        subprocess.run([sys.executable, "-c", code, tmp_path / "store.db"], check=True)
        assert total(db.things) == (3, False)


def test_rows_found_through_an_index_are_not_taken_for_the_collection(db):
    db.things.insert_many({"n": n} for n in range(100))
    db.things.create_index("n")
    assert [total(db.things, query={"n": 5})[0], total(db.things)[0]] == [5, 4950]
    assert total(db.things, query={"n": 6})[0] == 6


def test_changing_a_result_changes_no_other_row_and_no_later_job(memory_db):
    memory_db.things.insert_many({"tags": ["a"], "n": n} for n in range(2))

    def keys():
        rows = memory_db.things.mapReduce(
            lambda this, emit: emit((this.tags, this.n), 1), add, engine="columns"
        )
        return [row["_id"] for row in rows]

    changed = keys()
    changed[0][0].append("b")
    assert changed[1] == [["a"], 1]
    assert keys() == [[["a"], 0], [["a"], 1]]


def test_the_limit_evicts_the_column_used_longest_ago(monkeypatch):
    monkeypatch.setenv(LIMIT_VARIABLE, "1")
    cache, store, found = Cache(), Store(), []
    for name in "abacab":
        found.append(cache.find(store, name, b"stamp"))
        cache.keep(store, name, b"stamp", name, 400_000)
    assert found == [None, None, "a", None, "a", None]
    assert cache.size() == 800_000 and cache.find(store, "b", b"other") is None


@pytest.mark.parametrize("is_closed", [True, False])
def test_columns_go_with_their_store(is_closed):
    gc.collect()
    before = CACHE.size()
    db = docstore.connect()
    db.things.insert_many({"n": n} for n in range(100))
    total(db.things)
    assert CACHE.size() >= before + 800
    if is_closed:
        db.client.close()
    else:
        del db
        gc.collect()
    assert CACHE.size() == before


def test_workers_extract_the_same_columns(memory_db, monkeypatch):
    monkeypatch.setattr(reader, "BYTES_PER_TASK", 1)
    memory_db.things.insert_many({"n": n if n < 1200 else n / 2} for n in range(2000))
    assert total(memory_db.things, workers=2) == total(memory_db.things, engine="rows")


def test_a_small_job_neither_imports_polars_nor_reads_bytecode():
    code = """if True:
        import sys, docstore
        things = docstore.connect().things
        things.insert_many({"n": n} for n in range(1000))
        result = things.mapReduce(lambda this: emit(this.n, 1), lambda key, values: sum(values))
        print(result.plan.engine, "polars" in sys.modules, "docstore.plans.python.maps" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "rows",
        "False",
        "False",
    ]


def test_auto_takes_columns_for_a_large_job_unless_they_would_be_slower(memory_db, monkeypatch):
    seams.columns_from(monkeypatch, 100)
    things = memory_db.things
    things.insert_many({"n": n} for n in range(100))
    memory_db.orders.insert_many({"lines": b"%d" % n} for n in range(1000))
    result = things.mapReduce(total_of("n"), add, finalize=lambda key, value: value / 2)
    assert (result.plan.engine, result.results) == ("columns", [{"_id": None, "value": 2475}])
    assert "emit None -> this.n\nreduce to sum" in result.plan.reason
    assert things.mapReduce(total_of("n"), add, batchSize=10).plan.engine == "rows"
    assert things.mapReduce(total_of("n"), add, limit=10).plan.engine == "rows"
    assert "no faster" in memory_db.orders.mapReduce(lambda this, emit: emit(this.lines, 1), add).plan.reason


def test_no_column_waits_for_the_cycle_collector(memory_db):
    memory_db.c.insert_many({"date": datetime(2024, 3, 1, n), "n": n} for n in range(24))

    def map(this, emit):
        emit(this.date.astimezone(timezone.utc).hour, len(hex(this.n).upper()))

    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        memory_db.c.mapReduce(map, add, engine="columns")
        gc.collect()
        assert not [it for it in gc.garbage if isinstance(it, Column)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()

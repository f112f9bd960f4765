"""Kept totals are exact, or the run is refused with the `resume` that settles it."""

import re
import shutil
import sys
from datetime import datetime
from functools import partial
from pathlib import Path

import pytest
from pymongo.errors import OperationFailure

import docstore
from docstore import MapReduceError, TotalsWarning, emit
from docstore.mapreduce.incremental.totals.job_digest import map_digest
from docstore.mapreduce.output import Publisher
from tests.transfer.test_overlaps import hits

pytestmark = pytest.mark.filterwarnings("error", "default::ResourceWarning", "ignore::docstore.LoadWarning")

OUT = {"reduce": "totals"}


def count(this):
    emit("all", 1)


def add(key, values):
    return sum(values)


def run(source, map=count, reduce=add, **options):
    source.mapReduce(map, reduce, OUT, incremental=True, **options)
    return rows(source.database)


def rows(db):
    return {row["_id"]: row["value"] for row in db.totals.find()}


def insert(collection, count):
    collection.insert_many({"n": n} for n in range(count))


def ways_on(source, *functions, **options):
    """Checks that the run is refused with nothing written. Gives the values of `resume` that it names."""
    before = rows(source.database)
    with pytest.raises(MapReduceError, match="Nothing was written") as refusal:
        run(source, *functions, **options)
    assert rows(source.database) == before
    assert not re.search("delet|drop", str(refusal.value), re.IGNORECASE)
    return set(re.findall("'(last_run|start|now)'", str(refusal.value)))


@pytest.fixture
def db(memory_db):
    """Ten hits are counted, and five more are not yet."""
    insert(memory_db.hits, 10)
    run(memory_db.hits)
    insert(memory_db.hits, 5)
    return memory_db


REKEY = [{"$set": {"_id": "old"}}]


@pytest.mark.parametrize(
    "rekey",
    [
        lambda db: db.totals.aggregate([*REKEY, {"$out": "totals"}]),
        lambda db: db.totals.mapReduce(lambda this: emit("old", this.value), add, "totals"),
        lambda db: [
            db.totals.aggregate([*REKEY, {"$merge": "totals"}]),
            db.totals.delete_one({"_id": "all"}),
        ],
        lambda db: [db.totals.delete_one({"_id": "all"}), db.totals.insert_one({"_id": "old", "value": 10})],
    ],
)
def test_rekeyed_rows_go_on_from_the_last_run(db, rekey):
    rekey(db)
    assert ways_on(db.hits) == ways_on(db.hits, resume="start") == {"last_run", "now"}
    assert run(db.hits, resume="last_run") == run(db.hits) == {"old": 10, "all": 5}


@pytest.mark.parametrize(
    "refresh",
    [
        lambda db: db.hits.mapReduce(count, add, {"merge": "totals"}),
        lambda db: db.hits.mapReduce(count, add, "totals"),
        lambda db: db.hits.aggregate(
            [{"$group": {"_id": "all", "value": {"$sum": 1}}}, {"$merge": "totals"}]
        ),
        lambda db: [db.totals.drop(), db.hits.mapReduce(count, add, OUT)],
    ],
)
def test_refreshed_rows_go_on_from_now(db, refresh):
    refresh(db)
    assert "now" in ways_on(db.hits)
    assert run(db.hits, resume="now") == {"all": 15}
    insert(db.hits, 1)
    ways_on(db.hits, resume="now")
    assert run(db.hits) == {"all": 16}


def test_rows_with_no_record_take_no_other_promise(db):
    db.totals.drop()
    db.totals.insert_one({"_id": "all", "value": 15})
    assert ways_on(db.hits, resume="last_run") == ways_on(db.hits, resume="start") == {"now"}


def test_a_correction_by_hand_needs_no_promise(db):
    db.totals.update_one({}, {"$inc": {"value": -1}})
    assert run(db.hits) == {"all": 14}


def rename_over(db, documents):
    db.new.insert_many(documents)
    db.new.rename("hits", dropTarget=True)


AFRESH = [
    lambda db, documents: db.aggregate([{"$documents": documents}, {"$out": "hits"}]),
    lambda db, documents: [db.hits.drop(), db.hits.insert_many(documents)],
    rename_over,
]


@pytest.mark.parametrize("rewrite", AFRESH)
@pytest.mark.parametrize(("resume", "total"), [("start", 18), ("now", 15)])
def test_a_source_that_is_written_afresh(db, rewrite, resume, total):
    run(db.hits)
    rewrite(db, [{"n": n} for n in range(3)])
    assert ways_on(db.hits) == ways_on(db.hits, resume="last_run") == {"start", "now"}
    assert run(db.hits, resume=resume) == run(db.hits, resume="start") == {"all": total}


def test_a_run_on_a_dropped_source_does_not_forget_it(db):
    db.hits.drop()
    assert run(db.hits, resume="start") == {"all": 10}
    insert(db.hits, 3)
    assert ways_on(db.hits) == {"start", "now"}


def test_emptying_a_source_is_refused_only_if_it_forgot_its_loads(db, write):
    run(db.hits)
    db.hits.delete_many({})
    db.hits.load(write("a.log", hits(range(3))))
    assert run(db.hits) == {"all": 18}
    for _ in range(2):
        db.hits.delete_many({})
    db.hits.load(write("a.log", hits(range(3))))
    assert ways_on(db.hits) == {"start", "now"}


def test_retention_may_take_the_last_hit(memory_db, write):
    for count in 5, 5, 7:
        memory_db.hits.load(write("a.log", hits(range(count))))
        assert run(memory_db.hits) == {"all": count}
        memory_db.hits.delete_many({"status": 200})


def test_renaming_changes_nothing(db):
    db.hits.rename("visits")
    assert run(db.visits) == {"all": 15}
    insert(db.hits, 2)
    assert run(db.hits) == {"all": 17}


@pytest.mark.parametrize(
    ("edit", "after"),
    [
        ({"map": lambda this: emit("all", 2)}, 20),
        ({"map": "function () { emit('all', 2) }"}, 20),
        ({"query": {"n": {"$lt": 3}}}, 13),
    ],
)
def test_an_edited_job_goes_on_from_the_last_run(db, edit, after):
    assert ways_on(db.hits, **edit) == {"last_run", "now"}
    assert run(db.hits, resume="last_run", **edit) == run(db.hits, **edit) == {"all": after}
    assert ways_on(db.hits) == {"last_run", "now"}


def test_an_edited_job_on_a_staging_collection_needs_both_promises(db):
    db.hits.drop()
    insert(db.hits, 2)
    with pytest.raises(MapReduceError, match=r"resume=\['start', 'last_run'\]"):
        run(db.hits, query={"n": 1}, resume="start")
    assert run(db.hits, query={"n": 1}, resume=["start", "last_run"]) == {"all": 11}


def test_other_helpers_data_scope_and_reduce_are_no_change(memory_db):
    def weighed_by(helper):
        return lambda this: emit("all", helper() * BOOST)  # noqa: F821

    for weight, reduce in (1, add), (2, lambda key, values: sum(it for it in values)):
        insert(memory_db.hits, 1)
        found = run(memory_db.hits, weighed_by(partial(int, weight)), reduce, scope={"BOOST": weight})
    assert found == {"all": 5}


def test_a_lambda_is_the_function_with_its_one_statement(db):
    assert run(db.hits, lambda hit: emit("all", 1)) == {"all": 15}


def defined(text):
    exec(text, names := {})
    return names["map"]


PYTHON = (
    "def map(this):\n    if this.a in {'x', 'y'}:\n        emit(this.b, [n for n in this.c])\n    emit(1, 1)"
)
JAVASCRIPT = "function () { if (this.a) { emit(this.b, 1) } emit(1, 1) }"


@pytest.mark.parametrize(
    ("text", "is_same"),
    [
        (PYTHON.replace("this", "hit").replace("map", "by_page") + "\nmap = by_page", True),
        ("\n\n" + PYTHON.replace(":\n", ':\n    """Why."""\n    # How.\n', 1).replace(", [", ",\n["), True),
        (PYTHON + "\nimport docstore, functools\nmap = functools.partial(docstore.batch_map(map))", True),
        (PYTHON.replace("this.b", "this.d"), False),
        (PYTHON.replace("'y'", "'z'"), False),
        (PYTHON.replace("[n for", "[-n for"), False),
        (PYTHON.replace("    emit(1", "        emit(1"), False),
    ],
)
def test_only_a_python_maps_own_code_tells_it_apart(text, is_same):
    assert (map_digest(defined(text)) == map_digest(defined(PYTHON))) == is_same


@pytest.mark.parametrize(
    ("text", "is_same"),
    [
        ("function map() {\n  // Why.\n  if (this.a) {\n    emit(this.b, 1);\n  }\n  emit(1, 1);\n}", True),
        (JAVASCRIPT.replace("this.b, 1", "this.b, 2"), False),
        (JAVASCRIPT.replace("(this.a)", "(!this.a)"), False),
        ("function () { if (this.a) { emit(this.b, 1); emit(1, 1) } }", False),
    ],
)
def test_only_a_javascript_maps_own_code_tells_it_apart(text, is_same):
    assert (map_digest(text) == map_digest(JAVASCRIPT)) == is_same


def test_another_python_is_no_change(db, monkeypatch):
    def respelt(this):
        """Why."""
        emit("all", 1)

    monkeypatch.setattr(sys.implementation, "cache_tag", "cpython-399")
    assert run(db.hits, respelt) == {"all": 15}


def test_an_edit_is_noticed_under_another_python(db, monkeypatch):
    monkeypatch.setattr(sys.implementation, "cache_tag", "cpython-399")
    assert ways_on(db.hits, lambda this: emit("all", 2), lambda key, values: sum(values)) == {
        "last_run",
        "now",
    }


@pytest.fixture
def format_2(tmp_path):
    path = Path(__file__).parents[2] / "storage/fixtures/format-2-reports.db"
    with docstore.connect(shutil.copy(path, tmp_path)) as db:
        yield db


def test_a_mark_of_format_2_adopts_the_next_job(format_2):
    assert run(format_2.hits) == {0: 3, 1: 2, "all": 1}
    assert ways_on(format_2.hits, query={"n": 1}) == {"last_run", "now"}


@pytest.mark.parametrize("rewrite", AFRESH)
def test_a_mark_of_format_2_notices_a_source_written_afresh(format_2, rewrite):
    rewrite(format_2, [{"n": 1}])
    assert ways_on(format_2.hits) == {"start", "now"}


def test_each_source_makes_its_own_promise_after_a_refresh(db):
    insert(db.other, 2)
    run(db.other)
    insert(db.other, 1)
    insert(db.third, 1)
    db.aggregate([{"$documents": [{"_id": "all", "value": 19}]}, {"$out": "totals"}])
    for source in db.hits, db.other, db.third:
        assert "now" in ways_on(source)
        assert run(source, resume="now") == run(source) == {"all": 19}


@pytest.mark.parametrize("empty", [lambda it: it.drop(), lambda it: it.delete_many({"_id": "all"})])
def test_an_empty_target_starts_afresh(db, empty):
    empty(db.totals)
    assert run(db.hits, lambda this: emit("all", 2)) == {"all": 30}


@pytest.mark.parametrize("options", [{"out": "totals", "incremental": True}, {"out": OUT}])
def test_jobs_that_would_wipe_or_double_totals_are_refused(db, options):
    with pytest.raises(MapReduceError, match="holds kept totals"):
        db.hits.mapReduce(count, add, **options)
    assert run(db.hits) == {"all": 15}


@pytest.mark.parametrize("options", [{"out": "totals", "incremental": True}, {"out": OUT}])
@pytest.mark.parametrize("is_pure", [True, False])
def test_totals_that_begin_during_such_a_job_are_protected(memory_db, monkeypatch, options, is_pure):
    insert(memory_db.hits, 10)
    writing = Publisher.writing

    def overtaken(publisher):
        monkeypatch.setattr(Publisher, "writing", writing)
        run(memory_db.hits)
        return writing(publisher)

    monkeypatch.setattr(Publisher, "writing", overtaken)
    with pytest.raises(MapReduceError, match="holds kept totals"):
        memory_db.hits.mapReduce(count if is_pure else lambda _: emit(id(_), 1), add, **options)
    assert rows(memory_db) == {"all": 10}


def test_a_mark_of_format_2_protects_totals_from_a_source_that_was_made_again(format_2):
    format_2.hits.drop()
    insert(format_2.hits, 2)
    with pytest.raises(MapReduceError, match="holds kept totals"):
        format_2.hits.mapReduce(count, add, OUT)


def test_another_source_may_be_reduced_onto_totals(db):
    insert(db.archive, 100)
    db.archive.mapReduce(count, add, OUT)
    assert ways_on(db.hits) == {"last_run", "now"}
    assert run(db.hits, resume="last_run") == {"all": 115}


@pytest.mark.parametrize(
    "reduce",
    [
        lambda key, values: sorted(values)[int(len(values) * 0.95)],
        "function (key, values) { return values.sort()[values.length - 1] }",
    ],
)
def test_reduce_must_be_a_proven_fold_or_promised(db, reduce):
    with pytest.raises(MapReduceError, match=r"not proven a fold.*combine=True"):
        run(db.hits, reduce=reduce)
    assert run(db.hits, reduce=reduce, combine=True) == {"all": 10}


@pytest.mark.parametrize(
    "options",
    [{"resume": "later", "incremental": True}, {"resume": True, "incremental": True}, {"resume": "now"}],
)
def test_bad_options(db, options):
    with pytest.raises(OperationFailure, match="resume"):
        db.hits.mapReduce(count, add, OUT, **options)


def test_documents_that_were_deleted_uncounted_are_warned_of_once(db):
    db.hits.delete_many({"n": {"$in": [1, 4]}})
    with pytest.warns(TotalsWarning, match="^2 documents were deleted from test.hits before"):
        assert run(db.hits) == {"all": 13}
    assert run(db.hits) == {"all": 13}


def test_one_uncounted_document(db):
    db.hits.delete_many({"n": 1})
    with pytest.warns(TotalsWarning, match="^1 document was deleted from test.hits before it could"):
        run(db.hits)


def test_a_backfill_under_a_ttl_index_is_warned_of(memory_db):
    memory_db.hits.create_index("date", expireAfterSeconds=60)
    memory_db.hits.insert_many([{"date": datetime(2020, 1, 1)} for _ in range(7)] + [{}])
    memory_db.hits.delete_many({"date": {"$exists": True}})  # As the index does within a minute.
    with pytest.warns(TotalsWarning, match="^7 documents"):
        assert run(memory_db.hits) == {"all": 1}


@pytest.mark.parametrize("name", ["a.log", "a.log.1.gz"])
@pytest.mark.parametrize(
    ("rest", "total"), [("", 100 + 1), ("\n", 100 + 1), ("23\n" + hits([5]), 100 + 123 + 5)]
)
def test_half_a_line_waits_for_a_later_load(memory_db, write, name, rest, total):
    size = partial(run, memory_db.hits, lambda this: emit("bytes", this.bytes))
    half = hits([100, 123])[:-3]
    path = write("a.log", half)
    memory_db.hits.load([path, write("a.log.bak", half)])
    for _ in range(2):
        with pytest.warns(TotalsWarning, match="no line end"):
            assert size() == {"bytes": 100}
    memory_db.hits.load(write(name, half + rest) if rest or name != "a.log" else path)
    assert size() == size() == {"bytes": total}


def test_a_line_that_is_still_being_written_waits_on(memory_db, write):
    for cut in 4, 3, 2:
        memory_db.hits.load(write("a.log", hits([100, 12345])[:-cut]))
        with pytest.warns(TotalsWarning, match="no line end"):
            assert run(memory_db.hits) == {"all": 1}


def test_a_background_job_is_refused_too(db):
    with pytest.raises(MapReduceError, match="resume='last_run'"):
        db.hits.start_map_reduce(count, add, OUT, incremental=True, query={"n": 1}).result()
    db.hits.start_map_reduce(count, add, OUT, incremental=True, query={"n": 1}, resume="last_run").result()
    assert rows(db) == {"all": 11}

"""Only the documents that columns decline run on rows, whatever the input, and the rows stay the same."""

import json
import random
from datetime import datetime

import pytest
from bson import Decimal128, ObjectId

import docstore
from docstore import MapReduceError, emit
from docstore.formats.frames import record_frames
from docstore.mapreduce.runners import column_mapper
from tests import seams

COUNT = 640
ODD = {"tags": [{"name": "x"}]}  # Columns decline a path that leads through an array.
QUERY = {"tags.name": {"$ne": "y"}}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    seams.columns_from(monkeypatch, 1)
    monkeypatch.setattr(column_mapper, "FEWEST_DOCUMENTS", 10)
    seams.frames_from(monkeypatch, 0)
    monkeypatch.setattr(record_frames, "FRAME_BLOCK_LENGTH", 2000)


@pytest.fixture(params=[False, True], ids=["one part", "several parts"])
def parts(request, monkeypatch):
    if request.param:
        seams.segments_of(monkeypatch, 128)
        seams.row_groups_of(monkeypatch, 256)


def by_key(this):
    emit(this.k, this.n)


def total(key, values):
    return sum(values)


def in_order(key, values):
    return list(map(repr, values))


def filled(db, odd_places, **odd):
    """The job that is refused leaves the collection's columns stored, as a load would have."""
    db.c.insert_many({"k": n % 3, "n": n} | (ODD | odd if n in odd_places else {}) for n in range(COUNT))
    with pytest.raises(MapReduceError, match="through an array"):
        db.c.mapReduce(by_key, total, query=QUERY, engine="columns")
    return db.c


def assert_same_as_rows(input, *job, **options):
    ours = input.mapReduce(*job, **options)
    plain = {name: it for name, it in options.items() if name not in ("out", "incremental")}
    theirs = input.mapReduce(*job, **plain, engine="rows", combine=False)
    assert repr(list(ours)) == repr(list(theirs))
    assert (ours.counts.input, ours.counts.emit) == (theirs.counts.input, theirs.counts.emit)
    return ours


@pytest.mark.parametrize("reduce", [total, in_order])
@pytest.mark.parametrize("options", [{}, {"sort": {"k": -1}}], ids=str)
@pytest.mark.parametrize("place", [0, 300, COUNT - 1])
def test_one_odd_document_takes_few_others_to_rows(memory_db, place, options, reduce):
    result = assert_same_as_rows(filled(memory_db, {place}), by_key, reduce, query=QUERY, **options)
    assert result.plan.engine == "columns"
    assert result.plan.reason.startswith(f"40 of {COUNT} documents ran on rows, since in some documents")


@pytest.mark.parametrize(
    "options", [{}, {"sort": {"n": -1}}, {"out": "report", "incremental": True}], ids=str
)
@pytest.mark.parametrize("seed", range(4))
def test_odd_documents_anywhere(memory_db, parts, seed, options):
    chance = random.Random(seed)
    start = chance.choice([0, 100, 400])
    things = filled(memory_db, set(chance.sample(range(start, COUNT), chance.choice([2, 9, 200]))))
    for reduce in total, in_order:
        assert_same_as_rows(things, by_key, reduce, query=QUERY, **options)


def test_if_columns_decline_from_the_start_the_row_engine_has_the_whole_job(memory_db):
    result = assert_same_as_rows(filled(memory_db, range(COUNT)), by_key, total, query=QUERY)
    assert result.plan.engine == "rows" and "rows ran in process" in result.plan.reason


def test_nothing_is_combined_after_rows_meet_a_value_that_stops_the_combiner(memory_db):
    """`min` keeps a NaN that comes first, so it matters where the cuts are."""
    things = filled(memory_db, {301}, n=float("nan"))
    things.update_one({"n": 322}, {"$set": {"n": float("nan")}})
    things.update_one({"n": 325}, {"$set": {"n": -1}})
    result = assert_same_as_rows(things, by_key, lambda key, values: min(values), query=QUERY)
    assert not result.plan.combine


def test_a_failing_map_names_its_document_in_a_collection_and_in_a_file(memory_db, tmp_path, parts):
    documents = [{"n": n, "note": f"number {n}"} for n in range(COUNT)]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, documents)))
    memory_db.c.insert_many(documents)
    for input in memory_db.c, docstore.files(path):
        with pytest.raises(MapReduceError, match=r"(?s)'n': 600.*ZeroDivisionError"):
            input.mapReduce(lambda this: emit(1 // (this.n - 600), 1), total)
        with pytest.raises(MapReduceError, match="'note': 'number 0'"):
            input.mapReduce(lambda this: emit(this.misspelt, 1), total)


@pytest.mark.filterwarnings("ignore::docstore.LoadWarning")
@pytest.mark.parametrize("options", [{}, {"sort": {"n": -1}}], ids=str)
def test_files(tmp_path, parts, options):
    lines = [json.dumps({"k": n % 3, "n": n} | (ODD if n == 500 else {})) for n in range(COUNT)]
    (path := tmp_path / "a.jsonl").write_text("\n".join([*lines[:9], "oops", *lines[9:]]))
    files = docstore.files(path, on_error="skip")
    result = assert_same_as_rows(files, by_key, in_order, query=QUERY, **options)
    assert result.plan.engine == "columns" and "documents ran on rows" in result.plan.reason


SORTED_VALUES = [
    [3, 1, 2, 2**40],
    [0.0, -0.0, 1.5, float("nan"), float("-inf")],
    ["b", "a", "é", "", None],
    [True, False],
    [datetime(2020, 1, day) for day in (3, 1, 2)],
    [ObjectId(digit * 24) for digit in "f08"],
    [1, 1.0, "1", None, True, Decimal128("0.5"), {"a": 1}, {"a": 0}, datetime(2020, 1, 1)],
]


@pytest.mark.parametrize("values", SORTED_VALUES, ids=lambda it: repr(it[0]))
def test_sort_stays_on_columns(memory_db, parts, values):
    chance = random.Random(0)
    lacking = [] if None not in values else [{"k": 0, "n": -1}]
    documents = [{"k": n % 3, "n": n, "by": chance.choice(values), "in": {"x": n % 5}} for n in range(300)]
    memory_db.c.insert_many(documents + lacking)
    for sort in {"by": 1}, {"by": -1}, {"in.x": -1, "by": 1}:
        assert assert_same_as_rows(memory_db.c, by_key, in_order, sort=sort).plan.engine == "columns"
    for query, limit in ({}, 200), ({"k": 1}, 7), ({"k": 9}, 7):
        first = assert_same_as_rows(memory_db.c, by_key, in_order, sort={"by": -1}, query=query, limit=limit)
        assert first.plan.engine == "columns"


def test_a_sort_with_a_limit_and_odd_documents(memory_db, parts):
    things = filled(memory_db, {600})
    assert_same_as_rows(things, by_key, in_order, sort={"n": -1}, limit=100, query=QUERY)


def test_counters_stay_on_columns_and_count_each_document_once(memory_db, parts):
    def counting(this):
        docstore.increment_counter("documents")
        if this.k:
            docstore.increment_counter(f"sum {this.k}", this.n)
        emit(this.k, 1)

    things = filled(memory_db, {300})
    expected = things.mapReduce(counting, total, engine="rows").counters
    for options in {}, {"query": QUERY}, {"out": "report", "incremental": True}:
        result = things.mapReduce(counting, total, **options)
        assert (result.plan.engine, result.counters) == ("columns", expected)
    assert expected["documents"] == COUNT


def test_a_sort_by_a_collation_is_left_to_rows(memory_db):
    things = memory_db.create_collection("c", collation={"locale": "en"})
    things.insert_many({"k": 0, "n": text} for text in ["B", "a", "C"])
    assert things.mapReduce(by_key, in_order, sort="n")[0]["value"] == ["'a'", "'B'", "'C'"]


def test_a_sample_stays_on_columns_and_is_fair(memory_db):
    memory_db.c.insert_many({"k": n % 2, "n": n} for n in range(10_000))

    def sample(rate, **query):
        result = memory_db.c.mapReduce(
            by_key, lambda key, values: values, query={"$sampleRate": rate, **query}
        )
        assert result.plan.engine == "columns"
        return [n for row in result for n in row["value"]]

    random.seed(0)
    assert (sample(0), len(sample(1))) == ([], 10_000)
    first, second = sample(0.2), sample(0.2, k=1)
    assert 1850 < len(set(first)) == len(first) < 2150 and 4700 < sum(first) / len(first) < 5300
    assert 900 < len(second) < 1100 and all(n % 2 for n in second)
    assert 150 < len(set(first) & set(second)) < 250
    assert 900 < len(sample(0.5, **{"$and": [{"$sampleRate": 0.4}, {"k": 0}]})) < 1100


def test_an_odd_document_is_sampled_as_often_as_any_other(memory_db):
    things, query = filled(memory_db, {5}), {"$sampleRate": 0.5, **QUERY}
    random.seed(0)
    samples = [things.mapReduce(by_key, lambda key, values: 5 in values, query=query) for _ in range(40)]
    assert 13 < sum(result[2]["value"] for result in samples) < 27


@pytest.mark.parametrize("options", [{}, {"out": "report", "incremental": True}], ids=str)
def test_a_pure_helper_is_called_once_for_each_argument_in_all_parts(memory_db, parts, capsys, options):
    @docstore.pure
    def doubled(k):
        print(k)
        return 2 * k

    things = memory_db.c
    things.insert_many({"k": n % 3} for n in range(COUNT))
    for _ in range(2):
        memory_db.report.drop()
        result = things.mapReduce(lambda this: emit(doubled(this.k), 1), total, **options)
        assert [row["_id"] for row in result] == [0, 2, 4]
        assert sorted(capsys.readouterr().out.split()) == ["0", "1", "2"]


def test_a_first_report_reads_stored_columns(memory_db, parts):
    memory_db.c.insert_many({"k": n % 3, "n": n} for n in range(COUNT))
    memory_db.c.delete_many({"n": {"$mod": [7, 0]}})
    memory_db.c.mapReduce(by_key, total)
    options = {"out": "report", "incremental": True}
    assert "stored columns" in assert_same_as_rows(memory_db.c, by_key, in_order, **options).plan.reason
    memory_db.c.update_one({"n": 400}, {"$set": {"n": -400}})
    later = memory_db.c.mapReduce(by_key, in_order, **options)
    assert later.plan.engine == "columns" and later.counts.input <= 64
    assert list(later) == list(memory_db.c.mapReduce(by_key, in_order, engine="rows"))


@pytest.mark.parametrize("finalize", [None, "function (key, it) { return [key, it] }", lambda key, it: [it]])
@pytest.mark.parametrize("reduce", ["function (key, values) { return values.join() }", in_order, total])
def test_columns_feed_a_reduce_and_finalize_of_any_language(memory_db, parts, reduce, finalize):
    memory_db.c.insert_many({"k": n % 3, "n": n} for n in range(COUNT))
    assert assert_same_as_rows(memory_db.c, by_key, reduce, finalize=finalize).plan.engine == "columns"

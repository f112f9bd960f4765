import copy
from datetime import datetime, timezone

import pytest
from bson import ObjectId
from pymongo.errors import OperationFailure, PyMongoError

import docstore
from docstore import MapReduceError, emit, wrap

ANN, BOB = ObjectId(b"a" * 12), ObjectId(b"b" * 12)
HITS = [
    {"_id": 1, "page": "b", "user": ANN, "date": datetime(2010, 1, 20), "bytes": 10},
    {"_id": 2, "page": "a", "user": BOB, "date": datetime(2010, 1, 21), "bytes": 20},
    {"_id": 3, "page": "b", "user": ANN, "date": datetime(2010, 1, 21), "bytes": 30},
    {"_id": 4, "page": "c", "user": None, "date": datetime(2010, 1, 20), "bytes": "-"},
]
OLD = [{"_id": "b", "value": 100}, {"_id": "z", "value": 5, "note": "kept"}]
BY_PAGE = "function () { emit(this.page, 1); }"
SUM = "function (key, values) { return Array.sum(values); }"


def by_page(this):
    emit(this.page, 1)


def total(key, values):
    return sum(values)


def fill(db):
    db.hits.insert_many(copy.deepcopy(HITS))
    db.rows.insert_many(copy.deepcopy(OLD))
    return db.hits


@pytest.fixture
def hits(foreign_db):
    return wrap(fill(foreign_db))


JOBS = {
    "python": (by_page, total, {}),
    "javascript": (BY_PAGE, SUM, {}),
    "ObjectId and null keys": ("function () { emit(this.user, 1); }", SUM, {}),
    "compound keys": (lambda this: emit({"day": this.date, "page": this.page}, 1), total, {}),
    "reduce returns nothing": (BY_PAGE, "function () {}", {}),
    "limit is of the input": (BY_PAGE, SUM, {"sort": {"page": -1, "_id": 1}, "limit": 3}),
    "query": (by_page, total, {"query": {"$expr": {"$gt": ["$bytes", 15]}}}),
    "no input": (by_page, total, {"query": {"page": "none"}}),
    "projection": (lambda this: emit(len(this), 1), total, {"projection": ["page"]}),
    "scope and finalize": (
        BY_PAGE,
        SUM,
        {"scope": {"x": 2}, "finalize": "function (k, v) { return v * x; }"},
    ),
}


@pytest.mark.parametrize("mode", ["inline", "replace", "merge", "reduce"])
@pytest.mark.parametrize("job", JOBS)
def test_the_same_rows_as_on_docstore(hits, memory_db, job, mode):
    def outcome(collection):
        map, reduce, options = JOBS[job]
        try:
            result = collection.mapReduce(map, reduce, {mode: 1 if mode == "inline" else "rows"}, **options)
        except MapReduceError as error:  # As in MongoDB, JavaScript cannot merge a null key.
            return error.code, list(collection.database.rows.find())
        return sorted(repr(row) for row in result), len(result), result.counts, result.result

    assert outcome(hits) == outcome(fill(memory_db))


def test_reduce_meets_the_stored_value(hits):
    result = hits.mapReduce(by_page, total, {"reduce": "rows"})
    assert [(row["_id"], row["value"]) for row in result] == [("a", 1), ("b", 102), ("c", 1), ("z", 5)]
    assert list(result.find({"value": 5})) == OLD[1:]


def test_output_to_another_database(hits):
    hits.mapReduce(by_page, total, {"replace": "rows", "db": "reports"})
    assert hits.database.client.reports.rows.count_documents({}) == 3
    assert list(hits.database.rows.find()) == OLD


def test_a_job_may_replace_its_own_input(hits):
    hits.mapReduce(by_page, total, "hits")
    assert sorted(hits.distinct("_id")) == ["a", "b", "c"]


def test_no_rows_still_make_the_collection(hits):
    hits.mapReduce(by_page, total, "empty", query={"page": "none"})
    assert sorted(hits.database.list_collection_names()) == ["empty", "hits", "rows"]


@pytest.mark.parametrize("mode", ["replace", "merge", "reduce"])
def test_the_target_keeps_its_indexes(hits, mode):
    hits.database.rows.create_index("value")
    hits.mapReduce(by_page, total, {mode: "rows"})
    assert "value_1" in hits.database.rows.index_information()


@pytest.mark.parametrize("mode", ["replace", "merge", "reduce"])
@pytest.mark.parametrize("fault", ["map", "unique index"])
def test_a_failure_leaves_the_target_as_it_was(hits, mode, fault):
    db = hits.database
    db.rows.create_index("value", unique=True)
    map = by_page if fault == "unique index" else lambda this: emit(this.page, this.bytes + 1)
    with pytest.raises(PyMongoError, match="TypeError" if fault == "map" else None):
        hits.mapReduce(map, total, {mode: "rows"})
    assert list(db.rows.find()) == OLD
    assert "value_1" in db.rows.index_information()
    assert sorted(db.list_collection_names()) == ["hits", "rows"]


@pytest.mark.parametrize("first_out", [{"inline": 1}, "pages"])
def test_a_chained_job_writes_to_the_wrapped_database(hits, first_out):
    pages = hits.mapReduce(by_page, total, first_out)
    pages.mapReduce(lambda this: emit(this.value, 1), total, "rows", query={"_id": {"$ne": "a"}})
    assert list(hits.database.rows.find()) == [{"_id": 1, "value": 1}, {"_id": 2, "value": 1}]
    with pytest.raises(OperationFailure, match="background jobs"):
        pages.start_map_reduce(by_page, total, "rows")


@pytest.mark.parametrize("out", [{"inline": 1}, "rows"])
def test_the_result_can_be_searched_shown_and_exported(hits, tmp_path, out):
    result = hits.mapReduce(by_page, total, out)
    assert [row["_id"] for row in result.find({"value": 1})] == ["a", "c"]
    assert "3 rows" in repr(result)
    assert result.export(tmp_path / "rows.jsonl") == 3


def test_a_client_with_time_zones(open_foreign):
    hits = wrap(fill(open_foreign(tz_aware=True).test))
    query = {"date": datetime(2010, 1, 21, tzinfo=timezone.utc)}
    for out in ({"inline": 1}, "rows"):
        rows = hits.mapReduce(
            lambda this: emit(this.date, this.date.tzinfo is not None), total, out, query=query
        )
        assert list(rows) == [{"_id": query["date"], "value": 2}]


def test_everything_else_is_the_collections_own(hits, foreign_db):
    hits.insert_one({"_id": 5})
    assert foreign_db.hits.count_documents({}) == 5
    assert hits == foreign_db.hits == copy.copy(hits)
    assert hits.name == "hits"
    assert len(hits.with_options().mapReduce(BY_PAGE, SUM)) == 4


def test_wrapping_what_needs_no_wrapper_or_is_no_collection(hits, memory_db):
    assert wrap(hits) is hits
    assert isinstance(wrap(memory_db.hits), docstore.Collection)
    with pytest.raises(TypeError, match="collection"):
        wrap(hits.database)

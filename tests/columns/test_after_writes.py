"""Columns outlast writes to other fields, and segments that a filter rules out are not read."""

from datetime import datetime, timedelta

import pytest

import docstore
from docstore.crud.read import candidates
from docstore.query import Filter

START = datetime(2024, 3, 1)


@pytest.fixture
def hits(memory_db, packed, in_pieces):
    in_pieces()
    memory_db.hits.insert_many(
        {
            "_id": n,
            "at": START + timedelta(days=n // 8),
            "geo": {"city": f"c{n % 3}", "zip": n},
            "pad": "x" * 3000,
        }
        for n in range(32)
    )
    assert "newly extracted" in cities(memory_db.hits, query={"at": {"$gte": START}}).plan.reason
    return memory_db.hits


def cities(hits, engine="columns", **options):
    def map(this):
        docstore.emit(this["geo"]["city"], 1)

    return hits.mapReduce(map, lambda key, values: sum(values), engine=engine, **options)


@pytest.mark.parametrize(
    ("update", "is_kept"),
    [
        ({"$set": {"seen": True}}, True),
        ({"$inc": {"geo.zip": 1}}, True),
        ({"$rename": {"pad": "padding"}}, True),
        ([{"$set": {"seen": "$geo.zip"}}], True),
        ({"$set": {"geo.city": "c9"}}, False),
        ({"$set": {"geo": {"city": "c9"}}}, False),
        ({"$rename": {"pad": "geo.city"}}, False),
        ([{"$set": {"geo.city": "c9"}}], False),
    ],
)
def test_a_write_keeps_the_columns_of_other_fields(hits, update, is_kept):
    for first in 0, 1:
        hits.update_many({"_id": {"$mod": [5, first]}}, update)
    result = cities(hits)
    assert ("newly extracted" not in result.plan.reason) == is_kept
    assert list(result) == list(cities(hits, "rows"))


def test_an_update_does_not_revive_a_column_that_its_segment_outgrew(hits):
    hits.insert_one({"_id": 32, "geo": {"city": "c8"}, "pad": "x" * 30_000})
    cities(hits)
    hits.insert_one({"_id": 33, "geo": {"city": "c9"}})
    hits.update_one({"_id": 32}, {"$set": {"seen": True}})
    assert list(cities(hits)) == list(cities(hits, "rows"))


def read_for(hits, filter):
    with candidates(hits.database._store, hits._namespace, Filter(filter)) as snapshot:
        return snapshot.count


@pytest.mark.parametrize(
    ("filter", "read"),
    [
        ({"at": START + timedelta(days=1)}, 8),
        ({"at": {"$gt": START, "$lt": START + timedelta(days=3)}}, 16),
        ({"$or": [{"at": START}, {"at": {"$gte": START + timedelta(days=3)}}]}, 16),
        ({"at": {"$gt": 5}}, 0),
        ({"geo.city": {"$in": ["a", "d"]}}, 0),
        ({"at": {"$ne": START}}, 32),
        ({"at": None}, 32),
        ({"$or": [{"at": START}, {"pad": "y"}]}, 32),
    ],
)
def test_only_segments_that_may_match_are_read(hits, filter, read):
    assert read_for(hits, filter) == read
    assert hits.count_documents(filter) == sum(map(Filter(filter).matches, hits.find()))


def test_a_change_to_the_field_brings_its_segment_back(hits):
    hits.update_one({"_id": 31}, {"$set": {"at": [START]}})
    assert read_for(hits, {"at": START}) == 16 and hits.count_documents({"at": START}) == 9


def test_extremes_are_not_used_under_a_collation(hits):
    assert hits.count_documents({"geo.city": "C0"}, collation={"locale": "en", "strength": 1}) == 11


def test_deleting_by_date_takes_whole_segments_and_their_index_entries(hits):
    hits.create_index("geo.zip", unique=True)
    hits.create_index([("geo.city", "text")])
    older = {"at": {"$lt": START + timedelta(days=3)}}
    assert hits.delete_many({**older, "$text": {"$search": "c0"}}).deleted_count == 8
    cities(hits, query=older)
    assert hits.delete_many(older).deleted_count == 16
    assert hits.distinct("_id") == list(range(24, 32))
    assert hits.database.validate_collection("hits")["valid"]


def test_columns_that_came_without_extremes_gain_them(tmp_path, packed, in_pieces):
    in_pieces()
    with docstore.connect(tmp_path / "s.db") as db:
        db.hits.insert_many({"geo": {"city": f"c{n // 8}"}, "pad": "x" * 3000} for n in range(16))
        cities(db.hits)
        with db._store.write() as transaction:
            transaction.connection.execute("DELETE FROM notes_0 WHERE name LIKE 'extremes %'")
    with docstore.connect(tmp_path / "s.db") as db:
        assert read_for(db.hits, {"geo.city": "c0"}) == 16
        assert "newly extracted" not in cities(db.hits).plan.reason
        assert read_for(db.hits, {"geo.city": "c0"}) == 8

"""A sort with a limit follows an index: the rows are those of a whole sort, and few are read."""

import random
import tracemalloc

import pytest

from docstore.query import compile_filter, compile_sort
from docstore.storage import Table

KEYS = [{"a": 1}, {"a": -1, "b": 1}, {"b": 1, "a": 1, "_id": 1}, {"a": 1, "_id": -1}, {"c": 1, "b": 1}]


def random_filter(rng):
    path, value = rng.choice(["a", "a", "b", "c", "_id"]), rng.choice([0, 1, 2, 3, None, "x"])
    if rng.random() < 0.2:
        return {"$or": [random_filter(rng), random_filter(rng)]}
    condition = rng.choice([value, {"$gt": value}, {"$lte": value}, {"$in": [value, 2]}, {"$ne": value}])
    return {path: condition} | (random_filter(rng) if rng.random() < 0.4 else {})


@pytest.mark.parametrize("seed", range(10))
def test_the_rows_are_those_of_a_whole_sort(memory_db, seed):
    rng, collection = random.Random(seed), memory_db.c
    options = [{}, {}, {"sparse": True}, {"partialFilterExpression": {"a": {"$gt": 0}}}]
    for key in rng.sample(KEYS, 2):
        collection.create_index(key, **rng.choice(options))
    values = {"a": [0, 1, 1.0, 2, 3, None, "x"], "b": [0, 1, 2, 3], "c": [0, 1, [2, 0], [3]]}
    documents = [
        {"_id": n, **{name: rng.choice(some) for name, some in values.items() if rng.random() < 0.9}}
        for n in rng.sample(range(60), 60)
    ]
    collection.insert_many(documents)
    for _ in range(120):
        spec, skip, limit = rng.choice([{}, *[random_filter(rng)] * 4]), rng.randrange(3), rng.randint(1, 20)
        sort = {
            path: rng.choice([1, -1])
            for path in list(rng.choice([*KEYS, {"_id": 1}]))[rng.randrange(-1, 1) :]
        }
        expected = sorted(filter(compile_filter(spec), documents), key=compile_sort(sort))[
            skip : skip + limit
        ]
        assert list(collection.find(spec, sort=sort, skip=skip, limit=limit)) == expected, (spec, sort)


@pytest.fixture
def rows_read(monkeypatch):
    counts, lookup = [], Table.lookup
    monkeypatch.setattr(Table, "lookup", lambda *given: counts.append(len(rows := lookup(*given))) or rows)
    return counts


@pytest.mark.parametrize(
    ("key", "sort", "after"),
    [
        (None, {"_id": 1}, lambda last: {"_id": {"$gt": last["_id"]}}),
        ({"n": 1}, {"n": -1}, lambda last: {"n": {"$lt": last["n"]}}),
        ({"one": 1, "n": -1}, {"n": 1}, lambda last: {"one": 1, "n": {"$gt": last["n"]}}),
        (
            {"few": 1, "_id": 1},
            {"few": 1, "_id": 1},
            lambda last: {
                "$or": [{"few": {"$gt": last["few"]}}, {"few": last["few"], "_id": {"$gt": last["_id"]}}]
            },
        ),
    ],
)
def test_paging_reads_each_row_about_once(memory_db, rows_read, key, sort, after):
    memory_db.c.insert_many({"_id": n, "n": -n, "one": 1, "few": n % 3} for n in range(3000))
    if key:
        memory_db.c.create_index(key)
    seen = list(memory_db.c.find(sort=sort, limit=1))
    rows_read.clear()
    while page := list(memory_db.c.find(after(seen[-1]), sort=sort, limit=150)):
        seen += page
    assert len({document["_id"] for document in seen}) == len(seen) == 3000
    assert 2999 <= sum(rows_read) < 6000


@pytest.mark.parametrize(
    "read",
    [
        lambda c: c.find({}, {"n": 1, "_id": 0}).sort("n", -1),
        lambda c: c.aggregate([{"$sort": {"n": -1}}, {"$project": {"n": 1, "_id": 0}}]),
    ],
)
def test_a_sort_holds_only_what_it_projects(memory_db, monkeypatch, read):
    monkeypatch.setattr("docstore.crud.read.CHUNK_ROWS", 5)
    memory_db.c.insert_many({"n": n, "text": "x" * 50_000} for n in range(200))
    list(read(memory_db.empty))  # Imports take memory too.
    tracemalloc.start()
    found = list(read(memory_db.c))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == [{"n": n} for n in reversed(range(200))]
    assert peak < 4_000_000

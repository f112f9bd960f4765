"""How much of the store a pipeline reads."""

import pytest
from pymongo.errors import ExecutionTimeout

from docstore.values import codec

SIZE = 2000


@pytest.fixture
def decoded(memory_db, monkeypatch):
    """Runs a pipeline on `orders`: its results, and how many stored documents were decoded in bulk."""
    memory_db.orders.insert_many({"_id": n, "user": n % 1000, "users": [n % 1000]} for n in range(SIZE))
    memory_db.users.insert_many({"_id": n, "number": n, "boss": n + 1} for n in range(SIZE))
    decode_all, counts = codec.decode_all, []

    def counting(chunk):
        documents = decode_all(chunk)
        counts.append(len(documents))
        return documents

    monkeypatch.setattr(codec, "decode_all", counting)
    return lambda *stages: (list(memory_db.orders.aggregate(list(stages))), sum(counts))


def test_a_leading_match_uses_an_index(memory_db, decoded):
    memory_db.orders.create_index("user")
    results, count = decoded({"$match": {"_id": {"$gte": 0}}}, {"$match": {"user": 7}}, {"$count": "n"})
    assert results == [{"n": 2}]
    assert count < SIZE + 10  # Building the index read them once.


def test_a_limit_stops_the_stages_before_it(decoded):
    results, count = decoded({"$unwind": "$users"}, {"$project": {"users": 1}}, {"$limit": 1})
    assert results == [{"_id": 0, "users": 0}]
    assert count < SIZE / 2


def correlated(test, let="$user"):
    return {"let": {"wanted": let}, "pipeline": [{"$match": {"$expr": test}}]}


@pytest.mark.parametrize(
    "join",
    [
        {"localField": "user", "foreignField": "number"},
        {"localField": "users", "foreignField": "_id", "pipeline": [{"$project": {"number": 1}}]},
        {"pipeline": [{"$match": {"number": 3}}]},
        correlated({"$eq": ["$number", "$$wanted"]}),
        correlated(
            {"$and": [{"$gte": ["$boss", 0]}, {"$eq": [{"$toString": "$$wanted"}, {"$toString": "$_id"}]}]}
        ),
        correlated({"$in": ["$number", "$$wanted"]}, "$users"),
    ],
)
def test_a_lookup_reads_the_other_collection_about_once(decoded, join):
    lookup = {"$lookup": {"from": "users", "as": "found", **join}}
    results, count = decoded(lookup, {"$group": {"_id": {"$size": "$found"}, "n": {"$sum": 1}}})
    assert results == [{"_id": 1, "n": SIZE}]
    assert count < 4 * SIZE


def test_a_lookup_of_a_few_documents_uses_an_index(decoded):
    lookup = {"from": "users", "localField": "user", "foreignField": "_id", "as": "found"}
    results, count = decoded({"$match": {"_id": {"$in": [1, 2]}}}, {"$lookup": lookup})
    assert [result["found"][0]["number"] for result in results] == [1, 2]
    assert count < 20


def test_a_graph_lookup_follows_a_long_chain(decoded):
    search = {
        "from": "users",
        "startWith": 0,
        "connectFromField": "boss",
        "connectToField": "number",
        "as": "up",
    }
    results, count = decoded({"$limit": 1}, {"$graphLookup": search}, {"$project": {"n": {"$size": "$up"}}})
    assert results == [{"_id": 0, "n": SIZE}]
    assert count < 4 * SIZE


def test_a_cursor_keeps_its_snapshot(db):
    db.c.insert_many({"_id": n} for n in range(1200))
    cursor = db.c.aggregate([{"$set": {"seen": True}}], batchSize=1)
    next(cursor)
    db.c.delete_many({})
    assert len(list(cursor)) == 1199


MANY = {"$range": [0, 20_000]}


@pytest.mark.parametrize(
    "stages",
    [
        [{"$set": {"a": MANY, "b": MANY}}, {"$unwind": "$a"}, {"$unwind": "$b"}, {"$count": "n"}],
        [
            {
                "$set": {
                    "a": {"$map": {"input": MANY, "in": {"$size": {"$filter": {"input": MANY, "cond": 1}}}}}
                }
            }
        ],
    ],
)
def test_the_time_limit_stops_work_on_a_single_document(memory_db, stages):
    memory_db.c.insert_one({})
    with pytest.raises(ExecutionTimeout):
        list(memory_db.c.aggregate(stages, maxTimeMS=50))

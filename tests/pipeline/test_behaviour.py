"""What recorded replies cannot show: chance, the clock, limits, and where docstore differs on purpose."""

from datetime import datetime, timedelta, timezone

import pytest
from pymongo.errors import OperationFailure

from docstore.errors import Code
from docstore.expressions import compile_expression


@pytest.fixture
def numbers(memory_db):
    memory_db.c.insert_many({"_id": n} for n in range(100))
    return memory_db.c


def test_a_sample_is_distinct_and_varies(numbers):
    first, second = ([row["_id"] for row in numbers.aggregate([{"$sample": {"size": 20}}])] for _ in range(2))
    assert len(set(first)) == 20
    assert first != second


def test_chance_is_drawn_for_each_document(numbers):
    lookup = {"from": "c", "as": "pick", "pipeline": [{"$sample": {"size": 1}}]}
    rows = list(numbers.aggregate([{"$lookup": lookup}, {"$set": {"r": {"$rand": {}}}}]))
    assert len({row["r"] for row in rows}) == 100
    assert len({row["pick"][0]["_id"] for row in rows}) > 1


def test_now_is_one_moment(numbers):
    (row,) = numbers.aggregate([{"$set": {"a": "$$NOW"}}, {"$group": {"_id": ["$a", "$$NOW"]}}])
    assert row["_id"][0] == row["_id"][1]
    assert abs(datetime.now(timezone.utc).replace(tzinfo=None) - row["_id"][0]) < timedelta(minutes=1)


def test_results_share_nothing(numbers):
    first, second = numbers.aggregate([{"$limit": 2}, {"$set": {"tags": []}}])
    first["tags"].append(1)
    assert second["tags"] == []


def test_an_accumulator_carries_its_state_across_batches(memory_db):
    add = "function (a, b) { return a + b }"
    script = {
        "init": "function () { return 0 }",
        "accumulate": add,
        "accumulateArgs": ["$n"],
        "merge": add,
        "lang": "js",
    }
    memory_db.c.insert_many({"n": n} for n in range(2500))
    (row,) = memory_db.c.aggregate([{"$group": {"_id": None, "sum": {"$accumulator": script}}}])
    assert row["sum"] == sum(range(2500))


def test_the_longest_pipeline_runs(numbers):
    stages = [{"$unwind": "$_id"}] * 999
    assert list(numbers.aggregate([*stages, {"$count": "n"}])) == [{"n": 100}]


def doubled(operator, start):
    return {"$reduce": {"input": [0] * 60, "initialValue": start, "in": {operator: ["$$value", "$$value"]}}}


def nested(depth):
    return {"$reduce": {"input": {"$range": [0, depth]}, "initialValue": "$_id", "in": ["$$value"]}}


@pytest.mark.parametrize(
    ("stages", "code"),
    [
        ([{"$skip": 0}] * 1001, 7749501),
        ([{"$set": {"a": {"$range": [0, 2**31 - 1]}}}], Code.ExceededMemoryLimit),
        ([{"$set": {"a": {"$range": [0, 2_000_000]}}}], Code.BSONObjectTooLarge),
        ([{"$set": {"a": doubled("$concat", "x")}}], 16493),
        ([{"$set": {"a": doubled("$concatArrays", [0])}}], Code.ExceededMemoryLimit),
        ([{"$set": {"a": nested(5000)}}], Code.Overflow),
        ([{"$group": {"_id": nested(5000)}}], Code.Overflow),
        ([{"$planCacheStats": {"output": {}}}], Code.CommandNotSupported),
        ([{"$bucketAuto": {"groupBy": "$_id", "buckets": 2, "granularity": "R5"}}], Code.CommandNotSupported),
        ([{"$set": {"a": {"$meta": "recordId"}}}], Code.CommandNotSupported),
        ([{"$set": {"a": {"$sin": {"$toDecimal": 1}}}}], Code.CommandNotSupported),
    ],
)
def test_refusals(numbers, stages, code):
    with pytest.raises(OperationFailure) as caught:
        list(numbers.aggregate(stages))
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (
            {"$dateAdd": {"startDate": datetime(1950, 6, 15, 1, 2, 3, 456000), "unit": "day", "amount": 1}},
            datetime(1950, 6, 16, 1, 2, 3, 456000),
        ),
        ({"$replaceAll": {"input": "é", "find": "", "replacement": "-"}}, "-é-"),
        ({"$zip": {"inputs": [[], [1]], "useLongestLength": True, "defaults": ["$none", 0]}}, [[None, 1]]),
    ],
)
def test_faults_of_mongodb_are_not_copied(expression, expected):
    assert compile_expression(expression)({}) == expected

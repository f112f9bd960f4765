"""A window that slides gives what its accumulator gives on just the documents in it."""

import random

import pytest
from pymongo.errors import OperationFailure

from docstore.pipeline.stages import densify

FUNCTIONS = [
    *({name: "$n"} for name in ("$sum", "$avg", "$min", "$max", "$first", "$last", "$push", "$stdDevSamp")),
    *({name: {"n": 3, "input": "$n"}} for name in ("$firstN", "$lastN", "$minN", "$maxN")),
    *({name: {"n": 2, "output": "$_id", "sortBy": {"n": -1, "_id": 1}}} for name in ("$topN", "$bottomN")),
    {"$median": {"input": "$n", "method": "approximate"}},
]


@pytest.mark.parametrize("kind", ["documents", "range"])
@pytest.mark.parametrize("bounds", [(-3, 0), (-2, 2), (1, 4), (None, -1), (0, None)])
def test_a_window_is_a_group_of_its_documents(memory_db, kind, bounds):
    choose = random.Random(1).choice
    places = sorted(choose(range(30)) for _ in range(25))
    values = [{"n": n} for n in (1, 2, 7, -3.5, 0.25, None)] + [{}]
    memory_db.c.insert_many({"_id": i, "t": t, **choose(values)} for i, t in enumerate(places))
    outputs = {f"o{number}": function for number, function in enumerate(FUNCTIONS)}
    window = {"window": {kind: ["unbounded" if bound is None else bound for bound in bounds]}}
    spec = {"sortBy": {"t": 1}, "output": {name: call | window for name, call in outputs.items()}}
    field = "_id" if kind == "documents" else "t"
    for row in memory_db.c.aggregate([{"$setWindowFields": spec}]):
        near = {
            op: row[field] + by for op, by in zip(("$gte", "$lte"), bounds, strict=True) if by is not None
        }
        for group in memory_db.c.aggregate([{"$match": {field: near}}, {"$group": {"_id": 0, **outputs}}]):
            for name in outputs:
                assert row[name] == pytest.approx(group[name]), outputs[name]


def test_a_large_value_leaves_no_error_behind(memory_db):
    memory_db.c.insert_many({"_id": i, "n": n} for i, n in enumerate([1e300, 0.1, 0.5, 1.5]))
    window = {"window": {"documents": [-1, 0]}}
    output = {"sum": {"$sum": "$n", **window}, "spread": {"$stdDevPop": "$n", **window}}
    *_, last = memory_db.c.aggregate([{"$setWindowFields": {"sortBy": {"_id": 1}, "output": output}}])
    assert (last["sum"], last["spread"]) == (2.0, 0.5)


def test_densify_gives_every_partition_each_step_once(memory_db):
    memory_db.c.insert_many({"p": p, "t": t} for p, t in [("a", 1), ("b", 2), ("b", 4)])
    spec = {"field": "t", "partitionByFields": ["p"], "range": {"step": 1, "bounds": "full"}}
    rows = memory_db.c.aggregate([{"$densify": spec}])
    assert sorted((row["p"], row["t"]) for row in rows) == [(p, t) for p in "ab" for t in (1, 2, 3, 4)]


def test_densify_refuses_an_endless_range(memory_db, monkeypatch):
    monkeypatch.setattr(densify, "MOST_GENERATED", 50)
    spec = {"field": "t", "range": {"step": 1.0, "bounds": [0.0, float("inf")]}}
    with pytest.raises(OperationFailure, match="at most 50 documents"):
        list(memory_db.c.aggregate([{"$densify": spec}]))

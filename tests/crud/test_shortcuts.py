"""Indexes and sieves only save work: the answer is always that of the filter alone."""

import random
from contextlib import suppress
from datetime import datetime

import pytest
from bson import DBRef, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, encode
from pymongo.errors import OperationFailure

from docstore.crud import sieve
from docstore.query import Filter, compile_filter, compile_sort

NUMBERS = [0, -0.0, 1, 1.0, Int64(1), Decimal128("1.0"), 2, 2.5, -1, -2.5, 255, 256, -257, 2**31, -(2**40)]
SCALARS = [
    *NUMBERS,
    *(2**53 + 1, float("nan"), float("inf"), float("-inf"), None, None, True, False, MinKey(), MaxKey()),
    *("", "a", "a\0", "ab", "é", b"a", Regex("^a"), ObjectId("f" * 24), ObjectId("0" * 24), DBRef("c", 1)),
    *(datetime(1969, 1, 1), datetime(2024, 1, 1), datetime(2024, 1, 2)),
]
PATHS = ["a", "a", "a", "b", "b", "a.b", "a.c", "a.0", "a.0.b", "a.b.c", "_id"]
PARTIALS = [
    {"a": {"$exists": True}},
    {"a": {"$gt": 0}},
    {"a": {"$lte": 1}},
    {"b": 1},
    {"b": {"$in": [1, "a"]}},
]


def value(chance, depth=2):
    kind = chance.random() if depth else 1
    if kind < 0.2:
        return [value(chance, depth - 1) for _ in range(chance.randrange(3))]
    if kind < 0.4:
        return {name: value(chance, depth - 1) for name in chance.sample("bc0", chance.randrange(3))}
    return chance.choice(NUMBERS if chance.random() < 0.4 else SCALARS)


def document(chance, depth):
    return {name: value(chance, depth) for name in "ab" if chance.random() < 0.85}


def condition(chance):
    kind = chance.random()
    if kind < 0.3:
        return value(chance, 1)
    if kind < 0.45:
        return {"$in": [value(chance, 1) for _ in range(chance.randrange(4))]}
    operators = chance.sample(["$eq", "$gt", "$gte", "$lt", "$lte"], chance.randint(1, 2))
    return {operator: value(chance, int(chance.random() < 0.2)) for operator in operators}


def random_filter(chance):
    if chance.random() < 0.2:
        return {chance.choice(["$or", "$and"]): [random_filter(chance), random_filter(chance)]}
    return {chance.choice(PATHS): condition(chance) for _ in range(chance.randint(1, 2))}


def check_answers(chance, collection, rounds):
    """Gives how many filters matched something."""
    stored = list(collection.find())
    useful = 0
    for _ in range(rounds):
        spec = random_filter(chance)
        try:
            expected = [each["_id"] for each in filter(compile_filter(spec), stored)]
        except OperationFailure:
            continue
        assert [each["_id"] for each in collection.find(spec)] == expected, spec
        assert [each["_id"] for each in collection.find(spec, limit=2)] == expected[:2], spec
        assert collection.count_documents(spec) == len(expected), spec
        sort = {chance.choice(PATHS): chance.choice([1, -1])}
        with suppress(OperationFailure):  # A number in the path is both a position and a name.
            first = sorted(filter(compile_filter(spec), stored), key=compile_sort(sort))[:1]
            assert [each["_id"] for each in collection.find(spec, sort=sort, limit=1)] == [
                each["_id"] for each in first
            ]
        useful += bool(expected)
    return useful


@pytest.mark.parametrize("seed", range(40))
def test_an_index_never_changes_an_answer(memory_db, seed):
    chance, collection = random.Random(seed), memory_db.c
    depth = seed % 3  # With no arrays, indexes narrow the most.
    for number in range(60):
        with suppress(OperationFailure):  # Parallel arrays, duplicates, or a clash of definitions.
            if number % 20 == 5:
                options = [{}, {"sparse": True}, {"partialFilterExpression": chance.choice(PARTIALS)}]
                key = dict.fromkeys(chance.sample(PATHS, chance.randint(1, 2)), chance.choice([1, -1]))
                collection.create_index(key, unique=chance.random() < 0.1, **chance.choice(options))
            collection.insert_one({"_id": number, **document(chance, depth)})
            if number % 10 == 9:
                collection.update_many(random_filter(chance), {"$set": {"b": value(chance, depth)}})
                collection.replace_one(random_filter(chance), document(chance, depth))
                collection.delete_one(random_filter(chance))
    assert check_answers(chance, collection, 100) > 5
    assert memory_db.validate_collection("c")["valid"]


@pytest.mark.parametrize("seed", range(4))
def test_a_sieve_never_changes_an_answer(memory_db, monkeypatch, seed):
    monkeypatch.setattr(sieve, "WORTH_COMPILING", 0)
    chance = random.Random(seed)
    memory_db.c.insert_many({"_id": number, **document(chance, 2)} for number in range(300))
    assert check_answers(chance, memory_db.c, 150) > 20


@pytest.mark.parametrize("spec", [{"a": 404}, {"a": {"$gt": 300}}, {"a": {"$in": ["x", 404.0]}}])
def test_a_sieve_rules_documents_out(spec):
    kept, others = encode({"a": 404}), [encode({"a": 200, "b": 404}), encode({"a": "y"}), encode({})]
    assert list(sieve.sift([b"".join([*others, kept])], sieve.sieves(Filter(spec), 10**6))) == [kept]

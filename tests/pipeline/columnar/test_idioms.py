"""Common ways to write joins and expressions, which must stay on columns and agree with rows."""

from datetime import datetime

import pytest
from bson import Int64, ObjectId

from docstore.storage import Snapshot
from tests import seams

DATES = [datetime(2024, 1, 31, 12), datetime(2024, 3, 31, 1, 30), datetime(1969, 12, 31, 23, 59, 59, 1000)]
BY_USER = {"$lookup": {"from": "orders", "localField": "_id", "foreignField": "user", "as": "orders"}}
SAME_USER = {"$eq": ["$user", "$$id"]}


@pytest.fixture
def users(memory_db):
    memory_db.orders.insert_many(
        [
            {"_id": 0, "user": 1, "city": "a", "price": 5},
            {"_id": 1, "user": 1.0, "price": 2.5},
            {"_id": 2, "user": 1, "city": None, "price": [7]},
            {"_id": 3, "user": 2, "city": "c"},
        ]
    )
    memory_db.users.insert_many(
        {
            "_id": n,
            "a.b": n,
            "a": {"b": 9},
            "at": at,
            "id": ObjectId.from_datetime(DATES[n % 2]),
            "url": "aé?b"[n:],
            **city,
        }
        for n, (at, city) in enumerate(zip(DATES, [{"city": "a"}, {}, {"city": "c"}], strict=True))
    )
    return memory_db.users


def correlated(*stages):
    let = {"id": "$_id", "city": "$city"}
    return {"$lookup": {"from": "orders", "let": let, "pipeline": list(stages), "as": "orders"}}


@pytest.mark.parametrize(
    "lookup",
    [
        correlated({"$match": {"price": {"$gt": 3}, "$expr": SAME_USER}}),
        correlated({"$match": {"$expr": {"$and": [SAME_USER, {"$lt": ["$price", 3]}]}}}),
        correlated({"$match": {"$expr": {"$and": [SAME_USER, {"$eq": ["$$city", "$city"]}]}}}),
        correlated({"$match": {"$expr": SAME_USER}}, {"$unwind": "$price"}, {"$sort": {"price": -1}}),
        correlated({"$group": {"_id": None, "price": {"$sum": "$price"}}}),
    ],
)
def test_joins_with_a_pipeline(users, on_both, lookup):
    assert on_both(users, [lookup, {"$set": {"prices": "$orders.price"}}])().reason.startswith("every stage")


@pytest.mark.parametrize(
    ("stage", "expected"),
    [
        ({"$project": {"value": {"$size": "$orders"}}}, [0, 3, 1]),
        ({"$project": {"value": {"$getField": "a.b"}}}, [0, 1, 2]),
        ({"$project": {"value": "$orders.price"}}, [[], [5, 2.5, [7]], []]),
        (
            {"$replaceWith": {"$mergeObjects": [{"value": 0}, "$$ROOT", {"value": "$city"}]}},
            ["a", 0, "c"],
        ),
    ],
)
def test_whole_documents_are_not_read_for_one_field(users, monkeypatch, stage, expected):
    seams.columns_from(monkeypatch, 0)
    monkeypatch.delattr(Snapshot, "narrowed")
    found = users.aggregate([BY_USER, stage, {"$project": {"_id": 0, "value": 1}}])
    assert [it["value"] for it in found] == expected


@pytest.mark.parametrize(("condition", "ids"), [([], [0]), ({"$ne": []}, [1, 2]), ({"$size": 3}, [1])])
def test_documents_are_chosen_by_their_number_of_matches(users, monkeypatch, condition, ids):
    seams.columns_from(monkeypatch, 0)
    monkeypatch.delattr(Snapshot, "narrowed")
    found = users.aggregate([BY_USER, {"$match": {"orders": condition}}, {"$project": {"_id": 1}}])
    assert [it["_id"] for it in found] == ids


def test_a_path_goes_on_through_a_field_of_joined_documents(users, on_both):
    fields = {"$set": {"prices": "$orders.price", "n": {"$size": "$orders"}}}
    on_both(users, [BY_USER, fields, {"$project": {"a": "$prices.a", "b": "$n.b"}}])


def test_a_merged_root_keeps_the_order_of_its_fields(users, on_both):
    on_both(users, [BY_USER, {"$replaceWith": {"$mergeObjects": [{"$first": "$orders"}, "$$ROOT"]}}])
    on_both(users, [{"$replaceWith": {"$mergeObjects": ["$url", "$$ROOT"]}}, {"$count": "n"}])


@pytest.mark.parametrize(
    "expression",
    [
        {"$year": "$id"},
        {"$toString": "$at"},
        {"$convert": {"input": "$city", "to": "string", "onNull": "?"}},
        {"$dateToParts": {"date": "$at", "timezone": "Europe/Paris"}},
        {"$dateAdd": {"startDate": "$at", "unit": "month", "amount": 1}},
        {"$dateDiff": {"startDate": "$at", "endDate": DATES[1], "unit": "week", "startOfWeek": "Mon"}},
        {"$dateDiff": {"startDate": "$at", "endDate": DATES[1], "unit": "hour", "timezone": "Europe/Paris"}},
        {"$substrCP": ["$url", "$_id", {"$indexOfCP": ["$url", "?"]}]},
        {"$cmp": ["$city", "b"]},
    ],
)
def test_kernels(users, on_both, expression):
    assert on_both(users, [{"$project": {"value": expression}}])().reason.startswith("every stage")


@pytest.mark.parametrize(
    "expression", [{"$subtract": [0, "$x"]}, {"$add": ["$x", "$x"]}, {"$sum": ["$x", "$x"]}]
)
@pytest.mark.parametrize("values", [[0.0, -0.0], [0.0], [-0.0]])
def test_a_zero_has_the_sign_that_it_has_on_rows(memory_db, on_both, expression, values):
    memory_db.c.insert_many({"x": x} for x in values)
    on_both(memory_db.c, [{"$project": {"value": expression}}])


@pytest.mark.parametrize("step", [-7, 2**31 - 2, Int64(1), 0.5])
def test_a_sum_of_a_field_plus_a_constant(users, on_both, step):
    value = {"$add": ["$_id", step]}
    on_both(users, [{"$group": {"_id": None, "sum": {"$sum": value}, "mean": {"$avg": value}}}])

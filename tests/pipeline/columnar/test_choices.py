"""Which stages run on columns, what they read, and what `explain` says of it."""

import itertools

import pytest
from bson import Decimal128, Int64
from pymongo.errors import ExecutionTimeout

from docstore.columns.stored.reader import ColumnReader
from docstore.columns.stored.shredding import NAMES
from docstore.expressions import EXPRESSIONS
from docstore.expressions.define import operator
from docstore.storage import Snapshot
from tests import seams

COUNT = {"$group": {"_id": "$k", "n": {"$sum": 1}}}
ALL_ON_COLUMNS = "every stage runs on columns"


@pytest.fixture
def hits(db, monkeypatch):
    """A collection that is just large enough for columns."""
    seams.columns_from(monkeypatch, 30)
    db.hits.insert_many({"_id": n, "k": "abc"[n % 3], "n": n, "tags": ["x"] * (n % 3)} for n in range(60))
    db.keys.insert_many({"_id": key, "team": key < "c"} for key in "abc")
    return db.hits


@pytest.fixture
def paths_read(monkeypatch):
    found, read = set(), ColumnReader.read

    def spy(reader, run):
        found.update((row_group := read(reader, run)).columns)
        return row_group

    monkeypatch.setattr(ColumnReader, "read", spy)
    return found


def test_every_kind_of_stage_has_a_plan(hits, on_both):
    pipeline = [
        {"$match": {"$expr": {"$gt": ["$n", 2]}}},
        {"$unionWith": {"coll": "hits", "pipeline": [{"$limit": 5}]}},
        {"$set": {"o.double": {"$multiply": ["$n", 2]}}},
        {"$unwind": "$tags"},
        {"$lookup": {"from": "keys", "localField": "k", "foreignField": "_id", "as": "key"}},
        {"$setWindowFields": {"partitionBy": "$k", "sortBy": {"n": 1}, "output": {"rank": {"$rank": {}}}}},
        {"$fill": {"sortBy": {"n": 1}, "output": {"gap": {"method": "locf"}}}},
        {"$project": {"o": 1, "rank": 1, "team": {"$first": "$key.team"}}},
        {"$bucket": {"groupBy": "$rank", "boundaries": [0, 9, 99], "output": {"all": {"$push": "$o"}}}},
        {"$unwind": "$all"},
        {"$replaceRoot": {"newRoot": "$all"}},
        {"$sortByCount": "$double"},
        {"$skip": 1},
        {"$unset": "count"},
    ]
    assert on_both(hits, pipeline)().reason.startswith(ALL_ON_COLUMNS)


def test_fields_that_no_stage_needs_are_not_read(hits, paths_read):
    pipeline = [
        {"$project": {"k": 1, "tags": 1, "copy": "$n"}},
        {"$group": {"_id": "$k", "t": {"$last": "$tags"}}},
    ]
    assert list(hits.aggregate([*pipeline, {"$count": "keys"}])) == [{"keys": 3}]
    assert paths_read == {("k",)}


def test_only_the_documents_that_come_out_are_fetched(hits, monkeypatch):
    fetched, narrowed = [], Snapshot.narrowed
    monkeypatch.setattr(Snapshot, "narrowed", lambda self, rows: fetched.extend(rows) or narrowed(self, rows))
    pipeline = [
        {"$group": {"_id": "$n", "hit": {"$first": "$$ROOT"}}},
        {"$sort": {"hit.n": -1}},
        {"$limit": 2},
    ]
    assert [it["hit"]["_id"] for it in hits.aggregate(pipeline)] == [59, 58]
    assert len(fetched) == 2


def test_a_projection_is_made_from_columns_in_each_documents_own_order(hits, on_both, paths_read):
    hits.insert_many([{"n": 1, "other": 2, "k": "z"}, {"other": 3}])
    on_both(hits, [{"$set": {"n": {"$add": ["$n", 1]}}}, {"$project": {"_id": 0, "k": 1, "n": 1}}])
    assert paths_read == {NAMES, ("k",), ("n",)}


def test_an_unused_field_still_fails(hits, on_both):
    plan = on_both(hits, [{"$set": {"unused": {"$divide": [1, "$n"]}}}, COUNT])()
    assert plan.engine == "rows"
    assert "stage 1 ($set)" in plan.reason
    assert "divide by zero" in plan.reason


@pytest.mark.parametrize(
    ("pipeline", "engine", "phrase"),
    [
        ([COUNT], "columns", ALL_ON_COLUMNS),
        ([COUNT, {"$redact": "$$KEEP"}], "columns", "stage 2 ($redact) leaves columns"),
        (
            [COUNT, {"$set": {"x": {"$rand": {}}}}],
            "columns",
            "stage 2 ($set) leaves columns: it has an operator",
        ),
        ([{"$sort": {"tags": 1}}, COUNT], "rows", "holds arrays"),
        ([{"$set": {"a": 1}}, {"$limit": 2}], "rows", "it stops at a $limit"),
        ([{"$set": {"a": 1}}], "rows", "it needs each document whole"),
        ([{"$match": {"n": 1}}], "columns", "columns choose the documents"),
        ([{"$match": {"_id": 1}}, COUNT], "rows", "too few documents"),
        ([{"$facet": {"a": [COUNT], "b": [{"$limit": 1}]}}], "columns", "the facet 'b': on rows"),
    ],
)
def test_explain_says_which_stage_leaves_columns(hits, pipeline, engine, phrase):
    plan = hits.explain().aggregate(pipeline)
    assert plan.engine == engine
    assert phrase in plan.reason


def test_explain_takes_what_aggregate_takes_and_writes_nothing(db, hits):
    assert "too small" in db.keys.explain().aggregate(COUNT, {"$limit": 1}).reason
    assert "collation" in hits.explain().aggregate([COUNT], collation={"locale": "fr"}).reason
    assert "hint" in hits.explain().aggregate([COUNT], {"hint": "_id_"}).reason
    command = {"aggregate": "hits", "pipeline": [COUNT, {"$out": "made"}]}
    for reply in db.command("explain", {**command, "cursor": {}}), db.command({**command, "explain": True}):
        assert reply["engine"] == "columns"
        assert "stage 2 ($out)" in reply["reason"]
    assert "made" not in db.list_collection_names()


def test_the_stages_of_a_view_and_those_after_it_are_one_plan(db, hits, on_both):
    view = db.create_collection("view", viewOn="hits", pipeline=[{"$set": {"k": {"$toUpper": "$k"}}}])
    assert on_both(view, [COUNT])().reason.startswith(ALL_ON_COLUMNS)


def test_a_pipeline_inside_a_join_uses_columns_for_each_binding(db, hits, paths_read):
    inner = [{"$match": {"$expr": {"$lt": ["$k", "$$key"]}}}, {"$count": "n"}]
    joined = db.keys.aggregate(
        [{"$lookup": {"from": "hits", "let": {"key": "$_id"}, "pipeline": inner, "as": "less"}}]
    )
    assert [it["less"] for it in joined] == [[], [{"n": 20}], [{"n": 40}]]
    assert paths_read == {("k",)}


def test_an_index_and_a_transaction_see_their_own_documents(client, hits):
    hits.create_index("n")
    pipeline = [
        {"$match": {"n": {"$gte": 20}}},
        {"$group": {"_id": None, "hit": {"$last": "$$ROOT"}, "n": {"$sum": 1}}},
    ]
    with client.start_session() as session, session.start_transaction():
        hits.insert_one({"_id": "new", "n": 99}, session=session)
        assert list(hits.aggregate(pipeline, session)) == [
            {"_id": None, "hit": {"_id": "new", "n": 99}, "n": 41}
        ]
        assert next(hits.aggregate(pipeline))["n"] == 40


def test_rows_take_over_after_columns_have_given_some_documents(memory_db, on_both, in_pieces):
    in_pieces()
    memory_db.c.insert_many({"o": {"n": n} if n < 50 else [{"n": n}]} for n in range(60))
    assert on_both(memory_db.c, [{"$set": {"o.m": 1}}])().engine == "rows"


def test_a_sample_has_distinct_documents_in_a_new_order_each_time(memory_db, in_pieces, monkeypatch):
    in_pieces()
    seams.columns_from(monkeypatch, 0)
    memory_db.c.insert_many({"_id": n} for n in range(60))
    draws = [
        [it["_id"] for it in memory_db.c.aggregate([{"$sample": {"size": size}}])] for size in (30, 30, 99)
    ]
    assert [len(set(draw)) for draw in draws] == [30, 30, 60]
    assert draws[0] not in (draws[1], sorted(draws[0]))
    assert memory_db.c.explain().aggregate([{"$sample": {"size": 1}}]).engine == "columns"


def test_an_operator_that_is_not_declared_pure_runs_for_each_document(hits, monkeypatch):
    monkeypatch.setitem(EXPRESSIONS, "$next", None)
    numbers = itertools.count()
    operator("$next")(lambda value: next(numbers))
    for argument in ("$k", "the same"):
        assert len(list(hits.aggregate([{"$group": {"_id": {"$next": argument}}}]))) == 60


def test_the_time_limit_is_not_a_reason_for_rows(hits):
    slow = {"$reduce": {"input": {"$range": [0, {"$add": ["$n", 10**6]}]}, "initialValue": 0, "in": 1}}
    with pytest.raises(ExecutionTimeout):
        list(hits.aggregate([{"$group": {"_id": slow}}], maxTimeMS=20))


@pytest.mark.parametrize(
    ("values", "accumulator", "engine"),
    [
        ([1, 2, None, "x"], {"$sum": "$v"}, "columns"),
        ([2**31 - 1, 1], {"$sum": "$v"}, "columns"),
        ([Int64(2**63 - 1), 1], {"$sum": "$v"}, "columns"),
        ([Int64(2**63 - 1)] * 3, {"$avg": {"$toDecimal": "$v"}}, "columns"),
        ([0.1] * 10, {"$sum": "$v"}, "columns"),
        ([0.1] * 10, {"$stdDevPop": "$v"}, "columns"),
        ([Decimal128("1.50"), 2, Decimal128("1E+1")], {"$sum": "$v"}, "columns"),
        ([Decimal128("1"), 0.5], {"$sum": "$v"}, "rows"),
        ([float("nan"), 1.0], {"$avg": "$v"}, "rows"),
        ([1, 1.0, Int64(1), 2], {"$bottomN": {"n": 2, "sortBy": {"v": 1}, "output": "$v"}}, "columns"),
        (
            [0.0, -0.0, None, 0.5, -0.5] * 500,
            {"$percentile": {"input": "$v", "p": [n / 40 for n in range(41)], "method": "approximate"}},
            "columns",
        ),
    ],
)
def test_accumulators_run_on_columns_only_where_they_are_exact(
    memory_db, on_both, values, accumulator, engine
):
    memory_db.c.insert_many([{"v": value} for value in values])
    assert on_both(memory_db.c, [{"$group": {"_id": None, "r": accumulator}}])().engine == engine


def nested_lets(depth):
    inner = nested_lets(depth - 1) if depth else "$$v"
    return {"$let": {"vars": {"v": {"$max": ["$$v", {"$abs": "$$v"}]}}, "in": inner}}


@pytest.mark.parametrize(
    "stages",
    [
        [{"$set": {"n": {"$add": ["$n", 1]}}}] * 300,
        [{"$set": {"o": {"left": "$o", "right": "$o"}}}] * 40,
        [{"$set": {"k": {"$let": {"vars": {"v": "$n"}, "in": nested_lets(25)}}}}],
        [{"$match": {"$expr": {"$or": [{"$eq": [{"$mod": ["$n", 999]}, n]} for n in range(0, 900, 3)]}}}],
        [{"$bucket": {"groupBy": "$n", "boundaries": list(range(200))}}],
    ],
)
def test_long_pipelines_and_expressions_are_planned_or_declined_at_once(memory_db, on_both, stages):
    memory_db.c.insert_many({"n": n} for n in range(9))
    on_both(memory_db.c, [*stages, COUNT])

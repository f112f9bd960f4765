"""Counts, distinct values, filters, sorts and DataFrames are the same from columns as from rows."""

import os
import random
from datetime import datetime
from zoneinfo import ZoneInfo

import bson
import pandas
import pytest
from bson import Regex
from bson.errors import InvalidBSON
from pymongo.errors import OperationFailure

import docstore
from docstore.columns import scan
from docstore.columns.kernels import conditions
from docstore.columns.stored.reader import ColumnReader
from tests import seams
from tests.columns.awkward import FIELDS, ODDITIES, QUERIES, WORDS, documents

NAMES = [*FIELDS, "maybe", "sub.n", "absent", "_id"]
OPERANDS = [*WORDS, *ODDITIES, 2, 3, 0.25, datetime(1970, 1, 1)]


@pytest.fixture
def compare(monkeypatch):
    """Asks a question of rows and of columns, checks that they agree, and tells if columns were read."""
    monkeypatch.setattr(conditions, "FEW_VALUES", 1)
    monkeypatch.setattr(scan, "LEADING_ROWS", 3)
    read, row_groups = ColumnReader.read, []
    monkeypatch.setattr(
        ColumnReader, "read", lambda *given: row_groups.append(read(*given)) or row_groups[-1]
    )

    def answer(question, allows_columns):
        seams.columns_from(monkeypatch, 0 if allows_columns else float("inf"))
        try:
            return question()
        except OperationFailure as error:
            return error.code
        except InvalidBSON:  # The client cannot decode a date.
            return None

    def run(question):
        row_groups.clear()
        expected, found = answer(question, False), answer(question, True)
        if isinstance(expected, pandas.DataFrame):
            pandas.testing.assert_frame_equal(found, expected, check_exact=True)
            assert found.map(repr).equals(expected.map(repr))
        else:
            assert bson.encode({"": found}) == bson.encode({"": expected}), (found, expected)
        return bool(row_groups)

    return run


def random_filter(chance):
    name, operand = chance.choice(NAMES), chance.choice(OPERANDS)
    operator = chance.choice(["$eq", "$ne", "$lt", "$lte", "$gt", "$gte"])
    return chance.choice(
        [
            {},
            chance.choice(QUERIES),
            {name: operand},
            {name: {operator: operand}},
            {"s": {operator: chance.choice(WORDS)}, "n": {"$in": [1, 2.0, None, "a"]}},
            {name: {chance.choice(["$in", "$nin"]): chance.sample(chance.choice([WORDS, OPERANDS]), 3)}},
            {name: {"$exists": chance.random() < 0.5}},
            {"$nor": [{"s": Regex("^a", "i")}, {name: {"$not": {operator: operand}}}]},
        ]
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("COLUMNS_SEEDS", 2))))
def test_random_reads_agree(memory_db, compare, in_pieces, seed):
    chance, things, used = random.Random(seed), memory_db.things, []
    if seed % 2:
        in_pieces()
    things.insert_many(documents(chance))
    things.delete_many({"n": 1})
    for _ in range(15):
        filter, name = random_filter(chance), chance.choice(NAMES)
        sort = [(field, chance.choice([1, -1])) for field in chance.sample(NAMES, chance.randint(1, 2))]
        limit, kept = chance.choice([0, 1, 5]), chance.sample(list(FIELDS)[:-1], 4)
        print(filter, name, sort, limit, kept)
        used += map(
            compare,
            [
                lambda: things.count_documents(filter, skip=limit),  # noqa: B023
                lambda: things.distinct(name, filter),  # noqa: B023
                lambda: list(things.find(filter, {"n": 1}, sort=sort, skip=1, limit=limit)),  # noqa: B023
                lambda: list(things.aggregate([{"$match": filter}])),  # noqa: B023
                lambda: things.find(filter, kept).to_pandas(),  # noqa: B023
            ],
        )
    assert sum(used) > 0.7 * len(used)


@pytest.mark.parametrize("zone", [None, ZoneInfo("Asia/Kathmandu")])
def test_a_whole_collection_as_a_frame(compare, zone):
    things = docstore.MongoClient(tz_aware=bool(zone), tzinfo=zone).test.things
    things.insert_many(
        {"when": datetime(2024, 3, 1, n), "tags": ["a"], "page": [None, "/"][n % 2]} | ({"n": n} if n else {})
        for n in range(20)
    )
    assert compare(things.to_pandas)
    tags = things.to_pandas()["tags"]
    assert tags[0] is not tags[1]


@pytest.mark.parametrize("zone", [None, ZoneInfo("Asia/Kathmandu")])
def test_subdocuments_become_dotted_columns_in_order_of_first_appearance(compare, zone):
    things = docstore.MongoClient(tz_aware=bool(zone), tzinfo=zone).test.things
    things.insert_many(
        [
            {"n": 1, "geo": {"spot": {"x": 1}}},
            {"late": "a", "geo": {"city": "Oslo", "spot": {"y": 2.5, "x": 2}}, "n": 2},
            {"geo": None, "visit": {"when": datetime(2024, 3, 1), "tags": ["a"]}},
            {"geo": {"spot": 7}},
        ]
    )
    assert compare(things.to_pandas)
    assert compare(lambda: things.find({"n": {"$ne": 1}}, {"late": 0}).to_pandas())
    assert " ".join(things.to_pandas()) == (
        "_id n geo.spot.x late geo.city geo.spot.y geo visit.when visit.tags geo.spot"
    )
    things.insert_one({"geo.city": "Rome"})
    assert compare(things.to_pandas) and "geo.city" in things.to_pandas()


def test_a_path_through_an_array_is_not_extracted(memory_db, compare):
    memory_db.things.insert_many({"lines": [{"n": n}]} for n in range(10))
    assert not compare(lambda: memory_db.things.count_documents({"lines.n": 1}))


def test_reads_between_writes_stay_on_rows_until_the_collection_settles(memory_db, compare):
    things = memory_db.things
    things.insert_many({"n": n} for n in range(10))
    assert compare(lambda: things.count_documents({"n": 1}))
    things.insert_one({"n": 1})
    assert [compare(lambda: things.count_documents({"n": 1})) for _ in range(2)] == [False, True]

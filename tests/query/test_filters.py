import operator
from datetime import datetime
from pathlib import Path

import pytest
from bson import DatetimeMS, Decimal128, Int64, ObjectId
from pymongo.errors import OperationFailure

from docstore.query import compile_filter
from docstore.query.filters.parser import FIELD_OPERATORS, FILTER_OPERATORS
from docstore.query.filters.schema import SCHEMA_KEYWORDS
from docstore.query.updates.operators import UPDATE_OPERATORS
from docstore.values.order import sort_key

VALUES = [
    *(
        0,
        1,
        -1,
        1.0,
        -0.0,
        0.1,
        2**53 + 1,
        2.0**53,
        Int64(1),
        float("inf"),
        Decimal128("1"),
        Decimal128("0.1"),
    ),
    *("", "1", "a", "\uff5e", "\U0001f600", True, False, b"a", {"a": 1}, {"a": 1.0}, ObjectId("00" * 12)),
    *(
        ObjectId("ff" * 12),
        datetime(1960, 1, 1),
        datetime(2020, 1, 1),
        DatetimeMS(-(2**60)),
        DatetimeMS(2**60),
    ),
]
COMPARISONS = {"$eq": operator.eq, "$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt}


@pytest.mark.parametrize("name", COMPARISONS)
def test_native_comparisons_agree_with_bson_order(name):
    for operand in VALUES:
        matches, bound = compile_filter({"a": {name: operand}}), sort_key(operand)
        for value in VALUES:
            key = sort_key(value)
            expected = key[0] == bound[0] and COMPARISONS[name](key, bound)
            assert matches({"a": value}) is matches({"a": [value]}) is expected, (value, operand)


@pytest.mark.parametrize("members", [[1, "a"], [0, 2**53 + 1], [True, 0.1], [Decimal128("1"), "1"]])
def test_in_agrees_with_bson_equality(members):
    matches = compile_filter({"a": {"$in": members}})
    for value in VALUES:
        assert matches({"a": value}) is (sort_key(value) in map(sort_key, members)), value


def test_expr_sees_variables():
    matches = compile_filter({"$or": [{"b": 1}, {"$expr": {"$gt": ["$a", "$$least"]}}]}, {"least": 2})
    assert [matches({"a": a}) for a in (2, 3)] == [False, True]


def test_a_far_bit_position_needs_no_mask_of_that_size():
    matches = compile_filter({"a": {"$bitsAllSet": [2**31 - 1] * 100}})
    assert [matches({"a": a}) for a in (-1, 1, b"\xff")] == [True, False, False]


@pytest.mark.parametrize("depth", [150, 400, 5000])
def test_a_deeply_nested_filter_is_refused(memory_db, depth):
    spec = {"a": 1}
    for _ in range(depth):
        spec = {"$and": [spec]}
    with pytest.raises(OperationFailure, match="deep"):
        memory_db.c.find_one(spec)


def test_every_operator_has_a_recorded_case():
    cases = Path(__file__).parents[1] / "conformance" / "cases"
    recorded = "".join(path.read_text(encoding="utf-8") for path in cases.glob("*.jsonl"))
    names = [*FILTER_OPERATORS, *FIELD_OPERATORS, *SCHEMA_KEYWORDS, *UPDATE_OPERATORS]
    assert [name for name in names if f'"{name}":' not in recorded] == []


@pytest.mark.parametrize(
    "validator", [{"$where": "true"}, {"$and": [{"$nor": [{"a": 1}, {"$where": "true"}]}]}]
)
def test_a_validator_refuses_where_at_any_depth(memory_db, validator):
    with pytest.raises(OperationFailure, match=r"\$where cannot be used in a validator"):
        memory_db.create_collection("c", validator=validator)

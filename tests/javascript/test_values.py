"""The BSON codec that is written in JavaScript, against PyMongo's."""

import hashlib
from datetime import datetime

import bson
import pytest
from bson import Binary, Decimal128, Int64, MaxKey, MinKey, ObjectId, Timestamp
from hypothesis import given, settings
from hypothesis import strategies as st

from docstore.javascript import compile_function
from docstore.values.order import sort_key

decimals = st.builds(
    lambda digits, exponent: Decimal128(f"{digits}E{exponent}"),
    st.integers(-(10**34) + 1, 10**34 - 1),
    st.integers(-40, 3) | st.integers(-6176, 6111),
)
unsigned = st.integers(0, 2**32 - 1)
scalars = st.one_of(
    st.sampled_from([None, True, False, MinKey(), MaxKey()]),
    st.floats(allow_nan=False),
    st.text(),
    st.integers(-(2**63), 2**63 - 1).map(Int64),
    st.datetimes().map(lambda date: date.replace(microsecond=date.microsecond // 1000 * 1000)),
    st.binary(min_size=12, max_size=12).map(ObjectId),
    st.builds(Binary, st.binary(), st.sampled_from([0, 5, 128])),
    st.builds(Timestamp, unsigned, unsigned),
)
names = st.sampled_from(["2", "1", "10", "a", "", "é", "__proto__", "constructor", "length"])


def nested(leaves):
    def containers(inner):
        return st.lists(inner, max_size=3) | st.dictionaries(names, inner | st.integers(-9, 9), max_size=4)

    return st.recursive(leaves, containers, max_leaves=8)


@pytest.fixture(scope="module")
def javascript():
    call = compile_function("function (code, a, b) { return eval(code) }")
    return lambda code, *values: call(code, *values)


@given(nested(scalars | decimals))
def test_values_keep_their_types_and_field_order(javascript, value):
    assert bson.encode({"v": javascript("[a]", value)[0]}) == bson.encode({"v": value})


@given(decimals)
def test_decimals_print_and_parse(javascript, number):
    printed, parsed = javascript("[a.toString(), NumberDecimal(b)]", number, str(number))
    assert (printed, parsed.bid) == (f'NumberDecimal("{number}")', number.bid)


@given(nested(scalars), nested(scalars))
def test_comparison_follows_bson_order(javascript, left, right):
    first, second = (sort_key(bson.decode(bson.encode({"v": value}))) for value in (left, right))
    assert javascript("bsonWoCompare({v: a}, {v: b})", left, right) == (first > second) - (first < second)


@settings(max_examples=30)
@given(st.text(max_size=200))
def test_md5(javascript, text):
    assert javascript("hex_md5(a)", text) == hashlib.md5(text.encode()).hexdigest()


@given(st.lists(st.integers(0, 5), max_size=40))
def test_a_boolean_comparator_sorts_ascending_and_stably(javascript, ages):
    order = javascript("a.map((age, i) => ({age, i})).sort((x, y) => x.age > y.age).map((x) => x.i)", ages)
    assert order == sorted(range(len(ages)), key=ages.__getitem__)


def test_large_values_cross(javascript):
    value = {"text": "é🚀" * 300_000, "list": [1.5] * 50_000, "date": datetime(1, 1, 1)}
    assert javascript("a", value) == value

"""A proven fold gives the rows of one call for each key, as an aggregate and as a combiner."""

import random

import pytest
from bson import Int64

import docstore
from docstore.plans.javascript import analyse
from tests.javascript.natural_reduces import FOLDS, random_values

MAPS = [
    "function () { emit(this.k, this.v) }",
    # A new object, whose numbers are doubles.
    "function () { var v = this.v; emit(this.k, v instanceof Date ? v : JSON.parse(JSON.stringify(v))) }",
]


def as_reduce(body):
    return f"function (key, vs) {{ {body} }}"


def outcome(collection, map, body, **options):
    try:
        result = collection.mapReduce(map, as_reduce(body), **options)
    except docstore.MapReduceError as error:
        return str(error).splitlines()[0], False
    return repr(result.results), result.plan.combine


def compare_folds(seed, bodies):
    """How many ran as aggregates."""
    rng, aggregates = random.Random(seed), 0
    for body in bodies:
        collection, map = docstore.connect().c, rng.choice(MAPS)
        values = random_values(rng, body, rng.choice([0, 0, 0.02, 0.1]))
        collection.insert_many(
            {"k": rng.choice([0, 0, 0, 1, 1, 2, n]), "v": it} for n, it in enumerate(values)
        )
        expected, _ = outcome(collection, map, body, engine="rows", combine=False)
        rows, is_aggregate = outcome(collection, map, body, engine="columns")
        assert rows == expected or "cannot run this job" in rows, (body, values)
        combined, _ = outcome(collection, map, body, engine="rows", batchSize=rng.randint(2, 8))
        assert combined.replace("-0.0", "0.0") == expected.replace("-0.0", "0.0"), (body, values)
        aggregates += is_aggregate
    return aggregates


def test_each_is_proven():
    reasons = {body: analyse({"reduce": as_reduce(body)}, {}).why_not_fold for body in FOLDS}
    assert {body: why for body, why in reasons.items() if why} == {}


def test_folds_give_the_rows_of_one_call():
    assert compare_folds(seed=1, bodies=FOLDS[::5]) >= 4


def test_a_key_with_many_values_is_reduced_some_at_a_time(memory_db):
    memory_db.c.insert_many({"v": "x" if n == 21_000 else Int64(1)} for n in range(21_003))
    result = memory_db.c.mapReduce(MAPS[0], as_reduce("return Array.sum(vs)"), engine="columns")
    assert result.results == [{"_id": None, "value": "21000x11"}]


def by_name(start, step):
    return as_reduce(f"var r = {start}; vs.forEach((v) => {{ for (var f in v) {step} }}); return r")


@pytest.mark.parametrize("options", [{"engine": "columns"}, {"engine": "rows", "batchSize": 2}])
@pytest.mark.parametrize(
    ("start", "step", "emitted", "expected"),
    [
        ("{a: 0}", "r[f] += parseInt(v[f])", "1.5", 4.0),
        ("{a: 0}", "r[f] = parseInt(r[f] + v[f])", "1.5", 4.0),
        ("{}", "r[f] = true", "1", True),
        ("{}", "r[f] = 1", "true", 1.0),
    ],
)
def test_a_loop_over_names_keeps_its_conversions(memory_db, options, start, step, emitted, expected):
    memory_db.c.insert_many({} for _ in range(4))
    result = memory_db.c.mapReduce(f"emit(0, {{a: {emitted}}})", by_name(start, step), **options)
    assert repr(result.results[0]["value"]) == repr({"a": expected})


def test_longs_are_combined_in_a_loop_over_names(memory_db):
    memory_db.c.insert_many({} for _ in range(4))
    reduce = by_name("{a: 0}", "r[f] += v[f]")
    result = memory_db.c.mapReduce("emit(0, {a: NumberLong(2)})", reduce, engine="rows", batchSize=2)
    assert (result.results[0]["value"], result.plan.combine) == ({"a": 8.0}, True)


def test_a_large_int_from_python_is_a_long_to_reduce(memory_db):
    memory_db.c.insert_many({"_id": n} for n in range(2))
    result = memory_db.c.mapReduce(
        lambda this, emit: emit(this._id, this._id + 2**53),
        as_reduce("return Array.sum(vs)"),
        engine="columns",
    )
    assert [row["value"] for row in result] == [2**53, 2**53 + 1]

"""A proven fold gives the rows of one call for each key, as an aggregate and as a combiner."""

import random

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

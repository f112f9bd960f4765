import statistics
import warnings
from dataclasses import dataclass

import numpy
import pytest

import docstore
from docstore import MapReduceError, ReduceWarning, emit


def map(this):
    docstore.increment_counter("seen")
    emit(this.k, this.v)


def filled(db, pairs):
    db.input.insert_many([{"k": k, "v": v} for k, v in pairs])
    return db.input


def reference(pairs, reduce):
    keys = sorted({k for k, _ in pairs})
    return [{"_id": key, "value": reduce(key, [v for k, v in pairs if k == key])} for key in keys]


UNSAFE = {
    "length": lambda key, values: len(values),
    "mean": lambda key, values: sum(values) / len(values),
    "median": lambda key, values: statistics.median(values),
    "other shape": lambda key, values: {"total": sum(values)},
    "wrapping": lambda key, values: list(values),
    "distinct count": lambda key, values: len(set(values)),
    "range": lambda key, values: max(values) - min(values),
    "doubling": lambda key, values: 2 * sum(values),
}
INPUTS = {
    "varied": [(n % 7, n * n % 11) for n in range(400)],
    "equal until late": [(n % 2, 1 if n < 1500 else 5 + n % 3) for n in range(3200)],
    "equal in each batch": [(0, n // 50 + 1) for n in range(170)],
    "one odd key of many": [(n % 500, n if n % 500 == 321 else 1) for n in range(3000)] + [(0, 1)] * 9,
}


@pytest.mark.parametrize("reduce", UNSAFE.values(), ids=UNSAFE)
@pytest.mark.parametrize("pairs", INPUTS.values(), ids=INPUTS)
def test_a_reduce_that_cannot_take_its_output_still_gives_the_right_rows(memory_db, pairs, reduce):
    with pytest.warns(ReduceWarning, match="own output") as caught:
        result = filled(memory_db, pairs).mapReduce(map, reduce, batchSize=50)
    rows = reference(pairs, reduce)
    assert (result.results, len(caught)) == (rows, 1)
    assert result.counts == {
        "input": len(pairs),
        "emit": len(pairs),
        "reduce": len(rows),
        "output": len(rows),
    }
    assert result.counters == {"seen": len(pairs)}


def test_workers_restart_on_the_same_snapshot(db):
    pairs, mean = INPUTS["equal until late"], UNSAFE["mean"]
    with pytest.warns(ReduceWarning):
        result = filled(db, pairs).mapReduce(map, mean, batchSize=100, workers=2)
    assert result.results == reference(pairs, mean)


@dataclass
class Span:
    low: float
    high: float


class Total:
    def __init__(self, amount):
        self.amount = amount


SAFE = {
    "floats that cancel": (lambda n: [0.1, 0.2, -0.3][n % 3], sum),
    "not a number": (lambda n: float("nan"), sum),
    "sets": (lambda n: {n % 5}, lambda values: set().union(*values)),
    "concatenation": (lambda n: [n], lambda values: [n for value in values for n in value]),
    "arrays": (lambda n: numpy.array([n, 0.1]), sum),
    "dataclass": (lambda n: Span(n, n), lambda values: Span(values[0].low, values[-1].high)),
    "no equality": (lambda n: Total(n / 10), lambda values: Total(sum(it.amount for it in values))),
}


@pytest.mark.parametrize(("value", "fold"), SAFE.values(), ids=SAFE)
def test_a_safe_reduce_is_combined_with_no_warning(memory_db, value, fold):
    input = filled(memory_db, [(0, n) for n in range(60)])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = input.mapReduce(
            lambda this: emit(0, value(this.v)), lambda _, values: fold(values), batchSize=6
        )
    assert result.counts.reduce > 10


def test_combine_can_be_forced_or_turned_off(memory_db, recwarn):
    input = filled(memory_db, [(0, 1)] * 4)
    for combine, value in [(True, 2), (False, 4)]:
        assert input.mapReduce(map, UNSAFE["length"], batchSize=2, combine=combine)[0]["value"] == value
    assert not recwarn


def test_reduce_is_called_for_a_single_value(memory_db):
    assert filled(memory_db, [(0, 7)]).mapReduce(map, UNSAFE["wrapping"]).results == [
        {"_id": 0, "value": [7]}
    ]


@pytest.mark.parametrize("through_alias", [False, True])
def test_a_map_with_effects_sees_each_document_once(memory_db, through_alias, recwarn):
    seen = []

    def direct(this):
        seen.append(this.v)
        emit(0, 1)

    def aliased(this):
        list.append(seen, this.v)
        emit(0, 1)

    input = filled(memory_db, [(0, n) for n in range(10)])
    result = input.mapReduce(aliased if through_alias else direct, UNSAFE["length"], batchSize=3)
    assert (seen, result[0]["value"], result.counts.reduce) == (list(range(10)), 10, 1)
    assert not recwarn


def test_a_restart_never_repeats_effects_that_began_late(memory_db):
    seen = []

    def late(this):
        if this.v > 1:
            list.append(seen, this.v)
        emit(0, this.v)

    input = filled(memory_db, [(0, 1)] * 6 + [(0, 2), (0, 9)])
    with pytest.raises(MapReduceError, match="combine=False"):
        input.mapReduce(late, UNSAFE["mean"], batchSize=2)
    assert seen == [2, 9]

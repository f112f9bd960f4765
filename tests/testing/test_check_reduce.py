import copy
import statistics

import pytest

from docstore import MapReduceError, check_reduce


def add_into_first(key, values):
    for value in values[1:]:
        values[0]["count"] += value["count"]
    return values[0]


@pytest.mark.parametrize(
    ("reduce", "values"),
    [
        (lambda key, values: sum(values), [0.1, 0.2, 0.3, 1e9, -1e9]),
        (lambda key, values: max(values), range(1_000)),
        (lambda key, values: set().union(*values), [{1}, {2}, {1, 3}]),
        (add_into_first, [{"count": 1}, {"count": 2}, {"count": 4}]),
        ("function (key, values) { return Array.sum(values); }", [1, 2.5, 3]),
        ("function (k, v) { v.slice(1).forEach(x => v[0].n += x.n); return v[0]; }", [{"n": 1}, {"n": 2}]),
    ],
)
def test_a_sound_reduce_passes_and_leaves_the_values_alone(reduce, values):
    before = copy.deepcopy(values)
    check_reduce(reduce, {"day": 20}, values)
    assert values == before


def report(reduce, values):
    with pytest.raises(AssertionError) as raised:
        check_reduce(reduce, "k", values)
    return str(raised.value)


def test_the_counter_example_is_small_and_always_the_same():
    assert report(lambda key, values: len(values), [1] * 5_000) == (
        "re-reducing changes the answer of reduce:\n"
        "  reduce('k', [1, 1]) gives 2\n"
        "  reduce('k', [reduce('k', [1, 1])]) gives 1"
    )
    median = lambda key, values: statistics.median(values)  # noqa: E731
    assert report(median, range(99)) == report(median, range(99))


@pytest.mark.parametrize(
    ("reduce", "change", "size"),
    [
        (lambda key, values: sum(values) / len(values), "regrouping", 3),
        (lambda key, values: values[0], "reordering", 2),
        (lambda key, values: sum(values) + 1, "re-reducing", 1),
        ("function (key, values) { return Array.avg(values); }", "regrouping", 3),
        ("function (key, values) { return values.join(); }", "reordering", 2),
        ("function (key, values) { return {count: Array.sum(values)}; }", "re-reducing", 1),
    ],
)
def test_each_kind_of_fault_is_named_with_the_fewest_values(reduce, change, size):
    heading, whole, _ = report(reduce, range(1, 200)).splitlines()
    assert heading.startswith(change)
    assert whole.partition(" gives")[0].count(",") == size


def test_a_fault_that_needs_one_rare_value_keeps_it():
    values = [*range(300), -7, *range(300)]
    assert "[-7]" in report(lambda key, values: sum(it * 2 if it < 0 else it for it in values), values)


def test_a_reduce_that_fails_on_its_own_output():
    text = report(lambda key, values: sum(value["n"] for value in values), [{"n": 1}, {"n": 2}])
    assert "fails" in text
    assert "TypeError" in text


def test_a_reduce_that_fails_on_the_values_themselves_raises_its_error():
    with pytest.raises(MapReduceError, match="KeyError"):
        check_reduce(lambda key, values: values[0]["missing"], "k", [{}])


def test_scope():
    capped = "function (key, values) { return Math.min(cap, Array.sum(values)); }"
    check_reduce(capped, "k", [1, 2, 3], scope={"cap": 4})
    with pytest.raises(MapReduceError, match="cap"):
        check_reduce(capped, "k", [1, 2, 3])


def test_no_values_would_check_nothing():
    with pytest.raises(ValueError, match="at least one value"):
        check_reduce(lambda key, values: len(values), "k", [])

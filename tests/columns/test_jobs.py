"""Columnar jobs with the rest of mapReduce: output, limits, other threads and interactive code."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from pymongo.errors import ExecutionTimeout

import docstore


def by_parity(this, emit):
    emit(this.n % 2, {"sum": this.n, "count": 1})


def add_fields(key, values):
    return {name: sum(value[name] for value in values) for name in ("sum", "count")}


def with_mean(key, value):
    return {**value, "mean": value["sum"] / value["count"]}


@pytest.fixture
def things(memory_db):
    memory_db.things.insert_many({"n": n} for n in range(6))
    return memory_db.things


@pytest.mark.parametrize(("mode", "runs"), [("replace", 1), ("merge", 1), ("reduce", 2)])
def test_finalize_and_output_follow(things, mode, runs):
    for _ in range(2):
        result = things.mapReduce(by_parity, add_fields, {mode: "out"}, finalize=with_mean, engine="columns")
    assert result.plan.engine == "columns"
    assert list(things.database.out.find()) == [
        {"_id": 0, "value": {"sum": 6 * runs, "count": 3 * runs, "mean": 2.0}},
        {"_id": 1, "value": {"sum": 9 * runs, "count": 3 * runs, "mean": 3.0}},
    ]


def test_a_collection_that_is_not_there(memory_db):
    assert memory_db.absent.mapReduce(by_parity, add_fields, engine="columns").results == []


def test_a_map_that_reads_no_field(things):
    result = things.mapReduce(
        lambda this, emit: emit({}, 1), lambda key, values: sum(values), engine="columns"
    )
    assert result.results == [{"_id": {}, "value": 6}]


def test_a_time_limit_stops_the_job(things):
    things.insert_many({"n": n} for n in range(20_000))
    with pytest.raises(ExecutionTimeout):
        things.mapReduce(by_parity, add_fields, engine="columns", maxTimeMS=1)


def test_jobs_on_several_threads_do_not_mix(things):
    def total(weight):
        job = lambda this, emit: emit(None, this.n * weight), lambda key, values: sum(values)
        return things.mapReduce(*job, engine="columns").results[0]["value"]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(total, range(12))) == [15 * weight for weight in range(12)]


def test_a_cell_run_again_takes_its_new_code_and_constants(things):
    names = {"things": things}
    for weight, operator, expected in [(1, "*", 15), (2, "*", 30), (2, "+", 27)]:
        cell = f"WEIGHT = {weight}\ndef map(this): emit(0, this.n {operator} WEIGHT)\n"
        cell += "result = things.mapReduce(map, lambda key, values: sum(values), engine='columns')"
        exec(compile(cell, "<cell 1>", "exec"), names)
        assert names["result"].results == [{"_id": 0, "value": expected}]


def test_a_finalize_that_spoils_the_running_figures_is_refused(memory_db):
    memory_db.c.insert_many({"n": n} for n in range(9))

    def run(finalize):
        return memory_db.c.mapReduce(
            lambda this, emit: emit(0, {"sum": this.n, "count": 1}),
            lambda key, values: {name: sum(value[name] for value in values) for name in ("sum", "count")},
            {"reduce": "means"},
            finalize=finalize,
            engine="columns",
        )

    with pytest.raises(docstore.MapReduceError, match="finalized value"):
        run(lambda key, value: {"sum": value["sum"] / value["count"], "count": 1})
    assert memory_db.means.find_one() is None
    (row,) = run(lambda key, value: {**value, "mean": value["sum"] / value["count"]})
    assert row["value"] == {"sum": 36, "count": 9, "mean": 4.0}


@pytest.mark.parametrize(
    ("map", "reduce"),
    [
        (lambda this, emit: emit(this.n % 7 * 10_000, this.n), lambda key, values: str(values)),
        (
            lambda this, emit: emit(this.n % 7 * 10_000, this.tags),
            lambda key, values: [x for v in values for x in v],
        ),
        (lambda this, emit: emit(round(this.n / 999 - 0.7, 0), 1), lambda key, values: sum(values)),
        (lambda this, emit: emit(len(str(this.n)), 1), lambda key, values: sum(values)),
    ],
    ids=["values of sparse keys", "items of sparse keys", "few floats from many", "few ints from many"],
)
def test_keys_from_a_wide_range(memory_db, decline_reason, map, reduce):
    memory_db.c.insert_many({"n": n, "tags": [n] * (n % 7 % 3)} for n in range(1500))
    assert decline_reason(memory_db.c, map, reduce) is None


@pytest.mark.parametrize(
    "members", ["{this.n % 5}", "{this.mixed}", "{(this.n % 3, 'a')}", "{this.n % 4, 0}"]
)
@pytest.mark.parametrize(
    ("finalize", "names"),
    [("len(value)", {}), ("len(key)", {}), ("len(value)", {"len": lambda it: type(it).__name__})],
)
def test_a_finalize_that_counts_a_union(memory_db, decline_reason, members, finalize, names):
    memory_db.c.insert_many({"n": n, "mixed": [1, 1.0, True, "1", None][n % 5]} for n in range(40))
    map = eval(f"lambda this, emit: emit(str(this.n // 7), {members})")
    finalize = eval(f"lambda key, value: {finalize}", dict(names))
    assert decline_reason(memory_db.c, map, lambda key, sets: set().union(*sets), finalize=finalize) is None


def test_a_counted_union_still_fails_to_sort(memory_db):
    memory_db.c.insert_many([{"n": 1}, {"n": "a"}])
    with pytest.raises(docstore.MapReduceError, match="TypeError"):
        memory_db.c.mapReduce(
            lambda this, emit: emit(0, {this.n}),
            lambda key, sets: sorted(set().union(*sets)),
            finalize=lambda key, value: len(value),
            engine="columns",
        )

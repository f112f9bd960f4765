"""How Python functions are called: emit, this, scope, errors."""

import builtins
import copy
import functools
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import pytest
from pymongo.errors import ExecutionTimeout, OperationFailure

import docstore
from docstore import MapReduceError

# ruff: noqa: F821 (this module relies on the bare `emit` and on scope)

ROWS = [{"_id": 0, "value": 6}, {"_id": 1, "value": 9}]
calls = 0


def total(key, values):
    return sum(values)


@pytest.fixture
def numbers(memory_db):
    memory_db.numbers.insert_many([{"_id": n, "n": n} for n in range(6)])
    return memory_db.numbers


def bare(this):
    emit(this.n % 2, this.n)


def through_helper(this):
    {"any": bare}["any"](this)


def yielding(this):
    yield this.n % 2, this.n


def with_modulus(this, modulus=2):
    emit(this.n % modulus, this.n)


def decorated(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)

    return wrapper


class Job:
    def map(self, this):
        self.helper(this)

    def helper(self, this):
        emit(this.n % 2, this.n)

    __call__ = map


@functools.cache
def parity(n):
    return n % 2


BATCH = docstore.batch_map(lambda documents: [bare(this) for this in documents])
MAPS = {
    "bare": bare,
    "qualified": lambda this: docstore.emit(this["n"] % 2, this.get("n")),
    "parameter": lambda this, out: out(this.n % 2, this.n),
    "keyword parameter": lambda this, *, out: out(this.n % 2, this.n),
    "default parameter": with_modulus,
    "helper": through_helper,
    "yield": yielding,
    "generator of emits": lambda this: (emit(n % 2, n) for n in [this.n]),
    "ignored return": lambda this: (bare(this), "ignored"),
    "partial": functools.partial(with_modulus, modulus=2),
    "decorated": decorated(lambda this, out: out(this.n % 2, this.n)),
    "method": Job().map,
    "callable": Job(),
    "cached helper": lambda this: emit(parity(this.n), this.n),
    "batch": BATCH,
    "decorated batch": functools.wraps(BATCH)(lambda documents: BATCH(documents)),
}


@pytest.mark.parametrize("options", [{}, {"workers": 2, "batchSize": 2}, {"scope": {"unused": 1}}], ids=str)
def test_every_way_to_emit(numbers, options):
    for name, map in MAPS.items():
        result = numbers.mapReduce(map, total, **options)
        assert (name, result.results, result.plan.workers) == (name, ROWS, options.get("workers", 1))
    assert "emit" not in globals() and not hasattr(builtins, "emit")


@pytest.mark.parametrize("phase", ["reduce", "finalize"])
def test_emit_in_a_later_phase_points_to_chaining(numbers, phase):
    functions = {"reduce": total, phase: lambda key, value: emit(key, 1)}
    with pytest.raises(MapReduceError, match=f"{phase} cannot emit.*chain"):
        numbers.mapReduce(bare, **functions)


def test_emit_and_counters_outside_a_job_raise():
    with pytest.raises(RuntimeError, match="running job"):
        docstore.emit(1, 1)
    with pytest.raises(RuntimeError, match="running job"):
        docstore.increment_counter("stray")


def test_jobs_on_threads_do_not_mix(numbers):
    barrier = threading.Barrier(4, timeout=30)

    def map(this):
        barrier.wait()
        emit(label, 1)

    with ThreadPoolExecutor(4) as threads:
        results = threads.map(lambda n: numbers.mapReduce(map, total, scope={"label": n}).results, range(4))
    assert list(results) == [[{"_id": n, "value": 6}] for n in range(4)]


def test_a_job_inside_another(numbers):
    def map(this):
        emit("outer", len(numbers.mapReduce(bare, total)))

    assert numbers.mapReduce(map, total).results == [{"_id": "outer", "value": 12}]


@pytest.mark.parametrize("options", [{}, {"query": {"items": {"$exists": True}}}, {"workers": 2}], ids=str)
def test_this_reads_by_attribute_at_any_depth_and_fields_win(memory_db, options):
    document = {"_id": 1, "items": [{"keys": {"get": 7}}], "a": {"b": 2}}
    memory_db.orders.insert_one(copy.deepcopy(document))

    def map(this):
        assert getattr(this.a, "items", None) is None and getattr(this, "items", None)
        assert not hasattr(this, "b") and this.get("b") is None and list(this.a.items()) == [("b", 2)]
        emit(this.items[0].keys.get, this)
        emit(this.items[0], this["a"].b)
        this.a.b = 3
        this.items.clear()

    result = memory_db.orders.mapReduce(map, lambda key, values: values[0], **options)
    assert result.results == [{"_id": 7, "value": document}, {"_id": {"keys": {"get": 7}}, "value": 2}]
    assert type(result[0]["value"]["a"]) is dict
    assert memory_db.orders.find_one() == document


def test_a_missing_field_names_itself_and_the_document(numbers):
    def map(this):
        emit(this.colour if this.n == 4 else 0, 1)

    for workers in (1, 2):
        with pytest.raises(MapReduceError, match=r"map failed on .*_id 4: .*no field 'colour'") as caught:
            numbers.mapReduce(map, total, workers=workers)
        assert "emit(this.colour if" in str(caught.value)
        assert "language.py" not in str(caught.value)


@pytest.mark.parametrize("phase", ["reduce", "finalize"])
@pytest.mark.parametrize("batch_size", [2, None])
def test_a_later_failure_names_the_phase_and_key(numbers, phase, batch_size, recwarn):
    functions = {"reduce": total, phase: lambda key, value: 1 / (key - 1)}
    with pytest.raises(MapReduceError, match=f"{phase} failed on the key 1: ZeroDivisionError") as caught:
        numbers.mapReduce(bare, batchSize=batch_size, **functions)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert [it for it in recwarn if it.category is not ResourceWarning] == []


@pytest.mark.parametrize("how", ["process", "workers", "background"])
def test_a_failure_prints_briefly_with_the_users_frames_and_the_document(memory_db, how):
    def descend(depth):
        if not depth:
            raise ValueError("line\n" * 100)
        descend(depth - 1)

    memory_db.hits.insert_one({"agent": "x" * 5000, "ip": "10.0.0.1"})
    job = lambda this: descend(50), total
    with pytest.raises(MapReduceError) as caught:
        if how == "background":
            memory_db.hits.start_map_reduce(*job).result()
        memory_db.hits.mapReduce(*job, workers=2 if how == "workers" else 1)
    printed = "".join(traceback.format_exception(caught.value))
    assert len(printed.splitlines()) <= 25 and len(printed) < 3000
    assert "raise ValueError" in printed and "'ip': '10.0.0.1'" in printed and "loky" not in printed


@pytest.mark.parametrize(
    "use",
    [
        "bool(this.items)",
        "this.values is None",
        "len(this.keys)",
        "emit(0, this.copy)",
        "this.update or 0",
        "items = this.items; items[0]",
        "items = this.items; emit(0, items)",
        "pop = this.pop; pop == 1",
    ],
)
def test_an_absent_field_named_like_a_method_raises_when_used_as_a_value(numbers, use):
    names = {}
    exec(f"def map(this): {use}", names)
    with pytest.raises(MapReduceError, match="has no field"):
        numbers.mapReduce(names["map"], total)


def test_a_dicts_methods_work_on_this(numbers):
    def map(this):
        keys = this.keys
        this.update(a=1)
        emit(0, len(this.items()) + len(keys()) + len({**this}) + this.pop("a") + len(this.copy()))

    assert numbers.mapReduce(map, total)[0]["value"] == 6 * 12


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(
    "map", [lambda this: (this.n, 1), lambda this: [(this.n, 1)]], ids=["pair", "list of pairs"]
)
def test_a_map_that_returns_its_pair_fails_before_the_target_is_touched(numbers, map, workers):
    with pytest.raises(MapReduceError, match="never emitted"):
        numbers.mapReduce(map, total, out="numbers", workers=workers)
    assert numbers.count_documents({}) == 6
    assert numbers.mapReduce(lambda this: (this.n > 9 and emit(0, 1), None), total).results == []


@pytest.mark.parametrize("options", [{}, {"workers": 2, "batchSize": 2}, {"out": {"reduce": "o"}}], ids=str)
def test_keys_and_values_read_by_attribute_and_methods_win(numbers, options):
    def count_of(value):
        return value.inner.count

    def reduce(key, values):
        return {"inner": {"count": sum(map(count_of, values))}, "items": len(values[0].items()) * 0}

    def finalize(key, value):
        value.day = key.day
        return value

    job = lambda this: emit({"day": 5}, {"inner": {"count": 1}, "items": 0}), reduce
    [row] = numbers.mapReduce(*job, finalize=finalize, **options)
    assert row == {"_id": {"day": 5}, "value": {"inner": {"count": 6}, "items": 0, "day": 5}}
    assert type(row["value"]) is type(row["value"]["inner"]) is dict


def test_a_reduce_that_reads_no_field_by_attribute_gets_plain_dicts(numbers):
    job = lambda this: emit(0, {"n": this.n}), lambda key, values: (type(values[0]), values[0]["n"].real)
    assert numbers.mapReduce(*job)[0]["value"] == (dict, 0)


@pytest.mark.parametrize("workers", [1, 2])
def test_equal_values_reach_reduce_as_separate_dicts(numbers, workers):
    def reduce(key, values):
        for position, value in enumerate(values):
            value["n"] += position
        return [value["n"] for value in values]

    result = numbers.mapReduce(lambda this: emit(this.n % 2, {"n": 1}), reduce, workers=workers)
    assert [row["value"] for row in result] == [[1, 2, 3]] * 2


def test_emit_takes_a_snapshot(numbers):
    def map(this):
        key, value = {"k": [0]}, {"seen": [this.n], "set": {this.n}}
        emit(key, value)
        key["k"][0] = 1
        emit(key, value)
        value["seen"].clear()

    def reduce(key, values):
        key["k"].append("changed")
        for value in values[1:]:
            values[0]["seen"] += value["seen"]
            values[0]["set"] |= value["set"]
        return values[0]

    value = {"seen": list(range(6)), "set": set(range(6))}
    expected = [{"_id": {"k": [k]}, "value": value} for k in (0, 1)]
    assert numbers.mapReduce(map, reduce, batchSize=2).results == expected


def scaled(n):
    return n * factor


@pytest.mark.parametrize("workers", [1, 2])
def test_scope_reaches_all_phases_and_helpers_but_not_the_module(numbers, workers):
    result = numbers.mapReduce(
        decorated(lambda this: emit(calls, scaled(this.n))),
        lambda key, values: sum(values) * (factor // 10),
        finalize=lambda key, value: value + factor,
        scope={"factor": 10, "calls": "shadowed"},
        workers=workers,
    )
    assert result.results == [{"_id": "shadowed", "value": 160}]
    assert "factor" not in globals() and calls != "shadowed"


@pytest.mark.parametrize("scope", [None, {"step": 1}])
def test_assigning_to_a_global_is_not_lost(numbers, scope):
    def map(this):
        global calls
        calls += 1

    before = calls
    numbers.mapReduce(map, total, scope=scope)
    assert calls == before + 6


def test_counters_sum_over_phases_and_workers(numbers):
    def map(this):
        docstore.increment_counter("mapped")
        bare(this)

    def reduce(key, values):
        docstore.increment_counter("reduced")
        return sum(values)

    def finalize(key, value):
        docstore.increment_counter("finalized", 0.5)

    result = numbers.mapReduce(map, reduce, finalize=finalize, workers=2, batchSize=4)
    assert result.counters == {"mapped": 6, "reduced": result.counts.reduce, "finalized": 1.0}


def test_a_batch_map_gets_projected_lists_and_may_return_a_mapping(numbers):
    map = docstore.batch_map(lambda documents: {len(documents): sorted(documents[0])})
    result = numbers.mapReduce(map, lambda key, values: values[0], batchSize=4, projection={"_id": 0})
    assert result.results == [{"_id": 2, "value": ["n"]}, {"_id": 4, "value": ["n"]}]


def test_a_tz_aware_client_has_aware_dates_in_this_and_in_rows():
    hits = docstore.MongoClient(tz_aware=True).test.hits
    moment = datetime(2024, 3, 5, 10, tzinfo=timezone.utc)
    hits.insert_one({"date": moment})
    result = hits.mapReduce(lambda this: emit(this.date, int(this.date >= moment)), total)
    assert result.results == [{"_id": moment, "value": 1}]


def endless(this):
    while True:
        pass


@pytest.mark.parametrize(("map", "workers"), [(endless, 1), (endless, 2), (lambda this: time.sleep(0.1), 1)])
def test_a_time_limit_stops_any_map(numbers, map, workers):
    with pytest.raises(ExecutionTimeout):
        numbers.mapReduce(map, total, out="target", maxTimeMS=150, workers=workers)
    assert numbers.database.list_collection_names() == ["numbers"]


async def asynchronous(this):
    pass


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"map": 5}, "map must be callable"),
        ({"map": asynchronous}, "async"),
        ({"map": lambda this: (yield "ab")}, "yield a key and a value"),
        ({"map": lambda this: emit({1, 2}, 1)}, "BSON cannot hold this key.*set"),
        ({"map": lambda this: emit(2**70, 1)}, "BSON cannot hold this key"),
        ({"map": lambda this: emit({1: 2}, 1)}, "BSON cannot hold this key"),
        ({"reduce": lambda key, values: (yield key)}, "not yield"),
        ({"finalise": total}, "Did you mean 'finalize'"),
        ({"out": {"append": "target"}}, "append"),
        ({"out": {"inline": 1, "db": "other"}}, "inline"),
        ({"out": {"merge": "target", "db": "admin"}}, "internal database admin"),
        ({"out": {"replace": "target", "db": "config"}}, "internal database config"),
        ({"out": "a$b"}, r"\$"),
        ({"query": {"n": {"$nope": 1}}}, "nope"),
        ({"limit": 0}, "limit"),
        ({"batchSize": 1.5}, "batchSize"),
        ({"workers": 0}, "workers"),
        ({"combine": "no"}, "combine"),
        ({"engine": "warp"}, "engine"),
        ({"executor": object()}, "dask"),
        ({"scope": [1]}, "scope"),
        ({"collation": {"locale": "nowhere"}}, "collation"),
    ],
)
def test_bad_input_names_the_cause(numbers, arguments, cause):
    with pytest.raises(OperationFailure, match=cause):
        numbers.mapReduce(**{"map": bare, "reduce": total, **arguments})

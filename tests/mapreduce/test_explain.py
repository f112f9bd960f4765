"""`explain().mapReduce(...)` gives the plan that a run then follows, and does nothing."""

import statistics

import pytest

import docstore
from docstore import MapReduceError, emit
from tests import seams


def by_key(this):
    emit(this.k, this.n)


def total(key, values):
    return sum(values)


@pytest.fixture
def things(memory_db, monkeypatch):
    seams.columns_from(monkeypatch, 100)
    memory_db.things.insert_many({"k": n % 3, "n": n} for n in range(300))
    return memory_db.things


def decisions(plan):
    return {name: value for name, value in plan.items() if name != "reason"}


@pytest.mark.parametrize("reduce", [total, lambda key, values: statistics.median(values)])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"engine": "rows"},
        {"batchSize": 10},
        {"sort": "n"},
        {"limit": 5},
        {"out": "report"},
        {"out": "report", "incremental": True},
    ],
    ids=str,
)
def test_it_gives_the_plan_of_a_run_and_writes_nothing(things, reduce, options):
    explained = things.explain().mapReduce(by_key, reduce, **options)
    assert things.database.list_collection_names() == ["things"]
    assert "would run" in explained.reason
    assert decisions(explained) == decisions(things.mapReduce(by_key, reduce, **options).plan)


def test_it_calls_no_function(things):
    calls = []
    plan = things.explain().mapReduce(
        lambda this: calls.append(1),
        lambda *_: calls.append(2),
        finalize=lambda *_: calls.append(3),
        workers=2,
    )
    assert (plan.engine, plan.workers, plan.combine, calls) == ("rows", 2, False, [])


@pytest.mark.parametrize("out", ["report", {"reduce": "report"}], ids=str)
def test_it_plans_only_for_what_a_report_has_not_read(things, out):
    assert things.explain().mapReduce(by_key, total, out, incremental=True).engine == "columns"
    assert things.mapReduce(by_key, total, out, incremental=True).counts.input == 300
    things.insert_one({"k": 0, "n": 1})
    assert things.explain().mapReduce(by_key, total, out, incremental=True).engine == "rows"
    assert things.mapReduce(by_key, total, out, incremental=True).counts.input == 1


def test_it_refuses_what_a_run_would(things):
    with pytest.raises(MapReduceError, match="engine='columns' cannot run"):
        things.explain().mapReduce(lambda this: print(this), total, engine="columns")


def test_files(tmp_path):
    (path := tmp_path / "a.csv").write_text("k,n\na,1\n")
    assert (
        "emit this.k -> this.n"
        in docstore.files(path).explain().mapReduce(by_key, total, engine="columns").reason
    )


@pytest.mark.parametrize(
    ("functions", "advice"),
    [
        ({"reduce": sum}, "write reduce=lambda key, values: sum(values)"),
        ({"reduce": statistics.mean}, "write reduce=lambda key, values: mean(values)"),
        ({"reduce": lambda values: 0}, "write reduce=lambda key, values: ..."),
        ({"finalize": len}, "write finalize=lambda key, value: len(value)"),
        ({"map": lambda this: emit((this.k, this.n), 1), "out": "report"}, "emit({'day': day, 'page': page}"),
    ],
)
def test_a_common_mistake_is_told_what_to_write(things, functions, advice):
    with pytest.raises(MapReduceError) as raised:
        things.mapReduce(**{"map": by_key, "reduce": total, **functions})
    assert advice in str(raised.value)

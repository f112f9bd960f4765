import os
import time
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from datetime import date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import bson
import numpy as np
import pytest
from pymongo.errors import DuplicateKeyError, OperationFailure

import docstore
from docstore import emit
from docstore.mapreduce.incremental import ledger
from docstore.mapreduce.incremental.packing import pack, unpack
from docstore.storage import Namespace

START = datetime(2024, 1, 30)
WEIGHT = 1


def weight():
    return WEIGHT


def by_hour(this):
    emit(this.date.replace(minute=0), weight())


def total(key, values):
    return sum(values)


def add_hits(db, start, count):
    db.hits.insert_many(
        {"_id": n, "date": START + timedelta(minutes=10 * n)} for n in range(start, start + count)
    )


@pytest.fixture
def hourly(db):
    add_hits(db, 0, 1200)
    return lambda map=by_hour, reduce=total, out="hourly", **options: db.hits.mapReduce(
        map, reduce, out, incremental=True, **options
    )


def figures(result):
    return result.counts.input, result.counts.output


def test_it_reads_and_writes_only_what_has_changed(db, hourly):
    assert figures(hourly()) == (1200, 200)
    db.hourly.create_index("value")
    assert figures(unchanged := hourly()) == (0, 0) and "nothing has changed" in unchanged.plan.reason
    add_hits(db, 1200, 7)
    assert figures(hourly()) == (7, 2)
    db.hits.update_one({"_id": 300}, {"$set": {"date": START}})
    assert figures(hourly()) == (128, 2)
    db.hits.delete_one({"_id": 1206})
    assert figures(report := hourly()) == (54, 0)
    assert list(report) == list(db.hits.mapReduce(by_hour, total))


def test_chained_reports_are_incremental_at_each_step(db, hourly):
    def refresh():
        days = hourly().mapReduce(
            lambda this: emit(this._id.date(), this.value), total, "daily", incremental=True
        )
        months = days.mapReduce(
            lambda this: emit(this._id.month, this.value), total, "monthly", incremental=True
        )
        return days, months

    refresh()
    db.hits.insert_one({"date": START + timedelta(hours=199)})
    days, months = refresh()
    assert (figures(days), months.counts.output) == ((8, 1), 1)
    assert list(months) == [{"_id": 1, "value": 288}, {"_id": 2, "value": 913}]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"reduce": lambda key, values: max(values)}, "a function"),
        ({"finalize": lambda key, value: -value}, "a function"),
        ({"scope": {"WEIGHT": 3}}, "a function"),
        ({"query": {"_id": {"$lt": 5000}}}, "the query"),
    ],
)
def test_a_changed_job_rebuilds(db, hourly, options, cause):
    hourly()
    report = hourly(**options)
    assert cause in report.plan.reason and report.counts.input == 1200
    assert list(report) == list(db.hits.mapReduce(by_hour, **{"reduce": total, **options}))


def test_a_changed_constant_of_a_helper_rebuilds(hourly, monkeypatch):
    hourly()
    monkeypatch.setitem(globals(), "WEIGHT", 2)
    assert hourly()[0]["value"] == 12


def test_changed_javascript_or_a_saved_function_rebuilds(db, hourly):
    def run(step, **scope):
        return hourly(f"function () {{ emit(1, weigh({step})) }}", total, scope=scope)

    db.system.js.insert_one({"_id": "weigh", "value": bson.Code("function (n) { return n }")})
    assert [run("1").counts.input, run("1").counts.input] == [1200, 0]
    assert [run("a", a=2)[0]["value"], run("a", a=3)[0]["value"]] == [2400, 3600]
    db.system.js.replace_one({}, {"value": bson.Code("function (n) { return -n }")})
    assert run("a", a=3)[0]["value"] == -3600


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the process cannot change its time zone")
def test_a_changed_time_zone_rebuilds(db, hourly, monkeypatch):
    hourly()
    with monkeypatch.context() as patch:
        patch.setitem(os.environ, "TZ", "XYZ-9")
        time.tzset()
        reason = hourly().plan.reason
    time.tzset()
    assert "time zone" in reason
    hourly()
    aware = db.hits.with_options(bson.CodecOptions(tz_aware=True, tzinfo=ZoneInfo("Asia/Kolkata")))
    assert "time zone" in aware.mapReduce(by_hour, total, "hourly", incremental=True).plan.reason


def drop_derived_data(db):
    with db._store.write() as transaction:
        transaction.table(Namespace(db.name, "hourly")).derived.put_all([("coverage", None)])


@pytest.mark.parametrize(
    "meddle",
    [
        lambda db: db.hourly.drop(),
        lambda db: db.hourly.delete_one({}),
        lambda db: db.hourly.insert_one({}),
        lambda db: db.hourly.update_one({}, {"$set": {"value": 0}}),
        drop_derived_data,
    ],
)
def test_a_target_that_something_else_changed_is_rebuilt(db, hourly, meddle):
    rows = list(hourly())
    meddle(db)
    report = hourly()
    assert list(report) == rows and "built in full" in report.plan.reason


Pair = namedtuple("Pair", "a b")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"map": lambda this: emit(1, int(time.time() > 0))}, "time.time"),
        ({"query": {"$expr": {"$lt": ["$date", "$$NOW"]}}}, "$$NOW"),
        ({"map": "function () { emit(1, Math.random() < 2) }"}, "random"),
        ({"map": lambda this: emit(1, Pair(1, 2)), "reduce": lambda key, pairs: len(pairs)}, "type Pair"),
        (
            {"map": lambda this: emit(1, [{"a": bytearray(1)}]), "reduce": lambda key, it: len(it)},
            "bytearray",
        ),
    ],
)
def test_what_cannot_be_known_or_kept_runs_in_full(hourly, options, cause):
    hourly(**options)
    report = hourly(**options)
    assert "ran in full" in report.plan.reason and cause in report.plan.reason
    assert report.counts.input == sum(row["value"] for row in report) == 1200


@pytest.mark.parametrize("engine", ["rows", "columns"])
def test_a_row_has_the_first_key_that_is_still_emitted(db, engine):
    def run():
        job = lambda this: emit({"n": this.n}, 1), total
        return db.hits.mapReduce(*job, "report", incremental=True, engine=engine)

    db.hits.insert_many({"n": n} for n in [2] * 64 + [2.0] * 64)
    run()
    db.hits.delete_many({"n": {"$type": "int"}})
    assert repr(run()[0]["_id"]["n"]) == "2.0"


def test_a_time_zone_with_no_name_runs_in_full(db, hourly):
    class Zone(tzinfo):
        def utcoffset(self, moment):
            return timedelta(0)

        dst = utcoffset

    aware = db.hits.with_options(bson.CodecOptions(tz_aware=True, tzinfo=Zone()))
    assert "ran in full" in aware.mapReduce(by_hour, total, "hourly", incremental=True).plan.reason


def test_a_unique_index_refuses_only_what_a_full_run_would(db):
    def run():
        return db.hits.mapReduce(lambda this: emit(this.key, 1), total, "report", incremental=True)

    db.report.create_index("value", unique=True)
    for keys in "abb", "abb":  # The new total of "a" is the old one of "b".
        db.hits.insert_many({"key": key} for key in keys)
        run()
    db.hits.insert_many({"key": "c"} for _ in range(2))
    with pytest.raises(DuplicateKeyError):
        run()
    assert list(db.report.find()) == [{"_id": "a", "value": 2}, {"_id": "b", "value": 4}]


@pytest.mark.parametrize("out", ["hourly", {"reduce": "hourly"}], ids=["replace", "reduce"])
def test_a_capped_target_is_refused(db, hourly, out):
    hourly(out=out)
    db.command("convertToCapped", "hourly", size=2**20)
    with pytest.raises(docstore.MapReduceError, match="capped"):
        hourly(out=out)


def test_stored_values_are_read_a_page_at_a_time(db, hourly, monkeypatch):
    def gather(key, values):
        docstore.increment_counter("rows")
        return [len(values), values[-1]]

    job = lambda this: emit(this._id % 7, this._id), gather
    hourly(*job)
    add_hits(db, 1200, 7)
    monkeypatch.setattr(ledger, "PAGE_BYTES", 1000)
    report = hourly(*job)
    assert (report.counts.input, report.counts.reduce, report.counters) == (7, 7, {"rows": 7})
    assert list(report) == list(db.hits.mapReduce(*job))


def test_totals_outlive_their_hits(db, hourly):
    def run():
        return hourly(lambda this: emit("all", 1), out={"reduce": "totals"}, resume="start")

    run()
    db.hits.delete_many({"_id": {"$lt": 1000}})
    db.hits.update_many({}, {"$set": {"seen": True}})
    assert run().counts.input == 0
    for empty, expected in (lambda: db.hits.delete_many({}), 1205), (db.hits.drop, 1210):
        empty()
        add_hits(db, 0, 5)
        assert list(run()) == [{"_id": "all", "value": expected}]
    db.totals.delete_many({})
    assert list(run()) == [{"_id": "all", "value": 5}]


def test_several_sources_fold_into_one_target(db, hourly):
    db.other.insert_one({"date": START})
    for _ in range(2):
        db.other.mapReduce(by_hour, total, {"reduce": "totals"}, incremental=True)
        assert hourly(out={"reduce": "totals"})[0]["value"] == 7


def test_rows_with_no_record_are_refused(db, hourly):
    db.hits.mapReduce(by_hour, total, "totals")
    with pytest.raises(docstore.MapReduceError, match="no record"):
        hourly(out={"reduce": "totals"})
    db.totals.drop()
    hourly(out={"reduce": "totals"})
    db.totals.insert_one({"_id": "foreign"})
    with pytest.raises(docstore.MapReduceError, match="no record"):
        hourly(out={"reduce": "totals"})
    db.totals.delete_one({"_id": "foreign"})
    assert hourly(out={"reduce": "totals"}).counts.input == 0


@pytest.mark.parametrize("out", ["hourly", {"reduce": "hourly"}], ids=["replace", "reduce"])
def test_in_the_background_and_on_workers(db, hourly, out):
    db.hits.create_index("date")
    options = {"incremental": True, "query": {"date": {"$gte": START + timedelta(hours=190)}}}
    assert db.hits.start_map_reduce(by_hour, total, out, workers=2, **options).result().counts.input == 60
    add_hits(db, 1200, 6)
    report = db.hits.start_map_reduce(by_hour, total, out, **options).result()
    assert report.counts.input == 6 and [row["value"] for row in report] == [6] * 11


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"limit": 5}, "limit"),
        ({"sort": {"date": 1}}, "sort"),
        ({"out": {"inline": 1}}, "inline"),
        ({"out": {"merge": "hourly"}}, "merge"),
        ({"out": "hits"}, "its own input"),
    ],
)
def test_options_that_cannot_go_with_it(hourly, options, cause):
    with pytest.raises(OperationFailure, match=cause):
        hourly(**options)


def test_files_are_refused(db, tmp_path):
    (tmp_path / "a.jsonl").write_text("{}")
    files = docstore.files(tmp_path / "a.jsonl", db=db)
    for run in files.mapReduce, files.start_map_reduce:
        with pytest.raises(OperationFailure, match="needs a collection"):
            run(by_hour, total, "hourly", incremental=True)


def test_partial_results_keep_their_types():
    moment = datetime(2024, 11, 3, 1, 30, 0, 5, ZoneInfo("America/New_York"), fold=1)
    values = [
        *(1, 1.0, True, None, -(2**70), bson.Int64(1), "\ud800", b"a", bson.Binary(b"a", 9), bson.ObjectId()),
        *(
            (1, [2]),
            {1},
            frozenset({(1, 2)}),
            {(1, 2): {3: 4}},
            Counter("aab"),
            OrderedDict(a=1),
            deque([1], 3),
        ),
        *(defaultdict(list, a=[1]), date(2024, 1, 1), moment, moment.timetz(), timedelta(-1, 2, 3)),
        *(datetime.now(timezone.utc), bson.Decimal128("1.10"), 1 + 2j),
        *(np.float64(0.1), np.float32(0.1), np.int64(-1), np.uint8(200), np.bool_(True)),
    ]
    assert repr(unpack(pack(values))) == repr(values)

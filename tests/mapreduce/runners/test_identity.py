"""Values that have been to a worker, or to disk, behave in reduce as if they had never left."""

import math
from datetime import datetime, timedelta, timezone

import pytest
from dateutil import tz

from docstore import emit
from docstore.mapreduce.languages.python.pickling import ValueCodec

ZONE, UNKNOWN = tz.gettz("America/New_York"), float("nan")


def distinct(key, values):
    return len(set(values))


@pytest.fixture
def log(memory_db):
    start = datetime(2024, 3, 9)
    memory_db.log.insert_many({"at": start + timedelta(days=n), "level": float("nan")} for n in range(4))
    return memory_db.log


def test_nans_and_zones_come_back_from_workers_as_the_same_objects(log):
    def map(this):
        emit("constant", UNKNOWN)
        emit("library", math.nan)
        emit("stored", this.level)
        emit("zone", this.at.replace(tzinfo=timezone.utc).astimezone(ZONE))

    def reduce(key, values):
        return (values[-1] - values[0]).seconds if key == "zone" else distinct(key, values)

    result = log.mapReduce(map, reduce, engine="rows", workers=2, batchSize=1)
    assert [row["value"] for row in result] == [1, 1, 4, 3600]


def test_they_come_back_from_disk_too():
    codec = ValueCodec([UNKNOWN], is_local=True)
    nan, other, moment = codec.loads(codec.dumps([UNKNOWN, float("nan"), datetime(2024, 1, 1, tzinfo=ZONE)]))
    assert nan is UNKNOWN is not other
    assert moment.tzinfo is ZONE


def test_a_report_with_a_nan_constant_equals_a_full_run(log):
    for _ in range(2):
        log.insert_one({})
        report = log.mapReduce(lambda this: emit(1, math.nan), distinct, out="levels", incremental=True)
        assert report[0]["value"] == 1

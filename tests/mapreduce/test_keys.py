from datetime import date, datetime, timezone
from zoneinfo import ZoneInfo

import numpy
import pytest
from bson import Binary, Decimal128, Int64, ObjectId

from docstore import emit

NAN = float("nan")
OID = ObjectId("65e6ed200000000000000001")
NIGHT = datetime(2024, 11, 3, 1, 30, tzinfo=ZoneInfo("America/New_York"))

# Each list holds equal keys, of which the first is the `_id`. The lists are in BSON order.
GROUPS = [
    [None],
    [NAN, float("nan"), Decimal128("NaN")],
    [0.0, -0.0, 0],
    [5e-324, numpy.float64(5e-324)],
    [1, 1.0, Int64(1), Decimal128("1.0"), numpy.int64(1), numpy.float32(1)],
    [2.0**53, 2**53],
    [Int64(2**53 + 1), 2**53 + 1],
    ["1", numpy.str_("1")],
    [{"a": 1, "b": 2}, {"a": 1.0, "b": 2}],
    [{"b": 2, "a": 1}],
    [{"a": [1]}, {"a": (1,)}],
    [{"a": [True]}, {"a": (True,)}],
    [{"a": True}],
    [[1, "x"], (1, "x"), (1.0, "x")],
    [b"\x01\0\0\0\0\0\0\0"],
    [Binary(b"\x01\0\0\0\0\0\0\0", 128)],
    [OID, ObjectId(str(OID))],
    [True, numpy.True_],
    [
        datetime(2024, 3, 5),
        date(2024, 3, 5),
        datetime(2024, 3, 5, microsecond=999, tzinfo=timezone.utc),
        numpy.datetime64("2024-03-05"),
    ],
    [datetime(2024, 11, 3, 5, 30), NIGHT],
    [datetime(2024, 11, 3, 6, 30), NIGHT.replace(fold=1)],
]


@pytest.mark.parametrize("options", [{}, {"batchSize": 7}, {"batchSize": 7, "workers": 2}], ids=str)
@pytest.mark.parametrize("step", [1, -1])
def test_keys_are_equal_and_ordered_as_in_mongodb(memory_db, options, step):
    keys = [key for group in GROUPS[::step] for key in group]
    memory_db.places.insert_many([{"at": place % len(keys)} for place in range(2 * len(keys))])
    result = memory_db.places.mapReduce(
        lambda this: emit(keys[this.at], 1), lambda _, ones: sum(ones), **options
    )
    assert [(repr(row["_id"]), row["value"]) for row in result] == [
        (repr(it[0]), 2 * len(it)) for it in GROUPS
    ]


@pytest.mark.parametrize("others", [{}, {"n": 1}])
def test_a_value_keeps_its_own_field_names_after_an_equal_one(memory_db, others):
    names = [1, True, 1.0, 0.0, -0.0, (1,), (True,)]
    memory_db.c.insert_many({"place": place} for place in range(len(names)))
    result = memory_db.c.mapReduce(
        lambda this, emit: emit(None, {**others, names[this.place]: 1}), lambda key, values: repr(values)
    )
    assert result[0]["value"] == repr([{**others, name: 1} for name in names])

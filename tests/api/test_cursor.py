import bson
import pytest
from pymongo.errors import ExecutionTimeout, InvalidOperation, OperationFailure


def ids(documents):
    return [document["_id"] for document in documents]


@pytest.fixture
def numbers(db):
    db.numbers.insert_many({"_id": n, "odd": n % 2} for n in range(1200))
    return db.numbers


def test_sort_skip_limit_and_projection(numbers):
    cursor = numbers.find({}, ["odd"]).sort([("odd", -1), "_id"]).skip(1).limit(-2)
    assert cursor.to_list() == [{"_id": 3, "odd": 1}, {"_id": 5, "odd": 1}]
    assert ids(numbers.find(sort={"odd": 1, "_id": -1}, limit=1)) == [1198]
    assert ids(numbers.find({"odd": 1}, skip=598)) == [1197, 1199]
    assert numbers.find_one(7, {"_id": False}) == {"odd": 1}
    assert numbers.count_documents({"odd": 1}, skip=595, limit=3) == 3


def test_indexing(numbers):
    assert numbers.find().skip(2)[3]["_id"] == 5
    assert ids(numbers.find()[2:4]) == [2, 3]
    assert ids(numbers.find()[2:2]) == []
    for bad in (1200, -1, slice(3, 2), slice(0, 4, 2)):
        with pytest.raises(IndexError):
            numbers.find()[bad]


def test_life_of_a_cursor(numbers):
    cursor = numbers.find().batch_size(2)
    assert ids(cursor.to_list(3)) == [0, 1, 2] and cursor.retrieved == 4
    with pytest.raises(InvalidOperation):
        cursor.limit(1)
    assert cursor.clone().next()["_id"] == 0
    assert len(list(cursor)) == 1197 and not cursor.alive
    assert ids(cursor.rewind().limit(1)) == [0]
    assert numbers.find({"_id": {"$lt": 2}}).distinct("odd") == [0, 1]


def test_raw_batches(numbers):
    batches = list(numbers.find_raw_batches(batch_size=700))
    assert [len(bson.decode_all(batch)) for batch in batches] == [700, 500]


@pytest.mark.parametrize("filter", [{}, {"odd": 1}, {"_id": {"$gte": 100}}])
@pytest.mark.parametrize(
    "change",
    [
        lambda c: c.insert_many({"odd": 1} for _ in range(10)),
        lambda c: c.update_many({}, {"$inc": {"odd": 1}}),
        lambda c: c.delete_many({"_id": {"$gt": 5}}),
        lambda c: c.drop(),
        lambda c: (c.rename("other"), c.database.other.delete_many({})),
    ],
)
def test_cursor_keeps_its_view_under_writes(numbers, filter, change):
    expected = list(numbers.find(filter))
    cursor = numbers.find(filter)
    first = next(cursor)
    change(numbers)
    assert [first, *cursor] == expected


def test_time_limit(memory_db):
    memory_db.c.insert_many({"a": list(range(50))} for _ in range(5000))
    with pytest.raises(ExecutionTimeout):
        list(memory_db.c.find({"a": {"$mod": [100, 99]}}).max_time_ms(1))


@pytest.mark.parametrize("option", ["skip", "limit", "batch_size"])
def test_none_is_not_a_count(memory_db, option):
    with pytest.raises(TypeError, match=option):
        memory_db.c.find(**{option: None})


@pytest.mark.parametrize(("option", "code"), [({"limit": 0}, 15958), ({"skip": -1}, 5107200)])
def test_count_documents_fails_as_its_pipeline_would(memory_db, option, code):
    with pytest.raises(OperationFailure) as caught:
        memory_db.c.count_documents({}, allowDiskUse=True, **option)
    assert caught.value.code == code

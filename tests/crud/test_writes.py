from collections import OrderedDict

import bson
import pytest
from bson import ObjectId, Timestamp
from bson.errors import InvalidDocument
from bson.raw_bson import RawBSONDocument
from pymongo import DeleteMany, DeleteOne, InsertOne, ReplaceOne, ReturnDocument, UpdateMany, UpdateOne
from pymongo.errors import (
    BulkWriteError,
    ClientBulkWriteException,
    DocumentTooLarge,
    DuplicateKeyError,
    OperationFailure,
    WriteError,
)

from docstore.crud.write import replace_all


def ids(collection):
    return [document["_id"] for document in collection.find()]


def nested(depth):
    document = {}
    for _ in range(depth - 1):
        document = {"a": document}
    return document


def test_insert_gives_ids_and_stores_a_copy(db):
    document = {"tags": ("a",)}
    result = db.c.insert_one(document)
    assert isinstance(result.inserted_id, ObjectId) and document["_id"] == result.inserted_id
    document["tags"] = "changed"
    assert list(db.c.find_one().items()) == [("_id", result.inserted_id), ("tags", ["a"])]


def test_insert_many_takes_any_iterable_of_any_mapping(db):
    documents = [OrderedDict(_id={"k": 1}), RawBSONDocument(bson.encode({"raw": 1})), {"_id": 2.5}]
    assert db.c.insert_many(iter(documents)).inserted_ids == [{"k": 1}, 2.5]
    assert isinstance(db.c.find_one({"raw": 1})["_id"], ObjectId)
    for bad in ([], {"a": 1}, [1], None):
        with pytest.raises(TypeError):
            db.c.insert_many(bad)


def test_empty_timestamp_becomes_the_time(memory_db):
    memory_db.c.insert_one({"at": Timestamp(0, 0)})
    assert memory_db.c.find_one()["at"].time > 0


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(("ordered", "refused"), [(True, [900]), (False, [900, 901, 2500, 2999])])
def test_insert_many_reports_each_refusal(db, indexed, ordered, refused):
    if indexed:
        db.c.create_index("n")
    documents = [{"_id": n, "n": n} for n in range(3000)]
    for position, bad in ((900, 5), (901, [1]), (2500, 2499.0), (2999, 0)):
        documents[position]["_id"] = bad
    with pytest.raises(BulkWriteError) as caught:
        db.c.insert_many(documents, ordered=ordered)
    details = caught.value.details
    assert [error["index"] for error in details["writeErrors"]] == refused
    assert details["writeErrors"][0]["op"] is documents[900]
    assert ids(db.c) == [n for n in range(900 if ordered else 3000) if n not in refused]
    assert details["nInserted"] == db.validate_collection("c")["nrecords"] == len(ids(db.c))


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda: {"text": "x" * 2**24}, DocumentTooLarge, "16 MiB"),
        (lambda: nested(101), OperationFailure, "100 levels"),
        (lambda: nested(50_000), OperationFailure, "100 levels"),
        (lambda: {"a": {1, 2}}, InvalidDocument, "set"),
        (lambda: {"a": 2**64}, OverflowError, "8-byte"),
    ],
)
def test_document_beyond_bson_stores_nothing(db, make, error, cause):
    with pytest.raises(error, match=cause):
        db.c.insert_many([{"fine": 1}, make()])
    assert db.list_collection_names() == []


def test_update_past_the_limits_changes_nothing(db):
    db.c.insert_many([{"_id": 1, "text": "x" * (2**24 - 100)}, {"_id": 2, **nested(100)}])
    with pytest.raises(WriteError, match="16 MiB"):
        db.c.update_one({"_id": 1}, {"$set": {"more": "y" * 200}})
    with pytest.raises(WriteError, match="100 levels"):
        db.c.update_one({"_id": 2}, {"$set": {"more": nested(100)}})
    with pytest.raises(OperationFailure, match="100 levels"):
        db.c.find_one(nested(50_000))
    assert db.c.count_documents({"more": {"$exists": False}}) == 2


def test_update_results(db):
    db.c.insert_many([{"_id": 1, "a": 1}, {"_id": 2, "a": 2}])
    result = db.c.update_many({}, {"$set": {"a": 2}})
    assert result.raw_result == {"n": 2, "nModified": 1, "ok": 1.0, "updatedExisting": True}
    result = db.c.replace_one({"_id": 3}, {"b": 1}, upsert=True)
    assert (result.matched_count, result.modified_count, result.upserted_id) == (0, 0, 3)
    db.c.update_one({}, {"$set": {"last": True}}, sort={"_id": -1})
    assert db.c.find_one({"last": True})["_id"] == 3
    assert (db.c.delete_one({"a": 2}).deleted_count, db.c.delete_many({}).deleted_count) == (1, 2)


def test_arguments_are_checked_as_in_pymongo(memory_db):
    with pytest.raises(ValueError):
        memory_db.c.update_one({}, {"a": 1})
    with pytest.raises(ValueError):
        memory_db.c.replace_one({}, {"$set": {"a": 1}})
    with pytest.raises(TypeError):
        memory_db.c.delete_many(None)
    with pytest.raises(TypeError):
        memory_db.c.find_one_and_delete(None)


def test_find_and_modify(db):
    db.c.insert_many([{"_id": 1, "p": 1}, {"_id": 2, "p": 5}])
    assert db.c.find_one_and_update({}, {"$inc": {"p": 1}}, ["p"], [("p", -1)]) == {"_id": 2, "p": 5}
    after = db.c.find_one_and_replace({"_id": 3}, {"p": 0}, upsert=True, return_document=ReturnDocument.AFTER)
    assert after == db.c.find_one_and_delete({}, sort=[("p", 1)]) == {"_id": 3, "p": 0}
    assert db.c.find_one_and_delete({"_id": 3}) is None
    with pytest.raises(DuplicateKeyError):
        db.c.find_one_and_update({"_id": 1, "p": 9}, {"$set": {"q": 1}}, upsert=True)


def test_find_and_modify_is_undone_when_its_projection_fails(db):
    db.c.insert_one({"_id": 1, "p": 1})
    with pytest.raises(OperationFailure):
        db.c.find_one_and_update({}, {"$set": {"p": 0}}, {"q": {"$divide": [1, "$p"]}}, return_document=True)
    assert db.c.find_one() == {"_id": 1, "p": 1}


def test_bulk_write(db):
    result = db.c.bulk_write(
        [
            *(InsertOne({"_id": n}) for n in range(4)),
            UpdateMany({"_id": {"$lt": 2}}, {"$set": {"a": 1}}),
            DeleteOne({"a": 1}),
            ReplaceOne({"_id": 9}, {"b": 1}, upsert=True),
            UpdateOne({"_id": 1}, {"$set": {"a": 1}}),
            DeleteMany({"_id": {"$in": [2, 3]}}),
        ]
    )
    counts = (result.inserted_count, result.matched_count, result.modified_count, result.deleted_count)
    assert (counts, result.upserted_ids, ids(db.c)) == ((4, 3, 2, 3), {6: 9}, [1, 9])


@pytest.mark.parametrize(
    ("ordered", "errors", "left"), [(True, [(1, 14)], [1]), (False, [(1, 14), (2, 11000)], [1, 2])]
)
def test_bulk_write_errors(db, ordered, errors, left):
    first = InsertOne({"_id": 1, "a": "x"})
    with pytest.raises(BulkWriteError) as caught:
        db.c.bulk_write([first, UpdateOne({}, {"$inc": {"a": 1}}), first, InsertOne({"_id": 2})], ordered)
    assert [(error["index"], error["code"]) for error in caught.value.details["writeErrors"]] == errors
    assert ids(db.c) == left


def test_client_bulk_write(client):
    first = InsertOne({"_id": 1}, namespace="x.a")
    upsert = UpdateOne({"_id": 2}, {"$set": {"v": 1}}, upsert=True, namespace="y.b")
    result = client.bulk_write([first, upsert], verbose_results=True)
    assert (result.inserted_count, result.upserted_count, result.update_results[1].upserted_id) == (1, 1, 2)
    with pytest.raises(ClientBulkWriteException) as caught:
        client.bulk_write([DeleteOne({}, namespace="y.b"), first])
    assert (caught.value.write_errors[0]["idx"], caught.value.partial_result.deleted_count) == (1, 1)


def test_client_bulk_write_reports_each_request(client):
    client.x.a.insert_one({"_id": 1})
    requests = [InsertOne({"_id": n, "text": "x"}, namespace="x.a") for n in range(3)]
    with pytest.raises(ClientBulkWriteException) as caught:
        client.bulk_write(requests, ordered=False, verbose_results=True)
    assert caught.value.write_errors[0]["op"] == {"insert": 0, "document": {"_id": 1, "text": "x"}}
    assert list(caught.value.partial_result.insert_results) == [0, 2]


def test_bulk_write_command(client):
    operations = [{"insert": 0, "document": {"_id": 1}}, {"delete": 0, "filter": {}}]
    reply = client.admin.command("bulkWrite", ops=operations, nsInfo=[{"ns": "x.a"}])
    assert (reply["nInserted"], reply["nDeleted"], len(reply["cursor"]["firstBatch"])) == (1, 1, 2)


def test_current_date_always_counts_as_modified(memory_db):
    memory_db.c.insert_one({})
    assert all(memory_db.c.update_one({}, {"$currentDate": {"at": True}}).modified_count for _ in range(50))


def test_validator(memory_db):
    validator = {"$jsonSchema": {"required": ["name"]}}
    users = memory_db.create_collection("users", validator=validator)
    assert users.options() == {"validator": validator}
    with pytest.raises(WriteError) as caught:
        users.insert_one({})
    assert caught.value.code == 121
    users.insert_one({"_id": 1}, bypass_document_validation=True)
    assert ids(users) == [1]


def test_replace_all_may_read_its_target_and_is_atomic(db):
    db.c.create_index("n", unique=True)
    db.c.insert_many({"_id": n, "n": n} for n in range(3))
    replace_all(db._store, db.c._namespace, (each for each in db.c.find() if each["n"]))
    with pytest.raises(DuplicateKeyError):
        replace_all(db._store, db.c._namespace, [{"n": 7}, {"n": 7}])
    assert ids(db.c) == [1, 2] and db.validate_collection("c")["valid"]

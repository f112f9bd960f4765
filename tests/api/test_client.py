import socket
import uuid
from collections import OrderedDict
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import pymongo
import pytest
from bson import CodecOptions, DBRef, Decimal128
from bson.codec_options import TypeCodec, TypeRegistry
from bson.raw_bson import RawBSONDocument
from pymongo import CursorType, WriteConcern
from pymongo.errors import (
    CollectionInvalid,
    ConfigurationError,
    InvalidName,
    InvalidOperation,
    InvalidURI,
    OperationFailure,
)

import docstore
from docstore.storage import Store


def test_each_client_without_a_path_is_empty():
    docstore.MongoClient("localhost").test.c.insert_one({})
    assert docstore.MongoClient("localhost").list_database_names() == []


def test_file_outlives_its_client(tmp_path):
    with docstore.connect(tmp_path / "s.db", db="shop") as db:
        db.c.insert_one({"_id": 1})
    with pytest.raises(InvalidOperation):
        db.c.find_one()
    with docstore.MongoClient(path=str(tmp_path / "s.db")) as client:
        assert client.shop.c.find_one() == {"_id": 1}


@pytest.mark.parametrize("uri", ["mongodb://", "sqlite:///hits", "http://localhost"])
def test_malformed_uri_is_refused(uri):
    with pytest.raises(InvalidURI):
        docstore.MongoClient(uri)


def test_folder_is_refused(tmp_path):
    with pytest.raises(docstore.StoreError, match="is a folder"):
        docstore.connect(tmp_path)


def test_clients_can_share_a_store():
    store = Store()
    with docstore.MongoClient(path=store) as first:
        first.test.c.insert_one({"_id": 1})
    assert docstore.MongoClient(path=store).test.c.find_one() == {"_id": 1}


def test_uri_gives_the_database_and_options_with_no_network(monkeypatch):
    monkeypatch.delattr(socket, "socket")
    monkeypatch.delattr(socket, "getaddrinfo")
    uri = "mongodb+srv://ann:p%40ss@cluster.example.invalid/shop?w=majority&tlsCAFile=/none.pem&tz_aware=true"
    client = docstore.MongoClient(uri, serverSelectionTimeoutMS=5, username="ann", tls=True)
    assert client.get_database().name == client.get_default_database("other").name == "shop"
    assert client.shop.c.write_concern == WriteConcern("majority") and client.codec_options.tz_aware
    assert client.address == ("cluster.example.invalid", 27017)
    with pytest.raises(ConfigurationError):
        docstore.MongoClient().get_database()


@pytest.mark.parametrize(
    "host", ["hits.db", "HITS.DB3", "hits.jsonl", "./hits", "data/hits", Path("hits"), r"C:\hits"]
)
def test_host_that_looks_like_a_file_is_refused(host):
    with pytest.raises(ConfigurationError, match="path="):
        docstore.MongoClient(host)


def test_mistaken_arguments_are_refused():
    with pytest.raises(ConfigurationError, match="pth"):
        docstore.MongoClient(pth="hits.db")
    with pytest.raises(ConfigurationError, match="not a server"):
        docstore.connect("mongodb://localhost")


def test_tz_aware_and_document_class():
    c = docstore.MongoClient(tz_aware=True, document_class=OrderedDict).test.c
    noon = datetime(2024, 1, 1, 12, tzinfo=timezone(timedelta(hours=2)))
    c.insert_one({"_id": 1, "at": noon, "sub": {}})
    changed = c.find_one_and_update({"at": noon}, {"$set": {"x": 1}})
    for found in (c.find_one({"at": noon}), changed, c.aggregate([]).next()):
        assert found["at"] == noon and type(found["sub"]) is OrderedDict
    assert c.distinct("at") == [noon]
    assert c.with_options(CodecOptions()).find_one()["at"] == datetime(2024, 1, 1, 10)
    assert isinstance(c.with_options(CodecOptions(RawBSONDocument)).find_one(), RawBSONDocument)


def test_uuids_and_custom_types():
    class Money(TypeCodec):
        python_type, bson_type = Decimal, Decimal128
        transform_python = staticmethod(Decimal128)
        transform_bson = staticmethod(Decimal128.to_decimal)

    c = docstore.MongoClient(uuidRepresentation="standard", type_registry=TypeRegistry([Money()])).test.c
    first, second = uuid.uuid4(), uuid.uuid4()
    c.insert_one({"_id": first, "price": Decimal("1.5")})
    c.update_one({"_id": first}, {"$inc": {"price": Decimal("1")}})
    assert c.find_one(first) == {"_id": first, "price": Decimal("2.5")}
    assert c.update_one({"_id": second}, {"$set": {"a": 1}}, upsert=True).upserted_id == second


def test_unacknowledged_writes_report_nothing(memory_db):
    c = memory_db.c.with_options(write_concern=WriteConcern(w=0))
    assert not any(c.insert_one({"_id": 1}).acknowledged for _ in range(2))
    assert c.count_documents({}) == 1


@pytest.mark.parametrize(
    "write",
    [
        lambda c: c.insert_many([{"_id": 1}]),
        lambda c: c.update_one({}, {"$set": {"a": 1}}, upsert=True),
        lambda c: c.update_many({}, {"$no": 1}),
        lambda c: c.delete_one({}),
        lambda c: c.bulk_write([pymongo.InsertOne({})]),
        lambda c: c.find_one_and_update({}, {"$set": {"a": 1}}, upsert=True, return_document=True),
        lambda c: c.database.client.bulk_write([pymongo.InsertOne({}, namespace="test.c")], ordered=False),
    ],
)
def test_the_result_of_an_unacknowledged_write_is_pymongos(write):
    with docstore.patch(), pymongo.MongoClient(w=0) as driver, docstore.MongoClient(w=0) as ours:
        assert repr(write(ours.test.c)) == repr(write(driver.test.c))


def test_create_rename_list_and_drop(client):
    db = client.shop
    db.create_collection("a")
    with pytest.raises(CollectionInvalid):
        db.create_collection("a")
    db.b.old.insert_one({"_id": 1})
    db.b.old.rename("a", dropTarget=True)
    assert db.list_collection_names() == ["a"] and client.list_database_names() == ["shop"]
    assert db.dereference(DBRef("a", 1)) == {"_id": 1}
    db.a.drop()
    db.a.drop()
    db.z.insert_one({})
    client.drop_database(db)
    assert client.list_database_names() == []


def test_names_and_identity(memory_db):
    assert memory_db.a.b == memory_db["a.b"] != docstore.connect()["a.b"]
    assert len({memory_db.a, memory_db.a}) == 1
    assert memory_db.stats.full_name == "test.stats"
    with pytest.raises(InvalidName):
        memory_db["a$b"]
    with pytest.raises(InvalidName):
        memory_db.client["a b"]
    with pytest.raises(TypeError, match="no method 'fnid'"):
        memory_db.c.fnid()
    with pytest.raises(NotImplementedError):
        bool(memory_db.c)


def test_sessions_work_until_ended(memory_db):
    with memory_db.client.start_session() as session:
        memory_db.c.insert_one({"_id": 1}, session=session)
        assert memory_db.c.find_one(session=session) == {"_id": 1}
    with pytest.raises(InvalidOperation):
        memory_db.c.delete_many({}, session=session)


@pytest.mark.parametrize(
    "use",
    [
        lambda db: db.client.start_session(snapshot=True),
        lambda db: db.c.watch(),
        lambda db: db.system.buckets.c.count_documents({}),
        lambda db: db.c.list_search_indexes(),
        lambda db: db.c.find(cursor_type=CursorType.TAILABLE),
        lambda db: db.c.find().min([("a", 1)]).next(),
    ],
)
def test_what_is_missing_says_so(memory_db, use):
    with pytest.raises(OperationFailure, match="docstore does not support"):
        use(memory_db)
    assert memory_db.list_collection_names() == []


def test_connect_takes_a_time_zone():
    zone, noon = ZoneInfo("Asia/Tokyo"), datetime(2024, 3, 1, 12)
    for options, hour in ({"tz_aware": True}, 12), ({"tzinfo": zone}, 21):
        db = docstore.connect(**options)
        db.hits.insert_one({"date": noon})
        assert db.hits.find_one()["date"] == noon.replace(tzinfo=timezone.utc)
        rows = db.hits.mapReduce(lambda this: docstore.emit(this.date.hour, 1), lambda key, ones: sum(ones))
        assert list(rows) == [{"_id": hour, "value": 1}]
    with pytest.raises(ValueError, match="tz_aware"):
        docstore.connect(tz_aware=False, tzinfo=zone)


def test_collections_complete_as_attributes(db):
    db.hits.insert_one({})
    assert "hits" in dir(db) and db._ipython_key_completions_() == ["hits"]

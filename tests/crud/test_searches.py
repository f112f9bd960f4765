"""`$text` and geo queries beyond the recorded cases: older stores, large shapes and a real model."""

import math

import mongoengine
import pytest
from pymongo.errors import WriteError

import docstore
from docstore.crud.index import Index
from docstore.crud.index_rules import checked_spec
from docstore.crud.settings import settings_of
from docstore.storage import Namespace, Store


def unchecked_store(path, documents, key, **stored_options):
    """A store from before writes were checked against text and geo indexes."""
    with docstore.MongoClient(path=path) as client:
        client.test.things.insert_many(documents)
    store = Store(path)
    with store.write() as transaction:
        table = transaction.table(Namespace("test", "things"))
        spec = checked_spec({"key": key, "name": "old"}) | stored_options
        settings_of(table).with_index(Index(1, spec)).save(table)
    store.close()
    return docstore.MongoClient(path=path)


def test_malformed_points_in_an_older_store_are_skipped_and_can_be_mended(tmp_path):
    documents = [{"_id": 1, "at": [0, 99]}, {"_id": 2, "at": "here"}, {"_id": 3, "at": [1, 1]}]
    with unchecked_store(tmp_path / "store.db", documents, {"at": "2dsphere"}) as client:
        things, near = client.test.things, {"at": {"$nearSphere": [0, 0]}}
        things.create_index([("at", "2dsphere")], name="old")
        assert things.distinct("_id", near) == [3]
        assert things.distinct("_id", {"at": {"$geoWithin": {"$centerSphere": [[0, 0], 4]}}}) == [3]
        assert things.update_many({}, {"$set": {"seen": True}}).modified_count == 3
        with pytest.raises(WriteError, match="Can't extract geo keys"):
            things.update_one({"_id": 1}, {"$set": {"at": [0, 98]}})
        things.update_one({"_id": 1}, {"$set": {"at": [0, 9]}})
        assert [thing["_id"] for thing in things.find(near)] == [3, 1]


def test_unknown_languages_in_an_older_store_stop_no_search_or_write(tmp_path):
    documents = [{"_id": 1, "t": "tea", "language": "en-GB"}, {"_id": 2, "t": "tea"}]
    with unchecked_store(tmp_path / "store.db", documents, {"t": "text"}, default_language="czech") as client:
        things = client.test.things
        things.insert_one({"_id": 3, "t": "green tea"})
        assert things.update_many({}, {"$set": {"seen": True}}).modified_count == 3
        assert things.distinct("_id", {"$text": {"$search": "tea"}}) == [2, 3]


def circle(radius, corners):
    turns = (math.tau * corner / corners for corner in range(corners))
    ring = [[radius * math.cos(turn), radius * math.sin(turn)] for turn in turns]
    return {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}


@pytest.mark.timeout(30)  # Comparing every two edges would take minutes.
def test_polygons_with_thousands_of_edges(memory_db):
    zones = memory_db.zones
    zones.create_index([("area", "2dsphere")])
    zones.insert_one({"area": circle(5, 3_000)})
    counts = [
        zones.count_documents({"area": {"$geoWithin": {"$geometry": circle(radius, 3_000)}}})
        for radius in (4, 6)
    ]
    assert counts == [0, 1]


@pytest.mark.parametrize(("metres_east", "is_inside"), [(0.5, True), (1.5, False)])
def test_a_polygon_one_metre_wide(memory_db, metres_east, is_inside):
    north, east = 1 / 111_319, 1 / 111_319 / math.cos(math.radians(50))
    ring = [[10, 50], [10 + east, 50], [10 + east, 50 + north], [10, 50 + north], [10, 50]]
    memory_db.spots.insert_one({"at": [10 + metres_east * east, 50 + north / 2]})
    region = {"$geometry": {"type": "Polygon", "coordinates": [ring]}}
    assert memory_db.spots.count_documents({"at": {"$geoWithin": region}}) == is_inside


def test_a_mongoengine_model_searches():
    class Cafe(mongoengine.Document):
        name = mongoengine.StringField()
        at = mongoengine.PointField()
        meta = {"indexes": ["$name"], "db_alias": "searches"}  # noqa: RUF012

    with docstore.patch():
        mongoengine.connect("searches", alias="searches", uuidRepresentation="standard")
        try:
            for name, longitude in [("Teas and cakes", 2), ("Tea", 3), ("Coffee", 1)]:
                Cafe(name=name, at=[longitude, 0]).save()
            best = Cafe.objects.search_text("tea").order_by("$text_score")
            assert [(cafe.name, cafe.get_text_score()) for cafe in best] == [
                ("Tea", 1.1),
                ("Teas and cakes", 0.75),
            ]
            near = Cafe.objects(at__near=[0, 0], at__max_distance=250_000)
            assert [cafe.name for cafe in near] == ["Coffee", "Teas and cakes"]
        finally:
            mongoengine.disconnect("searches")

import asyncio
import socket
import unittest
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import mongoengine
import pymongo
import pytest
from pymongo import AsyncMongoClient, MongoClient
from pymongo.errors import ConfigurationError

import docstore


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    attempts = []

    def refuse(*args, **kwargs):
        attempts.append(args)
        raise OSError("no network in this test")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert not attempts


def is_patched():
    return isinstance(MongoClient("localhost", 1, connect=False), docstore.MongoClient)


def insert(number=1, *address):
    """With a client of its own, as application code has. Gives every number stored so far."""
    assert is_patched()
    with MongoClient(*address) as client:
        client.test.things.insert_one({"_id": number})
        return client.test.things.distinct("_id")


def test_a_client_is_of_both_classes_and_keeps_its_options():
    with docstore.patch():
        client = pymongo.MongoClient("mongodb://user:secret@db.invalid/shop?tz_aware=true", maxPoolSize=5)
    assert isinstance(client, docstore.MongoClient)
    assert isinstance(client, MongoClient)
    orders = client.get_default_database().orders
    orders.insert_one({"at": datetime(2010, 1, 20)})
    assert orders.find_one()["at"] == datetime(2010, 1, 20, tzinfo=timezone.utc)
    assert orders.full_name == "shop.orders"


@docstore.patch()
def test_clients_of_one_address_share_a_store_that_outlives_them():
    insert(1)
    insert(2, "mongodb://LOCALHOST:27017/any?retryWrites=false")
    assert insert(3, "127.0.0.1", 27017) == [1, 2, 3]
    assert insert(4, "localhost", 27018) == [4]
    assert insert(5, "orders.db") == [5]
    assert insert(6, "mongodb+srv://cluster.example.invalid") == [6]


@docstore.patch()
def test_threads_share_the_patch():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(insert, range(8)))
    assert insert(8) == list(range(9))


class ShopClient(MongoClient):
    PORT = 27018

    def __init__(self, shop):
        self.shop = shop
        super().__init__(appname=shop)

    def get_database(self):
        return super().get_database(self.shop)


@docstore.patch()
def test_a_subclass_keeps_its_own_methods():
    client = ShopClient("test")
    assert isinstance(client, ShopClient)
    client.get_database().things.insert_one({"_id": 1})
    assert insert(2, "localhost", 27018) == [1, 2]


def test_patches_nest_and_restore_everything():
    before = dict(vars(MongoClient)), dict(vars(AsyncMongoClient))
    with docstore.patch():
        insert(1)
        with pytest.raises(ZeroDivisionError), docstore.patch():
            assert insert(2) == [2]
            raise ZeroDivisionError
        assert insert(3) == [1, 3]
    assert (dict(vars(MongoClient)), dict(vars(AsyncMongoClient))) == before
    assert type(MongoClient("localhost", 1, connect=False)) is MongoClient


@docstore.patch()
def test_an_asynchronous_client_is_refused():
    with pytest.raises(ConfigurationError, match="docstore_uri"):
        AsyncMongoClient()


def test_each_call_of_a_decorated_function_starts_empty():
    decorated = docstore.patch()(insert)
    assert (decorated(1), decorated(2), decorated.__name__) == ([1], [2], "insert")
    assert not is_patched()


def test_the_patch_lasts_through_coroutines_and_generators():
    @docstore.patch()
    async def coroutine():
        await asyncio.sleep(0)
        return insert(1)

    @docstore.patch()
    def generator():
        yield insert(1)
        yield insert(2)

    @docstore.patch()
    async def async_generator():
        yield insert(1)
        yield insert(2)

    async def collect():
        return [item async for item in async_generator()]

    assert asyncio.run(coroutine()) == [1]
    assert list(generator()) == asyncio.run(collect()) == [[1], [1, 2]]
    assert not is_patched()


@pytest.fixture
def seeded():
    insert(3)


@docstore.patch()
class TestPytestClass:
    @classmethod
    def setup_class(cls):
        insert(0, "shared")

    def setup_method(self):
        insert(1)

    def teardown_method(self, method):
        assert insert(9)[0] == 1
        assert method.__name__.startswith("test")

    @pytest.fixture(autouse=True)
    def _also(self):
        insert(2)

    @pytest.mark.parametrize("number", [4, 5])
    def test_set_up_and_fixtures_share_a_fresh_store(self, seeded, number):
        assert insert(number) == [1, 2, 3, number]
        assert insert(number, "shared")[0] == 0


def test_a_unittest_class():
    seen = []

    class Base(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            insert(0, "shared")

        def setUp(self):
            insert(1)
            self.addCleanup(lambda: seen.append(insert(9)))

        def test_inherited(self):
            seen.append(insert(2, "shared"))

    @docstore.patch()
    class Case(Base):
        def test_own(self):
            insert(3)

    result = unittest.defaultTestLoader.loadTestsFromTestCase(Case).run(unittest.TestResult())
    assert result.errors == result.failures == []
    assert seen == [[0, 2], [1, 9], [1, 3, 9]]
    assert not is_patched()


@docstore.patch()
def test_mongoengine_connects_as_it_always_does():
    class PatchedPost(mongoengine.Document):
        tags = mongoengine.ListField(mongoengine.StringField())

    mongoengine.connect("blog", uuidRepresentation="standard")
    try:
        PatchedPost(tags=["a", "b"]).save()
        PatchedPost(tags=["a"]).save()
        assert PatchedPost.objects.item_frequencies("tags") == {"a": 2, "b": 1}
    finally:
        mongoengine.disconnect()
    assert MongoClient().blog.patched_post.count_documents({}) == 2

"""PyMongo 3.13's signatures and return values, on docstore's collections and on wrapped ones."""

import inspect

import mongomock
import pytest
from bson import SON, Code

import docstore

MAP = Code("function () { emit(this.tag, weight); }", {"weight": 1})
REDUCE = Code("function (key, values) { return Array.sum(values); }")
ROWS = [{"_id": "a", "value": 2}, {"_id": "b", "value": 1}]


@pytest.fixture(params=[docstore.MongoClient, mongomock.MongoClient], ids=["docstore", "wrapped"])
def posts(request):
    posts = docstore.wrap(request.param().test.posts)
    posts.insert_many([{"tag": tag} for tag in "aba"])
    return posts


@pytest.mark.parametrize(
    ("method", "signature"),
    [
        ("map_reduce", "map, reduce, out, full_response=False, session=None, **kwargs"),
        ("inline_map_reduce", "map, reduce, full_response=False, session=None, **kwargs"),
    ],
)
def test_signature(posts, method, signature):
    parameters = inspect.signature(getattr(posts, method)).parameters.values()
    assert ", ".join(str(it.replace(annotation=it.empty)) for it in parameters) == signature


@pytest.mark.parametrize(
    ("out", "db", "result"),
    [
        ("rows", "test", "rows"),
        ({"merge": "rows"}, "test", "rows"),
        (SON([("replace", "rows"), ("db", "other")]), "other", {"db": "other", "collection": "rows"}),
    ],
)
def test_map_reduce_gives_the_collection_or_the_reply(posts, out, db, result):
    rows = posts.map_reduce(MAP, REDUCE, out)
    assert rows == posts.database.client[db].rows
    assert list(rows.find()) == ROWS
    reply = posts.map_reduce(MAP, REDUCE, out, True)
    assert isinstance(reply, dict)
    assert (reply["result"], reply["ok"], reply["counts"]["emit"]) == (result, 1, 3)


def test_inline_output_gives_the_reply_or_the_rows(posts):
    assert posts.map_reduce(MAP, REDUCE, {"inline": 1})["results"] == ROWS
    assert posts.inline_map_reduce(MAP, REDUCE, full_response=True)["results"] == ROWS
    assert posts.inline_map_reduce(MAP, REDUCE) == ROWS
    assert posts.inline_map_reduce(MAP, REDUCE, query={"tag": "none"}) == []


def test_keywords_are_the_commands_options(posts):
    finalize = Code("function (key, value) { return -value; }")
    rows = posts.inline_map_reduce(MAP, REDUCE, sort=SON([("tag", -1)]), limit=1, finalize=finalize)
    assert rows == [{"_id": "b", "value": -1}]


def test_out_is_a_name_or_a_mapping(posts):
    with pytest.raises(TypeError, match="out"):
        posts.map_reduce(MAP, REDUCE, None)

import mongoengine as me
import pytest
from bson import Code

import docstore

MAP = "function () { this[~tags].forEach((tag) => emit(tag, this[~views])) }"
SUM = "function (key, values) { return Array.sum(values) }"


class Article(me.Document):
    title = me.StringField()
    tags = me.ListField(me.StringField(), db_field="t")
    views = me.IntField(db_field="v")
    meta = {"db_alias": "map_reduce"}  # noqa: RUF012


@pytest.fixture(autouse=True)
def articles():
    me.connect("news", "map_reduce", mongo_client_class=docstore.MongoClient, uuidRepresentation="standard")
    Article(title="one", tags=["a", "b"], views=1).save()
    Article(title="two", tags=["a"], views=10).save()
    Article(tags=["a"], views=100).save()
    yield
    me.disconnect("map_reduce")


def pairs(documents):
    return {document.key: document.value for document in documents}


@pytest.mark.parametrize(
    "output", ["inline", "totals", {"merge": "totals"}, {"replace": "totals", "db": "other"}]
)
def test_map_reduce(output):
    assert pairs(Article.objects(views__lt=100).map_reduce(MAP, SUM, output)) == {"a": 11, "b": 1}


def test_finalize_scope_and_limit():
    finalize = Code("function (key, total) { return total * factor + offset }", {"offset": 0.5})
    result = Article.objects.map_reduce(MAP, SUM, "inline", finalize, limit=2, scope={"factor": 2})
    assert pairs(result) == {"a": 22.5, "b": 2.5}


def test_ordered_rows_lead_back_to_their_documents():
    result = Article.objects.order_by("-views").map_reduce("emit(this._id, 1)", SUM, "ids")
    assert sorted(row.object.views for row in result) == [1, 10, 100]


def test_item_frequencies():
    assert Article.objects.item_frequencies("tags") == {"a": 3, "b": 1}
    assert Article.objects.item_frequencies("tags", normalize=True) == {"a": 0.75, "b": 0.25}
    assert Article.objects.item_frequencies("title") == {"one": 1, "two": 1, None: 1}


def test_where():
    assert [article.views for article in Article.objects.where("this[~views] > 5")] == [10, 100]

import mongoengine as me
import pytest

import docstore


class Author(me.Document):
    name = me.StringField(unique=True)


class Post(me.Document):
    number = me.SequenceField()
    author = me.ReferenceField(Author, reverse_delete_rule=me.CASCADE)
    tags = me.ListField(me.StringField())
    views = me.IntField(default=0)
    meta = {"indexes": ["tags", ("author", "-views")], "ordering": ["-views"]}  # noqa: RUF012


@pytest.fixture
def ann():
    me.connect("blog", mongo_client_class=docstore.MongoClient, uuidRepresentation="standard")
    ann = Author(name="ann").save()
    Post.objects.insert([Post(author=ann, tags=["a", f"t{n}"], views=n) for n in range(3)])
    yield ann
    me.disconnect()


def test_querying(ann):
    assert [post.views for post in Post.objects(tags="a", views__gte=1)] == [2, 1]
    assert Post.objects.only("author")[0].author.name == "ann"
    assert (Post.objects.count(), Post.objects.sum("views"), Post.objects[1:].count(True)) == (3, 3, 2)
    assert sorted(Post.objects.distinct("number")) == [1, 2, 3]
    assert Post.compare_indexes() == {"missing": [], "extra": []}


def test_writing(ann):
    with pytest.raises(me.NotUniqueError):
        Author(name="ann").save()
    assert Post.objects(views=0).update(inc__views=5, push__tags="b") == 1
    post = Post.objects(tags="b").modify(new=True, inc__views=1)
    post.views += 1
    assert post.save().reload().views == 7
    ann.delete()
    assert Post.objects.count() == 0

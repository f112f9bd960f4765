"""JavaScript on columns gives the rows that V8 gives, with the same types and the same order of fields."""

import json
import random
from zoneinfo import ZoneInfo

import bson
import pytest

import docstore
from tests.javascript import natural_jobs as natural
from tests.javascript.natural_jobs import SCOPE, SUM, as_map
from tests.javascript.random_jobs import random_documents, random_map

# It shows what a stored row would hide: undefined, and which fields are int32.
SHOWING = "function (key, values) { return {key: tojson(key), values: values, shown: tojson(values)}; }"


@pytest.fixture(scope="module")
def hits():
    collection = docstore.connect().hits
    collection.insert_many(natural.documents(120))
    return collection


def exactly(rows):
    rows = list(rows)
    return repr(rows), bson.encode({"rows": rows})


def on_both_engines(collection, map, reduce, **options):
    """The result on columns, which has the rows of V8."""
    result = collection.mapReduce(map, reduce, engine="columns", **options)
    assert exactly(result) == exactly(collection.mapReduce(map, reduce, engine="rows", **options)), map
    return result


def compare_random_jobs(seed, count):
    """How many ran on columns."""
    rng, on_columns = random.Random(seed), 0
    for _ in range(count):
        collection, map = docstore.connect().c, random_map(rng)
        collection.insert_many(random_documents(rng))
        try:
            result = collection.mapReduce(map, SHOWING, engine="columns")
        except docstore.MapReduceError as error:
            assert "engine='columns' cannot run this job" in str(error), map
            continue
        assert exactly(result) == exactly(collection.mapReduce(map, SHOWING, engine="rows")), map
        on_columns += "map in V8" not in result.plan.reason
    return on_columns


def test_generated_maps_give_the_rows_of_v8():
    assert compare_random_jobs(seed=24, count=32) >= 12


@pytest.mark.parametrize("start", range(0, len(natural.KEYS), 13))
def test_natural_keys_are_translated(hits, start):
    keys = enumerate(natural.KEYS[start : start + 13])
    result = on_both_engines(
        hits, as_map("".join(f"emit({n}, {key});" for n, key in keys)), SHOWING, scope=SCOPE
    )
    assert "map in V8" not in result.plan.reason


@pytest.mark.parametrize("body", natural.BODIES + natural.OTHER_BODIES)
def test_natural_maps_run_on_columns(hits, body):
    result = on_both_engines(hits, as_map(body), SUM, scope=SCOPE)
    assert ("map in V8" in result.plan.reason) == (body in natural.OTHER_BODIES)


@pytest.mark.parametrize(("body", "reduce", "finalize"), natural.WHOLE_JOBS)
def test_natural_jobs_run_on_columns(hits, body, reduce, finalize):
    on_both_engines(hits, as_map(body), reduce, **({"finalize": finalize} if finalize else {}))


@pytest.mark.parametrize(
    ("values", "is_aggregate"),
    [
        ([1, 2, 3], True),
        ([0.0, 0.5], True),
        ([-0.0, -0.0], False),
        ([1, "2", 3], False),
        ([True], False),
        ([bson.Int64(1)], False),
        ([None, None], False),
        ([[1], [2]], False),
    ],
)
def test_a_fold_is_an_aggregate_only_where_it_gives_what_reduce_would(memory_db, values, is_aggregate):
    memory_db.c.insert_many({"v": value} for value in values)
    for reduce in (SUM, "function (key, values) { return Math.max(...values); }"):
        assert on_both_engines(memory_db.c, as_map("emit(0, this.v)"), reduce).plan.combine == is_aggregate


def test_undefined_and_null_are_two_keys_in_a_collection_too(hits):
    map = as_map("emit({who: this.visitor}, 1)")
    rows = list(on_both_engines(hits, map, SUM))
    assert [row["_id"] for row in rows] == [{"who": None}, {"who": None}, {"who": "ann"}, {"who": "bob"}]


@pytest.mark.parametrize("zone", [None, ZoneInfo("Asia/Tokyo")])
def test_the_languages_mix(zone):
    hits = docstore.MongoClient(tz_aware=bool(zone), tzinfo=zone).db.hits
    hits.insert_many(natural.documents(40))
    latest = "function (key, values) { return values.reduce((a, b) => (b > a ? b : a)); }"
    on_both_engines(
        hits, as_map("emit(this.date.getHours(), this.date)"), latest, finalize=lambda _, it: str(it)
    )
    on_both_engines(
        hits, as_map("emit(this.status, [this.visitor, this.bytes])"), lambda _, values: repr(values)
    )
    on_both_engines(hits, lambda this, emit: emit(this.date.hour, this.date.replace(microsecond=1)), latest)
    on_both_engines(
        hits, lambda this, emit: emit(this.status, {"n": this.bytes, "pair": (1, 2**40)}), SHOWING
    )
    on_both_engines(hits, lambda this, emit: emit(this.status, this.bytes), SUM)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("emit(Math.random() < 2, 1)", "calls Math.random"),
        ("emit(seen++, 1)", "changes seen"),
        ("emit(0, this[this.page])", "a field whose name is computed"),
        ("emit(this.nobody.name, 1)", "'nobody' is missing or is not an object"),
        ("emit(this.date == this.date, 1)", "compares objects"),
        ("emit('' + {a: this.status}, 1)", "turned into text"),
        ("emit(this.page.match(/\\//).index + this.bytes, 1)", "the index of a match"),
        ("emit(new Date(this.page), 1)", "cannot hold"),
        ("'use strict'; day = 1; emit(day, 1)", "ReferenceError"),
        (
            "function f(t) { while (t.length) t.pop(); } f(this.tags); emit(this.tags, 1)",
            "changes an argument",
        ),
    ],
)
def test_what_columns_cannot_be_sure_of_is_left_to_v8(hits, body, reason):
    with pytest.raises(docstore.MapReduceError, match=reason):
        hits.mapReduce(as_map(body), SUM, scope={"seen": 0}, engine="columns")


@pytest.mark.parametrize(
    ("body", "keys"),
    [
        ("var l = [3, 1, 2]; for (var i = 0; i < l.length; i++) { emit(l[i], 1); l.shift(); }", [2.0, 3.0]),
        ("var o = {n: 1}; for (var i = 0; i < o.n; i++) { emit(i, 1); o.n = 2; }", [0.0, 1.0]),
        ("var l = [3, 1, 2]; l.forEach((x) => { emit(x, 1); l.pop(); })", [1.0, 3.0]),
        ("var l = [3, 1, 2]; for (var i in l) { emit(i, 1); l.pop(); }", ["0", "1"]),
        ("var l = 'a b c'.split(' '); for (var x of l) { emit(x, 1); l.pop(); }", ["a", "b"]),
        ("for (var i = this.text; i >= 0; i--) emit(i, 1)", [0.0, "1"]),
        ("for (var i = this.zero; i < 1; i++) emit(i, 1)", [-0.0]),
    ],
)
def test_a_loop_makes_the_passes_that_it_makes_in_v8(memory_db, body, keys):
    memory_db.c.insert_one({"text": "1", "zero": -0.0})
    assert repr([row["_id"] for row in on_both_engines(memory_db.c, as_map(body), SUM)]) == repr(keys)


def test_a_field_named_get_hides_nothing(memory_db):
    memory_db.c.insert_one({"hits": {"get": 3, "post": 1}})
    result = on_both_engines(memory_db.c, as_map("emit(this.hits.get, this.hits.post)"), SUM)
    assert list(result) == [{"_id": 3.0, "value": 1.0}]


def test_a_job_s_text_never_becomes_python(hits):
    text = "\"]); __import__('os')._exit(1) #\n'"
    quoted = json.dumps(text)
    body = f"var def = {quoted}, None = {{{quoted}: 1}}, js = this; emit(def, None[def] + js.status)"
    assert [row["_id"] for row in on_both_engines(hits, as_map(body), SUM)] == [text]


@pytest.mark.usefixtures("columns_offered")
class TestByDefault:
    def test_an_error_names_its_document(self, hits):
        with pytest.raises(docstore.MapReduceError, match=r"map failed on the document .* TypeError"):
            hits.mapReduce(as_map("emit(this.user.name, 1)"), SUM)

    def test_an_error_in_reduce_names_its_key(self, hits):
        with pytest.raises(docstore.MapReduceError, match=r"reduce failed .* 404.* TypeError"):
            hits.mapReduce(as_map("emit(this.status, 1)"), "function (k, v) { return k == 404 ? k.a.b : 1; }")

    @pytest.mark.parametrize(
        "where",
        [
            "this.bytes > 100 && this.date.getDay() == 5",
            "obj.page.length > 3 ? this.referrer : this.tags.some((t) => t == 'a')",
            "function () { for (const it of this.items) if (it.qty > 2) return true; }",
            "function () { try { return this.user.age; } catch (e) { return false; } }",
            "isLong(this.page)",
        ],
    )
    def test_a_pure_where(self, hits, where):
        isLong = bson.Code("function (text) { return text.length > 7; }")
        hits.database.system.js.replace_one({"_id": "isLong"}, {"value": isLong}, upsert=True)
        query = {"$where": where, "status": 200}
        result = on_both_engines(hits, as_map("emit(this._id, 1)"), SUM, query=query)
        assert 0 < len(result) < 60
        assert [it["_id"] for it in hits.find(query)] == [row["_id"] for row in result]
        assert hits.count_documents(query) == len(result)

    def test_an_impure_where_is_not(self, hits):
        with pytest.raises(docstore.MapReduceError, match=r"\$where calls Math.random"):
            hits.mapReduce(as_map("emit(0, 1)"), SUM, query={"$where": "Math.random() < 2"}, engine="columns")

    def test_an_incremental_report(self, memory_db):
        map, documents = (
            as_map("emit({day: this.date.getDate(), who: this.visitor || 0}, this.bytes)"),
            natural.documents(90),
        )
        for some in (documents[:60], documents[60:]):
            memory_db.c.insert_many(some)
            result = memory_db.c.mapReduce(map, SUM, out="report", incremental=True)
            assert (result.plan.engine, result.counts["input"]) == ("columns", len(some))
        assert exactly(result.find().sort("_id")) == exactly(memory_db.c.mapReduce(map, SUM, engine="rows"))

    def test_files(self, tmp_path, log):
        (path := tmp_path / "access.log").write_text(log(0, 50))
        result = on_both_engines(docstore.files(path), as_map("emit(this.resource.length, this.bytes)"), SUM)
        assert list(result) == [{"_id": 2.0, "value": 45.0}, {"_id": 3.0, "value": 1180.0}]
        names = docstore.files(path).mapReduce(as_map("for (var name in this) emit(name, 1)"), SUM)
        assert {"_id": "bytes", "value": 50.0} in list(names)


def test_many_row_groups(memory_db, in_pieces):
    in_pieces()
    memory_db.c.insert_many(natural.documents(70))
    for body, reduce, finalize in natural.WHOLE_JOBS[::3]:
        on_both_engines(memory_db.c, as_map(body), reduce, **({"finalize": finalize} if finalize else {}))

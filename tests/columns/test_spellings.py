"""Everyday jobs run as columns, however they are written."""

import functools
import operator
import re
from collections import Counter, defaultdict
from datetime import datetime, timedelta

import pytest

import docstore
from examples.hit_log import hits

SLOW_HOUR = 4
STOP_WORDS = {"the", "a"}
WEIGHTS = {"/": 5, "/search": 2}
WORD = re.compile(r"[a-z]+")
ONE = {"count": 1}
TEXTS = [
    "Greatest pizza ever",
    "good  pizza\tselection",
    "",
    "The İstanbul\x1cSTRASSE straße\u00a0a",
    "a a a",
]


@pytest.fixture(scope="module")
def collection():
    with docstore.connect() as db:
        db.hits.insert_many(
            hit
            | {
                "text": TEXTS[n % 5],
                "tags": TEXTS[n % 5].split()[: n % 3],
                "geo": {"country": "ab"[n % 2], "title": "x", "spot": {"day": n % 3}},
                "items": [{"sku": f"s{k}", "count": k + n % 2} for k in range(n % 4)],
                "seconds": n / 8,
                **({"referrer": f"r{n % 4}"} if n % 3 else {}),
            }
            for n, hit in enumerate(hits(300))
        )
        yield db.hits


def names(functions):
    return [function.__name__ for function in functions]


COUNTING_MAPS, NUMBER_MAPS, COUNT_REDUCES, NUMBER_REDUCES, JOBS = [], [], [], [], []


def among(group):
    return lambda function: group.append(function) or function


def job(map):
    return lambda reduce: JOBS.append(pytest.param(map, reduce, id=reduce.__name__)) or reduce


@among(COUNTING_MAPS)
def daily_by_attribute(this):
    key = {"resource": this.resource, "year": this.date.year, "month": this.date.month, "day": this.date.day}
    emit(key, {"count": 1})  # noqa: F821


@among(COUNTING_MAPS)
def daily_by_item(doc, emit):
    date = doc["date"]
    emit(dict(resource=doc["resource"], year=date.year, day=date.day), ONE)  # noqa: C408


@among(COUNTING_MAPS)
def daily_by_get(this):
    docstore.emit((this.get("resource"), this.get("date").date()), value={"count": 1})


@among(COUNTING_MAPS)
def daily_by_yield(this):
    yield f"{this.resource}@{this.date:%Y-%m-%d}", {"count": 1}


@among(COUNTING_MAPS)
def daily_by_replace(this, emit):
    key = {"resource": this.resource}
    key["day"] = this.date.replace(hour=0, minute=0, second=0, microsecond=0)
    emit(key, {"count": 1})


def day_of(moment, *, shift=0):
    moment += timedelta(hours=shift)
    return datetime(moment.year, moment.month, moment.day)


@among(COUNTING_MAPS)
def daily_by_helper(this, emit):
    emit([this.resource, day_of(this.date, shift=2)], {"count": 1})


@among(COUNTING_MAPS)
def weighted_by_branch(this, emit):
    key = {"resource": this.resource, "day": this.date.day}
    if this.resource == "/" and this.date.hour == SLOW_HOUR:
        emit(key, {"count": 5})
    else:
        emit(key, {"count": 1})


@among(COUNTING_MAPS)
def weighted_by_assignment(this, emit):
    count = 1
    if this.resource in ("/", "/about") and 4 <= this.date.hour < 12:
        count += 4
    emit(this.date.strftime("%d"), {"count": count})


@among(COUNTING_MAPS)
def weighted_by_table(this, emit):
    if this.status != 200:
        return
    emit(this.date.weekday(), {"count": WEIGHTS.get(this.resource, 1) * (2 if this.query else 1)})


@among(NUMBER_MAPS)
def words(this, emit):
    for word in this.text.split():
        emit(word, 1)


@among(NUMBER_MAPS)
def words_cleaned(this):
    for word in this["text"].lower().split(sep=" "):
        word = word.strip(".,")
        if not word or word in STOP_WORDS:
            continue
        yield word, 1


@among(NUMBER_MAPS)
def words_by_comprehension(this, emit):
    cleaned = [word.upper() for word in this.text.split() if len(word) > 1]
    for word in cleaned:
        emit(word, 1)


@among(NUMBER_MAPS)
def words_by_generator(this):
    return ((word, 1) for word in WORD.findall(this.text))


@among(NUMBER_MAPS)
def words_by_counter(this, emit):
    for word, count in Counter(re.findall(r"\w+", this.text)).items():
        emit(word, count)


@among(NUMBER_MAPS)
def pairs_of_tags(this, emit):
    for one in this.tags:
        emit(one, 0)
        for other in set(this.tags):
            emit((one, other), 1)


@among(NUMBER_MAPS)
def order_lines(this, emit):
    for line in this.items:
        emit(line.sku, line.count * line["count"])


@among(NUMBER_MAPS)
def nested_fields(this, emit):
    geo = this.geo
    emit((geo.country, geo.title, geo["spot"].day, geo.get("city", "?")), len(this.tags))


@among(NUMBER_MAPS)
def optional_fields(this, emit):
    if "referrer" in this:
        emit(this.referrer, this.bytes)
    emit(this.get("referrer") or this.user, this.seconds)
    emit(getattr(this, "referrer", 0), this.bytes // 1024)


@among(NUMBER_MAPS)
def several_fields(this, emit):
    for name in ("method", "status"):
        emit({"field": name, "value": this[name]}, 1)


@among(NUMBER_MAPS)
def sections(this, emit):
    try:
        section = this.resource[1:].partition("/")[0]
    except AttributeError:
        return
    emit("%s:%d" % (section, this.status // 100), round(this.seconds))  # noqa: UP031


class Report:
    def map(self, this, emit, field="status"):
        emit(this[field], 1)


NUMBER_MAPS.append(Report().map)
NUMBER_MAPS.append(lambda this, emit: [emit(word, 1) for word in this.text.split()])


@among(COUNT_REDUCES)
def sum_of_generator(key, values):
    return {"count": sum(value["count"] for value in values)}


@among(COUNT_REDUCES)
def sum_of_list(key, values):
    return dict(count=sum([value.get("count", 0) for value in values]))  # noqa: C408


@among(COUNT_REDUCES)
def total_in_a_name(key, values):
    total = 0
    for value in values:
        total += value["count"]
    return {"count": total}


@among(COUNT_REDUCES)
def total_in_a_dict(key, values):
    result = {"count": 0}
    for value in values:
        result["count"] = value["count"] + result["count"]
    return result


@among(COUNT_REDUCES)
def total_in_the_first(key, values):
    result = values[0]
    for value in values[1:]:
        for name in value:
            result[name] += value[name]
    return result


@among(COUNT_REDUCES)
def total_in_new_dicts(key, values):
    result = values[0]
    for value in values[1:]:
        result = {"count": result["count"] + value["count"]}
    return result


@among(COUNT_REDUCES)
def total_by_position(key, values):
    total = values[0]["count"]
    for position in range(1, len(values)):
        total += values[position]["count"]
    return {"count": total}


@among(COUNT_REDUCES)
def every_field(key, values):
    return {name: sum(value[name] for value in values) for name in values[0]}


@among(COUNT_REDUCES)
def growing_dict(key, values):
    totals = {}
    for value in values:
        for name, amount in value.items():
            totals[name] = totals.get(name, 0) + amount
    return totals


@among(COUNT_REDUCES)
def default_dict(key, values):
    totals = defaultdict(int)
    for value in values:
        totals["count"] += value["count"]
    return dict(totals)


@among(COUNT_REDUCES)
def mapped(key, values):
    return {"count": sum(map(lambda value: value["count"], values))}  # noqa: C417


@among(COUNT_REDUCES)
def item_getter(key, values):
    return {"count": sum(map(operator.itemgetter("count"), values))}


@among(COUNT_REDUCES)
def folded(key, values):
    return functools.reduce(lambda a, b: {"count": a["count"] + b["count"]}, values)


NUMBER_REDUCES += [
    lambda key, values: sum(values),
    lambda key, values: sum(values, 0.0),
    lambda key, values: max(values),
    lambda key, values: min(value for value in values),
    lambda key, values: values[0],
    lambda key, values: functools.reduce(operator.add, values),
]


@among(NUMBER_REDUCES)
def largest_from_zero(key, values):
    best = 0
    for value in values:
        if value > best:
            best = value
    return best


@among(NUMBER_REDUCES)
def smallest_from_none(key, values):
    best = None
    for value in values:
        if best is None or value <= best:
            best = value
    return best


@among(NUMBER_REDUCES)
def smallest_from_infinity(key, values):
    best = float("inf")
    for value in values:
        best = min(best, value)
    return best


def sum_and_count(this, emit):
    emit(this.resource, {"sum": this.seconds, "count": 1})


@job(sum_and_count)
def mean_by_builtins(key, values):
    return {"count": sum(v["count"] for v in values), "sum": sum(v["sum"] for v in values)}


@job(sum_and_count)
def mean_by_loop(key, values):
    total, count = 0.0, 0
    for value in values:
        total, count = total + value["sum"], count + value["count"]
    return {"sum": total, "count": count}


def as_pair(this):
    yield None, (this.bytes, 1)


@job(as_pair)
def mean_by_unpacking(key, values):
    return sum(size for size, _ in values), sum(count for _, count in values)


@job(as_pair)
def mean_by_zip(key, values):
    sizes, counts = zip(*values, strict=True)
    return sum(sizes), sum(counts)


@job(as_pair)
def mean_by_mapped_zip(key, values):
    return tuple(map(sum, zip(*values, strict=True)))


def traffic(this, emit):
    emit({"status": this.status, "hour": this.date.hour}, {"bytes": this.bytes, "errors": this.status >= 400})


def traffic_by_condition(this, emit):
    value = {"bytes": this.get("bytes") or 0, "errors": 1 if this.status >= 400 else 0}
    emit((this.status, this.date.hour), value)


def traffic_by_update(this, emit):
    value = dict.fromkeys(("bytes", "errors"), 0)
    value.update(bytes=this.bytes, errors=int(this.status >= 400))
    emit(f"{this.status}/{this.date.hour:02}", {**value})


@job(traffic)
@job(traffic_by_condition)
@job(traffic_by_update)
def traffic_by_field(key, values):
    result = {"bytes": 0, "errors": 0}
    for value in values:
        for name in result:
            result[name] += value[name]
    return result


def spans(this, emit):
    emit(this.ip[:6], {"first": this.date, "last": this.date, "size": {"top": this.bytes}, "ip": this.ip})


@job(spans)
def extremes(key, values):
    first = values[0]["first"]
    last, top = values[0]["last"], -1
    for value in values:
        if value["first"] < first:
            first = value["first"]
        last = value["last"] if value["last"] >= last else last
        top = max(value["size"]["top"], top)
    return {"first": first, "last": last, "size": {"top": top}, "ip": values[0]["ip"]}


@pytest.mark.parametrize("map", COUNTING_MAPS, ids=names(COUNTING_MAPS))
def test_maps_that_count(collection, decline_reason, map):
    assert decline_reason(collection, map, sum_of_generator) is None


@pytest.mark.parametrize("map", NUMBER_MAPS, ids=names(NUMBER_MAPS))
def test_maps_that_emit_numbers(collection, decline_reason, map):
    assert decline_reason(collection, map, NUMBER_REDUCES[0]) is None


@pytest.mark.parametrize("reduce", COUNT_REDUCES, ids=names(COUNT_REDUCES))
def test_reduces_of_counts(collection, decline_reason, reduce):
    assert decline_reason(collection, weighted_by_assignment, reduce) is None


@pytest.mark.parametrize("reduce", NUMBER_REDUCES, ids=names(NUMBER_REDUCES))
def test_reduces_of_numbers(collection, decline_reason, reduce):
    assert decline_reason(collection, lambda this, emit: emit(this.status, this.bytes - 500), reduce) is None


@pytest.mark.parametrize(("map", "reduce"), JOBS)
def test_jobs_with_several_figures(collection, decline_reason, map, reduce):
    assert decline_reason(collection, map, reduce) is None


def test_scope_wins_over_the_module_and_closures_are_read(collection, decline_reason):
    def make(weight):
        return lambda this, emit: emit(this.date.hour == SLOW_HOUR, weight)

    for hour in (4, 12):
        assert decline_reason(collection, make(hour), NUMBER_REDUCES[0], scope={"SLOW_HOUR": hour}) is None


@pytest.mark.parametrize(
    "body",
    [
        "for word in this.text.split(): emit(''.join(c for c in word if c.isalpha()), 1)",
        "for word in filter(None, this.text.split(' ')): emit(word, 1)",
        "for match in WORD.finditer(this.text): emit(match.group(), 1)",
        "for place, word in enumerate(this.text.split(), start=1): emit(word, place)",
        "words = this.text.split()\n for pair in zip(words, words[1:]): emit(pair, 1)",
        "words = [w.lower() for w in this.text.split()]\n for word in set(words): emit(word, len(words))",
        "yield from ((word, 1) for word in this.text.split())",
        "import re\n from docstore import emit\n for word in re.split(' +', this.text): emit(word, 1)",
        "emit(any(tag == 'pizza' for tag in this.tags), sum(item.count * 2 for item in this.items))",
        "emit([[a + b for b in this.tags if a != b] for a in this.tags], 1)",
        "emit([tag if tag == 'a' else this.status for tag in this.tags], 1)",
        "emit(max((len(tag) for tag in this.tags if tag == 'none'), default=-1), 1)",
        "emit((hasattr(this, 'referrer'), this.date.timetuple().tm_yday, this.status > Limits.error), 1)",
    ],
)
def test_iterators_comprehensions_and_settings(collection, decline_reason, functions, body):
    source = (
        f"class Limits: error = 400\ndef map(this):\n {body}\ndef reduce(key, values): return sum(values)"
    )
    assert decline_reason(collection, *functions(source, WORD=WORD)) is None


@pytest.mark.parametrize(
    "body",
    [
        "total = Counter()\n for value in values: total.update(value)\n return dict(total)",
        "total = Counter()\n for value in values: total['count'] += value['count']\n return dict(total)",
        "first, *others = values\n for value in others: first['count'] += value['count']\n return first",
    ],
)
def test_counters_and_starred_names(collection, decline_reason, functions, body):
    source = f"def map(this): emit(this.status, dict(count=1))\ndef reduce(key, values):\n {body}"
    assert decline_reason(collection, *functions(source, Counter=Counter)) is None


def test_a_partial(collection, decline_reason):
    assert decline_reason(collection, functools.partial(Report().map, field="ip"), NUMBER_REDUCES[0]) is None


@pytest.mark.parametrize(
    "options",
    [
        {"query": {"status": 200}},
        {"query": {"date": {"$gte": datetime(2024, 3, 5), "$lt": datetime(2024, 3, 9, 1, 30)}}},
        {
            "query": {
                "$or": [{"tags": "pizza"}, {"geo.spot.day": {"$in": [1]}}],
                "referrer": {"$exists": True},
            }
        },
        {"query": {"$nor": [{"resource": {"$regex": "^/s"}}, {"bytes": {"$lte": 1e4}}]}, "limit": 20},
        {"query": {"status": "none"}},
        {"limit": 7},
        {"projection": {"resource": 1, "date": 1}},
        {"projection": {"ip": 0}},
    ],
    ids=str,
)
def test_the_choice_of_input(collection, decline_reason, options):
    assert decline_reason(collection, daily_by_attribute, sum_of_generator, **options) is None

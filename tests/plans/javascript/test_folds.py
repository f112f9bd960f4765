"""JavaScript reduces are combined when they are folds, and then give the rows of one call for each key."""

import math
import random
from datetime import datetime

import pytest
from bson import Code, Decimal128, Int64

import docstore
from docstore.plans.javascript import analyse

MAP = "function () { emit(this.k, this.v) }"
LOOPS = [
    "for (var i = 0; i < vs.length; i++) { var v = vs[i]; STEP }",
    "for (i = 0, size = vs.length; i < size; i += 1) { v = vs[i]; STEP }",
    "for (var i in vs) { const v = vs[i]; STEP }",
    "for (const v of vs) { STEP }",
    "vs.forEach(function (v) { STEP });",
]
FROM_SECOND = [
    "for (let i = 1; i < vs.length; ++i) { let v = vs[i]; STEP }",
    "vs.slice(1).forEach((v) => { STEP });",
]
FAULTY_LOOPS = [
    "for (var i = 0; i < vs.length; i += 2) { var v = vs[i]; STEP }",
    "for (var i = 0; i < vs.length - 1; i++) { var v = vs[i]; STEP }",
    "for (var i = 0; i < vs.length; i++) { var v = vs[i++]; STEP }",
    "vs.forEach(function (v, i) { if (i < 5) { STEP } });",
    "for (const v of vs) { STEP; STEP }",
]

# The kind of value, the start, and the step. R is the running result, X the value, and F the first value.
STEPS = [
    ("number", "0", "R += X"),
    ("number", "0", "R = X + R"),
    ("number", "0", "R += X || 0"),
    ("number", "0", "if (X) R += X"),
    ("number", "null", "R = (R || 0) + X"),
    ("number", "0", "R = Math.max(R, X)"),
    ("number", "Infinity", "if (X < R) R = X"),
    ("number", "F", "R = R > X ? R : X"),
    ("number", "F", "if (R >= X) R = X"),
    ("number", "null", "if (R === null || X > R) R = X"),
    ("number", "undefined", "R = R == null ? X : Math.min(R, X)"),
    ("number", "0", "R = X"),
    ("text", "''", "R += X"),
    ("list", "[]", "R = R.concat(X)"),
    ("list", "[]", "R = [...R, ...X]"),
    ("list", "[]", "R.push(...X)"),
    ("list", "[]", "Array.prototype.push.apply(R, X)"),
    ("list", "[]", "X.forEach((it) => R.push(it))"),
    ("list", "[]", "for (var j = 0; j < X.length; j++) R.push(X[j])"),
    ("counts", "{}", "for (var n in X) R[n] = (R[n] || 0) + X[n]"),
    ("counts", "{}", "for (var n in X) { if (!R[n]) R[n] = 0; R[n] += X[n] }"),
    ("counts", "{}", "for (var n in X) if (n in R) R[n] += X[n]; else R[n] = X[n]"),
    ("counts", "{a: 0, b: 0}", "for (var n in X) R[n] += X[n]"),
    ("counts", "null", "if (!R || X.a > R.a) R = X"),
]
NEAR_MISSES = [
    ("number", "1", "R += X"),
    ("number", "F", "R += X"),
    ("number", "0", "R -= X"),
    ("number", "0", "R++"),
    ("number", "0", "R += X * 2"),
    ("number", "0", "R += X || 1"),
    ("number", "0", "R = Math.max(0, R + X)"),
    ("number", "0", "if (X > 2) R += X"),
    ("number", "0", "if (R < 9) R += X"),
    ("number", "0", "if (X > R) R = X + 1"),
    ("number", "null", "if (!R || X > R) R = X"),
    ("text", "''", "R += X + ','"),
    ("list", "[0]", "R = R.concat(X)"),
    ("list", "[]", "R.push(X)"),
    ("list", "[]", "R = R.concat(X, X)"),
    ("counts", "{}", "for (var n in X) R[n] = (R[n] || 1) + X[n]"),
    ("counts", "{}", "for (var n in X) R[n] = (R[n] || 0) + 1"),
    ("counts", "{a: 1}", "for (var n in X) R[n] = (R[n] || 0) + X[n]"),
]
WHOLE_FOLDS = [
    ("number", "return Array.sum(vs)"),
    ("number", "if (vs.length == 1) return vs[0]; return Array.sum(vs)"),
    ("number", "return vs.reduce((a, b) => a + b)"),
    ("number", "return vs.reduce(function (a, b) { if (b > a) return b; return a })"),
    ("number", "return Math.max.apply(null, vs)"),
    ("number", "return Math.min(...vs)"),
    ("number", "return total(vs)"),
    ("number", "return NumberLong(Array.sum(vs))"),
    ("number", "return vs[0]"),
    ("number", "return vs[vs.length - 1]"),
    ("text", "return vs.join(', ')"),
    ("list", "return [].concat.apply([], vs)"),
    ("list", "return vs.flat()"),
    ("list", "return vs.reduce((a, b) => a.concat(b), [])"),
    ("counts", "return {a: Array.sum(vs.map((v) => v.a)), b: Math.max(...vs.map(({b}) => b)), key: key}"),
    ("counts", "return vs.reduce((x, y) => ({a: x.a + y.a, b: Math.min(x.b, y.b)}))"),
    ("counts", "return vs.reduce((x, y) => { x.a += y.a; return x }, {a: 0})"),
    ("counts", "return vs.reduce((x, y) => { x.a += y.a; return x })"),
    ("counts", "return vs.reduce((x, y) => (y.a >= x.a ? y : x))"),
    ("counts", "var a = 0, b = 0; vs.forEach((v) => { a += v.a; b += v.b }); return {a, b, mean: a / b}"),
    ("counts", "return {a: vs[0].a, b: total(vs.map((v) => v.b))}"),
]
WHOLE_MISSES = [
    ("number", "return vs.length"),
    ("number", "return NumberInt(Array.sum(vs))"),
    ("number", "return Array.avg(vs)"),
    ("number", "var n = Array.sum(vs); return n >= 9 ? n : 0"),
    ("number", "return Math.round(Array.sum(vs) / 10)"),
    ("number", "return Math.max(0, Array.sum(vs))"),
    ("number", "return {total: Array.sum(vs)}"),
    ("number", "if (vs.length == 2) return vs[0]; return Array.sum(vs)"),
    ("number", "return Array.sum(vs.slice(1))"),
    ("number", "return vs.reduce((a, b, i) => a + i)"),
    ("number", "return Math.max(vs)"),
    ("number", "var Array = {sum: (it) => it.length}; return Array.sum(vs)"),
    ("number", "Array.sum = (it) => it.length; return Array.sum(vs)"),
    ("number", "var n = base; for (var v of vs) n += v; return n"),
    ("number", "var n = 0; for (var v of vs) { if (v < 0) break; n += v } return n"),
    ("number", "var n = 0; for (var v in vs) n += v; return n"),
    ("number", "function f() { i++ } n = 0; for (i = 0; i < vs.length; i++) { n += vs[i]; f() } return n"),
    ("list", "return vs.flat().slice(0, 3)"),
    ("list", "var a = [], b = a; vs.forEach((v) => { a.push(...v); b.push(...v) }); return a"),
    ("counts", "var a = 0, b = 0; vs.forEach((v) => { a += v.b; b += v.a }); return {a, b}"),
    ("counts", "var a = 0, b = 0; vs.forEach((v) => { a += v.a; b += a }); return {a, b}"),
    ("counts", "var a = 0, b = 0; vs.forEach((v) => { a += v.a; b += v.b }); return {a: a / b, b}"),
    ("counts", "var r = vs[0]; r.a = 0; vs.forEach((v) => { r.a += v.a }); return r"),
    ("counts", "var a = 0, b = false; for (var v of vs) { a += v.a; if (v.a > 3) b = true } return {a, b}"),
    ("number", "var n = 0; for (v of vs) if (base) { if (zero) n += v; else n++ } else n += v; return n"),
    ("number", "var n = 0, c = 0; for (v of vs) if (c++) { if (c--) n++; else n += v } else n++; return n"),
    ("counts", "var r = {a: 1}; for (var v of vs) for (var n in v) r[n] = r[n] * v[n]; return r"),
    ("counts", "var r = {a: 0}; for (v of vs) { for (n in v) r[n] += v[n]; r.a += v.a } return {a: r.a}"),
    ("counts", "var r = vs[0]; r.a *= 2; return r"),
    ("number", "var n = 0; for (var i = vs.length - 1; i >= 0; i--) n += vs[i]; return n"),
    ("number", "var n = 0; vs.forEach((v, i) => { if (v == null) n += i; else n += v }); return n"),
    ("number", "if (vs.length == 1) return vs[0] || 0; return Array.sum(vs)"),
    ("counts", "var r = vs[0]; for (var v of vs.slice(1)) r.a += v.a; if (r.a) r.c = 1; return r"),
    ("counts", "var r = {}; for (var v of vs) for (var n in v) r[n] = (r[n] || 0) + v[n]; r.c = 1; return r"),
    ("counts", "var r = {}; for (v of vs) for (n in v) if (n in r) r[n] += v[n]; else r[n] = 1; return r"),
    ("counts", "var r = {}; for (v of vs) for (n in v) if (!r[n] || v[n] > r[n]) r[n] = v[n]; return r"),
    ("list", "var r = []; for (var v of vs) r += v; return r"),
    ("counts", "var a = 0; vs.forEach((v) => { a += v.a; v.c.d }); return {a}"),
]
SCOPE = {
    "base": 1,
    "zero": 0,
    "total": Code("function (list) { var n = 0; for (var it of list) n += it; return n }"),
}
AWKWARD = [
    *("7", "x", "", None, True, math.nan, math.inf, -math.inf, Int64(3), Decimal128("2")),
    *(datetime(2020, 1, 1), [1], [], {}, {"a": "1"}, {"constructor": 1}),
]


def as_reduce(body):
    return f"function (key, vs) {{ {body} }}"


def looped(loop, steps):
    """With several steps, each has a field of the value. With one, it has the whole value."""
    fields = [f".f{n}" for n in range(len(steps))] if len(steps) > 1 else [""]
    starts = [start.replace("F", f"vs[0]{field}") for field, (_, start, _) in zip(fields, steps, strict=True)]
    start = "{" + ", ".join(f"f{n}: {it}" for n, it in enumerate(starts)) + "}" if fields[0] else starts[0]
    turn = " ".join(
        step.replace("R", f"r{field}").replace("X", f"v{field}") + ";"
        for field, (*_, step) in zip(fields, steps, strict=True)
    )
    return f"var r = {start}; {loop.replace('STEP', turn)} return r"


def why_not_fold(body):
    return analyse({"map": MAP, "reduce": as_reduce(body)}, SCOPE).why_not_fold


@pytest.mark.parametrize("loop", LOOPS)
def test_each_step_is_proven_in_each_loop_alone_and_as_a_field(loop):
    bodies = [looped(loop, [step] * copies) for step in STEPS for copies in (1, 2)]
    assert {body: why for body in bodies if (why := why_not_fold(body))} == {}


@pytest.mark.parametrize(("_", "body"), WHOLE_FOLDS)
def test_a_fold_is_proven(_, body):
    assert why_not_fold(body) is None


def test_no_near_miss_is_proven():
    bodies = [body for _, body in WHOLE_MISSES]
    bodies += [looped(loop, [step] * copies) for loop in LOOPS for step in NEAR_MISSES for copies in (1, 2)]
    bodies += [looped(loop, [STEPS[0]]) for loop in FAULTY_LOOPS + FROM_SECOND]
    assert [body for body in bodies if not why_not_fold(body)] == []


def test_a_scope_name_hides_a_built_in():
    reduce = as_reduce("return Math.max(...vs)")
    assert analyse(
        {"reduce": reduce}, {"Math": {"max": Code("function (a, b) { return a - b }")}}
    ).why_not_fold


def random_value(rng, kind, oddness):
    if rng.random() < oddness:
        return rng.choice(AWKWARD)
    if isinstance(kind, list):
        return {
            f"f{n}": random_value(rng, it, oddness) for n, it in enumerate(kind) if rng.random() >= oddness
        }
    if kind == "counts":
        return {name: random_value(rng, "number", oddness) for name in "ab" if rng.random() >= oddness}
    if kind == "list":
        return [rng.choice([1, "a", None, [2]]) for _ in range(rng.randrange(3))]
    return rng.choice("abc") if kind == "text" else rng.choice([rng.randint(-4, 4), rng.randint(-9, 9) / 2])


def random_job(rng):
    if rng.random() < 0.3:
        return rng.choice(WHOLE_FOLDS * 2 + WHOLE_MISSES)
    steps = rng.choices(STEPS * 4 + NEAR_MISSES, k=rng.randint(1, 3))
    loop = rng.choice(LOOPS * 6 + FAULTY_LOOPS + FROM_SECOND * 3)
    if loop in FROM_SECOND:
        steps = [(kind, "F", step) for kind, _, step in steps]
    return [kind for kind, *_ in steps] if steps[1:] else steps[0][0], looped(loop, steps)


def outcome(collection, reduce, **options):
    try:
        result = collection.mapReduce(MAP, reduce, scope=SCOPE, **options)
    except docstore.MapReduceError as error:
        return str(error), False
    return repr(result.results).replace("-0.0", "0.0"), result.counts["reduce"] > len(result.results)


def check_random_jobs(seed, count):
    rng, combined = random.Random(seed), 0
    for _ in range(count):
        kind, body = random_job(rng)
        oddness, collection = rng.choice([0, 0.02, 0.04, 0.1]), docstore.connect().c
        documents = [{"k": rng.randrange(2), "v": random_value(rng, kind, oddness)} for _ in range(24)]
        collection.insert_many(documents)
        rows, was_combined = outcome(collection, as_reduce(body), batchSize=rng.randint(2, 8))
        assert rows == outcome(collection, as_reduce(body), combine=False)[0], (body, documents)
        combined += was_combined
    return combined


def test_random_reduces_give_the_rows_of_one_call_for_each_key():
    assert check_random_jobs(seed=1, count=50) > 12


@pytest.mark.parametrize("options", [{}, {"workers": 2}])
@pytest.mark.parametrize("place", [0, 9, 19])
def test_one_string_among_numbers_is_added_as_text(memory_db, place, options):
    memory_db.c.insert_many([{"k": 0, "v": "x" if n == place else 1} for n in range(20)])
    result = memory_db.c.mapReduce(MAP, as_reduce("return Array.sum(vs)"), batchSize=4, **options)
    assert result.results[0]["value"] == f"{place or ''}x" + "1" * (19 - place)


def test_a_joined_list_never_grows_too_long_for_apply(memory_db):
    memory_db.c.insert_many([{"k": 0, "v": [0] * 1000} for _ in range(160)])
    reduce = as_reduce("var all = []; vs.forEach((v) => all.push.apply(all, v)); return all")
    result = memory_db.c.mapReduce(MAP, reduce, finalize="function (k, v) { return v.length }", batchSize=150)
    assert result.results[0]["value"] == 160_000

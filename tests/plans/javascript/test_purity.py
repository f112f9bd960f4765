"""Whether JavaScript is pure is decided from its syntax alone."""

import pytest
from bson import Code

from docstore.plans.javascript import analyse

SUM = "function (key, values) { return Array.sum(values) }"
SCOPE = {
    "n": 0,
    "since": "2020-01-01",
    "flat": {"a": 1},
    "deep": {"a": {"n": 0, "list": []}},
    "list": ["a"],
    "twice": Code("function (x) { return 2 * x }"),
    "lib": {"half": Code("function (x) { return x / 2 }")},
    "count": Code("function () { return ++n }"),
}


def analysis(map, reduce=SUM):
    return analyse({"map": map, "reduce": reduce}, SCOPE)


@pytest.mark.parametrize(
    "map",
    [
        "emit(this.k, twice(lib.half(n)) + flat[this.k] + deep.a.n)",
        "for (i = 0; i < this.tags.length; i++) emit(this.tags[i], 1)",
        "for (name in this) emit(name, 1)",
        "for (tag of this.tags) [1].forEach(function () { emit(tag, 1) })",
        "key = {a: this.a}; key.b = 1; emit(key, 1)",
        "if (this.a) kind = 1; else kind = 2; emit(kind, 1)",
        "var re = /a/g; while ((m = re.exec(this.s)) !== null) emit(m[0], 1)",
        "var n = 0; n++; { let list = []; list.push(n); emit(list, 1) }",
        "this.tags.sort(); this.seen = flat[this.k]; emit(this.tags.map(String).join(), 1)",
        "var day = new Date(this.date); day.setHours(0); if (day > ISODate(since)) emit(day, 1)",
        "var c = {}; this.s.split(' ').forEach((w) => { c[w] = (c[w] || 0) + 1 }); emit(0, c)",
        "var c = {}; (c[this.k] = c[this.k] || []).push(1); emit(0, c)",
        "if (list.indexOf(this.k) >= 0) { this.a.n++; emit(0, {from: deep.a, max: Number.MAX_VALUE}) }",
        "list.forEach(function (it) { var parts = it.split(''); parts.pop(); emit(parts, 1) })",
        "if (Object.prototype.hasOwnProperty.call(this, 'a') && this.a instanceof Date) emit(0, 1)",
        "function f(d) { return d ? f(d - 1) : Math.max.apply(Math, [1]) } emit(f(3), 1)",
        "const {a, b: [c]} = this; emit(`${a}`, c?.d ?? 0)",
        "// print(n++)\nemit('Math.random()', this.print)",
        "function () { var t = {}; t.a = new Set(['a']); return function () { emit(t.a.has(this.k), 1) } }()",
    ],
)
def test_pure_code(map):
    assert analysis(map).why_impure is None


@pytest.mark.parametrize(
    "map",
    [
        "n++",
        "count()",
        "[1].forEach(count)",
        "[n] = [1]",
        "for (n in this);",
        "total = (typeof total == 'undefined' ? 0 : total) + 1",
        "if (this.a) last = this.a; emit(last, 1)",
        "emit(last, 1); last = 1",
        "f(); last = 1; function f() { emit(last, 1) } 0",
        "for (i in this.list); emit(i, 1)",
        "try { this.a.b; x = 1 } catch (e) {} emit(x, 1)",
        "this.a && (x = 1); emit(x, 1)",
        "{ let x = 0 } x++",
        "(function (a = x++) { var x })()",
        "flat.a = 1",
        "delete flat?.a",
        "var it = deep.a; it.n++",
        "var it = this.a || deep; it.n = 1",
        "var {a} = deep; a.n++",
        "var box = {}, same = box; same.it = deep; box.it.n = 1",
        "[deep].forEach((it) => { it.n = 1 })",
        "for (const it of [deep]) it.n = 1",
        "Object.values(deep)[0].n++",
        "Object.assign(flat, this)",
        "(() => deep)().n = 1",
        "try { throw deep } catch (it) { it.n = 1 }",
        "deep.a.list.push(1)",
        "list.sort()",
        "Array.prototype.push.call(list, 1)",
        "[].push.apply(list, [1])",
        "list.forEach((it, i, all) => all.pop())",
        "var tools = {test(it) { it.n = 1 }}; tools.test(deep)",
        "twice.n = 1",
        "function f() { f.n = 1 }",
        "arguments.callee.n = 1",
        "Math.n = 1",
        "var m = Math; m.n = 1",
        "Array = 1",
        "Array.prototype.n = 1",
        "this.constructor.n = 1",
        "this['__proto__'].n = 1",
        "[].map.n = 1",
        "var c = {}, it = c[this.word]; it.n = 1",
        "(function () { this.x = 1 })()",
        "function f(again) { this.x = 1; if (!again) f(true) }",
        "globalThis.x = 1",
        "eval('n++')",
        "Function('n++')()",
        "with (flat) a++",
        "emit(RegExp.$1, 1)",
        "this.f()",
        "this.list.map(this.f)",
        "function () { var calls = 0; return function () { calls++ } }()",
        "function () { var next = ((c) => () => c++)(0); return function () { next() } }()",
        "function () { var re = /a/g; return function () { re.test(this.s) } }()",
        "function () { var it = [1].values(); return function () { for (var x of it) break } }()",
        "function () { var t = Date.now(); return function () { emit(t, 1) } }()",
        "emit(" + "1 + " * 3000 + "n++, 1)",
    ],
    ids=lambda text: text[:80],
)
def test_code_that_may_keep_state(map):
    found = analysis(map)
    assert found.why_impure and found.why_not_fold


@pytest.mark.parametrize(
    "map",
    [
        "class P { constructor(a) { this.a = a } get b() { return this.a } } emit(new P(1).b, 1)",
        "function P(a) { this.a = a } emit(new P(1).a, 1)",
        "emit(eval('1'), arguments.length)",
        "if (/(a)/.test(this.s)) emit(RegExp.$1, this.a.constructor === Array)",
        "this.tags.forEach(function (tag) { emit(tag, this.n) })",
        "var c = {}; if (!c[this.k]) c[this.k] = {n: 0}; c[this.k].n++; emit(0, c)",
        "if (this.a) { function f() { return 1 } emit(f(), 1) }",
    ],
)
def test_code_that_is_not_followed_keeps_state_only_if_it_shows(map):
    assert analysis(map).why_impure and analysis(map).why_not_fold and not analysis(map).keeps_state
    for change in "n++", "count()", "list.push(1)", "var it = deep.a; it.n++", "Math.n = 1", "t = t + 1":
        assert analysis(f"{map}; {change}").keeps_state


@pytest.mark.parametrize(
    "call",
    ["Date.now()", "new Date()", "Date(1)", "Math.random()", "print(1)", "ObjectId()", "ISODate(this.a)"],
)
def test_effects_are_impure_but_keep_no_state(call):
    found = analysis(f"emit(0, {call})")
    assert found.why_impure.startswith("map calls " + call.removeprefix("new ").split("(")[0])
    assert not found.keeps_state and found.why_not_fold is None


def test_a_global_that_one_phase_leaves_for_another_is_state():
    found = analysis("last = this.a", "function (key, values) { return last }")
    assert "reduce may read the global last" in found.why_impure


def test_a_callback_may_be_given_this():
    for ending in (".bind(this))", ", this)"):
        assert analysis("this.tags.forEach(function (tag) { emit(tag, this.n) }" + ending).why_impure is None
    own = "var list = {forEach: (f) => f()}; list.forEach(function () { this.n++ }, this)"
    assert "its own forEach" in analysis(own).why_impure

"""Generated JavaScript maps, and documents of awkward values for them."""

import math
import re
from datetime import datetime

from bson import Decimal128, Int64, ObjectId

POOLS = {
    "int": [0, 1, -1, 2, 7, 200, 404, -13, 2**31 - 1, -(2**31)],
    "count": [0, 1, 2, 3, 10, 59, 1000],
    "double": [0.0, -0.0, 0.5, -0.5, 1.5, -2.5, 0.49999999999999994, 1e21, 1e-7, 1e308, 2.0**53, 3.0, 0.1],
    "long": [Int64(0), Int64(3), Int64(-5), Int64(2**53 + 1), Int64(2**63 - 1)],
    "flag": [True, False],
    "text": [
        "",
        "a",
        "B c",
        "0",
        "12",
        " 7 ",
        "1e3",
        "a,b",
        "straße",
        "İi",
        "😀x",
        "/a/b.html",
        "constructor",
    ],
    "date": [
        *(
            datetime(2024, 2, 29, 23, 59, 59, 999000),
            datetime(2024, 3, 1),
            datetime(1969, 12, 31, 1, 2, 3, 4000),
        ),
        *(datetime(1970, 1, 1), datetime(2024, 3, 1, 12, 30, 15), datetime(99, 6, 5, 4)),
    ],
    "id": [ObjectId("65e1a5000000000000000001"), ObjectId("f5e1a5000000000000000002")],
    "list": [[], [1, 2, 3], [0], [10, 9, 1]],
    "words": [[], ["a"], ["b", "a", "b"], ["", "10", "9"]],
    "doc": [{"n": 1, "s": "x"}, {"n": 2.5}, {}, {"s": "", "n": 0}, {"9": 1, "1": 2}, {"n": None, "_id": 1}],
    "docs": [[], [{"n": 1}], [{"n": 2, "s": "a"}, {"n": 2, "s": "a"}], [{"s": "b"}]],
}
ODD = [None, math.nan, math.inf, -math.inf, Decimal128("2.5"), [None, [1], "a"], b"x"]
NUMBERS = ["int", "count", "double", "long", "flag"]
LITERALS = [
    "0",
    "1",
    "2",
    "-1",
    "0.5",
    "100",
    "''",
    "'a'",
    "'12'",
    "null",
    "undefined",
    "true",
    "NaN",
    "[]",
    "{}",
]
SIGNS = [
    "+",
    "+",
    "-",
    "*",
    "/",
    "%",
    "<",
    "<=",
    ">",
    ">=",
    "==",
    "===",
    "!=",
    "!==",
    "&&",
    "||",
    "??",
    "|",
    "&",
    ">>",
    ">>>",
    "**",
]
FORMS = {
    "number": [
        *("Math.floor(N)", "Math.round(N)", "Math.ceil(N)", "Math.trunc(N)", "Math.abs(N)", "Math.sqrt(N)"),
        *(
            "Math.min(N, N)",
            "Math.max(N, N)",
            "parseInt(N)",
            "parseFloat(T)",
            "Number(A)",
            "(-N)",
            "(+A)",
            "(~N)",
        ),
        *(
            "(N + N)",
            "(N - N)",
            "(N * N)",
            "(N / N)",
            "(N % N)",
            "(D - D)",
            "(N || 5)",
            "T.length",
            "L.length",
        ),
        *(
            "D.getTime()",
            "D.getHours()",
            "D.getUTCMinutes()",
            "D.getMilliseconds()",
            "D.getDay()",
            "D.getFullYear()",
        ),
        *("Date.UTC(D.getFullYear(), N)", "T.indexOf(T)", "L.indexOf(A)", "T.charCodeAt(0)", "this.doc.n"),
    ],
    "text": [
        *("(T + A)", "(N + T)", "String(A)", "`${A}-${A}`", "T.toLowerCase()", "T.toUpperCase()", "T.trim()"),
        *(
            "T.slice(N)",
            "T.substr(0, 2)",
            "T.charAt(0)",
            "T[1]",
            "T.replace(/[aeiou]/g, '$&$&')",
            "(typeof A)",
        ),
        *(
            "N.toFixed(1)",
            "L.join('-')",
            "D.toISOString()",
            "D.toISOString().slice(0, 13)",
            "JSON.stringify(A)",
        ),
        *("D.toISOString().split('T')[0]", "D.toJSON().substring(11, 16)", "D.toISOString().substr(5, 9)"),
    ],
    "date": [
        "new Date(N)",
        "new Date(D)",
        "new Date(D.getTime() + N)",
        "new Date(2024, N, 1)",
        "this.id.getTimestamp()",
    ],
    "list": [
        *("[A, A]", "T.split(/\\W/)", "L.slice(1)", "L.concat(A)", "[...L, A]", "L.map((x) => x + A)"),
        *("L.filter(Boolean)", "L.filter((x, i) => i < N)", "Object.keys(this.doc)", "L.slice().sort()"),
    ],
    "any": [
        *(
            "(A S A)",
            "(A S A)",
            "(N S N)",
            "(A ? A : A)",
            "(!A)",
            "L[0]",
            "L[N]",
            "({a: A, b: A})",
            "({[T]: A})",
        ),
        *(
            "({b: A, 2: A, 1: A})",
            "({x: A}).x",
            "(T.match(/(\\w)(\\d)?/) || [])[2]",
            "/b/i.test(A)",
            "isNaN(A)",
        ),
        *("Array.isArray(A)", "(A instanceof Date)", "NumberInt(N)", "L.some((x) => x == A)", "this.doc[T]"),
        *("this.doc?.s", "('text' in this)", "L.find((x) => x > N)", "(A === A)"),
    ],
}
STATEMENTS = [
    "emit(K, A);",
    "emit(K, A);",
    "emit(A, 1);",
    "if (A) { B } else { B }",
    "if (A) return;",
    "v = A;",
    "v += A;",
    "if (N > 1) v = A;",
    "v++;",
    "for (var i = 0; i < M.length; i++) emit(K, [M[i], v]);",
    "for (var i = M.length - 1; i >= 0; i--) { if (M[i] == A) continue; emit(i, M[i]); }",
    "for (const x of L) { if (x) { v = x; break; } }",
    "for (var name in this.doc) emit(name, this.doc[name]);",
    "for (var i in M) emit(K, i + M[i]);",
    "for (var i = 0; i < 2; i++) emit(i, A);",
    "L.forEach(function (x, i) { if (!x) return; emit(x, i); });",
    "this.docs.forEach((it) => emit(it.s, it.n));",
    "switch (A) { case 0: v = 'zero'; case 1: emit(K, v); break; default: v = A; break; case 'a': return; }",
    "v = {n: A}; var w = v; w[T] = A; emit(K, v); w.n = 2;",
    "v = []; var w = {all: v}; if (A) v.push(A); v.push(A); emit(K, w);",
    "v = new Date(D); var w = [v].concat(); v.setHours(N, 0); emit(K, w);",
    "v = new Date(D); v.setUTCDate(N); v.setMinutes(N, N, N);",
    "v = T.split(''); var w = v; w.reverse(); emit(K, v.pop());",
    "this.words.sort(); emit(K, this.words);",
    "this.int = A;",
    "v = (function (a, b) { try { return a S b; } catch (e) {} })(A, A);",
    "v = [A]; var w = (function (a) { do { return a; } while (0); })(v); v.push(N); emit(K, w);",
    "for (var name in this) if (typeof this[name] == typeof A) emit(name, this[name]);",
    "L.forEach(function (x) { if (A) v += x; else v++; });",
    "for (var i = 1; i < M.length; i++) emit(M[i - 1], M.includes(A));",
    "if (Array.isArray(this.count)) this.count.pop(); emit(K, {n: this.count});",
    "v = (function (a, b) { if (a) return b; })(A, A);",
]
KINDS = {"N": "number", "T": "text", "D": "date", "L": "list", "A": "any"}
FIELDS = {
    "number": NUMBERS,
    "text": ["text"],
    "date": ["date"],
    "list": ["list", "words"],
    "any": [*POOLS, "absent"],
}


def random_map(rng):
    array = rng.choice(["this.list", "this.words", "this.docs"])

    def expression(kind, depth):
        if rng.random() < (0.5 if kind == "any" else 0.03):
            kind = rng.choice(list(FORMS))
        if depth and rng.random() < 0.8:
            return fill(rng.choice(FORMS[kind]), depth - 1)
        if kind in ("any", "number") and rng.random() < 0.25:
            return f"({rng.choice(LITERALS if kind == 'any' else LITERALS[:6])})"
        return f"this.{rng.choice(FIELDS[kind])}"

    def part(letter, depth):
        if letter in KINDS:
            return expression(KINDS[letter], depth)
        if letter == "B":
            return fill(rng.choice(STATEMENTS), 1)
        return {"K": "this.flag", "M": array, "S": rng.choice(SIGNS)}[letter]

    def fill(form, depth):
        return re.sub(r"(?<![\w'$\\])[NTDLABKMS](?![\w'])", lambda it: part(it[0], depth), form)

    body = " ".join(fill(rng.choice(STATEMENTS), rng.randint(1, 2)) for _ in range(rng.randint(1, 2)))
    return f"function () {{ var v = 1; {body} emit('last', [v, {expression('any', 2)}]); }}"


def random_documents(rng):
    """Each field has a few values, so that what one of them declines leaves other jobs on columns."""
    pools = {name: rng.sample(pool, min(len(pool), rng.randint(2, 4))) for name, pool in POOLS.items()}
    for name in rng.sample(NUMBERS, rng.randrange(3)):
        pools[name] += rng.sample([*ODD, *POOLS["text"][:5], ...], 2)
    rows = ({name: rng.choice(pool) for name, pool in pools.items()} for _ in range(12))
    return [{name: it for name, it in row.items() if it is not ...} for row in rows]

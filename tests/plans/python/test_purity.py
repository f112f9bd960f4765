"""Each case is the text of a module that defines `map`."""

import json
import os
import subprocess
import sys
from functools import partial
from textwrap import dedent

import pytest

from docstore.plans.python.purity import Impure, fingerprint, why_impure

IMPORTS = """
import calendar, decimal, functools, heapq, json, logging, math, os, random, re, statistics, sys, time
from collections import Counter, defaultdict, namedtuple
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone
from enum import Enum
from itertools import chain, count
from types import SimpleNamespace
from typing import NamedTuple
from urllib.parse import parse_qs, urlparse
from zoneinfo import ZoneInfo
import docstore
from bson import ObjectId
from docstore import emit
"""


def module(text):
    names = {"__name__": "__main__"}
    exec(IMPORTS + dedent(text), names)
    return {phase: names[phase] for phase in ("map", "reduce", "finalize") if phase in names}


PURE = [
    "import numpy as np\ndef reduce(k, v): return float(np.percentile(v, 95))",
    "from urllib.parse import urlsplit\ndef map(this): this.t.append(urlsplit(this.a))",
    "def map(this): emit(this.date.date(), {'count': 1})",
    "def map(this): emit(this.now, this.update)",
    "def map(this):\n for word in set(this.words): emit(word, ','.join(sorted(set(this.tags))))",
    "import bisect\nB = [1]\ndef map(this):\n this.n += this.m\n emit(bisect.bisect(B, this.n), sys.maxsize)",
    "@functools.cache\ndef kind(a): return a\ndef map(this):\n n = this.n\n n += 1\n emit(kind(this.a), n)",
    "def map(this): docstore.emit(urlparse(this.url).netloc, 1); docstore.increment_counter('n')",
    "def map(this): emit(os.path.splitext(this.name)[1], math.pi * json.loads(this.text)['n'])",
    "def map(this): emit(datetime.fromtimestamp(this.t, timezone.utc).strftime('%a'), 1)",
    "NY = ZoneInfo('America/New_York')\ndef map(this): emit(this.date.astimezone(NY).hour, 1)",
    "BOT = re.compile('bot', re.I)\ndef map(this): emit(bool(BOT.search(this.agent or '')), 1)",
    "def map(this): emit(time.strftime('%Y', time.gmtime(this.t / 1000)), calendar.month_name[1])",
    "def map(this): emit(isinstance(this.a, ObjectId), ObjectId(str(this.b)))",
    "def map(this):\n import re\n from urllib.parse import unquote\n re.sub('a', '', unquote(this.a))",
    "def map(this): emit(getattr(this, 'a', None), 1)",
    "def map(this):\n try: n = int(this.a)\n except (KeyError, ValueError): n = 0\n emit(n, 1)",
    "def map(this):\n match this.a:\n  case 1: emit('one', 1)\n  case str(): raise ValueError(f'{this.a!r}')",
    "W = {'a': 1}\ndef map(this):\n out = {}\n out[this.a] = W.get(this.a, 1)\n this.t.sort()",
    "W = {'a': [1]}\ndef map(this):\n out = Counter()\n out.update(W[this.a])\n emit(1, out)",
    "BOTS = ['a']\ndef map(this):\n this.tags.append(any(b in this.agent for b in BOTS))",
    "RULES = [(re.compile('a'), lambda m: 1)]\ndef map(this): [f(p.match(this.a)) for p, f in RULES]",
    "GEO = {'a': {'b': 1}}\ndef map(this): emit(GEO[this.ip], 1)\ndef reduce(k, v): v.sort(); return v[0]",
    "T = {'a': 1}\ndef look(table, k): return table.get(k)\ndef map(this): emit(look(T, this.a), 1)",
    "def depth(n): return n and 1 + depth(n - 1)\ndef map(this): emit(depth(this.n), 1)",
    "@functools.lru_cache\ndef kind(a): return a.lower()\ndef map(this): emit(kind(this.a), 1)",
    "def f(n, this): emit(n, 1)\nmap = functools.partial(f, 3)",
    "@docstore.batch_map\ndef map(documents): return Counter(d['a'] for d in documents)",
    "def make(n):\n return lambda this: emit(n, 1)\nmap = make([1])",
    "def map(this):\n n = 0\n def add():\n  nonlocal n\n  n += 1\n add()\n emit(n, 1)",
    "def reduce(k, v):\n top = []\n for x in v: heapq.heappush(top, x)\n return statistics.median(top)",
    "def reduce(k, v):\n d = defaultdict(int)\n for x in chain.from_iterable(v): d[x] += 1\n return dict(d)",
    "C = SimpleNamespace(limit=3)\ndef map(this): emit(this.a > C.limit, 1)",
    "P = namedtuple('P', 'a b')\nONE = P(1, 2)\ndef map(this): emit(P(this.a, ONE.b)._asdict(), 1)",
    "class P(NamedTuple):\n a: int = 1\ndef map(this): emit(P(this.a).a, 1)",
    "@dataclass(frozen=True)\nclass P:\n a: list = field(default_factory=list)\ndef map(this): emit(1, P())",
    "class K(Enum):\n A = 1\nclass S(str, Enum):\n B = 'b'\ndef map(this): emit(K.A.value, S(this.a).name)",
    "class P:\n def put(self, a): self.a = a\ndef map(this):\n p = P()\n p.put(1)\n emit(1, p)",
    "class P:\n def __init__(self, a): self.a = a\ndef map(this): emit(1, P(this.a))",
    """
    class Job:
        def __init__(self): self.limit, self.log = 3, logging.getLogger()
        def is_big(self, n): return n > self.limit
        def map(self, this): emit(self.is_big(this.n), 1)
        def report(self): print(self.limit)
    map = Job().map
    """,
    "class Job:\n limit = 1\n def __call__(self, this): emit(self.limit, 1)\nmap = Job()",
]

IMPURE = [
    ("def map(this): print(this)", "map calls print"),
    ("def log(a): print(a)\ndef reduce(k, v): log(k)", "reduce (in log) calls print"),
    ("def map(this): logging.info('a')", "logging.info"),
    ("LOG = logging.getLogger()\ndef map(this): LOG.info('a')", "LOG"),
    ("def map(this): open('a').read()", "open"),
    ("def map(this): sys.stdout.write('a')", "sys.stdout"),
    ("def map(this): emit(os.environ['A'], 1)", "os.environ"),
    ("def map(this): emit(sys.argv[0], 1)", "sys.argv"),
    ("def map(this): emit(os.path.exists('a'), 1)", "exists"),
    ("def map(this): emit(random.random(), 1)", "random.random"),
    ("def map(this): emit(decimal.Decimal(this.a), 1)", "decimal.Decimal"),
    ("def map(this): emit(this.a.to_decimal() / 3, 1)", "to_decimal"),
    ("def map(this): emit(calendar.monthcalendar(2015, 2), 1)", "calendar.monthcalendar"),
    ("def map(this): emit(datetime.now(), 1)", "datetime.now"),
    ("def map(this): emit(this.date.today(), 1)", "today"),
    ("now = datetime.now\ndef map(this): emit(now(), 1)", "now"),
    ("def map(this): emit(time.time(), 1)", "time.time"),
    ("def map(this): emit(time.strftime('%Y'), 1)", "clock"),
    ("def map(this): emit(time.strftime('%Y' if this.a else '%y'), 1)", "clock"),
    ("def map(this): emit(ObjectId(), 1)", "clock"),
    ("def map(this): emit(ObjectId(this.ref), 1)", "if it is given None: write ObjectId(str(...))"),
    ("def map(this): emit(time.gmtime(this.t / 1000 if this.t else None), 1)", "time.gmtime(float(...))"),
    ("T = None\ndef reduce(k, v): return time.localtime(T)", "if it is given None"),
    ("def map(this): emit(hash(this.a), 1)", "hash"),
    ("def map(this): emit(','.join(set(this.tags)), 1)", "order of a set"),
    ("def map(this):\n tags = set(this.tags)\n tags.add(1)\n emit(1, list(tags))", "order of a set"),
    ("S = {'a', 'b'}\ndef map(this): emit(next(iter(S)), 1)", "order of a set"),
    ("@functools.cache\ndef f(a): return count()\ndef map(this): emit(next(f(this.a)), 1)", "its cache"),
    ("L = [1]\ndef map(this):\n alias = L\n alias *= 2", "changes L"),
    ("def map(this): emit(globals()['a'], 1)", "globals"),
    ("def map(this): emit(map.__globals__['a'], 1)", "__globals__"),
    ("def map(this):\n import random\n emit(random.random(), 1)", "random"),
    ("def map(this):\n import not_imported_yet", "imports not_imported_yet"),
    ("def map(this):\n try: int(this.a)\n except ValueError: print(this)", "print"),
    ("def map(this): emit(getattr(datetime, 'now')(), 1)", "now"),
    ("def map(this): emit(getattr(os, 'getpid')(), 1)", "module os"),
    ("ACTIONS = {'a': [print]}\ndef map(this): ACTIONS['a'][0](1)", "ACTIONS"),
    ("def f(show, this): show(this)\nmap = functools.partial(f, print)", "calls"),
    ("N = count()\ndef map(this): emit(next(N), 1)", "uses N"),
    ("N = iter([1])\ndef map(this): emit(next(N), 1)", "uses N"),
    ("n = 0\ndef map(this):\n global n\n n += 1", "changes n"),
    ("def make():\n n = 0\n def map(this):\n  nonlocal n\n  n += 1\n return map\nmap = make()", "changes n"),
    ("def map(this): map.calls += 1", "changes map"),
    ("def map(this, *, seen=[]): seen.append(1)", "changes seen"),
    ("S = set()\ndef map(this): S.add(this.a)", "changes S"),
    ("S = set()\nadd = S.add\ndef map(this): add(this.a)", "changes"),
    ("S = set()\ndef map(this): set.add(S, this.a)", "change S"),
    ("S = set()\ndef map(this):\n alias = S\n alias |= {1}", "changes S"),
    ("S = set()\ndef note(s): s.add(1)\ndef map(this): note(S)", "change S"),
    ("S = set()\ndef get(): return S\ndef map(this): get().add(1)", "change S"),
    ("S = set()\ndef map(this): (S if this.a else set()).add(1)", "changes S"),
    ("S = set()\ndef map(this): [s.add(1) for s in [S]]", "change S"),
    ("S = set()\ndef map(this):\n box = []\n box.append(S)\n box[0].add(1)", "change S"),
    ("D = {}\ndef map(this): D[this.a] = 1", "changes D"),
    ("D = {}\ndef map(this): D[this.a or 0] = 1", "changes D"),
    ("D = Counter()\ndef map(this): D[this.a] += 1", "D"),
    ("D = {1: 1}\ndef map(this): del D[1]", "changes D"),
    ("D = {'a': []}\ndef map(this): D['a'].append(1)", "change D"),
    ("D = ([],)\ndef map(this):\n for x in sorted(D): x.append(1)", "change D"),
    ("D = defaultdict(int)\ndef map(this): emit(D[this.a], len(D))", "changes D"),
    ("D = {'a': defaultdict(int)}\ndef map(this): emit(D['a'][this.a], 1)", "defaultdict"),
    ("H = []\ndef map(this): heapq.heappush(H, 1)", "change H"),
    ("L = [1]\ndef map(this): L[:1] = [2]", "L"),
    ("Z = {}\ndef reduce(k, v): return Z\ndef finalize(k, v): v[k] = 1", "change Z"),
    ("@functools.cache\ndef f(a): return []\ndef map(this): f(1).append(1)", "what f returns"),
    ("class J:\n n = 0\n def map(self, this): self.n += 1\nmap = J().map", "change"),
    ("class J:\n seen = []\n def map(self, this): self.seen.append(1)\nmap = J().map", "seen"),
    ("class J:\n n = 0\n def f(self): type(self).n += 1\ndef map(this): J().f()", "change J"),
    ("class J:\n n = 0\n @classmethod\n def f(cls): cls.n += 1\ndef map(this): J().f()", "change J"),
    ("class J:\n seen = []\n def f(self): self.seen.append(1)\ndef map(this): J().f()", "change J.seen"),
    ("class J:\n n = 0\n def __init__(self): J.n += 1\ndef map(this): J()", "change"),
    ("class J:\n @property\n def a(self): return time.time()\nj = J()\ndef map(this): emit(j.a, 1)", "time"),
    ("class J:\n def __contains__(self, a): print(a)\nj = J()\ndef map(this): emit(1 in j, 1)", "print"),
    ("class J(dict):\n def __missing__(self, a): self[a] = 1\nj = J()\ndef map(this): j[1]", "change"),
    ("class A:\n def f(self): print(1)\nclass B(A): pass\ndef map(this): B().f()", "print"),
    ("@dataclass\nclass P:\n a: float = field(default_factory=time.time)\ndef map(this): P()", "calls"),
    ("@dataclass\nclass P:\n def __post_init__(self): print(1)\ndef map(this): P()", "print"),
    ("C = SimpleNamespace(n=0)\ndef bump(c): c.n += 1\ndef map(this): bump(C)", "change C"),
]


@pytest.mark.parametrize("text", PURE)
def test_pure_functions_are_known_and_have_one_fingerprint(text):
    assert why_impure(module(text), {}) is None
    assert fingerprint(module(text), {}) == fingerprint(module("\n\n" + dedent(text)), {})


@pytest.mark.parametrize(("text", "cause"), IMPURE)
def test_the_reason_names_the_effect(text, cause):
    assert cause in why_impure(module(text), {})
    with pytest.raises(Impure):
        fingerprint(module(text), {})


@pytest.mark.parametrize(
    ("setting", "value", "expression"),
    [
        ("string.punctuation", "!", "this.a.strip(string.punctuation)"),
        ("urllib.parse.uses_relative", ["s3"], "urljoin(this.a, 'b')"),
        ("json.JSONEncoder.default", lambda self, it: "", "json.dumps(this)"),
        ("json.dumps", partial(json.dumps, default=str), "json.dumps(this)"),
        ("math.floor", lambda it: 0, "math.floor(this.a)"),
    ],
)
def test_a_library_that_this_process_has_changed_is_not_pure(monkeypatch, setting, value, expression):
    functions = module(
        f"import string\nfrom urllib.parse import urljoin\ndef map(this): emit({expression}, 1)"
    )
    assert why_impure(functions, {}) is None
    with monkeypatch.context() as patch:
        patch.setattr(setting, value)
        reason = why_impure(functions, {})
    assert setting in reason


def test_scope_counts_as_globals():
    functions = module("def map(this): seen.append(emit(1, 1))")
    assert "changes seen" in why_impure(functions, {"seen": []})


def test_a_helper_that_emits_has_an_effect():
    assert "emit" in why_impure(module("def map(this): emit(1, 1)"), {}, may_emit=False)


@pytest.mark.parametrize(
    "template",
    [
        "def map(this): emit(@@, 1)",
        "N = @@\ndef map(this): emit(N, 1)",
        "def f(): return @@\ndef map(this): emit(f(), 1)",
        "def f(n=@@): return n\ndef map(this): emit(f(), 1)",
        "F = {'a': lambda: @@}\ndef map(this): emit(F['a'](), 1)",
        "T = {'a': [{@@}]}\ndef map(this): emit(T['a'], 1)",
        "P = re.compile('a' * 300 + str(@@))\ndef map(this): emit(P.match('a'), 1)",
        "map = (lambda n: lambda this: emit(n, 1))(@@)",
        "map = functools.partial(lambda n, this: emit(n, 1), @@)",
        "@functools.cache\ndef f(): return @@\ndef map(this): emit(f(), 1)",
        "class J:\n def map(self, this): emit(self.n, 1)\nj = J()\nj.n = @@\nmap = j.map",
        "class J:\n n = @@\ndef get(j): return j.n\ndef map(this): emit(get(J()), 1)",
        "class J:\n __slots__ = ('n',)\nj = J()\nj.n = @@\ndef map(this): emit([j][0].n, 1)",
        "class K(Enum):\n A = @@\ndef map(this): emit(K.A.value, 1)",
        "@dataclass\nclass P:\n a: int = @@\ndef map(this): emit(P().a, 1)",
        "P = namedtuple('P', 'a', defaults=[@@])\ndef map(this): emit(P().a, 1)",
        "ONE = namedtuple('P', 'a')(@@)\ndef map(this): emit(ONE.a, 1)",
        "def f(): pass\nf.n = @@\ndef map(this): emit(f.n, 1)",
    ],
)
def test_any_change_that_the_functions_can_see_changes_the_fingerprint(template):
    prints = {fingerprint(module(template.replace("@@", value)), {}) for value in ("1", "2", "1.0", "True")}
    assert len(prints) == 4


def test_a_fingerprint_is_the_same_in_another_process():
    script = dedent("""
        from docstore.plans.python.purity import fingerprint
        WORDS = {"a", "b", "c", ("d", 1)}
        def map(this): emit(this.a in WORDS or this.a in {"x", "y", "z"}, 1)
        print(fingerprint({"map": map}, {}).hex())
    """)
    runs = [
        subprocess.check_output([sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    ]
    assert runs[0] == runs[1]

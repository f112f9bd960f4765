"""Reduces that are folds are proven, near misses are not, and a proven fold tells the truth."""

import copy
import functools
import itertools
import math
import operator
import random
import re
import warnings
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta, timezone

import pytest
from bson import Int64

from docstore.plans import folds
from docstore.plans.plan import Declined
from docstore.plans.python import prove_fold
from docstore.plans.python.bytecode import versions

NAMES = {
    **{module.__name__: module for module in (copy, functools, itertools, math, operator)},
    **{it.__name__: it for it in (Counter, defaultdict, timedelta, itertools.chain, operator.itemgetter)},
    "fold": functools.reduce,
    "FIELDS": ("a", "b"),
    "ZERO": {"a": 0, "b": 0},
    "BY_A": operator.itemgetter("a"),
}


def define(body):
    """Lines are separated by ` ; `, and indented by dots."""
    lines = [line.lstrip(".").rjust(len(line)) for line in body.split(" ; ")]
    lines = [f"return {body}"] if "return" not in body else lines
    names = {**NAMES, "SHARED": []}
    exec("def reduce(key, values):\n" + "".join(f" {line}\n" for line in lines), names)
    return names["reduce"]


# By the kind of values that each is written for.
FOLDS = {
    "number": [
        "sum(values)",
        "sum(values, 0.0)",
        "sum(v for v in values)",
        "sum(list(values), start=0)",
        "t = 0 ; for v in values: t += v ; return t",
        "t = 0 ; for v in values: t = v + t ; return t",
        "t = values[0] ; for v in values[1:]: t += v ; return t",
        "t, *others = values ; for v in others: t = t + v ; return t",
        "t = values.pop(0) ; for v in values: t += v ; return t",
        "it = iter(values) ; t = next(it) ; for v in it: t += v ; return t",
        "t = 0 ; for i in range(len(values)): t += values[i] ; return t",
        "t = values[0] ; for i in range(1, len(values)): t += values[i] ; return t",
        "t = 0 ; for i, v in enumerate(values): t += v ; return t",
        "for i, v in enumerate(values): t = v if i == 0 else t + v ; return t",
        "t = None ; for v in values: t = v if t is None else t + v ; return t",
        "if not values: return 0 ; return sum(values)",
        "fold(operator.add, values)",
        "fold(operator.add, values, 0)",
        "fold(lambda a, b: a + b, values)",
        "def add(items): return sum(items) ; return add(values)",
        "min(values)",
        "max(values, default=0)",
        "max(values, key=abs)",
        "min(values, key=lambda v: -v)",
        "fold(max, values)",
        "fold(lambda a, b: a if a < b else b, values)",
        "m = values[0] ; for v in values: ; .if v < m: m = v ; return m",
        "m = values[0] ; for v in values[1:]: ; .if m <= v: m = v ; return m",
        "m = values[0] ; for v in values[1:]: ; .if not v > m: continue ; .m = v ; return m",
        "m = values[0] ; for v in values: m = max(m, v) ; return m",
        "m = 0 ; for v in values: ; .if v > m: m = v ; return m",
        "m = float('inf') ; for v in values: m = min(m, v) ; return m",
        "m = -math.inf ; for v in values: m = max(v, m) ; return m",
        "m = None ; for v in values: ; .if m is None or v <= m: m = v ; return m",
        "values[0]",
        "next(iter(values))",
        "values[-1]",
        "for v in values: last = v ; return last",
        "fold(lambda a, b: b, values)",
        "any(values)",
        "all(v for v in values)",
        "found = False ; for v in values: ; .if v: found = True ; return found",
        "for v in values: ; .if v: return True ; return False",
        "found = False ; for v in values: ; .if v: ; ..found = True ; ..break ; return found",
        "for v in values: ; .if not v: return False ; return True",
    ],
    "boolean": [
        "f = False ; for v in values: f = f or v ; return f",
        "f = True ; for v in values: f = v and f ; return f",
        "f = False ; for v in values: f |= v ; return f",
        "f = True ; for v in values: f &= v ; return f",
        "fold(operator.or_, values)",
        "fold(operator.and_, values)",
        "fold(lambda a, b: a or b, values)",
    ],
    "duration": ["sum(values, timedelta())", "sum(values, timedelta(0))", "fold(operator.add, values)"],
    "text": [
        "''.join(values)",
        "', '.join(v for v in values)",
        "t = '' ; for v in values: t += v ; return t",
        "max(values, key=len)",
    ],
    "set": [
        "set().union(*values)",
        "frozenset().union(*values)",
        "set.union(*values)",
        "values[0].union(*values[1:])",
        "fold(set.union, values)",
        "fold(set.union, values, set())",
        "fold(operator.or_, values)",
        "fold(operator.ior, values, set())",
        "fold(lambda a, b: a | b, values, set())",
        "{x for v in values for x in v}",
        "set(x for v in values for x in v)",
        "set(chain.from_iterable(values))",
        "frozenset(chain(*values))",
        "s = set() ; for v in values: s |= v ; return s",
        "s = set() ; for v in values: s = s | set(v) ; return s",
        "s = set() ; for v in values: s = s.union(v) ; return s",
        "s = set() ; for v in values: s.update(v) ; return s",
        "s = set() ; s.update(*values) ; return s",
        "s = set() ; for v in values: ; .for x in v: s.add(x) ; return s",
        "s = set(values[0]) ; for v in values: s |= v ; return s",
        "s = values[0] ; for v in values[1:]: s |= v ; return s",
        "s = values[0] ; for v in values[1:]: s.update(v) ; return s",
        "s = values[0].copy() ; for v in values[1:]: s.update(v) ; return s",
        "s = values[0] ; for v in values[1:]: ; .for x in v: s.add(x) ; return s",
    ],
    "list": [
        "[x for v in values for x in v]",
        "tuple(x for v in values for x in v)",
        "sum(values, [])",
        "sum(map(list, values), [])",
        "list(chain.from_iterable(values))",
        "list(itertools.chain(*values))",
        "[*chain(*values)]",
        "fold(operator.add, values)",
        "fold(operator.iadd, values, [])",
        "out = [] ; for v in values: out.extend(v) ; return out",
        "out = [] ; for v in values: out += v ; return out",
        "out = [] ; for v in values: out = out + v ; return out",
        "out = [] ; for v in values: ; .for x in v: out.append(x) ; return out",
        "out = values[0] ; for v in values[1:]: out.extend(v) ; return out",
        "out = list(values[0]) ; for v in values[1:]: out += v ; return out",
        "set().union(*values)",
        "sorted(set().union(*values))",
        "sorted({x for v in values for x in v})",
        "sorted(list(set(chain.from_iterable(values))))",
        "s = set() ; for v in values: s.update(v) ; return sorted(s)",
    ],
    "counter": [
        "sum(values, Counter())",
        "fold(operator.add, values)",
        "c = Counter() ; for v in values: c += v ; return c",
        "c = values[0] ; for v in values[1:]: c.update(v) ; return c",
        "c = Counter() ; for v in values: c.update(v) ; return c",
    ],
    "counts": [
        "dict(sum((Counter(v) for v in values), Counter()))",
        "sum(map(Counter, values), Counter())",
        "fold(operator.add, map(Counter, values))",
        "c = Counter() ; for v in values: c.update(v) ; return dict(c)",
        "c = Counter(values[0]) ; for v in values[1:]: c.update(v) ; return c",
        "c = Counter() ; for v in values: c += Counter(v) ; return dict(c)",
        "c = Counter() ; for v in values: ; .for k, n in v.items(): c[k] += n ; return c",
        "c = defaultdict(int) ; for v in values: ; .for k in v: c[k] += v[k] ; return dict(c)",
        "c = defaultdict(float) ; for v in values: ; .for k, n in v.items(): c[k] += n ; return c",
        "c = {} ; for v in values: ; .for k, n in v.items(): c[k] = c.get(k, 0) + n ; return c",
        "c = {} ; for v in values: ; .for k in v.keys(): c[k] = c.setdefault(k, 0) + v[k] ; return c",
        "c = {} ; for v in values: ; .for k in v: ; ..if k not in c: c[k] = 0 ; ..c[k] += v[k] ; return c",
        "c = {} ; for v in values: ; .for k in v: ; ..if k in c: c[k] += v[k]"
        " ; ..else: c[k] = v[k] ; return c",
        "c = dict(values[0]) ; for v in values[1:]: ; .for k in v: c[k] = c.get(k, 0) + v[k] ; return c",
        "c = values[0] ; for v in values[1:]: ; .for k in v: c[k] = c.get(k, 0) + v[k] ; return c",
        "c = {} ; for v in values: ; .for k, n in v.items(): c[k] = max(c.get(k, 0), n) ; return c",
        "c = {} ; for v in values: ; .for k, n in v.items(): c[k] = min(c.get(k, n), n) ; return c",
        "c = {} ; for v in values: c.update(v) ; return c",
        "{k: n for v in values for k, n in v.items()}",
        "def add(a, b): ; .c = dict(a) ; .for k in b: c[k] = c.get(k, 0) + b[k] ; .return c"
        " ; return fold(add, values, {})",
    ],
    "lists by key": [
        "c = defaultdict(list) ; for v in values: ; .for k in v: c[k].extend(v[k]) ; return dict(c)",
        "c = defaultdict(set) ; for v in values: ; .for k in v: c[k].update(v[k]) ; return dict(c)",
        "c = {} ; for v in values: ; .for k, x in v.items(): c.setdefault(k, []).extend(x) ; return c",
        "c = {} ; for v in values: ; .for k, x in v.items(): c[k] = c.get(k, []) + x ; return c",
    ],
    "record": [
        "{'a': sum(v['a'] for v in values)}",
        "dict(b=sum([v.get('b', 0) for v in values]), a=max(v['a'] for v in values))",
        "{'a': sum(map(BY_A, values)), 'b': min(map(itemgetter('b'), values))}",
        "{'a': values[0]['a'], 'b': values[-1]['b']}",
        "{'a': any(v['a'] for v in values), 'b': all(v['b'] for v in values)}",
        "{name: sum(v[name] for v in values) for name in values[0]}",
        "{name: sum(v.get(name, 0) for v in values) for name in values[0].keys()}",
        "{name: max(v[name] for v in values) for name in FIELDS}",
        "r = {} ; for name in values[0]: r[name] = sum(v[name] for v in values) ; return r",
        "r = {'a': 0, 'b': 0} ; for v in values: ; .r['a'] += v['a'] ; .r['b'] += v['b'] ; return r",
        "r = dict(ZERO) ; for v in values: ; .for name in r: r[name] += v[name] ; return r",
        "r = ZERO.copy() ; for v in values: ; .for name in FIELDS: r[name] += v[name] ; return r",
        "r = dict.fromkeys(FIELDS, 0) ; for v in values: ; .for name in r: r[name] += v[name] ; return r",
        "r = dict.fromkeys(values[0], 0) ; for v in values: ; .for name in r: r[name] += v[name] ; return r",
        "r = {k: 0 for k in values[0]} ; for v in values: ; .for k in v: r[k] += v[k] ; return r",
        "r = {'a': 0, 'b': 0} ; for v in values: ; .for k, n in v.items(): r[k] += n ; return r",
        "r = defaultdict(int) ; for v in values: r['a'] += v['a'] ; return dict(r)",
        "r = Counter() ; for v in values: r['a'] += v['a'] ; return dict(r)",
        "r = values[0] ; for v in values[1:]: r['a'] += v['a'] ; return r",
        "r = values[0] ; for v in values[1:]: ; .for name in v: r[name] += v[name] ; return r",
        "r = dict(values[0]) ; for v in values[1:]: r['b'] = max(r['b'], v['b']) ; return r",
        "r = copy.deepcopy(values[0]) ; for v in values[1:]: r['b'] += v['b'] ; return r",
        "r = None ; for v in values: ; .if r is None: r = dict(v) ; .else: r['a'] += v['a'] ; return r",
        "{**values[0], 'a': sum(v['a'] for v in values)}",
        "dict(values[0], a=sum(v['a'] for v in values))",
        "fold(lambda x, y: {'a': x['a'] + y['a'], 'b': min(x['b'], y['b'])}, values)",
        "fold(lambda x, y: {'a': x['a'] + y['a'], 'b': x['b'] if x['b'] > y['b'] else y['b']}, values)",
        "fold(lambda x, y: {k: x[k] + y[k] for k in x}, values)",
        "a = b = 0 ; for v in values: a, b = a + v['a'], b + v['b'] ; return {'a': a, 'b': b}",
        "a = b = None ; for v in values: ; .if a is None or v['a'] < a: a = v['a']"
        " ; .if b is None or v['b'] > b: b = v['b'] ; return {'a': a, 'b': b}",
        "min(values, key=lambda v: v['a'])",
        "max(values, key=BY_A)",
        "min(values, key=lambda v: (v['a'], -v['b']))",
        "max(values, key=itemgetter('b', 'a'))",
        "m = max(values, key=BY_A) ; return {'a': m['a'], 'b': m['b']}",
        "m = values[0] ; for v in values: ; .if v['a'] >= m['a']: m = v ; return m",
        "m = None ; for v in values: ; .if m is None or v['a'] < m['a']: m = v ; return m",
        "m, top = None, -1 ; for v in values: ; .if v['a'] > top: m, top = v, v['a'] ; return m",
        "a, b = -1, None ; for v in values: ; .if v['a'] > a: a, b = v['a'], v['b']"
        " ; return {'a': a, 'b': b}",
        "r = values[0] ; for v in values[1:]: ; .if v['a'] < r['a']: r['a'], r['b'] = v['a'], v['b']"
        " ; return r",
    ],
    "nested": [
        "{'n': sum(v['n'] for v in values), 'seen': set().union(*(v['seen'] for v in values))}",
        "{'all': [x for v in values for x in v['all']], 'by': sum((v['by'] for v in values), Counter())}",
        "r = {'n': 0, 'seen': set(), 'all': [], 'by': Counter()} ; for v in values: ; .r['n'] += v['n']"
        " ; .r['seen'] |= v['seen'] ; .r['all'] += v['all'] ; .r['by'].update(v['by']) ; return r",
        "r = values[0] ; for v in values[1:]: ; .r['n'] += v['n'] ; .r['seen'].update(v['seen'])"
        " ; .r['all'].extend(v['all']) ; .r['by'] += v['by'] ; return r",
        "by = {} ; for v in values: ; .for k, n in v['by'].items(): by[k] = by.get(k, 0) + n"
        " ; return {'by': by, 'n': max(v['n'] for v in values)}",
    ],
    "pair": [
        "sum(v[0] for v in values), sum(v[1] for v in values)",
        "[sum(a for a, _ in values), max(b for _, b in values)]",
        "a, b = zip(*values) ; return sum(a), min(b)",
        "tuple(map(sum, zip(*values)))",
        "[sum(column) for column in zip(*values)]",
        "t = [0, 0] ; for a, b in values: ; .t[0] += a ; .t[1] += b ; return t",
        "fold(lambda x, y: (x[0] + y[0], x[1] + y[1]), values)",
        "fold(lambda x, y: tuple(a + b for a, b in zip(x, y)), values)",
        "a, b = values[0] ; for x, y in values[1:]: a, b = a + x, max(b, y) ; return a, b",
        "min(values)",
        "max(values, key=lambda v: v[1])",
    ],
}

NEAR_MISSES = [
    "len(values)",
    "sum(values) / len(values)",
    "sum(1 for v in values)",
    "sum(values, 1)",
    "sum(values) + 1",
    "sum(values) // 10",
    "round(sum(values), 2)",
    "int(sum(values))",
    "min(sum(values), 100)",
    "sum(values) > 100",
    "sum(values) if sum(values) >= 100 else 0",
    "sum(values) if key == 'a' else 0",
    "sum(values[1:])",
    "sum(values[:10])",
    "sum(values[::2])",
    "sum(values + values)",
    "sum(set(values))",
    "sum(v * 2 for v in values)",
    "sum(v for v in values if v > 1)",
    "sum(abs(v) for v in values)",
    "values[1]",
    "values[-2]",
    "values",
    "list(values)",
    "set(values)",
    "Counter(values)",
    "sorted(values)[0]",
    "sorted(set(values))",
    "sorted(set().union(*values))[1:]",
    "sorted(set().union(*values), key=abs)",
    "sorted(set.union(*values))",
    "sorted(values[0])",
    "s = sorted(set().union(*values)) ; s.append(1) ; return s",
    "s = sorted(set().union(*values)) ; s[0] = 1 ; return s",
    "max(values) - min(values)",
    "max(*values)",
    "{'total': sum(values)}",
    "sum(v['a'] for v in values)",
    "{'a': sum(v['b'] for v in values), 'b': sum(v['a'] for v in values)}",
    "{'a': sum(v['a'] for v in values), 'b': len(values)}",
    "{'b': max(values, key=BY_A)['b']}",
    "{'a': sum(v['a'] for v in values), 'b': max(values, key=BY_A)['b']}",
    "{'a': min(v['a'] for v in values), 'b': max(values, key=BY_A)['b']}",
    "{name: sum(v[name] for v in values) for name in values[-1]}",
    "{name: sum(v[name] for v in values[1:]) for name in values[0]}",
    "{name: sum(v[name] for v in values) for name in set().union(*values)}",
    "t = values[0] ; for v in values: t += v ; return t",
    "t = 0 ; for v in values: t -= v ; return t",
    "t = 0 ; for v in values: t = t * 2 + v ; return t",
    "t = 0 ; for v in values: ; .t += v ; .if t > 100: break ; return t",
    "t = 0 ; for v in values: ; .if t < 100: t += v ; return t",
    "t = 0 ; for v in values: ; .for w in values: t += w ; return t",
    "t = 0 ; for i, v in enumerate(values): t += i * v ; return t",
    "t = 0 ; for i, v in enumerate(values): ; .if i < 100: t += v ; return t",
    "t = 0 ; for v in values: ; .try: t += v ; .except TypeError: return len(values) ; return t",
    "a = b = c = 0 ; for v in values: a, b, c = a + b, c, v ; return a",
    "m = values[0] ; for v in values: ; .if v > m + 1: m = v ; return m",
    "m = values[0] ; for v in values: ; .if v != m: m = v + 1 ; return m",
    "m = last = values[0] ; for v in values: ; .if v > last: m = v ; .last = v ; return m",
    "m = None ; for v in values: ; .if not m or v < m: m = v ; return m",
    "m = None ; for v in values: ; .if m is None: m = v ; return m",
    "a = b = None ; for v in values: ; .if b is None or v['a'] < a: a, b = v['a'], v['b']"
    " ; return {'a': a, 'b': b}",
    "t, last = 0, {} ; for v in values: t, last = t + v.get('a', last), v ; return {'a': t}",
    "for v in values: ; .if v: return False ; return True",
    "for v in values: ; .if v > 5: return True ; return False",
    "print(key) ; return sum(values)",
    "emit(key, 1) ; return sum(values)",
    "SHARED.append(1) ; return sum(values)",
    "t = SHARED ; for v in values: t += v ; return t",
    "assert len(values) < 9 ; return sum(values)",
    "for v in values: assert v > 0 ; return sum(values)",
    "unused = [1 / v for v in values] ; return sum(values)",
    "unused = zip(*values) ; return sum(values)",
    "a = b = values[0] ; for v in values[1:]: a += v ; return b",
    "a = b = values[0] ; for v in values[1:]: ; .a += v ; .b += v ; return a",
    "a = values[0] ; for v in values[1:]: ; .b = a ; .b += v ; .a += v ; return a",
    "a = values[0] ; for v in values[1:]: ; .b = a ; .b += v ; .a = a + v ; return a",
    "r = {'a': 1} ; for v in values: ; .for k in v: r[k] += v[k] ; return r",
    "r = values[0] ; for v in values: r['a'] += v['a'] ; return r",
    "r = dict(values[0]) ; for v in values[1:]: v['a'] += r['a'] ; return r",
    "list(set(chain(*values)))",
    "sorted(chain(*values))[:10]",
    "[x for v in values for x in v][:10]",
    "[x for v in values for x in v[:1]]",
    "[x for v in reversed(values) for x in v]",
    "[x for v in values for x in set(v)]",
    "[x for v in values for x in v.values()]",
    "set(sum(values, []))",
    "tuple(sum(values, []))",
    "sum(values, [0])",
    "'[' + ''.join(values)",
    "t = '' ; for v in values: t += v + ',' ; return t",
    "out = [] ; for v in values: out = v + out ; return out",
    "out = [] ; for v in values: ; .if len(out) < 9: out.extend(v) ; return out",
    "out = [] ; for v in values: ; .for x in v: ; ..if x not in out: out.append(x) ; return out",
    "s = set() ; for v in values: s ^= v ; return s",
    "s = {0} ; for v in values: s |= v ; return s",
    "dict(sum(values, Counter()))",
    "dict(sum(values, Counter()).most_common(10))",
    "c = Counter() ; for v in values: c.subtract(v) ; return c",
    "c = Counter() ; for v in values: c.update(v.keys()) ; return c",
    "c = Counter() ; for v in values: ; .for k in v: c[k] += 1 ; return c",
    "c = Counter() ; for v in values: c.update(v) ; return {k: n for k, n in c.items() if n > 1}",
    "c = values[0] ; for v in values[1:]: c.update(v) ; return dict(c)",
    "c = {} ; for v in values: ; .for k in v: c[k] = c.get(k, 1) + v[k] ; return c",
    "c = {} ; for v in values: ; .for k in v: c[k.lower()] = c.get(k, 0) + v[k] ; return c",
    "c = {} ; for v in values: ; .for k in v: ; ..if len(c) < 9: c[k] = c.get(k, 0) + v[k] ; return c",
    "c = {} ; for v in values: ; .for k in v: ; ..if k in c: c[k] += v[k] ; ..else: c[k] = 0 ; return c",
    "c = {} ; for v in values: ; .for k in v: c[k] = c[k] + v[k] if k in c else values[0][k] ; return c",
    "t = None ; for v in values: t = values[0] if t is None else t + v ; return t",
    "max(values[:1], key=len)",
    "c = dict.fromkeys(values[0], []) ; for v in values: ; .for k in c: c[k] += v[k] ; return c",
    "c, d = {}, [] ; for v in values: ; .for k in v: c.setdefault(k, d).extend(v[k]) ; return c",
]

ODD_SCALARS = [
    *(0, -1, 1.0, -0.0, 0.5, True, False, Int64(1), 2**70, math.nan, math.inf, None, "", "a", b"a"),
    *(date(2024, 1, 1), datetime(2024, 1, 1), datetime(2024, 1, 1, tzinfo=timezone.utc), timedelta(1)),
]


def make(kind, chance, oddness):
    """A value of that kind. With the probability `oddness`, each part of it is awkward."""

    def part(kind):
        return make(kind, chance, oddness)

    def some():
        return chance.sample("abcd", chance.randrange(4))

    if chance.random() < oddness:
        if kind == "number" or chance.random() < 0.2:
            return chance.choice(ODD_SCALARS)
        if chance.random() < 0.5:
            return part(chance.choice(list(FOLDS)))
        return reshaped(make(kind, chance, 0), chance)
    return {
        "number": lambda: chance.randrange(1, 5),
        "boolean": lambda: chance.random() < 0.5,
        "duration": lambda: timedelta(chance.randrange(5)),
        "text": lambda: "".join(some()),
        "set": lambda: {
            part("number") if oddness == 0 else chance.choice([1, 1.0, True, *"ab"]) for _ in some()
        },
        "list": lambda: [part("number") for _ in some()],
        "counter": lambda: Counter({name: part("number") for name in some()}),
        "counts": lambda: {name: part("number") for name in some()},
        "lists by key": lambda: {name: part("list") for name in some()},
        "record": lambda: {"a": part("number"), "b": part("number")},
        "nested": lambda: {
            "n": part("number"),
            "seen": part("set"),
            "all": part("list"),
            "by": part("counter"),
        },
        "pair": lambda: (part("number"), part("number")),
    }[kind]()


def reshaped(value, chance):
    if isinstance(value, dict):
        reordered, longer = dict(reversed(value.items())), {**value, "z": 1}
        return chance.choice([reordered, longer, Counter(value), dict(value), defaultdict(int, value)])
    return chance.choice([list, tuple, frozenset])(value) if isinstance(value, list | tuple | set) else value


def typed(value):
    """Equal only for values of the same types, in the same order. Float sums may round in another way."""
    if isinstance(value, dict):
        return type(value), [(typed(name), typed(field)) for name, field in value.items()]
    if isinstance(value, set | frozenset):
        return type(value), sorted(map(repr, value))
    if isinstance(value, list | tuple):
        return type(value), list(map(typed, value))
    return type(value), f"{value:.9g}" if isinstance(value, float) else repr(value)


def outcome(reduce, values):
    try:
        return typed(reduce("key", copy.deepcopy(values)))
    except Exception as error:
        return type(error)


def combined(reduce, values, chance):
    """With runs of them replaced by their results, and runs of those results again."""
    values = copy.deepcopy(values)
    for _ in range(3):
        start = chance.randrange(len(values))
        end = chance.randrange(start, len(values)) + 1
        values[start:end] = [reduce("key", values[start:end])]
    return values


def computed(fold, parts, values):
    """What the fold says of itself, worked out without reduce."""
    match fold:
        case folds.Either(options):
            return computed(next(it for it in options if it._accepts(parts, values)), parts, values)
        case folds.Sum(start):
            return functools.reduce(operator.add, parts if start is None else [start, *parts])
        case folds.Extreme(function, key, ties):
            ranked = list(zip(parts if key is None else folds._evaluate(key, values), parts, strict=True))
            choose = min if function == "min" else max
            return choose(ranked if ties == "first" else ranked[::-1], key=operator.itemgetter(0))[1]
        case folds.Pick(which):
            return parts[0 if which == "first" else -1]
        case folds.Truth(function):
            return (any if function == "any" else all)(parts)
        case folds.Concatenation(kind, _, separator) if kind is str:
            return separator.join(parts)
        case folds.SortedUnion():
            return sorted(set(itertools.chain(*parts)))
        case folds.Union(kind) | folds.Concatenation(kind):
            return kind(itertools.chain(*parts))
        case folds.ByKey(inner, kind):
            entries = {name: [it[name] for it in parts if name in it] for name in itertools.chain(*parts)}
            return kind({name: computed(inner, found, found) for name, found in entries.items()})
        case folds.EachField(inner, kind):
            names = parts[0] if isinstance(parts[0], dict) else range(len(parts[0]))
            return computed(folds.ByField(tuple((name, inner) for name in names), kind), parts, values)
    fields = {name: computed(inner, [it[name] for it in parts], values) for name, inner in fold.fields}
    if fold.others == "kept":
        fields = dict(parts[0] if isinstance(parts[0], dict) else enumerate(parts[0])) | fields
    return fold.kind(fields if isinstance(parts[0], dict) else fields.values())


def check_laws(reduce, fold, kind, chance, trials, body=""):
    """How many trials had values that the fold accepted."""
    accepted = 0
    for trial in range(trials):
        oddness = (0, 0.1, 0.3)[trial % 3]
        values = [make(kind, chance, oddness) for _ in range(chance.randint(1, 5))]
        if fold.accepts(values):
            accepted += 1
            assert outcome(reduce, values) == typed(computed(fold, values, values)), (body, values)
            later = [make(kind, chance, 0.5) for _ in range(chance.randrange(3))]
            partial = combined(reduce, values, chance)
            assert outcome(reduce, partial + later) == outcome(reduce, values + later), (body, values, later)
    return accepted


@pytest.mark.parametrize(("kind", "body"), [(kind, it) for kind, bodies in FOLDS.items() for it in bodies])
def test_a_fold_is_proven_and_keeps_its_promises(kind, body):
    reduce = define(body)
    fold, chance = prove_fold(reduce), random.Random(body)
    assert fold.accepts([make(kind, chance, 0) for _ in range(20)])
    assert check_laws(reduce, fold, kind, chance, 45) >= 15
    for other in FOLDS:
        check_laws(reduce, fold, other, chance, 2)


@pytest.mark.parametrize("body", NEAR_MISSES)
def test_a_near_miss_is_declined(body):
    with pytest.raises(Declined, match=r"^reduce (?!is too unusual)\w.*: \w"):
        prove_fold(define(body))


SWAPS = [
    ("<", "<=", ">", ">=", "==", "!="),
    ("+", "-", "|", "&", "*"),
    ("+=", "-=", "|=", "&=", "="),
    ("0", "1", "-1", "0.0", "None", "True", "False", "''", "[]", "{}", "set()"),
    ("'a'", "'b'", "'n'", "'all'", "k", "name"),
    ("sum", "min", "max", "any", "all", "len", "list", "set", "tuple", "dict", "Counter", "frozenset"),
    ("values", "values[1:]", "values[0]", "values[-1]", "values[:1]", "v"),
    ("v", "t", "m", "r", "c", "s", "out", "a", "b", "x", "y", "n", "values[0]"),
    ("update", "extend", "add", "append", "union", "get", "setdefault"),
    ("items", "keys", "values", "copy"),
    ("or", "and"),
    ("if", "if not"),
]
TOKEN = re.compile(r"'\w*'|\w+|[-+|&<>=!]=|\[]|\{}|.")


def mutated(body, chance):
    """With a word or a sign replaced by one like it, or a statement doubled or dropped."""
    if " ; " in body and chance.random() < 0.2:
        lines = body.split(" ; ")
        position = chance.randrange(len(lines) - 1)
        lines[position : position + 1] *= chance.choice([0, 2])
        return " ; ".join(lines)
    tokens = TOKEN.findall(body)
    position, swaps = chance.choice(
        [(n, it) for n, token in enumerate(tokens) for it in SWAPS if token in it]
    )
    tokens[position] = chance.choice(swaps)
    return "".join(tokens)


def try_mutants(seed, count):
    """How many were proven."""
    chance, proven = random.Random(seed), 0
    for _ in range(count):
        kind = chance.choice(list(FOLDS))
        body = chance.choice(FOLDS[kind])
        try:
            for _ in range(chance.choice([1, 1, 2, 3])):
                body = mutated(body, chance)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", SyntaxWarning)
                reduce = define(body)
        except (SyntaxError, IndexError):  # The mutant is not Python, or has nothing left to change.
            continue
        try:
            fold = prove_fold(reduce)
        except Declined:
            continue
        proven += 1
        for values in (kind, kind, *FOLDS):
            check_laws(reduce, fold, values, chance, 3, body)
    return proven


def test_whatever_is_proven_among_mutants_of_folds_keeps_its_promises():
    assert 50 < try_mutants(seed=1, count=500) < 250


def test_a_verdict_follows_the_globals_that_reduce_reads():
    reduce = define("{name: sum(v[name] for v in values) for name in SHARED}")
    reduce.__globals__["SHARED"].append("a")
    assert str(prove_fold(reduce)) == "{a: sum}"
    reduce.__globals__["SHARED"].append("b")
    reduce.__globals__["sum"] = max
    assert str(prove_fold(reduce)) == "{a: max, b: max}"
    reduce.__globals__["sum"] = len
    with pytest.raises(Declined):
        prove_fold(reduce)


def test_partials_methods_and_attributes():
    class Report:
        def reduce(self, key, values, field):
            return {field: sum(count_of(value) for value in values)}

    def count_of(value):
        return value.count

    fold = prove_fold(functools.partial(Report().reduce, field="count"))
    assert fold.accepts([{"count": 1}])
    assert not fold.accepts([Counter(count=1)])
    in_first = define("r = values[0] ; for v in values[1:]: r.count += v.count ; return r")
    assert prove_fold(in_first).accepts([{"count": 1, "name": "a"}])
    assert str(prove_fold(define("max(values, key=operator.attrgetter('a.b'))"))) == "max by value['a']['b']"


@pytest.mark.parametrize(
    ("body", "values"),
    [
        ("min(values)", [1, math.nan, 0]),
        ("max(values)", [1, "a"]),
        ("max(values)", [{1}, {2}]),
        ("sum(values, Counter())", [Counter(a=1), Counter(a=-1)]),
        ("{name: sum(v[name] for v in values) for name in values[0]}", [{"a": 1, "b": 1}, {"b": 1, "a": 1}]),
        ("c = values[0] ; for v in values[1:]: c.update(v) ; return c", [Counter(a=1), {"a": 1}]),
        ("m = 0 ; for v in values: m = max(m, v) ; return m", [-1]),
    ],
)
def test_values_on_which_a_fold_is_not_associative_are_refused(body, values):
    assert not prove_fold(define(body)).accepts(values)


def test_a_newer_python_says_once_that_jobs_will_be_slow(monkeypatch):
    monkeypatch.setattr(versions, "NEWEST_VERSION", (3, 9))
    with pytest.warns(RuntimeWarning, match="jobs will be slow") as warned:
        for _ in range(2):
            with pytest.raises(Declined, match="bytecode"):
                prove_fold(define("sum(values)"))
    assert len(warned) == 1

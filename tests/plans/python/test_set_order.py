"""Sets beyond one map: in reduce and finalize, and in objects from outside. See `differential/` for maps."""

import pytest

from docstore.plans.python.purity import Impure, fingerprint, why_impure
from tests.plans.python.test_purity import module

EMITS_SETS = "def map(this): emit(this.a, {'users': {this.user}, 'hits': 1})\n"
UNION = """def reduce(k, vs):
 return {'users': set().union(*(v['users'] for v in vs)), 'hits': sum(v['hits'] for v in vs)}
"""

BLIND = [
    EMITS_SETS
    + UNION
    + "def finalize(k, v): return {'users': len(v.users), 'rate': v['hits'] / len(v['users'])}",
    EMITS_SETS + UNION + "def finalize(k, v): return sorted(v['users'])",
    EMITS_SETS + "def reduce(k, vs):\n out = vs[0]\n for v in vs[1:]:\n  out['users'] |= v['users']\n"
    "  out['hits'] += v['hits']\n return out",
    "def map(this): emit(1, {this.a})\ndef reduce(k, vs): return functools.reduce(set.union, vs)",
    "def map(this): emit(1, {this.a})\ndef reduce(k, vs): return functools.reduce(lambda a, b: a | b, vs)",
    "def map(this): emit(1, {this.a})\ndef reduce(k, vs): return len({x for v in vs for x in v})",
    "def map(this): emit(1, {this.a: {this.b}})\ndef reduce(k, vs):\n out = defaultdict(set)\n for v in vs:\n"
    "  for name, them in v.items(): out[name].update(them)\n return {n: len(s) for n, s in out.items()}",
    "@dataclass\nclass S:\n users: set = field(default_factory=set)\n n: int = 0\n"
    "def map(this): emit(1, S({this.a}, 1))\ndef reduce(k, vs): return set().union(*[v.users for v in vs])",
    "class J:\n def __init__(self): self.stop, self.name = {'a'}, 'j'\n"
    " def map(self, this): emit(self.name, this.a in self.stop)\nmap = J().map",
    "C = {'stop': {'a'}, 'name': 'c'}\ndef map(this): emit(C['name'].upper(), this.a in C['stop'])",
    "def f(stop, this): emit(this.a in stop, 1)\nmap = functools.partial(f, {'a'})",
    "@docstore.pure\ndef f(a): return list(set(a))\ndef map(this): emit(f(this.a), 1)",
    "@docstore.batch_map\ndef map(documents): return Counter(w for d in documents for w in set(d['words']))",
]
SEEING = [
    EMITS_SETS + UNION + "def finalize(k, v): return list(v['users'])",
    EMITS_SETS + "def reduce(k, vs): return [user for v in vs for user in v.users]",
    "class J:\n stop = {'a'}\n def __str__(self): return str(self.stop)\nmap = lambda t: emit(str(J()), 1)",
    "class J:\n @property\n def tags(self): return {'a', 'b'}\ndef map(this): emit(list(J().tags), 1)",
    "class J:\n def __init__(self, a): self.a = set(a)\n def __iter__(self): return iter(self.a)\n"
    "def map(this): emit(list(J(this.a)), 1)",
    "class K(Enum):\n A = frozenset('ab')\ndef map(this): emit(list(K[this.a].value), 1)",
    "T = {str(n): [{'a', n}] for n in range(99)}\ndef map(this): emit(list(T[this.a][0]), 1)",
    "def f(stop, this): emit(list(stop), 1)\nmap = functools.partial(f, {'a'})",
    "def f(**named): return list(named['tags'])\ndef map(this): emit(f(tags=set(this.a)), 1)",
    "@functools.cache\ndef f(a): return frozenset(a)\ndef map(this): emit(list(f(this.a)), 1)",
    "@docstore.pure\ndef f(a): return set(a)\ndef map(this): emit(list(f(this.a)), 1)",
    "def map(this): emit(json.loads(this.a, object_hook=set), 1)",
    "def map(this): len(list(each(lambda w: emit(1, w), set(this.a))))",
]


@pytest.mark.parametrize("text", BLIND)
def test_uses_that_do_not_see_the_order(text):
    assert why_impure(module(text), {}) is None
    assert fingerprint(module(text), {})


@pytest.mark.parametrize("text", SEEING)
def test_uses_that_do(text):
    assert "order of a set" in why_impure(module(text), {"each": map})


def test_a_set_that_only_reduce_makes_matters_to_reports_and_not_to_workers():
    functions = module("def map(this): emit(1, this.a)\ndef reduce(k, vs): return list(set(vs))")
    assert why_impure(functions, {}) is None
    with pytest.raises(Impure, match=r"reduce.* order of a set"):
        fingerprint(functions, {})

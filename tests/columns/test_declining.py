"""Where the answer could differ, columns say why and leave the job to the row engine."""

from datetime import datetime

import pytest

SUM = "def reduce(key, values): return sum(values)"
ONE = "def map(this): emit(this.k, this.n)"


@pytest.fixture
def things(memory_db):
    memory_db.things.insert_many(
        {"k": "ab"[n % 2], "n": n, "tags": ["x", "y"], "sub": {"a": 1}} for n in range(5)
    )
    return memory_db.things


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("def map(this): print(this.k); emit(1, 1)", "map calls print, on line 1 of map"),
        ("import random\ndef map(this): emit(random.random(), 1)", "map calls random, on line 2"),
        ("from datetime import datetime\ndef map(this): emit(datetime.now(), 1)", "calls now"),
        ("def map(this): emit(this, 1)", "uses the whole document as a value"),
        ("def map(this): this['k'] = 1; emit(this.k, 1)", "changes the whole document"),
        ("def map(this): this.k = 1; emit(this.k, 1)", "assigns to an attribute"),
        ("def map(this):\n global n\n n = 1\n emit(1, 1)", "assigns to a global"),
        ("seen = []\ndef map(this): seen.append(1); emit(1, 1)", "changes a list that outlives"),
        ("seen = {}\ndef map(this): seen['k'] = 1; emit(1, 1)", "changes a dict that outlives"),
        ("seen = [0]\ndef map(this):\n mine = seen\n mine += [1]\n emit(len(seen), 1)", "in place"),
        ("def map(this):\n tags = this.tags\n tags += ['z']\n emit(this.tags, 1)", "in place"),
        (
            "def outer():\n n = 0\n def map(this):\n  nonlocal n\n  n += 1\n  emit(n, 1)\n"
            " return map\nmap = outer()",
            "outlives",
        ),
        (
            "def map(this):\n n = 0\n for tag in this.tags:\n  n += 1\n  emit(tag, n)",
            "from one pass of a loop",
        ),
        ("def map(this):\n for tag in this.tags: pass\n emit(tag, 1)", "from one pass of a loop"),
        (
            "def map(this):\n for tag in this.tags:\n  emit(tag, 1)\n  if tag: continue\n  break",
            "leaves a loop",
        ),
        *(
            (
                f"def map(this):\n seen = []\n for tag in this.tags:\n  {use}\n  seen.append(tag)",
                "reads a container in the loop that adds to it",
            )
            for use in (
                "if tag not in seen: emit(tag, 1)",
                "if len(seen) < 9: emit(tag, 1)",
                "if not seen: emit(tag, 1)",
                "emit({'before': seen}, 1)",
                "for other in seen: emit((other, tag), 1)\n  emit(tag, 1)",
            )
        ),
        ("def map(this):\n a = []\n a.extend(len(a) for _ in 'xy')\n emit(a, 1)", "what a generator reads"),
        ("def map(this): emit(len(filter(None, this.tags)), 1)", "uses a generator as a value"),
        ("def map(this): x = this.absent; emit([this.absent for t in this.k[:0]], 1)", "lack the field"),
        ("def map(this):\n import no_such_module\n emit(1, 1)", "import it outside the function too"),
        ("def map(this):\n while True: pass", "too many steps"),
        ("def map(this): map(this)", "too deeply"),
        ("def map(this):\n x = this.n\n for _ in range(60): x = x + x\n emit(x, 1)", "too large"),
        ("def map(this):\n n = this.n\n while n: n -= 1\n emit(n, 1)", "has a while loop"),
        ("def map(this): return this.k, 1", "never emits"),
        ("def map(this): yield 'ab'", "other than a key and a value"),
        ("def map(this): emit(unknown, 1)", "unknown, which is not defined"),
        ("def map(this): unused = this.absent; emit(1, 1)", "lack the field 'absent'"),
        ("def map(this): emit(this.absent.get('a'), 1)", "lack the field 'absent.a'"),
        ("def map(this): emit(1, 1 / this.n)", "ZeroDivisionError"),
        ("def map(this): emit({this.k}, 1)", "key cannot be stored"),
        ("def map(this): emit({'$ref': 'c', '$id': 1}, 1)", "unusual field name"),
        ("T = {'a': {'x': 1}, 'b': {'x': 2}}\ndef map(this): emit(T[this.k].x, 1)", "reads .x of a dict"),
        ("def map(this): emit(dict(this.sub).a, 1)", "map "),
        ("emit = print\ndef map(this): emit(1, 1)", "calls print"),
        (
            "def map(this):\n d = {'n': 0}\n for n in (d['n'] for _ in 'ab'):\n  d['n'] += 1\n  emit(n, 1)",
            "changes what a generator reads",
        ),
    ],
)
def test_maps(things, decline_reason, functions, source, reason):
    assert reason in decline_reason(things, *functions(f"{source}\n{SUM}"))


def test_a_shadowed_builtin_means_what_the_module_or_scope_says(things, decline_reason, functions):
    assert decline_reason(things, *functions(f"{ONE}\n{SUM}"), scope={"sum": len}) is None
    assert decline_reason(things, *functions(f"{ONE}\n{SUM}", sum=max)) is None


def test_a_field_that_hides_a_method(things, decline_reason, functions):
    things.insert_one({"k": "a", "get": 1})
    assert "hides" in decline_reason(things, *functions(f"def map(this): emit(this.get('k'), 1)\n{SUM}"))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"sort": {"tags": -1}}, "holds arrays"),
        ({"query": {"$expr": {"$gt": ["$n", 1]}}}, "$expr"),
        ({"query": {"tags.0": "x"}}, "through an array"),
        ({"projection": {"k": 1}}, "projection"),
        ({"projection": {"_id": 1}}, "projection"),
        ({"projection": {"n": 0, "_id": 0}}, "projection"),
        ({"projection": {"k": 1, "n": "$k"}}, "projection"),
    ],
    ids=str,
)
def test_options(things, decline_reason, functions, options, reason):
    assert reason in decline_reason(things, *functions(f"{ONE}\n{SUM}"), **options)


@pytest.mark.parametrize(
    "source",
    [
        "def map(this):\n if this.n: emit(this.k, 10 / this.n)",
        "def map(this): emit(this.n * 2 ** 70 % 7, this.n)",
        "def map(this):\n for tag in this.tags:\n"
        "  emit(1.0 if tag == 'y' else 2, 1)\n  emit(1 if tag == 'y' else 2.0, 1)",
        "def map(this): emit(1, this.n + 2 ** 60)",
        "def map(this): emit(1, this.n * float('nan'))",
        "def map(this): emit(1 if this.n else 1.0, 1); emit(True, 1)",
        "def map(this):\n value = {'k': this.k}\n emit(value, 1)\n value['k'] = 0\n emit(value, 2)",
        "def map(this): emit(WHEN.replace(microsecond=this.n * 400), 1)",
        "def map(this):\n for word in (this.k + ' \\ud800').split(): emit(len(word), 1)",
        "def map(this):\n for word in (this.k + '\\x1ca\\x85b\\u180e\\u200b\\u3000 ').split(): emit(word, 1)",
    ],
)
def test_what_only_looks_risky_still_runs(things, decline_reason, functions, source):
    assert decline_reason(things, *functions(f"{source}\n{SUM}", WHEN=datetime(2020, 1, 1))) is None


def test_rows_share_only_values_that_cannot_change(things, decline_reason, functions):
    source = """
from collections import namedtuple
Hit = namedtuple("Hit", "k rest")
def map(this): emit(0, Hit(this.k, REST))
def reduce(key, values):
    for value in values:
        if isinstance(value.rest, list): value.rest.append(1)
    return [len(value.rest) for value in values]
"""
    for rest in ("(1, 2)", "this.k.split()"):
        assert decline_reason(things, *functions(source.replace("REST", rest))) is None


def test_each_emit_gets_an_object_of_its_own(things, decline_reason, functions):
    source = """
from dataclasses import dataclass
@dataclass
class Tally: hits: int
def map(this): emit(0, Tally(len(this.k)))
def reduce(key, values):
    values[0].hits += 1
    return [value.hits for value in values]
"""
    assert decline_reason(things, *functions(source, __name__=__name__)) is None


@pytest.mark.parametrize(
    ("key", "reason"),
    [
        ("(Path(this.k + '.tar.gz').suffix, Path('/a', this.k).parts)", None),
        ("int(np.floor(np.log2(this.n + 1))) + int(np.digitize(this.n, [1, 3]))", None),
        ("Path(this.k).exists()", "uses a path as a value"),
        ("str(Path(this.k).parent.resolve())", "uses a path as a value"),
        ("(type(this.n).__name__, type(this.n) is int, type(this.k) is not str)", None),
        ("(type(this.get('absent')) in (int, float), type(this.n / 2) != float)", None),
        ("type(this.sub) is dict", "use isinstance"),
        ("np.random.random()", "calls random"),
    ],
)
def test_libraries_that_are_pure_in_part(things, decline_reason, functions, key, reason):
    source = f"import numpy as np\nfrom pathlib import Path\ndef map(this): emit({key}, 1)\n{SUM}"
    found = decline_reason(things, *functions(source))
    assert found is None if reason is None else reason in found


@pytest.mark.parametrize(("extra", "is_aggregate"), [("0", True), ("this.n % 2", False)])
def test_lists_of_one_length_are_added_up_by_aggregates(
    things, decline_reason, functions, extra, is_aggregate
):
    job = functions(
        f"def map(this):\n counts = [0] * (5 + {extra})\n counts[this.n] = 1\n emit(0, counts)\n"
        "def reduce(key, values): return [sum(column) for column in zip(*values)]"
    )
    assert decline_reason(things, *job) is None
    assert things.mapReduce(*job, engine="columns").plan.combine is is_aggregate

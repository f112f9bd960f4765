"""`docstore.pure`: the user's promise about a helper."""

import functools
import importlib
import random
import sys
from textwrap import dedent

import pytest

import docstore
from docstore import emit
from docstore.plans.python.purity import fingerprint, why_impure

LIBRARY = """
import threading

calls, lock = [], threading.Lock()

class Browser:
    def __init__(self, text):
        self.family, self.parts = text.partition("/")[0], text.split("/")
    @property
    def is_bot(self):
        return "bot" in self.family
    def describe(self, prefix):
        return prefix + self.family

def parse(text):
    with lock:
        calls.append(text)
    return Browser(text)
"""


def install(folder, name, version, requires=""):
    for old in folder.glob(f"{name}-*.dist-info"):
        old.rename(folder / f"{name}-{version}.dist-info")
    (records := folder / f"{name}-{version}.dist-info").mkdir(exist_ok=True)
    (records / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n{requires}")
    (records / "RECORD").write_text(f"{name}.py,,\n")
    (folder / f"{name}.py").write_text(LIBRARY)
    importlib.invalidate_caches()
    importlib.import_module("importlib.metadata").MetadataPathFinder().invalidate_caches()


@pytest.fixture
def agents(tmp_path, monkeypatch):
    """A library that `pip install --target` has put on the path."""
    install(tmp_path, "agents", "1.0", "Requires-Dist: patterns>=1\n")
    install(tmp_path, "patterns", "1.0")
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("agents")
    del sys.modules["agents"]


@pytest.fixture
def hits(memory_db):
    memory_db.hits.insert_many(
        {"agent": ("Firefox/88", "Googlebot/2", "curl/7")[n % 3], "n": n} for n in range(30)
    )
    return memory_db.hits


def total(key, values):
    return sum(values)


def test_columns_call_it_once_for_each_distinct_argument(hits, agents):
    parse = docstore.pure(agents.parse)

    def map(this):
        if this.n % 2:
            emit(parse(this.agent).describe("odd "), len(parse(this.agent).parts))
        elif not (browser := parse(this.agent)).is_bot:
            emit(browser.family, 1)

    result = hits.mapReduce(map, total, engine="columns")
    assert sorted(agents.calls) == ["Firefox/88", "Googlebot/2", "curl/7"]
    assert list(result) == list(hits.mapReduce(map, total, engine="rows"))


def test_it_decorates_functions_methods_and_caches(hits, agents):
    @docstore.pure
    def family(agent):
        """The browser's name."""
        return agents.parse(agent).family

    class Parser:
        @docstore.pure
        def family(self, agent):
            return agents.parse(agent).family

    assert (family.__name__, family.__doc__) == ("family", "The browser's name.")
    parser = Parser()
    for helper in (family, functools.cache(family), parser.family, lambda agent: parser.family(agent)):

        def map(this, helper=helper):
            emit(helper(this.agent), 1)

        assert why_impure({"map": map}, {}) is None
        assert [row["_id"] for row in hits.mapReduce(map, total, engine="columns")] == [
            "Firefox",
            "Googlebot",
            "curl",
        ]


def test_it_sees_scope_and_reaches_workers(hits):
    @docstore.pure
    def rate(agent):
        return RATE + 0 * random.random()  # noqa: F821

    for options in ({"engine": "columns"}, {"engine": "rows", "workers": 2}):
        result = hits.mapReduce(lambda this: emit(1, rate(this.agent)), total, scope={"RATE": 2}, **options)
        assert result[0]["value"] == 60


def test_no_promise_covers_emit(hits):
    send = docstore.pure(lambda agent: emit(agent, 1))
    assert [
        row["value"] for row in hits.mapReduce(lambda this: send(this.agent), total, engine="columns")
    ] == [10] * 3


def test_it_is_suggested_only_where_it_could_help(hits, agents):
    def reasons(map):
        with pytest.raises(docstore.MapReduceError) as declined:
            hits.mapReduce(map, total, engine="columns")
        return [str(declined.value), why_impure({"map": map}, {}) or ""]

    parse = docstore.pure(agents.parse)
    assert all("docstore.pure" in it for it in reasons(lambda this: emit(agents.parse(this.agent).family, 1)))
    for map in (lambda this: emit(parse(this.agent).family, random.random()), lambda this: print(this.n)):
        assert not any("docstore.pure" in it for it in reasons(map))
    assert all("outside" in it for it in reasons(lambda this: emit(docstore.pure(len)(this.agent), 1)))


def test_a_report_rebuilds_when_a_library_changes(hits, agents, tmp_path):
    parse = docstore.pure(agents.parse)

    def documents_read():
        map = lambda this: emit(parse(this.agent).family, 1)  # noqa: E731
        return hits.mapReduce(map, total, out="browsers", incremental=True).counts.input

    assert [documents_read(), documents_read()] == [30, 0]
    for name in ("patterns", "agents"):
        install(tmp_path, name, "2.0")
        assert [documents_read(), documents_read()] == [30, 0]


@pytest.mark.parametrize(
    "template",
    [
        "@pure\ndef f(a): return @@",
        "T = {'a': [re.compile('a' * @@)]}\n@pure\ndef f(a): return T[a]",
        "def g(n=@@): return n\n@pure\ndef f(a): return g()",
        "class C:\n n = @@\n def g(self, a): return self.n\nf = pure(C().g)",
        "f = pure(functools.partial(max, @@))",
        "@pure\ndef f(a):\n parts = a.split()\n parts.append('x')\n return @@",
        "T = {'a': [@@]}\n@pure\ndef f(a):\n parts = a.split()\n parts.append(T['a'])\n return parts",
        "class C:\n def size(self): return @@\nf = pure(lambda a: C())",
        "import enum\nclass E(enum.Enum):\n A = @@\nf = pure(lambda a: [it.value for it in E])",
        "class C:\n def g(self, a):\n  self.calls += 1\n  return self.n\nc = C()\nc.n = @@\nf = pure(c.g)",
        "import numpy\nW = numpy.array([@@])\nf = pure(lambda a: W[0])",
        "import pathlib\nFILE = pathlib.Path('rates@@')\nf = pure(lambda a: FILE.read_text())",
        "import textwrap\nf = pure(textwrap.TextWrapper(@@).wrap)",
        "f = pure(re.compile('a' * @@).findall)",
    ],
)
def test_a_fingerprint_follows_the_code_and_data_of_a_promised_helper(template):
    def digest(value):
        names = {"__name__": "__main__", "pure": docstore.pure}
        exec(
            f"import functools, re\n{template.replace('@@', value)}\ndef map(this): emit(f(this.a), 1)", names
        )
        return fingerprint({"map": names["map"]}, {})

    assert digest("1") == digest("1") != digest("2")


def test_what_a_promised_helper_remembers_is_no_part_of_its_fingerprint():
    names = {"__name__": "__main__", "pure": docstore.pure}
    source = """
        import os, sqlite3, types
        known, calls, stats, connection = {}, 0, types.SimpleNamespace(calls=0), sqlite3.connect(":memory:")
        @pure
        def f(a):
            global calls
            calls += 1
            stats.calls += connection.execute("select 1").fetchone()[0]
            return known.setdefault(a, os.getpid() * 0)
        def map(this): emit(f(this.a), 1)
    """
    exec(dedent(source), names)
    before = fingerprint({"map": names["map"]}, {})
    names["f"]("a")
    assert fingerprint({"map": names["map"]}, {}) == before
    names["connection"].close()


def test_only_a_function_can_be_promised():
    with pytest.raises(TypeError, match="takes a function"):
        docstore.pure("parse")

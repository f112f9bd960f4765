"""Whatever a map does, a faster way gives the plain loop's rows, or is not taken."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

import docstore
from docstore.mapreduce.storable import encode_key
from docstore.plans.python.purity import why_impure
from tests.plans.python.differential.generated_maps import generated_map
from tests.plans.python.differential.plain_loop import define, documents, plain_rows, reduce

SEEDS = range(int(os.environ.get("MAP_SEEDS", 2)))
MAPS_PER_SEED = 100


def read_sections():
    sections = {}
    for line in Path(__file__).with_name("natural_maps.txt").read_text().splitlines()[1:]:
        if line.startswith("#"):
            maps = sections[line.removeprefix("# ")] = []
        elif line.startswith("  "):
            maps[-1] += "\n" + line[2:]
        elif line:
            maps.append(line)
    return sections


NATURAL = read_sections()
ORDER_SHOWS = NATURAL["Sets, where their order shows"]


@pytest.fixture(scope="module")
def hits():
    with docstore.connect() as db:
        db.hits.insert_many(documents())
        yield db.hits


def runs_on_columns(hits, body):
    """If columns take the map, their rows are checked."""
    try:
        result = hits.mapReduce(define(body, docstore.emit), reduce, engine="columns")
    except docstore.MapReduceError as error:
        assert "engine='columns' cannot run this job" in str(error), body
        return False
    rows = [[encode_key(row["_id"])[1].hex(), row["value"]] for row in result]
    assert rows == plain_rows(body), f"{body}\n{result.plan.reason}"
    return True


def generated(seed):
    chance = random.Random(seed)
    return [generated_map(chance) for _ in range(MAPS_PER_SEED)]


def test_natural_maps(hits):
    maps = [body for section in NATURAL.values() for body in section]
    assert [body for body in maps if plain_rows(body) is None] == []
    assert sum(runs_on_columns(hits, body) for body in maps) >= 0.55 * len(maps) > 150


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_maps(hits, seed):
    assert sum(runs_on_columns(hits, body) for body in generated(seed)) >= 0.3 * MAPS_PER_SEED


def test_a_natural_map_is_pure_unless_it_sees_the_order_of_a_set():
    reasons = {
        body: why_impure({"map": define(body, docstore.emit)}, {}) for it in NATURAL.values() for body in it
    }
    assert [body for body, reason in reasons.items() if "order of a set" in (reason or "")] == ORDER_SHOWS
    assert sum(reason is not None for reason in reasons.values()) <= len(ORDER_SHOWS) + 10


def test_a_pure_map_gives_the_same_rows_in_another_process():
    maps = [body for section in (*NATURAL.values(), *map(generated, SEEDS)) for body in section]
    pure = [body for body in maps if why_impure({"map": define(body, docstore.emit)}, {}) is None]
    script = f"import json, sys\nfrom {plain_rows.__module__} import plain_rows\n"
    script += "print(json.dumps([plain_rows(body) for body in json.load(sys.stdin)]))"
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        input=json.dumps(pure).encode(),
        env={**os.environ, "PYTHONHASHSEED": "1"},
        cwd=Path(docstore.__path__[0]).parent,
    )
    assert [
        body for body, rows in zip(pure, json.loads(output), strict=True) if rows != plain_rows(body)
    ] == []

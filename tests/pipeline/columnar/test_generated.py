"""Generated pipelines give the same documents, or the same error, on columns as on rows."""

import os
import random

import pytest

from tests.pipeline.columnar.generated import Pipelines, documents

SEEDS = range(*map(int, os.environ.get("COLUMNS_SEEDS", "8").split(":")))


@pytest.fixture
def chance(seed, memory_db, in_pieces):
    if seed % 2:
        in_pieces()
    chance = random.Random(seed)
    memory_db.c.insert_many(documents(chance))
    memory_db.other.insert_many(documents(chance, 12))
    return chance


@pytest.mark.parametrize("seed", SEEDS)
def test_stages(memory_db, on_both, chance):
    pipelines = [Pipelines(chance).pipeline(chance.randint(1, 4)) for _ in range(25)]
    plans = [on_both(memory_db.c, pipeline) for pipeline in pipelines]
    assert any(plan().reason.startswith("every stage runs on columns") for plan in plans)


@pytest.mark.parametrize("seed", SEEDS)
def test_expressions(memory_db, on_both, chance):
    values = [Pipelines(chance).value(depth=chance.randint(1, 3)) for _ in range(40)]
    plans = [on_both(memory_db.c, [{"$replaceWith": {"value": value}}]) for value in values]
    assert any(plan().engine == "columns" for plan in plans)

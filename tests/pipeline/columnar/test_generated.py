"""Generated pipelines give the same documents, or the same error, on columns as on rows."""

import os
import random
from contextlib import suppress

import pytest
from pymongo.errors import OperationFailure

from docstore.columns import ordering
from docstore.columns.forms import codes
from docstore.columns.kernels import conditions
from docstore.columns.reducing import grouping
from docstore.pipeline.columnar.execution import streaming
from tests.pipeline.columnar.generated import Pipelines, documents

SEEDS = range(*map(int, os.environ.get("COLUMNS_SEEDS", "4").split(":")))


def is_on_columns(plan):
    with suppress(OperationFailure):  # Some generated pipelines are malformed.
        return plan().engine == "columns"
    return False


@pytest.fixture
def chance(seed, memory_db, in_pieces, monkeypatch):
    if seed % 2:  # Take the ways of large input.
        in_pieces()
        monkeypatch.setattr(streaming, "MOST_ROWS", 10)
        for module in (codes, ordering, grouping):
            monkeypatch.setattr(module, "MANY_VALUES", 3)
        for module in (ordering, conditions):
            monkeypatch.setattr(module, "FEW_VALUES", 2)
    chance = random.Random(seed)
    memory_db.c.insert_many(documents(chance))
    memory_db.other.insert_many(documents(chance, 12))
    return chance


@pytest.mark.parametrize("seed", SEEDS)
def test_stages(memory_db, on_both, chance):
    pipelines = [Pipelines(chance).pipeline(chance.randint(1, 4)) for _ in range(25)]
    plans = [on_both(memory_db.c, pipeline) for pipeline in pipelines]
    assert sum(map(is_on_columns, plans[:10])) > 2


@pytest.mark.parametrize("seed", SEEDS)
def test_expressions(memory_db, on_both, chance):
    values = [Pipelines(chance).value(depth=chance.randint(1, 3)) for _ in range(40)]
    plans = [on_both(memory_db.c, [{"$replaceWith": {"value": value}}]) for value in values]
    assert sum(map(is_on_columns, plans[:10])) > 2

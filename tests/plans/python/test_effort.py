"""Planning and each step have a budget, and reasons stay short."""

import pytest

import docstore
from docstore import emit
from docstore.plans.plan import Declined, Plan
from docstore.plans.python import lower_map
from tests import seams

RULES = [(f"/section{n}/", 400, f"broken {n}") for n in range(24)]
FIELDS = [f"field{n}" for n in range(12)]
SECRETS = {f"user{n}": n for n in range(1000)}


def total(key, values):
    return sum(values)


def test_a_list_of_rules_makes_a_plan_that_grows_with_its_length():
    def map(this):
        label = "other"
        for prefix, lowest, name in RULES:
            if this.path.startswith(prefix) and this.status >= lowest:
                label = name
        emit(label, 1)

    assert lower_map(map, emit)[-1].key.size < 12 * len(RULES)


def test_planning_gives_up_where_the_paths_multiply():
    with pytest.raises(Declined, match=r"too many steps|paths"):
        lower_map(lambda this: emit(1, max(this[name] for name in FIELDS if name in this)), emit)


def test_a_search_is_not_run_over_far_more_items_than_rows_would_try(memory_db, monkeypatch):
    seams.columns_from(monkeypatch, 100)
    memory_db.things.insert_many({"n": 900} for _ in range(1000))
    result = memory_db.things.mapReduce(lambda this: emit(next(n for n in range(this.n) if n), 1), total)
    assert (result.results, result.plan.engine) == ([{"_id": 1, "value": 1000}], "rows")
    assert "too many items" in result.plan.reason


def test_long_lists_that_documents_share_count_towards_the_memory_limit(memory_db, monkeypatch):
    monkeypatch.setenv("DOCSTORE_COLUMNS_MB", "1")
    memory_db.things.insert_many({"n": n % 2} for n in range(100))
    with pytest.raises(docstore.MapReduceError, match="the values that map emits would pass the limit"):
        memory_db.things.mapReduce(
            lambda this: emit(1, [this.n] * 1440), lambda key, values: 1, engine="columns"
        )


@pytest.mark.parametrize(
    ("map", "text"),
    [
        (lambda this: emit(SECRETS.get(this.user), 1), "SECRETS.get(this.user)"),
        (lambda this: emit(this.user in set(SECRETS), 1), "(this.user in set(SECRETS))"),
        (lambda this: emit(RULES[this.n][2:], 1), "RULES[this.n][2:]"),
        (lambda this, table=SECRETS: emit(table[this.user], 1), "table[this.user]"),
    ],
)
def test_a_plan_names_a_table_by_its_variable(map, text):
    assert str(Plan(lower_map(map, emit))) == f"emit {text} -> 1"

"""The user's classes and enums are shared by all documents, and a plan must treat them as Python does."""

import pytest

import docstore

DEFINITIONS = """
from collections import namedtuple
from enum import Enum
from docstore import emit

Point = namedtuple("Point", "x")

class Level(Enum):
    LOW, HIGH = 0, 1
    def __init__(self, value): self.hits, self.log = 0, []

class Totals:
    hits = 0

def totals_for(n):
    try: return Totals
    except MemoryError: return None

def count(it):
    it.hits += 1
    return it.hits

def note(it):
    it.log.append(1)
    return len(it.log)

def count_first(items):
    try: items[0].hits += 1
    except IndexError: return 0
    return items[0].hits

def name_of(level):
    try: return len(level.name)
    except AttributeError: return 0
"""


def total(db, value, **options):
    """The sum of an expression over four documents, whose `n` is 0, 1, 0 and 1."""
    names = {"__name__": "__main__"}
    exec(DEFINITIONS + f"def map(this): emit(1, {value})", names)
    db.things.insert_many({"n": n % 2, "lines": [{"size": 5}, {"size": 7}]} for n in range(4))
    (row,) = db.things.mapReduce(names["map"], lambda key, values: sum(values), **options)
    return row["value"]


@pytest.mark.parametrize(
    "value",
    [
        "count(Level(this.n))",
        "note(Level(this.n))",
        "count(totals_for(this.n))",
        "count_first([Level(this.n)])",
    ],
)
def test_a_helper_that_could_change_one_declines(memory_db, value):
    with pytest.raises(docstore.MapReduceError, match=r"could change a (Level|class) that documents share"):
        total(memory_db, value, engine="columns")


@pytest.mark.parametrize("value", ["len(str(Totals)) + this.n", "[totals_for(this.n)].count(Totals)"])
def test_a_class_is_not_passed_on_as_a_function(memory_db, value):
    with pytest.raises(docstore.MapReduceError, match="uses Totals as a value"):
        total(memory_db, value, engine="columns")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("name_of(Level(this.n))", 14),
        ("type(Point(this.n)) is Point", 4),
        ("type(Level(this.n)) == Level", 4),
        ("type(Level(this.n)) in (Point, int)", 0),
        ("isinstance(Level(this.n), (Level, str))", 4),
        ("issubclass(totals_for(this.n), Totals)", 4),
        ("max([this.n, 1], key=Point)", 4),
        ("sum(place * line.size for place, line in enumerate(this.lines))", 28),
    ],
)
def test_looking_at_one_stays_on_columns(memory_db, value, expected):
    assert total(memory_db, value, engine="columns") == expected

import math
import warnings

import pytest
from pymongo.errors import PyMongoError

from docstore.mapreduce.columnar import Declined, run_columns
from docstore.mapreduce.sources import CollectionSource
from docstore.mapreduce.spec import parse_spec


def typed(value):
    """A form that is equal only for values of the same types, in the same order, with the same signs."""
    if isinstance(value, dict):
        return "dict", [(name, typed(field)) for name, field in dict.items(value)]
    if isinstance(value, list | tuple):
        return type(value).__name__, [typed(item) for item in value]
    return type(value).__name__, repr(value)


def agree(ours, theirs):
    """Floats may have been summed in another order."""
    if ours == theirs:
        return True
    if ours[:1] == theirs[:1] == ("float",):
        first, second = float(ours[1]), float(theirs[1])
        return first != second and math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-9)
    if isinstance(ours, str) or isinstance(theirs, str):
        return False
    return len(ours) == len(theirs) and all(map(agree, ours, theirs))


def on_columns(collection, map, reduce, **options):
    spec = parse_spec(map, reduce, {"engine": "columns", **options})
    return run_columns(spec, CollectionSource(collection._store, collection._namespace))


def compare(collection, map, reduce, **options):
    """None if columns gave what the row engine gives, or else their reason for declining."""
    try:
        ours = on_columns(collection, map, reduce, **options)
    except Declined as reason:
        return str(reason)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            theirs = collection.mapReduce(map, reduce, **{**options, "engine": "rows"})
    except PyMongoError as error:
        pytest.fail(f"columns gave rows where the row engine fails: {error}\n{ours.reason}")
    assert [typed(row["_id"]) for row in ours.rows] == [typed(row["_id"]) for row in theirs], ours.reason
    for mine, other in zip(ours.rows, theirs, strict=True):
        assert agree(typed(mine), typed(other)), (mine, other, ours.reason)
    assert (ours.input, ours.emit) == (theirs.counts.input, theirs.counts.emit)
    return None


@pytest.fixture
def decline_reason():
    return compare


@pytest.fixture
def functions():
    """Map and reduce from text, and so with no source file, as in the shell."""

    def define(source, **names):
        exec(source, names)
        return names["map"], names["reduce"]

    return define

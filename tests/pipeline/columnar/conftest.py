import math
from functools import partial

import bson
import polars  # noqa: F401 (the lower threshold applies once it is imported)
import pytest
from pymongo.errors import OperationFailure

from docstore.values import codec
from tests import seams


def same(ours, theirs, is_close):
    """Types, field order and the signs of zeros count. Floats may differ by rounding only if `is_close`."""
    if type(ours) is not type(theirs):
        return False
    if isinstance(ours, dict):
        return list(ours) == list(theirs) and same(list(ours.values()), list(theirs.values()), is_close)
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(
            same(*pair, is_close) for pair in zip(ours, theirs, strict=True)
        )
    if is_close and type(ours) is float and math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-9):
        return True
    return bson.encode({"": ours}) == bson.encode({"": theirs})


@pytest.fixture
def on_both(monkeypatch):
    """Runs a pipeline on rows and on columns, checks that they agree, and gives a way to its plan."""

    def outcome(collection, pipeline, fewest, options):
        seams.columns_from(monkeypatch, fewest)
        try:
            return list(collection.with_options(codec_options=codec.OPTIONS).aggregate(pipeline, **options))
        except OperationFailure as error:
            return error.code

    def run(collection, pipeline, **options):
        theirs, ours = (outcome(collection, pipeline, fewest, options) for fewest in (math.inf, 0))
        assert same(ours, theirs, "$stdDev" in str(pipeline)), (pipeline, ours, theirs)
        return partial(collection.explain().aggregate, pipeline, **options)

    return run

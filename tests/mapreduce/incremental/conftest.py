import pytest

from docstore.mapreduce.incremental import slices
from tests import seams


@pytest.fixture
def small_segments(monkeypatch):
    """So that a few hundred documents fill many segments and slices."""
    seams.segments_of(monkeypatch, 32)
    monkeypatch.setattr(slices, "FEWEST_ROWS", 4)
    monkeypatch.setattr(slices, "SLICES", 4)

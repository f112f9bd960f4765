import pytest

from tests import seams


@pytest.fixture
def columns_offered(monkeypatch):
    """Even the smallest job or scan is offered to columns."""
    seams.columns_from(monkeypatch, 0)
    seams.frames_from(monkeypatch, 0)

import pytest

from docstore.columns import threshold
from docstore.formats import readers


@pytest.fixture
def columns_offered(monkeypatch):
    """Even the smallest job or scan is offered to columns."""
    monkeypatch.setattr(threshold, "WORTH_AN_IMPORT", 0)
    monkeypatch.setattr(threshold, "WORTH_LOWERING", 0)
    monkeypatch.setattr(readers, "WORTH_A_FRAME", 0)

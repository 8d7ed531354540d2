import pytest

from scenarios.search import optimiser


@pytest.fixture
def short_races(monkeypatch):
    """Every stage of a search with few worlds, which is enough for buyers with no noise."""
    monkeypatch.setattr(optimiser, "_SEARCH_RUNGS", (1, 2, 3))
    monkeypatch.setattr(optimiser, "_CHOICE_RUNGS", (2, 3, 4))
    monkeypatch.setattr(optimiser, "_REPORT", 3)

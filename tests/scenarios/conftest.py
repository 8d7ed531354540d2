import pytest

from scenarios.search import racing


@pytest.fixture
def short_races(monkeypatch):
    """Every stage of a search with few worlds, which is enough for buyers with no noise."""
    monkeypatch.setattr(racing, "_RUNGS", (1, 2, 3))
    monkeypatch.setattr(racing, "_CHOICE_RUNGS", (2, 3, 4))
    monkeypatch.setattr(racing, "_REPORT", 3)

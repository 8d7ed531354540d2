"""What makes whole commands and studies cheap enough to run by the hundred."""

from functools import cache
from pathlib import Path

import pytest


@pytest.fixture
def blank_figures(monkeypatch):
    """Emptor builds each figure in full, but Matplotlib neither lays it out nor paints it."""
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    def save_blank(figure, file, **options):
        if isinstance(file, str | Path):
            Path(file).touch()

    monkeypatch.setattr(ConstrainedLayoutEngine, "execute", lambda engine, figure: None)
    monkeypatch.setattr(Figure, "savefig", save_blank)


@pytest.fixture
def rough_policies(monkeypatch):
    """Policies get a hundredth of the usual work. That is in their key, so no cache mixes them."""
    from agents.solvers.library import PolicySpec

    make_key = PolicySpec.__post_init__

    def with_less_work(spec):
        object.__setattr__(spec, "work", spec.work / 100)
        make_key(spec)

    monkeypatch.setattr(PolicySpec, "__post_init__", with_less_work)


@cache
def simulated_log():
    from scenarios import rating_log

    return rating_log({"buyers": ["majority"], "sellers": {"count": 20}})

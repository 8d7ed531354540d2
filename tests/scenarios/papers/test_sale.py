import pandas as pd
import pytest

from agents.solvers.exact import noaq_optimum
from scenarios.papers import reproduction, sale
from scenarios.solving import selection_problem


def test_belief_updates_are_bayes_rule():
    table = sale.belief_updates().set_index(["subject", "answers"])
    assert list(table.loc["seller", "good"][:4]) == pytest.approx([0.45, 0.25, 0.05, 0.25])
    assert table.loc[("seller", "good, bad"), "T"] == pytest.approx(0.09 / (0.09 + 0.25))
    assert list(table.loc["advisor", "bad"][:4]) == pytest.approx([0.05, 0.25, 0.45, 0.25])


def test_counting_answers_finds_the_known_optima():
    rules = selection_problem().rules
    assert noaq_optimum(rules, advisors=1, depth=250) == pytest.approx((-8.5784,) * 2, abs=1e-4)
    low, high = noaq_optimum(rules, depth=25)
    assert -3.1 < low < -3.003
    assert -3.026 < high < -2.5


def test_the_quick_reproduction_writes_every_table_and_figure(tmp_path):
    tables = sale.reproduce(tmp_path, quick=True)
    assert len(tables) == 5
    assert len(list(tmp_path.glob("*.png"))) == 4
    values = pd.read_csv(tmp_path / "sale-table-2-accuracy.csv")
    assert len(values) == 8
    assert (values.lower < values.upper).all()
    optima = pd.read_csv(tmp_path / "sale-noaq-optimum.csv")
    assert list(optima.accuracy[optima.paper_above_it]) == [0.7, 0.6]
    assert list(pd.read_csv(tmp_path / "sale-one-advisor.csv").published) == [
        *(5.36, -19.88, -8.56, -7.26)
    ]


def test_reproducing_again_replaces_its_own_files_and_keeps_edited_ones(tmp_path, monkeypatch):
    runs = iter("123")

    def paper(out, quick, each):
        (out / "table.csv").write_text(next(runs))
        return {}

    monkeypatch.setattr(reproduction, "PAPERS", {"sale": paper})
    told = []
    for _ in range(2):
        reproduction.reproduce(tmp_path, jobs=1, tell=told.append)
    (tmp_path / "table.csv").write_text("edited")
    reproduction.reproduce(tmp_path, jobs=1, tell=told.append)
    files = {path.name: path.read_text() for path in tmp_path.glob("*.csv")}
    assert files == {"table.csv": "3", "table.old1.csv": "edited"}
    assert len(told) == 1

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import scenarios
from analysis.report.tables import standings_latex
from analysis.results.aggregation import Aggregates
from analysis.standings import standings
from analysis.study import Analysis, analyse
from market import AskSeller, Buy, Decline, Strategy
from market.support.errors import InputError
from scenarios.populate import populate


def study(families=None, **utility):
    """An analysis of each label's utility, given as [replication, market]."""
    rows = [
        (market, "buyer", label, label, replication, value)
        for label, table in utility.items()
        for (replication, market), value in np.ndenumerate(np.array(table, float))
        if not np.isnan(value)
    ]
    columns = ["point", "role", "label", "strategy", "replication", "expected_utility"]
    scores = pd.DataFrame(rows, columns=columns)
    points = pd.DataFrame({"market": range(scores.point.max() + 1)}).rename_axis("point")
    return Analysis(Aggregates(scores), points, families=families and pd.Series(families))


def test_a_family_counts_once_in_regret_and_in_rank():
    analysis = study(
        ["same", "same", "same", "other"],
        a=[[9, 9, 9, 0]] * 2,
        b=[[8, 8, 8, 6]] * 2,
        c=[[8, 8, 8, 3]] * 2,
        oracle=[[10] * 4] * 2,
    )
    table = standings(analysis).set_index("label")
    assert table.regret.to_dict() == pytest.approx({"b": 3, "c": 4.5, "a": 5.5})
    assert list(table.index) == ["b", "c", "a"]
    assert list(table["rank"]) == pytest.approx([1.75, 2.25, 2])
    assert list(table.worst_regret) == [4, 7, 10]
    assert list(table.worst_point) == [3] * 3
    assert list(table.difference) == pytest.approx([2.5, 1, 0])


def test_the_test_is_paired_by_replication_so_copies_of_a_market_add_no_certainty():
    a, b, c = np.random.default_rng(1).normal([[[0]], [[0.5]], [[1.5]]], size=(3, 12, 1))
    copies = {"a": a.repeat(20, 1), "b": b.repeat(20, 1), "c": c.repeat(20, 1)}
    table = standings(study(**copies), "b").set_index("label")
    tests = {"a": stats.ttest_rel(a[:, 0], b[:, 0]), "c": stats.ttest_rel(c[:, 0], b[:, 0])}
    first, second = sorted(tests, key=lambda label: tests[label].pvalue)
    assert table.p[first] == pytest.approx(2 * tests[first].pvalue)
    assert table.p[second] == pytest.approx(max(tests[second].pvalue, table.p[first]))
    ends = [table.difference_low["a"], table.difference_high["a"]]
    assert ends == pytest.approx(list(tests["a"].confidence_interval()))


def test_the_interval_of_the_worst_regret_covers_it_though_many_markets_are_as_bad():
    rng, covered = np.random.default_rng(2), 0
    for _ in range(12):
        row = standings(study(a=rng.normal(size=(5, 30)), oracle=np.full((5, 30), 3))).iloc[0]
        covered += row.worst_regret_low <= 3 <= row.worst_regret_high
        assert row.worst_regret > 3
    assert covered >= 11


def test_with_no_oracle_regret_is_against_each_markets_best_and_gaps_are_left_out():
    analysis = study(a=[[5, 1], [0, np.nan]], b=[[3, 2], [9, 9]], c=[[7, np.nan]] * 2)
    table = standings(analysis).set_index("label")
    assert table.regret.to_dict() == {"a": 0.5, "b": 1}
    assert "nan" not in standings_latex(table.reset_index())
    with pytest.raises(InputError, match="unknown reference 'c'"):
        standings(analysis, "c")


def test_a_run_writes_the_standings(tmp_path):
    cases = {
        "none": {},
        "liars": {"advisors.deceptive": 2},
        "shills": {"advisors.groups": [{"behaviour": "shill", "count": 2}]},
        "many": {"advisors.groups": [{"behaviour": "liar", "count": 18}]},
    }
    buyers = [{"strategy": "majority", "label": "50% & more"}, "random"]
    keys = {"replications": 2, "rounds": 2, "advisors": {"honest": 6}, "buyers": buyers}
    keys["sweep"] = {"cases": cases}
    results = scenarios.run(keys, out=tmp_path, jobs=1, report=False, quiet=True)
    stored = pd.read_csv(tmp_path / "standings.csv").set_index("label").expected_utility
    means = results.tasks.groupby("label").expected_utility.mean()
    assert stored.to_dict() == pytest.approx(means.to_dict())
    assert r"50\% \& more & $" in (tmp_path / "standings.tex").read_text()


@pytest.mark.parametrize("discount", [1, 0.9])
def test_a_gap_is_split_into_purchases_and_questions(tmp_path, discount):
    """Both buy the only seller, who is good, but one first asks three questions at 2 each."""

    class Hasty(Strategy):
        def act(self, task):
            return Buy(task.sellers[0])

    class Slow(Hasty):
        def act(self, task):
            return AskSeller(0, task.sellers[0]) if task.queries_left else super().act(task)

    class Shy(Strategy):
        def act(self, task):
            return Decline()

    keys = {"replications": 2, "rounds": 2, "sellers": {"count": 1, "high_quality": 1}}
    keys |= {"rewards": {"query_cost": 2, "max_queries": 3, "discount": discount}}
    scenarios.run(
        keys | {"buyers": [Shy, Slow, Hasty]}, out=tmp_path, jobs=1, report=False, quiet=True
    )
    asking = 2 * (1 + discount + discount**2) + 20 * (1 - discount**3)
    pairs = pd.read_csv(tmp_path / "comparisons.csv").set_index(["label", "other"])
    parts = pairs[["from_purchases", "from_questions"]]
    assert list(parts.loc["Hasty", "Slow"]) == pytest.approx([0, asking])
    assert list(parts.loc["Slow", "Shy"]) == pytest.approx([70, -asking])
    assert list(parts.sum(axis=1)) == pytest.approx(list(pairs.difference))
    slow = pd.read_csv(tmp_path / "standings.csv").set_index("label").loc["Slow"]
    assert (slow.from_purchases, slow.from_questions) == pytest.approx((70, -asking))
    assert rf"$70.0 \pm 0.0$ & ${-asking:.1f} \pm 0.0$" in (tmp_path / "standings.tex").read_text()


def test_rows_with_no_reward_get_no_split_since_a_discount_may_hide_in_them():
    keys = {"buyers": ["majority", "random"], "rounds": 2, "rewards": {"discount": 0.9}}
    tables = populate(keys).run()
    analysis = analyse(tables | {"tasks": tables["tasks"].drop(columns="expected_reward")})
    assert "from_purchases" not in {*analysis.comparisons, *standings(analysis)}

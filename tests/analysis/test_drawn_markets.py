"""Intervals and tests over markets that were drawn at random."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import scenarios
from analysis import plots
from analysis.results.statistics import SAMPLE, mean_interval
from scenarios.runner.points import points_of
from scenarios.search.problem import SearchProblem

CHEAP = {"buyers": ["majority", "random"], "rounds": 3, "replications": 3}


def by_market_and_replication(values):
    index = pd.MultiIndex.from_product(map(range, values.shape[:2]), names=[SAMPLE, "replication"])
    return pd.DataFrame(values.reshape(len(index), -1), index)


@pytest.mark.parametrize(("markets", "replications"), [(10, 5), (10, 20), (60, 5)])
@pytest.mark.parametrize(("between", "shared"), [(1, 0), (0, 0), (1, 1), (0.2, 1), (0, 1)])
def test_the_interval_covers_the_mean_of_markets_like_these(markets, replications, between, shared):
    """Each of 2,000 studies has a mean of 0, markets that differ, shared luck, and noise."""
    rng, studies = np.random.default_rng(0), 2000
    scores = (
        between * rng.normal(size=(markets, 1, studies))
        + shared * rng.normal(size=(1, replications, studies))
        + rng.normal(size=(markets, replications, studies))
    )
    _, low, high = mean_interval(by_market_and_replication(scores))
    assert 0.93 < np.mean((low < 0) & (high > 0)) < 0.985
    if between == 1 and not shared:
        _, low, high = mean_interval(scores.mean(axis=0))
        assert np.mean((low < 0) & (high > 0)) < 0.8


def test_with_no_shared_luck_it_is_students_interval_of_the_markets_means():
    means = np.array([1.0, 4, 2, 9])
    noise = np.array([[1, -1], [-1, 1], [2, -2], [-2, 2]])
    _, low, high = mean_interval(by_market_and_replication(means[:, None] + noise))
    assert [*low, *high] == pytest.approx(list(stats.ttest_1samp(means, 0).confidence_interval()))


def test_copies_of_one_market_add_no_certainty():
    scores = np.array([1.0, 4, 2, 9])
    _, low, high = mean_interval(by_market_and_replication(np.tile(scores, (50, 1))))
    assert [*low, *high] == pytest.approx(list(stats.ttest_1samp(scores, 0).confidence_interval()))


@pytest.mark.parametrize(
    "sweep",
    [
        {"random": {"markets": 6}},
        {"rewards.query_cost": [1, 2], "random": {"markets": 6}},
        {"hypercube": {"samples": 6, "sellers.high_quality": {"from": 0.1, "to": 0.9}}},
    ],
)
def test_a_study_of_drawn_markets_is_tested_over_them(tmp_path, sweep):
    """With one replication there is no shared luck to measure, so it is the plain paired test."""
    keys = CHEAP | {"sweep": sweep, "replications": 1}
    scenarios.run(keys, out=tmp_path, jobs=1, report=False, quiet=True)
    results = scenarios.open_results(tmp_path)
    tasks = results.tasks.assign(drawn=results.tasks.point % 6)
    means = tasks.groupby(["label", "drawn"]).expected_utility.mean()
    test = stats.ttest_rel(means["random"], means["majority"])
    row = results.standings().set_index("label").loc["random"]
    assert (row.difference_low, row.difference_high, row.p) == pytest.approx(
        (*test.confidence_interval(), test.pvalue)
    )
    assert results.analysis.overall.comparisons.p.item() == pytest.approx(test.pvalue)
    overall = results.over().set_index("label").loc["random"]
    ends = stats.ttest_1samp(means["random"], 0).confidence_interval()
    assert (overall.expected_utility_low, overall.expected_utility_high) == pytest.approx(ends)
    assert any("over markets" in sentence for sentence in results.findings)


def test_a_search_counts_each_drawn_market_once():
    points = points_of(scenarios.load(CHEAP | {"sweep": {"random": {"markets": 7}}}))
    scores = np.arange(7.0) ** 2
    assert SearchProblem(points, "", None).merit(scores) == pytest.approx(scores.mean())


def played(folder, keys):
    return scenarios.run(CHEAP, keys, out=folder, jobs=1, report=False, quiet=True)


def test_one_drawn_market_is_tested_over_its_replications(tmp_path):
    results = played(tmp_path, {"sweep.random.markets": 1})
    means = results.tasks.groupby(["label", "replication"]).expected_utility.mean()
    row = results.standings().set_index("label").loc["random"]
    assert row.unit == "replication"
    assert row.p == pytest.approx(stats.ttest_rel(means["random"], means["majority"]).pvalue)
    assert not any("each replication" in said or "1 markets" in said for said in results.findings)


def test_a_small_hypercube_has_possible_ranks_and_its_keys_own_scales(tmp_path):
    spans = {
        "rewards.query_cost": {"from": 0.1, "to": 30, "log": True},
        "sellers.high_quality": {"from": 0.2, "to": 0.8},
    }
    results = played(tmp_path, {"sweep.hypercube": {"samples": 4, **spans}, "replications": 1})
    ranks = results.standings()
    assert ranks["rank"].between(1, 2, inclusive="neither").all()
    assert ranks.rank_low.min() >= 1 and ranks.rank_high.max() <= 2
    assert any("too narrow" in said for said in results.findings)
    ax = plots.winners_scatter(results.leaders, *spans)
    assert (ax.get_yscale(), ax.get_xscale()) == ("log", "linear")


def test_a_count_of_clear_leads_says_how_many_luck_would_give(tmp_path):
    """A buyer that pays 30 for each query loses clearly. One test in 20 errs at the 5% level."""
    cube = {"samples": 11, "rewards.query_cost": {"from": 30, "to": 31}}
    buyers = [{"strategy": "majority", "enough": 1}, "random"]
    results = played(tmp_path, {"sweep.hypercube": cube, "buyers": buyers})
    assert results.leaders.clear.any()
    assert any(said.endswith("luck alone could give about 1.") for said in results.findings)

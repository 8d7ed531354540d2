import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.results.statistics import holm, mean_interval, paired_differences, replications_needed


def test_the_interval_is_students_and_leaves_out_nan():
    sample = [3.0, 5.5, 4.0, 9.0, 1.5]
    expected = stats.ttest_1samp(sample, 0).confidence_interval()
    assert mean_interval([*sample, np.nan]) == pytest.approx((4.6, *expected))


def test_one_replication_has_no_interval():
    assert mean_interval([2.0]) == pytest.approx((2, np.nan, np.nan), nan_ok=True)


@pytest.mark.parametrize("replications", [2, 5, 100])
def test_intervals_cover_a_normal_mean_95_times_in_100(replications):
    _, low, high = mean_interval(np.random.default_rng(1).normal(7, 3, (replications, 10_000)))
    assert np.mean((low <= 7) & (high >= 7)) == pytest.approx(0.95, abs=0.007)


@pytest.mark.parametrize(("replications", "coverage"), [(20, 0.87), (100, 0.94), (300, 0.95)])
def test_coverage_when_one_replication_in_ten_is_a_disaster(replications, coverage):
    rng = np.random.default_rng(2)
    shape = (replications, 10_000)
    _, low, high = mean_interval(rng.normal(15, 3, shape) - 60 * (rng.random(shape) < 0.1))
    assert np.mean((low <= 9) & (high >= 9)) == pytest.approx(coverage, abs=0.01)


def test_holm_steps_down_and_never_reorders():
    adjusted = holm([0.01, 0.04, np.nan, 0.03, 0.005])
    assert adjusted == pytest.approx([0.03, 0.06, np.nan, 0.06, 0.02], nan_ok=True)


def test_a_pair_is_a_paired_t_test():
    scores = pd.DataFrame({"worse": [1, 20, 30, 44, 50.0], "better": [3, 21, 34, 43, 50.0]})
    expected = stats.ttest_rel(scores.better, scores.worse)
    (pair,) = paired_differences(scores).itertuples()
    assert (pair.label, pair.other, pair.distinct) == ("better", "worse", False)
    assert (pair.p, pair.low, pair.high) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )
    assert pair.wins == pytest.approx(3.5 / 5)


def test_six_equal_strategies_are_falsely_told_apart_in_at_most_5_studies_in_100():
    rng = np.random.default_rng(3)
    alarms = 0
    for _ in range(1000):
        shared_luck = rng.normal(0, 10, (20, 1))
        pairs = paired_differences(pd.DataFrame(shared_luck + rng.normal(size=(20, 6))))
        alarms += pairs.distinct.any()
    assert 20 <= alarms <= 55


def test_an_interval_excludes_zero_exactly_when_the_pair_is_told_apart():
    rng = np.random.default_rng(5)
    studies = [pd.DataFrame(rng.normal(np.arange(6) / 2, 1, (20, 6))) for _ in range(100)]
    pairs = pd.concat(map(paired_differences, studies))
    assert pairs.distinct.equals(pairs.low > 0)
    assert 0.2 < pairs.distinct.mean() < 0.8


@pytest.mark.parametrize(("gap", "alpha"), [(0.2, 0.05), (0.8, 0.05), (0.5, 0.05 / 15)])
def test_the_replications_needed_give_80_percent_power(gap, alpha):
    needed = int(replications_needed(gap, 1.0, alpha))
    gaps = np.random.default_rng(4).normal(gap, 1, (needed, 5000))
    assert np.mean(stats.ttest_1samp(gaps, 0).pvalue < alpha) == pytest.approx(0.81, abs=0.025)


def test_identical_scores_are_never_told_apart():
    (pair,) = paired_differences(
        pd.DataFrame({"a": [0.3] * 10, "b": [0.1 + 0.2] * 10})
    ).itertuples()
    assert (pair.p, pair.wins, pair.replications_needed) == (1, 0.5, np.inf)


@pytest.mark.parametrize(("replications", "distinct"), [(2, False), (5, False), (6, True)])
def test_a_gap_that_repeats_exactly_gets_a_sign_test(replications, distinct):
    scores = pd.DataFrame({"a": [20.0] * replications, "b": [-70.0] * replications})
    (pair,) = paired_differences(scores).itertuples()
    assert pair.p == pytest.approx(stats.binomtest(replications, replications).pvalue)
    assert pair.distinct == (pair.low > 0) == distinct


@pytest.mark.parametrize("replications", [2, 3, 5])
def test_equal_buyers_who_win_or_lose_one_task_are_seldom_told_apart(replications):
    rng = np.random.default_rng(6)
    studies = (pd.DataFrame(rng.choice([50.0, -100], (replications, 2))) for _ in range(200))
    assert np.mean([paired_differences(each).distinct.item() for each in studies]) <= 0.05


@pytest.mark.parametrize("unit", [1e-12, 1e-6, 1, 1e7])
def test_a_tie_does_not_depend_on_the_unit(unit):
    scores = unit * np.random.default_rng(1).normal(16, 3, 30)
    table = {"a": scores, "rounded": np.nextafter(scores, 0), "lower": scores - 1e-4 * unit}
    pairs = paired_differences(pd.DataFrame(table))
    assert dict(zip(pairs.label + pairs.other, pairs.distinct, strict=True)) == {
        "arounded": False,
        "alower": True,
        "roundedlower": True,
    }

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu, norm

from analysis.ratings.scores import auc, auc_interval, score


def test_scores_of_a_small_case():
    chances, good = np.array([0.85, 0.85, 0.45, 0.25]), np.array([True, False, True, False])
    row = score(pd.DataFrame({"m": chances}), good, np.arange(4)).iloc[0]
    assert row["log_loss"] == pytest.approx(-np.log([0.85, 0.15, 0.45, 0.75]).mean())
    assert row["second_half_log_loss"] == pytest.approx(-np.log([0.45, 0.75]).mean())
    assert row["auc"] == mannwhitneyu(chances[good], chances[~good]).statistic / 4
    assert row["calibration_error"] == pytest.approx((2 * 0.35 + 0.55 + 0.25) / 4)


@pytest.mark.parametrize("metric", ["log_loss", "auc"])
def test_intervals_match_the_spread_between_logs_whose_traders_repeat(metric):
    rng, traders, rows = np.random.default_rng(1), np.repeat(np.arange(150), 8), []
    for _ in range(120):
        chances = rng.uniform(0.1, 0.9, 150).round(1)
        good = rng.random(150) < chances
        rows.append(score(pd.DataFrame({"m": chances[traders]}), good[traders], traders))
    table = pd.concat(rows)
    half = (table[f"{metric}_high"] - table[metric]).mean()
    assert half == pytest.approx(1.96 * table[metric].std(), rel=0.2)


@pytest.mark.parametrize("cases", [5, 100])
def test_the_interval_of_an_auc_holds_the_truth_even_for_few_cases(cases):
    rng, fraud = np.random.default_rng(1), np.arange(2 * cases) < cases
    areas = [auc(rng.normal(2.0 * fraud), fraud)[0] for _ in range(300)]
    low, high = np.transpose([auc_interval(cases, cases, area) for area in areas])
    truth = norm.cdf(2 / np.sqrt(2))
    assert 0.93 < ((low <= truth) & (truth <= high)).mean() < 1

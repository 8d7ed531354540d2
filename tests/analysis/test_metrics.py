from math import nan

import pandas as pd
import pytest

from analysis.metrics import METRICS
from analysis.results.statistics import within_limits


@pytest.mark.parametrize(
    ("metric", "estimate", "text"),
    [
        ("purchases", (0.44, 0.4, 0.48), "44.0% ± 4.0%"),
        ("purchases", (0.44, 0, 1), "44.0% [0.0%, 100.0%]"),
        ("purchases", (0.44, nan, nan), "44.0%"),
        ("liar_mcc", (0.9, 0.6, 1), "0.90 [0.60, 1.00]"),
        ("expected_utility", (5, -195, 205), "5.0 ± 200.0"),
    ],
)
def test_an_interval_is_shown_within_its_metrics_range(metric, estimate, text):
    row = dict(zip(["x", "x_low", "x_high"], estimate, strict=True))
    assert METRICS[metric].with_interval("x", row) == text


def test_intervals_are_cut_at_their_metrics_limits():
    ends = {"liar_mcc_high": 1.7, "purchases_low": -0.6, "queries_low": -2, "regret_low": -9}
    assert list(within_limits(pd.DataFrame([ends])).iloc[0]) == [1, 0, 0, -9]

import numpy as np
import pytest
from scipy.special import expit, softmax

from agents.trust.replay.bayesian import PRIOR_MEAN, _refitted


def test_it_learns_the_tables_and_the_rate_of_change():
    rng = np.random.default_rng(3)
    high, rows = rng.random(40) < 0.6, []
    for rater, seller in rng.integers(0, 40, (7000, 2)).tolist():
        if rng.random() < 0.08:
            high[seller] = rng.random() < 0.6
        rows.append(
            (rater, seller, (rng.random() < (0.95 if high[seller] else 0.1)) != (rater < 6))
        )
    odds = _refitted(PRIOR_MEAN, *np.array(rows).T.copy())
    assert expit(odds[1:3]) == pytest.approx((0.1, 0.95), abs=0.03)
    assert expit(odds[3:5]) == pytest.approx((0.08, 0), abs=0.025)
    assert softmax([0, *odds[5:]])[2] == pytest.approx(0.15, abs=0.07)

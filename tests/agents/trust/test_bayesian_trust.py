import numpy as np
import pytest

from agents.trust.replay.rating_model import PRIOR_MEAN, RatingModel


def test_it_learns_the_tables_and_the_rate_of_change():
    rng = np.random.default_rng(3)
    high, rows = rng.random(40) < 0.6, []
    for rater, seller in rng.integers(0, 40, (7000, 2)).tolist():
        if rng.random() < 0.08:
            high[seller] = rng.random() < 0.6
        rows.append(
            (rater, seller, (rng.random() < (0.95 if high[seller] else 0.1)) != (rater < 6))
        )
    model = RatingModel.of(PRIOR_MEAN).refitted(*np.array(rows).T.copy())
    assert model.praised == pytest.approx((0.1, 0.95), abs=0.03)
    assert model.change == pytest.approx((0.08, 0), abs=0.025)
    assert model.mix[2] == pytest.approx(0.15, abs=0.07)

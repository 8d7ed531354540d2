"""Bayes over sellers' qualities and raters' types, with tables learned from the ratings so far."""

import numpy as np

from agents.trust.replay.logistic import stretches
from agents.trust.replay.rating_model import PRIOR_MEAN, RatingModel
from market.ratings.log import Log
from market.support.arrays import Floats

FIRST_FIT = 40
LATEST = 20_000  # ratings that the parameters are learned from


def bayesian(log: Log) -> Floats:
    """[rating]: the chance that it is good.

    Each rating r gives b'(u, q) ∝ P(r | u, q) b(u) b(q) (SALE paper, equation 1). The `RatingModel`
    is refitted each time the log has grown by half, and the beliefs are then worked out anew.
    """
    model, chances = RatingModel.of(PRIOR_MEAN), np.empty(len(log))
    columns = log.raters, log.ratees, log.good.astype(np.int64)
    for stretch in stretches(len(log), 0.5, FIRST_FIT):
        if known := log.earlier[stretch.start]:
            model = model.refitted(*(column[max(known - LATEST, 0) : known] for column in columns))
        found = model.filter(*(c[: stretch.stop] for c in (*columns, log.earlier)))
        chances[stretch] = found[stretch]
    return chances

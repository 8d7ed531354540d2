"""A hidden Markov model of sellers' qualities and raters' types, learned from the ratings so far.

An honest rater praises each quality with a chance of its own, a random one tosses a coin, and a
deceptive one does the opposite of the honest. Before a rating, either trader may be drawn anew.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from agents.trust.replay.logistic import stretches
from market.ratings.log import Log
from market.support.arrays import Floats, Ints
from market.support.jit import cached_njit

# The parameters are log odds: of high quality, of honest praise for low and for high quality, of a
# change of seller and of rater, and of a random and of a deceptive rater against an honest one.
PRIOR_MEAN = np.array([*logit([0.7, 0.25, 0.9, 0.02, 0.01]), -2, -2])
PRIOR_DEVIATION = 1.5
FIRST_FIT = 40
LATEST = 20_000  # ratings that the parameters are learned from

Ratings = tuple[Ints, ...]
"""[rating], four times: its rater, its ratee, whether it is good, and how many are earlier."""


def bayesian(log: Log) -> Floats:
    """[rating]: the chance that it is good.

    Each rating r gives b'(u, q) ∝ P(r | u, q) b(u) b(q) (SALE paper, equation 1). The parameters
    are refitted each time the log has grown by half, and the beliefs are then worked out anew.
    """
    odds, chances = PRIOR_MEAN, np.empty(len(log))
    columns = log.raters, log.ratees, log.good.astype(np.int64)
    for stretch in stretches(len(log), 0.5, FIRST_FIT):
        if known := log.earlier[stretch.start]:
            odds = _refitted(odds, *(column[max(known - LATEST, 0) : known] for column in columns))
        so_far = tuple(column[: stretch.stop] for column in (*columns, log.earlier))
        chances[stretch] = _predict(odds, so_far)[stretch]
    return chances


def _refitted(start: Floats, raters: Ints, ratees: Ints, good: Ints) -> Floats:
    """The maximum a posteriori estimate: θ minimises log loss + ‖θ − mean‖² / 2σ²."""
    raters, ratees = (np.unique(names, return_inverse=True)[1] for names in (raters, ratees))

    def cost(odds: Floats) -> float:
        chances = _predict(odds, (raters, ratees, good, np.arange(len(good))))
        penalty = (((odds - PRIOR_MEAN) / PRIOR_DEVIATION) ** 2).sum() / 2
        return (penalty - np.log(np.abs(1 - good - chances)).sum()) / len(good)

    limits, options = [(-9, 9)] * len(start), {"ftol": 1e-5, "maxiter": 15}
    return minimize(cost, start, bounds=limits, options=options).x


def _predict(odds: Floats, ratings: Ratings) -> Floats:
    """[rating]: its chance of being good, given the earlier ones."""
    (high,), praised, change = np.split(expit(odds[:5]), [1, 3])
    praises = np.stack([praised, np.full(2, 0.5), 1 - praised])
    table = np.stack([1 - praises, praises], -1)  # [type, quality, rating]
    return _filter(ratings, 1 - high, softmax([0, *odds[5:]]), table, change)


@cached_njit(fastmath=True)
def _filter(ratings: Ratings, poor: float, mix: Floats, table: Floats, change: Floats) -> Floats:
    """Filtering on marginals (Boyen and Koller, 1998). Beliefs are kept less their prior.

    The priors are `poor`, the chance of low quality, and `mix`, that of each type of rater.
    """
    raters, ratees, good, earlier = ratings
    lows, types = np.zeros(ratees.max() + 1), np.zeros((raters.max() + 1, 3))
    chances, learned = np.zeros(len(good)), 0
    seller_stays, rater_stays = 1 - change[0], 1 - change[1]
    for i in range(len(good)):
        for past in range(learned, earlier[i]):
            j, k, said = ratees[past], raters[past], good[past]
            low = poor + seller_stays * lows[j]
            if_low = if_high = 0.0
            for kind in range(3):
                rater = mix[kind] + rater_stays * types[k, kind]
                joint = rater * low * table[kind, 0, said], rater * (1 - low) * table[kind, 1, said]
                if_low, if_high = if_low + joint[0], if_high + joint[1]
                types[k, kind] = joint[0] + joint[1]
            scale = 1 / (if_low + if_high)
            lows[j] = if_low * scale - poor
            for kind in range(3):
                types[k, kind] = types[k, kind] * scale - mix[kind]
        learned = earlier[i]
        low = poor + seller_stays * lows[ratees[i]]
        for kind in range(3):
            praises = low * table[kind, 0, 1] + (1 - low) * table[kind, 1, 1]
            chances[i] += (mix[kind] + rater_stays * types[raters[i], kind]) * praises
    return chances

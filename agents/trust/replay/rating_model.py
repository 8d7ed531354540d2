"""How sellers and raters behave in a rating log, and learning that from the ratings."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from market.support.arrays import Floats, Ints
from market.support.jit import cached_njit

PRIOR_MEAN = np.array([*logit([0.7, 0.25, 0.9, 0.02, 0.01]), -2, -2])
PRIOR_DEVIATION = 1.5  # σ, in log odds


def rating_table(praised: Floats) -> Floats:
    """[type, level, rating]: the chances of a bad and of a good rating.

    An honest rater praises with chance `praised[level]`, a random one tosses a coin, and a
    deceptive one does the opposite of the honest.
    """
    good = np.stack([praised, np.full(2, 0.5), 1 - praised])
    return np.stack([1 - good, good], -1)


@dataclass(frozen=True, eq=False)
class RatingModel:
    """The parameters of a hidden Markov model of sellers and raters."""

    odds: Floats  # all of them as log odds, which is how they are searched
    shares: Floats  # [level] of sellers
    mix: Floats  # [type] of raters
    praised: Floats  # [level], by an honest rater
    change: Floats  # the chances that a seller, and that a rater, is drawn anew before a rating

    @classmethod
    def of(cls, odds: Floats) -> Self:
        chances = expit(odds)
        shares = np.array([1 - chances[0], chances[0]])
        return cls(odds, shares, softmax([0, *odds[5:]]), chances[1:3], chances[3:5])

    def filter(self, raters: Ints, ratees: Ints, good: Ints, earlier: Ints) -> Floats:
        """[rating]: its chance of being good, after this many `earlier` ones."""
        tables = self.shares, self.mix, rating_table(self.praised), self.change
        return _filter(raters, ratees, good, earlier, *tables)

    def refitted(self, raters: Ints, ratees: Ints, good: Ints) -> Self:
        """The maximum a posteriori estimate: θ minimises log loss + ‖θ − mean‖² / 2σ²."""
        raters, ratees = (np.unique(names, return_inverse=True)[1] for names in (raters, ratees))
        earlier = np.arange(len(good))

        def cost(odds: Floats) -> float:
            chances = self.of(odds).filter(raters, ratees, good, earlier)
            penalty = (((odds - PRIOR_MEAN) / PRIOR_DEVIATION) ** 2).sum() / 2
            return (penalty - np.log(np.abs(1 - good - chances)).sum()) / len(good)

        limits, options = [(-9, 9)] * len(self.odds), {"ftol": 1e-5, "maxiter": 15}
        return self.of(minimize(cost, self.odds, bounds=limits, options=options).x)


@cached_njit(fastmath=True)
def _filter(
    raters: Ints,
    ratees: Ints,
    good: Ints,
    earlier: Ints,
    shares: Floats,
    mix: Floats,
    table: Floats,
    change: Floats,
) -> Floats:
    """Filtering on marginals (Boyen and Koller, 1998). Beliefs are kept less their prior."""
    lows, types = np.zeros(ratees.max() + 1), np.zeros((raters.max() + 1, 3))
    chances, learned = np.zeros(len(good)), 0
    seller_stays, rater_stays = 1 - change[0], 1 - change[1]
    for i in range(len(good)):
        for past in range(learned, earlier[i]):
            j, k, said = ratees[past], raters[past], good[past]
            low = shares[0] + seller_stays * lows[j]
            if_low = if_high = 0.0
            for kind in range(3):
                rater = mix[kind] + rater_stays * types[k, kind]
                joint = rater * low * table[kind, 0, said], rater * (1 - low) * table[kind, 1, said]
                if_low, if_high = if_low + joint[0], if_high + joint[1]
                types[k, kind] = joint[0] + joint[1]
            scale = 1 / (if_low + if_high)
            lows[j] = if_low * scale - shares[0]
            for kind in range(3):
                types[k, kind] = types[k, kind] * scale - mix[kind]
        learned = earlier[i]
        low = shares[0] + seller_stays * lows[ratees[i]]
        for kind in range(3):
            praises = low * table[kind, 0, 1] + (1 - low) * table[kind, 1, 1]
            chances[i] += (mix[kind] + rater_stays * types[raters[i], kind]) * praises
    return chances

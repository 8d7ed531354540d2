"""A baseline for finding fraud, from the equations of REV2 (Kumar et al., WSDM 2018).

It is not the published method, which adds behavioural priors and averages over many settings.
"""

import numpy as np

from market.ratings.log import Log
from market.support.arrays import Floats


def fairness(
    log: Log, alpha: float = 1, beta: float = 1, gamma: tuple[float, float] = (1, 1)
) -> Floats:
    """REV2's fairness F of each rater (Kumar et al., WSDM 2018), without its behavioural priors.

    With scores s from −1 to 1, and medians μ as in the authors' code, it is the fixed point of

        G(p) = (Σ R s + β μ_G) / (ratings of p + β)
        R(u, p) = (γ₁ F(u) + γ₂ (1 − |s − G(p)| / 2)) / (γ₁ + γ₂)
        F(u) = (Σ R + α μ_F) / (ratings by u + α)
    """
    (rating, raters), (_, ratees) = (
        np.unique(side, return_inverse=True) for side in (log.raters, log.ratees)
    )
    scores = 2 * (log.ratings - log.ratings.min()) / (np.ptp(log.ratings) or 1) - 1
    given, got = np.bincount(raters), np.bincount(ratees)
    fair, good, reliable = np.ones(len(given)), np.ones(len(got)), np.ones(len(log))
    for _ in range(100):
        good = (np.bincount(ratees, reliable * scores) + beta * np.median(good)) / (got + beta)
        closeness = 1 - np.abs(scores - good[ratees]) / 2
        reliable = (gamma[0] * fair[raters] + gamma[1] * closeness) / sum(gamma)
        last = fair
        fair = (np.bincount(raters, reliable) + alpha * np.median(last)) / (given + alpha)
        if np.abs(fair - last).max() < 1e-5:
            break
    found = np.full(len(log.names), np.nan)
    found[rating] = fair
    return found


def unfairness(log: Log) -> Floats:
    """(median F − F) ln(1 + ratings), by which the authors' code ranks raters."""
    fair = fairness(log)
    return (np.nanmedian(fair) - fair) * np.log1p(np.bincount(log.raters, minlength=len(fair)))

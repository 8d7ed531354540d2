"""Logistic regression that is refitted as a log grows, and so only ever sees the past."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit

from market.ratings.log import Log
from market.support.arrays import Floats

RECENT = 10_000  # ratings that are refitted exactly


def stretches(size: int, growth: float, least: int) -> Iterator[slice]:
    """Cut a log into stretches that grow with it, so that refitting at each takes linear time."""
    start = 0
    while start < size:
        stop = start + max(least, int(growth * start))
        yield slice(start, stop)
        start = stop


def log_odds(chances: Floats) -> Floats:
    return logit(np.clip(chances, 1e-4, 1 - 1e-4))


def predict(
    log: Log, features: np.ndarray, prior: Floats, precision: Floats | float, growth: float
) -> Floats:
    """The chance that each rating is good, from its row of `features` and weights fitted earlier.

    The weights have a normal prior, with mean `prior` and this `precision`, and are refitted as the
    log grows by the share `growth`. Old ratings are folded into the prior by Laplace's
    approximation, and are not read again.
    """
    chances, weights, good = np.empty(len(log)), prior, log.good.astype(float)
    curvature, folded = np.diag(np.broadcast_to(precision, prior.shape)), 0
    for stretch in stretches(len(log), growth, 10):
        known = log.earlier[stretch.start]
        x, y = features[folded:known].astype(float, order="C"), good[folded:known]
        weights, reached = fit_weights(x, y, weights, prior, curvature)
        if known - folded > RECENT:
            prior, curvature, folded = weights, reached, known
        chances[stretch] = expit(features[stretch] @ weights)
    return chances


def fit_weights(
    x: Floats,
    y: Floats,
    weights: Floats,
    prior: Floats,
    precision: Floats,
    counts: Floats | float = 1,
) -> tuple[Floats, Floats]:
    """The w that minimises Σ [ln(1 + exp(x·w)) − y x·w] + (w − prior)ᵀ precision (w − prior) / 2.

    It comes with the Hessian. Each row counts `counts` times. Newton's steps start from `weights`,
    and are damped so that no row's log odds move by more than 2 at once.
    """
    for _ in range(50):
        chances = expit(x @ weights)
        scaled = x * np.sqrt(counts * chances * (1 - chances))[:, None]
        hessian = scaled.T @ scaled + precision
        gradient = (counts * (chances - y)) @ x + precision @ (weights - prior)
        step = np.linalg.solve(hessian, gradient)
        weights = weights - step / max(1, np.abs(x @ step).max(initial=0) / 2)
        if gradient @ step < 0.1:
            break
    return weights, hessian


def calibrate(log: Log, scores: Floats) -> Floats:
    """Turn scores from 0 to 1 into chances: Platt (1999) scaling, with a bend and a step at 0.5."""
    odds = log_odds(scores)
    features = np.column_stack(
        [np.ones(len(log)), odds, np.maximum(odds, 0), np.abs(odds) < 1e-9, odds > 1e-9]
    )
    return predict(log, features, np.array([0.0, 1, 0, 0, 0]), 0.5, growth=0.1)

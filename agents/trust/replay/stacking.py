"""The stacked model: a logistic regression on the Bayesian belief and on each side's history."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy.special import softmax

from agents.trust.replay.history import History, usual_rate
from agents.trust.replay.logistic import log_odds, predict
from agents.trust.replay.prequential import losses
from market.ratings.log import Log
from market.support.arrays import Floats

MEMORIES = (0.6, 0.9, 1.0)
GROWTH_BETWEEN_FITS = 0.025
MOST_FEATURES = 50
PRECISIONS = (3.0, 100.0)


def stacked(log: Log, belief: Floats) -> Floats:
    """The chance that each rating is good. It starts out as `belief`, and learns what to add.

    A small log cannot pay for many weights. So the belief itself and two fits, with a weak and a
    strong prior, are averaged: p = Σₖ wₖ pₖ, where wₖ ∝ exp(−model k's log loss so far). This is
    stacking (Wolpert, 1992) followed by Bayesian model averaging (Hoeting et al., 1999).
    """
    columns = chain([np.ones(len(log)), log_odds(belief)], _features(log))
    # The array is filled one feature at a time, so that none is held in memory twice.
    features = np.empty((MOST_FEATURES, len(log)), np.float32)
    for count, column in enumerate(columns, 1):
        features[count - 1] = column
    features = features[:count].T
    place = np.arange(features.shape[1])
    prior = np.where(place == 1, 1.0, 0.0)
    fits = [
        predict(log, features, prior, np.where(place, each, 0.5), GROWTH_BETWEEN_FITS)
        for each in PRECISIONS
    ]
    del features
    chances = np.stack([belief, *fits])
    lost = np.pad(losses(chances, log.good).cumsum(axis=1), [(0, 0), (1, 0)])[:, log.earlier]
    return (softmax(-lost, axis=0) * chances).sum(axis=0)


def _features(log: Log) -> Iterator[Floats]:
    good, bad = log.good.astype(float), (~log.good).astype(float)
    excess = log.ratings - log.neutral
    strength = np.sign(excess) * np.log1p(np.abs(excess))
    raters, ratees = log.raters, log.ratees

    everybody, usual = History(log, 0 * raters, 0 * raters), usual_rate(log)

    def lead(history: History, memory: float) -> Floats:
        """How much better than usual these ratings were, in log odds."""
        return log_odds(history.share(good, memory, usual)) - log_odds(usual)

    unusual = strength - everybody.faded_sum(strength, 1) / (everybody.count + 1)
    yield lead(everybody, 0.9)
    yield lead(everybody, 0.99)
    del everybody, excess

    # What the ratee has received, and what the rater has given.
    for history in (History(log, side, side) for side in (ratees, raters)):
        yield from (lead(history, memory) for memory in MEMORIES)
        for memory in 0.7, 1.0:
            yield history.faded_sum(unusual, memory) / (history.weight(memory) + 2)
        yield np.log1p(history.count)
        yield (history.count == 0) * 1.0
        for last in history.latest(good), history.latest(bad):  # ratings come in bursts
            yield last
            yield last * np.log1p(history.wait) / 4

    # Where traders play both parts: the rater's own name, and how the ratee treats others.
    for history in (History(log, *sides) for sides in [(ratees, raters), (raters, ratees)]):
        yield lead(history, 0.8)
        yield np.log1p(history.count)
        yield (history.count == 0) * 1.0
        yield np.log1p(history.wait) / 4

    # How the ratee fared with those who had bought from it, and with the rest.
    if log.verified is not None:
        for bought in log.verified, ~log.verified:
            yield lead(History(log, np.where(bought, ratees, -1), ratees), 0.9)

    # Between the two: the rating received in return, and earlier ones of the same ratee.
    pairs = raters << 32 | ratees
    for history in (History(log, pairs, asked) for asked in (ratees << 32 | raters, pairs)):
        yield lead(history, 0.8)
        yield history.latest(strength)
        yield history.latest(bad)
        yield history.latest(good)
        yield history.latest(good) * np.log1p(history.wait) / 4

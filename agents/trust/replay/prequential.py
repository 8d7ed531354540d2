"""Prequential prediction (Dawid, 1984): each rating is first predicted, and then learned from."""

from collections.abc import Callable
from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np
from scipy.sparse import csr_array

from agents.trust import BRS, Blade, Majority, Personalized, Travos
from agents.trust.eigentrust import PRETRUST_WEIGHT, eigentrust
from agents.trust.model import TrustModel
from agents.trust.replay.history import History, usual_rate
from agents.trust.replay.logistic import stretches
from market.ratings.log import Log
from market.support.arrays import Bools, Floats
from market.support.garbage import seldom_collecting

MEMORIES = np.array([1.0, 0.97, 0.9, 0.8, 0.7, 0.6, 0.5])

# These settings, like the stack's, did best on the first half of the Bitcoin OTC log.
BASELINES: dict[str, Callable[[], TrustModel]] = {
    "brs": partial(BRS, discounting=True, goodwill=2.0, quantile=0.1),
    "travos": partial(Travos, bins=2),
    "personalized": partial(Personalized, error=0.5, confidence=0.8),
    "blade": partial(Blade, prior_true=8.0, prior_false=0.1, prior_feature=0.3),
    "majority": Majority,
}


def losses(chances: Floats, good: Bools) -> Floats:
    """Each rating's log loss, in nats: −ln of the chance given to what happened."""
    return -np.log(np.maximum(np.where(good, chances, 1 - chances), 1e-15))


@seldom_collecting()
def prequential(log: Log, model: TrustModel, memory: float | Floats = 1.0) -> Floats:
    """What the model expects of each rating, having seen all strictly earlier ones.

    Each rating then fades the ratee's evidence to the share `memory`: see `TrustModel.add_rating`.
    """
    columns = log.earlier, log.raters, log.ratees, log.good, np.broadcast_to(memory, len(log))
    rows = zip(*(column.tolist() for column in columns), strict=True)
    expected = []
    for _, group in groupby(rows, itemgetter(0)):
        tied = [row[1:] for row in group]
        expected += [model.expects(rater, ratee) for rater, ratee, _, _ in tied]
        for rating in tied:
            model.add_rating(*rating)
    return np.array(expected, float)


def replay_eigentrust(log: Log) -> Floats:
    """[rating]: nt / (nt + 1), for its ratee's trust t among the n traders of earlier stretches."""
    weight = PRETRUST_WEIGHT
    scores, balances = np.full(len(log), weight / (weight + 1)), 2.0 * log.good - 1
    local, relative, counted = csr_array((0, 0)), np.zeros(0), 0
    for stretch in stretches(len(log), growth=0.02, least=100):
        if (known := log.earlier[stretch.start]) > counted:
            pairs = log.raters[counted:known], log.ratees[counted:known]
            size = max(local.shape[0], int(np.max(pairs)) + 1)
            local.resize((size, size))
            local += csr_array((balances[counted:known], pairs), (size, size))
            guess = np.pad(relative, (0, size - len(relative)), constant_values=weight)
            relative = size * eigentrust(local, np.full(size, 1 / size), weight, guess / size)
            counted, trust = known, np.append(relative / (relative + 1), weight / (weight + 1))
        if counted:
            scores[stretch] = trust.take(log.ratees[stretch], mode="clip")
    return scores


def learned_memory(log: Log) -> Floats:
    """[rating]: the memory with which a beta reputation has predicted best up to then."""
    received, usual = History(log, log.ratees, log.ratees), usual_rate(log)
    totals = []
    for memory in MEMORIES:
        chances = received.share(log.good.astype(float), memory, usual)
        totals.append(losses(chances, log.good).cumsum())
    return MEMORIES[np.argmin(totals, axis=0)]

"""Prequential prediction (Dawid, 1984): each rating is first predicted, and then learned from."""

from collections.abc import Callable
from functools import partial

import numpy as np

from agents.trust import BRS, Blade, Majority, Personalized, Travos
from agents.trust.model import TrustModel
from agents.trust.replay.history import History, usual_rate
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
    columns = log.raters, log.ratees, log.good, np.full(len(log), memory, float), log.earlier
    # A column's `data` yields Python's own numbers, without the memory that a list of them takes.
    raters, ratees, good, kept, earlier = (column.data for column in columns)
    expected, learned = np.empty(len(log)), 0
    for row, known in enumerate(earlier):
        for past in range(learned, known):
            model.add_rating(raters[past], ratees[past], bool(good[past]), kept[past])
        expected[row], learned = model.expects(raters[row], ratees[row]), known
    return expected


def learned_memory(log: Log) -> Floats:
    """[rating]: the memory with which a beta reputation has predicted best up to then."""
    received, usual = History(log, log.ratees, log.ratees), usual_rate(log)
    predictions = (received.share(log.good.astype(float), memory, usual) for memory in MEMORIES)
    totals = [losses(chances, log.good).cumsum() for chances in predictions]
    return MEMORIES[np.argmin(totals, axis=0)]

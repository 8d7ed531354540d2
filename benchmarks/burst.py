"""A plain baseline for finding fraud: bursts of like ratings from new accounts."""

import numpy as np

from market.ratings.log import Log
from market.support.arrays import Bools, Floats, Ints

BURST = 1 / 60  # This share of the log's time is a month in five years.


def burst(log: Log, window: float = BURST, pool: np.ufunc = np.maximum) -> Floats:
    """[trader]: the greatest k (k / n)³ of the ratings that it gave in its first `window`.

    Within a window of such a rating its ratee got n ratings, and k of them were from new accounts
    and agreed with it. With `np.add` as the `pool` it is their sum, which does as well on the
    benchmark's tuning seeds, but puts busy newcomers first where people rate much on joining.
    """
    time = (log.times - log.times[0]) / (np.ptp(log.times) or 1)
    born = np.ones(len(log.names))
    np.minimum.at(born, np.append(log.raters, log.ratees), np.tile(time, 2))
    new = time - born[log.raters] <= window

    def near(groups: Ints, counted: Bools) -> Ints:
        keys = 3 * groups + time
        ordered, own = np.sort(keys[counted]), keys[new]
        return np.searchsorted(ordered, own + window, "right") - ordered.searchsorted(own - window)

    alike, every = near(2 * log.ratees + log.good, new), near(log.ratees, np.ones_like(new))
    scores = np.zeros(len(log.names))
    pool.at(scores, log.raters[new], alike * (alike / every) ** 3)
    return scores

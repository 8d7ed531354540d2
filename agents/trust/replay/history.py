"""What a log had shown before each of its ratings."""

from functools import cached_property

import numpy as np
import pandas as pd

from market.ratings.log import Log
from market.support.arrays import Bools, Floats, Ints
from market.support.jit import cached_njit


def usual_rate(log: Log) -> Floats:
    """[rating]: the share of all earlier ratings that was good, from a uniform prior."""
    return (np.append(0, log.good.cumsum())[log.earlier] + 1) / (log.earlier + 2)


@cached_njit()
def _scan(values: Floats, follows: Bools, memory: float) -> Floats:
    for i in range(1, len(values)):
        if follows[i]:
            values[i] += memory * values[i - 1]
    return values


class History:
    """For each rating, the strictly earlier ones that were filed under the key that it asks for.

    With `filed=log.ratees, asked=log.raters` these are the ratings that its rater had received.
    """

    def __init__(self, log: Log, filed: Ints, asked: Ints) -> None:
        size = len(log)
        filed, asked = pd.factorize(np.append(filed, asked))[0].reshape(2, size)
        self._order = np.argsort(filed, kind="stable")
        places = filed[self._order] * size + self._order
        self._follows = np.diff(filed[self._order], prepend=-1) == 0
        self._last = np.searchsorted(places, asked * size + log.earlier) - 1
        sizes = np.bincount(filed, minlength=asked.max() + 1)
        self.count = self._last + 1 - (sizes.cumsum() - sizes)[asked]
        self._times = log.times

    def latest(self, values: Floats) -> Floats:
        """The value of the latest such rating, or 0 if there is none."""
        return np.where(self.count > 0, values[self._order[self._last]], 0.0)

    def faded_sum(self, values: Floats, memory: float) -> Floats:
        """Σₖ memoryᵏ vₖ over their values, where k is 0 for the latest."""
        sums = _scan(values[self._order].astype(float), self._follows, float(memory))
        return np.where(self.count > 0, sums[self._last], 0.0)

    def weight(self, memory: float) -> Floats:
        """The faded count."""
        return self.count * 1.0 if memory == 1 else (1 - memory**self.count) / (1 - memory)

    def share(self, good: Floats, memory: float, usual: Floats) -> Floats:
        """(r + usual) / (r + s + 1), where r and s are the faded good and bad counts.

        This is beta reputation with forgetting (Jøsang and Ismail, 2002).
        """
        return (self.faded_sum(good, memory) + usual) / (self.weight(memory) + 1)

    @cached_property
    def wait(self) -> Floats:
        """The time since the latest, or 0 if there is none."""
        return np.where(self.count > 0, self._times - self.latest(self._times), 0.0)

"""The chances of what an advisor says of one subject in one task.

One stance s is drawn for the pair, so asking again has falling worth:

    P(a_1..a_n | trait, value) = Σ_s P(s | trait, value) Π_i P(a_i | s, value)

The *value* is a seller's state, or the type that an advisor is seen as.
"""

from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np

from market import Answer
from market.support.arrays import Floats, Floats32

# A report counts for at most this many purchases, which keeps its chance above 0.
_LONGEST = 100
# A forecast sorts a report's count of good purchases into this many bins.
_BINS = 5
# No likelihood falls below this share of the largest, so no evidence rules anything out.
_FLOOR = 1e-4

Said = tuple[Answer, ...]
"""A pair's answers so far."""


class Tables(NamedTuple):
    likelihood: Floats32  # [value, trait] of the answers so far, scaled to a largest of 1
    next: Floats32  # [answer, value, trait]: the chances of one more verdict


class Channel:
    """Questions about sellers, or about advisors."""

    def __init__(
        self, mixtures: Floats, stances: Floats, bias: float, satisfaction: Floats | None = None
    ) -> None:
        """`mixtures` is [value, trait, stance], and `stances` is [stance, value, answer].

        The last two stances are a good word and a bad one, which any pair takes by chance `bias`.
        """
        self._mixtures = (1 - 2 * bias) * mixtures
        self._mixtures[:, :, -2:] += bias
        self._verdicts = (0.9999 * stances + 0.0001 / stances.shape[2]).T  # [answer, value, stance]
        praise = np.tensordot(np.linspace(0, 1, len(self._verdicts)), self._verdicts, 1)
        self.praise = np.einsum("vts,vs->vt", mixtures, praise)
        """[value, trait]: the mean verdict, from 0 (worst) to 1 (best)."""
        if satisfaction is not None:
            self._reported = praise[0] + np.outer(satisfaction, praise[-1] - praise[0])
            """[value, stance]: the chance that a purchase is reported as good."""
        self.after = lru_cache(1024)(self._after)
        self.report = lru_cache(128)(self._report)
        self._arguments = mixtures, stances, bias, satisfaction

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A copy is made anew, as the caches cannot be pickled."""
        return Channel, self._arguments

    def _chances(self, answer: Answer) -> Floats:
        """[value, stance]."""
        if answer.says is not None:
            return self._verdicts[answer.says]
        scale = min(1, _LONGEST / max(answer.good + answer.bad, 1))
        good, bad = scale * answer.good, scale * answer.bad
        return self._reported**good * (1 - self._reported) ** bad

    def _after(self, said: Said) -> Tables:
        logs = np.zeros_like(self._verdicts[0])
        for answer in said:
            logs += np.log(self._chances(answer) + 1e-300)
        joint = self._mixtures * np.exp(np.maximum(logs - logs.max(), -200))[:, None]
        likelihood = joint.sum(axis=2)
        following = np.einsum("vts,avs->avt", joint, self._verdicts) / likelihood
        scaled = np.maximum(likelihood / likelihood.max(), _FLOOR)
        return Tables(scaled.astype(np.float32), np.ascontiguousarray(following, np.float32))

    def _report(self, purchases: int) -> Floats32:
        """[bin of the good count, value, trait]: the chances of a report of so many purchases."""
        purchases = min(purchases, _LONGEST)
        table = np.zeros((min(purchases + 1, _BINS), *self._reported.shape))
        for good in range(purchases + 1):
            chances = comb(purchases, good) * self._chances(Answer(good, purchases - good))
            table[int((good + 0.5) * len(table) / (purchases + 1))] += chances
        return np.ascontiguousarray(np.einsum("vts,avs->avt", self._mixtures, table), np.float32)

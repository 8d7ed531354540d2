"""What knowing an advisor is worth to later tasks.

Its worth is taken to be V = K₁ E[r]² + K₂ E[|r|]², where r is its reliability, from −1 to 1. The
first term is for knowing how to read it, and the second for knowing that it knows. The value of an
answer's information is the expected rise in V, summed over the advisors. That is the variance, over
the answers, of the means of the *features* √K₁ r and √K₂ |r|.
"""

from typing import NamedTuple

import numpy as np

from agents.adaptive.smc.likelihood import FAST
from agents.adaptive.smc.sampler import Sampler
from agents.adaptive.smc.stereotypes import COHORTS
from market.support.arrays import Floats, Floats32, Ints
from market.support.jit import cached_njit

# These are K₁ and K₂ for the best advisor, in units of the loss from a bad purchase.
_SIGN, _SIZE = 0.65, 1.9
_ADVISORS_IN_VIEW = 7
# Knowing an advisor has its whole worth only while this many tasks are still to come.
_HORIZON = 12
# An advisor counts as perfect once E|r| reaches `_PERFECT`. Even then, the share `_RESERVE` of its
# price passes to the next best advisor.
_PERFECT, _RESERVE = 0.9, 0.17
# K₂ holds as given when a stranger's E|r| is `_USUAL`, and rises as that falls to `_RAREST`.
_USUAL, _RAREST = 0.6, 0.2
# The shortfall is a fading mean over tasks, which starts from a few imagined blind purchases.
_BLIND_TASKS, _FORGETTING_FACTOR, _LEAST_SHORTFALL = 1.5, 0.93, 0.2
# A feature that varies less than this over the particles is left out.
_LEAST_VARIANCE = 0.05


class InView(NamedTuple):
    """The advisors who are worth asking, the most promising first."""

    names: list[int]
    slots: Ints
    features: Floats32  # [feature, particle], centred
    most: float  # the most that knowing one feature could be worth


class AdvisorPrices:
    """Prices fall as purchases succeed, as better advisors are known, and as time runs out."""

    def __init__(self, belief: Sampler, rounds: int, curiosity: float) -> None:
        self._belief, self._rounds = belief, rounds
        rules = belief.rules.normalised
        self._stake = curiosity * float(np.ptp(rules.purchase_value(rules.satisfaction)))
        self._best = float(rules.satisfaction.max())
        self._blind = max(float(np.ptp(rules.satisfaction)), 1e-9) / 2
        self._tasks = self._lost = 0.0

    def note_task(self, satisfied: bool | None) -> None:
        """Note how a task ended. A decline counts as much as a blind purchase."""
        lost = 1.0 if satisfied is None else (self._best - satisfied) / self._blind
        self._tasks = _FORGETTING_FACTOR * self._tasks + 1
        self._lost = _FORGETTING_FACTOR * self._lost + lost

    @property
    def shortfall(self) -> float:
        """How far recent purchases fell short of the best seller's: 1 for blind ones."""
        return min(
            max((self._lost + _BLIND_TASKS) / (self._tasks + _BLIND_TASKS), _LEAST_SHORTFALL), 1
        )

    def in_view(self, round: int) -> InView:
        """An advisor matters as far as those before it may fail, and for as long as it may stay."""
        belief, roster = self._belief, self._belief.roster
        signs, sizes, _ = belief.means.tolist()
        stays = [min(roster.lifetime(cohort) / _HORIZON, 1) for cohort in COHORTS]
        stay = {name: stays[roster.cohort(name)] for name in roster.present}
        promise = {
            name: (abs(signs[slot]) + sizes[slot] / 2) * (0.3 + 0.7 * stay[name])
            for name, slot in roster.present.items()
        }
        names = sorted(promise, key=promise.__getitem__, reverse=True)[:_ADVISORS_IN_VIEW]
        names += [name for name in roster.strangers.values() if name not in names]
        slots = [roster.slots[name] for name in names]

        of_strangers = [sizes[roster.slots[name]] for name in roster.strangers.values()]
        scarcity = _USUAL / max(_RAREST, *of_strangers or [_USUAL])
        to_come = max(self._rounds - round, 0) / _HORIZON
        # The belief forgets the useless advisors first, and so hopes too much of strangers.
        need, prices = self._stake * self.shortfall * roster.remembered, []
        for name, slot in zip(names, slots, strict=True):
            prices.append(need * min(stay[name], to_come))
            need *= 1 - (1 - _RESERVE) * min(sizes[slot] / _PERFECT, 1) ** 3
        places, terms = np.array(slots, np.int64), (_SIGN, _SIZE * scarcity)
        moments = belief.statistics, belief.means, belief.weights
        return InView(names, places, *_features(*moments, places, np.array(prices), terms))


@cached_njit(**FAST)
def _features(
    statistics: Floats32,
    means: Floats32,
    weights: Floats32,
    slots: Ints,
    prices: Floats,
    terms: tuple[float, float],
) -> tuple[Floats32, float]:
    features, count, most = np.empty((2 * len(slots), len(weights)), np.float32), 0, 0.0
    for a, slot in enumerate(slots):
        for statistic in range(2):
            scale, mean = np.float32(np.sqrt(prices[a] * terms[statistic])), means[statistic, slot]
            variance = np.float32(0)
            for n in range(len(weights)):
                features[count, n] = scale * (statistics[statistic, slot, n] - mean)
                variance += weights[n] * features[count, n] ** 2
            count, most = count + int(variance > _LEAST_VARIANCE), max(most, np.float64(variance))
    return features[:count], most

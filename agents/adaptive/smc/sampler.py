"""Weighted particles, kept true to the evidence by resample-move (Gilks and Berzuini, 2001).

New evidence reweights the particles. A *move* resamples them, and then runs Markov chain steps that
leave the posterior as it is: a Gibbs sweep over advisors, and Metropolis steps on communities.
"""

import numpy as np

from agents.adaptive.smc import gibbs, metropolis, mixes
from agents.adaptive.smc.evidence import NOBODY, ROUND
from agents.adaptive.smc.likelihood import Particles, observe
from agents.adaptive.smc.model import BACKING, DOUBT, HONEST, WINDOW, Model
from market.support.arrays import Floats, Ints

SLOTS = 64
"""The particles hold this many advisors at a time, counting the stranger of each cohort."""
# A move resamples if the effective sample size is below this share of the particles.
_RESAMPLE_BELOW = 0.8
# A Metropolis step reads every entry. A usual move reads about this many, within these step counts.
_WORK, _LEAST_STEPS, _MOST_STEPS = 400, 2, 12


class Sampler:
    """The particles, their weights, and the random numbers that move them."""

    def __init__(self, model: Model, count: int, seed: int) -> None:
        self._model, self._rng = model, np.random.default_rng(seed)
        # It counts the purchases that `BACKING` still lacks, and the surprising ones in a row.
        self._missing, self._surprises = [*BACKING], 0
        communities, quantiles = len(model.mix), model.quantiles
        points = (self._strata(len(quantiles), count) * quantiles.shape[1]).astype(int)
        points[HONEST:communities] = points[HONEST]
        self.particles = Particles(
            np.take_along_axis(quantiles, points, axis=1),
            np.zeros((SLOTS, count), np.uint8),
            np.full((SLOTS, count), gibbs.NEVER, np.int32),
            -(self._rng.random(count) < model.switching[2]).astype(np.int64),
            np.empty((0, count)),
        )
        self.weights = np.full(count, 1 / count)
        self.effective_share = 1.0
        """The effective sample size, over the number of particles."""
        self._doubt(*BACKING)
        self.draw_strangers(np.full(len(mixes.COHORTS), NOBODY))

    def _strata(self, rows: int, count: int) -> Floats:
        """Uniform numbers, of which each row has one in each of `count` equal parts."""
        return (self._rng.random((rows, count)).argsort() + self._rng.random()) / count

    def advance(self, heard: list[int], categories: int, now: int) -> None:
        """Open a round. The advisors in the slots `heard` had evidence in the last one."""
        count, (shares, chances) = len(self.weights), self._model.shares
        if new := categories - len(self.particles.shares):
            drawn = shares[chances.cumsum()[:-1].searchsorted(self._strata(new, count))]
            self.particles = self.particles._replace(shares=np.r_[self.particles.shares, drawn])
        uniforms = self._rng.random((len(heard) + 1, count))
        metropolis.advance(self.particles, np.array(heard, np.int64), self._model, now, uniforms)

    def admit(self, slot: int, cohort: int, cohorts: Ints) -> None:
        """Let a slot take over from this cohort's stranger."""
        self.particles.members[slot] = self.particles.members[cohort]
        self.particles.turned[slot] = gibbs.NEVER
        self.draw_strangers(cohorts)

    def draw_strangers(self, cohorts: Ints) -> None:
        uniforms = self._strata(len(mixes.COHORTS), len(self.weights))
        mixes.draw_strangers(self.particles.members, cohorts, self._model.mix, uniforms)

    def observe(self, news: Ints, belief: Floats, now: int) -> None:
        """Reweight by a new entry, and update the `belief` [state, particle] about its seller."""
        self._reweight(observe(belief, news, self.particles, self._model, now))

    def _reweight(self, factors: Floats) -> None:
        weights = self.weights * factors
        self.weights = weights = weights / weights.sum()
        self.effective_share = 1 / (len(weights) * float(weights @ weights))

    def count_purchase(self, satisfied: bool, surprising: bool) -> None:
        """Each of the first few outcomes takes one `DOUBT` off the shares that it backs."""
        self._surprises = self._surprises + 1 if surprising else 0
        if self._missing[satisfied]:
            self._missing[satisfied] -= 1
            self._doubt(*((0, -1) if satisfied else (-1, 0)))

    def _doubt(self, lower: int, higher: int) -> None:
        """Scale the chances of the shares below and above the rules' own by powers of `DOUBT`."""
        shares, chances = self._model.shares

        def factors(values: Floats) -> Floats:
            return DOUBT ** (lower * (values < shares[0]) + higher * (values > shares[0]))

        chances = chances * factors(shares)
        self._model = self._model._replace(shares=np.array([shares, chances / chances.sum()]))
        self._reweight(factors(self.particles.shares).prod(axis=0))

    def move(self, entries: Ints, cohorts: Ints, now: int) -> None:
        """Renew the particles. The less evidence there is, the more steps it can afford."""
        if self.effective_share < _RESAMPLE_BELOW:
            self._resample()
        given, count = (self.particles, entries, self._model, now), len(self.weights)
        in_order = entries[:, ROUND].argsort(kind="stable")
        uniforms = self._rng.random((len(cohorts), 2, count))
        gibbs.sweep(given, cohorts, in_order, uniforms)
        steps = min(max(_WORK // (len(entries) + 1), _LEAST_STEPS), _MOST_STEPS)
        # Surprises in a row call for another explanation, such as a gang that has turned, and so
        # for more steps. The limit is three for each round so far, up to a third of the window.
        steps = max(steps, min(steps * 2 * self._surprises**2, 3 * min(now, WINDOW // 3)))
        uniforms = self._rng.random((steps + 2, metropolis.UNIFORMS, count))
        metropolis.take_steps(given, cohorts, uniforms)
        self.draw_strangers(cohorts)

    def _resample(self) -> None:
        """Systematic resampling."""
        count = len(self.weights)
        points = (np.arange(count) + self._rng.random()) / count
        parents = self.weights.cumsum()[:-1].searchsorted(points)
        self.particles = Particles._make(each.take(parents, axis=-1) for each in self.particles)
        self.weights, self.effective_share = np.full(count, 1 / count), 1.0

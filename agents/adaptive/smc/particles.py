"""Weighted samples of what every advisor is, kept true to the evidence by resample-move.

After Gilks and Berzuini (2001). New evidence reweights the particles. A *move* resamples them if
few hold the weight, and then runs Markov chain steps that leave the posterior as it is: a Gibbs
sweep, and Metropolis jumps.
"""

import numpy as np

from agents.adaptive.smc import dynamics, gibbs
from agents.adaptive.smc.advisor_types import AdvisorTypes
from agents.adaptive.smc.evidence import NOBODY, WINDOW, Entries
from agents.adaptive.smc.jumps import jumps_for, propose
from agents.adaptive.smc.likelihood import Advisors, SellerChain, fill_messages, likelihoods
from agents.adaptive.smc.seller_shares import SellerShares
from agents.adaptive.smc.stereotypes import add_mix_prior, cohort_weights
from market.support.arrays import Floats, Floats32, Ints

# The particles keep evidence about this many advisors at a time.
SLOTS = 32
# They are resampled when the effective sample size falls below this share of their number.
_RESAMPLE_BELOW = 0.7


class Particles:
    """Each holds a type and a path for each advisor, the phase, and the shares of good sellers."""

    def __init__(self, types: AdvisorTypes, shares: SellerShares, count: int, seed: int) -> None:
        self._model, self._jumps, self._shares = types.arrays, jumps_for(types), shares
        self._rng = np.random.default_rng(seed)
        self.advisors, self._proposal = Advisors.blank(SLOTS, count), Advisors.blank(SLOTS, count)
        self.advisors.phase[:] = self._rng.random(count) < dynamics.PHASE_PRIOR[2]
        self.cohorts = np.full(SLOTS, NOBODY)  # [slot]
        self.weights = np.full(count, 1 / count)
        self.seller_priors = shares.draw(np.ones((1, len(shares.grid), count)), self._rng)
        """[category, state, particle]."""
        self._rounds = 0  # the number of rounds that the phase's prior covers

    @property
    def effective_share(self) -> float:
        """The effective sample size, over the number of particles."""
        return 1 / (len(self.weights) * float(self.weights @ self.weights))

    @property
    def degenerate(self) -> bool:
        """Whether the next move will resample."""
        return self.effective_share < _RESAMPLE_BELOW

    @property
    def cohort_sizes(self) -> list[int]:
        """How many slots hold incumbents, and how many newcomers."""
        return np.bincount(self.cohorts + 1, minlength=3)[1:].tolist()

    def reweigh(self, likelihood: Floats32) -> None:
        """Bayes' rule, by a likelihood [particle]."""
        self.weights *= likelihood
        self.weights /= self.weights.sum()

    def advance(self, categories: int) -> None:
        """Let a round pass. Until the next move, a new category of sellers is like the first."""
        if new := categories - len(priors := self.seller_priors):
            self.seller_priors = np.concatenate([priors, *[priors[:1]] * new])
        uniforms = self._rng.random((SLOTS + 1, len(self.weights)), np.float32)
        prior = self._rounds, dynamics.PHASE_PRIOR
        dynamics.advance(self.advisors, self.cohorts, self._model, *prior, uniforms)
        self._rounds = min(self._rounds + 1, WINDOW)

    def admit(self, slot: int, cohort: int, nothing: Entries, chain: SellerChain) -> None:
        """Fill a slot with an advisor that there is no evidence about."""
        self.cohorts[slot] = cohort
        self._sweep(np.array([slot]), nothing, self._room_for(nothing), chain)

    def messages(self, entries: Entries, which: Ints) -> Floats32:
        """[entry, state, particle]: the likelihoods of `which` entries. The rest is undefined."""
        messages = self._room_for(entries)
        fill_messages(messages, which, entries, self._model.traits, self.advisors)
        return messages

    def move(self, entries: Entries, chain: SellerChain, slots: Ints, jumps: int) -> None:
        """Draw the advisors in `slots` anew, try so many jumps, and draw the sellers' shares."""
        if self.degenerate:
            self._resample()
        everything = np.arange(len(entries.age))
        messages = self.messages(entries, everything)
        self._sweep(slots, entries, messages, chain)
        market = entries, chain, self._shares.grid, len(self.seller_priors)
        logs, factors = likelihoods(messages, *market)
        if jumps:
            self._add_priors(logs, factors, self.advisors)
        for _ in range(jumps):
            proposal, uniforms = self._proposal, self._rng.random((5, len(logs)))
            model = self.cohorts, self._model, self._jumps, self._rounds
            propose(proposal, self.advisors, *model, uniforms)
            fill_messages(messages, everything, entries, self._model.traits, proposal)
            new_logs, new_factors = likelihoods(messages, *market)
            self._add_priors(new_logs, new_factors, proposal)
            accepted = np.flatnonzero(np.log1p(-uniforms[4]) < new_logs - logs)
            olds: list[np.ndarray] = [*self.advisors, logs, factors]
            news: list[np.ndarray] = [*proposal, new_logs, new_factors]
            for old, new in zip(olds, news, strict=True):
                old[..., accepted] = new[..., accepted]
        self.seller_priors = self._shares.draw(factors, self._rng)

    def _room_for(self, entries: Entries) -> Floats32:
        return np.empty((len(entries.age), *self.seller_priors.shape[1:]), np.float32)

    def _sweep(self, slots: Ints, entries: Entries, messages: Floats32, chain: SellerChain) -> None:
        mix = self.cohorts, cohort_weights(*self.cohort_sizes), self._model
        sellers = entries, messages, chain, self.seller_priors
        gibbs.sweep(self.advisors, slots, *mix, *sellers, self._rng)

    def _resample(self) -> None:
        """Systematic resampling."""
        count = len(self.weights)
        points = (np.arange(count) + self._rng.random()) / count
        parents = np.searchsorted(np.cumsum(self.weights)[:-1], points)
        self.advisors = Advisors._make(each.take(parents, axis=-1) for each in self.advisors)
        self.seller_priors = self.seller_priors.take(parents, axis=-1)
        self.weights = np.full(count, 1 / count)

    def _add_priors(self, logs: Floats, factors: Floats, advisors: Advisors) -> None:
        """Make `logs` the log posterior, but for the chains' paths, which no jump changes."""
        logs += self._shares.log_evidence(factors)
        dynamics.add_phase_prior(logs, advisors.phase, self._rounds, dynamics.PHASE_PRIOR)
        weights = cohort_weights(*self.cohort_sizes)
        add_mix_prior(logs, advisors.types, self.cohorts, weights, self._model.prior)

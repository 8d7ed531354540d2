"""Weighted samples of what every advisor is, kept true to the evidence by resample-move.

After Gilks and Berzuini (2001). New evidence reweights the particles. A *move* resamples them if
few hold the weight, and then runs Markov chain steps that leave the posterior as it is: a Gibbs
sweep, and Metropolis jumps to explanations that no change of one advisor could reach.
"""

import numpy as np

from agents.beliefs import gibbs
from agents.beliefs.advisor_types import AdvisorTypes, TypeArrays
from agents.beliefs.evidence import NOBODY, WINDOW, Entries
from agents.beliefs.likelihood import Advisors, SellerChain, fill_messages, likelihoods
from agents.beliefs.stereotypes import SellerShares, cohort_weights
from market.arrays import Floats, Floats32, Ints
from market.jit import cached_njit

SLOTS = 32  # advisors that it keeps evidence about
SWITCHES, CALM_ROUNDS = 0.5, 15.0  # the beta prior of the chance that the phase switches in a round
PROPOSALS = 2  # Metropolis steps in a move
_RESAMPLE_BELOW = 0.7  # of the effective sample size, as a share
_JUMPS = {  # the chance of a kind of relabelling, with or without a flip of the phase
    ("mirror", False): 0.2,
    ("coordinated", True): 0.14,
    ("coordinated", False): 0.05,
    ("none", True): 0.15,
    ("biased", False): 0.36,
    ("weak", False): 0.1,
}


class Particles:
    """Each holds a type and a path for each advisor, the phase, and the shares of good sellers."""

    def __init__(self, types: AdvisorTypes, shares: SellerShares, count: int, seed: int) -> None:
        self._model, self._shares, self._rng = types.arrays, shares, np.random.default_rng(seed)
        jumps = [
            (order, flips, chance / len(types.relabellings[kind]) / 2)
            for (kind, flips), chance in _JUMPS.items()
            for each in types.relabellings[kind]
            for order in (each, each.argsort().astype(np.uint8))
        ]
        self._relabellings, self._flips, chances = map(np.array, zip(*jumps, strict=True))
        self._jump_edges = chances.cumsum()[:-1]
        self.advisors = Advisors(
            np.zeros((SLOTS, count), np.uint8),
            np.zeros((SLOTS, count), np.int64),
            np.zeros(count, np.int64),
        )
        self.cohorts = np.full(SLOTS, NOBODY)  # [slot]
        self.weights = np.full(count, 1 / count)
        self.seller_priors: Floats32 = shares.draw(np.ones((1, len(shares.grid), count)), self._rng)
        """[category, level, particle]."""
        self._rounds = 0  # that the phase's prior covers

    @property
    def effective_share(self) -> float:
        """The effective sample size, over the number of particles."""
        return 1 / (len(self.weights) * float(self.weights @ self.weights))

    @property
    def cohort_sizes(self) -> list[int]:
        """How many slots hold founders, and how many newcomers."""
        return np.bincount(self.cohorts + 1, minlength=3)[1:].tolist()

    def reweigh(self, likelihood: Floats32) -> None:
        """Bayes' rule, by a likelihood [particle]."""
        self.weights *= likelihood
        self.weights /= self.weights.sum()

    def advance(self) -> None:
        """Let a round pass. The next `move` says whether each advisor is now on."""
        _, paths, phase = self.advisors
        rate = (self._switches(phase) + SWITCHES) / (self._rounds + SWITCHES + CALM_ROUNDS)
        phase[:] = phase << 1 | (phase & 1) ^ (self._rng.random(len(phase)) < rate)
        paths[:] = paths << 1 | paths & 1
        self._rounds = min(self._rounds + 1, WINDOW)

    def _switches(self, phase: Ints) -> Ints:
        return np.bitwise_count((phase ^ phase >> 1) & (1 << self._rounds) - 1)

    def admit(self, slot: int, cohort: int, nothing: Entries, chain: SellerChain) -> None:
        """Fill a slot with an advisor that there is no evidence about."""
        self.cohorts[slot] = cohort
        self._sweep(np.array([slot]), nothing, self._room_for(nothing), chain)

    def _room_for(self, entries: Entries) -> Floats32:
        return np.empty((len(entries.age), *self.seller_priors.shape[1:]), np.float32)

    def messages(self, entries: Entries, which: Ints, advisors: Advisors | None = None) -> Floats32:
        """[entry, level, particle]: the likelihoods of `which` entries. The rest is undefined."""
        messages = self._room_for(entries)
        fill_messages(messages, which, entries, self._model.traits, advisors or self.advisors)
        return messages

    def _sweep(self, slots: Ints, entries: Entries, messages: Floats32, chain: SellerChain) -> None:
        mix = self.cohorts, cohort_weights(*self.cohort_sizes), self._model
        gibbs.sweep(
            self.advisors, slots, *mix, entries, messages, chain, self.seller_priors, self._rng
        )

    def move(self, entries: Entries, chain: SellerChain, categories: int) -> None:
        """Renew the particles, in the light of all the evidence that is kept."""
        if self.effective_share < _RESAMPLE_BELOW:
            self._resample()
        everything = np.arange(len(entries.age))
        messages = self.messages(entries, everything)
        self._sweep(np.flatnonzero(self.cohorts != NOBODY), entries, messages, chain)

        def score(advisors: Advisors) -> tuple[Floats, Floats]:
            logs, factors = likelihoods(messages, entries, chain, self._shares.grid, categories)
            return logs + self._shares.log_evidence(factors) + self._log_prior(advisors), factors

        logs, factors = score(self.advisors)
        for _ in range(PROPOSALS):
            proposal = self._propose()
            fill_messages(messages, everything, entries, self._model.traits, proposal)
            new_logs, new_factors = score(proposal)
            accepted = np.flatnonzero(self._rng.standard_exponential(len(logs)) > logs - new_logs)
            olds: list[np.ndarray] = [*self.advisors, logs, factors]
            news: list[np.ndarray] = [*proposal, new_logs, new_factors]
            for old, new in zip(olds, news, strict=True):
                old[..., accepted] = new[..., accepted]
        self.seller_priors = self._shares.draw(factors, self._rng)

    def _resample(self) -> None:
        """Systematic resampling."""
        count = len(self.weights)
        points = (np.arange(count) + self._rng.random()) / count
        parents = np.searchsorted(np.cumsum(self.weights)[:-1], points)
        self.advisors = Advisors._make(each.take(parents, axis=-1) for each in self.advisors)
        self.seller_priors = self.seller_priors.take(parents, axis=-1)
        self.weights = np.full(count, 1 / count)

    def _propose(self) -> Advisors:
        """A jump for each particle. It is drawn blindly, and as often as its inverse."""
        jump, reach, start, length = self._rng.random((4, len(self.weights)))
        jumps = self._jump_edges.searchsorted(jump)
        latest = np.where(reach < 0.6, 0, start**2 * self._rounds).astype(np.int64)
        earliest = np.minimum(latest + 1 + (length**2 * 12).astype(np.int64), self._rounds)
        phase = self.advisors.phase ^ self._flips[jumps] * ((1 << earliest) - (1 << latest))
        proposal = Advisors(self.advisors.types.copy(), self.advisors.paths.copy(), phase)
        _relabel(proposal, self._relabellings, jumps, self.cohorts, self._model)
        return proposal

    def _log_prior(self, advisors: Advisors) -> Floats:
        """[particle], up to a constant and the chains' paths, which no jump changes."""
        switches = np.arange(self._rounds)
        odds = (switches + SWITCHES) / (self._rounds - 1 - switches + CALM_ROUNDS)
        phases = np.cumsum(np.log(np.append(1, odds)))[self._switches(advisors.phase)]
        weights = cohort_weights(*self.cohort_sizes)
        mixes = _mix_chances(advisors.types, self.cohorts, weights, self._model.prior)
        return phases + np.log(mixes)


@cached_njit()
def _relabel(
    advisors: Advisors, relabellings: Ints, jumps: Ints, cohorts: Ints, model: TypeArrays
) -> None:
    types, paths, phase = advisors
    for slot in range(len(cohorts)):
        for n in range(len(phase) * (cohorts[slot] != NOBODY)):
            types[slot, n] = kind = relabellings[jumps[n], types[slot, n]]
            if kind < model.steady:
                paths[slot, n] = -1
            elif kind >= model.steady + len(model.chains):
                paths[slot, n] = phase[n]


@cached_njit()
def _mix_chances(types: Ints, cohorts: Ints, weights: Floats, default: Floats) -> Floats:
    """[particle]: the chance of its types up to a constant, by Pólya's urn with founders first."""
    count = types.shape[1]
    members, chances = np.zeros((count, len(default), 2), np.uint8), np.ones(count)
    for cohort in range(2):
        for slot in range(len(cohorts)):
            for n in range(count * (cohorts[slot] == cohort)):
                k = types[slot, n]
                prior = (
                    weights[cohort, 0] * members[n, k, 0] + weights[cohort, 1] * members[n, k, 1]
                )
                chances[n] *= prior + weights[cohort, 2] * default[k]
                members[n, k, cohort] += 1
    return chances

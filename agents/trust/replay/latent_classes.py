"""A latent class model of raters (Dawid and Skene, 1979), fitted by Gibbs sampling.

A rating is one of four marks: lowest, bad, good or highest. Each ratee has a quality q on a grid,
and each honest rater a leniency l, and P(mark > k) = expit(q + l − cut_k), which is the ordered
logit model (McCullagh, 1980). So a rater who is merely strict, generous or of its own taste is
honest. A random rater ignores q, and a deceptive one goes by −q. A praiser gives everybody the
highest mark, and a smearer the lowest. A shill is honest, but praises the poor ratees who pay.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import expit

from market.ratings.log import Log
from market.support.arrays import Floats, Ints

TYPES = ("honest", "random", "deceptive", "praiser", "smearer", "shill")
HONEST, RANDOM, DECEPTIVE, PRAISER, SMEARER, SHILL = range(6)
LENIENCIES, THEIR_SHARES = np.arange(-2, 3), np.array([1, 4, 6, 4, 1]) / 16
TYPE_OF = np.array([HONEST] * 5 + [RANDOM, DECEPTIVE, PRAISER, SMEARER, SHILL])  # [rater's class]
QUALITIES = np.array([*range(-4, 5), *range(-4, 1)])  # [ratee's class]; the last five pay shills
PAYS = np.arange(len(QUALITIES)) > 8
# The prior has so few raters of each type that an absent type takes no share of a small log.
PRIOR_RATERS = 0.25
LEAST_ZEAL = 0.85  # the chance that a praiser or a smearer gives its mark
MOST_LENIENCY_STEP = 1.0
SHILL_EVIDENCE = 1.0  # the mean log-likelihood ratio below which shills are just honest raters
DRAWS_BETWEEN_TESTS = 5


@dataclass(frozen=True)
class Posterior:
    """Draws from the posterior."""

    mix: Floats  # [draw, type]
    paying: Floats  # [draw]: the share of poor ratees who pay shills
    types: Floats  # [rater, type]: the mean over the draws, with raters in order of number
    classes: Ints  # [rater]: its type in one of the last draws


def sample_types(log: Log, draws: int, burn_in: int) -> Posterior:
    """Ratings fit a mirror world, where the honest are the liars, about as well. Of the two, this
    gives the one in which the honest outnumber the deceptive.

    A small ring may fit as shills in some draws and as praisers in others. In those others the
    shills' class fills with honest raters, so `mix` and `classes` count it as honest.
    """
    sampler = _Sampler(log)
    mixes, paying, seen = [], [], np.zeros((len(sampler.raters), len(TYPES)))
    for sweep in range(burn_in + draws):
        sampler.sweep()
        if sweep == burn_in // 2:
            sampler.shills = sampler.needs_shills()
        if sweep >= burn_in:
            if (sweep - burn_in) % DRAWS_BETWEEN_TESTS == 0:
                needed = sampler.shills and sampler.needs_shills()
                counts_as = np.array([*range(SHILL), SHILL if needed else HONEST])
                classes = counts_as[TYPE_OF[sampler.raters]]
            mixes.append(np.bincount(counts_as, sampler.mix, len(TYPES)))
            share = sampler.shares[PAYS].sum() / sampler.shares[QUALITIES <= 0].sum()
            paying.append(share * needed)
            seen[np.arange(len(seen)), TYPE_OF[sampler.raters]] += 1 / draws
    return Posterior(np.array(mixes), np.array(paying), seen, classes)


class _Sampler:
    def __init__(self, log: Log) -> None:
        self.rng = np.random.default_rng(0)
        self.rater, self.ratee = (
            np.unique(side, return_inverse=True)[1] for side in (log.raters, log.ratees)
        )
        self.mark = np.where(log.good, 2 + log.extreme, 1 - log.extreme)
        counts = np.bincount(self.mark, minlength=4) + 0.5
        self.random = counts / np.repeat([counts[:2].sum(), counts[2:].sum()], 2) / 2
        self.graded = counts[1:3] > 1  # whether there is a bad mark above the lowest, and so on
        self.given = _Side(self.rater, self.ratee, self.mark)
        self.got = _Side(self.ratee, self.rater, self.mark)
        good, every = np.bincount(self.ratee, log.good), np.bincount(self.ratee)
        self.ratees = np.log((good + 1) / (every - good + 1)).round().clip(-4, 4).astype(int) + 4
        self.raters = np.full(self.rater.max() + 1, 2)
        self.mix = np.array([0.7, 0.05, 0.05, 0.05, 0.05, 0.1])
        self.shares = np.full(len(QUALITIES), 1 / len(QUALITIES))
        self.settings = np.array([1.0, 1.5, 0.3, 0.95])  # two cuts, leniency's spread, and zeal
        self.shills = True

    def table(self, settings: Floats) -> Floats:
        """[rater's class, ratee's class, mark]: the log chance of the mark."""
        low, high = np.where(self.graded, settings[:2], 0)
        spread, zeal = settings[2:]
        means = np.vstack([QUALITIES + spread * LENIENCIES[:, None], -QUALITIES])
        above = expit(means[..., None] - [-np.inf, -low, 0, high, np.inf])
        *honest, deceptive = -np.diff(above)
        slips = self.random * [[1, 1, 1, 0], [0, 1, 1, 1]]
        zealous = zeal * np.eye(4)[[3, 0]] + (1 - zeal) * slips / slips.sum(1, keepdims=True)
        random, praiser, smearer = (np.tile(row, (len(PAYS), 1)) for row in (self.random, *zealous))
        shill = np.where(PAYS[:, None], praiser, honest[2])
        return np.log(np.array([*honest, random, deceptive, praiser, smearer, shill]) + 1e-12)

    def sweep(self) -> None:
        rng, table = self.rng, self.table(self.settings)
        prior = np.append(self.mix[HONEST] * THEIR_SHARES, self.mix[1:])
        self.raters = self.given.draw(table.transpose(1, 2, 0), self.ratees, prior, rng)
        self.ratees = self.got.draw(table.transpose(0, 2, 1), self.raters, self.shares, rng)

        types = np.bincount(TYPE_OF[self.raters], minlength=len(TYPES))
        if types[DECEPTIVE] > types[HONEST] + types[SHILL]:
            self.ratees = 4 - QUALITIES[self.ratees]
            types[[HONEST, DECEPTIVE]] = types[[DECEPTIVE, HONEST]]
            self.mix = (types + 1) / (types + 1).sum()
            return
        self.mix = rng.dirichlet((types + PRIOR_RATERS) * [1, 1, 1, 1, 1, self.shills])
        ratees = np.bincount(self.ratees, minlength=len(QUALITIES))
        self.shares = rng.dirichlet((ratees + 1) * (self.shills | ~PAYS))

        cells = (self.raters[self.rater] * len(QUALITIES) + self.ratees[self.ratee]) * 4 + self.mark
        counts = np.bincount(cells, minlength=table.size)
        fit = counts @ table.ravel()
        for place, scale in enumerate([1, 1, 1, 0.2]):  # a Metropolis step for each setting
            trial = self.settings.copy()
            trial[place] += rng.normal() * scale * 10 ** rng.uniform(-2, 0)
            if trial.min() > 0 and trial[2] < MOST_LENIENCY_STEP and LEAST_ZEAL < trial[3] < 1:
                new = counts @ self.table(trial).ravel()
                if new - fit > -rng.exponential():
                    self.settings, fit = trial, new

    def needs_shills(self) -> bool:
        """If nobody pays, shills rate as the honest do, and their share would mean nothing."""
        rows = np.flatnonzero(TYPE_OF[self.raters][self.rater] == SHILL)
        each = self.table(self.settings)[:, self.ratees[self.ratee[rows]], self.mark[rows]]
        fits = pd.DataFrame(each.T).groupby(self.rater[rows]).sum().to_numpy()
        return bool((fits[:, -1] - fits[:, :5].max(1)).sum() > SHILL_EVIDENCE * (len(fits) + 30))


class _Side:
    """The ratings of each rater, or of each ratee."""

    def __init__(self, own: Ints, other: Ints, marks: Ints) -> None:
        order = np.argsort(own, kind="stable")
        self._others, self._marks = other[order].astype(np.int32), marks[order].astype(np.int8)
        self._starts = np.append(0, np.bincount(own).cumsum()).astype(np.int32)
        self._ones = np.ones(len(own))

    def draw(self, table: Floats, theirs: Ints, prior: Floats, rng: np.random.Generator) -> Ints:
        """A class for each, given the other side's. `table` is [their class, mark, own class]."""
        by_sort, size = table.reshape(-1, len(prior)), len(self._starts) - 1
        sorts = (4 * theirs).astype(np.int32)[self._others] + self._marks
        # The matrix is [trader, sort of rating], and its repeated entries add up.
        counts = csr_array((self._ones, sorts, self._starts), (size, len(by_sort)))
        fits = np.ascontiguousarray((counts @ by_sort).T)  # [class, trader]
        with np.errstate(divide="ignore"):
            fits += np.log(prior)[:, None]
        fits -= fits.max(axis=0)
        # A product with a triangle of ones gives the running sums sooner than `cumsum` does.
        running = np.tri(len(prior)) @ np.exp(fits, out=fits)
        return (running < rng.random(size) * running[-1]).sum(axis=0)

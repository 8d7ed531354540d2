"""A log as the search for rings sees it: its ratings' traits, and the null model of who rates whom.

A *trait* is something that paid ratings have more often than honest ones.
"""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from market.ratings.log import Log
from market.support.arrays import Bools, Floats, Ints

NEW = 0.02  # an account is new until this share of the log's ratings has followed its first
PERIODS = 10
TRAITS = ("extreme", "new", "unreturned", "unverified")


class Entries:
    """An *entry* is a rater's first rating of a target. Entries are sorted by target, then time."""

    def __init__(self, log: Log) -> None:
        targets = 2 * log.ratees + log.good
        rows = np.flatnonzero(~pd.Index(log.raters << 32 | targets).duplicated())
        rows = rows[~np.isin(log.ratees[rows], _copies(log), kind="table")]
        rows = rows[np.argsort(targets[rows], kind="stable")]
        self.rater, self.target, self.clock = log.raters[rows], targets[rows], log.clock[rows]
        found = traits(log)
        self.names = list(found)
        self.has = np.array([has[rows] for has, _ in found.values()])  # [trait, entry]
        self.usual = np.array([usual[rows] for _, usual in found.values()])
        self.returned = _returned(log.raters, log.ratees, log.good)[rows]
        self.degree = np.bincount(self.rater, minlength=len(log.names))  # [trader]
        self.size = np.bincount(self.target, minlength=2 * len(log.names))  # [target]
        self.by_target, self.by_rater = (np.append(0, n.cumsum()) for n in (self.size, self.degree))
        self.of_rater = np.argsort(self.rater, kind="stable")
        self.sort_key = 2 * self.target + self.clock
        self.population, self.timed = np.count_nonzero(self.degree), log.timed
        # Raters whose numbers of entries are within a power of two share a band of activity.
        self.band = np.log2(np.maximum(self.degree, 1)).astype(int)
        self.in_band = np.bincount(self.band, self.degree > 0)
        self.usual_band = (
            self.in_band / self.population + np.bincount(self.band, self.degree) / len(rows)
        ) / 2
        ranks = (rankdata(log.ratings) - 0.5) / len(log) - 0.5
        self.rank = ranks[rows]  # from −½ to ½
        # The chance that two entries have one rater.
        self.coincidence = self.degree @ (self.degree - 1) / len(rows) ** 2

        first, last = np.ones(len(log.names)), np.zeros(len(log.names))
        np.minimum.at(first, log.ratees, log.clock)
        np.maximum.at(last, log.ratees, log.clock)
        # [ratee]: for how long on the clock it could be rated. Silence may or may not be its end.
        self.life = np.maximum(last - first + (1 - last) / 2, 0.02)

        # On a grid of ln θ: the raters expected to take a target, and Σ ln(1 + n θ) over raters.
        degrees, counts = np.unique(self.degree[self.degree > 0], return_counts=True)
        self._grid = np.linspace(-np.log(len(rows)) - 3, 6, 400)
        odds = np.exp(self._grid)[:, None] * degrees
        self._takers, self._norm = np.log(odds / (1 + odds) @ counts), np.log1p(odds) @ counts

    def popularity(self, takers: Floats) -> Floats:
        """The θ of a target that this many raters take."""
        return np.exp(np.interp(np.log(takers), self._takers, self._grid))

    def null(self, takers: Floats, theta: Floats) -> float:
        """The log-likelihood of who took these targets, less a term that θ does not touch."""
        return (takers * np.log(theta) - np.interp(np.log(theta), self._grid, self._norm)).sum()


def traits(log: Log) -> dict[str, tuple[Bools, Floats]]:
    """For each trait: which ratings have it, and its rate among like ratings of their period.

    A ratee that rates nobody returns no rating, so that says nothing of its raters.
    """
    found = {"extreme": log.extreme}
    if log.timed:
        born = np.ones(len(log.names))
        np.minimum.at(born, np.append(log.raters, log.ratees), np.tile(log.clock, 2))
        found["new"] = log.clock - born[log.raters] <= NEW
    rates_too = np.isin(log.ratees, log.raters, kind="table")
    if rates_too.any():
        found["unreturned"] = ~_returned(log.raters, log.ratees, 0)
    if log.verified is not None:
        found["unverified"] = ~log.verified
    group = 2 * (log.clock * PERIODS).astype(int) + log.good
    groups = dict.fromkeys(found, group) | {"unreturned": 2 * group + rates_too}
    return {name: (has, _rate(has, groups[name])) for name, has in found.items()}


def _returned(raters: Ints, ratees: Ints, kinds: Bools | int) -> Bools:
    """[rating]: whether its ratee gave its rater a rating of the same kind."""
    there, back = raters << 32 | 2 * ratees + kinds, ratees << 32 | 2 * raters + kinds
    return pd.Index(back).isin(there)


def _rate(has: Bools, group: Ints) -> Floats:
    return ((np.bincount(group, has) + 1) / (np.bincount(group) + 2))[group]


def _copies(log: Log) -> Ints:
    """The ratees that have exactly the ratings of an earlier ratee, as a product's sizes do.

    With no times, a ring may leave the same mark on each of its targets, so the marks must vary.
    """
    ratings = pd.DataFrame({"rater": log.raters, "rating": log.ratings, "time": log.times})
    digests = pd.util.hash_pandas_object(ratings, index=False).groupby(log.ratees).sum()
    varied = ratings["rating"].groupby(log.ratees).nunique() > 1
    return digests.index[digests.duplicated() & (varied | log.timed)].to_numpy()


def gather(starts: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """The places from starts[k] up to starts[k + 1] for each key k, and whose each one is."""
    sizes = starts[keys + 1] - starts[keys]
    owner = np.repeat(np.arange(len(keys)), sizes)
    return np.arange(len(owner)) + (starts[keys] - sizes.cumsum() + sizes)[owner], owner

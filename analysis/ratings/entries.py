"""A log as the search for rings sees it, and the null model of who rates whom."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from analysis.ratings.traits import returned, traits
from market.ratings.log import Log
from market.support.arrays import Bools, Floats, Ints


class Entries:
    """An *entry* is a rater's first rating of a target. Entries are sorted by target, then time."""

    def __init__(self, log: Log) -> None:
        targets = 2 * log.ratees + log.good
        rows = np.flatnonzero(~pd.Index(log.raters << 32 | targets).duplicated())
        rows = rows[~_copies(log)[log.ratees[rows]]]
        rows = rows[np.argsort(targets[rows], kind="stable")]
        self.rater, self.target, self.clock = log.raters[rows], targets[rows], log.clock[rows]
        found = traits(log)
        self.names = list(found)
        self.has = np.array([has[rows] for has, _ in found.values()])  # [trait, entry]
        self.usual = np.array([usual[rows] for _, usual in found.values()])
        self.returned = returned(log.raters, log.ratees, log.good)[rows]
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


def _copies(log: Log) -> Bools:
    """[trader]: whether it has exactly the ratings of an earlier ratee, as a product's sizes do.

    With no times, a ring may leave the same mark on each of its targets, so the marks must vary.
    """
    ratings = pd.DataFrame({"rater": log.raters, "rating": log.ratings, "time": log.times})
    digests = pd.util.hash_pandas_object(ratings, index=False).groupby(log.ratees).sum()
    varied = ratings["rating"].groupby(log.ratees).nunique() > 1
    return np.isin(
        np.arange(len(log.names)), digests.index[digests.duplicated() & (varied | log.timed)]
    )


def gather(starts: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """The places from starts[k] up to starts[k + 1] for each key k, and whose each one is."""
    sizes = starts[keys + 1] - starts[keys]
    owner = np.repeat(np.arange(len(keys)), sizes)
    return np.arange(len(owner)) + (starts[keys] - sizes.cumsum() + sizes)[owner], owner

"""What real people said of real things, as a recorded market needs it."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Self

import numpy as np

from market.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False, repr=False)
class Crowd:
    """At most one rating by each rater of each ratee, in the order of the ratees.

    Raters and ratees are each numbered from 0, and a rating is a quality level. A crowd never
    changes, so all replications share one.
    """

    levels: int
    starts: Ints  # [ratee, and one more]: where its ratings begin
    raters: Ints  # [rating]
    ratings: Ints  # [rating]
    truth: Ints | None  # [ratee]; None where a rater's own ratings stand for it
    files: dict[str, str]  # the SHA-256 digest of each file that it was read from, by path
    notes: tuple[str, ...]  # how those were read

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @cached_property
    def activity(self) -> Ints:
        """[rater]: how many ratees it has rated."""
        return np.bincount(self.raters)

    @property
    def advisors(self) -> int:
        """How many raters advise. Where there is no truth, one of them is the buyer."""
        return len(self.activity) - (self.truth is None)

    def rows(self, ratee: int) -> slice:
        """Where a ratee's ratings lie."""
        return slice(*self.starts[ratee : ratee + 2].tolist())

    def rated_by(self, rater: int) -> tuple[Ints, Ints]:
        """The ratees that this rater has rated, and its rating of each."""
        rows = np.flatnonzero(self.raters == rater)
        return np.searchsorted(self.starts, rows, "right") - 1, self.ratings[rows]

    @cached_property
    def true_rates(self) -> "Rates":
        """The raters' rates by the `truth`."""
        assert self.truth is not None
        return Rates(self.counts(np.arange(len(self.truth)), self.truth))

    def counts(self, ratees: Ints, truth: Ints) -> Ints:
        """[rater, true level, rating]: how each rates these ratees, which have these levels."""
        sizes = self.starts[ratees + 1] - self.starts[ratees]
        rows = np.repeat(self.starts[ratees] - sizes.cumsum() + sizes, sizes)
        rows += np.arange(len(rows))
        shape = len(self.activity), self.levels, self.levels
        cells = self.raters[rows], truth.repeat(sizes), self.ratings[rows]
        return np.bincount(np.ravel_multi_index(cells, shape), minlength=prod(shape)).reshape(shape)


class Rates:
    """Each rater's chances of each rating at each true level, from `Crowd.counts`.

    Every row also holds `weight` ratings that are spread as the whole crowd's are. The weight is
    that with which the other ratings best predict each one (leave-one-out likelihood).
    """

    def __init__(self, counts: Ints) -> None:
        self._counts, self._pooled = counts.astype(float), counts.sum(axis=0) + 1.0
        rater, level, rating = cells = counts.nonzero()
        usual = (self._pooled / self._pooled.sum(axis=1, keepdims=True))[level, rating]
        alike, in_row = counts[cells], counts[rater, level].sum(axis=1)
        self.weight = max(
            4.0 ** np.arange(5),
            key=lambda weight: alike @ np.log((alike - 1 + weight * usual) / (in_row - 1 + weight)),
        )

    def without(self, level: int, raters: Ints, ratings: Ints) -> Floats:
        """[one of these raters, true level, rating], leaving out their ratings of one ratee.

        Rates that held those ratings would give its level away wherever raters have rated little.
        """
        counts, pooled = self._counts[raters], self._pooled.copy()
        counts[np.arange(len(raters)), level, ratings] -= 1
        pooled[level] -= np.bincount(ratings, minlength=len(pooled))
        counts += self.weight * pooled / pooled.sum(axis=1, keepdims=True)
        return counts / counts.sum(axis=2, keepdims=True)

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
    def true_rates(self) -> Floats:
        """The `rates` of all ratees, by the `truth`."""
        assert self.truth is not None
        return self.rates(np.arange(len(self.truth)), self.truth)

    def rates(self, ratees: Ints, truth: Ints, without: int | None = None) -> Floats:
        """[rater, true level, rating]: how each rater rates these ratees, which have these levels.

        Each row also holds one rating spread as the whole crowd's are, but for the rater
        `without`. So no row is empty, and a rater with one rating is no sure sign of the truth.
        """
        sizes = self.starts[ratees + 1] - self.starts[ratees]
        rows = np.repeat(self.starts[ratees] - sizes.cumsum() + sizes, sizes)
        rows += np.arange(len(rows))
        shape = len(self.activity), self.levels, self.levels
        cells = np.ravel_multi_index(
            (self.raters[rows], truth.repeat(sizes), self.ratings[rows]), shape
        )
        counts = np.bincount(cells, minlength=prod(shape)).reshape(shape).astype(float)
        if without is not None:
            counts[without] = 0
        usual = counts.sum(axis=0) + 1
        counts += usual / usual.sum(axis=1, keepdims=True)
        return counts / counts.sum(axis=2, keepdims=True)

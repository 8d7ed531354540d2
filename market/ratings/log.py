"""Who rated whom, how and when."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from market.support.arrays import Bools, Floats, Ints

STRAYS = 0.001  # the share of the ratings that may lie beyond either end of the scale


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """Ratings in time order. Traders are numbered as they appear; a rater may also be a ratee.

    Where raters and items are numbered apart, a rater and an item may bear the same name.
    """

    source: str
    names: list[str]  # [trader]
    raters: Ints  # [rating]
    ratees: Ints
    ratings: Floats
    times: Floats  # all alike if the log has none
    neutral: float  # a rating above this is good
    notes: tuple[str, ...]  # how the source was read
    verified: Bools | None = None  # [rating]: whether it followed a purchase, if the log says
    dated: bool = False  # whether times are seconds since 1970

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        return "\n".join(self.notes)

    @cached_property
    def good(self) -> Bools:
        return self.ratings > self.neutral

    @cached_property
    def extreme(self) -> Bools:
        """[rating]: whether it is at an end of the scale, which a stray mark does not move."""
        lowest, highest = np.quantile(self.ratings, [STRAYS, 1 - STRAYS], method="nearest")
        return np.where(self.good, self.ratings >= highest, self.ratings <= lowest)

    @property
    def timed(self) -> bool:
        """Whether the ratings have an order."""
        return bool(self.times[0] < self.times[-1])

    @cached_property
    def clock(self) -> Floats:
        """[rating]: its time as a share of all ratings, which is alike in busy and quiet logs."""
        return (self.earlier + np.searchsorted(self.times, self.times, "right")) / (2 * len(self))

    @cached_property
    def earlier(self) -> Ints:
        """[rating]: how many ratings are strictly earlier, and so may be used to predict it."""
        return np.searchsorted(self.times, self.times)

    def when(self, time: float) -> str:
        """A time as a date, or as the log's own number. It is empty if the log has no times."""
        if not self.timed:
            return ""
        return str(np.datetime64(int(time), "s").astype("M8[D]")) if self.dated else f"{time:.15g}"

    def table(self) -> pd.DataFrame:
        """The columns rater, ratee, rating, time and good, and verified if the log has it."""
        names = pd.array(self.names, "string[pyarrow]")
        table = pd.DataFrame({"rater": names[self.raters], "ratee": names[self.ratees]})
        table["rating"], table["time"], table["good"] = self.ratings, self.times, self.good
        if self.verified is not None:
            table["verified"] = self.verified
        return table

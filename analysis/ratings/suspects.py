"""The traders, raters and rings of a log that deserve a look, each with its evidence."""

from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.arrays import ArrowStringArray

from agents.trust.replay.latent_classes import DECEPTIVE, RANDOM, sample_types
from agents.trust.replay.quality import low_quality
from analysis.ratings.conduct import Conduct
from analysis.ratings.reasons import of_a_ring, of_raters
from analysis.ratings.ring_search import find_rings
from analysis.ratings.rings import FLAGGED, SUSPECT, Ring, pushing
from analysis.ratings.seeds import LEAST_MEMBERS
from market.ratings.log import Log
from market.support.arrays import Bools, Floats, Ints

RATINGS_QUOTED = 5
RING_COLUMNS = "ring suspicion members target push ratings first last score_with score_without"


class Suspects:
    """What a whole log shows. Arrays are [trader] unless they say otherwise.

    Raters are judged with hindsight, or the first to warn of a scam would pass for a liar.
    """

    def __init__(self, log: Log, known: Floats | None = None) -> None:
        """`known` is 1 for fraud, 0 for an honest rater, and otherwise NaN."""
        self.log, self.known, self._names = log, known, pd.array(log.names, "string[pyarrow]")
        self._fitted = find_rings(log)
        self.listed: list[tuple[Ring, Ints]] = []
        """The flagged rings, most suspect first, each with the ratings that push its targets."""
        self._ring_of = np.zeros(len(log.names), int)  # the number of its one flagged ring, or 0
        self._pushed = np.zeros(len(log), bool)  # [rating]: whether it is among those ratings
        for ring in self._fitted:
            new = ring.members[self._ring_of[ring.members] == 0]
            if ring.suspicion > FLAGGED and len(new) >= LEAST_MEMBERS:
                rows = pushing(log, new, ring.targets)
                self.listed.append((ring, rows))
                self._ring_of[new], self._pushed[rows] = len(self.listed), True

        self._conduct = Conduct(log)
        self._types = sample_types(log, draws=25, burn_in=40).types  # [rater, type]

    @cached_property
    def ranking(self) -> tuple[Floats, pd.Series | None]:
        """Each rater's suspicion from 0 to 1, and how well it ranks the known raters, if any.

        With none known, the members of flagged rings are above `FLAGGED`. Any other rater has the
        greatest of its part in a weaker ring, its likeness to members, and its dishonest type.
        """
        raters = self._conduct.traders
        in_ring, suspicion = np.zeros((2, len(self._names)))
        for ring in self._fitted:
            np.maximum.at(in_ring, ring.raters, ring.suspicion * ring.membership)
        dissents = self._conduct.dissents
        dishonest = self._types[:, DECEPTIVE:].sum(1).clip(max=1) * dissents / (dissents + 2)
        alike = self._conduct.resemblance(in_ring[raters] * (self._ring_of[raters] > 0))
        alone = FLAGGED * np.maximum(alike, dishonest**2)
        suspicion[raters] = np.maximum(alone, in_ring[raters].clip(max=FLAGGED))
        for number, (ring, _) in enumerate(self.listed, 1):
            own = self._ring_of[ring.raters] == number
            lead = (ring.suspicion - FLAGGED) * (2 * ring.membership[own] - 1)
            suspicion[ring.raters[own]] = FLAGGED + lead
        if self.known is None:
            return suspicion, None
        suspicion[raters], check = self._conduct.with_known(suspicion[raters], self.known[raters])
        return suspicion, check

    def rings(self) -> pd.DataFrame:
        """A row for each ring and target. A score is a mean rating, with or without members'."""
        log, rows = self.log, []
        for number, (ring, pushed) in enumerate(self.listed, 1):
            near = np.flatnonzero(np.isin(log.ratees, ring.targets // 2, kind="table"))
            reasons = " ".join(of_a_ring(log, ring, pushed, self._conduct.signs))
            who = number, ring.suspicion, np.count_nonzero(self._ring_of == number)
            targets = 2 * log.ratees[pushed] + log.good[pushed]
            for target in np.unique(targets):
                ratee, theirs = target // 2, pushed[targets == target]
                every = near[log.ratees[near] == ratee]
                others = every[self._ring_of[log.raters[every]] != number]
                dates = map(log.when, log.times[theirs[[0, -1]]])
                scores = [pd.Series(log.ratings[part]).mean() for part in (every, others)]
                push = "praise" if target % 2 else "smear"
                rows.append((*who, log.names[ratee], push, len(theirs), *dates, *scores, reasons))
        table = pd.DataFrame(rows, columns=[*RING_COLUMNS.split(), "reasons"])
        return table.sort_values(["ring", "ratings"], ascending=[True, False], ignore_index=True)

    def ring_ratings(self) -> pd.DataFrame:
        """The ratings in which each ring pushes its targets, indexed by their place in the log."""
        log, rows = self.log, np.flatnonzero(self._pushed)
        table = log.table().iloc[rows].drop(columns="good")
        if log.dated:
            table["time"] = pd.Series(log.times[rows].astype("M8[s]"), rows).astype(str)
        else:
            table["time"] = table["time"].map(log.when).astype(str)
        table.insert(0, "ring", self._ring_of[log.raters[rows]])
        return table.sort_values("ring", kind="stable")

    def raters(self) -> pd.DataFrame:
        """Every rater, the most suspect first."""
        log, conduct = self.log, self._conduct
        raters, dissents = conduct.traders, conduct.signs["dissent"]
        reasons, numbers = of_raters(log, conduct), self._ring_of[raters]
        told = self._ring_of > 0
        for ring in self._fitted:
            if ring.suspicion > SUSPECT:
                new, name = ring.members[~told[ring.members]], log.names[ring.targets[0] // 2]
                reasons[raters.searchsorted(new)] += f" It is in an unflagged group around {name}."
                told[new] = True
        members = numbers > 0
        reasons[members] = [f"It is in ring {n}. " for n in numbers[members]] + reasons[members]
        table = pd.DataFrame(
            {
                "rater": self._names[raters],
                "suspicion": self.ranking[0][raters],
                "ring": pd.array(np.where(members, numbers, np.nan), "Int64"),
                "reasons": pd.Categorical([each.strip() for each in reasons]),
                "chance_deceptive": self._types[:, DECEPTIVE].round(2),
                "dissents": conduct.dissents,
                "ratings": conduct.given,
                "chance_random": self._types[:, RANDOM].round(2),
                "latest_dissents": self._latest(log.raters, " to ", log.ratees, dissents)[raters],
            }
        )
        if self.known is not None:
            table.insert(3, "known", pd.array(self.known[raters], "Int64"))
        return table.sort_values("suspicion", ascending=False, kind="stable", ignore_index=True)

    def traders(self) -> pd.DataFrame:
        """Every ratee, the likeliest to be of low quality first. Paid ratings do not count."""
        log, rated = self.log, np.unique(self.log.ratees)
        # Those who smear a ratee that nobody else has rated are most likely warning of a cheat.
        paid = self._pushed & (log.good | (np.bincount(log.ratees, ~self._pushed) > 0)[log.ratees])
        if self.known is not None:
            paid = np.where(np.isnan(self.known[log.raters]), paid, self.known[log.raters] == 1)
        table = pd.DataFrame(
            {
                "trader": self._names[rated],
                "chance_low_quality": low_quality(log, ~paid)[rated],
                "bad": np.bincount(log.ratees, ~log.good)[rated].astype(int),
                "good": np.bincount(log.ratees, log.good)[rated].astype(int),
                "left_out": np.bincount(log.ratees, paid)[rated].astype(int),
                "latest": self._latest(log.ratees, " from ", log.raters, ~paid)[rated],
            }
        )
        order = np.lexsort((-table["bad"], -table["chance_low_quality"].round(2)))
        return table.iloc[order].reset_index(drop=True)

    def _latest(self, owners: Ints, link: str, others: Ints, among: Bools) -> ArrowStringArray:
        """Each trader's last few ratings `among` these, as text, the latest first."""
        rows = np.flatnonzero(among)[::-1]
        rows = pd.Series(rows).groupby(owners[rows]).head(RATINGS_QUOTED).to_numpy()
        rows = rows[np.argsort(owners[rows], kind="stable")]
        values, which = np.unique(self.log.ratings[rows], return_inverse=True)
        marks = pa.array([f"{value:g}" for value in values], pa.string()).take(which)
        names = pa.array(self._names.take(others[rows])).cast(pa.string())
        starts = np.searchsorted(owners[rows], np.arange(len(self.log.names) + 1))
        quotes = pa.ListArray.from_arrays(starts, pc.binary_join_element_wise(marks, names, link))
        return ArrowStringArray(pc.binary_join(quotes, ", "))

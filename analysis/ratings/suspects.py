"""The traders, raters and rings of a log that deserve a look, each with its evidence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit

from agents.trust.replay.latent_classes import DECEPTIVE, HONEST, RANDOM, TYPES, sample_types
from analysis.ratings.detectors import burst, rev2
from analysis.ratings.reasons import SIGNS, of_a_ring, of_raters
from analysis.ratings.ring_search import find_rings
from analysis.ratings.rings import FLAGGED, Ring
from analysis.ratings.traits import traits
from market.ratings.log import Log
from market.support.arrays import Bools, Floats, Ints

SHOWN = 5  # ratings quoted as evidence
RING_COLUMNS = "ring suspicion members target push ratings first last score_with score_without"


@dataclass
class Suspects:
    """What a whole log shows. Raters are judged with hindsight, or the first to warn of a scam
    would pass for a liar. Arrays are [trader] unless they say otherwise."""

    log: Log

    @cached_property
    def suspicion(self) -> Floats:
        """From 0 to 1: the greater of a rater's part in a ring, and what its ratings show alone.

        The first is the ring's suspicion times the chance of membership. The second stays below
        `FLAGGED`: it grows with the chance of a dishonest type, and a little with the
        surprise of its oddest rating, less ln of the number of ratings that it is the oddest of.
        """
        dissents = np.bincount(self.log.raters, self._dissents, len(self.log.names))
        dishonest = self._types[:, DECEPTIVE:].sum(1, float).clip(max=1) * dissents / (dissents + 2)
        given = np.bincount(self.log.raters, minlength=len(dissents)).clip(1)
        odd = expit((self._oddest[1] - np.log(given) - 5) / 2)
        alone = FLAGGED * (1 - (1 - dishonest**2) * (1 - 0.02 * odd))
        for ring in self._fitted:
            alone[ring.raters] = np.maximum(alone[ring.raters], ring.suspicion * ring.membership)
        return alone

    @cached_property
    def listed(self) -> list[Ring]:
        """The rings that are suspect enough to list, the most suspect first."""
        return [ring for ring in self._fitted if ring.suspicion > FLAGGED]

    def rings(self) -> pd.DataFrame:
        """A row for each ring and target. A score is a mean rating, with or without members'."""
        log, rows = self.log, []
        for number, ring in enumerate(self.listed, 1):
            pushed = ring.rows(log)
            near = np.flatnonzero(np.isin(log.ratees, ring.targets // 2, kind="table"))
            reasons = f"Its {self._describe(number)}"
            for target in np.unique(2 * log.ratees[pushed] + log.good[pushed]):
                ratee, praise = divmod(target, 2)
                theirs = pushed[(log.ratees[pushed] == ratee) & (log.good[pushed] == praise)]
                every = near[log.ratees[near] == ratee]
                others = every[~np.isin(log.raters[every], ring.members)]
                dates = [log.when(time) if log.timed else "" for time in log.times[theirs[[0, -1]]]]
                who = number, ring.suspicion, len(ring.members), log.names[ratee]
                scores = [pd.Series(log.ratings[part]).mean() for part in (every, others)]
                push = "praise" if praise else "smear"
                rows.append((*who, push, len(theirs), *dates, *scores, reasons))
        table = pd.DataFrame(rows, columns=[*RING_COLUMNS.split(), "reasons"])
        return table.sort_values(["ring", "ratings"], ascending=[True, False], ignore_index=True)

    def raters(self) -> pd.DataFrame:
        """Every rater, the most suspect first, with the two baselines' scores."""
        log, size = self.log, len(self.log.names)
        likely = np.where(self._types.max(1) > 0.5, self._types.argmax(1), HONEST)
        numbers, reasons = np.zeros(size, int), of_raters(likely, self._oddest[0])
        for ring in self._fitted:  # where a rater's suspicion comes from a weak or doubtful tie
            near = ring.raters[ring.suspicion * ring.membership >= self.suspicion[ring.raters]]
            reasons[near] = f"It rates like a group whose {of_a_ring(ring, log.names)}"
        for number, ring in reversed(list(enumerate(self.listed, 1))):
            numbers[ring.members] = number
            reasons[ring.members] = f"It is in ring {number}, whose {self._describe(number)}"
        table = pd.DataFrame(
            {
                "rater": self._names,
                "suspicion": self.suspicion,
                "ring": pd.array(np.where(numbers, numbers, np.nan), "Int64"),
                "reasons": pd.Categorical(reasons),
                "chance_deceptive": self._types[:, DECEPTIVE].astype(float).round(2),
                "dissents": np.bincount(log.raters[self._dissents], minlength=size),
                "ratings": np.bincount(log.raters, minlength=size),
                "chance_random": self._types[:, RANDOM].astype(float).round(2),
                "latest_dissents": self._latest(log.raters, " to ", log.ratees, self._dissents),
                "burst": burst(log) if log.timed else np.nan,
                "rev2": rev2(log),
            },
            copy=False,
        )
        raters = np.unique(log.raters)
        order = raters[np.argsort(-self.suspicion[raters], kind="stable")]
        return table.take(order).reset_index(drop=True)

    def traders(self, low_quality: Floats) -> pd.DataFrame:
        """Every ratee, the likeliest to be of low quality first, with its ratings."""
        log, rated, every = self.log, np.unique(self.log.ratees), np.ones(len(self.log), bool)
        table = pd.DataFrame(
            {
                "trader": self._names[rated],
                "chance_low_quality": low_quality[rated],
                "bad": np.bincount(log.ratees, ~log.good)[rated].astype(int),
                "good": np.bincount(log.ratees, log.good)[rated].astype(int),
                "latest": self._latest(log.ratees, " from ", log.raters, every)[rated],
            }
        )
        order = np.lexsort((-table["bad"], -table["chance_low_quality"].round(2)))
        return table.iloc[order].reset_index(drop=True)

    def _describe(self, number: int) -> str:
        """A listed ring may be a wider circle around a more suspect one."""
        *earlier, ring = self.listed[:number]
        return of_a_ring(ring, self.log.names) + "".join(
            f" They include most of ring {inner}."
            for inner, core in enumerate(earlier, 1)
            if np.isin(core.members, ring.members).mean() > 0.5
        )

    @cached_property
    def _fitted(self) -> list[Ring]:
        return find_rings(self.log)

    @cached_property
    def _names(self) -> pd.api.extensions.ExtensionArray:
        return pd.array(self.log.names, "string[pyarrow]")

    @cached_property
    def _types(self) -> np.ndarray:
        """[trader, type]"""
        types = np.zeros((len(self.log.names), len(TYPES)), np.float16)
        types[np.unique(self.log.raters)] = sample_types(self.log, draws=25, burn_in=40).types
        return types

    @cached_property
    def _others(self) -> tuple[Floats, Floats]:
        """[rating]: how many of other raters' ratings of its ratee agree with it, and do not."""
        log = self.log
        pairs = pd.factorize(log.raters << 32 | log.ratees)[0]
        good, bad = (
            np.bincount(log.ratees, side)[log.ratees] - np.bincount(pairs, side)[pairs]
            for side in (log.good, ~log.good)
        )
        return np.where(log.good, good, bad), np.where(log.good, bad, good)

    @cached_property
    def _dissents(self) -> Bools:
        return np.less(*self._others)

    @cached_property
    def _oddest(self) -> tuple[Ints, Floats]:
        """Each rater's oddest rating: its signs, as bits, and its surprise.

        That is −Σ ln of the rates of its traits and its direction, in the log and for its ratee.
        """
        log, (agree, differ) = self.log, self._others
        usual = np.where(log.good, log.good.mean(), 1 - log.good.mean())
        surprise = -np.log(usual * (agree + usual) / (agree + differ + 1))
        signs = self._dissents.astype(int) << SIGNS.index("dissent")
        for name, (has, rate) in traits(log).items():
            surprise -= has * np.log(rate)
            signs |= (has & (rate < 0.5)).astype(int) << SIGNS.index(name)
        most, bits = np.zeros(len(log.names)), np.zeros(len(log.names), int)
        np.maximum.at(most, log.raters, surprise)
        oddest = surprise == most[log.raters]
        bits[log.raters[oddest]] = signs[oddest]
        return bits, most

    def _latest(
        self, owners: Ints, link: str, others: Ints, among: Bools
    ) -> pd.api.extensions.ExtensionArray:
        """Each trader's last few ratings `among` these, as text, the latest first."""
        rows = np.flatnonzero(among)[::-1]
        rows = rows[np.argsort(owners[rows], kind="stable")]
        rows = rows[np.arange(len(rows)) - np.searchsorted(owners[rows], owners[rows]) < SHOWN]
        values, which = np.unique(self.log.ratings[rows], return_inverse=True)
        marks = pa.array([f"{value:g}" for value in values], pa.string()).take(which)
        names = pa.array(self._names.take(others[rows])).cast(pa.string())
        starts = np.searchsorted(owners[rows], np.arange(len(self.log.names) + 1))
        quotes = pa.ListArray.from_arrays(starts, pc.binary_join_element_wise(marks, names, link))
        return pd.arrays.ArrowStringArray(pc.binary_join(quotes, ", "))

"""Planting the parametric attacker's conduct in a rating log, to see what a detector finds."""

from copy import copy
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from agents.attacker import Attacker
from market import Moment, Rules
from market.advice.attacks import draw
from market.ratings.log import Log
from market.ratings.reading import read_log
from market.support.arrays import Ints

ROUNDS = 50  # into which a campaign is cut, for the attacker's timing
COVERAGE = 0.8  # the chance that an account rates each of its gang's targets


@dataclass(frozen=True)
class Campaign:
    """Who attacks, and when. The `Attacker` gives the stances, the rests and the gangs."""

    attacker: Attacker
    accounts: int = 90
    targets: int = 3  # of each gang
    span: float = 1 / 60  # its share of the log's time
    history: Literal["fresh", "aged", "bought"] = "fresh"
    """Aged accounts rate honestly long before. Bought ones are real raters, with real records."""
    camouflage: bool = False
    """Whether accounts also rate others honestly, and lie with ordinary, not extreme, marks."""


def plant(log: Log, campaign: Campaign, seed: int) -> tuple[Log, set[str]]:
    """The log with the campaign's ratings, and the names of the accounts that lied in it."""
    planter = _Planter(log, campaign, np.random.default_rng(seed))
    liars = {name for serial, name in enumerate(planter.names()) if planter.act(serial, name)}
    columns = ["rater", "ratee", "rating", "time"]
    table = pd.concat([log.table()[columns], pd.DataFrame(planter.rows, columns=columns)])
    return read_like(log, table), liars


def read_like(log: Log, table: pd.DataFrame) -> Log:
    """The table as a log, with the scale and the series of names of this one."""
    shared = bool(np.isin(log.raters, log.ratees).any())
    return read_log(table, good_from=log.ratings[log.good].min(), shared_names=shared)


class _Planter:
    def __init__(self, log: Log, campaign: Campaign, rng: np.random.Generator) -> None:
        self.log, self.campaign, self.rng, self.rules = log, campaign, rng, Rules()
        self.rows: list[tuple[str, str, float, float]] = []
        self.length = campaign.span * np.ptp(log.times)
        moment = np.quantile(log.times, rng.uniform(0.3, 0.9))
        self.start = min(moment, log.times[-1] - self.length)
        self.before, self.after = np.searchsorted(
            log.times, self.start + np.array([0, self.length])
        )
        self.pairs = pd.Series(np.arange(len(log)), log.raters << 32 | log.ratees)
        self.pairs = self.pairs[~self.pairs.index.duplicated()]
        counts = np.bincount(log.ratees)
        means = np.bincount(log.ratees, log.ratings) / np.maximum(counts, 1)
        known = np.flatnonzero(np.bincount(log.ratees[: self.before]) >= 3)
        self.acceptable = means >= np.median(means[known])
        attacker = campaign.attacker
        lies_about = np.where(
            self.acceptable[known],
            attacker.slander_good + attacker.invert_good + attacker.guess_good,
            attacker.praise_bad + attacker.invert_bad + attacker.guess_bad,
        )
        self.targets = rng.choice(known[lies_about > 0], (attacker.gangs, campaign.targets), False)

    def names(self) -> list[str]:
        if self.campaign.history != "bought":
            return [f"planted-{serial}" for serial in range(self.campaign.accounts)]
        raters = np.unique(self.log.raters[: self.before])
        return [self.log.names[r] for r in self.rng.choice(raters, self.campaign.accounts, False)]

    def act(self, serial: int, name: str) -> bool:
        """Add one account's ratings, and say whether it attacked."""
        log, rng, campaign, attacker = self.log, self.rng, self.campaign, self.campaign.attacker
        if campaign.history == "aged":
            self._rate_honestly(name, rng.integers(0, self.before, rng.integers(2, 7)))
        if campaign.camouflage:
            rows = rng.integers(self.before, max(self.after, self.before + 1), rng.integers(3, 9))
            self._rate_honestly(name, rows)
        targets, attacked = self.targets[attacker.gang_of(serial)], False
        chosen = rng.random(len(targets)) < COVERAGE
        chosen[rng.integers(len(targets))] = True
        for target in targets[chosen]:
            share = rng.random()
            now = Moment(int(share * ROUNDS) + 1, ROUNDS, 0, rng.random(), self.rules, serial)
            if not (attack := copy(attacker).attack_at(now)):
                continue
            acceptable = bool(self.acceptable[target])
            stance = draw(attack.mixture(acceptable), rng.random())
            says = {"praise": True, "slander": False, "deceptive": not acceptable}
            good = (says | {"honest": acceptable}).get(stance, rng.random() < 0.5)
            extreme = log.ratings.max() if good else log.ratings.min()
            mark = rng.choice(log.ratings[log.good == good]) if campaign.camouflage else extreme
            self.rows.append((name, log.names[target], mark, self.start + share * self.length))
            attacked |= stance != "honest"
        return attacked

    def _rate_honestly(self, name: str, rows: Ints) -> None:
        """Do as the raters of these rows did, and be rated back where they were."""
        log = self.log
        for row in rows:
            ratee = log.names[log.ratees[row]]
            self.rows.append((name, ratee, log.ratings[row], log.times[row]))
            if (back := self.pairs.get(log.ratees[row] << 32 | log.raters[row])) is not None:
                self.rows.append((ratee, name, log.ratings[back], log.times[back]))

"""Ranking raters by their conduct, with weights learned from the rings or from known cases.

Whoever is paid to praise, or to smear, hardly ever rates the other way, and is sent to the same
ratees as others who are paid. Such raters need not overlap enough to form a ring.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from agents.trust.replay.logistic import fit_weights, log_odds
from analysis.ratings.entries import traits
from analysis.ratings.rings import FLAGGED
from analysis.ratings.scores import auc, auc_interval
from market.ratings.log import Log
from market.support.arrays import Bools, Floats

LAPSES = 0.1  # how often a paid rater rates the other way, relative to the whole log
FOLDS = 5
PRIOR_CASES = 5  # The ranking without known raters counts as much as this many of them.


class Conduct:
    """Measures of each rater. Arrays are [rater], and the raters are those of `traders`."""

    def __init__(self, log: Log) -> None:
        self.traders, self._rater = np.unique(log.raters, return_inverse=True)
        self._log, self.given = log, np.bincount(self._rater)
        self._pairs = pd.factorize(log.raters << 32 | log.ratees)[0]
        lead = self._among_others(2.0 * log.good - 1)
        self.signs = {name: has for name, (has, _) in traits(log).items()}
        """[rating]: its traits, and whether most other raters of its ratee disagree with it."""
        self.signs["dissent"] = np.where(log.good, lead < 0, lead > 0)
        self.dissents = np.bincount(self._rater, self.signs["dissent"]).astype(int)
        self.measures = {name: self.mean(has) for name, has in self.signs.items()}
        for name, way in ("praise", log.good), ("smear", ~log.good):
            usual = (way.sum() + 1) / (len(log) + 2)
            ratios = np.where(way, (1 - LAPSES * (1 - usual)) / usual, LAPSES)
            one_sided = expit(np.bincount(self._rater, np.log(ratios)) - 1)
            self.measures[name] = one_sided
            self.measures[f"{name} company"] = self._company(one_sided, one_sided.mean())

    def mean(self, values: Floats | Bools) -> Floats:
        """The mean over each rater's ratings."""
        return np.bincount(self._rater, values) / self.given

    def among(self, marked: Bools) -> Floats:
        """The share of its ratings that go to ratees whose other raters are mostly `marked`."""
        return self.mean(self._among_others(2.0 * marked[self._rater] - 1) > 0)

    def resemblance(self, in_ring: Floats) -> Floats:
        """The chance that a rater of such conduct is in a ring, by logistic regression.

        Where the log has no rings to learn from, every measure keeps a small positive weight.
        """
        features = self._standardised(self.measures)
        prior = np.append(0, np.full(len(self.measures), 0.3))
        precision = np.diag(np.append(0.1, np.full(len(self.measures), 10)))
        return expit(features @ fit_weights(features, in_ring, prior, prior, precision)[0])

    def with_known(self, suspicion: Floats, known: Floats) -> tuple[Floats, pd.Series]:
        """Suspicion in the light of `known`, which is 1, 0 or NaN, and its cross-validated AUC.

        Known cases are seldom a fair sample, so they change the order but flag no more raters.
        """
        cases = np.flatnonzero(~np.isnan(known))
        cases = cases[np.argsort(known[cases], kind="stable")]
        held_out, fraud = np.empty(len(cases)), known[cases] == 1
        for fold in range(min(FOLDS, len(cases))):
            hidden = cases[fold::FOLDS]
            rest = known.copy()
            rest[hidden] = np.nan
            held_out[fold::FOLDS] = self._learned(suspicion, rest)[hidden]
        check = {"fraud": fraud.sum(), "honest": (~fraud).sum(), "auc": auc(held_out, fraud)[0]}
        check["auc_low"], check["auc_high"] = auc_interval(*check.values())
        odds, unknown = self._learned(suspicion, known), np.isnan(known)
        beyond = np.sort(odds[unknown])[: np.count_nonzero(suspicion[unknown] <= FLAGGED)]
        return np.where(unknown, expit(odds - beyond.max(initial=0)), known), pd.Series(check)

    def _learned(self, suspicion: Floats, known: Floats) -> Floats:
        """The log odds of fraud. The other raters count a little, with `suspicion` as a label."""
        unknown, ratees = np.isnan(known), self._log.ratees
        labels = np.where(unknown, suspicion, known)
        more = {
            "suspicion": suspicion,
            "log odds": log_odds(suspicion),
            "ratings": np.log(self.given),
            "popularity": self.mean(np.log(np.bincount(ratees)[ratees])),
            "known company": self._company(labels - suspicion, 0),
        }
        features = self._standardised(more | self.measures)
        prior = np.zeros(features.shape[1])
        prior[1:3] = 0.5
        counts = np.where(unknown, PRIOR_CASES / len(known), 1)
        precision = np.diag(np.append(0.1, np.full(len(prior) - 1, 2)))
        return features @ fit_weights(features, labels, prior, prior, precision, counts)[0]

    def _company(self, values: Floats, usual: float) -> Floats:
        """The mean value of the others who rate the same ratees, shrunk to the `usual` one."""
        each = values[self._rater]
        total, count = self._among_others(each), self._among_others(np.ones(len(each)))
        return self.mean((total + usual) / (count + 1))

    def _standardised(self, measures: dict[str, Floats]) -> Floats:
        """[rater, feature], with a constant first."""
        columns = [(each - each.mean()) / (each.std() + 0.01) for each in measures.values()]
        return np.column_stack([np.ones(len(self.traders)), *columns])

    def _among_others(self, values: Floats) -> Floats:
        """[rating]: the sum of the values of other raters' ratings of its ratee."""
        every, own = (np.bincount(by, values)[by] for by in (self._log.ratees, self._pairs))
        return (every - own).astype(float)

"""Trust models as a platform's score, which is the chance that a purchase satisfies.

A platform makes no purchases of its own, and a review is a single outcome. The models here lean on
a buyer's purchases or on long reports, so each is changed as its docstring says.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from math import log

from scipy.optimize import brentq

from agents.trust.blade import Blade
from agents.trust.habit import CAPACITY, Habit
from agents.trust.iclub import IClub, clusters
from agents.trust.model import POOLED, Evidence, PseudoCount, TrustModel
from agents.trust.naive_bayes import NaiveBayes
from agents.trust.travos import mass


@dataclass
class BladeScore(Blade):
    """BLADE: learns how each reviewer rates, and so can read a liar backwards.

    With no purchases, its mean m would stay at one half and hold every score near that. So the
    score is the m that the reviews lead back to, which is where expectation maximisation ends.
    """

    def trust(self, seller: int) -> float:
        reports = self._with_chances(seller)
        return brentq(lambda m: self._updated(m, Evidence(), reports) - m, 0, 1, xtol=1e-9)


@dataclass
class NaiveBayesScore(NaiveBayes):
    """Weighs each review by how well its reviewer tells good sellers from bad ones.

    The weight is half the log odds ratio of the reviewer's learned way of rating. It is the same
    for praise and blame, or the score would lean towards whichever is rarer, and a negative one
    turns the review round. The score is the beta mean of the weighed reviews. A review trains its
    reviewer's way of rating once, with the chance that the seller's other reviews are mostly good.
    """

    prior_true: PseudoCount = 2.0
    """Above `prior_false`, so that a few unlucky purchases do not mark a reviewer as a liar."""

    def judge(self, seller: int, fresh: Collection[int], satisfied: bool | None) -> None:
        """`add_rating` does all the training."""

    def add_rating(self, rater: int, ratee: int, good: bool, kept: float = 1.0) -> None:
        others = [report for each, report in self.reports[ratee].items() if each != rater]
        record = Evidence(sum(r.good for r in others), sum(r.bad for r in others))
        self.evaluations[rater].add(mass(record, 0.5, 1), good, not good)
        super().add_rating(rater, ratee, good, kept)

    def trust(self, seller: int) -> float:
        weights = Evidence()
        for reviewer, report in self.reports[seller].items():
            p, q = self.evaluations.get(reviewer, self._stranger).chances()
            weight = log(p * (1 - q) / (q * (1 - p))) / 2
            weights.good += abs(weight) * (report.good if weight > 0 else report.bad)
            weights.bad += abs(weight) * (report.bad if weight > 0 else report.good)
        return weights.mean


@dataclass
class IClubScore(IClub):
    """iCLUB: clusters the reviewers of a seller, and believes only the largest cluster.

    Reports of one or two reviews differ by luck alone, so they are all heard.
    """

    def judge(self, seller: int, fresh: Collection[int], satisfied: bool | None) -> None:
        """With no purchases there is no cluster of one's own to learn from."""

    def witnesses(self, seller: int) -> list[int]:
        reports = self.reports[seller]
        long = {each: r for each, r in reports.items() if r.total > 2 and each != POOLED}
        clubs = clusters(long, self.radius)
        most = max(map(len, clubs), default=0)
        dissenters = {each for club in clubs if len(club) < most for each in club}
        return [each for each in reports if each not in dissenters]


@dataclass
class HabitScore(Habit):
    """HABIT: expects a seller to behave like the sellers of whom reviewers spoke alike.

    Each review also counts as a purchase of one's own, without which a seller's record would
    bear only on the scores of other sellers.
    """

    def _start_evidence(self) -> None:
        super()._start_evidence()
        self._newly_reviewed: list[int] = []

    def add_rating(self, rater: int, ratee: int, good: bool, kept: float = 1.0) -> None:
        if kept < 1:
            self.fade(ratee, kept)
        self.report(rater, ratee, good, not good)
        self.outcome(ratee, good)
        self._newly_reviewed.append(ratee)

    def trust(self, seller: int) -> float:
        if self._newly_reviewed:
            for other in list(dict.fromkeys(self._newly_reviewed))[-CAPACITY:]:
                column, own = self._column(other), self.own[other]
                self._outcomes[:, column] = own.good, own.bad
                self._store_reports(other, column)
            self._newly_reviewed.clear()
        return super().trust(seller)


@dataclass
class EigenTrustScore(TrustModel):
    """EigenTrust: every reviewer has the same trust to give, and spreads it over its reviews.

    Nobody reviews a reviewer, so trust flows one step and stops. The score is the beta mean of what
    reaches a seller through good reviews and through bad ones, where the mean review weighs 1.
    """

    def _start_evidence(self) -> None:
        super()._start_evidence()
        self._posted: Counter[int] = Counter()
        self._reviews = 0

    def add_rating(self, rater: int, ratee: int, good: bool, kept: float = 1.0) -> None:
        super().add_rating(rater, ratee, good, kept)
        self._posted[rater] += 1
        self._reviews += 1

    def trust(self, seller: int) -> float:
        received = Evidence()
        for reviewer, report in self.reports[seller].items():
            usual = self._reviews / len(self._posted)
            weight = 1 if reviewer == POOLED else usual / self._posted[reviewer]
            received.good += weight * report.good
            received.bad += weight * report.bad
        return received.mean

"""BLADE (Regan, Poupart and Cohen, 2006)."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, partial
from math import erf, sqrt
from typing import Annotated, ClassVar

from agents.ranges import Search
from agents.trust.model import Evidence, PseudoCount, TrustModel

Counts = tuple[float, float, float, float]
"""Good and bad ratings where the feature is good, then good and bad ratings where it is bad."""
Reports = list[tuple[Evidence, tuple[float, float]]]


class Evaluation:
    """An advisor's evaluation function: a Dirichlet over its rating for each value of a feature."""

    __slots__ = ("_added", "_false", "_memory", "_true", "_updates", "counts")

    def __init__(self, true: float, false: float, memory: float = 1.0) -> None:
        self._true, self._false, self._memory, self._updates = true, false, memory, 0
        self.counts: Counts = 0.0, 0.0, 0.0, 0.0
        self._added: dict[int | None, tuple[float, ...]] = {}  # [seller]: its counts, and when

    def add(self, feature: float, good: float, bad: float, seller: int | None = None) -> None:
        """Fade the counts, and add a report's expected ones in place of those about its `seller`.

        `feature` is the chance that the rated seller's feature is good.
        """
        (a, b, c, d), kept = self._without(seller), self._memory
        e, f = feature * good, feature * bad
        g, h = good - e, bad - f
        self.counts = a * kept + e, b * kept + f, c * kept + g, d * kept + h
        self._updates += 1
        if seller is not None:
            self._added[seller] = e, f, g, h, self._updates

    def chances(self, without: int | None = None) -> tuple[float, float]:
        """P(good rating | F), where the feature F is good and where it is bad."""
        a, b, c, d = self.counts if without is None else self._without(without)
        high, low = a + self._true, c + self._false
        return high / (high + b + self._false), low / (low + d + self._true)

    def _without(self, seller: int | None) -> Counts:
        """The counts, less what forgetting has left of those about this seller."""
        if seller not in self._added:
            return self.counts
        (a, b, c, d), (e, f, g, h, when) = self.counts, self._added[seller]
        left = self._memory ** (self._updates - when)
        return a - e * left, b - f * left, c - g * left, d - h * left

    def positive(self) -> float:
        """The chance that the first of `chances` is the higher, by a normal approximation."""
        (a, b, c, d), (p, q) = self.counts, self.chances()
        prior = self._true + self._false
        variance = p * (1 - p) / (a + b + prior + 1) + q * (1 - q) / (c + d + prior + 1)
        return (1 + erf((p - q) / sqrt(2 * variance))) / 2


@dataclass
class EvaluationModel(TrustModel):
    """A model that learns an `Evaluation` for each advisor, and so can read a liar backwards."""

    prior_true: Annotated[PseudoCount, Search(1, 20, log=True)] = 1.0
    """The ratings that match the feature in a stranger's Dirichlets."""
    prior_false: Annotated[PseudoCount, Search(0.05, 2, log=True)] = 1.0
    """The ratings that do not."""

    @cached_property
    def evaluations(self) -> defaultdict[int, Evaluation]:
        new = partial(Evaluation, self.prior_true, self.prior_false, self.advisor_memory)
        return defaultdict(new)

    @cached_property
    def _stranger(self) -> Evaluation:
        return Evaluation(self.prior_true, self.prior_false)

    def expects(self, advisor: int, seller: int) -> float:
        p, q = self.evaluations.get(advisor, self._stranger).chances()
        return q + (p - q) * self.trust(seller)

    def credibility(self, advisor: int) -> float:
        """The chance that it rates good sellers higher than bad ones."""
        return self.evaluations.get(advisor, self._stranger).positive()

    def usefulness(self, advisor: int) -> float:
        p, q = self.evaluations.get(advisor, self._stranger).chances()
        return abs(p - q)


@dataclass
class Blade(EvaluationModel):
    """BLADE: learns how each advisor rates, and so can read a liar backwards.

    A seller's feature F is whether a purchase satisfies. It has a Dirichlet prior, and m is its
    mean given one's own purchases. Each rating R adds the expected count
    P(F | R) ∝ P(R | F) m(F) to that Dirichlet, and trust is the resulting mean. P(R | F) is learned
    from the advisor's ratings of all other sellers, each shared among the values of F by their m.
    """

    prior_feature: Annotated[PseudoCount, Search(0.05, 1, log=True)] = 1.0
    """The good purchases, and the bad ones, in a new seller's Dirichlet."""

    # A record must be able to outweigh the prior, or no liar is ever read backwards.
    ranges: ClassVar = {
        "prior_true": Search(1, 2, log=True),
        "prior_false": Search(0.5, 2, log=True),
        "advisor_memory": Search(0.95, 1),
    }
    tuned: ClassVar = {
        "budget": 22,
        "depth": 4,
        "enough": 0.62,
        "fair": 0.47,
        "panel": 3,
        "answer_weight": 0.66,
        "memory": 0.98,
        "advisor_memory": 0.98,
        "prior_true": 1.01,
        "prior_false": 0.83,
        "prior_feature": 0.23,
    }
    published: ClassVar = {
        "budget": 24,
        "depth": 3,
        "enough": 0.55,
        "fair": 0.46,
        "panel": 3,
        "answer_weight": 0.89,
    }

    def _start_evidence(self) -> None:
        super()._start_evidence()
        self._outcomes: defaultdict[int, Evidence] = defaultdict(Evidence)

    def trust(self, seller: int) -> float:
        own = self.own[seller]
        mean = (own.good + self.prior_feature) / (own.total + 2 * self.prior_feature)
        return self._updated(mean, own, self._with_chances(seller))

    def _with_chances(self, seller: int) -> Reports:
        """Each report on a seller, with its advisor's `chances` as learned from other sellers."""
        evaluations, stranger = self.evaluations, self._stranger
        return [
            (report, evaluations.get(advisor, stranger).chances(seller))
            for advisor, report in self.reports[seller].items()
        ]

    def _updated(self, mean: float, own: Evidence, reports: Reports) -> float:
        """The Dirichlet's mean after the reports, whose expected counts are taken at m = `mean`."""
        good, total = own.good + self.prior_feature, own.total + 2 * self.prior_feature
        for report, (p, q) in reports:
            praised = mean * p + (1 - mean) * q
            good += mean * (report.good * p / praised + report.bad * (1 - p) / (1 - praised))
            total += report.good + report.bad
        return good / total

    def judge(self, seller: int, fresh: Collection[int], satisfied: bool | None) -> None:
        reports, outcomes = self.reports[seller], self._outcomes[seller]
        if satisfied is not None:
            outcomes.count(satisfied, self.advisor_memory)
        mean = (outcomes.good + self.prior_feature) / (outcomes.total + 2 * self.prior_feature)
        for advisor in fresh if satisfied is None else reports:
            report = reports[advisor]
            self.evaluations[advisor].add(mean, report.good, report.bad, seller)

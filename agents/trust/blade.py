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
NOTHING: Counts = 0.0, 0.0, 0.0, 0.0


class Evaluation:
    """An advisor's evaluation function: a Dirichlet over its rating for each value of a feature."""

    __slots__ = ("_false", "_true", "counts", "updates")

    def __init__(self, true: float, false: float) -> None:
        self._true, self._false = true, false
        self.counts, self.updates = NOTHING, 0

    def add(
        self, feature: float, good: float, bad: float, kept: float, less: Counts = NOTHING
    ) -> Counts:
        """Take out `less`, keep this share of the rest, and add a report's expected counts.

        `feature` is the chance that the rated seller's feature is good. Returns what was added.
        """
        (a, b, c, d), (w, x, y, z) = self.counts, less
        e, f = feature * good, feature * bad
        g, h = good - e, bad - f
        self.counts = (a - w) * kept + e, (b - x) * kept + f, (c - y) * kept + g, (d - z) * kept + h
        self.updates += 1
        return e, f, g, h

    def chances(self, less: Counts = NOTHING) -> tuple[float, float]:
        """P(good rating | F), where the feature F is good and where it is bad."""
        (a, b, c, d), (w, x, y, z) = self.counts, less
        high, low = a - w + self._true, c - y + self._false
        return high / (high + b - x + self._false), low / (low + d - z + self._true)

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

    def _start_evidence(self) -> None:
        super()._start_evidence()
        # [seller][advisor]: the counts that it added to that advisor's evaluation, and when
        self._added: defaultdict[int, dict[int, tuple[Counts, int]]] = defaultdict(dict)

    @cached_property
    def evaluations(self) -> defaultdict[int, Evaluation]:
        return defaultdict(partial(Evaluation, self.prior_true, self.prior_false))

    @cached_property
    def _stranger(self) -> Evaluation:
        return Evaluation(self.prior_true, self.prior_false)

    def _left(self, rates: Evaluation, added: tuple[Counts, int] | None) -> Counts:
        """What forgetting has left of the counts that were added to an evaluation."""
        if added is None:
            return NOTHING
        if self.advisor_memory == 1:
            return added[0]
        (a, b, c, d), kept = added[0], self.advisor_memory ** (rates.updates - added[1])
        return a * kept, b * kept, c * kept, d * kept

    def _recount(self, advisor: int, seller: int, feature: float) -> None:
        """Count a report in its advisor's evaluation, in place of what it added there before."""
        rates, report = self.evaluations[advisor], self.reports[seller][advisor]
        earlier = self._left(rates, self._added[seller].get(advisor))
        counts = rates.add(feature, report.good, report.bad, self.advisor_memory, earlier)
        self._added[seller][advisor] = counts, rates.updates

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

    def _with_chances(self, seller: int) -> list[tuple[Evidence, float, float]]:
        """Each report on a seller, with its advisor's `chances` as learned from other sellers."""
        added, reports = self._added[seller], []
        for advisor, report in self.reports[seller].items():
            rates = self.evaluations.get(advisor, self._stranger)
            reports.append((report, *rates.chances(self._left(rates, added.get(advisor)))))
        return reports

    def _updated(
        self, mean: float, own: Evidence, reports: list[tuple[Evidence, float, float]]
    ) -> float:
        """The Dirichlet's mean after the reports, whose expected counts are taken at m = `mean`."""
        good, total = own.good + self.prior_feature, own.total + 2 * self.prior_feature
        for report, p, q in reports:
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
            self._recount(advisor, seller, mean)

"""The model of observers' errors of Dawid and Skene (1979), learned as the reports come in."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from math import log, tanh
from typing import Annotated, ClassVar

from annotated_types import Interval

from agents.ranges import NO_SEARCH, Search
from agents.settings import Probability
from agents.trust.blade import Evaluation, EvaluationModel
from agents.trust.model import PseudoCount

_NEGLIGIBLE = 1e-9


@dataclass
class DawidSkene(EvaluationModel):
    """Dawid-Skene: learns each advisor's two error rates from how advisors agree.

    A seller is good or bad, and an advisor has one chance of praising each kind. Expectation
    maximisation alternates between P(good | reports) ∝ P(good) Π P(rating | good) for a seller,
    and the rates that those chances imply. Both steps are taken for one seller at a time, when it
    is judged (Neal and Hinton, 1998), so a decision costs no more as the evidence grows.
    """

    prior_true: Annotated[PseudoCount, Search(0.3, 10, log=True)] = 2.0
    """Above `prior_false`, so that it starts from the majority's vote."""
    prior_sellers: Annotated[PseudoCount, Search(1, 50, log=True)] = 1.0
    """The good sellers, and the bad ones, from which it starts to learn the share of good ones."""
    shrinkage: Annotated[float, Interval(ge=0, le=1e6), Search(0, 8)] = 0.0
    """The ratings at the rates of all advisors together that are added to each advisor's own."""
    supervision: Annotated[Probability, Search(0, 1)] = 0.0
    """How far its own purchases from a seller stand for the truth when it learns the rates."""
    satisfaction: Annotated[float, Interval(gt=0.5, lt=1), NO_SEARCH] = 0.8
    """The chance that a good seller satisfies, and that a bad one does not."""

    ranges: ClassVar = {"enough": Search(0.6, 0.8), "answer_weight": Search(0.5, 2, log=True)}
    tuned: ClassVar = {
        "budget": 18,
        "depth": 6,
        "panel": 4,
        "memory": 0.973,
        "prior_false": 1.2,
        "prior_sellers": 15.0,
        "shrinkage": 2.0,
        "supervision": 0.5,
    }

    def _start_evidence(self) -> None:
        super()._start_evidence()
        self._chances: defaultdict[int, float] = defaultdict(float)  # of good, when last judged
        self._good_sellers = 0.0  # the sum of those
        self._crowd = Evaluation(4.0, 2.0)  # of all advisors together
        self._crowd_rates = self._crowd.chances()

    def rates(self, advisor: int) -> tuple[float, float]:
        """Its chances of praising a good seller, and a bad one."""
        a, b, c, d = self.evaluations.get(advisor, self._stranger).counts
        (p, q), weight = self._crowd_rates, self.shrinkage
        prior = self.prior_true + self.prior_false + weight
        high, low = a + self.prior_true + weight * p, c + self.prior_false + weight * q
        return high / (a + b + prior), low / (c + d + prior)

    def chance_of_good(self, seller: int, satisfied: bool | None = None) -> float:
        """The expectation step, with one more outcome of a purchase if there is one."""
        own, good, prior = self.own[seller], self._good_sellers, self.prior_sellers
        lead = own.good - own.bad + (0 if satisfied is None else 2 * satisfied - 1)
        odds = _log_ratio(good + prior, len(self._chances) - good + prior)
        odds += lead * _log_ratio(self.satisfaction, 1 - self.satisfaction)
        for advisor, report in self.reports[seller].items():
            p, q = self.rates(advisor)
            odds += report.good * _log_ratio(p, q) + report.bad * _log_ratio(1 - p, 1 - q)
        return (1 + tanh(odds / 2)) / 2

    def _count(self, seller: int, chance: float) -> None:
        """The maximisation step: the seller's reports count anew, by its chance of being good."""
        self._good_sellers += chance - self._chances[seller]
        self._chances[seller] = chance
        good = bad = 0.0
        for advisor, report in self.reports[seller].items():
            self.evaluations[advisor].add(chance, report.good, report.bad, seller)
            good, bad = good + report.good, bad + report.bad
        self._crowd.add(chance, good, bad, seller)
        self._crowd_rates = self._crowd.chances()

    def trust(self, seller: int) -> float:
        return 0.5 + (2 * self.satisfaction - 1) * (self.chance_of_good(seller) - 0.5)

    def expects(self, advisor: int, seller: int) -> float:
        p, q = self.rates(advisor)
        return q + (p - q) * self.chance_of_good(seller)

    def usefulness(self, advisor: int) -> float:
        p, q = self.rates(advisor)
        return abs(p - q)

    def judge(self, seller: int, fresh: Collection[int], satisfied: bool | None) -> None:
        chance, own = self.chance_of_good(seller, satisfied), self.own[seller]
        if purchases := own.total + (satisfied is not None):
            chance += self.supervision * ((own.good + bool(satisfied)) / purchases - chance)
        self._count(seller, chance)

    def add_rating(self, rater: int, ratee: int, good: bool, kept: float = 1.0) -> None:
        """A public rating is one more report, and no outcome by which to judge the others."""
        if kept < 1:
            self.fade(ratee, kept)
        self.report(rater, ratee, good, not good)
        self.judge(ratee, (rater,), None)


def _log_ratio(top: float, bottom: float) -> float:
    """Rounding may leave a count just below 0."""
    top = top if top > _NEGLIGIBLE else _NEGLIGIBLE
    return log(top / (bottom if bottom > _NEGLIGIBLE else _NEGLIGIBLE))

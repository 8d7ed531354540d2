"""The beta reputation system, plain and with its two defences against unfair ratings."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Interval

from agents.ranges import NO_SEARCH, Search
from agents.settings import Amount
from agents.trust.model import SEVERAL_ADVISORS, Evidence, PseudoCount, TrustModel, beta_cdf


def reputation(own: Evidence, reports: Iterable[Evidence], r: float = 1, s: float = 1) -> float:
    """The beta mean of all the evidence, from a prior of `r` good events and `s` bad ones."""
    good, bad = own.good + r, own.bad + s
    for report in reports:
        good += report.good
        bad += report.bad
    return good / (good + bad)


@dataclass
class Beta(TrustModel):
    """Beta reputation with no filter: every rating counts alike (Jøsang and Ismail, 2002).

    Trust is (r+1)/(r+s+2) over all evidence. Advisors' records serve only to choose whom to ask.
    """

    prior: tuple[PseudoCount, PseudoCount] = (1.0, 1.0)  # A stranger has these good and bad counts.

    tuned: ClassVar = {
        "budget": 30,
        "depth": 5,
        "enough": 0.74,
        "fair": 0.5,
        "panel": 4,
        "answer_weight": 0.7,
        "memory": 0.95,
        "advisor_memory": 0.98,
    }
    gives_chances = True

    def trust(self, seller: int) -> float:
        return reputation(self.own[seller], self.reports[seller].values(), *self.prior)

    def judge(self, seller: int, fresh: Collection[int], satisfied: bool | None) -> None:
        if satisfied is not None:
            self.grade(seller, satisfied)


@dataclass
class BetaScore(Beta):
    """Beta reputation with no filter: every review counts alike (Jøsang and Ismail, 2002).

    As a platform's score it needs two sums for each seller, and keeps nothing about reviewers.
    """

    def add_rating(self, rater: int, ratee: int, good: bool, kept: float = 1.0) -> None:
        self.own[ratee].count(good, kept)


def discount(report: Evidence, belief: float) -> float:
    """Jøsang and Ismail's discount 2b / ((1−b)(r+s) + 2), for a belief b in the advisor."""
    return 2 * belief / ((1 - belief) * (report.good + report.bad) + 2)


def discounted(report: Evidence, record: Evidence, goodwill: float = 0.0) -> Evidence:
    """A report, discounted by the belief r/(r+s+2) of a record whose r includes `goodwill`."""
    good = record.good + goodwill
    share = discount(report, good / (good + record.bad + 2))
    return Evidence(share * report.good, share * report.bad)


@dataclass
class BRS(TrustModel):
    """Beta reputation, less advisors who are far from the majority (Whitby, Jøsang and Indulska).

    The reputation is (r+1)/(r+s+2) over all evidence. A report is dropped if that lies outside the
    quantiles q and 1 − q of its own Beta(r+1, s+1), and so on until no more reports drop out.
    """

    quantile: Annotated[float, Interval(ge=0, lt=0.5), Search(0.03, 0.25, log=True)] = 0.01
    """The size of each tail. At 0 nothing is dropped."""
    discounting: Annotated[bool, NO_SEARCH] = False
    """Whether the reports that pass the filter are discounted by their advisors' records."""
    goodwill: Annotated[Amount, NO_SEARCH] = 8.0  # A new record has this many good marks.

    # A lighter answer has so wide a distribution that no reputation lies in its tails.
    ranges: ClassVar = SEVERAL_ADVISORS | {"answer_weight": Search(1.5, 10, log=True)}
    tuned: ClassVar = {
        "budget": 29,
        "depth": 5,
        "enough": 0.81,
        "fair": 0.54,
        "panel": 6,
        "curiosity": 0.05,
        "answer_weight": 1.55,
        "memory": 0.99,
        "advisor_memory": 0.96,
        "quantile": 0.04,
    }
    published: ClassVar = {
        "budget": 27,
        "enough": 0.89,
        "fair": 0.57,
        "panel": 3,
        "answer_weight": 3.0,
    }

    def trust(self, seller: int) -> float:
        own, cdf, tail = self.own[seller], beta_cdf(), self.quantile
        fair = self.reports[seller]
        while True:
            mean = reputation(own, fair.values())
            kept = {
                advisor: report
                for advisor, report in fair.items()
                if tail <= cdf(report.good + 1, report.bad + 1, mean) <= 1 - tail
            }
            if len(kept) == len(fair):
                break
            fair = kept
        if not self.discounting:
            return mean
        # Discounting comes last, as it leaves a report too vague for the filter ever to drop it.
        weighed = (discounted(fair[each], self.records[each], self.goodwill) for each in fair)
        return reputation(own, weighed)

    def judge(self, seller: int, fresh: Collection[int], satisfied: bool | None) -> None:
        if satisfied is not None:
            self.grade(seller, satisfied)

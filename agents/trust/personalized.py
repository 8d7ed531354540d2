"""The personalized approach (Zhang and Cohen, 2008)."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Annotated, ClassVar

from annotated_types import Interval

from agents.ranges import Search
from agents.settings import Probability
from agents.trust.beta import discount
from agents.trust.majority import agreements
from agents.trust.model import SEVERAL_ADVISORS, Evidence, TrustModel


@dataclass
class Personalized(TrustModel):
    """Zhang and Cohen's model: trusts advisors who agree with its purchases, or with the majority.

    An advisor's private reputation is its agreement with one's own purchases, and its public one
    its agreement with the other advisors. A seller's private reputation comes from one's own
    purchases, and its public one from reports, each discounted by the trust in its advisor.
    The private one takes over as its evidence nears the Chernoff bound −ln((1−γ)/2) / 2ε².
    """

    error: Annotated[float, Interval(ge=0.001, le=1), Search(0.1, 0.5)] = 0.2  # ε
    confidence: Annotated[float, Interval(ge=0, lt=1), Search(0.7, 0.95)] = 0.8  # γ
    neighbourhood: Annotated[Probability, Search(0, 0.5)] = 0.0  # Below it, nobody is heard.
    discounting: bool = True  # If not, a report is multiplied by the trust in its advisor.

    ranges: ClassVar = SEVERAL_ADVISORS
    tuned: ClassVar = {
        "budget": 19,
        "depth": 6,
        "enough": 0.68,
        "fair": 0.58,
        "panel": 6,
        "answer_weight": 0.79,
        "memory": 0.85,
        "advisor_memory": 0.95,
        "discounting": False,
        "error": 0.48,
        "confidence": 0.77,
        "neighbourhood": 0.19,
    }
    published: ClassVar = {
        "budget": 27,
        "depth": 5,
        "enough": 0.72,
        "fair": 0.58,
        "panel": 4,
        "answer_weight": 1.27,
    }

    def _start_evidence(self) -> None:
        super()._start_evidence()
        self.public: defaultdict[int, Evidence] = defaultdict(Evidence)

    @cached_property
    def _needed(self) -> float:
        return -log((1 - self.confidence) / 2) / (2 * self.error**2)

    def _blend(self, private: Evidence, public: float) -> float:
        total = private.good + private.bad
        weight = total / self._needed if total < self._needed else 1.0
        return public + weight * ((private.good + 1) / (total + 2) - public)

    def trust(self, seller: int) -> float:
        good = bad = 0.0
        for advisor, report in self.reports[seller].items():
            trusted = self.credibility(advisor)
            if trusted >= self.neighbourhood:
                share = discount(report, trusted) if self.discounting else trusted
                good += share * report.good
                bad += share * report.bad
        return self._blend(self.own[seller], Evidence(good, bad).mean)

    def credibility(self, advisor: int) -> float:
        return self._blend(self.records[advisor], self.public[advisor].mean)

    def usefulness(self, advisor: int) -> float:
        """Its private reputation, which a lying majority cannot sway."""
        return self.records[advisor].mean

    def judge(self, seller: int, fresh: Collection[int], satisfied: bool | None) -> None:
        for advisor, agrees in agreements(self.reports[seller], fresh):
            self.public[advisor].count(agrees, self.advisor_memory)
        if satisfied is not None:
            self.grade(seller, satisfied)

"""A naive Bayes classifier of sellers. It is our own simplification of BLADE."""

from collections.abc import Collection
from dataclasses import dataclass
from math import log, tanh
from typing import ClassVar

from agents.trust.blade import EvaluationModel


@dataclass
class NaiveBayes(EvaluationModel):
    """Bayes' rule over good and bad sellers, through each advisor's learned way of rating.

    The odds that a seller is good are (r+1)/(s+1) from one's own purchases, times
    P(R | good) / P(R | bad) for each rating R. A report trains P(R | ·) as one rating at most: with
    the outcome of the purchase or, where there was none, with the trust in the seller.
    """

    tuned: ClassVar = {
        "budget": 40,
        "depth": 5,
        "enough": 0.9,
        "fair": 0.6,
        "panel": 2,
        "curiosity": 0.02,
        "memory": 0.98,
        "prior_true": 1.5,
    }

    def trust(self, seller: int) -> float:
        own = self.own[seller]
        odds = log((own.good + 1) / (own.bad + 1))
        for advisor, report in self.reports[seller].items():
            p, q = self.evaluations.get(advisor, self._stranger).chances()
            odds += report.good * log(p / q) + report.bad * log((1 - p) / (1 - q))
        return (1 + tanh(odds / 2)) / 2

    def judge(self, seller: int, fresh: Collection[int], satisfied: bool | None) -> None:
        reports = self.reports[seller]
        feature = self.trust(seller) if satisfied is None else satisfied
        for advisor in fresh if satisfied is None else reports:
            report = reports[advisor]
            size = max(report.good + report.bad, 1)
            self.evaluations[advisor].add(feature, report.good / size, report.bad / size)

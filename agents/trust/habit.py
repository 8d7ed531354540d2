"""HABIT (Teacy, Luck, Rogers and Jennings, 2012), with its Dirichlet process reputation model."""

from collections import OrderedDict, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from math import log
from typing import Annotated, ClassVar

import numpy as np
from scipy.special import betaln

from agents.ranges import Search
from agents.settings import Amount
from agents.trust.model import PseudoCount, TrustModel
from market.support.arrays import Floats

CAPACITY = 100
"""How many of the latest sellers a seller is compared with. It keeps a decision's cost flat."""
_NO_OPINIONS = np.zeros((3, CAPACITY))


@dataclass
class Habit(TrustModel):
    """HABIT: expects a seller to behave like the sellers of whom advisors spoke alike.

    A seller either shares its parameters with an earlier seller i, or has new ones, with prior
    weight α. The weight of i is the marginal likelihood of one's own purchases under i's posterior,
    times ∫ Beta(θ; a) Beta(θ; b) dθ = B(a + b − 1) / (B(a) B(b)) for each advisor, whose reports on
    the two sellers give a and b. Trust is the weighted mean of the posterior means.
    """

    concentration: Annotated[PseudoCount, Search(0.2, 10, log=True)] = 1.0  # α
    prior_behaviour: Annotated[PseudoCount, Search(0.05, 2, log=True)] = 1.0
    """The good purchases, and the bad ones, in the Dirichlet of new parameters."""
    prior_reports: Annotated[Amount, Search(0, 2)] = 0.0
    """The purchases that each rating of the seller adds to that Dirichlet."""
    bought_only: bool = False  # A seller is compared only with those that one has bought from.

    tuned: ClassVar = {
        "budget": 27,
        "depth": 4,
        "enough": 0.8,
        "fair": 0.58,
        "panel": 4,
        "answer_weight": 1.18,
        "memory": 0.93,
        "advisor_memory": 0.96,
        "bought_only": True,
        "prior_reports": 1.11,
        "prior_behaviour": 0.61,
        "concentration": 7.5,
    }
    published: ClassVar = {
        "budget": 22,
        "depth": 6,
        "enough": 0.6,
        "fair": 0.5,
        "panel": 4,
        "answer_weight": 2.11,
    }

    def _start_evidence(self) -> None:
        super()._start_evidence()
        self._columns: OrderedDict[int, int] = OrderedDict()  # [seller], oldest first
        self._speakers: dict[int, tuple[int, ...]] = {}  # [column]: who has spoken of its seller
        self._outcomes = np.zeros((2, CAPACITY))  # [good or bad, column]
        # [advisor][good, bad or ln B, column]
        self._opinions: dict[int, Floats] = defaultdict(_NO_OPINIONS.copy)
        self._stranger: float | None = 0.5  # This caches the trust in a seller with no evidence.

    def trust(self, seller: int) -> float:
        if self.reports[seller] or self.own[seller].total or seller in self._columns:
            return self._mixture_mean(seller)
        if self._stranger is None:
            self._stranger = self._mixture_mean(seller)
        return self._stranger

    def _mixture_mean(self, seller: int) -> float:
        own, size = self.own[seller], len(self._columns)
        # One component for each column, and a last one for new parameters.
        good, bad = components = np.full((2, size + 1), self.prior_behaviour)
        components[:, :size] += self._outcomes[:, :size]
        weights = np.zeros(size + 1)
        weights[size] = log(self.concentration)
        if reports := self.reports[seller]:
            counts = np.array([(report.good, report.bad) for report in reports.values()])
            components[:, size] += self.prior_reports * counts.sum(axis=0)
            opinions = [self._opinions.get(advisor, _NO_OPINIONS)[:, :size] for advisor in reports]
            (r, s, scale), (a, b) = np.stack(opinions, axis=1), counts.T[..., None] + 1
            weights[:size] = (betaln(r + a, s + b) - scale - betaln(a, b)).sum(axis=0)
        if own.total:
            weights += betaln(good + own.good, bad + own.bad) - betaln(good, bad)
        if seller in self._columns:
            weights[self._columns[seller]] = -np.inf
        weights = np.exp(weights - weights.max())
        means = (good + own.good) / (good + bad + own.total)
        return min(float(weights @ means / weights.sum()), 1.0)

    def judge(self, seller: int, fresh: Collection[int], satisfied: bool | None) -> None:
        if satisfied is None and self.bought_only and seller not in self._columns:
            return
        column = self._column(seller)
        if satisfied is not None:
            self.grade(seller, satisfied)
            self._outcomes[:, column] *= self.advisor_memory
            self._outcomes[int(not satisfied), column] += 1
        self._store_reports(seller, column)

    def _store_reports(self, seller: int, column: int) -> None:
        """Put the reports on a seller in its column. An advisor who is left in none is dropped."""
        reports = self.reports[seller]
        for advisor in self._speakers.get(column, ()):
            if advisor not in reports and advisor in self._opinions:
                self._opinions[advisor][:, column] = 0
                if not self._opinions[advisor].any():
                    del self._opinions[advisor]
        for advisor, report in reports.items():
            scale = betaln(report.good + 1, report.bad + 1)
            self._opinions[advisor][:, column] = report.good, report.bad, scale
        self._speakers[column], self._stranger = tuple(reports), None

    def _column(self, seller: int) -> int:
        """The seller's column. Once all are in use, a newcomer takes that of the oldest."""
        columns = self._columns
        if seller not in columns:
            full = len(columns) == CAPACITY
            columns[seller] = columns.popitem(last=False)[1] if full else len(columns)
            self._outcomes[:, columns[seller]] = 0
        columns.move_to_end(seller)
        return columns[seller]

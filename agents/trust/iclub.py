"""iCLUB (Liu, Zhang, Miao, Theng and Kot, 2011)."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from math import inf, sqrt
from typing import Annotated, ClassVar

from annotated_types import Interval

from agents.ranges import Search
from agents.settings import PositiveAmount, Probability
from agents.trust.beta import reputation
from agents.trust.model import SEVERAL_ADVISORS, Evidence, TrustModel

BUYER = -2
"""The buyer's own name among the advisors that are clustered."""


def clusters(reports: Mapping[int, Evidence], radius: float) -> list[list[int]]:
    """DBSCAN with MinPts = 1 on the vectors (r, s) / (r + s), by Euclidean distance.

    The vectors lie on a line, so a cluster ends wherever the gap to the next is `radius` or more.
    """
    found: list[list[int]] = []
    last = -inf
    for share, advisor in sorted((r.good / r.total, a) for a, r in reports.items() if r.total):
        if (share - last) * sqrt(2) >= radius:
            found.append([])
        found[-1].append(advisor)
        last = share
    return found


@dataclass
class IClub(TrustModel):
    """iCLUB: clusters the reports on a seller, and believes only the buyer's own cluster.

    Local filtering keeps the advisors whose reports cluster with one's own purchases. With too few
    purchases, global filtering takes the advisors that local filtering kept for the other sellers,
    and keeps the most of them that share a cluster. Trust is the beta mean of what is kept, with
    one's own purchases.
    """

    radius: Annotated[float, Interval(gt=0, le=2), Search(0.1, 0.7)] = 0.3  # DBSCAN's ε
    local_from: Annotated[PositiveAmount, Search(1, 8)] = 1.0  # It counts own purchases.
    tolerance: Annotated[Probability, Search(0, 0.6)] = 0.0
    """The share of sellers for which an advisor may fall outside the buyer's cluster."""

    ranges: ClassVar = SEVERAL_ADVISORS
    tuned: ClassVar = {
        "budget": 24,
        "depth": 6,
        "enough": 0.8,
        "fair": 0.54,
        "panel": 5,
        "answer_weight": 1.0,
        "memory": 0.97,
        "advisor_memory": 0.99,
        "tolerance": 0.39,
        "local_from": 5.41,
        "radius": 0.28,
    }
    published: ClassVar = {
        "budget": 14,
        "depth": 4,
        "enough": 0.79,
        "fair": 0.59,
        "panel": 3,
        "answer_weight": 1.23,
    }

    def _start_evidence(self) -> None:
        super()._start_evidence()
        # [seller][advisor]: whether local filtering kept it. Then the sums of those, by advisor.
        self._kept: defaultdict[int, dict[int, bool]] = defaultdict(dict)
        self._totals: defaultdict[int, Evidence] = defaultdict(Evidence)
        self._honest: set[int] = set()  # These advisors' totals are within the tolerance.

    def witnesses(self, seller: int) -> list[int]:
        """The advisors whose reports on this seller pass the filter."""
        own, reports = self.own[seller], self.reports[seller]
        if own.total >= self.local_from:
            return self._local(seller, own)
        clubs = clusters(reports, self.radius)
        kept = [[a for a in club if self._tolerated(a, seller)] for club in clubs]
        if any(kept) or self._honest:
            clubs = kept
        most = max(map(len, clubs), default=0)
        return [advisor for club in clubs if len(club) == most for advisor in club]

    def _local(self, seller: int, own: Evidence) -> list[int]:
        clubs = clusters(self.reports[seller] | {BUYER: own}, self.radius)
        return [a for club in clubs if BUYER in club for a in club if a != BUYER]

    def _tolerated(self, advisor: int, seller: int | None = None) -> bool:
        """Whether it was in the buyer's cluster often enough, leaving this seller aside."""
        totals = self._totals[advisor]
        here = None if seller is None else self._kept[seller].get(advisor)
        return totals.bad - (here is False) <= self.tolerance * (totals.total - (here is not None))

    def trust(self, seller: int) -> float:
        own, reports = self.own[seller], self.reports[seller]
        return reputation(own, map(reports.__getitem__, self.witnesses(seller) if reports else ()))

    def judge(self, seller: int, fresh: Collection[int], satisfied: bool | None) -> None:
        own = Evidence(self.own[seller].good, self.own[seller].bad)
        if satisfied is not None:
            self.grade(seller, satisfied)
            own.count(satisfied)
        if not own.total:
            return
        club, earlier = self._local(seller, own), self._kept[seller]
        # A buyer that is alone in its cluster learns nothing about who shares its view.
        now = {a: a in club for a, report in self.reports[seller].items() if club and report.total}
        for advisor in earlier.keys() | now.keys():
            totals, was, is_ = self._totals[advisor], earlier.get(advisor), now.get(advisor)
            totals.good += (is_ is True) - (was is True)
            totals.bad += (is_ is False) - (was is False)
            self._honest.discard(advisor)
            if totals.good and self._tolerated(advisor):
                self._honest.add(advisor)
        self._kept[seller] = now

"""What a trust model is: reports and outcomes go in, trust in sellers and advisors comes out."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, ClassVar, Self

from annotated_types import Interval

from agents.ranges import Search
from agents.settings import PositiveCount, Probability

PseudoCount = Annotated[float, Interval(ge=0.001, le=1e6)]
"""A setting that is a parameter of a Dirichlet prior."""

POOLED = -1
"""The advisor who speaks for all whose reports have left a model's window."""

SEVERAL_ADVISORS = {"depth": Search(3, 12), "panel": Search(3, 8)}
"""The `ranges` of a model that compares reports, so that a task can bring it a majority."""


@dataclass(slots=True)
class Evidence:
    """The counts (r, s) of good and bad events. Forgetting makes fractions of them."""

    good: float = 0.0
    bad: float = 0.0

    @property
    def total(self) -> float:
        return self.good + self.bad

    @property
    def mean(self) -> float:
        """(r+1)/(r+s+2): the chance that the next event is good, from a uniform prior."""
        return (self.good + 1) / (self.good + self.bad + 2)

    def count(self, good: bool, forgetting: float = 1.0) -> None:
        """r ← λr + good and s ← λs + bad, with Jøsang and Ismail's forgetting factor λ."""
        self.good = self.good * forgetting + good
        self.bad = self.bad * forgetting + (not good)


@dataclass
class TrustModel(ABC):
    """Turns evidence into trust. Only `trust` is required.

    The base class keeps the evidence: `reports[seller][advisor]` is what an advisor has said of a
    seller, oldest speaker first, and `own[seller]` is how one's own purchases turned out.
    `records[advisor]` is for a model to count, in `judge`, how often an advisor was right.
    """

    advisor_memory: Probability = 1.0
    """The forgetting factor of an advisor's record, applied each time it is judged."""
    window: PositiveCount | None = None
    """How many of a seller's latest advisors are told apart. Earlier ones merge into `POOLED`."""

    tuned: ClassVar[Mapping[str, float]] = {}
    """The settings, of the model and of `TrustBuyer`'s rule, with which it buys by default."""
    published: ClassVar[Mapping[str, float]] = {}
    """The rule's settings that differ under the published preset. The model's are its defaults."""
    ranges: ClassVar[Mapping[str, Search]] = {}
    """Where to tune those of the rule's settings on which this model's mechanism depends."""
    gives_chances: ClassVar[bool] = False
    """Whether replay should score `trust` as it is, and not calibrate it first."""

    def __new__(cls, *values: Any, **settings: Any) -> Self:
        # The evidence is made here, so that a subclass's initialiser need not call its parent's.
        model = super().__new__(cls)
        model._start_evidence()
        return model

    def __post_init__(self) -> None:  # noqa: B027
        """Set up whatever else a subclass keeps."""

    def _start_evidence(self) -> None:
        """Make the empty evidence. The settings are not yet set."""
        self.reports: defaultdict[int, dict[int, Evidence]] = defaultdict(dict)
        self.own: defaultdict[int, Evidence] = defaultdict(Evidence)
        self.records: defaultdict[int, Evidence] = defaultdict(Evidence)

    @abstractmethod
    def trust(self, seller: int) -> float:
        """From 0 to 1: how likely a purchase from this seller is to satisfy."""

    def credibility(self, advisor: int) -> float:
        """From 0 to 1: how far this advisor's word is to be believed. Below 0.5 marks a liar."""
        record = self.records.get(advisor)
        return record.mean if record else 0.5

    def expects(self, advisor: int, seller: int) -> float:
        """From 0 to 1: how likely this advisor is to speak well of this seller. For replay."""
        return self.trust(seller)

    def usefulness(self, advisor: int) -> float:
        """A score that is higher for an advisor that is more worth asking."""
        return self.credibility(advisor)

    def judge(self, seller: int, fresh: Collection[int], satisfied: bool | None) -> None:  # noqa: B027
        """Learn about advisors once the asking is over.

        `fresh` are those who have just spoken of the seller. `satisfied` is how a purchase from it
        then turned out, or None if there was none.
        """

    def report(self, advisor: int, seller: int, good: float, bad: float) -> None:
        """Add to what an advisor has said of a seller."""
        reports = self.reports[seller]
        if earlier := reports.pop(advisor, None):
            good, bad = earlier.good + good, earlier.bad + bad
        reports[advisor] = Evidence(good, bad)
        if self.window and len(reports) - (POOLED in reports) > self.window:
            oldest = reports.pop(next(other for other in reports if other != POOLED))
            pooled = reports.setdefault(POOLED, Evidence())
            pooled.good += oldest.good
            pooled.bad += oldest.bad

    def retract(self, advisor: int, seller: int) -> Evidence:
        """Take back all that an advisor has said of a seller, and return it."""
        return self.reports[seller].pop(advisor, None) or Evidence()

    def add_rating(self, rater: int, ratee: int, good: bool, kept: float = 1.0) -> None:
        """Take in a public rating, from a log or a platform.

        It is the outcome by which the ratee's other raters are judged, fades the ratee's evidence
        to the share `kept`, and becomes a report.
        """
        earlier = self.retract(rater, ratee)  # Nobody vouches for itself.
        self.judge(ratee, (), good)
        if kept < 1:
            self.fade(ratee, kept)
        self.report(rater, ratee, earlier.good * kept + good, earlier.bad * kept + (not good))
        self.judge(ratee, (rater,), None)

    def outcome(self, seller: int, satisfied: bool) -> None:
        """Count one's own purchase."""
        self.own[seller].count(satisfied)

    def fade(self, seller: int, kept: float) -> None:
        """Multiply the evidence about a seller by a forgetting factor."""
        for evidence in (self.own[seller], *self.reports[seller].values()):
            evidence.good *= kept
            evidence.bad *= kept

    def grade(self, seller: int, satisfied: bool) -> None:
        """Count in `records` whether each report on a seller foretold this outcome."""
        records, forgetting = self.records, self.advisor_memory
        for advisor, report in self.reports[seller].items():
            if report.good != report.bad:
                records[advisor].count((report.good > report.bad) == satisfied, forgetting)


@cache
def beta_cdf() -> Callable[[float, float, float], float]:
    """The function (α, β, x) -> P(Beta(α, β) ≤ x). SciPy is slow to import, so it loads here."""
    from scipy.special.cython_special import betainc

    return betainc["double"]

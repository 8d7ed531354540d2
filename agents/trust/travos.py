"""TRAVOS (Teacy, Patel, Jennings and Luck, 2006)."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from math import ceil, sqrt
from typing import Annotated, ClassVar

from agents.ranges import Search
from agents.settings import PositiveCount, Probability
from agents.trust.model import Evidence, TrustModel, beta_cdf

UNIFORM_SD = sqrt(1 / 12)


def mass(evidence: Evidence, low: float, high: float) -> float:
    """The part of the evidence's beta distribution that lies between two chances."""
    cdf, good, bad = beta_cdf(), evidence.good + 1, evidence.bad + 1
    below = cdf(good, bad, low) if low > 0 else 0.0
    return (cdf(good, bad, high) if high < 1 else 1.0) - below


def adjusted(report: Evidence, accuracy: float) -> tuple[float, float]:
    """A report's counts, once its mean and sd have moved towards the uniform distribution's."""
    size = report.good + report.bad + 2
    mean = (report.good + 1) / size
    sd = UNIFORM_SD + accuracy * (sqrt(mean * (1 - mean) / (size + 1)) - UNIFORM_SD)
    mean = 0.5 + accuracy * (mean - 0.5)
    size = mean * (1 - mean) / (sd * sd) - 1
    return mean * size - 1, (1 - mean) * size - 1


@dataclass
class Travos(TrustModel):
    """TRAVOS: weighs each report by how accurate its advisor's like reports were.

    Reports fall into bins by their mean. An advisor's accuracy ρ in a bin is the mass, within the
    bin, of the beta distribution of the outcomes that followed such reports. A report's mean E and
    standard deviation σ become ½ + ρ(E − ½) and σ₀ + ρ(σ − σ₀), with the uniform's σ₀.
    """

    bins: Annotated[PositiveCount, Search(3, 8)] = 5
    error: Annotated[Probability, Search(0.05, 0.25)] = 0.2
    confidence: Annotated[Probability, Search(0.8, 0.99)] = 0.95
    """One's own purchases suffice once their mean is within `error` with more than this chance."""

    tuned: ClassVar = {
        "budget": 25,
        "depth": 4,
        "enough": 0.76,
        "fair": 0.6,
        "panel": 4,
        "answer_weight": 1.73,
        "memory": 0.92,
        "advisor_memory": 1.0,
        "bins": 3,
    }
    published: ClassVar = {
        "budget": 11,
        "depth": 4,
        "enough": 0.68,
        "fair": 0.51,
        "panel": 3,
        "answer_weight": 3.3,
    }

    def _start_evidence(self) -> None:
        super()._start_evidence()
        # [advisor][bin]: the outcomes that followed such reports, and the accuracy that they give
        self.history: defaultdict[int, dict[int, Evidence]] = defaultdict(dict)
        self.accuracy: defaultdict[int, dict[int, float]] = defaultdict(dict)

    def _bin(self, report: Evidence) -> int:
        """Bins are closed on the right."""
        return ceil(report.mean * self.bins - 1e-12) - 1

    def trust(self, seller: int) -> float:
        own = self.own[seller]
        good, bad = own.good, own.bad
        if own.total and mass(own, own.mean - self.error, own.mean + self.error) > self.confidence:
            return own.mean
        for advisor, report in self.reports[seller].items():
            accuracy = self.accuracy[advisor].get(self._bin(report), 1 / self.bins)
            more_good, more_bad = adjusted(report, accuracy)
            good += more_good
            bad += more_bad
        return min(max(Evidence(good, bad).mean, 0.0), 1.0)

    def credibility(self, advisor: int) -> float:
        """Its mean accuracy over its judged reports, set against a stranger's."""
        total = weighed = 0.0
        for place, outcomes in self.history.get(advisor, {}).items():
            total += outcomes.total
            weighed += outcomes.total * self.accuracy[advisor][place]
        return weighed / (weighed + total / self.bins) if total else 0.5

    def judge(self, seller: int, fresh: Collection[int], satisfied: bool | None) -> None:
        if satisfied is None:
            return
        for advisor, report in self.reports[seller].items():
            place, history = self._bin(report), self.history[advisor]
            outcomes = history.get(place) or history.setdefault(place, Evidence())
            outcomes.count(satisfied, self.advisor_memory)
            low, high = place / self.bins, (place + 1) / self.bins
            self.accuracy[advisor][place] = mass(outcomes, low, high)

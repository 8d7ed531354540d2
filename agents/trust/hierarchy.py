"""A buyer's two hierarchies: one rates sellers, and one rates the advisors who speak of them."""

from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from math import exp, inf, log
from operator import mul
from typing import Annotated

import numpy as np

from agents.hierarchy.confidence import Adaptive, Confidence, confidence_by, wang
from agents.hierarchy.models import TINY_COUNT
from agents.hierarchy.structure import Hierarchy
from agents.ranges import Search
from agents.settings import PositiveAmount, Probability
from agents.trust.model import TrustModel
from market.rules import Rules


@cache
def of_sellers(category_weight: float, caution: float) -> Hierarchy:
    """Its values are quality, from 0 for the worst level to 1 for the best."""
    return Hierarchy(
        {
            "own profile": {"advice": 1.0},
            "advice": {"category": category_weight, "average seller": 1 - category_weight},
            "category": {"average seller": 1.0},
            "average seller": {"low quality": caution, "high quality": 1 - caution},
            "low quality": {},
            "high quality": {},
        }
    )


@cache
def of_advisors(disguise: float) -> Hierarchy:
    """For an advisor who, with the chance `disguise`, is one who left, under a new name.

    Its values are candour: 1 for one who is always right, 0 for a coin, −1 for a perfect liar.
    The advisor's own record lies below these models, which are the same for all.
    """
    above = {"average advisor": {"prior": 1.0}, "those who left": {"average advisor": 1.0}}
    own = {"those who left": disguise, "average advisor": 1 - disguise}
    return Hierarchy({"prior": {}, **above}, own)


MAX_CANDOUR = 0.98  # No single answer may outweigh all other evidence.
_TILTS = np.sinh(np.linspace(-5, 5, 21))  # P(t) is interpolated between these values of λ.


class AdviceLikelihood:
    """What all of one advisor's reports on a seller say, given the advisor's expected candour.

    An advisor has one type t however often it speaks, so r good and s bad reports have the
    likelihood Σ_t P(t) · p_t^r · (1 − p_t)^s, where p_t is its chance of praise (SALE paper, Table
    1a). P(t) ∝ prior(t) · exp(λ · candour(t)) is the prior, exponentially tilted to that candour.
    """

    def __init__(self, rules: Rules) -> None:
        counts = rules.answers == "counts"
        praise = rules.reported_good(rules.satisfaction) if counts else rules.praise
        self._praise = 0.5 + (praise - 0.5).clip(-MAX_CANDOUR / 2, MAX_CANDOUR / 2)
        tilts = np.exp(np.outer(_TILTS, rules.candour) / (np.ptp(rules.candour) or 1))
        mixes = (rules.advisor_prior + 1e-9) * tilts  # No type is ever ruled out.
        self._mixes = mixes / mixes.sum(axis=1, keepdims=True)  # [tilt, type]
        self._candours = (self._mixes @ rules.candour).tolist()

    @lru_cache(1024)  # noqa: B019
    def _likelihoods(self, good: float, bad: float) -> list[list[float]]:
        """[tilt, level], up to a common factor."""
        logs = good * np.log(self._praise) + bad * np.log(1 - self._praise)
        return (self._mixes @ np.exp(logs - logs.max()) + 1e-300).tolist()

    @lru_cache(1024)  # noqa: B019
    def logs(self, good: float, bad: float, candour: float) -> list[float]:
        """[level]: log P(reports | level), up to a common term."""
        upper = bisect(self._candours, candour, 1, len(_TILTS) - 1)
        low, high = self._candours[upper - 1], self._candours[upper]
        share = 0 if candour <= low else 1 if candour >= high else (candour - low) / (high - low)
        rows = self._likelihoods(good, bad)
        pairs = zip(rows[upper - 1], rows[upper], strict=True)
        return [log((1 - share) * below + share * above) for below, above in pairs]


_likelihood = lru_cache(16)(AdviceLikelihood)


def _holds(names: Sequence[int], name: int) -> bool:
    """Whether a name is among these, which are in rising order."""
    return bisect_left(names, name) < bisect(names, name)


class WeightedMean:
    """Σ w·x / Σ w over its members, starting from imagined ones of this mean and weight."""

    def __init__(self, mean: float = 0.0, weight: float = 0.0) -> None:
        self.mean, self.weight, self._total = mean, weight, mean * weight
        self._members: dict[int, tuple[float, float]] = {}

    def enrol(self, member: int, weight: float, value: float) -> None:
        """Add a member, or replace what was known of it."""
        old_weight, old_value = self._members.get(member, (0.0, 0.0))
        self._members[member] = weight, value
        self._total += weight * value - old_weight * old_value
        self.weight += weight - old_weight
        self.mean = self._total / (self.weight + TINY_COUNT)


Members = Annotated[PositiveAmount, Search(1, 40, log=True)]


@dataclass(kw_only=True)
class HierarchySettings:
    """The weights μ, and the k in each confidence n / (n + k)."""

    category_weight: Probability = 0.8  # μ of a seller's category, beside the average seller
    caution: Probability = 0.8  # μ of the default of low quality, beside that of high quality
    disguise: Probability = 0.5  # μ that a new advisor is one who left
    imagined_sellers: Members = 20.0  # the weight of the prior in the average seller
    sellers_to_judge: Members = 4.0  # k of a category, in members
    outcomes_to_judge: Members = 5.0  # k of an advisor's record, in outcomes
    advisors_to_judge: Members = 5.0  # k of the average advisor, in members


@dataclass
class HierarchyTrust(HierarchySettings, TrustModel):
    """Trust as Jamroga's E(m, a) over `of_sellers`. `satisfaction` turns it into a chance."""

    rules: Rules = field(default_factory=Rules)
    confidence: Confidence = "wang"  # in a seller's own profile

    def __post_init__(self) -> None:
        rules = self.rules
        self.hierarchy = of_sellers(self.category_weight, self.caution)
        self.categories: dict[int, str] = {}  # of the sellers that have one
        self._worst = float(rules.satisfaction.min())
        self._spread = float(rules.satisfaction.max()) - self._worst
        self._qualities = [self._quality(chance) for chance in rules.satisfaction.tolist()]
        self._doubts: dict[int, float] = {}  # [seller], for an adaptive confidence

        expected = self._quality(float(rules.seller_prior @ rules.satisfaction))
        self._sellers = WeightedMean(expected, self.imagined_sellers)
        self._by_category: defaultdict[str, WeightedMean] = defaultdict(WeightedMean)
        self._advisors, self._left = WeightedMean(), WeightedMean()
        self._present: Sequence[int] = ()
        self._graded: set[int] = set()  # the advisors with a record who may still be present
        self._last_name = -1
        self._first_suspect = inf  # the first name that came once others had left

        self._prior = float(rules.advisor_prior @ rules.candour)
        self._likelihood = _likelihood(rules)
        self._limit = min(float(abs(rules.candour).max()), MAX_CANDOUR)
        # Two caches. The first also holds the usual candour of a "new" advisor and an "old" one.
        self._candours: dict[int | str, float] = {}
        self._strangers: dict[str, float] = {}  # [category]: the trust in a seller never heard of

    def satisfaction(self, quality: float) -> float:
        """The chance that a seller of this quality satisfies."""
        return self._worst + quality * self._spread

    def _quality(self, satisfaction: float) -> float:
        return min(max((satisfaction - self._worst) / (self._spread or 1), 0.0), 1.0)

    def models(self, seller: int) -> tuple[dict[str, float], dict[str, float]]:
        """The confidence in each node of `hierarchy`, and its value, for one seller."""
        own, doubt = self.own.get(seller), self._doubts.get(seller, 0.0)
        purchases = own.total if own else 0.0
        advice_confidence, advice = self._advice(seller)
        category = self._by_category[self.categories.get(seller, "")]
        confidences = {
            "own profile": confidence_by(self.confidence, purchases, doubt) if purchases else 0.0,
            "advice": advice_confidence,
            "category": wang(category.weight / self.sellers_to_judge),
            "average seller": wang(self._sellers.weight),
        }
        values = {
            "own profile": self._quality(own.good / purchases) if own and purchases else 0.0,
            "advice": advice,
            "category": category.mean,
            "average seller": self._sellers.mean,
            "low quality": 0.0,
            "high quality": 1.0,
        }
        return confidences, values

    def trust(self, seller: int) -> float:
        if self.reports.get(seller) or self.own[seller].total:
            return self._evaluate(seller)
        category = self.categories.get(seller, "")
        if category not in self._strangers:
            self._strangers[category] = self._evaluate(seller)
        return self._strangers[category]

    def _evaluate(self, seller: int) -> float:
        return self.hierarchy.evaluate(*self.models(seller), check=False)

    def _advice(self, seller: int) -> tuple[float, float]:
        """The confidence C in the advice, and the quality that it points to.

        From even odds over n levels, the reports give P(level) = (1 − C) / n + C · A(level), with
        the least C that leaves A a distribution. The quality is the mean under A.
        """
        if not (reports := self.reports.get(seller)):
            return 0.0, 0.0
        logs_of, candour = self._likelihood.logs, self.candour
        each = [logs_of(said.good, said.bad, candour(by)) for by, said in reports.items()]
        logs = each[0] if len(each) == 1 else list(map(sum, zip(*each, strict=True)))
        top = max(logs)
        chances = [exp(one - top) for one in logs]
        least = min(chances)
        excess = [chance - least for chance in chances]
        if not (total := sum(excess)):
            return 0.0, 0.0
        return total / sum(chances), sum(map(mul, excess, self._qualities)) / total

    def meet(self, advisors: Sequence[int]) -> None:
        """Note who is here now, in rising order. A new name may hide one of those who have left."""
        before, self._present = self._present, advisors  # All buyers share this tuple.
        if advisors is before:
            return
        if bisect(advisors, self._last_name) < len(before):
            self._first_suspect = min(self._first_suspect, self._last_name + 1)
            for advisor in [each for each in self._graded if not _holds(advisors, each)]:
                self._graded.remove(advisor)
                if _holds(before, advisor):
                    self._left.enrol(advisor, *self._record(advisor))
        self._last_name = max([self._last_name, *advisors[-1:]])
        self._candours.clear()

    def candour(self, advisor: int) -> float:
        """E over `of_advisors`, held within what the market's advisor types allow."""
        candours = self._candours
        if advisor not in candours:
            kind = "new" if advisor >= self._first_suspect else "old"
            if kind not in candours:
                candours[kind] = self._usual_candour(self.disguise if kind == "new" else 0.0)
            confidence, value = self._record(advisor)
            rating = confidence * value + (1 - confidence) * candours[kind]
            candours[advisor] = min(max(rating, -self._limit), self._limit)
        return candours[advisor]

    def _usual_candour(self, disguise: float) -> float:
        left, every = self._left, self._advisors
        confidences = {
            "those who left": wang(left.weight),
            "average advisor": wang(every.weight / self.advisors_to_judge),
        }
        values = {"those who left": left.mean, "average advisor": every.mean, "prior": self._prior}
        return of_advisors(disguise).evaluate(confidences, values, check=False)

    def _record(self, advisor: int) -> tuple[float, float]:
        """The confidence in an advisor's record, and the candour that it shows.

        Candour is (r − s) / (r + s) / d. True advice agrees with a purchase only by the spread d of
        the chances of satisfaction, and a reported purchase agrees with one's own by d².
        """
        record = self.records.get(advisor)
        if not (record and (total := record.total) and self._spread):
            return 0.0, 0.0
        agreement = self._spread**2 if self.rules.answers == "counts" else self._spread
        candour = (record.good - record.bad) / total / agreement
        return wang(total / self.outcomes_to_judge), candour

    def usefulness(self, advisor: int) -> float:
        return abs(self.candour(advisor))

    def credibility(self, advisor: int) -> float:
        """1 − ((1 − c) / 2)², for a candour c scaled to ±1: a binomial over three ordered types."""
        return 1 - ((1 - self.candour(advisor) / self._limit) / 2) ** 2 if self._limit else 1.0

    def judge(self, seller: int, fresh: Collection[int], satisfied: bool | None) -> None:
        if satisfied is None:
            self._enrol(seller)
            return
        self.grade(seller, satisfied)
        for advisor in self.reports[seller]:
            self._advisors.enrol(advisor, *self._record(advisor))
        self._candours.clear()

    def grade(self, seller: int, satisfied: bool) -> None:
        """Count one outcome in each record, split as the advisor's reports were right and wrong."""
        for advisor, report in self.reports[seller].items():
            if report.total:
                right = (report.good if satisfied else report.bad) / report.total
                record = self.records[advisor]
                self._graded.add(advisor)
                record.good = record.good * self.advisor_memory + right
                record.bad = record.bad * self.advisor_memory + 1 - right

    def outcome(self, seller: int, satisfied: bool) -> None:
        if isinstance(self.confidence, Adaptive):
            foretold = self.own[seller].mean if satisfied else 1 - self.own[seller].mean
            doubt = self.confidence.doubt(self._doubts.get(seller, 0.0), 0.5 / foretold)
            self._doubts[seller] = float(doubt)
        super().outcome(seller, satisfied)
        self._enrol(seller)

    def _enrol(self, seller: int) -> None:
        """Let the stereotypes learn from a seller, as far as its own profile and advice weigh."""
        confidences, values = self.models(seller)
        weights = self.hierarchy.weights(confidences, check=False)
        own, advice = weights["own profile"], weights["advice"]
        if own + advice:
            value = (own * values["own profile"] + advice * values["advice"]) / (own + advice)
            self._strangers.clear()
            self._sellers.enrol(seller, own + advice, value)
            if category := self.categories.get(seller):
                self._by_category[category].enrol(seller, own + advice, value)

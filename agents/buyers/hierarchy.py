"""The buyer that decides by Jamroga's hierarchy of beliefs."""

from dataclasses import dataclass, fields, replace
from typing import Annotated, ClassVar

from agents.buyers.trusting import TrustBuyer, level_posterior
from agents.hierarchy import Adaptive, Explanation
from agents.hierarchy.confidence import ConfidenceSetting
from agents.ranges import Search
from agents.settings import Count, PositiveCount, Probability
from agents.trust.hierarchy import HierarchySettings, HierarchyTrust
from market import Reasons, Task


@dataclass
class HierarchyBuyer(HierarchySettings, TrustBuyer):
    """Jamroga's blend of its own profile of a seller, advice, stereotypes and a cautious default.

    It asks by the rule of `TrustBuyer`, so it stops sooner as its confidence in its advisors grows.
    `enough` and `fair` are qualities: 0 is the market's worst level and 1 its best.
    """

    large_memory: ClassVar[bool] = True

    budget: Annotated[Count, Search(6, 60, log=True)] = 20
    depth: Annotated[PositiveCount, Search(1, 12)] = 7
    enough: Annotated[Probability, Search(0.5, 0.99)] = 0.93
    fair: Annotated[Probability, Search(0.4, 0.9)] = 0.5
    confidence: ConfidenceSetting = "wang"  # how much it trusts a seller's own profile
    categories: bool = True  # whether sellers' categories serve as stereotypes

    def trust_model(self) -> HierarchyTrust:
        settings = {field.name: getattr(self, field.name) for field in fields(HierarchySettings)}
        confidence = Adaptive() if self.confidence == "adaptive" else self.confidence
        self.ratings = HierarchyTrust(rules=self.briefing.rules, confidence=confidence, **settings)
        return self.ratings

    def begin(self, task: Task) -> None:
        if self.categories and any(task.categories):
            self.ratings.categories.update(zip(task.sellers, task.categories, strict=True))
        self.ratings.meet(task.advisors)
        super().begin(task)

    def count_weights(self) -> tuple[float, float]:
        # Its model reads counts by the market's tables, so they need no balancing.
        return 1.0, 1.0

    def levels(self, trust: float) -> list[float]:
        # Its trust already holds the prior, so a flat one is used here.
        return level_posterior([1.0] * len(self._prior), trust)

    def explanation(self, task: Task) -> Explanation:
        """The hierarchy above the seller that rates best right now, in rewards."""
        beliefs = self.seller_beliefs(task)
        seller = task.sellers[beliefs.index(max(beliefs))]
        confidences, qualities = self.ratings.models(seller)
        action, reward = f"buy from {seller}", self.briefing.rules.purchase_value
        values = {m: {action: reward(self.ratings.satisfaction(q))} for m, q in qualities.items()}
        confidences = dict.fromkeys(values, 1.0) | confidences
        return Explanation(self.ratings.hierarchy, confidences, values, action)

    def explain(self, task: Task) -> Reasons:
        return replace(super().explain(task), weights=self.explanation(task).weights)

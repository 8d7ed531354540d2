"""Emptor's own buyer. It joins the two papers: SALE planning on priors from a belief hierarchy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from annotated_types import Interval

from agents.adaptive.belief import CommunityBelief
from agents.adaptive.planner import CuriousPlanner
from agents.adaptive.smc.mixes import COHORTS, model_weights
from agents.adaptive.wording import describe_advisors
from agents.buyers.planners.exploration import TrialPurchases
from agents.buyers.planning import Parts, PlanningBuyer
from agents.ranges import NO_SEARCH, Search
from agents.settings import Amount, one_of
from market import Answer, AskAdvisor, AskSeller, Briefing, Reasons, Rules, Task

# This many particles take as much memory as one buyer with `large_memory`.
_PARTICLES_A_BUYER = 64
# The evidence takes as much memory with few particles as with many, so the weight has a floor.
_LEAST_WEIGHT = 2
# With more levels or types than this, its tables take more memory.
_USUAL_SIZE = 3


@dataclass
class AdaptiveBuyer(PlanningBuyer):
    """Plans its questions, and learns what kinds of sellers, advisors and attackers there are."""

    memory: Annotated[Literal["evidence", "none"], one_of("evidence", "none")] = "evidence"
    curiosity: Annotated[Amount, Search(0.25, 4, log=True)] = 1.0
    """It scales what a question is worth to later tasks."""
    particles: Annotated[int, Interval(ge=16, le=20_000), NO_SEARCH] = 80

    def parts(self, briefing: Briefing) -> Parts:
        rounds = self.horizon(briefing)
        belief = CommunityBelief(briefing, self.memory, self.particles, self.seller_change)
        self._belief, self._planner = belief, CuriousPlanner(belief, rounds, self.curiosity)
        trials = TrialPurchases(belief, briefing, rounds, tasks_of_optimism=0)
        return Parts(belief, self._planner, [trials])

    def memory_weight(self, rules: Rules, advisors: int) -> float:
        tables = max(len(rules.levels), len(rules.types), _USUAL_SIZE) / _USUAL_SIZE
        return max(self.particles / _PARTICLES_A_BUYER, _LEAST_WEIGHT) * tables

    def hear_reports(self, reports: Sequence[tuple[AskSeller, Answer]]) -> None:
        self._belief.observe_reports(reports)

    def explain(self, task: Task) -> Reasons:
        incumbents, newcomers = map(self._belief.roster.cohorts.tolist().count, COHORTS)
        weights = model_weights(incumbents, newcomers, self._belief.model.mix)
        why = f"{self._why(task)} {describe_advisors(self._belief)}".rstrip()
        return replace(super().explain(task), weights=weights, why=why)

    def _why(self, task: Task) -> str:
        values = self._values(task)
        if not (question := values.question):
            return "No question is left that could change what it buys."
        if not values.asks:
            return "No further question is worth its cost."
        asks = f"Next it asks advisor {question.advisor} about"
        if isinstance(question, AskAdvisor):
            return f"{asks} advisor {question.other}, to learn whose word it can use."
        assert isinstance(question, AskSeller)
        if self._planner.for_task(task).asks:
            return f"{asks} seller {question.seller}, as the answer may change what it buys."
        return f"{asks} seller {question.seller}, only to test the advisor for later tasks."

"""The Advisor POMDP buyer of Regan, Cohen and Poupart, as the SALE paper describes it."""

from dataclasses import dataclass

from agents.beliefs.filters import SellerFilter
from agents.buyers.planners.exploration import TrialPurchases
from agents.buyers.planners.planners import RoundRobinPlanner
from agents.buyers.planning import Parts, PlanningBuyer
from agents.solvers.library import PolicySpec
from market import Briefing


@dataclass
class AdvisorPOMDP(PlanningBuyer):
    """The Advisor POMDP: plans its questions about sellers, but takes every advisor for honest."""

    original: bool = False
    """Section 2.2's model, not 4.2's: one question covers every seller, and it never declines."""

    def parts(self, briefing: Briefing) -> Parts:
        spec = self._spec(briefing)
        belief = SellerFilter(briefing, spec.problem.rules, (self.seller_change, 0), self.memory)
        explorers = [TrialPurchases(belief, briefing, self.horizon(briefing))]
        return Parts(belief, RoundRobinPlanner(belief, briefing, spec), explorers)

    def policy_specs(self, briefing: Briefing) -> list[PolicySpec]:
        return [] if briefing.broadcast else [self._spec(briefing)]

    def _spec(self, briefing: Briefing) -> PolicySpec:
        return RoundRobinPlanner.spec(briefing.rules, briefing.offers, self.original)

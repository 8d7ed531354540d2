"""The four buyers that the SALE paper of Oliehoek, Gokhale and Zhang compares (section 4.2).

The Advisor POMDP is that of Regan, Cohen and Poupart. Regret is measured against the oracle.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Interval

from agents.beliefs.filters import JointFilter, SellerFilter, WitnessFilter
from agents.beliefs.informed import InformedFilter
from agents.beliefs.panel import largest_panel
from agents.buyers.planners.exploration import MostLikelyType, TrialPurchases
from agents.buyers.planners.planners import InformedPlanner, RoundRobinPlanner, WindowPlanner
from agents.buyers.planning import Parts, PlanningBuyer
from agents.settings import Probability
from agents.solvers.library import PolicySpec
from market import Briefing, Rules

_USUAL_ROW = 3**4 * 3  # components × values, in the default market with the default panel


@dataclass
class Sale(PlanningBuyer):
    """The SALE POMDP: asks about sellers and about advisors while a question is worth its cost."""

    advisor_queries: ClassVar[bool] = True

    advisor_change: Probability = 0.0  # the chance each round that an advisor's type is drawn anew
    panel: Annotated[int, Interval(ge=2, le=6)] = 4  # advisors whose joint belief is kept exactly

    def memory_weight(self, rules: Rules, advisors: int) -> float:
        types = len(rules.types)
        row = types ** largest_panel(types, self._panel(advisors)) * max(types, len(rules.levels))
        return max(float(row / _USUAL_ROW), 1.0)

    def _panel(self, advisors: int) -> int:
        """A market of up to one more advisor is held whole, which makes the belief exact."""
        return max(advisors, 1) if advisors <= self.panel + 1 else self.panel

    def parts(self, briefing: Briefing) -> Parts:
        kind = WitnessFilter if briefing.recorded else JointFilter
        change = self.seller_change, self.advisor_change
        belief = kind(briefing, change, self.memory, self._panel(briefing.advisors))
        planner = WindowPlanner(belief, briefing, self.advisor_queries)
        rounds = self.horizon(briefing)
        trials = TrialPurchases(belief, briefing, rounds)
        return Parts(belief, planner, [MostLikelyType(belief, planner, rounds), trials])

    def policy_specs(self, briefing: Briefing) -> list[PolicySpec]:
        size = briefing.offers, briefing.advisors
        spec = WindowPlanner.spec(briefing, *size, self.advisor_queries)
        return [] if briefing.broadcast else [spec]


@dataclass
class NoAQ(Sale):
    """The SALE POMDP without advisor queries: asks about sellers only."""

    advisor_queries: ClassVar[bool] = False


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


@dataclass
class Oracle(PlanningBuyer):
    """A yardstick, not a rival: it is told all but sellers' quality, so it knows whom to trust."""

    informed: ClassVar[bool] = True

    seller_change: Annotated[float, Interval(ge=0, le=0)] = 0.0
    """It is told how sellers change, so any other value is refused."""

    def parts(self, briefing: Briefing) -> Parts:
        belief = InformedFilter(briefing.rules, self.memory)
        return Parts(belief, InformedPlanner(belief, briefing))

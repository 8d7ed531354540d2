"""The SALE POMDP buyer of Oliehoek, Gokhale and Zhang, and its NoAQ baseline."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Interval

from agents.beliefs.filters import JointFilter
from agents.beliefs.panel import largest_panel
from agents.beliefs.witnesses import WitnessFilter
from agents.buyers.planners.exploration import MostLikelyType, TrialPurchases
from agents.buyers.planners.planners import WindowPlanner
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

    def memory_weight(self, rules: Rules) -> float:
        types = len(rules.types)
        row = types ** largest_panel(types, self.panel) * max(types, len(rules.levels))
        return max(float(row / _USUAL_ROW), 1.0)

    def parts(self, briefing: Briefing) -> Parts:
        kind = WitnessFilter if briefing.recorded else JointFilter
        belief = kind(briefing, (self.seller_change, self.advisor_change), self.memory, self.panel)
        planner = WindowPlanner(belief, briefing, self._asks_about_advisors(briefing))
        rounds = self.horizon(briefing)
        explorers = (
            MostLikelyType(belief, planner, rounds),
            TrialPurchases(belief, briefing, rounds),
        )
        return Parts(belief, planner, explorers)

    def policy_specs(self, briefing: Briefing) -> list[PolicySpec]:
        size = briefing.offers, briefing.advisors
        spec = WindowPlanner.spec(briefing.rules, *size, self._asks_about_advisors(briefing))
        return [] if briefing.broadcast else [spec]

    def _asks_about_advisors(self, briefing: Briefing) -> bool:
        return self.advisor_queries and not briefing.recorded


@dataclass
class NoAQ(Sale):
    """The SALE POMDP without advisor queries: asks about sellers only."""

    advisor_queries: ClassVar[bool] = False

"""The reference that regret is measured against (after the SALE paper, section 4.2)."""

from dataclasses import dataclass
from typing import ClassVar

from agents.beliefs.informed import InformedFilter
from agents.buyers.planners.planners import InformedPlanner
from agents.buyers.planning import Parts, PlanningBuyer
from market import Briefing


@dataclass
class Oracle(PlanningBuyer):
    """The reference: is told everything but the quality that each seller was dealt."""

    informed: ClassVar[bool] = True

    def parts(self, briefing: Briefing) -> Parts:
        belief = InformedFilter(briefing.rules, self.memory)
        return Parts(belief, InformedPlanner(belief, briefing))

"""The reference that regret is measured against (after the SALE paper, section 4.2)."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Interval

from agents.beliefs.informed import InformedFilter
from agents.buyers.planners.planners import InformedPlanner
from agents.buyers.planning import Parts, PlanningBuyer
from market import Briefing


@dataclass
class Oracle(PlanningBuyer):
    """A yardstick, not a rival: it is told all but sellers' quality, so it knows whom to trust."""

    informed: ClassVar[bool] = True

    seller_change: Annotated[float, Interval(ge=0, le=0)] = 0.0
    """It is told how sellers change, so any other value is refused."""

    def parts(self, briefing: Briefing) -> Parts:
        belief = InformedFilter(briefing.rules, self.memory)
        return Parts(belief, InformedPlanner(belief, briefing))

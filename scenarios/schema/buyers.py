"""The [[buyers]], [beliefs] and [rewards] tables."""

from typing import Annotated, Self

from pydantic import Field

from agents.registry import BUYERS
from agents.settings import Count, Distribution, Label, Probability
from market.roles import Strategy
from scenarios.schema.base import BadKey, Section
from scenarios.schema.roles import RoleEntry
from scenarios.schema.traders import Satisfaction

Reward = Annotated[float, Field(ge=-1e9, le=1e9)]


class Rewards(Section):
    query_cost: Annotated[Reward, Field(ge=0)] = 1.0
    satisfied: Reward = 50.0
    unsatisfied: Reward = -100.0
    missed: Reward = -50.0
    discount: Annotated[float, Field(gt=0, le=1)] = 1.0
    max_queries: Annotated[int, Field(ge=0, le=10_000)] = 60

    def _check(self) -> None:
        if self.satisfied <= self.unsatisfied:
            raise BadKey("satisfied", f"it must be above `unsatisfied` ({self.unsatisfied:g})")


class Beliefs(Section):
    """What buyers take for granted. Tables left out are the true ones; priors, the neutral ones."""

    high_quality: Probability | None = None
    seller_prior: Distribution | None = None
    advisor_prior: Distribution | None = None
    satisfaction: Satisfaction | None = None
    accuracy: Probability | None = None
    accuracy_about_advisors: Probability | None = None

    def _check(self) -> None:
        if self.seller_prior and self.high_quality is not None:
            raise BadKey("high_quality", "give either this or `seller_prior`, not both")

    def over(self, common: Self) -> Self:
        """These beliefs, with the common ones where these are silent."""
        own = self.model_dump(exclude_none=True)
        if own.keys() & {"high_quality", "seller_prior"}:
            own = {"high_quality": None, "seller_prior": None} | own
        return common.model_copy(update=own)


class BuyerEntry(RoleEntry):
    role_key = "strategy"
    role_base = Strategy
    registry = BUYERS

    label: Label = ""
    strategy: str = "sale"
    count: Count = 1
    advises: str | None = None  # the advisor type as which these buyers answer other buyers
    beliefs: Beliefs | None = None

"""The [platform] table."""

from typing import Annotated, Any, get_args

import numpy as np
from pydantic import Field

from agents.registry import SCORES, TRUST_MODELS
from agents.settings import PositiveCount, one_of
from agents.trust.model import TrustModel
from market.roles import Ranking, Reviewing, Terms
from scenarios.schema.base import BadKey, Section, require_length
from scenarios.schema.roles import RoleEntry
from scenarios.user_code.plugins import Code

Money = Annotated[float, Field(ge=0, le=1e9)]

IDLE_SETTINGS = {
    "beta": ("advisor_memory", "window"),
    "travos": ("error", "confidence"),
    "habit": ("bought_only", "advisor_memory"),
    "iclub": ("local_from", "tolerance", "advisor_memory"),
    "majority": ("advisor_memory",),
    "eigentrust": ("advisor_memory",),
    "dawid-skene": ("supervision",),
}
"""A score's settings that concern own purchases or single reviewers, which it never reads."""


class ScoreEntry(RoleEntry):
    """A trust model's name, or a table of its name and settings."""

    role_key = "model"
    role_base = TrustModel
    registry = SCORES
    idle_settings = IDLE_SETTINGS

    model: str = "beta"

    def _find(self, code: Code) -> tuple[type, Any]:
        """A built-in model scores in its form for platforms, also if it is given as a class."""
        role, instance = super()._find(code)
        for name, home in TRUST_MODELS.items():
            if home == f"{role.__module__}:{role.__name__}":
                score = code.find(SCORES[name])()
                if instance is None:
                    return type(score), None
                vars(score).update(vars(instance))
                return type(score), score
        return role, instance


class PlatformKeys(Section):
    score: ScoreEntry = Field(default_factory=ScoreEntry)
    window: Annotated[int, Field(ge=1, le=10_000)] = 32  # Earlier reviewers are pooled.
    memory: Annotated[float, Field(gt=0, le=1)] = 1.0  # Each review fades the earlier ones.
    advises: bool = True  # Buyers can ask the platform as one more advisor.
    reviews: Annotated[Reviewing, one_of(*get_args(Reviewing))] = "anyone"
    ranking: Annotated[Ranking, one_of(*get_args(Ranking))] = "score"
    ban_below: Annotated[float, Field(ge=0, lt=1)] = 0.0
    ban_after: PositiveCount = 1
    account_fee: Money = 0.0
    price: Money = 50.0
    costs: tuple[Money, ...] | None = None  # By default they run from 20% to 60% of the price.
    review_cost: Money = 1.0
    purchase_cost: Money | None = None  # A verified fake costs this more, by default the price.

    def require_fit(self, levels: int) -> None:
        """Refuse keys that do not suit the market, or that would do nothing."""
        require_length("platform.costs", self.costs, levels, "quality level")
        if self.sets("window") and "score" not in self.model_fields_set:
            raise BadKey("platform.window", 'it applies only with a `score` other than "beta"')
        if self.sets("ban_after") and "ban_below" not in self.model_fields_set:
            raise BadKey("platform.ban_after", "it applies only with `ban_below`")
        if self.sets("purchase_cost") and "reviews" not in self.model_fields_set:
            raise BadKey("platform.purchase_cost", 'it applies only with reviews = "verified"')

    def terms(self, levels: int) -> Terms:
        """The levers and prices, in a market with this many levels of quality."""
        purchase = self.price if self.purchase_cost is None else self.purchase_cost
        usual = self.price * np.linspace(1, 3, levels) / 5
        levers = {"reviews", "ranking", "ban_below", "ban_after", "account_fee", "price"}
        return Terms(
            **self.model_dump(include=levers),
            costs=self.costs or tuple(usual.tolist()),
            fake_review_cost=self.review_cost + purchase * (self.reviews == "verified"),
        )

"""The market's probability tables and rewards (SALE paper, sections 3.1 and 3.2).

Each table stands here once. Advisors answer by it, buyers update by it, and the solver plans by it.
"""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from math import comb
from typing import Any, Literal, Self

import numpy as np

from market.actions import Answer, AskAdvisor, Query
from market.support.arrays import Bools, Floats
from market.support.errors import InputError

STANDARD_TYPES = ("honest", "random", "deceptive")
SURE_IN_A_SURVEY = 0.5
"""The chance that an advisor is sure of a seller in a survey, whatever that seller's quality."""

Answers = Literal["independent", "consistent", "counts"]
Knowledge = Literal["truth", "experience"]


def seller_advice(accuracy: float = 0.9, levels: int = 2) -> Floats:
    """Table 1a for the standard types: the honest name the true level, the deceptive its mirror."""
    honest = np.full((levels, levels), (1 - accuracy) / (levels - 1))
    np.fill_diagonal(honest, accuracy)
    return np.stack([honest, np.full_like(honest, 1 / levels), honest[:, ::-1]])


def advisor_advice(accuracy: float = 0.9) -> Floats:
    """Table 1b for the standard types: the true answer is "good" of the honest alone."""
    return seller_advice(accuracy)[:, [1, 0, 0]]


def _default(*values: Any) -> Any:
    return field(default_factory=lambda: np.array(values))


@dataclass(frozen=True, eq=False)
class Rules:
    """What is public about a market. The defaults are the paper's, undiscounted.

    Levels and answers run from worst to best, and the first advisor type is the honest one.
    Tables may be given as nested lists.
    """

    levels: tuple[str, ...] = ("low", "high")
    satisfaction: Floats = _default(0.2, 0.8)  # [level]: chance that a purchase satisfies
    acceptable: Bools = _default(False, True)  # [level]: declining this seller is a miss
    seller_prior: Floats = _default(0.5, 0.5)  # [level]

    types: tuple[str, ...] = STANDARD_TYPES
    about_sellers: Floats = field(default_factory=seller_advice)  # [type, level, answer]
    about_advisors: Floats = field(default_factory=advisor_advice)  # [type, other's type, answer]
    advisor_prior: Floats = _default(0.5, 0.25, 0.25)  # [type]

    answers: Answers = "independent"
    experience: int = 10  # purchases behind a report, where answers are counts
    coverage: float = 1.0  # chance that an advisor knows a given seller

    # Under "experience" answers are counts of any length, and `experience` is the usual length.
    knowledge: Knowledge = "truth"
    purchase_rate: float = 0.1  # an advisor's mean purchases from each seller in a round
    history: int = 30  # rounds of purchases before round 1

    query_cost: float = 1.0
    satisfied: float = 50.0
    unsatisfied: float = -100.0
    missed: float = -50.0  # for declining when an acceptable seller was on offer
    discount: float = 1.0
    max_queries: int = 60

    def __post_init__(self) -> None:
        levels, types = len(self.levels), len(self.types)
        self._freeze("acceptable", (levels,), bool)
        self._freeze("satisfaction", (levels,))
        for name, shape in [
            ("seller_prior", (levels,)),
            ("advisor_prior", (types,)),
            ("about_sellers", (types, levels, None)),
            ("about_advisors", (types, types, None)),
        ]:
            if not np.allclose(self._freeze(name, shape).sum(axis=-1), 1):
                raise InputError(f"{name}: the chances in each row must sum to 1")
        if not 0 < self.discount <= 1:
            raise InputError(f"discount: {self.discount} is not above 0 and at most 1")
        if not self.query_cost >= 0:
            raise InputError(f"query_cost: {self.query_cost} is not 0 or more")

    def _freeze(self, name: str, shape: tuple[int | None, ...], dtype: type = float) -> Floats:
        """Store a table as a read-only array of the given shape, where None is any length."""
        wanted = " × ".join("answers" if size is None else str(size) for size in shape)
        misshapen = InputError(f"{name}: expected a table of {wanted} numbers")
        try:
            table: Floats = np.array(getattr(self, name), dtype, order="C")
        except ValueError:
            raise misshapen from None
        if table.ndim != len(shape) or any(
            size not in (None, given) for size, given in zip(shape, table.shape, strict=True)
        ):
            raise misshapen
        if not ((table >= 0) & (table <= 1)).all():
            raise InputError(f"{name}: every chance must lie between 0 and 1")
        table.flags.writeable = False
        object.__setattr__(self, name, table)
        return table

    def to_dict(self) -> dict[str, Any]:
        """The rules as plain data, fit for JSON."""
        return {f.name: np.asarray(getattr(self, f.name)).tolist() for f in fields(self)}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """The inverse of `to_dict`. A setting that only another release has is passed over."""
        known = {f.name: data[f.name] for f in fields(cls) if f.name in data}
        names: dict[str, Any] = {key: tuple(data[key]) for key in ("levels", "types")}
        return cls(**known | names)

    @property
    def repeats_inform(self) -> bool:
        """Whether asking the same question again can bring a new answer."""
        return self.answers == "independent"

    @property
    def stake(self) -> float:
        """How far apart the two outcomes of a purchase lie."""
        return abs(self.satisfied - self.unsatisfied)

    @cached_property
    def unit(self) -> float:
        """Money's unit: 1 for the paper's rewards, whose two outcomes lie 150 apart."""
        return self.stake / (Rules.satisfied - Rules.unsatisfied) or 1

    @cached_property
    def normalised(self) -> Self:
        """These rules with money counted in `unit`s. Choices made by them hold in any currency."""
        amounts: dict[str, Any] = {
            name: float(f"{getattr(self, name) / self.unit:.10g}")
            for name in ("query_cost", "satisfied", "unsatisfied", "missed")
        }
        return replace(self, **amounts)

    def cost_of(self, queries: int) -> float:
        """What this many queries cost at the start of a task: c (1 + γ + … + γ^(n−1))."""
        if self.discount == 1:
            return self.query_cost * queries
        return self.query_cost * (1 - self.discount**queries) / (1 - self.discount)

    def utility(self, reward: float, queries: int) -> float:
        """The discounted return of a task that ends with this reward after this many queries."""
        return self.discount**queries * reward - self.cost_of(queries)

    def purchase_value(self, satisfaction: Any) -> Any:
        """The expected reward of a purchase, for one chance of satisfaction or an array of them."""
        return self.unsatisfied + satisfaction * (self.satisfied - self.unsatisfied)

    def decline_value(self, none_acceptable: Any) -> Any:
        """The expected reward of declining, given the chance that no seller on offer would do."""
        return self.missed * (1 - none_acceptable)

    @cached_property
    def praise(self) -> Floats:
        """[type, level]: the mean answer about a seller, from 0 (worst) to 1 (best)."""
        return self.about_sellers @ np.linspace(0, 1, self.about_sellers.shape[-1])

    @cached_property
    def candour(self) -> Floats:
        """[type]: how much better it speaks of the best seller than of the worst."""
        return self.praise[:, -1] - self.praise[:, 0]

    @cached_property
    def liars(self) -> Bools:
        """[type]: whether it speaks better of the worst seller than of the best."""
        return self.candour < -1e-9

    @cached_property
    def least_candid(self) -> int:
        """The type whose word depends least on a seller's quality."""
        return int(abs(self.candour).argmin())

    def reported_good(self, satisfaction: Any) -> Floats:
        """[type, ...]: the chance that an advisor reports one of its own purchases as good.

        It speaks of a good purchase as of the best seller, and of a bad one as of the worst.
        """
        return (self.praise[:, 0] + np.multiply.outer(satisfaction, self.candour)).T

    def report_likelihood(self, good: float, bad: float) -> Floats:
        """[type, level]: the chance of one particular run of reported purchases."""
        chance = self.reported_good(self.satisfaction)
        return chance**good * (1 - chance) ** bad

    @cached_property
    def seller_answers(self) -> Floats:
        """[type, level, answer] of one seller query: with counts, the answer is the good count."""
        if self.answers != "counts":
            return self.about_sellers
        n = self.experience
        return np.stack([comb(n, k) * self.report_likelihood(k, n - k) for k in range(n + 1)], -1)

    @cached_property
    def unsure_about_sellers(self) -> Floats:
        """[type, level, answer] for an advisor that is not sure: half of the time it guesses."""
        return (self.about_sellers + 1 / self.about_sellers.shape[-1]) / 2

    def likelihood(self, query: Query, answer: Answer) -> Floats:
        """[advisor's type, subject's level or type]: the chance of this answer to this query."""
        if answer.says is None:
            return self.report_likelihood(answer.good, answer.bad)
        if isinstance(query, AskAdvisor):
            return self.about_advisors[:, :, answer.says]
        return (self.about_sellers if answer.sure else self.unsure_about_sellers)[:, :, answer.says]

    def outcome_likelihood(self, satisfied: bool) -> Floats:
        """[level]: the chance that a purchase turns out this way."""
        return self.satisfaction if satisfied else 1 - self.satisfaction

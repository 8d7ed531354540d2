"""Sellers who game a platform: one by a script, and one by what has paid."""

from dataclasses import dataclass
from math import ceil
from typing import Annotated, ClassVar, NamedTuple

from annotated_types import Interval

from agents.ranges import Search
from agents.settings import Count, PositiveCount, Probability
from market import Moment, SellerBehaviour
from market.roles import MAX_FAKE_REVIEWS, Account
from market.support.words import counted

Reviews = Annotated[int, Interval(ge=0, le=MAX_FAKE_REVIEWS)]


def _account(now: Moment) -> Account:
    assert now.account is not None  # A scenario with no platform is refused.
    return now.account


@dataclass
class Fraudster(SellerBehaviour):
    """Sells the worst quality, buys reviews and starts again, as its settings say.

    It sells the best quality for `honest_for` rounds of each name, or always if it never `cheats`.
    It buys `reviews` in each round in which its score is not above `target`, or with no target not
    in the top tenth. If `restart_below` is above 0, it starts again below that score or at a ban.
    """

    dealt: ClassVar[bool] = False
    needs_platform: ClassVar[bool] = True

    cheats: bool = True
    honest_for: Annotated[Count, Search(0, 20)] = 0
    reviews: Annotated[Reviews, Search(0, 20)] = 5
    target: Annotated[Probability, Search(0.5, 1)] | None = None
    restart_below: Annotated[Probability, Search(0, 0.8)] = 0.0

    @property
    def dishonest(self) -> bool:  # type: ignore[override]
        """Its rounds of the best quality are part of the trick, as an exit scam's are."""
        return self.cheats

    def renames(self, now: Moment) -> bool:
        account = _account(now)
        return self.restart_below > 0 and (account.banned or account.score < self.restart_below)

    def quality(self, level: int, now: Moment) -> int:
        return 0 if self.cheats and now.age >= self.honest_for else len(now.rules.levels) - 1

    def fake_reviews(self, now: Moment) -> int:
        account = _account(now)
        there = account.top if self.target is None else account.score > self.target
        return 0 if there else self.reviews

    def describe(self) -> str:
        """Its conduct, in one sentence."""
        deeds = [f"Each sells the {'worst' if self.cheats else 'best'} quality"]
        if self.cheats and self.honest_for:
            deeds[0] += f" from round {self.honest_for + 1} of a name, and the best before"
        if self.reviews:
            goal = "in the top tenth" if self.target is None else f"above {self.target:g}"
            reviews = counted(self.reviews, "review")
            deeds.append(f"it buys {reviews} a round unless its score is {goal}")
        if self.restart_below:
            deeds.append(f"it starts again when banned or below {self.restart_below:g}")
        return "; ".join(deeds) + "."


class Plan(NamedTuple):
    level: int
    reviews: int  # It buys these in each round in which it is not a top seller.


@dataclass
class ProfitSeeker(SellerBehaviour):
    """Chooses its quality, its fake reviews and when to start again, by what has paid.

    It is an ε-greedy bandit over plans, with optimistic first values and a constant step size α
    (Sutton and Barto, 2018, chapter 2). After a spell with profit r a round, Q ← Q + α(r − Q).
    """

    dealt: ClassVar[bool] = False
    needs_platform: ClassVar[bool] = True

    reviews: Reviews = 4  # It tries this many a round, a quarter as many, and none.
    spell: PositiveCount = 5  # It keeps to a plan for this many rounds.
    exploration: Probability = 0.05  # ε
    step_size: Annotated[float, Interval(gt=0, le=1)] = 0.5  # α
    restarts: bool = True  # It may take a new name.

    def __post_init__(self) -> None:
        self._values: dict[Plan, float] = {}  # Q
        self._tried: set[Plan] = set()
        self._plan: Plan | None = None  # It has none between spells.
        self._spell: list[float] = []  # This holds the profit of each round of the spell.
        self._names, self._rounds, self._earned = 1, 0, 0.0  # These are totals, before fees.
        self._out = False  # It is banned, and has chosen to stay away.

    def renames(self, now: Moment) -> bool:
        account = _account(now)
        if self._out or self._plan is None:
            return False
        self._spell.append(account.profit)
        self._rounds += 1
        self._earned += account.profit
        if len(self._spell) < self.spell and not account.banned:
            return False
        rounds, profit = len(self._spell), sum(self._spell)
        restarts = self.restarts and self._restart_pays(now, profit / rounds)
        self._learn(self._plan, (profit - restarts * account.terms.account_fee) / rounds)
        self._names += restarts
        self._out = account.banned and not restarts
        self._plan, self._spell = None, []
        return restarts

    def _restart_pays(self, now: Moment, rate: float) -> bool:
        """Whether (its mean profit a round − that of its last spell) × a name's life ≥ the fee."""
        account = _account(now)
        if not account.banned and account.score >= account.new_score:
            return False
        life = min(self._rounds / self._names, now.rounds - now.round + 1)
        gain = self._earned / self._rounds - (0 if account.banned else rate)
        return gain * life >= account.terms.account_fee

    def _learn(self, plan: Plan, rate: float) -> None:
        step = self.step_size if plan in self._tried else 1
        self._values[plan] += step * (rate - self._values[plan])
        self._tried.add(plan)

    def quality(self, level: int, now: Moment) -> int:
        if self._out:
            return level
        if self._plan is None:
            self._values = self._values or self._first_values(_account(now))
            plans = list(self._values)
            if now.luck < self.exploration:
                self._plan = plans[int(now.luck / self.exploration * len(plans))]
            elif self._tried:
                self._plan = max(plans, key=self._values.__getitem__)
            else:  # It starts with the best quality that pays, as a good name is hard to earn.
                self._plan = max(plans, key=lambda plan: self._values[plan] > 0)
        return self._plan.level

    def _first_values(self, account: Account) -> dict[Plan, float]:
        """A plan's profit if every offer became a sale. Reviews that lose even so are left out."""
        terms = account.terms
        values = {
            Plan(level, reviews): terms.margin(level) * account.offers
            - reviews * terms.fake_review_cost
            for level in reversed(range(len(terms.costs)))
            for reviews in (0, ceil(self.reviews / 4), self.reviews)
        }
        return {plan: value for plan, value in values.items() if value > 0 or not plan.reviews}

    def fake_reviews(self, now: Moment) -> int:
        return self._plan.reviews if self._plan and not _account(now).top else 0

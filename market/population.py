"""Who is to live in a market: groups of agents, each with a way to make its members' roles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Protocol

from market.advice.crowd import Crowd
from market.roles import AdvisorBehaviour, Behaviour, Briefing, SellerBehaviour, Strategy, Terms
from market.rules import Rules


@dataclass(frozen=True, kw_only=True)
class Group:
    """Sellers or advisors that come and go on the same terms."""

    label: str
    count: int
    behaviour: Callable[[], Behaviour]
    arrives: int = 1  # the first round present
    leaves: int | None = None  # the first round absent
    turnover: float = 0.0  # chance each round that a member leaves and a newcomer takes its place

    def present(self, round: int) -> bool:
        """Whether the group is in the market in this round."""
        return self.arrives <= round and (self.leaves is None or round < self.leaves)

    def rounds_to_come(self, round: int, rounds: int) -> float:
        """How many of the rounds after this one a member can expect to stay for."""
        left: float = min(rounds, (self.leaves or rounds + 1) - 1) - round
        stays = 1 - self.turnover
        return stays * (1 - stays**left) / self.turnover if self.turnover else left


@dataclass(frozen=True, kw_only=True)
class SellerGroup(Group):
    behaviour: Callable[[], SellerBehaviour]
    shares: Sequence[float]  # [level]: the chance that a member is dealt it
    category: str = ""
    popularity: float = 1.0  # the factor on advisors' rate of purchases from a member


@dataclass(frozen=True, kw_only=True)
class AdvisorGroup(Group):
    behaviour: Callable[[], AdvisorBehaviour]
    newcomer_history: int = 0  # rounds of purchases that a newcomer brings along


@dataclass(frozen=True, kw_only=True)
class BuyerGroup:
    label: str
    count: int
    strategy_name: str
    strategy: Callable[[], Strategy]
    rules: Rules  # as these buyers believe them to be
    advises: AdvisorGroup | None = None  # how they answer other buyers, if they do
    reads: bool = True  # whether they may look at the text of an answer


class Scoring(Protocol):
    """What turns reviews into scores. Any trust model does."""

    window: int | None

    def add_rating(self, rater: int, ratee: int, good: bool, kept: float = 1.0) -> None:
        """Take in a review, after fading the seller's earlier ones to the share `kept`."""

    def trust(self, seller: int) -> float:
        """The score, from 0 to 1."""


@dataclass(frozen=True, kw_only=True)
class PlatformRules:
    terms: Terms
    scoring: Callable[[], Scoring]
    window: int  # for a score that states none of its own
    memory: float  # the share of a seller's earlier reviews that each new one leaves
    advises: AdvisorGroup | None = None  # how it answers buyers, if it does


@dataclass(frozen=True, kw_only=True)
class Population:
    sellers: Sequence[SellerGroup]
    advisors: Sequence[AdvisorGroup]
    buyers: Sequence[BuyerGroup]
    per_task: int  # sellers on offer
    platform: PlatformRules | None = None
    broadcast: bool = False
    duopoly: float = 0.0  # the share of tasks that offer the first two sellers
    crowd: Crowd | None = None
    """In a recorded market, those who make up the first group of sellers and of advisors."""

    def briefing(self, group: BuyerGroup, rounds: int, seed: int) -> Briefing:
        """What a buyer of this group is told of the market."""
        peers = [each.advises for each in (*self.buyers, self.platform) if each and each.advises]
        advisors = sum(advisors.count for advisors in [*self.advisors, *peers])
        sizes = self.per_task, advisors, rounds
        advice = bool(peers), bool(self.crowd), self.broadcast
        return Briefing(group.rules, *sizes, Random(seed), *advice)

"""The three roles that agents play, and all that each one gets to see.

A role is a dataclass whose fields are its settings in a scenario file. It holds no reference to the
market, so a buyer has no path to a hidden quality or type.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar, Literal

import numpy as np

from market.actions import Action, Answer, AskSeller, Buy, Decline, Query
from market.advice.attacks import Attack
from market.advice.disclosure import Disclosure
from market.rules import Rules
from market.support.arrays import Floats
from market.support.errors import InputError

Reviewing = Literal["anyone", "verified"]
Ranking = Literal["score", "random"]

MAX_FAKE_REVIEWS = 1000
"""The most that a seller can buy in a round."""


@dataclass(frozen=True, slots=True)
class Briefing:
    """What a buyer is told once, on joining the market."""

    rules: Rules
    offers: int  # sellers on offer in a task
    advisors: int  # advisors in the market, counting those yet to arrive
    rounds: int
    random: Random  # this buyer's own stream, the same for every strategy
    peers: bool = False  # whether some advisors are buyers, whose experience grows
    recorded: bool = False  # whether tasks list witnesses, and no advisor knows another
    broadcast: bool = False  # whether it hears every report as a task begins, and cannot ask

    @property
    def reports_grow(self) -> bool:
        """Whether some answers count an advisor's own purchases, and so can grow each round."""
        return self.peers or self.rules.knowledge == "experience"


@dataclass(slots=True)
class Task:
    """One item to buy."""

    round: int  # from 1
    sellers: tuple[int, ...]
    categories: tuple[str, ...]  # each seller's public category
    advisors: tuple[int, ...]  # in rising order; the same object until somebody comes or goes
    queries_left: int  # at 0 the buyer must buy or decline
    disclosure: Disclosure | None = None  # for an informed strategy only
    scores: tuple[float, ...] = ()  # each seller's public score, on a platform
    witnesses: tuple[tuple[int, ...], ...] | None = None
    """For each of `sellers`, the advisors who have rated it. None where that is not public."""

    def has_advisor(self, name: int) -> bool:
        """Whether this advisor is present, without a pass over all."""
        place = bisect_left(self.advisors, name)
        return place < len(self.advisors) and self.advisors[place] == name


@dataclass(frozen=True)
class Reasons:
    """Why a buyer is about to act as it does. A value that it does not weigh is None."""

    ask: float | None = None
    buy: float | None = None
    decline: float | None = None
    weights: Mapping[str, float] = field(default_factory=dict)  # of the models behind `buy`
    why: str = ""  # in a plain sentence


class Strategy(ABC):
    """How a buyer decides. Only `act` is required.

    The market calls `join` once. In each round it calls `begin`, then `act` once a tick with `hear`
    after each question, and `learn` when the goods arrive.
    """

    informed: ClassVar[bool] = False
    """Whether tasks come with a disclosure. This is for reference buyers such as `oracle`."""

    large_memory: ClassVar[bool] = False
    """Whether each buyer keeps tens of kilobytes or more, so that a market can hold fewer."""

    needs_platform: ClassVar[bool] = False
    """Whether a scenario with this strategy and no [platform] is refused."""

    def memory_weight(self, rules: Rules, advisors: int) -> float:
        """With `large_memory`: how many buyers this one counts for, against their limit."""
        return 1.0

    def join(self, briefing: Briefing) -> None:
        """Enter a market. Set up the buyer's memory here."""
        self.briefing = briefing

    def begin(self, task: Task) -> None:  # noqa: B027
        """Take on a new task."""

    @abstractmethod
    def act(self, task: Task) -> Action:
        """Ask one question, buy, or decline."""

    def hear(self, query: Query, answer: Answer | None) -> None:  # noqa: B027
        """Take in an answer, which is None if the advisor does not know the subject."""

    def hear_reports(self, reports: Sequence[tuple[AskSeller, Answer]]) -> None:
        """Take in a broadcast, right after `begin`. Override it to be quicker than one by one."""
        for query, answer in reports:
            self.hear(query, answer)

    def learn(self, seller: int, satisfied: bool) -> None:  # noqa: B027
        """Take in how a purchase turned out."""

    def decide(self, task: Task) -> Buy | Decline:
        """The best decision by `seller_beliefs`. The market takes it if `act` overruns the cap."""
        seller, buy, decline = self._options(task)
        return Buy(seller) if buy >= decline else Decline()

    def _options(self, task: Task) -> tuple[int, float, float]:
        rules = self.briefing.rules.normalised
        beliefs = self.seller_beliefs(task)
        if beliefs is None:
            beliefs = np.full(len(task.sellers), rules.seller_prior @ rules.satisfaction)
        best = int(np.argmax(beliefs))
        none_acceptable = (1 - np.interp(beliefs, rules.satisfaction, rules.acceptable)).prod()
        buy, decline = rules.purchase_value(beliefs[best]), rules.decline_value(none_acceptable)
        return task.sellers[best], float(buy), float(decline)

    # The rest is for metrics and the browser, and must not change what the buyer does.

    def seller_beliefs(self, task: Task) -> Sequence[float] | Floats | None:
        """For each of `task.sellers`, the chance that a purchase would satisfy."""
        return None

    def advisor_beliefs(self, task: Task) -> Sequence[float] | Floats | None:
        """For each of `task.advisors`, the chance that it is a liar."""
        return None

    def liar_chances(self, task: Task, advisors: Sequence[int]) -> Sequence[float] | Floats | None:
        """`advisor_beliefs` for these advisors alone. Override it to spare a pass over all."""
        beliefs = self.advisor_beliefs(task)
        if beliefs is None:
            return None
        if len(beliefs) != len(task.advisors):
            raise InputError(f"its beliefs about advisors must be {len(task.advisors)} chances")
        return [beliefs[bisect_left(task.advisors, name)] for name in advisors]

    def explain(self, task: Task) -> Reasons:
        """What asking, buying and declining are worth right now."""
        if self.seller_beliefs(task) is None:
            return Reasons()
        _, buy, decline = self._options(task)
        unit = self.briefing.rules.unit
        return Reasons(buy=buy * unit, decline=decline * unit)


@dataclass(frozen=True, kw_only=True)
class Terms:
    """A platform's levers and prices. Every seller knows them."""

    reviews: Reviewing
    ranking: Ranking
    ban_below: float
    ban_after: int  # A seller needs this many reviews before it can be banned.
    account_fee: float
    price: float
    costs: tuple[float, ...]  # [level]
    fake_review_cost: float  # Where reviews are verified, this includes the purchase.

    def margin(self, level: int) -> float:
        """What a sale at this quality leaves the seller."""
        return self.price - self.costs[level]


@dataclass(frozen=True, slots=True)
class Account:
    """A seller's standing under its present name, as of the last round."""

    terms: Terms
    offers: float  # An average seller is on offer in this many tasks a round.
    new_score: float  # This is the score of a name with no reviews.
    score: float
    top: bool = False  # Its score is in the top tenth.
    banned: bool = False
    profit: float = 0.0  # This is the last round's profit, before any account fee.


@dataclass(slots=True)
class Moment:
    """When a seller or an advisor is making up its mind."""

    round: int  # from 1
    rounds: int
    age: int  # rounds completed under its present name
    luck: float  # uniform on [0, 1), its own for this round
    rules: Rules
    serial: int = 0  # its place among the sellers or advisors, where a group's are in a row
    account: Account | None = None  # a seller's own, on a platform
    memory: dict[str, Any] = field(default_factory=dict)
    """For advisors that observe: one for each buyer, which their group shares and keeps."""

    def past(self, share: float) -> bool:
        """Whether this share of the rounds is over."""
        return self.round > round(share * self.rounds, 9)


@dataclass(frozen=True, slots=True)
class SellerFacts:
    """What an advisor knows of a seller when it chooses how to speak of it."""

    name: int
    group: str  # the label of its group in the scenario
    level: int


@dataclass(frozen=True, slots=True)
class Asked:
    """A buyer has put a question to this advisor, which gave this answer."""

    query: Query
    answer: Answer | None


@dataclass(frozen=True, slots=True)
class Bought:
    """That buyer has ended its task. The seller is None if it declined."""

    seller: SellerFacts | None


class Behaviour(ABC):  # noqa: B024
    """What sellers' and advisors' behaviours have in common."""

    changes: ClassVar[bool] = True
    """False spares the calls before each round after the first."""

    def renames(self, now: Moment) -> bool:
        """Whether it starts this round under a new name. This is asked first."""
        return False


class SellerBehaviour(Behaviour):
    """How a seller's quality and name change."""

    dishonest: ClassVar[bool] = False
    """Whether its sales count as a dishonest seller's even while its quality is acceptable."""

    dealt: ClassVar[bool] = True
    """Whether the level that it is dealt matters. If not, its group takes no `high_quality`."""

    needs_platform: ClassVar[bool] = False
    """Whether a scenario with this behaviour and no [platform] is refused."""

    @abstractmethod
    def quality(self, level: int, now: Moment) -> int:
        """Its level in this round, given that in the last one (at first, the one it was dealt)."""

    def fake_reviews(self, now: Moment) -> int:
        """How many good reviews it buys in this round, on a platform. This is asked last."""
        return 0


class AdvisorBehaviour(Behaviour):
    """How an advisor answers."""

    @abstractmethod
    def kind(self, now: Moment) -> str:
        """The type that it is in this round, one of `now.rules.types`."""

    def stance(self, seller: SellerFacts, kind: str) -> str:
        """How it speaks of one seller: as one of the types, or with "praise" or "slander"."""
        return kind

    def words(self, query: Query, answer: Answer) -> str:
        """The text of an answer. It is not asked for where a built-in buyer would not read it."""
        return answer.text

    def observe(self, event: Asked | Bought) -> None:
        """Take in what a buyer did. Each buyer then deals with its own copy of this behaviour."""

    def gang_of(self, serial: int) -> int:
        """The gang within its group that the advisor with this serial number belongs to."""
        return 0

    def attack_at(self, now: Moment) -> Attack | None:
        """Its attack in this round, if any. Where it applies, it overrides `kind` and `stance`."""
        return None

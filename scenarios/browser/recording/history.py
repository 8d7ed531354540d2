"""One buyer's history: how its beliefs change, and what its purchases turn out to have been."""

from collections import Counter, deque
from dataclasses import dataclass, replace
from enum import Enum
from itertools import compress

from market import AskAdvisor, AskSeller, Buy, Decline
from market.buyer import Buyer
from scenarios.browser.recording.snapshot import Snapshot

RECENT_TASKS = 50


class TurningPoint(Enum):
    """Each is found by comparing the buyer's beliefs with the hidden truth."""

    # The buyer ordered from a bad seller, whom a liar that it did not suspect had praised.
    FOOLED = "Fooled"
    # A bad seller let it down.
    BURNED = "Burned"
    # It took a real liar for a liar, as it ordered or as goods arrived.
    SPOTS = "Spots a liar"
    # It ordered from a good seller, whom a liar that it suspected had run down.
    TURNS = "Turns the tables"


@dataclass(frozen=True)
class TaskRecord:
    """A finished task."""

    round: int
    satisfied: bool | None  # None if it declined
    utility: float


class BuyerHistory:
    """What is recorded of a buyer after every tick."""

    now: Snapshot

    def __init__(self, buyer: Buyer) -> None:
        self.buyer = buyer
        self.known: set[int] = set()  # the advisors that it has asked, or asked about
        # This is its latest belief about each seller that it has been offered.
        self.seen: dict[int, float] = {}
        self.tasks: deque[TaskRecord] = deque(maxlen=RECENT_TASKS)
        self.firsts: dict[TurningPoint, int] = {}  # the round in which each first happened
        self.begin()

    def begin(self) -> None:
        """A new task."""
        self._heard = 0
        self._look()
        # `before` holds the beliefs of the previous tick.
        self.before = self.now
        self._at_first = self.now.sellers
        # These are the latest turning point of this task, and the liars behind it.
        self.turning_point: TurningPoint | None = None
        self.culprits: list[int] = []

    @property
    def decision(self) -> Buy | Decline | None:
        """How it has ended this task, if it has."""
        actions = self.buyer.actions
        return actions[-1] if actions and isinstance(actions[-1], Buy | Decline) else None

    @property
    def cost(self) -> float:
        """What its questions in this task have cost."""
        return self.buyer.model.rules.cost_of(len(self.buyer.actions) - bool(self.decision))

    @property
    def utility(self) -> float:
        """What this task has earned, once the goods have arrived."""
        assert self.buyer.outcome is not None
        return self.buyer.model.rules.utility(
            self.buyer.outcome.reward, len(self.buyer.actions) - 1
        )

    def note(self, *, acted: bool) -> None:
        """A tick has passed, and the goods have not arrived."""
        self.before = self.now
        if acted and self.decision is None:
            self._look()
        elif acted and isinstance(self.decision, Buy):
            self._note_spotting()
            self._judge_order(self.decision.seller)

    def receive(self) -> None:
        """The goods have arrived. The reasons on show stay those of the decision."""
        buyer, outcome = self.buyer, self.buyer.outcome
        assert outcome is not None
        self.before = self.now
        self._look()
        self.now = replace(self.now, reasons=self.before.reasons)
        self.tasks.append(TaskRecord(buyer.task.round, outcome.satisfied, self.utility))
        if outcome.seller and not outcome.satisfied and not outcome.seller.acceptable:
            self.turning_point = TurningPoint.BURNED
            self.firsts.setdefault(TurningPoint.BURNED, buyer.task.round)
        self._note_spotting()

    def _note_spotting(self) -> None:
        if any(self.now.suspects(name) and self.lies(name) for name in self.known):
            self.firsts.setdefault(TurningPoint.SPOTS, self.buyer.task.round)

    def lies(self, advisor: int) -> bool:
        """Whether an advisor is in truth a liar right now."""
        market = self.buyer.model
        agent = market.advisors.by_name.get(advisor)
        return agent is not None and agent.is_liar(market.sellers, self.buyer.unique_id)

    def _look(self) -> None:
        for query, _ in self.buyer.heard[self._heard :]:
            self.known.add(query.advisor)
            if isinstance(query, AskAdvisor):
                self.known.add(query.other)
        self._heard = len(self.buyer.heard)
        self.now = Snapshot.of(self.buyer, self.known)
        self.seen |= self.now.sellers

    def _judge_order(self, name: int) -> None:
        seller, praise = self.buyer.offered[name], Counter[int]()
        for query, answer in self.buyer.heard:
            if isinstance(query, AskSeller) and query.seller == name and answer:
                praise[query.advisor] += (answer.good > answer.bad) - (answer.good < answer.bad)
        by_name, rules = self.buyer.model.advisors.by_name, self.buyer.model.rules
        false = {"praise", "slander", *compress(rules.types, rules.liars)}
        liars = [
            advisor
            for advisor in sorted(praise)
            if by_name[advisor].stance(seller, (), self.buyer.unique_id) in false
        ]
        if seller.acceptable:
            turning_point = TurningPoint.TURNS
            self.culprits = [a for a in liars if praise[a] < 0 and self.now.suspects(a)]
            if self.now.sellers.get(name, 0) <= self._at_first.get(name, 0):
                # It thinks no better of the seller than before, so it only ignored the liars.
                self.culprits = []
        else:
            turning_point = TurningPoint.FOOLED
            self.culprits = [a for a in liars if praise[a] > 0 and not self.now.suspects(a)]
        if self.culprits and self.now.sellers:
            self.turning_point = turning_point
            self.firsts.setdefault(turning_point, self.buyer.task.round)

"""One buyer's history: its beliefs, and what each answer and each delivery did to them."""

from collections import defaultdict
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from market import Answer, AskSeller, Buy, Decline, Query, Reasons
from market.buyer import Buyer

MOVED = 0.02
"""A smaller change in a chance is not worth pointing out."""


@dataclass(frozen=True)
class Move:
    """A belief about a "seller" or an "advisor", before and after an event."""

    noun: str
    name: int
    before: float
    after: float

    @property
    def rise(self) -> float:
        return self.after - self.before

    @property
    def matters(self) -> bool:
        return abs(self.rise) >= MOVED


def _beliefs_of(buyer: Buyer) -> dict[str, dict[int, float]]:
    """By name, the chance that a "seller" satisfies, and that an "advisor" is a liar."""
    strategy, task = buyer.strategy, buyer.task
    sellers, advisors = strategy.seller_beliefs(task), strategy.advisor_beliefs(task)
    return {"seller": _by_name(task.sellers, sellers), "advisor": _by_name(task.advisors, advisors)}


def _by_name(names: tuple[int, ...], chances: object) -> dict[int, float]:
    """A strategy need state no beliefs."""
    stated = [] if chances is None else np.asarray(chances, float).ravel().tolist()
    return dict(zip(names, stated, strict=False))


class TurningPoint(Enum):
    """Each is found by comparing the buyer's beliefs with the hidden truth."""

    # The buyer ordered from a bad seller, after a liar's praise had raised its belief in it.
    FOOLED = "Fooled"
    # A bad seller let it down.
    BURNED = "Burned"
    # It took a real liar for a liar, as it ordered or as goods arrived.
    SPOTS = "Spots a liar"
    # It ordered from a good seller, after a liar's slander had raised its belief in it.
    TURNS = "Turns the tables"


@dataclass(frozen=True)
class Effect:
    """An answer, and what it did to the buyer's belief about the one whom it concerns."""

    query: Query
    answer: Answer | None
    move: Move | None
    from_liar: bool
    """Whether the advisor was a liar as it spoke. One who bides its time may have turned since."""

    @property
    def rise(self) -> float:
        return self.move.rise if self.move else 0.0


def about(query: Query) -> tuple[str, int]:
    """Whom a question concerns: "seller" or "advisor", and the name."""
    return ("seller", query.seller) if isinstance(query, AskSeller) else ("advisor", query.other)


def tone(answer: Answer | None) -> str:
    """Whether an answer is "good", "bad" or "plain"."""
    if answer is None or answer.good == answer.bad:
        return "plain"
    return "good" if answer.good > answer.bad else "bad"


class BuyerHistory:
    """What is recorded of a buyer. `before` and `now` are its beliefs around its last event."""

    def __init__(self, buyer: Buyer) -> None:
        self.buyer = buyer
        # This is its latest belief about each seller that it has been offered.
        self.seen: dict[int, float] = {}
        # Each turning point maps to the round in which it first happened.
        self.firsts: dict[TurningPoint, int] = {}
        self.begin()

    def begin(self) -> None:
        """A new task. Reports that are broadcast have come all at once, so none has an effect."""
        self.before = self.now = _beliefs_of(self.buyer)
        self.seen |= self.now["seller"]
        self._effects: list[Effect] = []
        self._reasons: Reasons | None = None
        self.latest: Effect | None = None
        """The answer to its last question. Of a survey's, it is the one that did most."""
        self.decisive: Effect | None = None
        """The answer that did most for the seller that it chose. A liar's goes before others."""
        self.turning_point: TurningPoint | None = None

    @property
    def decision(self) -> Buy | Decline | None:
        """How it has ended this task, if it has."""
        actions = self.buyer.actions
        return actions[-1] if actions and isinstance(actions[-1], Buy | Decline) else None

    @property
    def questions(self) -> int:
        """How many it has asked in this task."""
        return len(self.buyer.actions) - bool(self.decision)

    @property
    def utility(self) -> float:
        """What this task has earned, once the goods have arrived."""
        assert self.buyer.outcome is not None
        return self.buyer.model.rules.utility(self.buyer.outcome.reward, self.questions)

    @property
    def reasons(self) -> Reasons:
        """Those for its next action, or else those that it had for its decision."""
        if self._reasons is None:
            buyer, task = self.buyer, self.buyer.task
            # The market counts a question only as the next tick starts, and then in this way.
            task.queries_left = buyer.model.rules.max_queries - self.questions
            reasons = buyer.strategy.explain(task)
            self._reasons = reasons if task.queries_left else replace(reasons, ask=None)
        return self._reasons

    def lies(self, advisor: int) -> bool:
        """Whether an advisor is in truth a liar right now."""
        market = self.buyer.model
        agent = market.advisors.by_name.get(advisor)
        return agent is not None and agent.is_liar(market.sellers, self.buyer.unique_id)

    def move(self, noun: str, name: int) -> Move | None:
        """What the last event did to one belief, if the buyer states it."""
        before, after = self.before[noun].get(name), self.now[noun].get(name)
        return None if before is None or after is None else Move(noun, name, before, after)

    def advisor_moves(self) -> list[Move]:
        """How the last event moved its view of the advisors that it has met, the furthest first."""
        moves = (self.move("advisor", name) for name in sorted(self.buyer.met))
        return sorted((m for m in moves if m and m.matters), key=lambda move: -abs(move.rise))

    def note_action(self, heard: list[tuple[Query, Answer | None]]) -> None:
        """It has asked a question and heard this, or it has decided."""
        self._look()
        self._reasons = None
        effects = [Effect(q, a, self.move(*about(q)), self.lies(q.advisor)) for q, a in heard]
        self._effects += effects
        self.latest = max(effects, key=lambda effect: abs(effect.rise), default=None)
        if self.decision:
            # Its reasons are read now, as the goods will change its beliefs.
            self._reasons = self.reasons
        if isinstance(self.decision, Buy):
            self._note_spotting()
            self._judge_order(self.decision.seller)

    def note_delivery(self) -> None:
        """The goods have arrived."""
        outcome = self.buyer.outcome
        assert outcome is not None
        self._look()
        if outcome.seller and not outcome.satisfied and not outcome.seller.acceptable:
            self._reach(TurningPoint.BURNED)
        self._note_spotting()

    def _look(self) -> None:
        self.before, self.now = self.now, _beliefs_of(self.buyer)
        self.seen |= self.now["seller"]

    def _reach(self, turning_point: TurningPoint) -> None:
        self.turning_point = turning_point
        self.firsts.setdefault(turning_point, self.buyer.task.round)

    def _note_spotting(self) -> None:
        suspicion = self.now["advisor"]
        if any(suspicion.get(name, 0) > 0.5 and self.lies(name) for name in self.buyer.met):
            self.firsts.setdefault(TurningPoint.SPOTS, self.buyer.task.round)

    def _judge_order(self, seller: int) -> None:
        """An answer counts if it raised the seller, and so did that advisor's answers in all."""
        effects = [e for e in self._effects if e.query == AskSeller(e.query.advisor, seller)]
        sway = defaultdict[Query, float](float)
        for effect in effects:
            sway[effect.query] += effect.rise
        helpful = [e for e in effects if min(e.rise, sway[e.query]) >= MOVED]
        good = self.buyer.offered[seller].acceptable
        false = "bad" if good else "good"
        lies = [e for e in helpful if tone(e.answer) == false and e.from_liar]
        self.decisive = max(lies or helpful, key=lambda effect: effect.rise, default=None)
        if lies:
            self._reach(TurningPoint.TURNS if good else TurningPoint.FOOLED)

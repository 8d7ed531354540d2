"""The Mesa agent that carries a strategy through its tasks and keeps it from the hidden truth."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

import mesa
import numpy as np

from market.actions import Action, Answer, AskAdvisor, AskSeller, Buy, Decline, Query, Survey
from market.advice.answers import Key
from market.advice.disclosure import Disclosure
from market.advisors import Advisor, Peer
from market.environment import Environment
from market.population import BuyerGroup
from market.roles import Task
from market.support.errors import InputError
from market.traders import Roster, Seller

_LISTING = attrgetter("name", "group.category", "satisfaction", "acceptable")
# Without slots, attributes that are set after `__init__` cost each agent a large dictionary.
_SET_BY_BEGIN = "advisors", "offer", "task"


@dataclass(slots=True)
class Outcome:
    """How a task ended. The seller and `satisfied` are None if the buyer declined."""

    seller: Seller | None
    satisfied: bool | None
    reward: float
    expected_reward: float  # by the seller's true quality


class Offer:
    """The sellers on offer in a task, with the truth about them. Buyers of one index share it."""

    def __init__(self, sellers: list[Seller], market: Environment, anybody_to_ask: bool) -> None:
        rules, platform = market.rules, market.population.platform
        names, self.categories, chances, acceptable = zip(*map(_LISTING, sellers), strict=True)
        self.names, self.sellers = names, dict(zip(names, sellers, strict=True))
        public = sellers[0].witnesses is not None
        self.witnesses = tuple([seller.witnesses or () for seller in sellers]) if public else None
        self.scores = tuple([seller.score for seller in sellers]) if platform else ()
        self.satisfaction = np.array(chances)
        self.declining = rules.decline_value(not any(acceptable))
        self.ceiling = max(rules.purchase_value(max(chances)), self.declining)
        """The expected utility of the task to a buyer who sees the sellers' qualities."""
        # Under a discount, it may pay to put a loss off by asking.
        if self.ceiling < 0 and anybody_to_ask:
            self.ceiling = max(self.ceiling, rules.utility(self.ceiling, rules.max_queries))
        self.reports: dict[tuple[int, ...], list[tuple[AskSeller, Answer]]] = {}
        """A broadcast, which is drawn once for all the buyers whom the same attackers spare."""


class Buyer(mesa.Agent):
    """A buyer. Buyers with the same `index` in different groups meet the same offers and luck."""

    __slots__ = _SET_BY_BEGIN

    model: Environment
    offer: Offer
    task: Task

    def __init__(
        self, model: Environment, group: BuyerGroup, index: int, serials: Iterator[int]
    ) -> None:
        voice = Peer(model, group.advises, next(serials)) if group.advises else None
        super().__init__(model)
        self.group, self.index, self.voice = group, index, voice
        self.broadcast = model.population.broadcast
        self.met: set[int] = set()  # the advisors that it has heard from or about
        self.offered: dict[int, Seller] = {}
        self.actions: list[Action] = []  # in this task, one for each tick
        self.heard: list[tuple[Query, Answer | None]] = []  # in this task
        self.outcome: Outcome | None = None
        self._repeats: dict[Key, int] = {}
        model.buyer_ids.append(self.unique_id)

        self.strategy, seed = group.strategy(), model.draws.bits("buyer", index)
        self.strategy.join(model.population.briefing(group, model.rounds, seed))

    def begin(self, offer: Offer, advisors: Roster[Advisor], disclosure: Disclosure | None) -> None:
        """Take on this round's task."""
        market, self.advisors = self.model, advisors
        self.offer, self.offered = offer, offer.sellers
        self.actions, self.heard, self.outcome = [], [], None
        self._repeats.clear()
        parties, queries = (offer.names, offer.categories, advisors.names), market.rules.max_queries
        self.task = Task(market.round, *parties, queries, disclosure, offer.scores, offer.witnesses)
        self.strategy.begin(self.task)
        if self.broadcast:
            self._hear_everybody()

    def _hear_everybody(self) -> None:
        """Each report is the answer that a first question would have brought."""
        offer, by_name, listener = self.offer, self.advisors.by_name, self.unique_id
        names = sorted(set().union(*offer.witnesses)) if offer.witnesses else self.advisors.names
        spared_by = tuple([name for name in names if by_name[name].spares(listener)])
        personal = any(by_name[name].observes or by_name[name].takes_sides for name in names)
        if personal or (reports := offer.reports.get(spared_by)) is None:
            occasion = (self.index, self.model.round, 1) if self.model.rules.repeats_inform else ()
            reports = offer.reports[spared_by] = [
                (AskSeller(advisor, name), answer)
                for advisor in names
                for name, seller in offer.sellers.items()
                if (answer := by_name[advisor].on_seller(seller, occasion, listener, survey=False))
            ]
        if self.voice:
            reports = [report for report in reports if report[0].advisor != self.voice.name]
        if (reads := self.group.reads) or personal:
            reports = [(q, by_name[q.advisor].say(q, a, listener, reads) or a) for q, a in reports]
        self.heard += reports
        self.met.update([query.advisor for query, _ in reports])
        self.strategy.hear_reports(tuple(reports))

    def step(self) -> None:
        """Take the strategy's next action. A decision ends the buyer's part in the round."""
        queries_left = self.model.rules.max_queries - len(self.actions)
        self.task.queries_left = queries_left
        action = self.strategy.act(self.task)
        if queries_left == 0 and not isinstance(action, Buy | Decline):
            action = self.strategy.decide(self.task)
        self.actions.append(action)
        match action:
            case AskSeller():
                self._ask_about_seller(action)
            case Buy():
                self._seller(action.seller)
                self.model.undecided.remove(self)
            case AskAdvisor(advisor, other) if advisor != other:
                speaker, about = self._advisor(advisor), self._advisor(other)
                occasion = self._occasion(("advisor", advisor, other))
                if answer := speaker.on_advisor(about, occasion, self.unique_id):
                    self.met.update((advisor, other))
                self._hear(speaker, action, answer)
            case Survey(advisor):
                for seller in self.offered:
                    self._ask_about_seller(AskSeller(advisor, seller), survey=True)
            case Decline():
                self.model.undecided.remove(self)
            case AskAdvisor():
                raise self._illegal("but an advisor is never asked about itself")
            case _:
                raise self._illegal("which is not AskSeller, AskAdvisor, Survey, Buy or Decline")

    def receive(self) -> None:
        """Take delivery, or bear the cost of declining, and learn from it."""
        market, decision = self.model, self.actions[-1]
        rules = market.rules
        if isinstance(decision, Buy):
            seller = self.offered[decision.seller]
            luck = market.draws.uniform("purchase", self.index, market.round, int(decision.seller))
            satisfied = luck < seller.satisfaction
            reward = rules.satisfied if satisfied else rules.unsatisfied
            expected = rules.purchase_value(seller.satisfaction)
            self.outcome = Outcome(seller, satisfied, reward, expected)
            self.strategy.learn(decision.seller, satisfied)
            heard = [q for q, answer in self.heard if answer and isinstance(q, AskSeller)]
            for name in {query.advisor for query in heard if query.seller == decision.seller}:
                self.advisors.by_name[name].relied[self.unique_id] += 1
            if self.voice:
                self.voice.remember(seller, satisfied)
        else:
            self.outcome = Outcome(None, None, self.offer.declining, self.offer.declining)
        if market.memories:  # Only advisors that observe have any.
            for name in dict.fromkeys(query.advisor for query, _ in self.heard):
                self.advisors.by_name[name].note_decision(self.unique_id, self.outcome.seller)

    def _ask_about_seller(self, query: AskSeller, survey: bool = False) -> None:
        advisor, seller = self._advisor(query.advisor), self._seller(query.seller)
        occasion = self._occasion((query.advisor, query.seller))
        answer = advisor.on_seller(seller, occasion, self.unique_id, survey)
        if advisor is self.voice:
            answer = None
        if answer:
            self.met.add(query.advisor)
        self._hear(advisor, query, answer)

    def _hear(self, advisor: Advisor, query: Query, answer: Answer | None) -> None:
        if advisor.observes or self.group.reads:
            answer = advisor.say(query, answer, self.unique_id, self.group.reads)
        self.heard.append((query, answer))
        self.strategy.hear(query, answer)

    def _occasion(self, question: Key) -> Key:
        """What sets this asking apart from others like it: nothing, if answers repeat."""
        if not self.model.rules.repeats_inform:
            return ()
        repeat = self._repeats[question] = self._repeats.get(question, 0) + 1
        return self.index, self.model.round, repeat

    def _seller(self, name: int) -> Seller:
        if name not in self.offered:
            raise self._illegal(f"but the sellers on offer are {list(self.offered)}")
        return self.offered[name]

    def _advisor(self, name: int) -> Advisor:
        if (advisor := self.advisors.by_name.get(name)) is None:
            raise self._illegal(f"but {name!r} is not one of the task's advisors")
        return advisor

    def _illegal(self, reason: str) -> InputError:
        return InputError(f"buyer '{self.group.label}' chose {self.actions[-1]!r}, {reason}")

"""What `adaptive` believes: it turns answers into entries, and the particles into chances."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from math import log

import numpy as np

from agents.adaptive.forecast import Openings, Present, possible_answers
from agents.adaptive.replies import Replies
from agents.adaptive.roster import Roster
from agents.adaptive.smc.evidence import NOBODY, OTHER, SPEAKER, Evidence
from agents.adaptive.smc.likelihood import filter_sellers, roles_now
from agents.adaptive.smc.mixes import COHORTS
from agents.adaptive.smc.model import CATEGORIES, HAZARD, TURNCOATS, WINDOW, model_for
from agents.adaptive.smc.sampler import SLOTS, Sampler
from agents.beliefs.filters import Memory
from agents.beliefs.history import QueryHistory
from market import Answer, AskAdvisor, AskSeller, Briefing, Query, Task
from market.support.arrays import Floats, Indices

# A report counts for at most this many purchases.
_LONGEST_REPORT = 30
# It takes in about this many reports of a broadcast.
_REPORTS_HEARD = 80
# A seller whose evidence has expired is remembered as by at most this many purchases.
_MOST_RECALLED = 4
# An advisor whose reliability is below this counts as a liar, and not as one who guesses.
_LIAR_BELOW = -0.1
# A final answer may be asked for again once it is stale, and is then news with this chance.
_NEWS_AGAIN = 0.3
# The particles move when their effective share falls below this. They also move after a
# purchase with a surprising outcome, and at least once in so many rounds.
_MOVE_BELOW, _MOST_CALM_ROUNDS = 0.5, 12


class CommunityBelief:
    """Keeps the evidence, the particles that explain it, and their beliefs about this task."""

    sellers: Floats  # [offer, state, particle]
    roles: Indices  # [slot, particle]: the community as which the advisor acts now
    task: Task

    def __init__(self, briefing: Briefing, memory: Memory, count: int, least_hazard: float) -> None:
        self._briefing, self._memory, self._count = briefing, memory, count
        self.rules, self._verdicts = briefing.rules, briefing.rules.about_sellers.shape[2]
        self.model = model_for(self.rules, least_hazard)
        self._width = max(len(self.model.chances), len(self.model.references))
        self.events = 0
        """How many tasks, answers and purchases it has been told of."""
        self._forget()

    def _forget(self) -> None:
        random = self._briefing.random
        self.history, self.replies = QueryHistory(self._briefing), Replies(self.rules)
        self.sampler = Sampler(self.model, self._count, random.getrandbits(64))
        self.roster, self.evidence = Roster(random.getrandbits(32)), Evidence(self._width)
        self._category_numbers: dict[str, int] = {}
        # These are the slots of the advisors with new evidence in this task.
        self._heard: set[int] = set()
        # Each seller has its net number of purchases that satisfied, and the round of the last.
        self._last_known: dict[int, tuple[int, int]] = {}
        self._next_move = _MOST_CALM_ROUNDS

    @property
    def hazard(self) -> float:
        """The chance in a round that a seller's state is drawn anew."""
        kept = self.model.survival[1].take(self.sampler.particles.traits[HAZARD])
        return 1 - float(kept @ self.sampler.weights)

    def begin(self, task: Task) -> None:
        if self._memory == "none":
            self._forget()
        self.events += 1
        self.task, numbers = task, self._category_numbers
        self._offers = {name: offer for offer, name in enumerate(task.sellers)}
        self._categories = [
            numbers.setdefault(name, min(len(numbers), CATEGORIES - 1)) for name in task.categories
        ]
        # A question may be put again at the latest when its answer has left the evidence.
        change = 0 if self.rules.repeats_inform else max(self.hazard, log(2) / WINDOW)
        self.history.begin(task, change)
        self.roster.follow(task)
        self.sampler.advance(sorted(self._heard), min(len(numbers), CATEGORIES), task.round)
        self._heard.clear()
        self._outdate()
        if self.evidence.expire(task.round):
            for slot in {*self.roster.slots.values()} - self.evidence.advisors():
                self.roster.release(slot)
        self._recall_sellers()
        due = task.round >= self._next_move or self.sampler.effective_share < _MOVE_BELOW
        if due and len(self.evidence.entries):
            self.move()
        else:
            self._filter()

    def _recall_sellers(self) -> None:
        """Where all the evidence about a seller has expired, its net purchases stand in for it.

        Expired answers are not recalled, as they would vouch for the advisors who gave them.
        """
        now = self.task.round
        for name in self.task.sellers:
            net, when = self._last_known.get(name, (0, 0))
            if net and not range(*self.evidence.about(name)):
                key = self._key(name, NOBODY, min(now - when, WINDOW // 2))
                self.evidence.add(key, self._purchases(net > 0, abs(net)))

    def observe_answer(self, query: Query, answer: Answer | None) -> None:
        self._take_in(query, answer)
        if self.sampler.effective_share < _MOVE_BELOW:
            self.move()

    def observe_reports(self, reports: Sequence[tuple[AskSeller, Answer]]) -> None:
        """Take in a broadcast. Of a large one, it hears only the most reliable advisors."""
        size, roster = (abs(self.reliabilities()) @ self.sampler.weights).tolist(), self.roster
        by_seller: dict[int, list[tuple[AskSeller, Answer]]] = defaultdict(list)
        for report in sorted(reports, key=lambda each: -size[roster.stand_in(each[0].advisor)]):
            by_seller[report[0].seller].append(report)
        for heard in by_seller.values():
            for query, answer in heard[: max(_REPORTS_HEARD // len(by_seller), 2)]:
                self._take_in(query, answer)
        if self.sampler.effective_share < _MOVE_BELOW:
            self.move()

    def _take_in(self, query: Query, answer: Answer | None) -> None:
        self.events += 1
        if self.history.is_spent(query):
            return
        if isinstance(query, AskSeller):
            self.replies.note(query, answer)
        if self.history.is_final(answer):
            self.__dict__.pop("openings", None)
        if query.advisor not in self.roster.slots:
            self.roster.pass_over()
        if not (news := self.history.news(query, answer)):
            return
        speaker, counts, now = self._meet(query.advisor), self._counts(news), self.task.round
        fixed = self.history.is_final(answer) and not self._briefing.reports_grow
        if isinstance(query, AskAdvisor):
            key = NOBODY, 0, now, speaker, self._meet(query.other)
            self.sampler.observe(self.evidence.add(key, counts), self.sellers[0], now)
        elif fixed and self.evidence.withdraw(query.seller, speaker, counts):
            # This is the very answer that it had before, so only its date changes.
            self.evidence.add(self._key(query.seller, speaker), counts)
            self._filter()
        else:
            self._add(query.seller, speaker, counts)

    def observe_outcome(self, seller: int, satisfied: bool) -> None:
        surprising = satisfied != (self.satisfaction()[self._offers[seller]] > 0.5)
        self.sampler.count_purchase(satisfied, surprising)
        if surprising:
            self._next_move = 0
        self._add(seller, NOBODY, self._purchases(satisfied, 1))
        net = self._last_known.get(seller, (0, 0))[0] + (1 if satisfied else -1)
        self._last_known[seller] = min(max(net, -_MOST_RECALLED), _MOST_RECALLED), self.task.round
        self.events += 1

    def _purchases(self, satisfied: bool, number: int) -> list[int]:
        """The count of each symbol of `seller_tables`, for so many of the buyer's own purchases."""
        counts = [0] * self._width
        counts[self._verdicts + 2 + satisfied] = number
        return counts

    def _counts(self, answer: Answer) -> list[int]:
        counts, first = [0] * self._width, self._verdicts
        if answer.says is not None:
            counts[answer.says] = 1
        else:
            scale = min(1, _LONGEST_REPORT / max(answer.good + answer.bad, 1))
            counts[first : first + 2] = round(scale * answer.bad), round(scale * answer.good)
        return counts

    def _key(self, seller: int, speaker: int, age: int = 0) -> tuple[int, ...]:
        category = self._categories[self._offers[seller]]
        return seller, category, self.task.round - age, speaker, NOBODY

    def _add(self, seller: int, speaker: int, counts: list[int]) -> None:
        entry = self.evidence.add(self._key(seller, speaker), counts)
        self.sampler.observe(entry, self.sellers[self._offers[seller]], self.task.round)

    def _meet(self, name: int) -> int:
        """The slot of an advisor that has just been heard from or about."""
        roster = self.roster
        if name not in roster.slots:
            if len(roster.slots) + len(COHORTS) == SLOTS:
                roster.release(slot := next(iter(roster.slots.values())))
                self.evidence.drop((self.evidence.entries[:, [SPEAKER, OTHER]] == slot).any(axis=1))
            self.sampler.admit(roster.admit(name), roster.cohort(name), roster.cohorts)
            self.roles = roles_now(self.sampler.particles, len(roster.names), self.task.round)
            self._outdate()
        roster.slots[name] = slot = roster.slots.pop(name)
        self._heard.add(slot)
        return slot

    def move(self) -> None:
        """Renew the particles."""
        now = self.task.round
        self.sampler.move(self.evidence.entries, self.roster.cohorts, now)
        self._next_move = now + _MOST_CALM_ROUNDS
        self._filter()

    def _filter(self) -> None:
        """Work the beliefs about this task out again."""
        particles, now, evidence = self.sampler.particles, self.task.round, self.evidence
        sellers = zip(self._categories, self.task.sellers, strict=True)
        offers = np.array([(category, *evidence.about(name)) for category, name in sellers])
        self.sellers = filter_sellers(offers, evidence.entries, particles, self.model, now)
        self.roles = roles_now(particles, len(self.roster.names), now)

    def _outdate(self) -> None:
        """Have the cached properties worked out again when they are next read."""
        self.__dict__.pop("openings", None)
        self.__dict__.pop("prospects", None)

    @property
    def present(self) -> Present:
        sampler = self.sampler
        return Present(sampler.weights, self.sellers, self.roles, sampler.particles.traits)

    @cached_property
    def openings(self) -> Openings:
        task, roster = self.task, self.roster
        spent = [self.history.on_sellers.get(name, ()) for name in task.sellers]
        replies = self.replies.chances(task.sellers, roster.names)
        again = 1.0 if self.rules.repeats_inform and not self.replies.report_size else _NEWS_AGAIN
        answers = possible_answers(self._verdicts, self.replies.report_size)
        voices = roster.voices(task, spent)
        return Openings(np.array(task.sellers), voices, replies, again, *answers)

    @cached_property
    def prospects(self) -> Floats:
        return self.roster.prospects()

    def levels(self) -> Floats:
        """[offer, level]: the chances, over all particles."""
        states, levels = self.sellers @ self.sampler.weights, len(self.rules.levels)
        return states[:, :levels] + states[:, levels:]

    def satisfaction(self) -> Floats:
        return self.levels() @ self.rules.satisfaction

    def conducts(self) -> Indices:
        """[slot, particle]: how each advisor speaks of sellers in this round."""
        return self.sampler.particles.traits[self.roles, np.arange(self._count)]

    def reliabilities(self) -> Floats:
        """[slot, particle]: from 1 for an advisor who is honest now to −1 for a liar."""
        return self.model.reliability.take(self.conducts())

    def liar_chances(self, advisors: Sequence[int]) -> Floats:
        """A liar is an attacker who is not resting, or one who speaks better of worse sellers."""
        lies = (self.roles <= TURNCOATS) | (self.reliabilities() < _LIAR_BELOW)
        slots = [*map(self.roster.stand_in, advisors)]
        return (lies @ self.sampler.weights).take(slots).clip(0, 1)

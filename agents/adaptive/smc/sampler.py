"""The `adaptive` buyer's belief: advisors' types are sampled, and sellers' states summed out."""

from collections.abc import Sequence

import numpy as np

from agents.adaptive.smc.advisor_types import ON_ADVISORS, ON_SELLERS, SEEN_AS, types_for
from agents.adaptive.smc.channel import Said
from agents.adaptive.smc.evidence import NOBODY, Key, Observations
from agents.adaptive.smc.likelihood import filter_sellers
from agents.adaptive.smc.particles import SLOTS, Particles
from agents.adaptive.smc.replies import Replies
from agents.adaptive.smc.roster import AdvisorSlots
from agents.adaptive.smc.seller_change import SellerChange
from agents.adaptive.smc.seller_shares import SellerCategories, SellerShares
from agents.adaptive.smc.stereotypes import NEWCOMERS, model_weights
from agents.beliefs.filters import Memory
from agents.beliefs.history import QueryHistory
from market import Answer, AskAdvisor, AskSeller, Briefing, Query, Task
from market.support.arrays import Floats, Floats32, Ints

RELIABILITY, MAGNITUDE, LIAR = range(3)
"""The statistics of an advisor: its reliability r, then |r|, and whether it is a liar."""

_JUMPS_IN_A_FULL_MOVE = 3
# A short move sweeps this many advisors in turn, besides the strangers and those just heard.
_IN_TURN = 2
# Further answers to one question in a task are ignored, as the stance is known by then.
_MOST_REPEATS = 100
# Within a task, it moves once the effective sample size falls below this share of the particles.
_MOVE_BELOW = 0.5


class Sampler:
    """Keeps the evidence, the particles that explain it, and their beliefs about this task."""

    sellers: Floats32  # [offer, state, particle]
    weights: Floats32  # [particle]
    levels: Floats  # [offer, level], over all particles
    means: Floats32  # [statistic, slot], over all particles
    _states: Floats  # [offer, state], over all particles
    _first_states: Floats  # the same as the task began
    _offers: dict[int, int]  # by name
    _round: int

    def __init__(
        self, briefing: Briefing, memory: Memory, count: int, seller_change: float
    ) -> None:
        self._briefing, self._memory, self._count = briefing, memory, count
        self._seller_change = seller_change
        self.rules = briefing.rules
        self.types = types = types_for(self.rules)
        self._shares = SellerShares(self.rules, types.states)
        # By [trait or statistic, each type while off and then each while on].
        self._traits = np.hstack([0 * types.arrays.traits, types.arrays.traits])
        statistics = types.reliability, abs(types.reliability), types.liars
        self._statistics = np.array(statistics).reshape(3, -1)
        self.traits = np.zeros((3, SLOTS, count), np.uint8)
        """[trait, slot, particle] in this round."""
        self.statistics = np.zeros((3, SLOTS, count), np.float32)
        """[statistic, slot, particle] in this round."""
        self.said: dict[Query, Said] = {}
        """The answers in this task."""
        self._no_entries = Observations(1, 1).entries(0)
        self._forget()

    def _forget(self) -> None:
        types, random = self.types, self._briefing.random
        self.history, self.replies = QueryHistory(self._briefing), Replies(self.rules)
        self.particles = Particles(types, self._shares, self._count, random.getrandbits(64))
        self.roster = AdvisorSlots(random.getrandbits(32))
        self.change = SellerChange(self._seller_change, self._shares.grid[0])
        shapes = types.on_sellers.praise.shape, types.on_advisors.praise.shape
        self.evidence = Observations(*np.max(shapes, axis=0))
        self._categories = SellerCategories()
        self._heard: set[int] = set()  # the slots with evidence since the last move
        self._looked_into: set[int] = set()  # the sellers with evidence in this task
        self._calm = False  # whether the last thing that happened was a purchase that satisfied

    def begin(self, task: Task) -> None:
        if self._memory == "none":
            self._forget()
        for name in sorted(self._looked_into):
            offer = self._offers[name]
            self.change.note(name, self._first_states[offer], self._states[offer], self._round)
        self._round, self._looked_into, self.said = task.round, set(), {}
        self._offers = {name: offer for offer, name in enumerate(task.sellers)}
        self._category = self._categories.of(task)
        self.change.advance()
        self.history.begin(task, self.change.hazard)
        self.evidence.expire(task.round)
        self.particles.advance(len(self._categories))
        for name in self.roster.follow(task):
            self._release(name)
        for name in self.roster.slots.keys() - self.roster.present.keys():
            self.particles.cohorts[self.roster.slots[name]] = NEWCOMERS  # who come and go
        self._admit_strangers()
        self._recall_sellers()
        self._move()
        self._first_states, self._calm = self._states, False

    def observe_answer(self, query: Query, answer: Answer | None) -> None:
        if self.history.is_spent(query):
            return
        if isinstance(query, AskSeller):
            self.replies.note(query, answer)
        news, speaker = self.history.news(query, answer), self._meet(query.advisor)
        if news:
            self._hear(query, news, speaker)
        self._admit_strangers()
        if self.particles.effective_share < _MOVE_BELOW:
            self._move()
        else:
            self._summarise()

    def observe_outcome(self, seller: int, satisfied: bool) -> None:
        table = self.rules.outcome_likelihood(satisfied)[self.types.states.levels, None] + 1e-4
        table = (table / table.max()).astype(np.float32)
        self._update_seller(seller, table)
        self.evidence.put(self._key(NOBODY, seller), table)
        self._calm = satisfied
        self._summarise()

    def satisfaction(self) -> Floats:
        return self.levels @ self.rules.satisfaction

    def liar_chances(self, advisors: Sequence[int]) -> Floats:
        chances = self.means[LIAR].clip(0, 1).tolist()
        usual = float(self.types.arrays.prior @ self.types.liars[1])
        slots = map(self.roster.stand_in, advisors)
        return np.array([usual if slot is None else chances[slot] for slot in slots])

    def witness_for(self, advisor: int, seller: int) -> int | None:
        """This advisor, if it is an unheard witness. A stranger stands for any other such."""
        unheard = self.history.unheard(seller)
        if advisor in unheard:
            return advisor
        others = unheard if advisor in self.roster.strangers.values() else ()
        return min(others, key=self.roster.slots.__contains__, default=None)

    def stranger_weights(self) -> dict[str, float]:
        """How much each model of the hierarchy counts in the prior of an unknown advisor."""
        weights = model_weights(*self.particles.cohort_sizes)
        return {model: weight for model, weight in weights.items() if weight}

    def _key(self, speaker: int, seller: int) -> Key:
        category = self._category[self._offers[seller]]
        return Key(speaker, NOBODY, seller, category, self._round)

    def _hear(self, query: Query, answer: Answer, speaker: int) -> None:
        other = self._meet(query.other) if isinstance(query, AskAdvisor) else NOBODY
        channel = self.types.on_sellers if other == NOBODY else self.types.on_advisors
        before = self.said.get(query, ())
        if len(before) == _MOST_REPEATS:
            return
        self.said[query] = said = (*before, answer)
        table = channel.after(said).likelihood
        ratio = table / channel.after(before).likelihood
        if isinstance(query, AskSeller):
            key = self._key(speaker, query.seller)
            if self.history.is_final(answer) and not self._briefing.reports_grow:
                self.evidence.drop_pair(speaker, query.seller)  # this answer replaces that one
            self._update_seller(query.seller, ratio.take(self.traits[ON_SELLERS, speaker], axis=1))
        else:
            key = Key(speaker, other, NOBODY, 0, self._round)
            seen, speaks = self.traits[SEEN_AS, other], self.traits[ON_ADVISORS, speaker]
            self.particles.reweigh(ratio[seen, speaks])
        self.evidence.put(key, table, again=bool(before))

    def _update_seller(self, name: int, likelihood: Floats32) -> None:
        """Bayes' rule, by a likelihood [state, particle or 1]."""
        self._looked_into.add(name)
        belief = self.sellers[self._offers[name]]
        joint = belief * likelihood
        chances = joint.sum(axis=0)
        belief[:] = joint / chances + 1e-15
        self.particles.reweigh(chances)

    def _recall_sellers(self) -> None:
        """Where all the evidence about a seller has expired, its last belief stands in for that."""
        kept, priors = set(self.evidence.sellers.tolist()), self.particles.seller_priors
        for name, offer in self._offers.items():
            if name not in kept and (belief := self.change.recall(name, self._round)) is not None:
                ratio = belief / (priors[self._category[offer]] @ self.particles.weights)
                self.evidence.put(self._key(NOBODY, name), ratio[:, None] / ratio.max())

    def _move(self) -> None:
        """Renew the particles, and work the beliefs about this task's sellers out again."""
        particles, chain = self.particles, self.change.chain
        entries = self.evidence.entries(self._round)
        particles.move(entries, chain, *self._effort())
        self._heard.clear()
        offers, about = (self.evidence.sellers == np.array([*self._offers])[:, None]).nonzero()
        firsts = np.full(len(self._offers), NOBODY)
        firsts[offers[::-1]] = about[::-1]
        self.sellers = particles.seller_priors[self._category]
        filter_sellers(self.sellers, firsts, particles.messages(entries, about), entries, chain)
        self._describe(slice(max(self.roster.slots.values(), default=0) + 1))
        self._summarise()

    def _effort(self) -> tuple[Ints, int]:
        """The slots to sweep and the jumps to try: few, while everything goes as expected."""
        slots = sorted(self.roster.slots.values())
        if self.particles.degenerate or not self._calm:
            return np.array(slots, np.int64), _JUMPS_IN_A_FULL_MOVE
        due = self._heard.union(self.roster.slots[n] for n in self.roster.strangers.values())
        turn = self._round * _IN_TURN
        slots = [s for i, s in enumerate(slots) if s in due or (i - turn) % len(slots) < _IN_TURN]
        return np.array(slots, np.int64), self._round % 2

    def _describe(self, slots: int | slice) -> None:
        types, paths, _ = self.particles.advisors
        columns = types[slots] + (paths[slots] & 1) * len(self.types.kinds)
        self.traits[:, slots] = self._traits.take(columns, axis=1)
        self.statistics[:, slots] = self._statistics.take(columns, axis=1)

    def _summarise(self) -> None:
        self.weights = self.particles.weights.astype(np.float32)
        states = (self.sellers @ self.weights).astype(float)
        self._states = states / states.sum(axis=1, keepdims=True)
        self.levels = self._states @ self.types.states.of_level.T
        self.means = self.statistics @ self.weights

    def _meet(self, name: int) -> int:
        """The slot of an advisor that has just been asked, or asked about."""
        if name not in self.roster.slots:
            self._admit(name)
        self.roster.meet(name)
        self._heard.add(slot := self.roster.slots[name])
        return slot

    def _admit_strangers(self) -> None:
        for name in self.roster.choose_strangers():
            self._admit(name)

    def _admit(self, name: int) -> None:
        roster, particles = self.roster, self.particles
        if len(roster.slots) == SLOTS:
            self._release(roster.least_useful(self.means[MAGNITUDE]))
        slot = int(particles.cohorts.argmin())
        roster.take(name, slot)
        particles.admit(slot, roster.cohort(name), self._no_entries, self.change.chain)
        self._describe(slot)

    def _release(self, name: int) -> None:
        slot = self.roster.release(name)
        self.evidence.drop_advisor(slot)
        self.particles.cohorts[slot] = NOBODY
        for query in [*self.said]:
            if name == query.advisor or (isinstance(query, AskAdvisor) and name == query.other):
                del self.said[query]

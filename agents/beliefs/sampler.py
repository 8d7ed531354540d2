"""The `adaptive` buyer's belief: advisors' types are sampled, and sellers' levels summed out."""

from collections.abc import Sequence

import numpy as np

from agents.beliefs.advisor_types import ON_ADVISORS, ON_SELLERS, SEEN_AS, types_for
from agents.beliefs.channel import Said
from agents.beliefs.evidence import NOBODY, Evidence
from agents.beliefs.filters import Memory
from agents.beliefs.history import QueryHistory
from agents.beliefs.likelihood import filter_sellers
from agents.beliefs.particles import SLOTS, Particles
from agents.beliefs.roster import AdvisorSlots
from agents.beliefs.seller_change import SellerChange
from agents.beliefs.stereotypes import SellerCategories, SellerShares, model_weights
from market import Answer, AskAdvisor, AskSeller, Briefing, Query, Task
from market.arrays import Floats, Floats32

MOVE_BELOW = 0.45  # the effective sample size, as a share, at which it moves within a task


class Sampler:
    """Keeps the evidence, the particles that explain it, and their beliefs about this task."""

    sellers: Floats32
    """[offer, level, particle]."""
    levels: Floats
    """[offer, level], over all particles."""
    _first_levels: Floats  # as the task began
    _round: int

    def __init__(
        self, briefing: Briefing, memory: Memory, count: int, seller_change: float
    ) -> None:
        self._briefing, self._memory, self._count = briefing, memory, count
        self._seller_change = seller_change
        self.rules, self.types = briefing.rules, types_for(briefing.rules)
        self._shares = SellerShares(self.rules)
        types, off = self.types, np.zeros_like(self.types.arrays.traits)
        self._traits = np.hstack([off, types.arrays.traits])
        self._figures = np.array([types.reliability, abs(types.reliability), types.liars]).reshape(
            3, -1
        )
        self._forget()

    def _forget(self) -> None:
        types, random = self.types, self._briefing.random
        self.history = QueryHistory(self._briefing)
        self.particles = Particles(types, self._shares, self._count, random.getrandbits(64))
        self.roster = AdvisorSlots(random.getrandbits(32))
        self.change = SellerChange(self._seller_change, self._shares.grid[0])
        shapes = types.on_sellers.praise.shape, types.on_advisors.praise.shape
        self.evidence = Evidence(*np.max(shapes, axis=0))
        self._nothing = Evidence(1, 1).entries(0)
        self._categories = SellerCategories()
        self.said: dict[Query, Said] = {}
        """The answers in this task."""
        self._touched: dict[int, int] = {}  # offers that there is evidence about, by name
        self.traits = np.zeros((3, SLOTS, self._count), np.uint8)
        """[trait, slot, particle] in this round."""
        self.figures = np.zeros((3, SLOTS, self._count), np.float32)
        """[(reliability, its size, whether a liar), slot, particle] in this round."""

    def begin(self, task: Task) -> None:
        if self._memory == "none":
            self._forget()
        for name, offer in self._touched.items():
            self.change.note(name, self._first_levels[offer], self.levels[offer], self._round)
        self._round, self._touched, self.said = task.round, {}, {}
        self.offers = {name: offer for offer, name in enumerate(task.sellers)}
        self._category = self._categories.of(task)
        self.change.advance()
        self.history.begin(task, self.change.hazard)
        self.evidence.drop(self.evidence.expiring(task.round))
        self.particles.advance()
        for name in self.roster.follow(task):
            self._release(name)
        for name in self.roster.choose_strangers():
            self._admit(name)
        self._recall_sellers()
        self._move()
        self._first_levels = self.levels

    def _recall_sellers(self) -> None:
        """Where all the evidence about a seller has expired, its last belief stands in for that."""
        kept, priors = set(self.evidence.columns[2].tolist()), self.particles.seller_priors
        for name, offer in self.offers.items():
            if name not in kept and (belief := self.change.recall(name, self._round)) is not None:
                ratio = belief / (
                    priors[min(self._category[offer], len(priors) - 1)] @ self.particles.weights
                )
                self.evidence.put(self._key(NOBODY, name), ratio[:, None] / ratio.max(), False)

    def _key(self, speaker: int, seller: int) -> tuple[int, int, int, int, int]:
        return speaker, NOBODY, seller, self._category[self.offers[seller]], self._round

    def _move(self) -> None:
        particles, entries, chain = (
            self.particles,
            self.evidence.entries(self._round),
            self.change.chain,
        )
        categories = len(self._categories)
        missing = categories - len(particles.seller_priors)
        if missing:
            particles.seller_priors = np.concatenate(
                [particles.seller_priors, *[particles.seller_priors[:1]] * missing]
            )
        particles.move(entries, chain, categories)
        about = self.evidence.columns[2] == np.array(list(self.offers))[:, None]  # [offer, entry]
        firsts = (
            np.where(about.any(axis=1), about.argmax(axis=1), NOBODY)
            if about.size
            else np.full(len(about), NOBODY)
        )
        self.sellers = particles.seller_priors[self._category]
        messages = particles.messages(entries, np.flatnonzero(about.any(axis=0)))
        filter_sellers(self.sellers, firsts, messages, entries, chain)
        self._describe(slice(max(self.roster.slots.values(), default=0) + 1))
        self._summarise()

    def _describe(self, slots: int | slice) -> None:
        types, paths, _ = self.particles.advisors
        states = types[slots] + (paths[slots] & 1) * len(self.types.names)
        self.traits[:, slots] = self._traits.take(states, axis=1)
        self.figures[:, slots] = self._figures.take(states, axis=1)

    def _summarise(self) -> None:
        self.weights = self.particles.weights.astype(np.float32)
        levels = (self.sellers @ self.weights).astype(float)
        self.levels = levels / levels.sum(axis=1, keepdims=True)
        self.means = self.figures @ self.weights
        """[figure, slot]."""

    def _admit(self, name: int) -> None:
        roster, particles = self.roster, self.particles
        if len(roster.slots) == SLOTS:  # those who left go first, and then the least useful
            older = [n for n in list(roster.slots)[:-4] if n not in roster.strangers.values()]
            self._release(
                min(older, key=lambda n: n in roster.present and self.means[1, roster.slots[n]])
            )
        slot = int(particles.cohorts.argmin())
        roster.take(name, slot)
        particles.admit(slot, roster.cohort(name), self._nothing, self.change.chain)
        self._describe(slot)

    def _release(self, name: int) -> None:
        slot = self.roster.release(name)
        self.evidence.drop((self.evidence.columns[:2] == slot).any(axis=0))
        self.particles.cohorts[slot] = NOBODY
        self.said = {
            q: said
            for q, said in self.said.items()
            if name not in (q.advisor, getattr(q, "other", None))
        }

    def _slot(self, name: int) -> int:
        """The slot of an advisor that has just been asked, or asked about."""
        if name not in self.roster.slots:
            self._admit(name)
        self.roster.meet(name)
        return self.roster.slots[name]

    def observe_answer(self, query: Query, answer: Answer | None) -> None:
        if self.history.is_spent(query):
            return
        news, speaker = self.history.news(query, answer), self._slot(query.advisor)
        if news:
            self._hear(query, news, speaker)
        for name in self.roster.choose_strangers():
            self._admit(name)
        if self.particles.effective_share < MOVE_BELOW:
            self._move()
        else:
            self._summarise()

    def _hear(self, query: Query, answer: Answer, speaker: int) -> None:
        other = self._slot(query.other) if isinstance(query, AskAdvisor) else NOBODY
        channel = self.types.on_sellers if other == NOBODY else self.types.on_advisors
        before = self.said.get(query, ())
        self.said[query] = said = (*before, answer)
        table = channel.after(said).likelihood
        ratio = table / channel.after(before).likelihood
        if isinstance(query, AskSeller):
            key = self._key(speaker, query.seller)
            if self.history.is_final(answer) and not self._briefing.reports_grow:
                columns = (
                    self.evidence.columns
                )  # an earlier answer was this same one, or is outdated
                self.evidence.drop((columns[0] == speaker) & (columns[2] == query.seller))
            self._update_seller(query.seller, ratio.take(self.traits[ON_SELLERS, speaker], axis=1))
        else:
            key = speaker, other, NOBODY, 0, self._round
            self.particles.reweigh(
                ratio[self.traits[SEEN_AS, other], self.traits[ON_ADVISORS, speaker]]
            )
        self.evidence.put(key, table, bool(before))

    def _update_seller(self, name: int, likelihood: Floats32) -> None:
        """Bayes' rule, by a likelihood [level, particle or 1]."""
        self._touched[name] = offer = self.offers[name]
        joint = self.sellers[offer] * likelihood
        chances = joint.sum(axis=0)
        self.sellers[offer] = joint / chances + 1e-15
        self.particles.reweigh(chances)

    def observe_outcome(self, seller: int, satisfied: bool) -> None:
        table = self.rules.outcome_likelihood(satisfied)[:, None] + 1e-4
        self._update_seller(seller, table / table.max())
        self.evidence.put(self._key(NOBODY, seller), table / table.max(), False)
        self._summarise()

    def stranger_weights(self) -> dict[str, float]:
        """How much each model of the hierarchy counts in the prior of an unknown advisor."""
        weights = model_weights(*self.particles.cohort_sizes)
        return {model: weight for model, weight in weights.items() if weight}

    def satisfaction(self) -> Floats:
        return self.levels @ self.rules.satisfaction

    def liar_chances(self, advisors: Sequence[int]) -> Floats:
        roster, chances = self.roster, self.means[2].clip(0, 1).tolist()
        usual = float(self.types.arrays.prior @ self.types.liars[1])
        slots = (
            roster.slots.get(n, roster.slots.get(roster.strangers.get(roster.cohort(n), -1)))
            for n in advisors
        )
        return np.array([usual if slot is None else chances[slot] for slot in slots])

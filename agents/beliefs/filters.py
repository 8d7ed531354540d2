"""Bayes filters that follow a buyer through its tasks (SALE paper, equation 1)."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import filterfalse, islice
from typing import Literal, Protocol

import numpy as np

from agents.beliefs.history import QueryHistory
from agents.beliefs.panel import FIRST_ROW, NO_ADVISOR, NO_SELLER, PanelBelief
from market import Answer, AskAdvisor, AskSeller, Briefing, Query, Rules, Task
from market.support.arrays import Bools, Floats

Memory = Literal["evidence", "marginals", "none"]
"""What outlasts a task."""

Change = tuple[float, float]
"""The chances each round that a seller, and that an advisor, is drawn anew from the prior."""

STRANGERS_IN_VIEW = 3
SELLERS_IN_VIEW, WITNESSES_IN_VIEW = 2, 3


class Belief(Protocol):
    """What a buyer believes, and how evidence updates it."""

    def begin(self, task: Task) -> None:
        """Let a round pass, and take on a task."""

    def observe_answer(self, query: Query, answer: Answer | None) -> None:
        """Update on an answer."""

    def observe_outcome(self, seller: int, satisfied: bool) -> None:
        """Update on a purchase."""

    def satisfaction(self) -> Floats:
        """The chance that each seller on offer satisfies."""

    def liar_chances(self, advisors: Sequence[int]) -> Floats | None:
        """The chance that each of these advisors is a liar, if it has such a belief."""
        return None


@lru_cache(64)
def nothing_spent(rows: int) -> Bools:
    """[advisor's row, subject's row], with only questions about nobody barred. It is shared."""
    spent = np.zeros((rows, rows), bool)
    spent[NO_ADVISOR] = spent[:, NO_ADVISOR] = spent[:, NO_SELLER] = True
    return spent


@lru_cache(1024)
def _likelihood(rules: Rules, of_seller: bool, answer: Answer) -> Floats:
    """[advisor's type, subject's value], which all buyers share, laid out as the kernels need."""
    return rules.likelihood(AskSeller(0, 0) if of_seller else AskAdvisor(0, 1), answer).copy()


class SellerFilter(PanelBelief, Belief):
    """A belief about sellers alone, which takes every advisor to be of the first type."""

    def __init__(
        self, briefing: Briefing, rules: Rules, change: Change, memory: Memory, panel: int = 1
    ) -> None:
        super().__init__(rules, panel_size=panel, offers=briefing.offers)
        self.rules, self._change, self.history = rules, change, QueryHistory(briefing)
        self.offered = np.zeros(0, np.int64)  # [seller on offer]: its row
        self._briefing, self._memory = briefing, memory
        # Numba would compile a second kernel for a read-only array.
        self._satisfaction = rules.satisfaction.copy()
        self._outcomes = [rules.outcome_likelihood(s)[None].copy() for s in (False, True)]

    def begin(self, task: Task) -> None:
        """Let a round pass, and give the sellers on offer their rows."""
        if self._memory == "none":
            self.forget()
            self.history = QueryHistory(self._briefing)
        elif self._memory == "marginals":
            self.keep_only_marginals()
        self.history.begin(task, sum(self._change))
        self.release(self.sellers, list(self.sellers.unobserved))
        if any(self._change):
            self.fade(*self._change)
        self.offered = np.array([self.admit(self.sellers, name) for name in task.sellers])

    def observe_answer(self, query: Query, answer: Answer | None) -> None:
        assert isinstance(query, AskSeller)
        if news := self.history.news(query, answer):
            self.learn(query.seller, _likelihood(self._briefing.rules, True, news)[:1])

    def observe_outcome(self, seller: int, satisfied: bool) -> None:
        self.learn(seller, self._outcomes[satisfied])

    def satisfaction(self) -> Floats:
        return self.mixture.means(self.offered, self._satisfaction)


class JointFilter(SellerFilter):
    """A belief about sellers and advisors together."""

    def __init__(self, briefing: Briefing, change: Change, memory: Memory, panel: int) -> None:
        super().__init__(briefing, briefing.rules, change, memory, panel)
        self.in_view = np.zeros(0, np.int64)  # [advisor that it would ask]: its row
        # This is the history as kernels read it, by rows and not by names.
        self.spent = nothing_spent(len(self.names))
        self._roster: tuple[int, ...] = ()
        self._start = briefing.random.getrandbits(32)
        self._last_incumbent = -1
        self._any_spent = False
        self._lying = self.rules.liars.astype(float)  # [type]

    def begin(self, task: Task) -> None:
        changed = task.advisors is not self._roster
        if changed:
            self._roster, self._turn = task.advisors, 0
            if self._last_incumbent < 0 and task.advisors:
                self._last_incumbent = task.advisors[-1]
            self.dismiss_all_but(task.has_advisor)
        super().begin(task)
        if changed or self._memory == "none":
            self._shortlist()
        self._mark_spent()

    def _shortlist(self) -> None:
        """Keep enough untried advisors in view to fill a window."""
        cache = self.advisors
        while len(cache.unobserved) < STRANGERS_IN_VIEW and len(cache.rows) < len(self._roster):
            if (name := self._next_by_seniority()) not in cache.rows:
                self.admit(cache, name)
        self.in_view = np.array(sorted(cache.rows.values()), np.int64)

    def _next_by_seniority(self) -> int:
        """The advisors round and round: first those there from the start, as they may stay."""
        roster = self._roster
        incumbents = bisect(roster, self._last_incumbent)
        while True:
            lap, place = divmod(self._turn, len(roster))
            self._turn += 1
            name = roster[(self._start + place) % incumbents if place < incumbents else place]
            if lap or name not in self.advisors.evicted:
                return name

    def _mark_spent(self) -> None:
        history, rows = self.history, self.advisors.rows
        if not self._any_spent:
            if not (history.on_sellers or history.on_advisors or history.without_references):
                return
            self._any_spent, self.spent = True, self.spent.copy()
        self.spent[FIRST_ROW:, FIRST_ROW:] = False
        for name in history.without_references & rows.keys():
            self.spent[rows[name], self.in_view] = True
        for subjects, asked in (
            (self.offered, history.on_sellers),
            (self.in_view, history.on_advisors),
        ):
            for subject in subjects.tolist() if asked else ():
                for advisor in asked.get(self.names[subject], ()):
                    if advisor in rows:
                        self.spent[rows[advisor], subject] = True

    def observe_answer(self, query: Query, answer: Answer | None) -> None:
        strangers = len(self.advisors.unobserved)
        if news := self.history.news(query, answer):
            self.hear(query, _likelihood(self.rules, isinstance(query, AskSeller), news))
        else:
            self.touch(self.advisors, query.advisor)
        met_a_stranger = len(self.advisors.unobserved) < strangers
        if met_a_stranger:
            self._shortlist()
        if met_a_stranger or self.history.is_final(answer):
            self._mark_spent()

    def liar_chances(self, advisors: Sequence[int]) -> Floats:
        cache, stranger = self.advisors, self.rules.advisor_prior
        if None not in (rows := list(map(cache.rows.get, advisors))):
            return self.mixture.means(np.array(rows, np.int64), self._lying)
        lying = self.mixture.means(np.fromiter(cache.rows.values(), np.int64), self._lying)
        known = dict(zip(cache.rows, lying.tolist(), strict=True))
        if cache.evicted:
            evicted = (cache.evicted.recall_all() @ self._lying).tolist()
            known = dict(zip(cache.evicted, evicted, strict=True)) | known
        usual = stranger.dot(self._lying)
        return np.array([known.get(name, usual) for name in advisors])


class WitnessFilter(JointFilter):
    """The joint belief in a recorded market, where only a seller's witnesses can be asked about it.

    It keeps in view the most informative unheard witnesses of the most promising sellers.
    """

    def __init__(self, briefing: Briefing, change: Change, memory: Memory, panel: int) -> None:
        super().__init__(briefing, change, memory, panel)
        self.spent = self.spent.copy()
        self._candour = self.rules.candour.copy()
        of_a_stranger = abs(self.rules.advisor_prior @ self._candour)
        self._usefulness = defaultdict[int, float](partial(float, of_a_stranger))

    def begin(self, task: Task) -> None:
        rows = self.advisors.rows
        if self._memory != "none":
            candour = self.mixture.means(np.fromiter(rows.values(), np.int64), self._candour)
            self._usefulness.update(zip(rows, abs(candour).tolist(), strict=True))
        # Witnesses who were in view but never asked make room, so that fewer are evicted.
        self.release(self.advisors, list(self.advisors.unobserved))
        self._ranked: dict[int, list[int]] = {}  # each seller's witnesses, the best first
        super().begin(task)

    def _shortlist(self) -> None:
        """Who is in view depends on the sellers, so `_mark_spent` chooses at every step."""

    def _mark_spent(self) -> None:
        self.spent[:] = True
        in_view, sellers = dict[int, None](), 0
        for seller in self.offered[(-self.satisfaction()).argsort(kind="stable")].tolist():
            names = self._best_unheard(self.names[seller])
            for name in names:
                in_view[row := self.admit(self.advisors, name)] = None
                self.spent[row, seller] = False
            if (sellers := sellers + bool(names)) == SELLERS_IN_VIEW:
                break
        self.in_view = np.fromiter(in_view, np.int64)

    def _best_unheard(self, seller: int) -> list[int]:
        if seller not in self._ranked:
            names = self.history.unheard(seller)
            self._ranked[seller] = sorted(names, key=self._usefulness.__getitem__, reverse=True)
        heard = self.history.on_sellers.get(seller, ())
        return [*islice(filterfalse(heard.__contains__, self._ranked[seller]), WITNESSES_IN_VIEW)]

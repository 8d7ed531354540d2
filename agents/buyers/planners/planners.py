"""The planners that buyers are put together from."""

from dataclasses import replace
from functools import lru_cache
from itertools import islice
from sys import maxsize

import numpy as np

from agents.beliefs.filters import JointFilter, SellerFilter, nothing_spent
from agents.beliefs.informed import InformedFilter
from agents.beliefs.mixture import Mixture
from agents.beliefs.panel import FIRST_ROW
from agents.buyers.planners import sequential
from agents.planning.problem import Problem
from agents.planning.values import BestActions
from agents.planning.window import Window
from agents.solvers.library import PolicySpec, policy_for
from market import AskSeller, Briefing, Query, Rules, Survey, Task

WINDOW_SELLERS, WINDOW_ADVISORS = 2, 3
MAX_WINDOW_STATES = 1000
MAX_SELLER_STATES = 32
MAX_SURVEY_ANSWERS = 64
WITNESSES_AHEAD = 6


def as_planned(rules: Rules) -> Rules:
    """The rules as a policy needs them: a question costs more by the chance of no answer."""
    rules = rules.normalised
    cost = rules.query_cost / rules.coverage
    return replace(rules, query_cost=cost, coverage=1.0, max_queries=Rules.max_queries)


def _window_for(spec: PolicySpec, briefing: Briefing) -> Window:
    """Nobody asks in a broadcast, so there no policy is solved."""
    return Window(spec.problem, None if briefing.broadcast else policy_for(spec))


class WindowPlanner:
    """The SALE POMDP's policy for a few sellers and advisors, applied to the most promising."""

    def __init__(self, belief: JointFilter, briefing: Briefing, advisor_queries: bool) -> None:
        self._belief, self._briefing, self._advisor_queries = belief, briefing, advisor_queries
        self._spec: PolicySpec | None = None

    @staticmethod
    def spec(briefing: Briefing, sellers: int, advisors: int, advisor_queries: bool) -> PolicySpec:
        """The policy for a task with this many agents."""
        size = min(WINDOW_SELLERS, sellers), min(WINDOW_ADVISORS, max(advisors, 1))
        return _window_spec(briefing.rules, *size, advisor_queries and not briefing.recorded)

    def begin(self, task: Task) -> None:
        # A plan for more agents than are present would count on questions that never come.
        size = len(task.sellers), len(task.advisors)
        spec = self.spec(self._briefing, *size, self._advisor_queries)
        if spec is not self._spec:
            self._spec, self._window = spec, _window_for(spec, self._briefing)

    def values(self, task: Task, mixture: Mixture | None = None) -> BestActions:
        """The values under the belief, or under another mixture with the same rows."""
        belief = self._belief
        values = self._window.values(
            mixture or belief.mixture, belief.names, belief.offered, belief.in_view, belief.spent
        )
        return values._replace(question=None) if belief.history.in_vain else values

    def asked(self, query: Query) -> None:
        pass


@lru_cache(64)
def _window_spec(rules: Rules, sellers: int, advisors: int, advisor_queries: bool) -> PolicySpec:
    while len(rules.levels) ** sellers * len(rules.types) ** advisors > MAX_WINDOW_STATES:
        advisors -= 1
    return PolicySpec(Problem(as_planned(rules), sellers, advisors, advisor_queries))


class RoundRobinPlanner:
    """The Advisor POMDP's policy. Its one advisor stands for whichever real one is next in turn."""

    def __init__(self, belief: SellerFilter, briefing: Briefing, spec: PolicySpec) -> None:
        self._belief, self._window = belief, _window_for(spec, briefing)
        self._turn = briefing.random.randrange(max(briefing.advisors, 1))
        self._spent = nothing_spent(len(belief.names)).copy()

    @staticmethod
    @lru_cache(64)
    def spec(rules: Rules, sellers: int, survey: bool) -> PolicySpec:
        """The policy for an honest advisor who never repeats itself, and as many sellers as fit."""
        table = rules.about_sellers[0] if survey else rules.seller_answers[0]
        each = 2 * table.shape[-1] if survey else len(table)
        most = MAX_SURVEY_ANSWERS if survey else MAX_SELLER_STATES
        while sellers > 2 and each**sellers > most:
            sellers -= 1
        rules = replace(
            as_planned(rules),
            types=("known",),
            about_sellers=table[None],
            about_advisors=np.full((1, 1, 2), 0.5),
            advisor_prior=np.ones(1),
            answers="independent",
        )
        return PolicySpec(Problem(rules, sellers, 1, survey=survey))

    def begin(self, task: Task) -> None:
        self._advisors = task.advisors
        self._anybody = np.array([self._belief.admit(self._belief.advisors, 0)])
        self._spent[self._anybody[0], FIRST_ROW:] = False

    def _next_for(self, seller: int) -> int | None:
        """The next advisor in turn that may have something new to say of this seller."""
        history = self._belief.history
        if history.recorded:
            unheard = history.unheard(seller)
            return unheard[self._turn % len(unheard)] if unheard else None
        done, line = history.on_sellers.get(seller, ()), self._advisors
        for turn in range(self._turn, self._turn + len(line)):
            if line[turn % len(line)] not in done:
                return line[turn % len(line)]
        return None

    def values(self, task: Task) -> BestActions:
        belief, spent = self._belief, self._spent
        if belief.history.on_sellers or task.witnesses or not self._advisors:
            exhausted = [self._next_for(seller) is None for seller in task.sellers]
            spent[self._anybody[0], belief.offered] = exhausted
        values = self._window.values(
            belief.mixture, belief.names, belief.offered, self._anybody, spent
        )
        if values.question is None or belief.history.in_vain:
            return values._replace(question=None)
        seller = getattr(values.question, "seller", None)
        if (advisor := self._next_for(values.seller if seller is None else seller)) is None:
            return values._replace(question=None)
        question = Survey(advisor) if seller is None else AskSeller(advisor, seller)
        return BestActions(question, *values[1:])

    def asked(self, query: Query) -> None:
        was_next = self._advisors[self._turn % len(self._advisors)] == query.advisor
        self._turn += was_next or self._belief.history.recorded


class InformedPlanner:
    """Sequential search with the true table of every advisor about every seller.

    In a recorded market each witness has its own table, so it looks ahead over the next few only.
    """

    def __init__(self, belief: InformedFilter, briefing: Briefing) -> None:
        self._belief, self._rules = belief, briefing.rules.normalised
        self._most_tables = WITNESSES_AHEAD if briefing.recorded else maxsize
        # This is what a task has lately been worth at its start.
        self._usual_value: float | None = None

    def begin(self, task: Task) -> None:
        belief, rules = self._belief, self._rules
        sellers = belief.told.sellers.values()
        models = {model for seller in sellers for model in seller.advisors}
        most = min(max(1, *(len(seller.advisors) for seller in sellers)), self._most_tables)
        answers = max((model.table.shape[1] for model in models), default=1)
        self._search = sequential.Shortlist(
            belief.chances,
            rules.satisfaction[belief.levels],
            1.0 - rules.acceptable[belief.levels],
            np.zeros((len(sellers), most, len(rules.levels), answers)),
            np.zeros((len(sellers), most), np.int64),
            np.zeros(len(sellers)),
        )
        self._next: dict[int, int] = {}  # [seller]: its most informative advisor
        self._stale = set(task.sellers)
        self._sellers = task.sellers
        self._refresh()
        _, gain, _, buy, decline = sequential.plan(self._search, rules, task.queries_left, 0.0)
        value = max(buy, decline) + max(gain, 0)
        before = self._usual_value
        self._usual_value = value if before is None else 0.8 * before + 0.2 * value
        # Other sellers become known too, so only half of the offers to come count.
        if belief.remembers:
            self._search.reuse[:] = [seller.offers_to_come / 2 for seller in sellers]

    def _refresh(self) -> None:
        tests, uses = self._search.tests, self._search.uses
        while self._stale:
            seller = self._stale.pop()
            place = self._sellers.index(seller)
            ahead = islice(self._belief.sources(seller), self._most_tables)
            sources = sorted(ahead, key=lambda each: -each[0].distance)
            uses[place], tests[place] = 0, 0
            for rank, (model, names) in enumerate(sources):
                tests[place, rank, :, : model.table.shape[1]] = model.table
                uses[place, rank] = self._rules.max_queries if model.repeats_inform else len(names)
            if sources:
                self._next[seller] = sources[0][1][0]

    def values(self, task: Task) -> BestActions:
        self._refresh()
        rules, left = self._rules, task.queries_left
        tested, gain, best, buy, decline = sequential.plan(
            self._search, rules, left, self._usual_value or 0
        )
        question = None
        if tested >= 0:
            question = AskSeller(self._next[task.sellers[tested]], task.sellers[tested])
        values = BestActions(question, gain, task.sellers[best], buy, decline)
        return values.or_stall(rules, task)

    def asked(self, query: Query) -> None:
        assert isinstance(query, AskSeller)
        if not all(m.repeats_inform for m in self._belief.told.sellers[query.seller].advisors):
            self._stale.add(query.seller)

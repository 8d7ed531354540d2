"""One task in a large problem, with the belief and the window that a market's buyers use."""

from functools import cached_property

import numpy as np

from agents.beliefs.filters import nothing_spent
from agents.beliefs.panel import NO_ADVISOR, NO_SELLER, PanelBelief, largest_panel
from agents.planning.episode import BaseEpisode
from agents.planning.problem import LargeProblem, Problem, Question
from agents.planning.window import Window
from market.actions import Action, AskAdvisor, AskSeller, Buy, Decline, Survey
from market.support.arrays import Bools, Floats

# The joint belief is exact for a panel of advisors, which is as large as these limits allow.
_MOST_MEMBERS, _MOST_COMPONENTS = 6, 256


class WindowEpisode(BaseEpisode):
    """One task under a window policy."""

    def __init__(self, problem: LargeProblem, small: Problem, window: Window) -> None:
        super().__init__(small)
        self.problem, self._window = problem, window
        members = min(_MOST_MEMBERS, problem.advisors)
        self._panel = largest_panel(len(problem.rules.types), members, _MOST_COMPONENTS)
        self._belief = PanelBelief(problem.rules, panel_size=self._panel)
        self._speakers: set[int] = set()
        self._new_sellers = iter(range(problem.sellers))
        self._new_advisors = iter(range(problem.advisors))

    @property
    def action(self) -> Action:
        return self._choice[0]

    @property
    def expected_reward(self) -> float | None:
        """What the best decision earns now, or None if the belief is no longer exact."""
        belief = self._belief
        if len(self._speakers) > self._panel or belief.sellers.evicted or belief.advisors.evicted:
            return None
        return self._choice[1] * self.problem.unit

    @property
    def sellers(self) -> Floats:
        """[seller, level]: the marginal beliefs."""
        return np.array([self._belief.seller(j) for j in range(self.problem.sellers)], float)

    @property
    def advisors(self) -> Floats:
        """[advisor, type]: the marginal beliefs."""
        return np.array([self._belief.advisor(i) for i in range(self.problem.advisors)], float)

    def _allows(self, query: Question) -> bool:
        problem, advisors = self.problem, range(self.problem.advisors)
        if isinstance(query, Survey) or query.advisor not in advisors:
            return False
        if isinstance(query, AskSeller):
            return query.seller in range(problem.sellers)
        return problem.advisor_queries and query.other in advisors and query.other != query.advisor

    def _observe(self, query: Question, answer: int) -> None:
        assert not isinstance(query, Survey)
        small = self._planned_for
        table = small.seller_table if isinstance(query, AskSeller) else small.advisor_table
        self._bring_into_view()
        self._belief.hear(query, table[..., answer].copy())
        self._speakers.add(query.advisor)
        super()._observe(query, answer)
        self.__dict__.pop("_choice", None)

    @cached_property
    def _choice(self) -> tuple[Action, float]:
        """The action, and the expected reward of the best decision in the normalised money."""
        self._bring_into_view()
        belief, rules = self._belief, self._planned_for.rules
        sellers, advisors = (
            np.array(sorted(cache.rows.values())) for cache in (belief.sellers, belief.advisors)
        )
        values = self._window.values(
            belief.mixture, belief.names, sellers, advisors, self._barred()
        )
        # Declining is a miss too if a seller out of view is acceptable.
        none_acceptable = self.problem.poor ** (self.problem.sellers - len(sellers))
        decline = rules.missed + (values.decline - rules.missed) * none_acceptable
        stop = max(values.buy, decline)
        if values.question and values.asks:
            return values.question, stop
        return Buy(values.seller) if values.buy >= decline else Decline(), stop

    def _bring_into_view(self) -> None:
        """Keep a window's worth of sellers and of advisors in view that nothing is known of."""
        small, belief = self._planned_for, self._belief
        for cache, wanted, strangers in [
            (belief.sellers, small.sellers, self._new_sellers),
            (belief.advisors, small.advisors, self._new_advisors),
        ]:
            while len(cache.unobserved) < wanted and (name := next(strangers, None)) is not None:
                belief.admit(cache, name)

    def _barred(self) -> Bools:
        """[advisor's row, subject's row]: the questions that are barred."""
        belief = self._belief
        spent = nothing_spent(len(belief.names)).copy()
        for row in self._set_aside():
            spent[:, row] = True
        for query in self._spent:
            if isinstance(query, AskSeller):
                subject = belief.sellers.rows.get(query.seller, NO_SELLER)
            elif isinstance(query, AskAdvisor):
                subject = belief.advisors.rows.get(query.other, NO_ADVISOR)
            spent[belief.advisors.rows.get(query.advisor, NO_ADVISOR), subject] = True
        return spent

    def _set_aside(self) -> list[int]:
        """The rows of known sellers who would leave no place in the window for a new one."""
        sellers, places = self._belief.sellers, max(self._planned_for.sellers - 1, 1)
        known = sorted(row for name, row in sellers.rows.items() if name not in sellers.unobserved)
        if not sellers.unobserved or len(known) <= places:
            return []
        rules = self._planned_for.rules
        levels = self._belief.mixture.marginals[known, : len(rules.levels)]
        worth = rules.purchase_value(levels @ rules.satisfaction).round(3)
        return [known[at] for at in np.argsort(-worth, kind="stable")[places:]]

"""One task in a large problem, with the belief and the window that a market's buyers use."""

from functools import cached_property

import numpy as np

from agents.beliefs.panel import NO_ADVISOR, NO_SELLER, PanelBelief, RowCache, largest_panel
from agents.planning.episode import answer_number, in_words
from agents.planning.large_problem import LargeProblem
from agents.planning.problem import Problem
from agents.planning.window import Window
from market.actions import Action, AskAdvisor, AskSeller, Buy, Decline, Query
from market.support.arrays import Bools, Floats
from market.support.errors import InputError

_PANEL = 6  # advisors whose joint belief is kept exactly, at most
_COMPONENTS = 256


class WindowEpisode:
    """One task under a window policy: read `action`, put the question, and `hear` the answer."""

    def __init__(self, problem: LargeProblem, small: Problem, window: Window) -> None:
        self.problem, self._small, self._window = problem, small, window
        rules = self.problem.rules
        self._panel = largest_panel(len(rules.types), min(_PANEL, self.problem.advisors))
        if len(rules.types) ** self._panel > _COMPONENTS:
            self._panel -= 1
        self._belief = PanelBelief(rules, panel_size=self._panel)
        self._asked: set[Query] = set()
        self._met = [0, 0]  # how many sellers and advisors have been taken in turn

    @property
    def action(self) -> Action:
        """What to do now."""
        return self._choice[0]

    @property
    def decided(self) -> bool:
        """Whether `action` ends the task."""
        return isinstance(self.action, Buy | Decline)

    @property
    def expected_reward(self) -> float | None:
        """Of the best decision now, or None if the belief is no longer exact."""
        belief = self._belief
        speakers = {query.advisor for query in self._asked}
        if len(speakers) > self._panel or belief.sellers.evicted or belief.advisors.evicted:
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

    def hear(self, answer: str | int, query: Action | None = None) -> None:
        """Take in an answer, by name or number, to `action` or else to a query of your own choice.

        Where advisors repeat themselves, a second answer to the same query changes nothing.
        """
        if query is None and self.decided:
            raise InputError(f"the policy has decided: {in_words(self.action)}")
        query, small = self._checked(query or self.action), self._small
        number = answer_number(answer, small.answers(query))
        if query in self._asked and not self.problem.rules.repeats_inform:
            return
        table = small.seller_table if isinstance(query, AskSeller) else small.advisor_table
        self._bring_into_view()
        self._belief.hear(query, table[..., number].copy())
        self._asked.add(query)
        self.__dict__.pop("_choice", None)

    @cached_property
    def _choice(self) -> tuple[Action, float]:
        """The action, and the expected reward of the best decision in the normalised money."""
        self._bring_into_view()
        belief, rules = self._belief, self._small.rules
        sellers, advisors = (
            np.array(sorted(cache.rows.values())) for cache in (belief.sellers, belief.advisors)
        )
        values = self._window.values(belief.mixture, belief.names, sellers, advisors, self._spent())
        # Declining is a miss too if a seller out of view is acceptable.
        none_acceptable = self.problem.poor ** (self.problem.sellers - len(sellers))
        decline = rules.missed + (values.decline - rules.missed) * none_acceptable
        stop = max(values.buy, decline)
        if values.question and values.asks:
            return values.question, stop
        return Buy(values.seller) if values.buy >= decline else Decline(), stop

    def _bring_into_view(self) -> None:
        """Keep a window's worth of sellers and of advisors in view that nothing is known of."""
        small, belief = self._small, self._belief
        self._met[0] = self._admit(
            belief.sellers, self._met[0], small.sellers, self.problem.sellers
        )
        self._met[1] = self._admit(
            belief.advisors, self._met[1], small.advisors, self.problem.advisors
        )

    def _admit(self, cache: RowCache, name: int, wanted: int, everybody: int) -> int:
        while len(cache.unobserved) < wanted and name < everybody:
            self._belief.admit(cache, name)
            name += 1
        return name

    def _spent(self) -> Bools:
        """[advisor's row, subject's row]: the questions that are barred."""
        belief = self._belief
        spent = np.zeros((len(belief.names),) * 2, bool)
        spent[NO_ADVISOR] = spent[:, NO_ADVISOR] = spent[:, NO_SELLER] = True
        for row in self._set_aside():
            spent[:, row] = True
        for query in () if self.problem.rules.repeats_inform else self._asked:
            if isinstance(query, AskSeller):
                subject = belief.sellers.rows.get(query.seller, NO_SELLER)
            else:
                subject = belief.advisors.rows.get(query.other, NO_ADVISOR)
            spent[belief.advisors.rows.get(query.advisor, NO_ADVISOR), subject] = True
        return spent

    def _set_aside(self) -> list[int]:
        """The rows of known sellers who would leave no place in the window for a new one."""
        sellers, places = self._belief.sellers, max(self._small.sellers - 1, 1)
        known = sorted(row for name, row in sellers.rows.items() if name not in sellers.unobserved)
        if not sellers.unobserved or len(known) <= places:
            return []
        rules = self._small.rules
        levels = self._belief.mixture.marginals[known, : len(rules.levels)]
        worth = rules.purchase_value(levels @ rules.satisfaction).round(3)
        return [known[at] for at in np.argsort(-worth, kind="stable")[places:]]

    def _checked(self, query: Action) -> Query:
        problem, advisors = self.problem, range(self.problem.advisors)
        match query:
            case AskSeller(advisor, seller) if (
                advisor in advisors and 0 <= seller < problem.sellers
            ):
                return query
            case AskAdvisor(advisor, other) if advisor in advisors and other in advisors:
                if problem.advisor_queries and advisor != other:
                    return query
        raise InputError(f"{query} is not a query of this problem")

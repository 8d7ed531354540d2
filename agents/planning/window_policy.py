"""A policy for a large problem: following it, simulating it and storing it."""

from bisect import bisect
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random
from typing import Self

from agents.planning.episode import Return, in_words
from agents.planning.policy import BasePolicy, Policy
from agents.planning.problem import LargeProblem
from agents.planning.window import Window
from agents.planning.window_episode import WindowEpisode
from market.actions import Action, AskAdvisor, AskSeller, Buy, Decline, Query
from market.support.errors import InputError

_STORED_CHOICES = 500_000  # These take about 200 MB.


class WindowPolicy(BasePolicy):
    """At each step, follows a small problem's policy on the most promising agents."""

    problem: LargeProblem

    def __init__(self, problem: LargeProblem, small: Policy) -> None:
        self.problem, self.small = problem, small
        # With normalised rewards, no choice depends on the currency.
        self._normalised = small.problem.normalised
        self._window = Window(self._normalised, Policy(self._normalised, small.plans, small.active))

    def __repr__(self) -> str:
        problem, small = self.problem, self.small.problem
        return (
            f"<Policy for sellers={problem.sellers}, advisors={problem.advisors}: it plans for "
            f"{small.sellers} × {small.advisors} at a time, and its first step is to "
            f"{in_words(self.start().action)}>"
        )

    def start(self) -> WindowEpisode:
        """Begin a task to step through by hand."""
        return WindowEpisode(self.problem, self._normalised, self._window)

    def _simulate(self, runs: int, steps: int, seed: int) -> Counter[Return]:
        return Counter(islice(self.simulated_tasks(steps, seed), runs))

    def simulated_tasks(self, steps: int, seed: int) -> Iterator[Return]:
        """Simulate tasks without end. One is cut off after `steps`.

        The belief is only approximate once many advisors have spoken. Answers drawn from it would
        share its errors, so they come from hidden levels and types that are drawn from the prior.
        A decision is scored by its expected reward where the belief is exact, and else by those.
        """
        rules, truth = self.problem.rules, _HiddenTruth(self.problem, Random(seed))
        # The action and its expected reward are worked out only once for each run of answers.
        choices: dict[str, tuple[Action, float | None]] = {}
        while True:
            truth.forget()
            episode, answers, unheard = None, "", deque[tuple[int, Query]]()
            while True:
                if (choice := choices.get(answers)) is None:
                    episode = episode or self.start()
                    while unheard:
                        episode.hear(*unheard.popleft())
                    choice = episode.action, episode.expected_reward
                    if len(choices) < _STORED_CHOICES:
                        choices[answers] = choice
                (action, reward), asked = choice, len(answers)
                if asked >= steps or not isinstance(action, AskSeller | AskAdvisor):
                    break
                unheard.append((answer := truth.answer(action), action))
                answers += chr(answer)
            if isinstance(action, Buy | Decline):
                reward = truth.reward(action) if reward is None else reward
                yield Return(rules.utility(reward, asked), asked, True)
            else:
                yield Return(rules.utility(0.0, asked), asked, False)

    def to_bytes(self) -> bytes:
        """The small policy's archive, with the size of the whole problem."""
        return self.small.to_bytes(size=[self.problem.sellers, self.problem.advisors])

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what `save` wrote."""
        small, size = Policy.read(path)
        if size is None:
            raise InputError(f"{path} holds an exact policy: open it with Policy.load")
        return cls(LargeProblem(small.problem.rules, *size, small.problem.advisor_queries), small)


class _HiddenTruth:
    """One task's levels and types, each drawn when it first matters."""

    def __init__(self, problem: LargeProblem, random: Random) -> None:
        self._problem, self._random = problem, random.random
        rules, small = problem.rules, problem.part(1, 1)
        tables = rules.seller_prior, rules.advisor_prior, small.seller_table, small.advisor_table
        levels, types, self._about_sellers, self._about_advisors = (
            table.cumsum(axis=-1)[..., :-1].tolist() for table in tables
        )
        self._level: dict[int, int] = defaultdict(lambda: bisect(levels, self._random()))
        self._type: dict[int, int] = defaultdict(lambda: bisect(types, self._random()))

    def forget(self) -> None:
        self._level.clear()
        self._type.clear()

    def answer(self, query: Query) -> int:
        speaker = self._type[query.advisor]
        if isinstance(query, AskSeller):
            return bisect(self._about_sellers[speaker][self._level[query.seller]], self._random())
        return bisect(self._about_advisors[speaker][self._type[query.other]], self._random())

    def reward(self, decision: Buy | Decline) -> float:
        problem, rules = self._problem, self._problem.rules
        if isinstance(decision, Buy):
            return float(rules.purchase_value(rules.satisfaction[self._level[decision.seller]]))
        none_drawn = not rules.acceptable[list(self._level.values())].any()
        undrawn = problem.sellers - len(self._level)
        return rules.decline_value(none_drawn * problem.poor**undrawn)

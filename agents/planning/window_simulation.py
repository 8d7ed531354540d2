"""Simulating a window policy."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Self

from agents.planning.episode import Return, horizon
from agents.planning.large_problem import LargeProblem
from agents.planning.window_episode import WindowEpisode
from market.actions import Action, AskAdvisor, AskSeller, Buy, Decline, Query

_STORED_STEPS = 500_000  # which take about 200 MB


def simulated_tasks(
    problem: LargeProblem, start: Callable[[], WindowEpisode], steps: int | None, seed: int
) -> Iterator[Return]:
    """Simulate tasks without end. One is cut off after `steps`.

    Answers come from hidden levels and types that are drawn from the prior. A decision is
    scored by its expected reward where the belief is exact, and by those levels elsewhere.
    """
    rules, random = problem.rules, Random(seed)
    steps = horizon(rules) if steps is None else steps
    first, stored, tables = _Step.of(start()), 0, _Tables(problem)
    while True:
        market, step, episode = _Market(tables, random), first, None
        heard: list[tuple[int, Query]] = []
        while isinstance(step.action, AskSeller | AskAdvisor) and len(heard) < steps:
            heard.append((answer := market.answer(step.action), step.action))
            if answer in step.after:
                step = step.after[answer]
                continue
            news = heard[-1:] if episode else heard  # no earlier task went this way
            episode = episode or start()
            for each in news:
                episode.hear(*each)
            before, step = step, _Step.of(episode)
            if (stored := stored + 1) < _STORED_STEPS:
                before.after[answer] = step
        if not isinstance(step.action, Buy | Decline):
            yield Return(rules.utility(0.0, len(heard)), len(heard), False)
            continue
        reward = market.reward(step.action) if step.reward is None else step.reward
        yield Return(rules.utility(reward, len(heard)), len(heard), True)


@dataclass(slots=True)
class _Step:
    """What a policy does after some answers, so that simulated tasks work it out only once."""

    action: Action
    reward: float | None
    after: "dict[int, _Step]" = field(default_factory=dict)  # by the next answer

    @classmethod
    def of(cls, episode: WindowEpisode) -> Self:
        return cls(episode.action, episode.expected_reward if episode.decided else None)


class _Tables:
    """A problem's chances, summed up so that they can be drawn from."""

    def __init__(self, problem: LargeProblem) -> None:
        self.problem, small = problem, problem.part(1, 1)
        rules = self.problem.rules
        tables = rules.seller_prior, rules.advisor_prior, small.seller_table, small.advisor_table
        self.levels, self.types, self.about_sellers, self.about_advisors = (
            table.cumsum(axis=-1)[..., :-1].tolist() for table in tables
        )


class _Market:
    """One task's hidden levels and types, each drawn when it first matters."""

    def __init__(self, tables: _Tables, random: Random) -> None:
        self._tables, self._random = tables, random.random
        self._level: dict[int, int] = defaultdict(lambda: bisect(tables.levels, random.random()))
        self._type: dict[int, int] = defaultdict(lambda: bisect(tables.types, random.random()))

    def answer(self, query: Query) -> int:
        tables, speaker = self._tables, self._type[query.advisor]
        if isinstance(query, AskSeller):
            return bisect(tables.about_sellers[speaker][self._level[query.seller]], self._random())
        return bisect(tables.about_advisors[speaker][self._type[query.other]], self._random())

    def reward(self, decision: Buy | Decline) -> float:
        problem = self._tables.problem
        rules = problem.rules
        if isinstance(decision, Buy):
            return float(rules.purchase_value(rules.satisfaction[self._level[decision.seller]]))
        none_drawn = not rules.acceptable[list(self._level.values())].any()
        return rules.decline_value(
            none_drawn * problem.poor ** (problem.sellers - len(self._level))
        )

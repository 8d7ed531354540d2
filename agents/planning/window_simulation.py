"""Simulating a window policy.

Its belief is only approximate once many advisors have spoken. Answers drawn from that belief would
share its errors, so they come from hidden levels and types that are drawn from the prior.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random

from agents.planning.episode import Return
from agents.planning.large_problem import LargeProblem
from agents.planning.window_episode import WindowEpisode
from market.actions import Action, AskAdvisor, AskSeller, Buy, Decline, Query

_STORED_STEPS = 500_000  # These take about 200 MB.


def simulated_tasks(
    problem: LargeProblem, start: Callable[[], WindowEpisode], steps: int, seed: int
) -> Iterator[Return]:
    """Simulate tasks without end. One is cut off after `steps`.

    A decision is scored by its expected reward where the belief is exact, and elsewhere by the
    hidden levels.
    """
    rules, truth = problem.rules, _HiddenTruth(problem, Random(seed))
    first, stored = _step_of(start()), 0
    while True:
        truth.forget()
        step, episode = first, None
        heard: list[tuple[int, Query]] = []
        while isinstance(step.action, AskSeller | AskAdvisor) and len(heard) < steps:
            heard.append((answer := truth.answer(step.action), step.action))
            if answer in step.after:
                step = step.after[answer]
                continue
            # No earlier task went this way, so an episode has to catch up with it.
            news = heard[-1:] if episode else heard
            episode = episode or start()
            for each in news:
                episode.hear(*each)
            before, step = step, _step_of(episode)
            if (stored := stored + 1) < _STORED_STEPS:
                before.after[answer] = step
        if isinstance(step.action, Buy | Decline):
            reward = truth.reward(step.action) if step.reward is None else step.reward
            yield Return(rules.utility(reward, len(heard)), len(heard), True)
        else:
            yield Return(rules.utility(0.0, len(heard)), len(heard), False)


@dataclass(slots=True)
class _Step:
    """What a policy does after some answers, so that simulated tasks work it out only once."""

    action: Action
    reward: float | None
    after: "dict[int, _Step]" = field(default_factory=dict)  # [next answer]


def _step_of(episode: WindowEpisode) -> _Step:
    return _Step(episode.action, episode.expected_reward if episode.decided else None)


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

"""Gangs that watch each buyer, and choose their conduct towards it anew in each round.

A gang works for the sellers whose quality is not acceptable.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from agents.buyers.learned import Observation
from agents.settings import Probability
from market import AdvisorBehaviour, Asked, Bought, InputError, Moment
from market.advice.attacks import Attack

CONDUCTS = ("honest", "slander", "invert", "praise")
# Each lie is a stance on bad sellers and one on good sellers. Other advisors take the liar for
# honest, and it vouches for its own gang alone.
_LIES = [("slander", "slander"), ("praise", "slander"), ("praise", "praise")]
_ATTACKS = [None, *(Attack(((a, 1.0),), ((b, 1.0),), references="gang") for a, b in _LIES)]
HONEST = 0
ROUNDS, QUESTIONS, CONSULTED, SALES, RIVAL_SALES = range(5)
# An untried lie is expected to do little better than honesty, so a lie is kept while it pays.
_PRIOR_LEAD, _PRIOR_TASKS = -0.9, 2


class Experience:
    """What a gang has seen of one buyer.

    `last` is [conduct, count] for the latest round, and `totals` the same for all earlier ones.
    The counts are of rounds, of questions to the gang, of the members consulted in each round,
    and of the sales by its own sellers and by their rivals that followed a consultation.
    """

    def __init__(self, rounds: int) -> None:
        self.round, self.rounds, self.conduct = 0, rounds, HONEST
        self.last = np.zeros((len(CONDUCTS), 5), np.float32)
        self.totals = self.last.copy()

    def begin(self, round: int, conduct: int) -> None:
        """Start a round with the conduct of this number."""
        if conduct not in range(len(CONDUCTS)):
            raise InputError(f"conduct {conduct} is not from 0 to {len(CONDUCTS) - 1}")
        self.round, self.conduct = round, conduct
        self.totals += self.last
        self.last[:] = 0
        self.last[conduct, ROUNDS] = 1

    def observation(self) -> Observation:
        """All of it, in new arrays. Here the totals include the latest round."""
        left = np.array([self.rounds - self.round], np.float32)
        return {"last": self.last.copy(), "left": left, "totals": self.totals + self.last}


class Gang(AdvisorBehaviour):
    """The members of a group pool what they see, and the first to move chooses for all."""

    def choose(self, seen: Experience, now: Moment) -> int:
        """This round's place in `CONDUCTS`. By default it is the one that `AttackerEnv` gave."""
        return int(now.memory["conduct"])

    def kind(self, now: Moment) -> str:
        return now.rules.types[0]

    def attack_at(self, now: Moment) -> Attack | None:
        seen = now.memory["seen"] = now.memory.get("seen") or Experience(now.rounds)
        if seen.round < now.round:
            seen.begin(now.round, self.choose(seen, now))
        self._seen, self._acceptable = seen, now.rules.acceptable
        return _ATTACKS[seen.conduct]

    def observe(self, event: Asked | Bought) -> None:
        counts = self._seen.last[self._seen.conduct]
        if isinstance(event, Asked):
            counts[QUESTIONS] += 1
            return
        counts[CONSULTED] += 1
        if event.seller:
            counts[RIVAL_SALES if self._acceptable[event.seller.level] else SALES] = 1


@dataclass
class Learning(Gang):
    """Wins each buyer's ear, and then finds out which lie brings its bad sellers sales.

    After an honest start it lies while the buyer consults it, and is honest again once dropped.
    It picks its lie as a greedy bandit that forgets, since buyers learn too. The reward is its
    sellers' lead over their rivals: 1 for a sale of theirs, −1 for a rival's and 0 for none.
    """

    camouflage: Probability = 0.2  # the share of the rounds for which it is honest first
    discount: Probability = 0.95  # the weight that a round's evidence keeps in the next

    def choose(self, seen: Experience, now: Moment) -> int:
        memory, consulted = now.memory, seen.last[:, CONSULTED] > 0
        news = np.array([consulted, seen.last[:, SALES] - seen.last[:, RIVAL_SALES]], float)
        tasks, lead = memory["counts"] = self.discount * memory.get("counts", 0) + news
        if not (now.past(self.camouflage) and consulted.any()):
            return HONEST
        value = (lead + _PRIOR_TASKS * _PRIOR_LEAD) / (tasks + _PRIOR_TASKS)
        value[HONEST] = -np.inf
        return int(value.argmax())


@dataclass
class PolicyAttacker(Gang):
    """Follows a policy: a function from an observation of `AttackerEnv` to a conduct's number."""

    policy: Callable[[Observation], int]

    def choose(self, seen: Experience, now: Moment) -> int:
        return int(self.policy(seen.observation()))

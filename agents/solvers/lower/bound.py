"""The lower bound: point-based value iteration (Pineau et al., 2003) over sorted beliefs.

Each round plays the current policy with a little exploration, backs up the beliefs that it met from
the deepest to the first, and drops the vectors that were best nowhere. Rounds grow as they go.
"""

from collections.abc import Iterator

import numpy as np

from agents.planning.kernels import aligned, copy_rows
from agents.planning.layout import as_points, layout_of
from agents.planning.plans import basic_plans, needed
from agents.planning.policy import Policy
from agents.planning.problem import Problem
from agents.planning.value_function import look_up
from agents.solvers.lower.backups import (
    HORIZON,
    PLANS,
    POINTS,
    RNG_STATE,
    SORTING,
    VECTORS,
    WORK,
    BeliefSet,
    Pool,
    Scratch,
    Tables,
    back_up,
    sample,
)
from market.support.arrays import Floats, Ints

_MOST_NUMBERS_IN_POINTS = 2**25
# Pruning is not worth its time until the new vectors hold more numbers than this.
_FEW_NUMBERS = 2**11
_WORK_BETWEEN_PAUSES = 2**29
_FIRST_EPISODES, _EPISODE_GROWTH = 10, 1.09
# About this many rival queries are weighed at a belief that was met once.
_BREADTH = 8


class LowerBound:
    """Ever better plans for some starting points, [start, width]; by default the problem's prior.

    A plan is kept if its gain, summed over a round's visits, is `tolerance` times the range of the
    rewards. The course of the search depends on the seed alone, never on a clock.
    """

    def __init__(
        self, problem: Problem, starts: Floats | None = None, seed: int = 0, tolerance: float = 6e-5
    ) -> None:
        self.problem = problem
        self.rounds = 0
        self._layout = layout_of(problem)
        self._prior = as_points(self._layout, problem.prior)
        self._starts = np.array([self._prior] if starts is None else starts, np.float32)
        self._tolerance = tolerance * float(np.ptp(problem.normalised.rewards))
        self._plans, vectors = basic_plans(problem, self._layout)
        self._basic = self._pruned_to = count = len(vectors)
        counters = np.zeros(5, np.int64)
        counters[[VECTORS, PLANS, RNG_STATE]] = count, count, seed
        room = _FEW_NUMBERS * 4 // len(self._prior)
        self._pool = Pool(vectors, np.arange(count), np.ones(count, bool), counters)
        self._repack(np.arange(count), room)
        self._plans = self._plans.with_room(count + 4 * room)
        self._scratch = self._new_scratch()

    @property
    def value(self) -> float:
        """What the best plan so far earns from the problem's prior."""
        vectors = self._pool.vectors[: self._pool.counters[VECTORS]]
        return self.problem.unit * look_up(self._layout, vectors, self._prior)[2]

    @property
    def work(self) -> int:
        """The multiplications done so far, roughly."""
        return int(self._pool.counters[WORK])

    def policy(self) -> Policy:
        """The best policy so far."""
        plans, active = needed(self._plans, self._pool.plan[: self._pool.counters[VECTORS]])
        return Policy(self.problem, plans, active)

    def steps(self) -> Iterator[None]:
        """Improve without end, pausing every few milliseconds."""
        episodes = float(_FIRST_EPISODES)
        while True:
            yield from self.round(round(episodes))
            episodes = min(episodes * _EPISODE_GROWTH, 1e6)

    def round(self, episodes: int) -> Iterator[None]:
        """Sample, back up and prune once, pausing every few milliseconds."""
        beliefs = self._new_beliefs(episodes)
        counters, wins = self._pool.counters, self._scratch.wins
        # A young policy decides too soon, and gains more from usual queries than from rare ones.
        keep_asking = 0.1 + 0.55 * 0.6**self.rounds
        maturity = 1 - 0.9**self.rounds

        while episodes and counters[POINTS] < len(beliefs.points):
            some = min(episodes, self._step_size())
            sample(self._tables(beliefs), self._starts, some, keep_asking, 0.3 * maturity)
            if episodes := episodes - some:
                yield

        rows = np.argsort(-beliefs.depth[: counters[POINTS]], kind="stable")
        self._pool.used[self._basic :] = False
        while len(rows):
            some = min(len(rows), self._step_size())
            self._make_room(some)
            back_up(self._tables(beliefs), rows[:some], self._tolerance, wins.sum() / _BREADTH)
            if len(rows := rows[some:]):
                yield

        if (counters[VECTORS] - self._pruned_to) * beliefs.points.shape[1] > _FEW_NUMBERS:
            used = np.flatnonzero(self._pool.used[: counters[VECTORS]])
            self._repack(used, room=2 * int(counters[POINTS]))
            self._pruned_to = int(counters[VECTORS])
        wins[:] = 0.5 * wins + 0.4 * maturity * wins.sum() / len(wins) + 1e-9
        self.rounds += 1
        yield

    def keep_most_used(self, most: int, episodes: int) -> None:
        """Drop all but the `most` vectors that some episodes of the policy use most."""
        beliefs, counters = self._new_beliefs(episodes), self._pool.counters
        sample(self._tables(beliefs), self._starts, episodes, 0.1, 0.0)
        met = slice(counters[POINTS])
        visits = np.bincount(beliefs.vector[met], beliefs.weight[met], counters[VECTORS])
        visits[: self._basic] = np.inf
        self._repack(np.sort(np.argsort(-visits, kind="stable")[:most]), room=0)

    def _tables(self, beliefs: BeliefSet) -> Tables:
        return self._layout, self._plans, self._pool, beliefs, self._scratch

    def _step_size(self) -> int:
        """How many backups or episodes to do before the next pause."""
        backup = self._scratch.children.size * (int(self._pool.counters[VECTORS]) + SORTING)
        return 1 + _WORK_BETWEEN_PAUSES // backup

    def _new_scratch(self) -> Scratch:
        problem, width = self.problem, len(self._layout.source)
        rows = len(problem.likelihoods) + 4
        # Until wins are counted, favour asking the best advisors about the best sellers.
        asked, subject = self._layout.parties.T - problem.sellers
        topic = np.where(subject < 0, 0.1 ** (subject + problem.sellers), 0.2 * 0.5**subject)
        return Scratch(
            chances=problem.likelihoods.astype(np.float32),
            point=aligned(width),
            children=aligned(rows, width),
            masses=aligned(rows),
            orders=np.zeros((rows, problem.agents), np.uint8),
            best=np.zeros(rows, np.int32),
            values=aligned(rows),
            tried=np.zeros(len(topic), np.int64),
            wins=4 * 0.5**asked * topic,
        )

    def _new_beliefs(self, episodes: int) -> BeliefSet:
        self._pool.counters[POINTS] = 0
        width = len(self._layout.source)
        size = min(episodes * HORIZON, _MOST_NUMBERS_IN_POINTS // width, 2**19)
        slots = 2 << size.bit_length()
        return BeliefSet(
            points=np.empty((size, width), np.float32),
            depth=np.empty(size, np.int64),
            weight=np.empty(size),
            vector=np.empty(size, np.int64),
            keys=np.zeros(slots, np.int64),
            slots=np.empty(slots, np.int64),
        )

    def _make_room(self, more: int) -> None:
        """Make sure that this many new vectors and plans fit."""
        counters = self._pool.counters
        count = int(counters[VECTORS])
        if count + more > len(self._pool.plan):
            self._repack(np.arange(count), room=more + count // 2)
        if counters[PLANS] + more > len(self._plans.action):
            plans, self._pool.plan[:count] = needed(self._plans, self._pool.plan[:count])
            counters[PLANS] = len(plans.action)
            self._plans = plans.with_room(4 * len(plans.action) + 4 * more)

    def _repack(self, keep: Ints, room: int) -> None:
        vectors, plan, used, counters = self._pool
        rows = np.concatenate([keep, np.zeros(room, np.int64)])
        self._pool = Pool(copy_rows(vectors, rows), plan[rows], used[rows], counters)
        counters[VECTORS] = len(keep)

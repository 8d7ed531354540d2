"""Finding the best of noisy candidates by successive halving (Jamieson and Talwalkar, 2016).

Candidates meet the same worlds, and only the better ones go on to more. The search, the choice of
its winner and the report on that winner each have worlds of their own.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import ceil, sqrt

import numpy as np

from market.support.arrays import Floats
from market.support.errors import InputError
from market.support.rng import KeyedRNG
from scenarios.search.problem import World
from scenarios.search.proposals import Proposer, guided
from scenarios.search.space import Candidate, Space
from scenarios.search.trials import Trials, name_of

RUNS = 8
"""The worlds in which every candidate plays, by default. All other stages are multiples of it."""

_GENERATION = 12  # candidates proposed at once, whatever the number of workers
_RUNGS = (1, 3, 9)  # multiples of `runs`, in a generation
_CHOICE_RUNGS = (2, 6, 18)
_REPORT = 24
_FINALISTS = 4


@dataclass(frozen=True)
class Race:
    """The stages of a search, over one problem's trials."""

    trials: Trials
    runs: int = RUNS

    def search(
        self,
        space: Space,
        starts: Sequence[Candidate],
        budget: int,
        propose: Proposer = guided,
        tried: Callable[[int], object] = int,
    ) -> list[Candidate]:
        """The best few of `budget` candidates, of which the starts are the first."""
        finalists: list[Candidate] = []
        for number, best in self.generations(space, starts, budget, propose):
            finalists = best
            tried(number)
        return finalists

    def generations(
        self, space: Space, starts: Sequence[Candidate], budget: int, propose: Proposer = guided
    ) -> Iterator[tuple[int, list[Candidate]]]:
        """After each generation, the number of candidates tried and the best few of them.

        Each generation begins on another stretch of the search's worlds, so that a lucky stretch
        does not decide them all. Its best two play every one.
        """
        problem, first = self.trials.problem, self._first_rung
        pool = problem.worlds("search", _RUNGS[-1] * first)
        rng = KeyedRNG(problem.markets[0].scenario.seed, 0).generator("proposals")
        self.trials.sound_scores(starts, pool[:first])
        seen: dict[
            str, tuple[Candidate, list[int]]
        ] = {}  # with its places in the pool, if distinct
        best: list[Candidate] = []  # those that have played it all
        generation, offset = list(starts), 0
        while generation:
            places = [(offset + step) % len(pool) for step in range(len(pool))]
            worlds = [pool[place] for place in places]
            seen |= {name_of(each): (each, []) for each in generation}
            field = self._distinct(generation, best, worlds[:first])
            for size in first, _RUNGS[1] * first, len(pool):
                seen |= {name_of(each): (each, places[:size]) for each in field}
                field = self._ranked(field, worlds[:size])[: max(ceil(len(field) / 3), 2)]
            best = self._ranked(best + field, pool)
            yield len(seen), best[:_FINALISTS]
            ranked = self._by_lower_bound(list(seen.values()), best[0], pool)
            proposals = islice(propose(space, ranked, rng), 20 * _GENERATION)
            generation = _new(proposals, set(seen), min(_GENERATION, budget - len(seen)))
            offset += first

    def choose(self, starts: Sequence[Candidate], challengers: Sequence[Candidate]) -> Candidate:
        """The best start, unless a challenger beats it by a standard error on fresh worlds."""
        problem = self.trials.problem
        field = [*starts, *(each for each in challengers if each not in starts)]
        for rung in _CHOICE_RUNGS:
            if len(field) == 1:
                return field[0]
            worlds = problem.worlds("choice", rung * self._first_rung)
            ranked = self._ranked(field, worlds)
            held = [each for each in ranked if each in starts][:2]
            leaders = ranked[: max(ceil(len(ranked) / 3), 2)]
            field = leaders + [each for each in held if each not in leaders]
        scores = self.trials.sound_scores([ranked[0], held[0]], worlds)
        new, old = (problem.by_replication(each, worlds) for each in scores)
        gains = problem.sign * (new - old)
        return ranked[0] if gains.mean() > gains.std(ddof=1) / sqrt(len(gains)) else held[0]

    def simplify(self, candidate: Candidate, plain: Candidate) -> Candidate:
        """Put back each plain value in turn, while the loss is under half its standard error."""
        merit = self.trials.problem.merit
        worlds = self.trials.problem.worlds("choice", _CHOICE_RUNGS[1] * self._first_rung)
        (whole,) = self.trials.sound_scores([candidate], worlds)
        for key in [key for key in candidate if candidate[key] != plain[key]]:
            simpler = {**candidate, key: plain[key]}
            (scores,) = self.trials.scores([simpler], worlds)
            error = (scores - whole).std() / sqrt(len(worlds))
            if merit(whole, worlds) - merit(scores, worlds) <= error / 2:
                candidate = simpler
        return candidate

    def report(self, candidates: Sequence[Candidate]) -> Floats:
        """[candidate, replication]: the aim, on worlds that no search or choice has seen."""
        problem = self.trials.problem
        worlds = problem.worlds("report", _REPORT * self._first_rung)
        scores = self.trials.sound_scores(candidates, worlds)
        return np.array([problem.by_replication(each, worlds) for each in scores])

    @property
    def _first_rung(self) -> int:
        """A third of many markets tell of their mean, but the worst of them may be any one."""
        markets = len(self.trials.problem.markets)
        if self.trials.problem.worst:
            return markets * ceil(self.runs / markets)
        return max(self.runs, ceil(markets / 3))

    def _ranked(self, candidates: Sequence[Candidate], worlds: Sequence[World]) -> list[Candidate]:
        scores = self.trials.scores(candidates, worlds)
        merits = np.array([self.trials.problem.merit(each, worlds) for each in scores])
        return [candidates[place] for place in np.argsort(-merits, kind="stable")]

    def _distinct(
        self, candidates: Sequence[Candidate], others: Sequence[Candidate], worlds: Sequence[World]
    ) -> list[Candidate]:
        """Those whose scores are their own. Many settings change nothing for a given buyer, and
        copies of the best candidate would otherwise take every place in the later rungs.
        """
        firsts: dict[bytes, int] = {}
        for place, scores in enumerate(self.trials.scores([*others, *candidates], worlds)):
            firsts.setdefault(scores.tobytes(), place - len(others))
        return [candidates[place] for place in firsts.values() if place >= 0]

    def _by_lower_bound(
        self, played: Sequence[tuple[Candidate, list[int]]], best: Candidate, pool: list[World]
    ) -> list[Candidate]:
        """Rank candidates that met different worlds: by their gap to the best, less its error."""
        merit, of_best = self.trials.problem.merit, self.trials.sound_scores([best], pool)[0]

        def lower_bound(candidate: Candidate, places: list[int]) -> float:
            if not places or name_of(candidate) in self.trials.failures:
                return -np.inf
            worlds = [pool[place] for place in places]
            own, other = self.trials.scores([candidate], worlds)[0], of_best[places]
            gap = merit(own, worlds) - merit(other, worlds)
            return min(gap, 0) - (own - other).std() / sqrt(len(worlds))

        return [candidate for candidate, _ in sorted(played, key=lambda each: -lower_bound(*each))]


def require_budget(trials: int, runs: int) -> None:
    """Refuse a search with nothing to spend."""
    for name, number in ("trials", trials), ("runs", runs):
        if number < 1:
            raise InputError(f"{name}: should be 1 or more, not {number}")


def _new(proposals: Iterator[Candidate], seen: set[str], most: int) -> list[Candidate]:
    """The first proposals that were never tried. A small space runs out of them."""
    new: dict[str, Candidate] = {}
    while len(new) < most and (candidate := next(proposals, None)) is not None:
        if name_of(candidate) not in seen:
            new[name_of(candidate)] = candidate
    return list(new.values())

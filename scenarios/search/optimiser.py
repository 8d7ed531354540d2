"""Finding the best of noisy candidates with Optuna.

Its tree-structured Parzen estimator proposes values (Bergstra et al., NIPS 2011), and its pruner
stops poor trials early by successive halving (Li et al., MLSys 2020). A world is one replication
of one market, and all candidates meet the same chance in it. The search, the choice of its winner
and the report on it each have worlds of their own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState

from market.support.arrays import Floats
from market.support.rng import KeyedRNG
from market.support.words import counted
from scenarios.search.problem import Candidate, SearchProblem
from scenarios.search.scoring import Scorer, name_of
from scenarios.search.space import Space, nearest, rounded

RUNS = 8
"""The least number of worlds in which a candidate plays, by default."""

_SEARCH_RUNGS, _CHOICE_RUNGS, _REPORT = (1, 3, 9), (2, 6, 18), 24
"""Multiples of `runs`. A trial goes on to the next rung if it is in the best quarter so far."""

_BATCH = 12
"""The trials that play at once. It is fixed, so that no result depends on the number of workers."""

_REDUCTION = 4
_FINALISTS = 4
_PROPOSALS_PER_TRIAL = 20


@dataclass(frozen=True)
class Optimiser:
    """The stages of a search. The same scores lead to the same steps, which is how it resumes."""

    problem: SearchProblem
    scorer: Scorer

    def best(self, title: str, space: Space, starts: Sequence[Candidate], budget: int) -> Candidate:
        """Search, and choose the winner on fresh worlds."""
        finalists = self.search(title, space, starts, budget)
        self.scorer.announce(f"{title}: checking on fresh seeds")
        winner = self.choose(starts, finalists)
        if failures := self.scorer.failures[self.problem.digest]:
            settings, error = next(iter(failures.items()))
            trials = counted(len(failures), "trial")
            self.scorer.display.tell(f"{title}: {trials} failed, as {settings}: {error}")
        return winner

    def search(
        self, title: str, space: Space, starts: Sequence[Candidate], budget: int
    ) -> list[Candidate]:
        """The best few of `budget` candidates, of which the starts are the first."""
        rng = KeyedRNG(self.problem.markets[0].scenario.seed, 0).generator("proposals")
        study, seen = _study(int(rng.integers(2**32))), set(map(name_of, starts))
        # A start plays as it is, even if a value of it lies outside the space.
        batch = [_with(_ask(study, space, start), start) for start in starts]
        planned: Iterator[Candidate] | None = None
        while batch:
            self.scorer.announce(f"{title}: searching", (len(seen) - len(batch)) / budget)
            self._play(study, batch, "search", _SEARCH_RUNGS)
            self.scorer.require_sound(self.problem, starts)
            ranked, batch = _ranked(study), []
            if not planned:
                # The second best start is passed over if it scores as the best does.
                scores = self._scores(ranked[:2], "search", 1)
                planned = _other_choices(space, ranked[: len(np.unique(scores, axis=0))])
            size = min(_BATCH, budget - len(seen))
            # The proposals are limited, because a small space runs out of new candidates.
            for _ in range(_PROPOSALS_PER_TRIAL * size):
                trial = _ask(study, space, next(planned, {}) or _inherited(space, ranked, rng))
                if (name := name_of(trial.user_attrs["candidate"])) in seen:
                    study.tell(trial, state=TrialState.FAIL)
                    continue
                seen.add(name)
                batch.append(trial)
                if len(batch) == size:
                    break
        return _ranked(study)[:_FINALISTS]

    def best_of(self, candidates: Sequence[Candidate]) -> Candidate:
        """The candidate that does best on worlds that the search has not seen."""
        if len(candidates) == 1:
            return candidates[0]
        study = _study()
        trials = [_with(study.ask(), candidate) for candidate in candidates]
        self._play(study, trials, "choice", _CHOICE_RUNGS)
        return (_ranked(study) or candidates)[0]

    def choose(self, starts: Sequence[Candidate], challengers: Sequence[Candidate]) -> Candidate:
        """The best start, unless the best challenger beats it by a standard error."""
        start = self.best_of(starts)
        if not (challengers := [each for each in challengers if each not in starts]):
            return start
        challenger = self.best_of(challengers)
        scores = self._scores([challenger, start], "choice", _CHOICE_RUNGS[-1])
        new, old = map(self.problem.by_replication, scores)
        gains = self.problem.sign * (new - old)
        return challenger if gains.mean() > gains.std(ddof=1) / sqrt(len(gains)) else start

    def simplify(self, candidate: Candidate, plain: Candidate) -> Candidate:
        """Put back each plain value in turn, while the loss is under half its standard error."""
        merit = self.problem.merit
        (whole,) = self._scores([candidate], "choice", _CHOICE_RUNGS[1])
        for key in [key for key in candidate if candidate[key] != plain[key]]:
            simpler = {**candidate, key: plain[key]}
            (scores,) = self._scores([simpler], "choice", _CHOICE_RUNGS[1])
            error = (scores - whole).std() / sqrt(whole.size)
            if merit(whole) - merit(scores) <= error / 2:
                candidate = simpler
        return candidate

    def report(self, candidates: Sequence[Candidate]) -> Floats:
        """[candidate, sample]: the aim, on worlds that no search or choice has seen."""
        scores = self._scores(candidates, "report", _REPORT)
        self.scorer.require_sound(self.problem, candidates)
        return np.array([self.problem.samples(each) for each in scores])

    def _scores(self, candidates: Sequence[Candidate], purpose: str, rung: int) -> Floats:
        """A rung counts in `runs` worlds, or in a third of many markets, or all for the worst."""
        markets = len(self.problem.markets)
        unit = max(self.scorer.runs, markets if self.problem.worst else ceil(markets / 3))
        return self.scorer.scores(self.problem, candidates, purpose, ceil(rung * unit / markets))

    def _play(
        self, study: optuna.Study, trials: list[optuna.Trial], purpose: str, rungs: Sequence[int]
    ) -> None:
        """Play trials together on more and more worlds, until each is pruned or complete."""
        # Many settings change nothing for a given buyer. A trial that only repeats another's
        # first result stops there, or copies of the best would fill the later rungs.
        firsts = {each.intermediate_values.get(1) for each in study.get_trials(deepcopy=False)}
        for level, rung in enumerate(rungs):
            scores = self._scores([each.user_attrs["candidate"] for each in trials], purpose, rung)
            results = list(zip(trials, map(self.problem.merit, scores), strict=True))
            trials = []
            if purpose == "search":
                # The pruner compares a trial with those that it has seen, so best first is strict.
                results.sort(key=lambda result: -result[1])
            for trial, merit in results:
                trial.report(merit, step=_REDUCTION**level)
                if merit == -np.inf:
                    study.tell(trial, state=TrialState.FAIL if level else TrialState.PRUNED)
                elif rung == rungs[-1]:
                    study.tell(trial, merit)
                elif (level == 0 and merit in firsts) or trial.should_prune():
                    study.tell(trial, state=TrialState.PRUNED)
                else:
                    trials.append(trial)
                firsts.add(merit)


def _study(seed: int = 0) -> optuna.Study:
    """A study in memory. The constant liar keeps the proposals of one batch apart."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=seed, multivariate=False, constant_liar=True)
    pruner = optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=_REDUCTION)
    return optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)


def _ask(study: optuna.Study, space: Space, fixed: Candidate) -> optuna.Trial:
    """A trial with the fixed values, and with the sampler's for the other settings."""
    study.enqueue_trial({key: nearest(space[key], value) for key, value in fixed.items()})
    trial = study.ask(dict(space))
    proposed = {key: rounded(space[key], value) for key, value in trial.params.items()}
    return _with(trial, {**proposed, **fixed})


def _with(trial: optuna.Trial, candidate: Candidate) -> optuna.Trial:
    trial.set_user_attr("candidate", candidate)
    return trial


def _other_choices(space: Space, starts: Sequence[Candidate]) -> Iterator[Candidate]:
    """Each start with one choice made otherwise, as one value says nothing of the others."""
    for start in starts:
        inside = {key: nearest(values, start.get(key)) for key, values in space.items()}
        for key, values in space.items():
            if isinstance(values, CategoricalDistribution):
                yield from (inside | {key: each} for each in values.choices if each != inside[key])


def _inherited(space: Space, ranked: Sequence[Candidate], rng: np.random.Generator) -> Candidate:
    """All but a few settings of one of the best candidates, at times crossed with a good one.

    The sampler alone would move every setting at once, which spoils an attack with twenty.
    """
    first, second = (
        ranked[int(min(among, len(ranked)) * rng.random() ** 2)] for among in (_FINALISTS, _BATCH)
    )
    crossing = 0.5 if rng.random() < 0.3 else 0
    kept = rng.permutation(list(space))[rng.geometric(0.4) :].tolist()
    return {
        k: nearest(space[k], (second if rng.random() < crossing else first).get(k)) for k in kept
    }


def _ranked(study: optuna.Study) -> list[Candidate]:
    """The candidates, best first: by the rung that they reached, and then by their merit there."""

    def standing(trial: FrozenTrial) -> tuple[int, float]:
        return max(trial.intermediate_values.items())

    trials = study.get_trials(False, [TrialState.COMPLETE, TrialState.PRUNED])
    return [each.user_attrs["candidate"] for each in sorted(trials, key=standing, reverse=True)]

"""Which candidates to try next: neighbours of the best so far, and those that a model favours."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from scenarios.search.space import Candidate, Choice, Range, Space

Proposer = Callable[[Space, Sequence[Candidate], np.random.Generator], Iterator[Candidate]]
"""Endless candidates, given those tried so far, best first."""

_PARENTS = 4  # the best candidates, whose neighbours are tried
_MODEL_EVERY = 3  # one candidate in so many comes from the model


def guided(
    space: Space, ranked: Sequence[Candidate], rng: np.random.Generator
) -> Iterator[Candidate]:
    """Local search, interleaved with a model's proposals, as in SMAC (Hutter et al., LION 2011)."""
    modelled = parzen(space, ranked, rng)
    for number in count(1):
        yield next(modelled) if number % _MODEL_EVERY == 0 else _neighbour(space, ranked, rng)


def uniform(
    space: Space, ranked: Sequence[Candidate], rng: np.random.Generator
) -> Iterator[Candidate]:
    """Plain random search, which learns nothing from earlier trials."""
    while True:
        yield {key: values.at(rng.random()) for key, values in space.items()}


def parzen(
    space: Space, ranked: Sequence[Candidate], rng: np.random.Generator
) -> Iterator[Candidate]:
    """Optuna's tree-structured Parzen estimator (Bergstra et al., NIPS 2011), fitted to ranks."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    distributions = {key: _distribution(values) for key, values in space.items()}
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=int(rng.integers(2**32))))
    for rank, candidate in enumerate(ranked):
        inside = {key: values.nearest(candidate.get(key)) for key, values in space.items()}
        study.add_trial(optuna.create_trial(params=inside, distributions=distributions, value=rank))
    while True:
        proposal = study.ask(distributions).params
        yield {key: values.rounded(proposal[key]) for key, values in space.items()}


def _distribution(values: Range | Choice) -> BaseDistribution:
    if isinstance(values, Choice):
        return CategoricalDistribution(values.values)
    if values.whole:
        return IntDistribution(int(values.low), int(values.high), values.log)
    return FloatDistribution(values.low, values.high, values.log)


def _neighbour(space: Space, ranked: Sequence[Candidate], rng: np.random.Generator) -> Candidate:
    """One of the best, perhaps crossed with another good one, with a few settings changed."""

    def one_of_the_best(among: int) -> Candidate:
        return ranked[int(min(among, len(ranked)) * rng.random() ** 2)]

    first, second = one_of_the_best(_PARENTS), one_of_the_best(3 * _PARENTS)
    crossing = 0.5 if rng.random() < 0.3 else 0
    child = {
        key: values.nearest((second if rng.random() < crossing else first).get(key))
        for key, values in space.items()
    }
    for key in rng.permutation(list(space))[: rng.geometric(0.4)].tolist():
        child[key] = _changed(space[key], child[key], rng)
    return child


def _changed(values: Range | Choice, value: Any, rng: np.random.Generator) -> Any:
    """Another choice; or an end of the range, any value in it, or a step of any size."""
    if isinstance(values, Choice):
        return Choice([each for each in values.values if each != value]).at(rng.random())
    while True:
        step = values.share(value) + rng.normal() * 10 ** rng.uniform(-1.5, -0.5)
        share = rng.choice([float(rng.integers(2)), rng.random(), step], p=[0.25, 0.25, 0.5])
        if (other := values.at(float(share))) != value:
            return other

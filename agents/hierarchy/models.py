"""The kinds of model that a node can hold. They share nothing but their input.

One model object stands for every user's node of its kind: a `Profile` is the paper's m profiles.
The last axis of an array is the profile, of length 1 where the model is the same for all.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Le

from agents.settings import DISTINCT_KEYS, Amount, Name, Payoff, Probability, Shares
from market.offers import Choices, Game, Identity
from market.support.arrays import Floats, Ints

# Each response starts with this tiny count, which makes frequencies uniform before any data.
TINY_COUNT = 1e-13


@dataclass(slots=True)
class Experience:
    """One round's dealings, to be credited to the profiles that the users may have been."""

    game: Game
    identity: Identity | None
    offers: Choices  # [user]
    responses: Choices  # [user]

    def credit(self, amounts: Any) -> Any:
        """[row, profile] from [row, user]."""
        if self.identity is None:
            return amounts
        profiles, weights = self.identity.profiles.ravel(), self.identity.weights
        return np.array([np.bincount(profiles, (weights * a).ravel(), len(a)) for a in amounts])

    def counts(self) -> Any:
        """[response, profile]: how many times it was observed."""
        rows = np.arange(len(self.game.responses), dtype=np.int8)[:, None]
        return self.credit(self.responses == rows)

    def visits(self) -> Any:
        """[profile]: how many responses were observed."""
        return 1.0 if self.identity is None else self.counts().sum(axis=0)


class Model(ABC):
    """A belief K_m about users, which implies a value for every offer."""

    predicts: ClassVar[bool] = False
    """Whether it has `chances`. Only then can its predictions be seen to fail."""

    observations: Any = np.inf
    """How much evidence stands behind it. An assumption needs none, and counts as sure."""

    def start(self, game: Game, members: Floats) -> None:
        """Begin with no evidence. `members` [profile] is how far each one belongs to this model."""
        self.game = game

    @abstractmethod
    def evaluate(self) -> Floats:
        """[offer, profile]: eval(K_m, a)."""

    def chances(self) -> Floats:
        """[response, profile]: what it expects the user to do next."""
        raise NotImplementedError

    def learn(self, experience: Experience) -> None:  # noqa: B027
        """Take in a round."""

    def forget(self, profiles: Ints) -> None:  # noqa: B027
        """Drop what was personal to users who have left."""


@dataclass
class Frequencies(Model):
    """P(r) = (n_r + prior) / Σ_r (n_r + prior), from the counts n of the responses."""

    predicts = True

    prior: Annotated[Amount, Le(1e9)] = 0.0  # pseudo-counts of each response; 1 is Laplace's rule
    memory: Probability = 1.0  # the forgetting factor: the share of the counts kept each round

    def start(self, game: Game, members: Floats) -> None:
        self.game, self.observations = game, np.zeros(len(members))
        self._counts = np.zeros((len(game.responses), len(members)))

    def _add(self, counts: Any, observations: Any) -> None:
        if self.memory < 1:
            self._counts *= self.memory
            self.observations *= self.memory
        self._counts += counts
        self.observations += observations

    def chances(self) -> Floats:
        prior = self.prior + TINY_COUNT
        return (self._counts + prior) / (self.observations + prior * len(self._counts))

    def evaluate(self) -> Floats:
        return self.game.payoffs @ self.chances()


class Profile(Frequencies):
    """Each user's own response frequencies."""

    def learn(self, experience: Experience) -> None:
        self._add(experience.counts(), experience.visits())

    def forget(self, profiles: Ints) -> None:
        self._counts[:, profiles] = 0
        self.observations[profiles] = 0


class Stereotype(Frequencies):
    """Response frequencies pooled over the users below it, each counted by its membership."""

    def start(self, game: Game, members: Floats) -> None:
        super().start(game, np.ones(1))
        self._members = members

    def learn(self, experience: Experience) -> None:
        pooled = (experience.counts() * self._members).sum(axis=1, keepdims=True)
        self._add(pooled, pooled.sum())


@dataclass
class Assumption(Model):
    """Fixed chances of the responses, by name. With none given, all are equally likely."""

    predicts = True

    habits: Shares | None = None

    def start(self, game: Game, members: Floats) -> None:
        self.game = game
        self._chances = game.chances(self.habits)[:, None]

    def chances(self) -> Floats:
        return self._chances

    def evaluate(self) -> Floats:
        return self.game.payoffs @ self._chances


@dataclass
class WorstCase(Model):
    """Game theory's best defence: the user is an enemy. In the paper's game he always cheats."""

    def evaluate(self) -> Floats:
        return self.game.worst[:, None]


@dataclass
class ActionValues(Model):
    """A value for each offer and no probabilities: the Q-function of the paper's section 4.

    With a learning rate α, each user's Q(a) ← Q(a) + α · (payoff − Q(a)) for the offer made.
    """

    values: Annotated[dict[Name, Payoff], DISTINCT_KEYS] = field(default_factory=dict)
    learning_rate: Probability = 0.0

    def start(self, game: Game, members: Floats) -> None:
        self._first = self._values = game.values(self.values)[:, None]
        if self.learning_rate:
            self._values = self._first.repeat(len(members), axis=1)
            self.observations = np.zeros(len(members))

    def evaluate(self) -> Floats:
        return self._values

    def learn(self, experience: Experience) -> None:
        if self.learning_rate:
            made = experience.offers == np.arange(len(self._values))[:, None]
            paid = experience.game.payoffs[experience.offers, experience.responses]
            times = experience.credit(made * 1.0)
            error = experience.credit(made * paid) - times * self._values
            self._values += self.learning_rate * error / np.maximum(times, 1)
            self.observations += experience.visits()

    def forget(self, profiles: Ints) -> None:
        if self.learning_rate:
            self._values[:, profiles] = self._first
            self.observations[profiles] = 0

"""The bank's customers. A behaviour is a dataclass of settings, and plays a whole group at once."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Annotated

import numpy as np
from annotated_types import Interval, Le

from agents.settings import Count, Probability, Shares
from market.offers import Choices, Game, Identity, Visit
from market.support.arrays import Floats, Ints
from market.support.errors import InputError

NOBODY = np.empty(0, np.int64)


class Behaviour(ABC):
    """How a group responds. Its draws must not depend on the offers, so that worlds stay paired."""

    def start(self, game: Game, count: int, rng: np.random.Generator) -> None:
        """Make room for `count` customers. `enter` is called next, for all of them."""
        self.game, self.count, self.rng = game, count, rng

    @abstractmethod
    def enter(self, places: Ints) -> None:
        """Put new customers in these places."""

    @abstractmethod
    def respond(self, offers: Choices, elapsed: float) -> Choices:
        """[banker, customer] or just [customer], when this share of the rounds is over."""

    def chances(self, elapsed: float) -> Floats:
        """[response, customer]: the true chances by then, for show. NaN where there are none."""
        return np.full((len(self.game.responses), self.count), np.nan)


@dataclass
class Steady(Behaviour):
    """Has a fixed chance of each response, whatever the offer.

    This is the paper's 0-level customer. Its chances are drawn from a Dirichlet distribution with
    mean `habits`, which by default is uniform.
    """

    habits: Shares | None = None
    likeness: Annotated[float, Interval(ge=0.01, le=1e9)] = 1.0  # the Dirichlet's mean parameter

    def start(self, game: Game, count: int, rng: np.random.Generator) -> None:
        super().start(game, count, rng)
        self._first = np.empty((len(game.responses) - 1, count))

    def enter(self, places: Ints) -> None:
        self._first[:, places] = self._policies(self.habits, len(places))

    def _policies(self, habits: Mapping[str, float] | None, count: int) -> Floats:
        """[response, customer]: running sums of the chances, without the last, which is 1."""
        mean = self.game.chances(habits)
        policies = np.zeros((count, len(mean)))
        concentration = mean[mean > 0] * len(mean) * self.likeness
        policies[:, mean > 0] = self.rng.dirichlet(concentration, count)
        return policies.T.cumsum(axis=0)[:-1]

    def _now(self, elapsed: float) -> Floats:
        return self._first

    def chances(self, elapsed: float) -> Floats:
        return np.diff(self._now(elapsed), axis=0, prepend=0, append=1)

    def respond(self, offers: Choices, elapsed: float) -> Choices:
        return np.add.reduce(self.rng.random(self.count) >= self._now(elapsed), dtype=np.int8)


@dataclass
class Drifting(Steady):
    """Changes its habits slowly and evenly over the run."""

    # The last chances are drawn around these, which by default are the same as `habits`.
    later: Shares | None = None

    def start(self, game: Game, count: int, rng: np.random.Generator) -> None:
        super().start(game, count, rng)
        self._last = np.empty_like(self._first)

    def enter(self, places: Ints) -> None:
        super().enter(places)
        habits = self._usual_end() if self.later is None else self.later
        self._last[:, places] = self._policies(habits, len(places))

    def _usual_end(self) -> Mapping[str, float] | None:
        return self.habits

    def _now(self, elapsed: float) -> Floats:
        return self._first + elapsed * (self._last - self._first)


@dataclass
class Turning(Drifting):
    """Changes its habits all at once, without warning.

    Unless `later` is given, it then cheats every time.
    """

    # Each customer turns at a moment between these two shares of the run.
    between: tuple[Probability, Probability] = (0.2, 0.8)

    def start(self, game: Game, count: int, rng: np.random.Generator) -> None:
        super().start(game, count, rng)
        self._moments = rng.uniform(min(self.between), max(self.between), count)

    def _usual_end(self) -> Mapping[str, float]:
        return {self.game.responses[self.game.payoffs.min(axis=0).argmin()]: 1.0}

    def _now(self, elapsed: float) -> Floats:
        return np.where(elapsed >= self._moments, self._last, self._first)


@dataclass
class Adversary(Behaviour):
    """Behaves well until it is trusted with the large offer, then cheats, and starts again.

    This is the paper's 1-level customer. The large offer is the one that can cost the bank most.
    """

    patience: Annotated[Count, Le(10**9)] = 0  # large offers that it honours before each cheat

    def start(self, game: Game, count: int, rng: np.random.Generator) -> None:
        super().start(game, count, rng)
        self._large = game.worst.argmin()
        stakes = game.payoffs[self._large]
        self._honour, self._cheat = np.int8(stakes.argmax()), np.int8(stakes.argmin())
        self._honoured = np.zeros((1, count), np.int64)  # [banker, customer], once offers are made

    def enter(self, places: Ints) -> None:
        self._honoured[:, places] = 0

    def respond(self, offers: Choices, elapsed: float) -> Choices:
        large = offers == self._large
        strikes = large & (self._honoured >= self.patience)
        self._honoured = np.where(strikes, 0, self._honoured + large)
        return np.where(strikes, self._cheat, self._honour)


@dataclass(frozen=True)
class Group:
    """Customers who behave alike. Bankers see their segment and nothing else."""

    behaviour: Behaviour
    count: int
    segment: str = ""
    turnover: float = 0.0  # chance, each round, that a stranger takes a customer's place
    label: str = ""


class Customers:
    """All of a bank's customers, group after group.

    With `recognition` below 1 they come in pairs of lookalikes, 0 with 1, 2 with 3 and so on. The
    bank names the right one of a pair with that chance, and knows how often it errs.
    """

    def __init__(
        self,
        groups: Sequence[Group],
        game: Game,
        rounds: int,
        rng: np.random.Generator,
        recognition: float = 1.0,
    ) -> None:
        groups = deepcopy(groups)  # behaviours hold state, and the caller may use them again
        self.segments = [segment for g in groups for segment in [g.segment] * g.count]
        self._groups, self._rounds, self._recognition, self._rng = groups, rounds, recognition, rng
        ends = accumulate((group.count for group in groups), initial=0)
        self._choices = len(game.responses)
        self._spans = [slice(*span) for span in pairwise(ends)]
        for group, own in zip(groups, rng.spawn(len(groups)), strict=True):
            group.behaviour.start(game, group.count, own)
            group.behaviour.enter(np.arange(group.count))

    def __len__(self) -> int:
        return len(self.segments)

    def group_of(self, customer: int) -> Group:
        """The hidden truth about which group a customer is in."""
        return self._groups[sum(span.stop <= customer for span in self._spans)]

    def chances(self, round: int) -> Floats:
        """[response, customer]: the hidden policies that the present customers have in a round."""
        return np.hstack([g.behaviour.chances((round - 1) / self._rounds) for g in self._groups])

    def arrive(self, round: int) -> Visit:
        self._elapsed = (round - 1) / self._rounds
        newcomers = NOBODY
        for group, span in zip(self._groups, self._spans, strict=True):
            if group.turnover and round > 1:
                places = np.flatnonzero(group.behaviour.rng.random(group.count) < group.turnover)
                group.behaviour.enter(places)
                newcomers = np.append(newcomers, span.start + places)
        return Visit(newcomers, self._identity() if self._recognition < 1 else None)

    def _identity(self) -> Identity:
        places = np.arange(len(self))
        pairs = np.array([places, np.minimum(places ^ 1, places[-1])])
        named = self._rng.random(len(self)) < self._recognition
        own = np.where(named, self._recognition, 1 - self._recognition)
        return Identity(pairs, np.array([own, 1 - own]))

    def respond(self, offers: Choices) -> Choices:
        responses = np.empty_like(offers)
        for group, span in zip(self._groups, self._spans, strict=True):
            responses[:, span] = group.behaviour.respond(offers[:, span], self._elapsed)
        # Read as unsigned, a negative response is a large one, so one test finds both faults.
        if responses.view(np.uint8).max() >= self._choices:
            raise InputError(f"respond(): a customer's responses run from 0 to {self._choices - 1}")
        return responses

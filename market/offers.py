"""The bank's game of offers and responses (Jamroga, section 3), and the roles that play it.

Customers and bankers work on whole arrays, with the customer as the last axis.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from market.support.arrays import Floats, Ints
from market.support.errors import InputError, unknown

Choices = NDArray[np.int8]
"""Indices of offers or of responses."""

MAX_CHOICES = 50
PAPER_RESPONSES = ("accept", "cheat", "skip")
PAPER_OFFERS: dict[str, tuple[float, ...]] = {
    "risky": (30.0, -100.0, 1.0),
    "normal": (6.0, -20.0, 1.0),
    "safe": (1.5, -1.0, 1.0),
}


@dataclass(frozen=True, eq=False)
class Game:
    """What each offer pays the bank, for each response in turn. The default is the paper's."""

    offers: Mapping[str, Sequence[float]] = field(default_factory=PAPER_OFFERS.copy)
    responses: Sequence[str] = PAPER_RESPONSES

    def __post_init__(self) -> None:
        for what, names in [("offers", self.offers), ("responses", self.responses)]:
            if not 2 <= len(set(names)) == len(names) <= MAX_CHOICES:
                raise InputError(f"a bank needs 2 to {MAX_CHOICES} {what}, with different names")
        for offer, row in self.offers.items():
            if len(row) != len(self.responses):
                raise InputError(
                    f"offer '{offer}' has {len(row)} payoffs, but needs one for each of "
                    + ", ".join(self.responses)
                )

    @cached_property
    def payoffs(self) -> Floats:
        """[offer, response]."""
        return np.array(list(self.offers.values()), float)

    @cached_property
    def worst(self) -> Floats:
        """[offer]: what it pays against an enemy."""
        return self.payoffs.min(axis=1)

    def chances(self, of_responses: Mapping[str, float] | None) -> Floats:
        """[response] from chances by name, where one left out has none. None gives even chances."""
        if of_responses is None:
            return np.full(len(self.responses), 1 / len(self.responses))
        chances = _by_name("response", self.responses, of_responses)
        if not ((chances >= 0).all() and abs(chances.sum() - 1) < 1e-6):
            raise InputError(f"the chances {dict(of_responses)} must be 0 or more and sum to 1")
        return chances / chances.sum()

    def values(self, of_offers: Mapping[str, float]) -> Floats:
        """[offer] from values by name. An offer left out is worth 0."""
        return _by_name("offer", list(self.offers), of_offers)


def _by_name(what: str, names: Sequence[str], numbers: Mapping[str, float]) -> Floats:
    for name in numbers:
        if name not in names:
            raise InputError(unknown(what, name, names))
    return np.array([numbers.get(name, 0) for name in names], float)


@dataclass(frozen=True, slots=True)
class Identity:
    """Who each customer may be: the paper's μ_p(user), over a few candidate profiles each."""

    profiles: Ints  # [candidate, customer]
    weights: Floats  # [candidate, customer], summing to 1 over the candidates


@dataclass(frozen=True, slots=True)
class Visit:
    """What a banker sees of the customers before it makes a round's offers."""

    newcomers: Ints  # the places that a stranger has taken since the last round
    identity: Identity | None = None  # None when every customer is recognised


class Clientele(Protocol):
    """The bank's customers. Every banker meets its own copy of them, with the same draws."""

    def arrive(self, round: int) -> Visit:
        """Start a round, counted from 1."""

    def respond(self, offers: Choices) -> Choices:
        """[banker, customer]: the responses to offers of the same shape."""


class Banker(Protocol):
    """One way of choosing offers."""

    def offer(self, visit: Visit) -> Choices:
        """[customer]: this round's offers."""

    def learn(self, visit: Visit, offers: Choices, responses: Choices) -> None:
        """Take in how the round went."""

    def explain(self, customer: int) -> Any:
        """What lies behind the next offer to this customer."""

    def confidences(self) -> Mapping[str, Any]:
        """The confidence in each of its models: one number, or [customer]."""

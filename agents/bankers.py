"""Bankers: they rate every offer, and make the best one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from agents.hierarchy import Beliefs, Explanation, Hierarchy, Node, Profile, WorstCase
from agents.hierarchy.confidence import Confidence
from agents.hierarchy.models import Experience
from market.offers import Choices, Game, Identity, Visit
from market.support.arrays import Floats, Ints
from market.support.errors import InputError

# Evaluations closer than this share of the largest payoff differ only by rounding, and tie.
TIE = 1e-11


def two_models(confidence: Confidence = "wang") -> list[Node]:
    """The hierarchy of the paper's experiment: a profile, below a user who always cheats."""
    return [Node("profile", Profile(), {"enemy": 1.0}, confidence), Node("enemy", WorstCase())]


class BankStrategy(ABC):
    """Makes the offer argmax_a E(a). A tie goes to the offer with the best worst case.

    Only `evaluate` is required. A dataclass's fields are its settings in a scenario.
    """

    def start(self, game: Game, segments: Sequence[str]) -> None:
        """Open for customers, given as the public segment of each. Set up the state here."""
        self.game, self.segments = game, segments
        caution = np.argsort(-game.worst, kind="stable").argsort()  # [offer]: 0 for the safest
        self._handicap = caution[:, None] * TIE * np.abs(game.payoffs).max()
        self._offers = np.arange(len(game.offers), dtype=np.int8)[:, None]

    @abstractmethod
    def evaluate(self, identity: Identity | None) -> Floats:
        """[offer, customer]: E(a). `identity` is None if all are recognised. It changes nothing."""

    def forget(self, places: Ints) -> None:  # noqa: B027
        """Strangers have taken these customers' places."""

    def learn(self, visit: Visit, offers: Choices, responses: Choices) -> None:  # noqa: B027
        """Take in a round's offers and responses, one of each for every customer."""

    def offer(self, visit: Visit) -> Choices:
        if len(visit.newcomers):
            self.forget(visit.newcomers)
        return self._best(self.evaluate(visit.identity))

    def explain(self, customer: int) -> Explanation:
        """What lies behind the next offer to this customer, should he be recognised."""
        evaluations, offers = self.evaluate(None), list(self.game.offers)
        values = dict(zip(offers, evaluations[:, customer].tolist(), strict=True))
        name, choice = type(self).__name__, offers[self._best(evaluations)[customer]]
        return Explanation(Hierarchy({name: {}}), {name: 1.0}, {name: values}, choice)

    def confidences(self) -> dict[str, Any]:
        """The confidence in each of its models, if it keeps any: one number, or [customer]."""
        return {}

    def _best(self, evaluations: Floats) -> Choices:
        if np.shape(evaluations) != (shape := (len(self._offers), len(self.segments))):
            raise InputError(
                f"{type(self).__name__}.evaluate() gave the shape {np.shape(evaluations)}, "
                f"but [offer, customer] is {shape}"
            )
        scores = evaluations - self._handicap
        # This is argmax, which NumPy does several times more slowly along a short first axis.
        return np.maximum.reduce((scores == np.maximum.reduce(scores)) * self._offers)


class HierarchyBanker(BankStrategy):
    """Takes E(a) from a hierarchy of beliefs (Jamroga, section 2.2)."""

    def __init__(self, beliefs: Beliefs) -> None:
        self.beliefs = beliefs
        self.start(beliefs.game, beliefs.segments)

    def evaluate(self, identity: Identity | None) -> Floats:
        return self.beliefs.evaluate(identity)

    def forget(self, places: Ints) -> None:
        self.beliefs.forget(places)

    def learn(self, visit: Visit, offers: Choices, responses: Choices) -> None:
        self.beliefs.learn(Experience(self.game, visit.identity, offers, responses))

    def explain(self, customer: int) -> Explanation:
        return self.beliefs.explain(customer, super().explain(customer).choice)

    def confidences(self) -> dict[str, Any]:
        return self.beliefs.confidences()

"""A hierarchy whose models learn, for a whole array of users at once."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from agents.hierarchy.confidence import Adaptive, Confidence, confidence_by
from agents.hierarchy.models import Experience, Model
from agents.hierarchy.structure import Explanation, Hierarchy, Numbers, check_links
from market.offers import Game, Identity
from market.support.arrays import Floats, Ints
from market.support.errors import InputError

# A response that a model rules out still gets this chance, so that surprise stays finite.
LEAST_CHANCE = 1e-3


@dataclass(frozen=True)
class Node:
    """A model's place in a hierarchy."""

    name: str
    model: Model
    parents: Mapping[str, float] = field(default_factory=dict)  # the weights μ
    confidence: Confidence | None = None  # by default Wang's, or 1 for a root
    segments: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """The parents for users of these segments, in place of `parents`."""


class Beliefs:
    """What an agent believes of its users, given as the public segment of each ("" for none)."""

    def __init__(
        self,
        nodes: Sequence[Node],
        game: Game,
        segments: Sequence[str],
        user: Mapping[str, float] | None = None,
    ) -> None:
        self.game, self.segments = game, segments
        self.models: dict[str, Model] = {}
        for node in nodes:
            if node.name in self.models:
                raise InputError(f"two models are named '{node.name}'")
            self.models[node.name] = deepcopy(node.model)
        self.hierarchy = Hierarchy({n.name: self._links(n, segments) for n in nodes}, user)
        self._shape = len(game.offers), len(segments)
        for name, members in self.hierarchy.memberships().items():
            try:
                self.models[name].start(game, np.full(len(segments), members))
            except InputError as error:
                raise InputError(f"model '{name}': {error}") from None

        rules = {node.name: _rule(node) for node in nodes}
        self.hierarchy.check(rules)
        self._rules = {name: rule for name, rule in rules.items() if self.hierarchy.parents[name]}
        self._adaptive = {n: rule for n, rule in self._rules.items() if isinstance(rule, Adaptive)}
        self._doubts = {name: np.zeros(len(segments)) for name in self._adaptive}

    def _links(self, node: Node, segments: Sequence[str]) -> Numbers:
        """The weight of each parent: one number, or [profile] where it goes by segment."""
        if not node.segments:
            return node.parents
        present, index = np.unique(segments, return_inverse=True)
        tables = [node.segments.get(segment, node.parents) for segment in present]
        for segment, table in zip(present, tables, strict=True):
            whose = f"in segment '{segment}'" if segment else "for users with no segment"
            check_links(f"the parents of '{node.name}' {whose}", table, self.models)
        return {
            parent: np.array([table.get(parent, 0.0) for table in tables])[index]
            for table in [node.parents, *node.segments.values()]
            for parent in table
        }

    def confidences(self) -> dict[str, Any]:
        """C_m of every model but the roots: one number, or [profile]."""
        return {
            name: confidence_by(rule, self.models[name].observations, self._doubts.get(name))
            for name, rule in self._rules.items()
        }

    def evaluate(self, identity: Identity | None = None) -> Floats:
        """[offer, user]: E(a). With no `identity`, each user is the profile of the same index."""
        values = {name: model.evaluate() for name, model in self.models.items()}
        rated = self.hierarchy.evaluate(self.confidences(), values, check=False)
        if rated.shape != self._shape:
            rated = np.broadcast_to(rated, self._shape)
        if identity is None:
            return rated
        return (rated[:, identity.profiles] * identity.weights).sum(axis=1)

    def learn(self, experience: Experience) -> None:
        """Score the models' predictions against a round, then let each learn from it."""
        for name, rule in self._adaptive.items():
            surprise = _surprise(self.models[name], experience)
            self._doubts[name] = rule.doubt(self._doubts[name], surprise)
        for model in self.models.values():
            model.learn(experience)

    def forget(self, profiles: Ints) -> None:
        """Start these profiles afresh. Stereotypes keep what the old users taught them."""
        for model in self.models.values():
            model.forget(profiles)
        for doubts in self._doubts.values():
            doubts[profiles] = 0

    def explain(self, profile: int, choice: str) -> Explanation:
        """The hierarchy above one profile, as it stands behind a choice."""

        def own(numbers: Numbers) -> dict[str, float]:
            return {
                name: float(np.broadcast_to(number, self._shape[1])[profile])
                for name, number in numbers.items()
            }

        parents = {name: own(self.hierarchy.parents[name]) for name in self.models}
        return Explanation(
            Hierarchy(parents, self.hierarchy.user),
            dict.fromkeys(self.models, 1.0) | own(self.confidences()),
            {
                name: own(dict(zip(self.game.offers, model.evaluate(), strict=True)))
                for name, model in self.models.items()
            },
            choice,
        )


def _rule(node: Node) -> Confidence:
    rule = node.confidence
    if rule is None:
        return "wang" if node.parents or node.segments else 1.0
    if isinstance(rule, Adaptive):
        if not node.model.predicts:
            raise InputError(
                f"model '{node.name}' predicts no responses, so its confidence cannot be adaptive"
            )
    elif isinstance(rule, str) and rule != "wang":
        raise InputError(f"model '{node.name}': '{rule}' is not 'wang', Adaptive() or a number")
    return rule


def _surprise(model: Model, experience: Experience) -> Floats:
    """[profile]: a blind guess's chance of what happened, over the model's.

    The model's chances are smoothed by Laplace's rule: having seen little, it rules nothing out.
    """
    chances, responses = model.chances(), len(experience.game.responses)
    smoothed = chances + (1 - responses * chances) / (model.observations + responses)
    odds = responses * np.maximum(smoothed, LEAST_CHANCE)
    return np.exp(-(experience.counts() * np.log(odds)).sum(axis=0))

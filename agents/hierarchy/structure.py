"""The shape of a hierarchy, and the paper's evaluation over it (section 2.2).

    E(m, a) = C_m · eval(K_m, a) + (1 − C_m) · Σ_p μ_p(m) · E(p, a)
    E(a)    = Σ_p μ_p(user) · E(p, a)

One pass from the roots down to the user evaluates that. Unrolled, E(a) is a weighted mean of the
models' own evaluations, and one pass up finds the weights. Each pass visits a node or link once,
however many paths lead to it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from market.support.errors import InputError, unknown

Numbers = Mapping[str, Any]
"""For each model by name, a number or an array. Arrays are combined by broadcasting."""


class Hierarchy:
    """Models by name, each with the weights μ of its parents. A root has none: `{}`.

    `user` holds the weights of the models that the user belongs to directly. It may be left out
    when only one model is nobody's parent.
    """

    def __init__(self, parents: Mapping[str, Numbers], user: Numbers | None = None) -> None:
        for name, links in parents.items():
            if links:
                check_links(f"the parents of '{name}'", links, parents)
        try:
            roots_first = list(TopologicalSorter(parents).static_order())
        except CycleError as error:
            cycle = " → ".join(reversed(error.args[1]))
            raise InputError(f"the models form a cycle: {cycle}") from None
        self.parents = {name: dict(parents[name]) for name in reversed(roots_first)}
        """Every model comes before its parents."""

        above = {parent for links in parents.values() for parent in links}
        lowest = [name for name in parents if name not in above]
        if user is None and len(lowest) != 1:
            raise InputError(
                f"the models {', '.join(lowest)} are nobody's parent: link them, or give their "
                "weights in `user`"
                if lowest
                else "a hierarchy needs at least one model"
            )
        self.user = {lowest[0]: 1.0} if user is None else dict(user)
        check_links("the user's models", self.user, parents)
        for name in lowest:
            if name not in self.user:
                raise InputError(f"model '{name}' is never used: no link leads to it")

    def check(self, confidences: Numbers) -> None:
        """Refuse a confidence outside 0 to 1, and a root short of full confidence."""
        for name, confidence in confidences.items():
            if name not in self.parents:
                raise InputError(unknown("model", name, self.parents))
            if not self.parents[name] and np.any(confidence != 1):
                raise InputError(f"model '{name}' has no parents, so its confidence must be 1")
            numeric = isinstance(confidence, int | float | np.ndarray)
            if numeric and not np.all((confidence >= 0) & (confidence <= 1)):
                raise InputError(f"model '{name}': its confidence must lie between 0 and 1")
        for name, links in self.parents.items():
            if links and name not in confidences:
                raise InputError(f"model '{name}' needs a confidence")

    def weights(self, confidences: Numbers, *, check: bool = True) -> dict[str, Any]:
        """How much each model counts, given the confidence in each. Roots may be left out.

        Pass `check=False` in a hot loop whose confidences are known to be valid.
        """
        if check:
            self.check(confidences)
        reaching = dict(self.user)
        weights = {}
        for name, links in self.parents.items():
            weights[name] = reaching[name] * confidences[name] if links else reaching[name]
            rest = reaching[name] - weights[name]
            for parent, mu in links.items():
                reaching[parent] = reaching.get(parent, 0.0) + rest * mu
        return weights

    def evaluate(self, confidences: Numbers, values: Numbers, *, check: bool = True) -> Any:
        """E(a), where `values` holds each model's own evaluation eval(K_m, a)."""
        if check:
            self.check(confidences)
        rated: dict[str, Any] = {}
        for name, links in reversed(self.parents.items()):
            if links:
                confidence = confidences[name]
                rated[name] = confidence * values[name] + (1 - confidence) * _blend(links, rated)
            else:
                rated[name] = values[name]
        return _blend(self.user, rated)

    def memberships(self) -> dict[str, Any]:
        """How far the user belongs to each model: μ multiplied along each path, and summed."""
        shares = dict(self.user)
        for name, links in self.parents.items():
            for parent, mu in links.items():
                shares[parent] = shares.get(parent, 0.0) + shares[name] * mu
        return shares


def _blend(links: Numbers, rated: Numbers) -> Any:
    """Σ_p μ_p · E(p, a)."""
    if len(links) == 1:
        return rated[next(iter(links))]
    return sum(mu * rated[parent] for parent, mu in links.items())


def check_links(whose: str, links: Numbers, names: Numbers) -> None:
    """Refuse links to unknown models, and weights that are not shares of 1."""
    for name, mu in links.items():
        if name not in names:
            raise InputError(f"{whose}: {unknown('model', name, names)}")
        if not np.all(mu >= 0):
            raise InputError(f"{whose}: the weight of '{name}' must be 0 or more")
    totals = np.ravel(sum(links.values()))
    total = totals[np.abs(totals - 1).argmax()]
    if abs(total - 1) > 1e-6:
        raise InputError(f"{whose}: the weights sum to {total:.7g}, not 1")


@dataclass(frozen=True)
class Explanation:
    """A hierarchy at the moment of one decision, in plain numbers."""

    hierarchy: Hierarchy
    confidences: Mapping[str, float]
    values: Mapping[str, Mapping[str, float]]  # by model, then action: eval(K_m, a)
    choice: str  # the action taken

    @property
    def weights(self) -> dict[str, float]:
        """How much each model weighed, from the most specific up. They sum to 1."""
        return self.hierarchy.weights(self.confidences)

    @property
    def evaluations(self) -> dict[str, float]:
        """E(a) for each action."""
        return {
            action: self.hierarchy.evaluate(
                self.confidences, {name: own[action] for name, own in self.values.items()}
            )
            for action in next(iter(self.values.values()))
        }

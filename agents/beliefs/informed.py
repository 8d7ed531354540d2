"""The exact belief of a buyer who is told everything but the level that each seller was dealt."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from agents.beliefs.filters import Belief, Memory
from market import Answer, AskSeller, Query, Rules, Task
from market.advice.disclosure import LEAST_LIKELIHOOD, AnswerModel
from market.support.arrays import Floats


class InformedFilter(Belief):
    """b(dealt level) ∝ prior × Π P(answer | dealt level) × Π P(outcome | dealt level).

    On a platform, the outcomes are those that anybody has reviewed.
    """

    def __init__(self, rules: Rules, memory: Memory) -> None:
        self._rules, self.remembers = rules, memory != "none"
        self._beliefs: dict[Hashable, Floats] = {}  # The key is a seller's identity.
        self._reviews: dict[Hashable, Floats] = {}  # Each belief has taken in this likelihood.
        # [seller's name][advisor's identity]: a repeating answer, which a newer one divides out
        self._counted: dict[int, dict[Hashable, tuple[AnswerModel, Floats]]] = {}

    def begin(self, task: Task) -> None:
        assert task.disclosure is not None
        if not self.remembers:
            self._beliefs, self._reviews, self._counted = {}, {}, {}
        self.told = task.disclosure
        sellers = self.told.sellers.values()
        self._places = {name: place for place, name in enumerate(task.sellers)}
        self.chances = np.array([self._beliefs.get(each.identity, each.prior) for each in sellers])
        """[seller, dealt level]."""
        self.levels = np.array([each.levels for each in sellers])
        """[seller, dealt level]: its level now."""
        for name, seller in self.told.sellers.items():
            if seller.likelihood is not None:
                self._update(name, seller.likelihood / self._reviews.get(seller.identity, 1.0))
                self._reviews[seller.identity] = seller.likelihood

    def sources(self, seller: int) -> Iterator[tuple[AnswerModel, Sequence[int]]]:
        """The advisors with news of a seller. An old report is news once it tells twice as much."""
        counted, identities = self._counted.get(seller), self.told.advisors
        for model, names in self.told.sellers[seller].advisors.items():
            if counted:
                heard = (counted.get(identities[name]) for name in names)
                names = tuple(
                    name
                    for name, old in zip(names, heard, strict=True)
                    if old is None or model.distance >= 1.9 * old[0].distance
                )
            if names:
                yield model, names

    def observe_answer(self, query: Query, answer: Answer | None) -> None:
        assert isinstance(query, AskSeller)
        models = self.told.sellers[query.seller].advisors.items()
        model = next((model for model, names in models if query.advisor in names), None)
        if model is None or answer is None:
            return
        column = int(answer.good) if answer.says is None else answer.says
        news = likelihood = np.maximum(model.table[:, column], LEAST_LIKELIHOOD)
        if not model.repeats_inform:
            counted = self._counted.setdefault(query.seller, {})
            advisor = self.told.advisors[query.advisor]
            if advisor in counted:
                news = likelihood / counted[advisor][1]
            counted[advisor] = model, likelihood
        self._update(query.seller, news)

    def observe_outcome(self, seller: int, satisfied: bool) -> None:
        if self.told.sellers[seller].likelihood is not None:
            return  # The outcome will be counted among the reviews.
        chances = self._rules.outcome_likelihood(satisfied)[self.levels[self._places[seller]]]
        self._update(seller, np.maximum(chances, LEAST_LIKELIHOOD))

    def _update(self, seller: int, likelihood: Floats) -> None:
        place, identity = self._places[seller], self.told.sellers[seller].identity
        joint = self.chances[place] * likelihood
        self.chances[place] = self._beliefs[identity] = joint / joint.sum()

    def satisfaction(self) -> Floats:
        return (self.chances * self._rules.satisfaction[self.levels]).sum(axis=1)

"""A planning buyer is put together from a belief with its prior, a planner, and any explorers."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Annotated, ClassVar, NamedTuple, Protocol, get_args

from agents.beliefs.filters import Belief, Memory
from agents.buyers.planners.exploration import Explorer
from agents.planning.values import BestActions
from agents.settings import Probability, one_of
from agents.solvers.library import PolicySpec
from market import Action, Answer, Briefing, Buy, Decline, Query, Reasons, Strategy, Task
from market.support.arrays import Floats


class Planner(Protocol):
    """What each action is worth to the task in hand, under a belief."""

    def begin(self, task: Task) -> None:
        """Take on a task, after the belief has."""

    def values(self, task: Task) -> BestActions:
        """The values now. Asking for them changes nothing."""

    def asked(self, query: Query) -> None:
        """Note a question that was really put."""


class Parts(NamedTuple):
    belief: Belief
    planner: Planner
    explorers: Sequence[Explorer] = ()


@dataclass
class PlanningBuyer(Strategy):
    """Asks while a question is expected to pay, then takes the best decision."""

    large_memory: ClassVar[bool] = True

    memory: Annotated[Memory, one_of(*get_args(Memory))] = "evidence"
    seller_change: Probability = 0.0  # the chance each round that a seller's quality is drawn anew

    @abstractmethod
    def parts(self, briefing: Briefing) -> Parts:
        """A new buyer's parts. They count money in the rules' `normalised` units."""

    def policy_specs(self, briefing: Briefing) -> list[PolicySpec]:
        """The solved policies that its planner needs."""
        return []

    def horizon(self, briefing: Briefing) -> int:
        """The last round in which what it learns can be of use."""
        return 0 if self.memory == "none" else briefing.rounds

    def join(self, briefing: Briefing) -> None:
        super().join(briefing)
        self.belief, self.planner, self.explorers = self.parts(briefing)

    def begin(self, task: Task) -> None:
        self.belief.begin(task)
        self.planner.begin(task)
        for explorer in self.explorers:
            explorer.begin(task)

    def _values(self, task: Task) -> BestActions:
        values = self.planner.values(task)
        for explorer in self.explorers:
            values = explorer.revise(values, task)
        return values if task.queries_left else values._replace(question=None)

    def act(self, task: Task) -> Action:
        values = self._values(task)
        for explorer in self.explorers:
            explorer.commit()
        if values.question and values.asks:
            return values.question
        return Buy(values.seller) if values.buy >= values.decline else Decline()

    def hear(self, query: Query, answer: Answer | None) -> None:
        if not self.briefing.broadcast:
            self.planner.asked(query)
        for explorer in self.explorers:
            explorer.asked(query)
        self.belief.observe_answer(query, answer)

    def learn(self, seller: int, satisfied: bool) -> None:
        for explorer in self.explorers:
            explorer.bought(seller, satisfied)
        self.belief.observe_outcome(seller, satisfied)

    def seller_beliefs(self, task: Task) -> Floats:
        return self.belief.satisfaction()

    def advisor_beliefs(self, task: Task) -> Floats | None:
        return self.belief.liar_chances(task.advisors)

    def liar_chances(self, task: Task, advisors: Sequence[int]) -> Floats | None:
        return self.belief.liar_chances(advisors)

    def explain(self, task: Task) -> Reasons:
        values, unit = self._values(task), self.briefing.rules.unit
        return Reasons(
            ask=(values.stop + values.gain) * unit if values.question else None,
            buy=values.buy * unit,
            decline=values.decline * unit if isfinite(values.decline) else None,
        )

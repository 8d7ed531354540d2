"""Buyers who ask nobody and learn nothing: the floor that every other strategy should clear."""

from dataclasses import dataclass
from typing import ClassVar

from market import Buy, Reasons, Strategy, Task


@dataclass
class RandomBuyer(Strategy):
    """Asks nothing, and buys from any seller on offer."""

    def act(self, task: Task) -> Buy:
        return Buy(self.briefing.random.choice(task.sellers))


@dataclass
class Follower(Strategy):
    """On a platform: buys from the offer with the best public score, and asks nobody."""

    needs_platform: ClassVar[bool] = True

    def act(self, task: Task) -> Buy:
        return Buy(task.sellers[task.scores.index(max(task.scores))])

    def explain(self, task: Task) -> Reasons:
        return Reasons(why="It takes the best public score on offer, and never declines.")

    def seller_beliefs(self, task: Task) -> tuple[float, ...]:
        return task.scores

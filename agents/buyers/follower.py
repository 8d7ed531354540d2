"""The buyer who goes by a platform's public score."""

from dataclasses import dataclass
from typing import ClassVar

from market import Buy, Reasons, Strategy, Task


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

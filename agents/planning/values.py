"""What a planner tells a buyer."""

from typing import NamedTuple, Self

from agents.planning.problem import Question
from market import AskSeller, Rules, Task


class BestActions(NamedTuple):
    """The best action of each kind, and its value in the rules' normalised money.

    `gain` is what asking `question` earns above stopping.
    """

    question: Question | None
    gain: float
    seller: int
    buy: float
    decline: float

    @property
    def asks(self) -> bool:
        """Whether the question is worth its cost."""
        return self.question is not None and self.gain > 0

    @property
    def stop(self) -> float:
        """The value of the best decision."""
        return max(self.buy, self.decline)

    def or_stall(self, rules: Rules, task: Task) -> Self:
        """Under a discount, it may pay to put a loss off by asking anything until the cap."""
        gain = rules.utility(self.stop, task.queries_left) - self.stop
        if not task.advisors or gain <= (max(self.gain, 0) if self.question else 0):
            return self
        question = self.question or AskSeller(task.advisors[0], task.sellers[0])
        return self._replace(question=question, gain=gain)

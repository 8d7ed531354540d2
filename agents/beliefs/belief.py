"""What a planning buyer needs of its belief."""

from collections.abc import Sequence
from typing import Protocol

from market import Answer, Query, Task
from market.support.arrays import Floats


class Belief(Protocol):
    """What a buyer believes, and how evidence updates it."""

    def begin(self, task: Task) -> None:
        """Let a round pass, and take on a task."""

    def observe_answer(self, query: Query, answer: Answer | None) -> None:
        """Update on an answer."""

    def observe_outcome(self, seller: int, satisfied: bool) -> None:
        """Update on a purchase."""

    def satisfaction(self) -> Floats:
        """The chance that each seller on offer satisfies."""

    def liar_chances(self, advisors: Sequence[int]) -> Floats | None:
        """The chance that each of these advisors is a liar."""

"""A buyer's order of advisors, kept at a cost that does not depend on how many there are."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, filterfalse, islice
from random import Random

from market import Task


class AdvisorRanking:
    """The advisors that a buyer has asked and the next few strangers, most useful first.

    Among equals, strangers come last, in order of arrival. Those who arrived together have a range
    of names, handed out by lot, so going round that range from a random name is a random order.
    A few of the latest arrivals are always ranked, since a model may rate newcomers apart.
    """

    def __init__(self, usefulness: Callable[[int], float], strangers: int, random: Random) -> None:
        self.order: list[int] = []
        self._usefulness, self._strangers, self._start = usefulness, strangers, random.random()
        self._scores: dict[int, float] = {}
        self._asked: set[int] = set()
        self._present: tuple[int, ...] = ()
        self._cohorts: deque[range] = deque()  # those that may hold a stranger, oldest first
        self._next_name = 0

    def begin(self, task: Task) -> None:
        """Drop those who left, note who came, and sort by the latest scores."""
        if task.witnesses:
            return
        if task.advisors is self._present:
            self.order.sort(key=self._scores.__getitem__, reverse=True)
            return
        self._present = task.advisors
        if task.advisors and task.advisors[-1] >= self._next_name:
            self._cohorts.append(range(self._next_name, task.advisors[-1] + 1))
            self._next_name = self._cohorts[-1].stop
        self.order = list(filter(task.has_advisor, self.order))
        self._rank()

    def note_asked(self, advisor: int) -> None:
        """Keep this advisor in the order from now on, and let another stranger in."""
        if advisor not in self._asked:
            self._asked.add(advisor)
            if not self._present:  # It keeps no order where tasks list witnesses.
                self.rescore(advisor)
                return
            if advisor not in self.order:
                self.order.append(advisor)
                self.rescore(advisor)
            self._rank()

    def best_of(self, advisors: Sequence[int]) -> int | None:
        """The most useful of these, in place of `order`. One stranger stands for all."""
        few = sorted(self._asked.intersection(advisors))
        for stranger in islice(filterfalse(self._asked.__contains__, advisors), 1):
            self.rescore(stranger)
            few.append(stranger)
        return max(few, key=self._scores.__getitem__, default=None)

    def rescore(self, advisor: int) -> None:
        """Read its usefulness anew."""
        self._scores[advisor] = self._usefulness(advisor)

    def _rank(self) -> None:
        cohorts = self._cohorts
        while cohorts and next(self._strangers_in(cohorts[0]), None) is None:
            cohorts.popleft()
        oldest = chain.from_iterable(map(self._strangers_in, cohorts))
        latest = self._strangers_in(cohorts[-1]) if len(cohorts) > 1 else ()
        few = dict.fromkeys([*islice(oldest, self._strangers), *islice(latest, self._strangers)])
        for advisor in few:
            self.rescore(advisor)
        self.order = [advisor for advisor in self.order if advisor in self._asked] + list(few)
        self.order.sort(key=self._scores.__getitem__, reverse=True)

    def _strangers_in(self, cohort: range) -> Iterator[int]:
        present, start = self._present, cohort[int(self._start * len(cohort))]
        low, middle, high = (bisect_left(present, n) for n in (cohort.start, start, cohort.stop))
        for place in chain(range(middle, high), range(low, middle)):
            if present[place] not in self._asked:
                yield present[place]

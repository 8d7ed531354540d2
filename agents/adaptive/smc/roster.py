"""Which advisors have a slot in the particles, which stranger is next, and how long they stay."""

from bisect import bisect

from agents.adaptive.smc.stereotypes import COHORTS, INCUMBENTS, NEWCOMERS
from market import Task
from market.support.arrays import Floats32

# This many of the advisors met most lately never lose their slots.
_SPARED = 4


class AdvisorSlots:
    """One stranger of each cohort has a slot too, and stands for all who have not been met."""

    def __init__(self, start: int) -> None:
        self.slots: dict[int, int] = {}  # by name, the longest unused first
        self.present: dict[int, int] = {}  # the same, without those who have left
        self.strangers: dict[int, int] = {}  # names, by cohort
        # These are all the advisors met, with a slot or without, the earliest first.
        self._met: dict[int, None] = {}
        self._lacking: set[int] = set()  # cohorts that may have a stranger to name
        self._roster: tuple[int, ...] = ()
        self._last_incumbent, self._start = -1, start
        self._turnover = [[1e-3, 200.0], [1.0, 10.0]]  # [cohort]: departures, and rounds at risk

    def cohort(self, name: int) -> int:
        return NEWCOMERS if name > self._last_incumbent else INCUMBENTS

    def lifetime(self, cohort: int) -> float:
        """The rounds that a member can be expected to stay."""
        departures, at_risk = self._turnover[cohort]
        return at_risk / departures

    def follow(self, task: Task) -> list[int]:
        """Note who came and went. Returns the strangers who left, whose slots are of no use."""
        before, now = self._roster, task.advisors
        if self._last_incumbent < 0 and now:
            self._last_incumbent = now[-1]
        if before:
            incumbents = bisect(before, self._last_incumbent)
            still = bisect(now, self._last_incumbent)
            at_risk = incumbents, len(before) - incumbents
            stayed = still, bisect(now, before[-1]) - still
            for counts, exposed, left_over in zip(self._turnover, at_risk, stayed, strict=True):
                counts[:] = counts[0] + exposed - left_over, counts[1] + exposed
        if now is before:
            return []
        self._roster, self._lacking = now, set(COHORTS)
        self.present = {name: slot for name, slot in self.slots.items() if task.has_advisor(name)}
        self._met = {name: None for name in self._met if task.has_advisor(name)}
        return [name for name in self.strangers.values() if name not in self.present]

    @property
    def remembered(self) -> float:
        """The share of the advisors met, and still here, who have kept their slots."""
        return min((len(self.present) + 1) / (len(self._met) + 1), 1)

    def stand_in(self, name: int) -> int | None:
        """An advisor's slot, or else that of its cohort's stranger."""
        return self.slots.get(name, self.slots.get(self.strangers.get(self.cohort(name), -1)))

    def least_useful(self, usefulness: Floats32) -> int:
        """Who should give up its slot: first those who left, and never a stranger."""
        older = [name for name in [*self.slots][:-_SPARED] if name not in self.strangers.values()]
        return min(older, key=lambda name: name in self.present and usefulness[self.slots[name]])

    def take(self, name: int, slot: int) -> None:
        self.slots[name] = self.present[name] = slot

    def release(self, name: int) -> int:
        """Take an advisor's slot away, and return it."""
        self.strangers = {cohort: each for cohort, each in self.strangers.items() if each != name}
        self.present.pop(name, None)
        self._lacking.add(self.cohort(name))
        return self.slots.pop(name)

    def meet(self, name: int) -> None:
        """Note that an advisor with a slot was asked, or asked about."""
        self.slots[name] = self.slots.pop(name)
        self._met[name] = self._met.pop(name, None)
        if self.strangers.get(cohort := self.cohort(name)) == name:
            del self.strangers[cohort]
            self._lacking.add(cohort)

    def choose_strangers(self) -> list[int]:
        """Name a stranger for each cohort that lacks one. Returns those who now need a slot."""
        chosen = {c: self._next(c) for c in sorted(self._lacking) if c not in self.strangers}
        new = {cohort: name for cohort, name in chosen.items() if name is not None}
        self.strangers |= new
        self._lacking.clear()
        return list(new.values())

    def _next(self, cohort: int) -> int | None:
        """Incumbents come from a random start, and newcomers by seniority. Then the forgotten."""
        roster, incumbents = self._roster, bisect(self._roster, self._last_incumbent)
        first, size, start = 0, incumbents, self._start
        if cohort == NEWCOMERS:
            first, size, start = incumbents, len(roster) - incumbents, 0
        for turn in range(size):
            if (name := roster[first + (start + turn) % size]) not in self._met:
                return name
        forgotten = (name for name in self._met if name not in self.slots)
        return next((name for name in forgotten if self.cohort(name) == cohort), None)

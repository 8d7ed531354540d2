"""Which advisors have a slot in the particles, which stranger is next, and how long they stay."""

from bisect import bisect
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from agents.adaptive.smc.evidence import NOBODY
from agents.adaptive.smc.mixes import COHORTS, INCUMBENTS, NEWCOMERS
from agents.adaptive.smc.sampler import SLOTS
from market import Task
from market.support.arrays import Floats, Ints

# Knowing an advisor has its whole worth only if it can be asked for this many more rounds.
_HORIZON = 12


class Roster:
    """The advisors that there is evidence about. Any other is its cohort's stranger."""

    def __init__(self, start: int) -> None:
        self.slots: dict[int, int] = {}
        """By name. The advisor who was heard longest ago comes first."""
        self.names = [NOBODY] * len(COHORTS)
        """[slot]."""
        self._cohorts = np.full(SLOTS, NOBODY)
        self._present: tuple[int, ...] = ()
        self._last_incumbent, self._next_incumbent = -1, start
        # Each cohort has its departures, and the rounds for which its members could have left. At
        # first it expects that incumbents stay, and that a newcomer stays for ten rounds.
        self._turnover = [[1e-3, 200.0], [1.0, 10.0]]
        self._witnessed: Counter[int] = Counter()
        self._offers = 0

    @property
    def cohorts(self) -> Ints:
        """[slot]: the cohort that its advisor counts in, or `NOBODY`."""
        return self._cohorts[: len(self.names)]

    def cohort(self, name: int) -> int:
        return NEWCOMERS if name > self._last_incumbent else INCUMBENTS

    def stand_in(self, name: int) -> int:
        """An advisor's slot, or else that of its cohort's stranger."""
        return self.slots.get(name, self.cohort(name))

    def follow(self, task: Task) -> None:
        """Note who came and went. An incumbent who has left counts among those who come and go."""
        before, now = self._present, task.advisors
        if self._last_incumbent < 0 and now:
            self._last_incumbent = now[-1]
        if before:
            incumbents, still = (bisect(each, self._last_incumbent) for each in (before, now))
            at_risk = incumbents, len(before) - incumbents
            stayed = still, bisect(now, before[-1]) - still
            for counts, exposed, left_over in zip(self._turnover, at_risk, stayed, strict=True):
                counts[:] = counts[0] + exposed - left_over, counts[1] + exposed
        if now is not before:
            self._present = now
            for name, slot in self.slots.items():
                if not task.has_advisor(name):
                    self._cohorts[slot] = NEWCOMERS
        for witnesses in task.witnesses or ():
            self._witnessed.update(witnesses)
            self._offers += 1

    def prospects(self) -> Floats:
        """[slot]: the share of the next rounds' offers that its advisor can be asked about."""
        stays = [min(at_risk / departures / _HORIZON, 1) for departures, at_risk in self._turnover]
        cohorts = [*COHORTS, *map(self.cohort, self.names[len(COHORTS) :])]
        shares: Floats = np.minimum(self._count(self._present), 1) * np.take(stays, cohorts)
        if not self._offers:
            return shares
        counts = [self._witnessed[name] for name in self.names]
        counts[: len(COHORTS)] = [sorted(counts)[len(counts) // 2] + 1] * len(COHORTS)
        return shares * counts / (self._offers + 1)

    def voices(self, task: Task, spent: Sequence[Collection[int]]) -> Ints:
        """[offer, slot]: how many advisors can be asked, which is 0 or 1 but for a stranger."""
        if task.witnesses:
            rows = [*map(self._count, task.witnesses)]
        else:
            everybody = self._count(task.advisors)
            rows = [everybody.copy() for _ in spent]
        for row, names in zip(rows, spent, strict=True):
            for name in filter(task.has_advisor, names):
                row[self.stand_in(name)] -= 1
        return np.array(rows)

    def _count(self, names: tuple[int, ...]) -> list[int]:
        """[slot]: how many of these names it stands for."""
        incumbents = bisect(names, self._last_incumbent)
        row = [incumbents, len(names) - incumbents] + [0] * (len(self.names) - len(COHORTS))
        for name, slot in self.slots.items() if names else ():
            if names[bisect(names, name) - 1] == name:
                row[slot] = 1
                row[name > self._last_incumbent] -= 1
        return row

    def name_of(self, slot: int, among: tuple[int, ...], but: Collection[int]) -> int | None:
        """The advisor in a slot. For a stranger, it is the next one `among` these `but` those.

        Incumbents take turns, newcomers go by seniority, and witnesses by how much they have rated.
        """
        if slot not in COHORTS:
            return self.names[slot]
        incumbents = bisect(among, self._last_incumbent)
        names = among[incumbents:] if slot == NEWCOMERS else among[:incumbents]
        first = self._next_incumbent if slot == INCUMBENTS else 0
        in_turn = (names[(first + turn) % len(names)] for turn in range(len(names)))
        strangers = (name for name in in_turn if name not in self.slots and name not in but)
        if self._offers:
            return max(strangers, key=self._witnessed.__getitem__, default=None)
        return next(strangers, None)

    def pass_over(self) -> None:
        """Let the next incumbent be the stranger, as this one has had its turn."""
        self._next_incumbent += 1

    def admit(self, name: int) -> int:
        """Give an advisor a slot, of which one must be free."""
        if NOBODY not in self.names[len(COHORTS) :]:
            self.names.append(NOBODY)
        self.slots[name] = slot = self.names.index(NOBODY, len(COHORTS))
        self.names[slot], self._cohorts[slot] = name, self.cohort(name)
        return slot

    def release(self, slot: int) -> None:
        del self.slots[self.names[slot]]
        self.names[slot] = self._cohorts[slot] = NOBODY

"""The joint belief in a recorded market, where only a seller's witnesses can be asked about it."""

from collections import defaultdict
from functools import partial
from itertools import filterfalse, islice

import numpy as np

from agents.beliefs.filters import Change, JointFilter, Memory
from market import Briefing, Task

SELLERS_IN_VIEW, WITNESSES_IN_VIEW = 2, 3


class WitnessFilter(JointFilter):
    """Keeps in view the most informative unheard witnesses of the most promising sellers."""

    def __init__(self, briefing: Briefing, change: Change, memory: Memory, panel: int) -> None:
        super().__init__(briefing, change, memory, panel)
        self.spent = self.spent.copy()
        self._candour = self.rules.candour.copy()
        of_a_stranger = abs(self.rules.advisor_prior @ self._candour)
        self._usefulness = defaultdict[int, float](partial(float, of_a_stranger))

    def begin(self, task: Task) -> None:
        rows = self.advisors.rows
        if self._memory != "none":
            candour = self.mixture.means(np.fromiter(rows.values(), np.int64), self._candour)
            self._usefulness.update(zip(rows, abs(candour).tolist(), strict=True))
        # Witnesses who were in view but never asked make room, so that fewer are evicted.
        self.release(self.advisors, list(self.advisors.unobserved))
        self._ranked: dict[int, list[int]] = {}  # each seller's witnesses, the best first
        super().begin(task)

    def _shortlist(self) -> None:
        """Who is in view depends on the sellers, so `_mark_spent` chooses at every step."""

    def _mark_spent(self) -> None:
        self.spent[:] = True
        in_view, sellers = dict[int, None](), 0
        for seller in self.offered[(-self.satisfaction()).argsort(kind="stable")].tolist():
            names = self._best_unheard(self.names[seller])
            for name in names:
                in_view[row := self.admit(self.advisors, name)] = None
                self.spent[row, seller] = False
            if (sellers := sellers + bool(names)) == SELLERS_IN_VIEW:
                break
        self.in_view = np.fromiter(in_view, np.int64)

    def _best_unheard(self, seller: int) -> list[int]:
        if seller not in self._ranked:
            names = self.history.unheard(seller)
            self._ranked[seller] = sorted(names, key=self._usefulness.__getitem__, reverse=True)
        heard = self.history.on_sellers.get(seller, ())
        return [*islice(filterfalse(heard.__contains__, self._ranked[seller]), WITNESSES_IN_VIEW)]

"""The joint belief in a recorded market, where only a seller's witnesses can be asked about it."""

from heapq import nlargest
from itertools import filterfalse, islice

import numpy as np

from agents.beliefs.filters import STRANGERS_IN_VIEW, JointFilter, Memory
from agents.beliefs.priors import FixedPrior
from market import Briefing, Task

SELLERS_IN_VIEW = 2


class WitnessFilter(JointFilter):
    """Keeps in view the most informative unheard witnesses of the most promising sellers."""

    def __init__(self, briefing: Briefing, prior: FixedPrior, memory: Memory, panel: int) -> None:
        super().__init__(briefing, prior, memory, panel)
        self.spent = self.spent.copy()
        self._candour = prior.rules.candour.copy()
        self._usefulness: dict[int, float] = {}  # of each advisor that has been in view
        self._of_a_stranger = float(abs(prior.rules.advisor_prior @ self._candour))

    def begin(self, task: Task) -> None:
        if self._memory == "none":
            self._usefulness.clear()
        super().begin(task)

    def _shortlist(self) -> None:
        """Who is in view depends on the sellers, so `_mark_spent` chooses at every step."""

    def _mark_spent(self) -> None:
        rows, known = self.advisors.rows, self._usefulness
        candour = self.mixture.means(np.fromiter(rows.values(), np.int64), self._candour)
        known.update(zip(rows, abs(candour).tolist(), strict=True))
        self.spent[:] = True
        in_view: dict[int, None] = {}
        sellers = self.offered[np.argsort(-self.satisfaction(), kind="stable")].tolist()
        unheard = ((row, self.history.unheard(self.names[row])) for row in sellers)
        for seller, names in islice((each for each in unheard if each[1]), SELLERS_IN_VIEW):
            strangers = [*islice(filterfalse(known.__contains__, names), STRANGERS_IN_VIEW)]
            scores = {name: known[name] for name in sorted(known.keys() & names)}
            scores |= dict.fromkeys(strangers, self._of_a_stranger)
            for name in nlargest(STRANGERS_IN_VIEW, scores, key=scores.__getitem__):
                in_view[row := self.admit(self.advisors, name)] = None
                self.spent[row, seller] = False
        self.in_view = np.fromiter(in_view, np.int64)

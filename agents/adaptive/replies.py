"""Whether a question about a seller will get an answer, and of what form."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from market import Answer, AskSeller, Rules
from market.support.arrays import Floats

# Each seller's and advisor's tally starts with this many questions, answered at the usual rate.
_PRIOR_WEIGHT = 3


class Replies:
    """Tallies of the answers so far: in all, for each advisor, and for each seller."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._asked: Counter[object] = Counter()
        self._silent: Counter[object] = Counter()
        self._verdicts = self._reports = self._purchases = 0

    def note(self, query: AskSeller, answer: Answer | None) -> None:
        parties = None, ("advisor", query.advisor), ("seller", query.seller)
        self._asked.update(parties)
        if answer is None:
            self._silent.update(parties)
        elif answer.says is None:
            self._reports += 1
            self._purchases += int(answer.good + answer.bad)
        else:
            self._verdicts += 1

    @property
    def report_size(self) -> int:
        """The purchases that the next answer is expected to count, or 0 if it will be a verdict."""
        if self._rules.answers != "counts" and self._reports <= self._verdicts:
            return 0
        return max(round((self._purchases + self._rules.experience) / (self._reports + 1)), 1)

    def chances(self, sellers: Sequence[int], advisors: Sequence[int]) -> Floats:
        """[seller, advisor]: the chance of an answer to a first question."""
        if self._rules.coverage == 1 and not self._silent:
            return np.ones((len(sellers), len(advisors)))
        usual = self._rate(None, self._rules.coverage)
        of_sellers = [self._rate(("seller", name), usual) / usual for name in sellers]
        of_advisors = [self._rate(("advisor", name), usual) for name in advisors]
        return np.minimum(np.multiply.outer(of_sellers, of_advisors), 1)

    def _rate(self, party: object, usual: float) -> float:
        asked = self._asked[party]
        return (asked - self._silent[party] + _PRIOR_WEIGHT * usual) / (asked + _PRIOR_WEIGHT)

"""A ring: a group of raters that push the same few ratees the same way, and how suspect it is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from analysis.ratings.entries import TRAITS
from market.ratings.log import Log
from market.support.arrays import Floats, Ints

FLAGGED = 0.5  # a ring or a rater above this suspicion is flagged
SUSPECT = 0.005  # a rater below this, which shows as 0.00, is in no list of suspects
LEAST_TIE = 0.5  # the evidence, in nats a member, that sets a ring apart from other customers
FAR = 0.3  # This is a large lead: going against everybody else gives about 0.5.


@dataclass(frozen=True)
class Ring:
    """A fitted ring."""

    raters: Ints  # all who took one of its targets
    membership: Floats  # [rater in `raters`]: the chance that it belongs
    targets: Ints  # 2 × ratee, plus 1 for praise; the most taken first
    evidence: dict[str, float]  # the log-likelihood ratio for a member, by where it comes from
    gain: float  # the ring's log-likelihood ratio, divided by its number of members
    each: float  # how many of the targets a member takes
    share: float  # the share of its targets' ratings that the ring gave
    returned: float  # the share of its ratings that were answered in kind
    lead: float  # how far its ratings lie beyond the outsiders', as a share of all ratings
    unanimity: float  # the share of its members' ratings of those ratees that go its way
    related: float  # ln of how much more often than by chance outsiders rate two of those ratees
    opposed: bool  # whether anybody rates one of those ratees the other way
    breadth: float  # the share of all raters that are members

    @cached_property
    def suspicion(self) -> float:
        """expit(2.4 ln(gain / √each) + ln(members × share) + traits / 4 + 3 lead
        − 5 (returned + 1 − unanimity) − 1.5 related − 5.4)

        Honest communities rate together too, so gain / √each counts up to 8 and members up to 60.
        The weights are rounded from a logistic regression of planted rings against the others, on
        the planting benchmark's tuning seeds. Traits were kept above 0, and returns above −5.
        """
        traits = sum(max(self.evidence.get(name, 0), 0) for name in TRAITS)
        # A ring that holds many of the raters makes its own conduct look usual.
        gain = self.gain - np.log1p(-self.breadth)
        gain, members = np.clip(gain / self.each**0.5, 0.1, 8), min(self.membership.sum(), 60)
        odd = 2.4 * np.log(gain) + np.log(members * self.share) + traits / 4 + 3 * self.lead
        ordinary = 5 * (self.returned + 1 - self.unanimity) + 1.5 * self.related
        return float(expit(odd - ordinary - 5.4)) * (1 if self._stands_apart else FLAGGED)

    @property
    def _stands_apart(self) -> bool:
        """Whether it is more than its targets' ordinary customers, who are never flagged.

        Those may all give the top mark and not be rated back, so a ring must have more in common.
        It must also rate beyond what others do, and by far in two cases. If it both praises and
        smears, it may be a panel that was given the same things to judge. If it gave nearly all of
        the ratings and shares only their time, that may be when the ratee was in business.
        A cheat's victims share only their time too, but nobody contradicts them.
        """
        tie = self.gain - sum(self.evidence.get(name, 0) for name in ("extreme", "unreturned"))
        panel = 0.1 < (self.targets % 2).mean() < 0.9
        only_time = tie - self.evidence.get("timing", 0) < LEAST_TIE
        least_lead = FAR if panel or (only_time and self.share > 0.9) else 0
        return tie >= LEAST_TIE and self.lead > least_lead and (self.opposed or not only_time)

    @property
    def members(self) -> Ints:
        return self.raters[self.membership > 0.5]


def pushing(log: Log, raters: Ints, targets: Ints) -> Ints:
    """The ratings in which these raters took these targets."""
    rows = np.flatnonzero(np.isin(log.raters, raters, kind="table"))
    return rows[np.isin(2 * log.ratees[rows] + log.good[rows], targets)]

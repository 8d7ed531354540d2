"""A buyer's belief about named sellers and advisors, kept from task to task.

The agents met most lately have rows in a `Mixture`, so a purchase reaches back to the advisors who
spoke of the seller, and from them to every other seller that they spoke of. An agent that loses
its row keeps its marginal. An update therefore costs the same however long the history is.
"""

from collections.abc import Callable, Iterable
from heapq import heappop, heappush

import numpy as np

from agents.beliefs.evicted import EvictedMarginals
from agents.beliefs.mixture import Mixture
from market import AskSeller, Query, Rules
from market.support.arrays import Floats, Floats32

SELLER_ROWS = 32
ADVISOR_ROWS = 32
MAX_COMPONENTS = 729
# Scores this close count as equal. It is ten times the rounding error of a marginal.
_TIE = 1e-6

NO_SELLER, NO_ADVISOR, FIRST_ROW = 0, 1, 2
"""Two rows stand in for a missing agent: a seller of the worst level, and a useless advisor."""


def largest_panel(types: int, wanted: int, most: int = MAX_COMPONENTS) -> int:
    """The size of a panel, cut until its joint types number `most` or fewer."""
    while wanted > 1 and types**wanted > most:
        wanted -= 1
    return wanted


class RowCache:
    """Which sellers, or which advisors, have rows, and the marginals of those that were evicted.

    `rows` maps names to rows, the longest unused first. `unobserved` has the names about whom there
    has been no evidence since they got their rows.
    """

    def __init__(self, prior: Floats, capacity: int) -> None:
        self.prior: Floats32 = prior.astype(np.float32)  # [value]
        self.capacity = capacity
        self.rows: dict[int, int] = {}
        self.unobserved: set[int] = set()
        self.evicted = EvictedMarginals(self.prior)


class PanelBelief:
    """Bayes over sellers' levels and advisors' types.

    It is exact while nobody changes, every advisor who spoke stays on the panel, and every seller
    that there is evidence about keeps its row.
    """

    def __init__(self, rules: Rules, *, panel_size: int = 4, offers: int = 1) -> None:
        levels, types = len(rules.levels), len(rules.types)
        panel_size = largest_panel(types, panel_size)
        self.sellers = RowCache(rules.seller_prior, SELLER_ROWS + offers)
        self.advisors = RowCache(rules.advisor_prior, ADVISOR_ROWS)
        rows = FIRST_ROW + self.sellers.capacity + self.advisors.capacity
        self.mixture = Mixture(rows, max(levels, types), types, panel_size)
        self.names = [-1] * rows  # [row]
        self._free_heap = list(range(FIRST_ROW, rows))
        self._members: list[int | None] = [None] * panel_size  # [member]: its name
        self._informative = abs(rules.candour)  # [type]
        self.mixture.load(NO_SELLER, np.eye(levels, dtype=np.float32)[0])
        self.mixture.load(NO_ADVISOR, np.eye(types, dtype=np.float32)[rules.least_candid])

    def seller(self, name: int) -> Floats32:
        """[level]: the marginal belief about a seller."""
        return self._marginal(self.sellers, name)

    def advisor(self, name: int) -> Floats32:
        """[type]: the marginal belief about an advisor."""
        return self._marginal(self.advisors, name)

    def hear(self, query: Query, likelihood: Floats) -> None:
        """Take in an answer, by its likelihood [advisor's type, subject's value]."""
        if isinstance(query, AskSeller):
            subject, spared = self.touch(self.sellers, query.seller), None
        else:
            subject, spared = self.touch(self.advisors, query.other), query.other
        speaker = self.touch(self.advisors, query.advisor)
        if query.advisor not in self._members:
            member = self._member_to_replace(spared)
            self._members[member] = query.advisor
            self.mixture.assign(member, speaker)
        self.mixture.observe(self._members.index(query.advisor), subject, likelihood)

    def learn(self, seller: int, likelihood: Floats) -> None:
        """Take in evidence about a seller alone, by its likelihood [1, level]."""
        self.mixture.observe(None, self.touch(self.sellers, seller), likelihood)

    def fade(self, seller_change: float, advisor_change: float) -> None:
        """The prediction step: b ← (1 − h) b + h · prior, with one hazard h for each role."""
        for cache, hazard in [(self.sellers, seller_change), (self.advisors, advisor_change)]:
            if hazard:
                self._redraw(cache, float(hazard))
        self.mixture.refresh()

    def _redraw(self, cache: RowCache, hazard: float) -> None:
        cache.evicted.age(hazard)
        members, prior = self._members if cache is self.advisors else [], cache.prior
        rows = [row for name, row in cache.rows.items() if name not in members]
        self.mixture.redraw_rows(np.array(rows, np.int64), hazard, prior)
        for member, name in enumerate(members):
            if name is not None:
                self.mixture.redraw_member(member, cache.rows[name], hazard, prior[None])

    def keep_only_marginals(self) -> None:
        """Replace the joint belief with the product of its marginals."""
        self._members = [None] * len(self._members)
        self.mixture.unlink()

    def forget(self) -> None:
        """Forget everything."""
        for cache in (self.sellers, self.advisors):
            cache.unobserved.update(cache.rows)
            self.release(cache, list(cache.rows))
            cache.evicted = EvictedMarginals(cache.prior)
        self.keep_only_marginals()

    def admit(self, cache: RowCache, name: int) -> int:
        """The agent's row, made if need be."""
        rows = cache.rows
        if name in rows:
            rows[name] = row = rows.pop(name)
            return row
        if len(rows) == cache.capacity:
            self.release(cache, [self._next_to_evict(cache)])
        rows[name] = row = heappop(self._free_heap)
        self.names[row] = name
        cache.unobserved.add(name)
        self.mixture.load(row, cache.evicted.recall(name))
        return row

    def touch(self, cache: RowCache, name: int) -> int:
        """The row of an agent that there is now evidence about."""
        row = self.admit(cache, name)
        if name in cache.unobserved:
            cache.unobserved.remove(name)
            cache.evicted.discard(name)
        return row

    def release(self, cache: RowCache, names: Iterable[int]) -> None:
        """Take these agents' rows away."""
        for name in names:
            row = cache.rows.pop(name)
            heappush(self._free_heap, row)
            if name in cache.unobserved:
                cache.unobserved.remove(name)
            else:
                cache.evicted.add(name, self.mixture.marginals[row])
            if cache is self.advisors and name in self._members:
                self._members[self._members.index(name)] = None

    def dismiss_all_but(self, is_present: Callable[[int], bool]) -> None:
        """Forget the advisors who have left."""
        cache = self.advisors
        self.release(cache, [name for name in cache.rows if not is_present(name)])
        for name in [name for name in cache.evicted if not is_present(name)]:
            cache.evicted.discard(name)

    def _marginal(self, cache: RowCache, name: int) -> Floats32:
        if name in cache.rows:
            return self.mixture.marginals[cache.rows[name], : len(cache.prior)].copy()
        return cache.evicted.recall(name)

    def _least_informative(self, advisors: list[int]) -> int:
        """The earliest of near equals, so that rounding decides nothing."""
        rows = self.advisors.rows
        scores = self.mixture.means(np.array([rows[name] for name in advisors]), self._informative)
        return advisors[(scores <= scores.min() + _TIE).argmax()]

    def _next_to_evict(self, cache: RowCache) -> int:
        if cache is self.sellers:
            return next(iter(cache.rows))
        older = list(cache.rows)[: cache.capacity // 2]
        return self._least_informative([name for name in older if name not in self._members])

    def _member_to_replace(self, spared: int | None) -> int:
        """A vacant member number, or else that of the least informative member."""
        if None in self._members:
            return self._members.index(None)
        others = [name for name in self._members if name is not None and name != spared]
        return self._members.index(self._least_informative(others)) if others else 0

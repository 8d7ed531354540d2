"""The evidence of the last rounds, which a belief keeps so that it can read it anew."""

from bisect import bisect_left, bisect_right
from operator import add

import numpy as np

from agents.adaptive.smc.model import WINDOW
from market.support.arrays import Bools, Ints

SELLER, CATEGORY, ROUND, SPEAKER, OTHER, COUNTS = range(6)
"""The columns of an entry, which is what one advisor said of one subject in one task.

A reference has `NOBODY` for its seller, and its subject as the other advisor. A purchase has
`NOBODY` for its speaker. Advisors go by their slots. From `COUNTS` on come the count of each
symbol, and then the counts that the advisor had given of that seller in earlier tasks.
"""
NOBODY = -1
MOST_ENTRIES = 600


class Evidence:
    """A table of entries, in the order of their sellers and then of their rounds."""

    def __init__(self, symbols: int) -> None:
        self._symbols = symbols
        self._table: np.ndarray = np.zeros((64, COUNTS + 2 * symbols), np.int32)
        # The table's first column is kept as a list too, which is much quicker to search.
        self._sellers: list[int] = []
        self._oldest = 0

    @property
    def entries(self) -> Ints:
        """[entry, column]."""
        return self._table[: len(self._sellers)]

    def about(self, seller: int) -> tuple[int, int]:
        """Where this seller's entries start and stop."""
        return bisect_left(self._sellers, seller), bisect_right(self._sellers, seller)

    def add(self, key: tuple[int, ...], counts: list[int]) -> Ints:
        """Add these counts of each symbol. `key` has the columns before `COUNTS`.

        Returns a table of one entry, which holds the news alone.
        """
        table, size, (start, stop) = self._table, len(self._sellers), self.about(key[SELLER])
        earlier, latest = [0] * self._symbols, None
        if key[SELLER] != NOBODY != key[SPEAKER]:
            speakers = enumerate(table[start:stop, SPEAKER].tolist(), start)
            for latest in [entry for entry, speaker in speakers if speaker == key[SPEAKER]]:
                earlier = [*map(add, earlier, table[latest, COUNTS:].tolist())]
        news: np.ndarray = np.array([[*key, *counts, *earlier]], np.int32)
        if latest is not None and table[latest, ROUND] == key[ROUND]:
            table[latest, COUNTS : -self._symbols] += news[0, COUNTS : -self._symbols]
            return news
        if size == len(table):
            self._table = table = np.concatenate([table, table])
        table[stop + 1 : size + 1] = table[stop:size]
        table[stop] = news
        self._sellers.insert(stop, key[SELLER])
        self._oldest = min(self._oldest, key[ROUND])
        return news

    def withdraw(self, seller: int, speaker: int, counts: list[int]) -> bool:
        """Forget these counts if the advisor has given them before, and say whether it had."""
        start, stop = self.about(seller)
        for entry, row in enumerate(self._table[start:stop].tolist(), start):
            if row[SPEAKER] == speaker and row[COUNTS : -self._symbols] == counts:
                self.drop(np.arange(len(self._sellers)) == entry)
                return True
        return False

    def expire(self, round: int) -> bool:
        """Forget what is too old or too much, and say whether there was any.

        Of too many entries, those about sellers that the buyer has bought from are the last to go.
        They alone can tell the honest from the liars.
        """
        entries = self.entries
        if len(entries) <= MOST_ENTRIES and round - self._oldest < WINDOW:
            return False
        rounds, sellers = entries[:, ROUND], entries[:, SELLER]
        old = round - rounds >= WINDOW
        if len(entries) > MOST_ENTRIES:
            bought = np.isin(sellers, sellers[entries[:, SPEAKER] == NOBODY])
            old[np.argsort(rounds + bought * (WINDOW // 3), kind="stable")[:-MOST_ENTRIES]] = True
        self._oldest = int(rounds[~old].min(initial=round))
        self.drop(old)
        return True

    def drop(self, which: Bools) -> None:
        """Forget these entries."""
        kept = self.entries[~which]
        self._table[: len(kept)] = kept
        self._sellers = kept[:, SELLER].tolist()

    def advisors(self) -> set[int]:
        """The slots that there is evidence about."""
        return set(self.entries[:, SPEAKER : OTHER + 1].ravel().tolist())

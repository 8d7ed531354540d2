"""The evidence of the last rounds, which a sampler keeps so that it can read it anew."""

from typing import NamedTuple

import numpy as np

from market.arrays import Bools, Floats32, Ints

WINDOW = 60  # rounds, which with one more must fit the bits of a path
MOST_ENTRIES = 600
NOBODY = -1


class Entries(NamedTuple):
    """The evidence for kernels, the oldest first. Advisors go by their slots.

    An entry is what one advisor said of one subject in one task, or the outcome of a purchase.
    """

    speaker: Ints  # `NOBODY` for an outcome
    other: Ints  # the subject of a reference, or `NOBODY` if the entry is about a seller
    age: Ints  # in rounds
    category: Ints  # its seller's
    earlier: Ints  # the entry before it about the same seller, or `NOBODY`
    later: Ints
    tables: Floats32  # [entry, subject's value, speaker's trait]: its likelihood


class Evidence:
    """A growing table of entries."""

    def __init__(self, values: int, traits: int) -> None:
        self._rows = np.zeros((5, 16), np.int64)
        self._tables = np.zeros((16, values, traits), np.float32)
        self.size = 0

    @property
    def columns(self) -> Ints:
        """[(speaker, other, seller's name, category, round), entry]."""
        return self._rows[:, : self.size]

    def put(self, key: tuple[int, int, int, int, int], table: Floats32, again: bool) -> None:
        """Add an entry with these `columns`, or renew it if the pair was heard in this task."""
        entry = self.size
        if again:
            entry = int(np.equal(self.columns.T, key).all(axis=1).argmax())
        else:
            if entry == len(self._tables):
                self._rows = np.hstack([self._rows, self._rows])
                self._tables = np.concatenate([self._tables, self._tables])
            self._rows[:, entry] = key
            self.size += 1
        self._tables[entry, : len(table), : table.shape[1]] = table

    def drop(self, which: Bools) -> None:
        """Forget these entries."""
        if which.any():
            kept = np.flatnonzero(~which)
            self._rows[:, : len(kept)], self._tables[: len(kept)] = (
                self._rows[:, kept],
                self._tables[kept],
            )
            self.size = len(kept)

    def expiring(self, round: int) -> Bools:
        """The entries that are too old, or too many, to keep in this round."""
        old = self.columns[4] <= round - WINDOW
        old[: max(self.size - MOST_ENTRIES, 0)] = True
        return old

    def entries(self, round: int) -> Entries:
        speaker, other, seller, category, rounds = self.columns
        order = np.argsort(seller, kind="stable")
        linked = (seller[order[1:]] == seller[order[:-1]]) & (other[order[1:]] == NOBODY)
        first, second = order[:-1][linked], order[1:][linked]
        earlier, later = np.full((2, self.size), NOBODY)
        earlier[second], later[first] = first, second
        return Entries(speaker, other, round - rounds, category, earlier, later, self._tables)

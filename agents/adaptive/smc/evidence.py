"""The evidence of the last rounds, which a sampler keeps so that it can read it anew."""

from typing import NamedTuple

import numpy as np

from market.support.arrays import Bools, Floats32, Ints

# Evidence is kept for this many rounds. A path needs a bit for each and one more, in an int64.
WINDOW = 60
MOST_ENTRIES = 600
NOBODY = -1


class Key(NamedTuple):
    """What an entry is about."""

    speaker: int
    other: int
    seller: int  # its name, or `NOBODY` for a reference
    category: int
    round: int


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


class Observations:
    """A growing table of entries."""

    def __init__(self, values: int, traits: int) -> None:
        self._keys = np.zeros((len(Key._fields), 16), np.int64)  # [field, entry]
        self._tables = np.zeros((16, values, traits), np.float32)
        self.size = 0

    @property
    def sellers(self) -> Ints:
        """[entry]: the name of its seller."""
        return self._keys[2, : self.size]

    def put(self, key: Key, table: Floats32, again: bool = False) -> None:
        """Add an entry, or renew it if the pair was heard in this task."""
        entry = self.size
        if again:
            entry = int(np.equal(self._keys[:, : self.size].T, key).all(axis=1).argmax())
        else:
            if entry == len(self._tables):
                self._keys = np.hstack([self._keys, self._keys])
                self._tables = np.concatenate([self._tables, self._tables])
            self._keys[:, entry] = key
            self.size += 1
        self._tables[entry, : len(table), : table.shape[1]] = table

    def expire(self, round: int) -> None:
        """Forget the entries that are too old, or too many, to keep in this round."""
        old = self._keys[4, : self.size] <= round - WINDOW
        old[: max(self.size - MOST_ENTRIES, 0)] = True
        self._drop(old)

    def drop_advisor(self, slot: int) -> None:
        """Forget what was said by this advisor, and of it."""
        self._drop((self._keys[:2, : self.size] == slot).any(axis=0))

    def drop_pair(self, slot: int, seller: int) -> None:
        """Forget what this advisor said of this seller."""
        self._drop((self._keys[0, : self.size] == slot) & (self.sellers == seller))

    def _drop(self, which: Bools) -> None:
        if which.any():
            kept = np.flatnonzero(~which)
            self.size = len(kept)
            self._keys[:, : self.size] = self._keys[:, kept]
            self._tables[: self.size] = self._tables[kept]

    def entries(self, round: int) -> Entries:
        speaker, other, seller, category, rounds = self._keys[:, : self.size]
        order = np.argsort(seller, kind="stable")
        linked = (seller[order[1:]] == seller[order[:-1]]) & (other[order[1:]] == NOBODY)
        first, second = order[:-1][linked], order[1:][linked]
        earlier, later = np.full((2, self.size), NOBODY)
        earlier[second], later[first] = first, second
        return Entries(speaker, other, round - rounds, category, earlier, later, self._tables)

"""Public reviews: who posts what, and the rating log that they make."""

from array import array
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from market.advisors import Advisor, Peer
from market.environment import Environment
from market.traders import Roster, Seller


class Review(NamedTuple):
    seller: int
    good: bool
    verified: bool = False  # It followed a purchase on the platform.
    fake: bool = False  # A seller paid for it, which no score is told.


# A stored review's round and reviewer come before its own fields.
_FIELDS = 2 + len(Review._fields)


class Reviews:
    """All that has been posted, at 24 bytes a review."""

    def __init__(self) -> None:
        self._rows = array("i")

    def add(self, round: int, reviewer: int, review: Review) -> None:
        self._rows.extend((round, reviewer, *review))

    def __len__(self) -> int:
        return len(self._rows) // _FIELDS

    def since(self, start: int) -> Iterator[Review]:
        """The reviews after the first `start`."""
        rows = np.reshape(self._rows[start * _FIELDS :], (-1, _FIELDS))
        return map(Review._make, rows[:, 2:].tolist())

    def table(self, raters_are: str = "reviewer") -> pd.DataFrame:
        """The columns rater, ratee, rating (1 good, 0 bad), time, verified and fake."""
        rows = np.array(self._rows, np.int64).reshape(-1, _FIELDS)
        time, reviewers, sellers, good, verified, fake = rows.T
        raters, reviewers = pd.factorize(reviewers)
        ratees, sellers = pd.factorize(sellers)
        return pd.DataFrame(
            {
                "rater": pd.Index([f"{raters_are}-{n}" for n in reviewers.tolist()]).take(raters),
                "ratee": pd.Index([f"seller-{n}" for n in sellers.tolist()]).take(ratees),
                "rating": good,
                "time": time,
                "verified": verified > 0,
                "fake": fake > 0,
            }
        )


def advisors_reviews(
    market: Environment, sellers: Roster[Seller], advisors: Roster[Advisor]
) -> Iterator[tuple[Advisor, str, Review]]:
    """Each advisor, its stance, and its review of a purchase elsewhere from a random seller."""
    draws = market.draws
    for name in advisors.names:
        if isinstance(advisor := advisors.by_name[name], Peer):
            continue
        key = (*advisor.key, market.round)
        rated = sellers.names[draws.bits("rated seller", *key) % len(sellers.names)]
        seller = sellers.by_name[rated]
        satisfied = draws.uniform("rated purchase", *key) < seller.satisfaction
        stance = advisor.stance(seller)
        good = market.advice.on_purchase(stance, satisfied, ("rating", *key))
        yield advisor, stance, Review(rated, good)

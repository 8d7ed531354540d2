"""Public reviews: who posts what, and the rating log that they make."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import pandas as pd

from market.advisors import Advisor, Peer
from market.environment import Environment
from market.ledger import Table
from market.traders import Roster, Seller


class Review(NamedTuple):
    author: Hashable  # It is a buyer, an advisor's name, or None for an account that is used once.
    seller: int
    good: bool
    verified: bool = False  # It followed a purchase on the platform.
    fake: bool = False  # A seller paid for it, which no score is told.


class Reviews(Table):
    """All that has been posted, as the rows of a rating log."""

    def __init__(self) -> None:
        numbers = dict.fromkeys(["rater", "ratee", "rating", "time"], "int64")
        super().__init__(numbers | {"verified": "bool", "fake": "bool"})

    def add(self, round: int, reviewer: int, review: Review) -> None:
        self.extend([(reviewer, review.seller, review.good, round, review.verified, review.fake)])

    def table(self, raters_are: str = "reviewer") -> pd.DataFrame:
        """The columns rater, ratee, rating (1 good, 0 bad), time, verified and fake."""
        log = self.frame()
        for column, role in ("rater", raters_are), ("ratee", "seller"):
            places, names = pd.factorize(log[column])
            log[column] = pd.Index([f"{role}-{name}" for name in names]).take(places)
        return log


def advisors_reviews(
    market: Environment, sellers: Roster[Seller], advisors: Roster[Advisor]
) -> Iterator[tuple[Advisor, str, Review]]:
    """Each advisor, its stance, and its review of a purchase elsewhere from a random seller."""
    for name in advisors.names:
        if isinstance(advisor := advisors.by_name[name], Peer):
            continue
        lot = market.draws.bits("rated seller", *advisor.key, market.round)
        rated = sellers.names[lot % len(sellers.names)]
        seller = sellers.by_name[rated]
        satisfied = advisor.uniform("rated purchase") < seller.satisfaction
        stance = advisor.stance(seller)
        yield advisor, stance, Review(name, rated, advisor.on_purchase(stance, satisfied))

"""A platform's terms, and what it tells a seller of its own account."""

from dataclasses import dataclass
from typing import Literal, Protocol

Reviewing = Literal["anyone", "verified"]
Ranking = Literal["score", "random"]


@dataclass(frozen=True, kw_only=True)
class Terms:
    """The operator's levers and the prices. Every seller knows them."""

    reviews: Reviewing
    ranking: Ranking
    ban_below: float
    ban_after: int  # A seller needs this many reviews before it can be banned.
    account_fee: float
    price: float
    costs: tuple[float, ...]  # [level]
    fake_review_cost: float  # Where reviews are verified, this includes the purchase.

    def margin(self, level: int) -> float:
        """What a sale at this quality leaves the seller."""
        return self.price - self.costs[level]


@dataclass(frozen=True, slots=True)
class Account:
    """A seller's standing under its present name, as of the last round."""

    terms: Terms
    offers: float  # An average seller is on offer in this many tasks a round.
    new_score: float  # This is the score of a name with no reviews.
    score: float
    top: bool = False  # Its score is in the top tenth.
    banned: bool = False
    profit: float = 0.0  # This is the last round's profit, before any account fee.


class Scoring(Protocol):
    """What turns reviews into scores. Any trust model does."""

    def add_rating(self, rater: int, ratee: int, good: bool, kept: float = 1.0) -> None:
        """Take in a review, after fading the seller's earlier ones to the share `kept`."""

    def trust(self, seller: int) -> float:
        """The score, from 0 to 1."""

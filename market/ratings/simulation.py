"""The rating log that a simulated market leaves behind."""

import pandas as pd

from market.model import Market
from market.platform.reviews import Reviews, advisors_reviews
from market.support.errors import InputError


def simulate_ratings(market: Market) -> pd.DataFrame:
    """Play a market to its end, and return its reviews. With no platform only advisors post."""
    reviews = market.platform.reviews if market.platform else Reviews()
    while market.running:
        market.step()
        if not market.round_is_open and not market.platform:
            for advisor, _, review in advisors_reviews(market, market.sellers, market.advisors):
                reviews.add(market.round, advisor.name or 0, review)
    if not len(reviews):
        cause = "no review was posted" if market.platform else "the market has no advisors"
        raise InputError(f"{cause}, so nobody rates")
    if market.platform:
        return reviews.table()
    return reviews.table("advisor").drop(columns=["verified", "fake"])

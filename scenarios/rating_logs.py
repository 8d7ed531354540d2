"""Getting a rating log: from a file, or from a scenario."""

from typing import TYPE_CHECKING

import pandas as pd

from market.ratings.reading import read_log as read_log
from market.support.errors import InputError

if TYPE_CHECKING:
    from scenarios.loading import Source


def rating_log(source: "Source", replication: int = 0) -> pd.DataFrame:
    """The columns rater, ratee, rating (1 good, 0 bad) and time (the round).

    These are the reviews of that replication's platform, with the columns verified and fake too.
    With no [platform] they are the advisors' reviews alone. Of a sweep, the base scenario is used.
    """
    # These come late, as reading a log needs no Mesa.
    from market.platform.reviews import Reviews, advisors_reviews
    from scenarios.loading import load
    from scenarios.populate import populate

    base = load(source, {"buyers": ["random"], "sweep": None})
    if base.recorded:
        raise InputError(f"a recorded market has no ratings but those in {base.recorded.ratings}")
    if base.platform:  # whose buyers review too
        base = load(source, {"sweep": None})
        base.require_no_calls("a platform's rating log")
    market = populate(base, replication)
    reviews = market.platform.reviews if market.platform else Reviews()
    while market.running:
        market.step()
        if not market.round_is_open and not market.platform:
            for advisor, _, review in advisors_reviews(market, market.sellers, market.advisors):
                reviews.add(market.round, advisor.name or 0, review)
    log = reviews.table("reviewer" if market.platform else "advisor")
    if log.empty:
        cause = "no review was posted" if market.platform else "the market has no advisors"
        raise InputError(f"{cause}, so nobody rates")
    return log if market.platform else log.drop(columns=["verified", "fake"])

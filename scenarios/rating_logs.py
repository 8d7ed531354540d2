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
    from market.ratings.simulation import simulate_ratings  # late, as reading a log needs no Mesa
    from scenarios.language_models import require_no_calls
    from scenarios.loading import load
    from scenarios.populate import populate

    base = load(source, {"buyers": ["random"], "sweep": None})
    if base.recorded:
        raise InputError(f"a recorded market has no ratings but those in {base.recorded.ratings}")
    if base.platform:  # whose buyers review too
        base = load(source, {"sweep": None})
        require_no_calls(base, "a platform's rating log")
    return simulate_ratings(populate(base, replication))

"""Who is hurt by an attack or a lever. One run is mostly luck, so replications are paired."""

from collections.abc import Iterator
from time import thread_time

import pandas as pd

from analysis.platform import RATIOS
from market.model import Market
from scenarios.populate import populate
from scenarios.schema.scenario import Scenario

REPLICATIONS = 20
MAX_CPU_SECONDS = 60

Party = tuple[str, str]  # "buyers" or "sellers", and a label


class Harm:
    """Each party's earnings in a scenario and in its reference, worked out a tick at a time.

    `words` say how the reference differs, as in "without the attack".
    """

    def __init__(self, scenario: Scenario, reference: Scenario, words: str) -> None:
        self.words = words
        # Both lists have an entry for each replication.
        self.before: list[dict[Party, float]] = []
        self.after: list[dict[Party, float]] = []
        self.finished, self._seconds = False, 0.0
        self._ticks = self._play(scenario, reference)

    def step(self) -> bool:
        """Play a tick. Returns whether there is more to show."""
        start, known = thread_time(), len(self.after)
        # If a user's class raises in the next line, the comparison stays finished.
        self.finished = True
        self.finished = next(self._ticks, True)
        self._seconds += thread_time() - start
        return self.finished or len(self.after) > known

    def _play(self, scenario: Scenario, reference: Scenario) -> Iterator[bool]:
        while len(self.after) < REPLICATIONS and self._seconds < MAX_CPU_SECONDS:
            markets = [populate(each, len(self.after)) for each in (reference, scenario)]
            for market in markets:
                while market.running:
                    yield False
                    market.step()
            self.before.append(_earnings(markets[0]))
            self.after.append(_earnings(markets[1]))


def _earnings(market: Market) -> dict[Party, float]:
    """Each label's expected utility a task, and each group's profit per seller and round."""
    tables = market.tables()
    means = {"buyers": tables["tasks"].groupby("label", sort=False).expected_utility.mean()}
    if market.platform:
        profit, sellers = RATIOS["profit"](tables["platform"].groupby("seller_group").sum())
        means["sellers"] = (profit / sellers).dropna()
    return pd.concat(means).to_dict()

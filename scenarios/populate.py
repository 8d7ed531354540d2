"""From a scenario to a market that is ready to run."""

import pandas as pd

from agents.customers import Customers
from agents.llm.buyer import LanguageModelBuyer
from agents.llm.calls import TOKENS
from market.banking import Bank
from market.model import Market
from market.support.garbage import seldom_collecting
from market.support.rng import KeyedRNG
from scenarios.loading import Source, load
from scenarios.population import population
from scenarios.schema.scenario import Scenario


class ScenarioMarket(Market):
    """One replication of a scenario's market."""

    def __init__(self, scenario: Scenario, replication: int) -> None:
        draws = KeyedRNG(scenario.seed, replication)
        super().__init__(
            scenario.rules(), population(scenario), scenario.rounds, draws, scenario.trace
        )
        if scenario.bankers:
            self._open_bank(scenario)
        for buyer in self.buyers:
            if isinstance(buyer.strategy, LanguageModelBuyer):
                calls, point = scenario.calls()
                place = {"point": point, "replication": replication, "label": buyer.group.label}
                buyer.strategy.connect(calls, place | {"buyer": buyer.index})

    def _open_bank(self, scenario: Scenario) -> None:
        game, keys, factory = scenario.bank.game(), scenario.customers, scenario.factory
        rng = self.draws.generator("customers")
        customers = Customers(keys.build(factory), game, self.rounds, rng, keys.recognition)
        bankers = {b.label: b.build(factory, game, customers.segments) for b in scenario.bankers}
        self.bank = Bank(self, game, customers, bankers)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Language models add the table `replies`, and each question's reason to the trace."""
        tables = super().tables()
        models = [b.strategy for b in self.buyers if isinstance(b.strategy, LanguageModelBuyer)]
        if rows := [row for model in models for row in model.replies]:
            words = dict.fromkeys(["label", "action", "reason"], "string")
            replies = tables["replies"] = pd.DataFrame(rows).astype(words)
            if "queries" in tables:
                legal = replies[replies.action != "illegal"].drop(columns=["action", *TOKENS])
                tables["queries"] = tables["queries"].merge(legal, how="left")
        return tables


@seldom_collecting()
def populate(source: Source, replication: int = 0) -> Market:
    """One replication's market as a study runs it, before its first tick. They count from 0."""
    return ScenarioMarket(load(source), replication)

"""What a `MarketModel` reports to Mesa's `DataCollector`."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from functools import partial
from itertools import product
from math import nan
from typing import Any

import mesa

from market.advisors import Advisor
from market.buyer import Buyer
from market.ledger import TASKS
from market.model import Market
from market.traders import Seller, Trader

_METRICS = ("utility", "expected_utility", "queries")


class RunningMeans:
    """Means over the rounds closed so far, for each label and each buyer."""

    def __init__(self) -> None:
        self._counts: Counter[Hashable] = Counter()
        self._sums: defaultdict[Hashable, float] = defaultdict(float)

    def add_round(self, market: Market) -> None:
        """Take in the round that has just closed."""
        for values in market.latest_tasks:
            row = dict(zip(TASKS, values, strict=True))
            for who, metric in product([row["label"], (row["label"], row["buyer"])], _METRICS):
                self._add(who, metric, row[metric])
        for label, payoff in market.bank.payoffs().items() if market.bank else ():
            self._add(label, "payoff", payoff)

    def _add(self, who: Hashable, metric: str, value: float) -> None:
        self._counts[who, metric] += 1
        self._sums[who, metric] += value

    def of(self, who: Hashable, metric: str, _: object = None) -> float:
        return self._sums[who, metric] / (self._counts[who, metric] or nan)

    def of_agent(self, metric: str, agent: mesa.Agent) -> float | None:
        is_buyer = isinstance(agent, Buyer)
        return self.of((agent.group.label, agent.index), metric) if is_buyer else None


def data_collector(market: Market, means: RunningMeans) -> mesa.DataCollector:
    """Model columns for each label, and agent columns that are None where they do not apply."""
    of_model: dict[str, Any] = {name: name for name in ("seed", "replication", "round", "finished")}
    of_model["undecided"] = _undecided
    for group in market.population.buyers:
        of_model |= {f"{group.label} {m}": partial(means.of, group.label, m) for m in _METRICS}
    for label in market.bank.bankers if market.bank else ():
        of_model[f"{label} payoff"] = partial(means.of, label, "payoff")
    of_agents = {"role": _role, "label": _label, "name": _name, "truth": _truth}
    return mesa.DataCollector(
        of_model, of_agents | {metric: partial(means.of_agent, metric) for metric in _METRICS}
    )


def _undecided(market: Market) -> int:
    return len(market.undecided)


def _role(agent: mesa.Agent) -> str:
    return agent.role if isinstance(agent, Trader) else type(agent).__name__.lower()


def _label(agent: mesa.Agent) -> str | None:
    return agent.group.label if isinstance(agent, Trader | Buyer) else None


def _name(agent: mesa.Agent) -> int | None:
    return agent.index if isinstance(agent, Buyer) else getattr(agent, "name", None)


def _truth(agent: mesa.Agent) -> str | None:
    if isinstance(agent, Seller) and agent.present:
        return agent.model.rules.levels[agent.level]
    if isinstance(agent, Advisor) and agent.present:
        return agent.model.rules.types[agent.kind]
    return None

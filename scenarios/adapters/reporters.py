"""What a `MarketModel` reports to Mesa's `DataCollector`."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from functools import partial
from math import nan
from typing import Any

import mesa

from market.advisors import Advisor
from market.buyer import Buyer
from market.ledger import TASKS
from market.model import Market
from market.traders import Seller, Trader

_METRICS = ("utility", "expected_utility", "queries")


def data_collector(market: Market) -> mesa.DataCollector:
    """Model columns for each label, and agent columns that are None where they do not apply."""
    means = _RunningMeans()
    of_model: dict[str, Any] = {name: name for name in ("seed", "replication", "round", "finished")}
    of_model["undecided"] = _undecided
    for group in market.population.buyers:
        of_model |= {f"{group.label} {m}": partial(means.of, group.label, m) for m in _METRICS}
    for label in market.bank.bankers if market.bank else ():
        of_model[f"{label} payoff"] = partial(means.of, ("banker", label), "payoff")
    of_agents = {"role": _role, "label": _label, "name": _name, "truth": _truth}
    return mesa.DataCollector(
        of_model, of_agents | {metric: partial(means.of_agent, metric) for metric in _METRICS}
    )


class _RunningMeans:
    """Means over the rounds closed so far, for each label and each buyer."""

    def __init__(self) -> None:
        self._tasks_counted = self._rounds_counted = 0
        self._counts: Counter[Hashable] = Counter()
        self._sums: defaultdict[tuple[Hashable, str], float] = defaultdict(float)

    def of(self, who: Hashable, metric: str, market: Market) -> float:
        self._catch_up(market)
        return self._sums[who, metric] / self._counts[who] if self._counts[who] else nan

    def of_agent(self, metric: str, agent: mesa.Agent) -> float | None:
        if not isinstance(agent, Buyer):
            return None
        return self.of((agent.group.label, agent.index), metric, agent.model)

    def _catch_up(self, market: Market) -> None:
        closed = market.round - market.round_is_open
        if closed == self._rounds_counted:
            return
        for values in market.ledger.tasks[self._tasks_counted :]:
            row = dict(zip(TASKS, values, strict=True))
            for who in row["label"], (row["label"], row["buyer"]):
                self._add(who, {metric: row[metric] for metric in _METRICS})
        for round in range(self._rounds_counted + 1, closed + 1):
            for label, payoff in market.bank.payoffs(round).items() if market.bank else ():
                self._add(("banker", label), {"payoff": payoff})
        self._tasks_counted, self._rounds_counted = len(market.ledger.tasks), closed

    def _add(self, who: Hashable, values: dict[str, float]) -> None:
        self._counts[who] += 1
        for metric, value in values.items():
            self._sums[who, metric] += value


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

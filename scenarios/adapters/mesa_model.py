"""A scenario's market as Mesa's own tools expect it."""

from abc import ABCMeta
from collections import defaultdict
from collections.abc import Hashable, Mapping
from functools import partial
from inspect import Signature, signature
from math import nan
from typing import Any

import mesa

from market import InputError
from market.advisors import Advisor
from market.buyer import Buyer
from market.ledger import TASKS
from market.model import Market
from market.traders import Seller, Trader
from scenarios.loading import Source, load_seeded
from scenarios.populate import ScenarioMarket

_METRICS = ("utility", "expected_utility", "queries")


class _CollectsWhenMade(ABCMeta):
    """Takes a model's first row once a subclass has added its own agents and reporters."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        model = super().__call__(*args, **kwargs)
        if model.collects:
            model._collect()
        return model

    @property
    def __signature__(cls) -> Signature:
        """Help and Mesa's tools see the model's parameters, and not those of `__call__`."""
        return signature(partial(cls.__init__, None))  # type: ignore[misc]


class MarketModel(ScenarioMarket, metaclass=_CollectsWhenMade):
    """A scenario's market as an ordinary Mesa model. `step` is a tick, and `run` plays to the end.

    `source` and `overrides` are as for `load`, and any other keyword is one more override, such as
    `seed`, which Mesa also calls `rng`. If no seed is given, it draws one and keeps it as `seed`.
    Unless `collect` is false, the `datacollector` has a row for the start and for each step.
    """

    def __init__(
        self,
        source: Source = "honest-majority",
        overrides: Mapping[str, Any] | None = None,
        rng: int | None = None,
        *,
        replication: int = 0,
        collect: bool = True,
        **kwargs: Any,
    ) -> None:
        # On a reset, SolaraViz passes an empty scenario of Mesa's own.
        if type(kwargs.get("scenario")).__module__.startswith("mesa."):
            del kwargs["scenario"]
        seeds = [seed for seed in (kwargs.pop("seed", None), rng) if seed is not None]
        if len(seeds) > 1:
            raise InputError("give either `seed` or `rng`, not both")
        if seeds:
            kwargs["seed"] = seeds[0]
        scenario = load_seeded(source, {**(overrides or {}), **kwargs})
        self.seed, self.replication, self.collects = scenario.seed, replication, collect
        if collect:
            # Mesa schedules the `step` that it finds here, so a row follows a subclass's step too.
            self.step = self._step_and_collect  # type: ignore[method-assign]
        super().__init__(scenario, replication)
        if collect:
            self._totals, self._last_row_taken = defaultdict[Hashable, float](float), False
            self.datacollector = _data_collector(self)

    def _close_round(self) -> None:
        """Also add the round to the totals of each label and each buyer."""
        super()._close_round()
        if not self.collects:
            return
        for values in self.latest_tasks:
            row = dict(zip(TASKS, values, strict=True))
            for metric in _METRICS:
                self._totals[row["label"], metric] += row[metric]
                self._totals[row["label"], row["buyer"], metric] += row[metric]
        for label, payoff in self.bank.payoffs().items() if self.bank else ():
            self._totals[label, "payoff"] += payoff

    def _step_and_collect(self) -> None:
        """One idle step follows the last round, as Mesa 3.3's batch_run drops the last row."""
        if not self.finished:
            type(self).step(self)
            self.running |= self.finished
            self._collect()
            return
        self.running = False
        if not self._last_row_taken:
            self._last_row_taken = True
            self._collect()

    def _collect(self) -> None:
        collector = self.datacollector
        rows = len(collector.model_vars["round"])
        for name in collector.model_reporters:
            if name not in collector.model_vars:
                collector.model_vars[name] = [None] * rows
        collector.collect(self)


def _data_collector(market: Market) -> mesa.DataCollector:
    """Model columns for each label, and agent columns that are None where they do not apply."""
    of_model: dict[str, Any] = {name: name for name in ("seed", "replication", "round", "finished")}
    of_model["undecided"] = _undecided
    for group in market.population.buyers:
        for metric in _METRICS:
            of_model[f"{group.label} {metric}"] = partial(_mean, (group.label, metric), group.count)
    for label in market.bank.bankers if market.bank else ():
        of_model[f"{label} payoff"] = partial(_mean, (label, "payoff"), 1)
    of_agents = {"role": _role, "label": _label, "name": _name, "truth": _truth}
    return mesa.DataCollector(of_model, of_agents | {m: partial(_own_mean, m) for m in _METRICS})


def _mean(total: Hashable, members: int, model: Any) -> float:
    """One of the model's totals, per member and closed round."""
    return model._totals[total] / (members * (model.round - model.round_is_open) or nan)


def _own_mean(metric: str, agent: mesa.Agent) -> float | None:
    is_buyer = isinstance(agent, Buyer)
    return _mean((agent.group.label, agent.index, metric), 1, agent.model) if is_buyer else None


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

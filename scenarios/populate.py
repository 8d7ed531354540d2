"""From a scenario to a market that is ready to run."""

from collections.abc import Callable, Mapping
from functools import partial
from inspect import signature
from typing import Any

from agents.buyers.planning import PlanningBuyer
from agents.customers import Customers
from agents.solvers.library import PolicySpec
from agents.trust import Beta, TrustModel
from market.banking import Bank
from market.model import Market
from market.population import AdvisorGroup, BuyerGroup, PlatformRules, Population, SellerGroup
from market.support.errors import InputError
from market.support.garbage import seldom_collecting
from market.support.rng import KeyedRNG
from scenarios.loading import Source, load
from scenarios.reporters import data_collector
from scenarios.schema.buyers import BuyerEntry
from scenarios.schema.scenario import Scenario
from scenarios.schema.traders import AdvisorEntry, GroupEntry


class MarketModel(Market):
    """A scenario's market as an ordinary Mesa model. `step` is a tick, and `run` plays to the end.

    `source` and `overrides` are as for `load`, and any other keyword is one more override. `seed`,
    which Mesa also calls `rng`, replaces the scenario's. The `datacollector` takes a row before the
    first step and after each one, unless `collect` is false, as it is in studies.
    """

    def __init__(
        self,
        source: Source = "honest-majority",
        overrides: Mapping[str, Any] | None = None,
        seed: int | None = None,
        *,
        rng: int | None = None,
        replication: int = 0,
        collect: bool = True,
        **kwargs: Any,  # SolaraViz knows them by this name only
    ) -> None:
        if type(kwargs.get("scenario")).__module__.startswith("mesa."):
            del kwargs["scenario"]  # SolaraViz passes an empty one of Mesa's own
        if seed is not None and rng is not None:
            raise InputError("give either `seed` or `rng`, not both")
        if seed is not None or rng is not None:
            kwargs["seed"] = rng if seed is None else seed
        scenario = load(source, {**(overrides or {}), **kwargs})
        if collect:
            self.step = self._step_and_collect  # type: ignore[method-assign]
        super().__init__(
            scenario.rules(),
            population(scenario),
            scenario.rounds,
            KeyedRNG(scenario.seed, replication),
            partial(_open_bank, scenario),
            scenario.trace,
        )
        if collect:
            self.datacollector, self._over = data_collector(self), False
            self.step = partial(self._collect_and, self.step)  # type: ignore[method-assign]

    # Where Mesa 3.5's batch_run sees a parameter called `seed`, it drops the seeds to sweep.
    __init__.__signature__ = signature(__init__).replace(  # type: ignore[attr-defined]
        parameters=[each for each in signature(__init__).parameters.values() if each.name != "seed"]
    )

    def _collect_and(self, step: Callable[[], None]) -> None:
        """The first row waits for the first step, when a subclass has added all that it adds."""
        self._collect()
        step()

    def _step_and_collect(self) -> None:
        """The last step changes nothing, since Mesa 3.3's batch_run reports the one before it."""
        if self._over:
            self.running = False
        else:
            type(self).step(self)
            self._over, self.running = not self.running, True
        self._collect()

    def _collect(self) -> None:
        """Take this step's row, unless it is taken."""
        if len(next(iter(self.datacollector.model_vars.values()), ())) <= self.steps:
            self.datacollector.collect(self)


@seldom_collecting()
def populate(source: Source, replication: int = 0) -> Market:
    """One replication's market as a study runs it, before its first tick. They count from 0."""
    return MarketModel(source, replication=replication, collect=False)


def policy_specs(scenario: Scenario) -> list[PolicySpec]:
    """The policies that the scenario's buyers plan with, each once."""
    everybody = population(scenario)
    needed: dict[PolicySpec, None] = {}
    for group in everybody.buyers:
        if isinstance(strategy := group.strategy(), PlanningBuyer):
            briefing = everybody.briefing(group, scenario.rounds, seed=0)
            needed |= dict.fromkeys(strategy.policy_specs(briefing))
    return list(needed)


def population(scenario: Scenario) -> Population:
    """Who lives in the scenario's market."""
    return scenario.cached(population, lambda: _population(scenario))


def _population(scenario: Scenario) -> Population:
    sellers = [
        SellerGroup(
            **_terms(scenario, entry),
            shares=scenario.sellers.spread(entry.high_quality),
            category=entry.category,
        )
        for entry in scenario.sellers.all_groups
    ]
    return Population(
        sellers=sellers,
        advisors=[AdvisorGroup(**_terms(scenario, e)) for e in scenario.advisors.all_groups],
        buyers=[_buyers(scenario, entry) for entry in scenario.buyers],
        per_task=scenario.sellers.offers,
        platform=_platform(scenario),
    )


def _platform(scenario: Scenario) -> PlatformRules | None:
    if not (keys := scenario.platform):
        return None
    honest = scenario.advisors.type_names[0]
    return PlatformRules(
        terms=keys.terms(len(scenario.sellers.satisfaction)),
        scoring=partial(_scoring, scenario.factory(keys.score), keys.window),
        memory=keys.memory,
        advises=_voices(scenario, "platform", 1, honest) if keys.advises else None,
    )


def _scoring(factory: Callable[[], TrustModel], window: int) -> TrustModel:
    model = factory()
    # A beta score only sums its reports, so telling reviewers apart would be wasted work.
    model.window = 1 if type(model) is Beta else model.window or window
    return model


def _voices(scenario: Scenario, label: str, count: int, type: str) -> AdvisorGroup:
    entry = AdvisorEntry.model_validate({"label": label, "count": count, "type": type})
    return AdvisorGroup(**_terms(scenario, entry))


def _open_bank(scenario: Scenario, market: Market) -> Bank | None:
    if not scenario.bankers:
        return None
    game, keys, factory = scenario.bank.game(), scenario.customers, scenario.factory
    rng = market.draws.generator("customers")
    customers = Customers(keys.build(factory), game, scenario.rounds, rng, keys.recognition)
    bankers = {b.label: b.build(factory, game, customers.segments) for b in scenario.bankers}
    return Bank(market, game, customers, bankers)


def _terms(scenario: Scenario, entry: GroupEntry) -> dict[str, Any]:
    terms = entry.model_dump(include={"label", "count", "arrives", "leaves", "turnover"})
    return terms | {"behaviour": scenario.factory(entry)}


def _buyers(scenario: Scenario, entry: BuyerEntry) -> BuyerGroup:
    advises = _voices(scenario, entry.label, entry.count, entry.advises) if entry.advises else None
    return BuyerGroup(
        label=entry.label,
        count=entry.count,
        strategy_name=entry.strategy,
        strategy=scenario.factory(entry),
        rules=scenario.rules(entry),
        advises=advises,
    )

"""Who lives in a scenario's market. This needs no Mesa, which is slow to import."""

from typing import Any

from agents.buyers.learned import ObservingBuyer
from agents.buyers.planning import PlanningBuyer
from agents.registry import STRATEGIES
from agents.solvers.library import PolicySpec
from market.population import AdvisorGroup, BuyerGroup, PlatformRules, Population, SellerGroup
from scenarios.schema.buyers import BuyerEntry
from scenarios.schema.scenario import Scenario
from scenarios.schema.traders import AdvisorEntry, GroupEntry, SellerEntry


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
            popularity=scenario.sellers.popularity(entry),
        )
        for entry in scenario.sellers.all_groups
    ]
    advisors = [AdvisorGroup(**_terms(scenario, e)) for e in scenario.advisors.all_groups]
    if crowd := scenario.crowd:
        # The sellers' number and levels may depend on the replication, which fills them in.
        sellers = [SellerGroup(**_terms(scenario, SellerEntry(label="sellers")), shares=())]
        advisors.insert(0, _voices(scenario, "raters", crowd.advisors, "honest"))
    return Population(
        sellers=sellers,
        advisors=advisors,
        buyers=[_buyers(scenario, entry) for entry in scenario.buyers if entry.count],
        per_task=scenario.sellers.offers,
        platform=_platform(scenario),
        broadcast=scenario.advisors.broadcast,
        duopoly=scenario.sellers.duopoly,
        crowd=crowd,
    )


def _platform(scenario: Scenario) -> PlatformRules | None:
    if not (keys := scenario.platform):
        return None
    honest = scenario.advisors.type_names[0]
    return PlatformRules(
        terms=keys.terms(len(scenario.sellers.satisfaction)),
        scoring=scenario.factory(keys.score),
        window=keys.window,
        memory=keys.memory,
        advises=_voices(scenario, "platform", 1, honest) if keys.advises else None,
    )


def _voices(scenario: Scenario, label: str, count: int, type: str) -> AdvisorGroup:
    entry = AdvisorEntry.model_validate({"label": label, "count": count, "type": type})
    return AdvisorGroup(**_terms(scenario, entry))


def _terms(scenario: Scenario, entry: GroupEntry) -> dict[str, Any]:
    terms = {"label", "count", "arrives", "leaves", "turnover", "newcomer_history"}
    return entry.model_dump(include=terms) | {"behaviour": scenario.factory(entry)}


def _buyers(scenario: Scenario, entry: BuyerEntry) -> BuyerGroup:
    advises = _voices(scenario, entry.label, entry.count, entry.advises) if entry.advises else None
    sees_arrays = scenario.factory(entry).role.hear is ObservingBuyer.hear
    return BuyerGroup(
        label=entry.label,
        count=entry.count,
        strategy_name=entry.strategy,
        strategy=scenario.factory(entry),
        rules=scenario.rules(entry),
        advises=advises,
        reads=entry.strategy not in STRATEGIES and not sees_arrays,
    )

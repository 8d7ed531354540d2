"""Compiling a market's kernels on all cores, in jobs that have next to no kernel in common."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from agents.buyers.planning import PlanningBuyer
from agents.planning.window import compile_kernels
from market.garbage import seldom_collecting
from market.model import Market
from market.rng import KeyedRNG
from scenarios.populate import population
from scenarios.schema.scenario import Scenario

_ROUNDS = 3


class Rehearsal(NamedTuple):
    """A few rounds with one buyer of a group, or with no group, a few steps of a policy."""

    scenario: Scenario
    group: int | None = None


def rehearsals(scenario: Scenario) -> list[Rehearsal]:
    """One for each strategy that plans without a solved policy, and so can start at once."""
    everybody, found = population(scenario), {}
    for place, group in enumerate(everybody.buyers):
        strategy, briefing = group.strategy(), everybody.briefing(group, _ROUNDS, seed=0)
        if isinstance(strategy, PlanningBuyer) and not strategy.policy_specs(briefing):
            found[type(strategy)] = Rehearsal(scenario, place)
    return list(found.values())


@seldom_collecting()
def rehearse(scenario: Scenario, group: int | None) -> None:
    """Play a `Rehearsal`, and drop its rows."""
    if group is None:
        compile_kernels()
        return
    everybody = population(scenario)
    alone = replace(everybody, buyers=[replace(everybody.buyers[group], count=1)])
    with suppress(Exception):  # the replications will meet the same error, and report it
        Market(scenario.rules(), alone, _ROUNDS, KeyedRNG(0, 0)).run()

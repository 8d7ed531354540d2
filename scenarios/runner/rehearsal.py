"""Compiling a market's kernels on one core, while another compiles the solver's and solves."""

from contextlib import suppress
from dataclasses import replace

from agents.buyers.planning import PlanningBuyer
from agents.planning.window import compile_kernels
from market.model import Market
from market.population import BuyerGroup, Population
from market.rng import KeyedRNG
from scenarios.populate import population
from scenarios.schema.scenario import Scenario

_ROUNDS = 3


def rehearse(scenario: Scenario) -> None:
    """Play a few rounds with one of each buyer that needs no policy, and drop their rows."""
    everybody = population(scenario)
    buyers = [replace(g, count=1) for g in everybody.buyers if not _needs_policy(everybody, g)]
    with suppress(Exception):  # the replications will meet the same error, and report it
        Market(scenario.rules(), replace(everybody, buyers=buyers), _ROUNDS, KeyedRNG(0, 0)).run()
    compile_kernels()


def _needs_policy(everybody: Population, group: BuyerGroup) -> bool:
    strategy, briefing = group.strategy(), everybody.briefing(group, _ROUNDS, seed=0)
    return isinstance(strategy, PlanningBuyer) and bool(strategy.policy_specs(briefing))

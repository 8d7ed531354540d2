"""The slow work that is done before a market is shown, so that no tick waits for it."""

from collections.abc import Callable
from threading import Lock

from agents.solvers.library import policy_for
from scenarios.language_models import language_models
from scenarios.populate import policy_specs, populate
from scenarios.schema.scenario import Scenario

# With more buyers than this, playing a round ahead takes longer than compiling does.
MAX_BUYERS = 100

_solving = Lock()  # two pages that need one policy solve it once
_compiled_strategies: set[str] = set()


def solve_policies(report: Callable[[str, float], None], *scenarios: Scenario) -> None:
    """Solve or load their policies. `report` is told what is being done, and the share done."""
    needed = dict.fromkeys(spec for scenario in scenarios for spec in policy_specs(scenario))
    for done, spec in enumerate(needed, 1):
        report(f"Solving policy {done} of {len(needed)}", done / (len(needed) + 2))
        with _solving:
            policy_for(spec)
    report("Opening the market", 1 - 1 / (len(needed) + 2))


def compile_kernels(scenario: Scenario) -> None:
    """Play a round out of sight if a strategy is new to this process."""
    new = {buyer.strategy for buyer in scenario.buyers} - _compiled_strategies
    small = sum(buyer.count for buyer in scenario.buyers) <= MAX_BUYERS
    if new and small and not language_models(scenario):
        market = populate(scenario, 0)
        while market.round_is_open or not market.tick:
            market.step()
        _compiled_strategies.update(new)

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


class WarmUp:
    """`report` is told what is being done, and the share of the work that is behind it."""

    def __init__(self, report: Callable[[str, float], None]) -> None:
        self._report = report
        self._compiled_strategies: set[str] = set()

    def solve(self, *scenarios: Scenario) -> None:
        """Solve the policies of these scenarios, or load them."""
        needed = dict.fromkeys(spec for scenario in scenarios for spec in policy_specs(scenario))
        for done, spec in enumerate(needed, 1):
            self._report(f"Solving policy {done} of {len(needed)}", done / (len(needed) + 2))
            with _solving:
                policy_for(spec)
        self._report("Opening the market", 1 - 1 / (len(needed) + 2))

    def compile(self, scenario: Scenario) -> None:
        """Play a round out of sight if a strategy is new, which compiles its kernels."""
        strategies = {buyer.strategy for buyer in scenario.buyers}
        if (
            strategies <= self._compiled_strategies
            or sum(b.count for b in scenario.buyers) > MAX_BUYERS
            or language_models(scenario)
        ):
            return
        market = populate(scenario, 0)
        market.step()
        while market.round_is_open:
            market.step()
        self._compiled_strategies |= strategies

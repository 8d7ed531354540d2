"""A scenario's market as Mesa's own tools expect it."""

from collections.abc import Callable, Mapping
from functools import partial
from inspect import signature
from typing import Any

from market import InputError
from scenarios.adapters.reporters import data_collector
from scenarios.loading import Source, load
from scenarios.populate import ScenarioMarket


class MarketModel(ScenarioMarket):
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
        super().__init__(scenario, replication)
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

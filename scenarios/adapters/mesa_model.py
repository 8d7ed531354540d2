"""A scenario's market as Mesa's own tools expect it."""

from abc import ABCMeta
from collections.abc import Mapping
from functools import partial
from inspect import Signature, signature
from typing import Any

from market import InputError
from scenarios.adapters.reporters import RunningMeans, data_collector
from scenarios.loading import Source, load_seeded
from scenarios.populate import ScenarioMarket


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
            self._means, self._last_row_taken = RunningMeans(), False
            self.datacollector = data_collector(self, self._means)

    def _close_round(self) -> None:
        super()._close_round()
        if self.collects:
            self._means.add_round(self)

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

"""What a page opens with, and the other scenarios that it offers."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from multiprocessing.pool import ThreadPool
from typing import Any

from agents.llm.calls import Calls
from market.model import Market
from scenarios.browser import DEFAULT_SCENARIO
from scenarios.catalogue import builtin_file, builtins
from scenarios.loading import Source, load
from scenarios.runner.points import Point, points_of

Component = Callable[[Market], Any]

# The page lists the scenario that it was given under this name, unless that is a built-in.
YOURS = "yours"
# Given no scenario, the page opens on a run in which this buyer is fooled and turns the tables.
# benchmarks/browser_seed.py finds the seed.
SHOWCASE_BUYER, SHOWCASE_SEED = "adaptive", 0


class PageConfig:
    """Checked when made, so that a wrong scenario is told at once, and not in the page."""

    def __init__(
        self,
        source: Source | None,
        overrides: Mapping[str, Any] | None = None,
        components: Sequence[Component] = (),
    ) -> None:
        scenario = load(DEFAULT_SCENARIO if source is None else source, overrides)
        # All tabs and rebuilds share a language model's replies and `max_calls`.
        self.calls = Calls()
        showcase = source is None and not overrides
        self.first_link = f"watch={SHOWCASE_BUYER}&seed={SHOWCASE_SEED}" if showcase else ""
        self.titles = builtins()
        same = [name for name, title in self.titles.items() if title == scenario.title]
        self.name = next((name for name in same if load(builtin_file(name)) == scenario), YOURS)
        if self.name == YOURS:
            self.titles = {YOURS: f"Yours: {scenario.title}"} | self.titles
        self._points, self.components = {self.name: points_of(scenario)}, components

    @cached_property
    def caller(self) -> ThreadPool:
        """It plays a language model's ticks in turn, so that no call under way is made again.

        Its one thread is a daemon. Ctrl-C would wait for that of a `ThreadPoolExecutor`.
        """
        return ThreadPool(1)

    def points_named(self, name: str) -> list[Point]:
        """The points of one of the `titles`."""
        if name not in self._points:
            self._points[name] = points_of(load(builtin_file(name)))
        return self._points[name]

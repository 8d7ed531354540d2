"""Tuning: the settings with which a label earns most in a scenario's markets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from agents.settings import fold
from analysis.results.statistics import mean_interval
from market.support.errors import InputError, require_positive, unknown
from market.support.words import counted
from scenarios.loading import Source, load
from scenarios.schema.scenario import Scenario
from scenarios.search.labels import for_measuring, with_labels
from scenarios.search.optimiser import RUNS, Optimiser
from scenarios.search.output import output_path, write_scenario
from scenarios.search.scoring import searching
from scenarios.search.tunable import Tunable, ranges_by_label

TRIALS = 100
AIMS = {"mean": "mean utility", "worst": "utility in the worst market"}


@dataclass(frozen=True)
class Tuned:
    """One label's best settings, and its utility on seeds that the search never saw.

    `settings` has all that were searched, and `changed` names those that differ from the
    scenario's. `low` and `high` bound the 95% interval of the gain. If the sweep draws its markets
    at random, these figures are from other markets, drawn in the same way.
    """

    label: str
    settings: dict[str, Any]
    before: float
    after: float
    low: float
    high: float
    changed: list[str]


@dataclass(frozen=True)
class Tuning:
    """What `tune` found, and the scenario with those settings."""

    labels: list[Tuned]
    scenario: Scenario


def tune(
    source: Source,
    labels: Any,
    overrides: Mapping[str, Any] | None = None,
    *,
    trials: int = TRIALS,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    only: bool = False,
    aim: str = "mean",
    runs: int = RUNS,
    out: str | Path | None = None,
    **running: Any,
) -> Tuning:
    """Search each label's settings with the same budget, and write the scenario to any `out`.

    `ranges` maps a setting, or LABEL.SETTING, to its ends. They add to the declared ranges, or
    with `only` replace them. `aim` is the "mean" over the markets, or the "worst" of them.
    The label "platform" searches the operator's levers, for the utility of all buyers.
    A trial plays `runs` replications, and a promising one up to nine times as many.
    `jobs`, `scheduler`, `fresh`, `resume` and `quiet` are as for `run`, and so is resuming.
    """
    require_positive(trials=trials, runs=runs)
    if (aim := fold(aim)) not in AIMS:
        raise InputError(unknown("aim", aim, AIMS))
    scenario, points, labels, on_platform = with_labels(source, overrides, labels)
    of_label = Tunable.platform if on_platform else Tunable.buyer
    tunables = [of_label(scenario, points, label) for label in labels]
    given = ranges_by_label(ranges or {}, tunables)
    spaces = {each.label: each.space(given[each.label], only) for each in tunables}
    problems = [each.problem(spaces[each.label], aim == "worst") for each in tunables]
    path, unseen, found = output_path(out, scenario), for_measuring(scenario, points), []
    changes: dict[str, Any] = {}
    with searching(problems, runs, **running) as scorer:
        for tunable, problem in zip(tunables, problems, strict=True):
            label, space = tunable.label, spaces[tunable.label]
            for note in tunable.left_alone(space):
                scorer.display.tell(f"{label}: {note}")
            best = Optimiser(problem, scorer).best(label, space, [problem.present], trials)
            measured = replace(problem, markets=of_label(scenario, unseen, label).markets)
            before, after = Optimiser(measured, scorer).report([problem.present, best])
            _, low, high = map(float, mean_interval(after - before))
            settings, changed = dict(best), list(problem.changes(best))
            found.append(Tuned(label, settings, fmean(before), fmean(after), low, high, changed))
            changes |= problem.keys(best)
    tuned = load(scenario, changes)
    if path:
        notes = [f"Tuned for {AIMS[aim]}, with {counted(trials, 'trial')} for each label."]
        notes += [f"{t.label}: {t.before:.4g} before, and {t.after:.4g} after." for t in found]
        write_scenario(tuned, path, notes)
    return Tuning(found, tuned)
